"""The error raised for bad input, the wording that its messages share, and file errors."""

import os
import stat
from collections.abc import Collection, Hashable, Iterable, Iterator
from contextlib import contextmanager, suppress
from difflib import get_close_matches
from itertools import islice
from numbers import Integral
from pathlib import Path

from causalanm.spelling import option

_MOST_NAMES_LISTED = 12


class InputError(ValueError):
    """The data, the graph or an option cannot be used; the message says why and what to do."""


def listing(names: Collection[Hashable]) -> str:
    """Quote `names` for a message, cutting a long list short."""
    shown = ", ".join(repr(name) for name in islice(names, _MOST_NAMES_LISTED))
    hidden = len(names) - _MOST_NAMES_LISTED
    return f"{shown} and {hidden} more" if hidden > 0 else shown


def did_you_mean(name: object, known: Iterable[Hashable]) -> str:
    """A sentence offering the nearest of `known`, or "" if none is near."""
    by_spelling = {str(candidate).casefold(): candidate for candidate in known}
    nearest = get_close_matches(str(name).casefold(), by_spelling, n=1, cutoff=0.5)
    return f" Did you mean {by_spelling[nearest[0]]!r}?" if nearest else ""


def check_among(subject: str, value: object, choices: Collection[str]) -> None:
    """Refuse a `value` that is not among `choices`. The message starts with `subject`."""
    if not isinstance(value, str) or value not in choices:
        raise InputError(
            f"{subject} must be one of {listing(choices)}, not {value!r}."
            + did_you_mean(value, choices)
        )


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    """Refuse a `value` of the option `name` that is not among `choices`."""
    check_among(option(name), value, choices)


def check_whole(name: str, value: object, least: int, most: int) -> None:
    """Refuse a `value` of the option `name` that is not a whole number from `least` to `most`."""
    if not isinstance(value, Integral) or not least <= int(value) <= most:
        raise InputError(
            f"{option(name)} must be a whole number from {least} to {most:,}, not {value!r}."
        )


@contextmanager
def reading(path: object) -> Iterator[None]:
    """Turn a failure to open or decode `path` into an `InputError`."""
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeError:
        raise InputError(
            f"{path} is not text in the expected encoding. Save it as UTF-8 text, or name its "
            f"encoding, as in {option('encoding', 'cp1252')} or {option('encoding', 'utf-16')}."
        ) from None
    except LookupError as error:
        raise InputError(f"Cannot read {path}: {error}.") from None


def write_whole(path: str | os.PathLike[str], content: bytes) -> None:
    """Write `content` beside `path` and then move it there, so no half-written file is left."""
    target = Path(os.path.realpath(path))
    partial = target.parent / f".causalanm-{os.urandom(8).hex()}.part"
    try:
        mode = os.stat(path).st_mode if os.path.exists(path) else None
        # Moving a file onto a device or a named pipe would destroy it.
        if mode is not None and not stat.S_ISREG(mode):
            Path(path).write_bytes(content)
            return
        partial.write_bytes(content)
        if mode is not None:
            partial.chmod(stat.S_IMODE(mode))
        partial.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {os.fspath(path)}: {error.strerror}.") from None
    finally:
        with suppress(OSError):
            partial.unlink()
