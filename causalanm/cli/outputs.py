"""Printing and saving a result, so that no failure of one part loses another."""

import io
import json
import warnings
from functools import partial
from pathlib import Path
from typing import Any

import click

import causalanm
from causalanm.cli.console import printing, tell
from causalanm.errors import InputError, write_whole


def _print(result: Any, as_json: bool, extras: dict[str, Any]) -> None:
    if as_json:
        nested = {name: extra.to_dict() for name, extra in extras.items()}
        text = json.dumps(result.to_dict() | nested, allow_nan=False)
    else:
        text = "\n\n".join(map(str, [result, *extras.values()]))
    with printing():
        click.echo(text)


def _save_plot(result: Any, path: str) -> None:
    image = io.BytesIO()
    try:
        with warnings.catch_warnings(record=True) as caught:
            result.plot().savefig(image, format=Path(path).suffix[1:].lower(), dpi=150)
    except (ValueError, RuntimeError, OSError) as error:
        # Each image format has its own limits, such as on the number of pixels.
        raise InputError(f"Cannot draw {path}: {' '.join(str(error).split())}") from None
    write_whole(path, image.getvalue())
    for note in dict.fromkeys(str(warning.message) for warning in caught):
        tell(f"Note: {note}")


def report(
    result: Any, as_json: bool, plot: str | None, output: str | None = None, **extras: Any
) -> None:
    """Save the result's DAG, print it with its extras, and save the figure of the last of them.

    Every step is tried before a failure is raised. The DAG goes first because printing can wait
    on a pager, and drawing is slow enough to be interrupted.
    """
    steps = [partial(_print, result, as_json, extras)]
    if output is not None:
        steps.insert(0, partial(causalanm.write_dag, result.graph, output))
    if plot is not None:
        steps.append(partial(_save_plot, [result, *extras.values()][-1], plot))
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
        raise InputError(" ".join(map(str, failures)))
