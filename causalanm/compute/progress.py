"""The progress bar."""

from collections.abc import Iterator
from contextlib import contextmanager

from causalanm.compute.threads import Progress


@contextmanager
def progress_bar(shown: bool, description: str) -> Iterator[Progress | None]:
    """A callback that drives a bar on standard error, or None if no bar is wanted."""
    if not shown:
        yield None
        return
    from tqdm import tqdm

    layout = "{l_bar}{bar}| {elapsed} gone, {remaining} left"
    with tqdm(desc=description, total=1, leave=False, bar_format=layout) as bar:

        def advance(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        yield advance
