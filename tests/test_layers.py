import re
from pathlib import Path

import causalanm

LAYERS = ["errors", "compute", "tables graphs resampling", "regression independence datasets"]
LAYERS += ["discovery", "search", "plotting", "cli"]
HEIGHT = {package: height for height, layer in enumerate(LAYERS) for package in layer.split()}


def test_imports_run_one_way():
    upward = [
        (path.name, imported)
        for path in Path(causalanm.__file__).parent.glob("*/*.py")
        for indent, imported in re.findall(
            r"^( *)from causalanm\.(\w+)", path.read_text("utf-8"), re.M
        )
        if imported != path.parent.name
        and HEIGHT[imported] >= HEIGHT[path.parent.name]
        and not (indent and imported == "plotting")
    ]
    assert upward == []
