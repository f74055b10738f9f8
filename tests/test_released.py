"""Release 0.1.0 wrote the files in released/. They open whole, and its manual's programs run."""

import json
from pathlib import Path

import pytest

from causalanm import Knowledge, read_dag
from tests.test_docs import run_examples

RELEASED = Path(__file__).parent / "released"


@pytest.mark.parametrize("page", sorted(RELEASED.glob("*.md")), ids=lambda page: page.name)
def test_its_programs_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert run_examples(page) > 0


@pytest.mark.parametrize("suffix", ["txt", "dot", "dagitty", "csv"])
def test_its_graph_files_open_whole(suffix):
    written = json.loads((RELEASED / "graph.json").read_text("utf-8"))
    dag = read_dag(RELEASED / f"graph.{suffix}")
    assert dict(dag.nodes(data=True)) == {name: {} for name in written["nodes"]}
    assert sorted(map(list, dag.edges)) == sorted(written["edges"])


def test_its_graphs_without_edges_or_names_open():
    assert list(read_dag(RELEASED / "no_edges.txt")) == ["a", "b", "0.5"]
    assert list(read_dag(RELEASED / "numbered.dot").edges) == [("0", "1"), ("1", "2")]


def test_its_knowledge_opens_whole():
    known = Knowledge.read(RELEASED / "known.toml")
    assert known.required == (("Altitude", "Temperature"),)
    assert known.forbidden == (("Latitude", "Longitude"), ("Longitude", "Latitude"))
    assert [len(tier) for tier in known.tiers] == [2, 1, 3]
