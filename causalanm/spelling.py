"""How a message names an option: as a Python argument, or as a flag on the command line.

The name is chosen as the message is written. Rewriting finished text would also catch a user's
column names and labels.
"""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

# A new thread or process does not inherit this, so whatever hands out work passes it on.
ON_COMMAND_LINE = ContextVar("on_command_line", default=False)


@contextmanager
def command_line(active: bool = True) -> Iterator[None]:
    """Within this, messages name flags."""
    token = ON_COMMAND_LINE.set(active)
    try:
        yield
    finally:
        ON_COMMAND_LINE.reset(token)


def spelled(*, python: str, command: str) -> str:
    """The words for whoever is reading, where the two differ by more than an option's name."""
    return command if ON_COMMAND_LINE.get() else python


def option(name: str, value: str | None = None) -> str:
    """The argument `name`, set to `value` if one is given, as the reader would type it.

    Examples
    --------
    >>> option("n_resamples"), option("rows", "series")
    ('n_resamples', 'rows="series"')
    >>> with command_line():
    ...     option("n_resamples"), option("rows", "series")
    ('--n-resamples', '--rows series')
    """
    flag = "--" + name.replace("_", "-")
    if value is None:
        return spelled(python=name, command=flag)
    return spelled(python=f'{name}="{value}"', command=f"{flag} {shlex.quote(value)}")
