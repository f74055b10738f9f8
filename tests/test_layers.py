import ast
from pathlib import Path

import causalanm

LAYERS = ["spelling", "errors", "compute", "graphs resampling", "tables"]
LAYERS += ["smoothers", "independence datasets", "mechanisms", "model", "verification"]
LAYERS += ["search effects", "reporting", "cli"]
HEIGHT = {package: height for height, layer in enumerate(LAYERS) for package in layer.split()}
ROOT = Path(causalanm.__file__).parent


def test_imports_run_one_way():
    """A result may call on `reporting` to show itself."""
    upward = [
        (path.name, imported)
        for path in ROOT.glob("*/**/*.py")
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.ImportFrom) and node.module.startswith("causalanm.")
        if (imported := node.module.split(".")[1]) != (own := path.relative_to(ROOT).parts[0])
        if HEIGHT[imported] >= HEIGHT[own] and imported != "reporting"
    ]
    assert upward == []
