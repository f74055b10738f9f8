import numpy as np
import pytest

from causalanm import InputError, Knowledge, discover, enumerate_dags, rank_dags, resit


def test_enumeration_is_the_filtered_list():
    known = Knowledge(required=[("a", "b")], forbidden="c -> d; d -> c", tiers=[["c"], ["a"]])
    listed = [sorted(dag.edges) for dag in enumerate_dags("abcd", knowledge=known)]
    every = [sorted(dag.edges) for dag in enumerate_dags("abcd")]
    assert sorted(listed) == sorted(edges for edges in every if known.admits(edges))
    assert 1 < len(listed) < len(every)


def test_ranking_goes_past_five_variables(rng):
    data, tiers = rng.normal(size=(60, 6)), [[node] for node in range(6)]
    closed = [(a, b) for a in range(6) for b in range(a + 2, 6)]
    ranking = rank_dags(data, knowledge=Knowledge(forbidden=closed, tiers=tiers), n_resamples=19)
    assert len(ranking.rows) == 2**5
    with pytest.raises(InputError, match="knowledge leaves over 29,281"):
        rank_dags(np.ones((60, 9)), knowledge=Knowledge(tiers=tiers))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"required": "a -> b", "forbidden": "a -> b"}, "a -> b is required, but also forbidden"),
        ({"required": "b -> a", "tiers": [["a"], ["b"]]}, "against the tiers"),
        ({"required": "a -> b -> a"}, "cycle"),
        ({"tiers": [["a"], ["a", "b"]]}, "'a' is in more than one"),
        ({"tiers": "ab"}, "list of lists"),
        ({"forbidden": "a, b"}, "forbidden edges as in"),
    ],
)
def test_contradictions(options, message):
    with pytest.raises(InputError, match=message):
        Knowledge(**options)


def test_nothing_causes_an_exogenous_column(tmp_path):
    (path := tmp_path / "known.toml").write_text('exogenous = ["a", "b"]')
    dags = list(enumerate_dags("abc", knowledge=Knowledge.read(path)))
    assert len(dags) == 4
    assert {effect for dag in dags for _, effect in dag.edges} == {"c"}
    with pytest.raises(InputError, match="leads into an exogenous column"):
        Knowledge(required="c -> a", exogenous="a")


@pytest.mark.parametrize("search", [discover, resit])
def test_a_search_draws_no_edge_into_an_exogenous_column(search, chain):
    found = search(chain, knowledge=Knowledge(exogenous=["b", "c"]), verify=False, rng=0)
    assert {effect for _, effect in found.dag.edges} <= {"a"}
