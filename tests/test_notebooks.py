from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

NOTEBOOKS = sorted((Path(__file__).parents[1] / "notebooks").glob("*.ipynb"))


def n_figures(notebook):
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    return sum("image/png" in output.get("data", {}) for output in outputs)


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_runs_and_is_stored_with_its_figures(path):
    notebook = nbformat.read(path, as_version=4)
    stored = n_figures(notebook)
    settings = next(cell for cell in notebook.cells if cell.cell_type == "code")
    settings.source += "\nREPEATS = max(2, REPEATS // 20)"
    assert n_figures(NotebookClient(notebook, timeout=300).execute()) == stored > 0
