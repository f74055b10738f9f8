"""Printing and saving a result, so that no failure of one part loses another."""

import io
import json
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import click

import causalanm
from causalanm.cli.console import printing, tell
from causalanm.cli.targets import check_targets
from causalanm.errors import InputError, write_whole


def _print(result: Any, as_json: bool, extras: dict[str, Any]) -> None:
    if as_json:
        nested = {name: extra.to_dict() for name, extra in extras.items()}
        text = json.dumps(result.to_dict() | nested, allow_nan=False)
    else:
        text = "\n\n".join(map(str, [result, *extras.values()]))
    with printing():
        click.echo(text)


@contextmanager
def _drawing(path: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings(record=True) as caught:
            yield
    except InputError:
        raise
    except (ValueError, RuntimeError, OSError) as error:
        # Each image format has its own limits, such as on the number of pixels.
        raise InputError(f"Cannot draw {path}: {' '.join(str(error).split())}") from None
    for note in dict.fromkeys(
        str(warning.message) for warning in caught if warning.category is UserWarning
    ):
        tell(f"Note: {note}")


def _save_plot(result: Any, path: str) -> None:
    image = io.BytesIO()
    with _drawing(path):
        result.plot().savefig(image, format=Path(path).suffix[1:].lower(), dpi=150)
        write_whole(path, image.getvalue())


def _save_page(result: Any, extras: dict[str, Any], path: str) -> None:
    from causalanm.reporting.html import as_page

    with _drawing(path):
        write_whole(path, as_page(result, **extras).encode())


class Outputs:
    """Where a command's result goes. Its options are taken out of `settings`, and checked."""

    def __init__(self, settings: dict[str, Any], *inputs: str) -> None:
        self._as_json, self.plot = settings.pop("as_json"), settings.pop("plot")
        self._graph, self._page = settings.pop("output", None), settings.pop("report")
        check_targets([*inputs, settings.get("knowledge")], self.plot, self._graph, self._page)

    def deliver(self, result: Any, **extras: Any) -> None:
        """Save the result's DAG, print it with its extras, and save the figure and the page.

        The figure is that of the last extra. Every step is tried before a failure is raised. The
        DAG goes first because printing can wait on a pager, and drawing is slow enough to be
        interrupted.
        """
        steps = [partial(_print, result, self._as_json, extras)]
        if self._graph is not None:
            steps.insert(0, partial(causalanm.write_dag, result.graph, self._graph))
        if self.plot is not None:
            steps.append(partial(_save_plot, [result, *extras.values()][-1], self.plot))
        if self._page is not None:
            steps.append(partial(_save_page, result, extras, self._page))
        failures = []
        for step in steps:
            try:
                step()
            except Exception as error:
                failures.append(error)
        for failure in failures:
            if not isinstance(failure, InputError):
                raise failure
        if failures:
            raise InputError(" ".join(dict.fromkeys(map(str, failures))))
