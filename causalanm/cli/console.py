"""The standard streams, and the one line in which a command fails."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import click

from causalanm.errors import InputError
from causalanm.spelling import command_line

_OUT_OF_MEMORY = (
    "There is not enough memory for this job. Use fewer rows, columns or --workers, or close "
    "other programs."
)


def in_terminal() -> bool:
    """Whether someone is there to watch a progress bar."""
    return sys.stderr is not None and sys.stderr.isatty()


def _discard(stream: Any) -> None:
    """Python flushes again on exit, and would complain of what is still in the buffer."""
    with suppress(OSError), open(os.devnull, "w") as null:
        os.dup2(null.fileno(), stream.fileno())


def tell(message: str) -> None:
    """Write to standard error, whose own failure cannot be reported anywhere."""
    try:
        click.echo(message, err=True)
    except OSError:
        _discard(sys.stderr)


@contextmanager
def printing() -> Iterator[None]:
    """Turn a failure of standard output into an error. A reader that has left is none."""
    try:
        yield
    except OSError as error:
        _discard(sys.stdout)
        if not isinstance(error, BrokenPipeError):
            raise InputError(f"Cannot write to standard output: {error.strerror}.") from None


class Program(click.Group):
    """A group of commands whose messages name flags, and that fail with one line and status 2."""

    def main(self, *args: Any, **kwargs: Any) -> Any:
        # A name that the output's encoding lacks is escaped, as it already is on standard error.
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        try:
            with command_line():
                return super().main(*args, **kwargs)
        except InputError as error:
            message = str(error)
        except MemoryError:
            message = _OUT_OF_MEMORY
        except OSError as error:
            # Such as a full disk under --help, which click prints itself.
            _discard(sys.stdout)
            message = (
                f"Cannot read or write {error.filename or 'a file'}: {error.strerror or error}."
            )
        tell(f"Error: {message}")
        sys.exit(2)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except click.UsageError as error:
            raise InputError(error.format_message()) from None
