import numpy as np
import pytest

from benchmarks.situations import random_model
from causalanm import InputError, check_structure, discover, verify_dag
from tests.reports import words

QUICK = {"missing": "available", "n_resamples": 99, "rng": 0}


def test_each_part_uses_the_rows_that_it_can(chain, rng):
    chain["kind"] = np.where(chain["a"] + rng.normal(size=200) > 0, "high", "low")
    chain.loc[:99, "c"], chain.loc[190:, "kind"] = np.nan, None
    result = verify_dag(chain, "a -> b -> c; a -> kind", **QUICK)
    assert result.verdict == "not rejected"
    assert {n: each.n_rows for n, each in result.models.items()} == {
        "a": 200,
        "b": 200,
        "c": 100,
        "kind": 190,
    }
    counts = {frozenset([s.x, s.y]): s.n_rows for s in result.structure.statements}
    assert (counts[frozenset("ac")], counts[frozenset(["c", "kind"])]) == (100, 90)
    assert "'c' 100, 'kind' 190, and the others all 200" in words(result)
    for frame in (result.data, result.residuals, result.tested_residuals):
        assert frame.isna().equals(chain.isna())
    alone = verify_dag(chain[100:], "b -> c", n_resamples=19, rng=0).models["c"]
    grid = {"b": [0.5, 1.5, 3]}
    assert result.models["c"].predict(grid) == pytest.approx(alone.predict(grid), abs=0.25)
    assert "Fitted curves" in result.to_html()


def test_a_missing_edge_shows_although_no_row_is_complete(chain, rng):
    chain["d"], chain["e"] = rng.normal(size=(2, 200))
    chain.loc[:99, "d"], chain.loc[100:, "e"] = np.nan, np.nan
    result = verify_dag(chain, "a -> b; c; d; e", **QUICK)
    assert str(result.diagnose().repairs[0]) == "add b -> c"
    assert result.diagnose().plot().axes
    assert not verify_dag(chain, "a -> b -> c; d; e", **QUICK).rejected
    with pytest.raises(InputError, match="Only 0 rows have both 'e' and all its causes"):
        verify_dag(chain, "d -> e", **QUICK)


def test_the_level_holds_with_gaps_everywhere(rejection_rate, rng):
    def trial():
        data, dag = random_model("mixed", rng, 4, 3, 300)
        gapped = data.mask(rng.random(data.shape) < 0.2)
        return check_structure(gapped, dag, **QUICK | {"rng": rng}).rejected

    assert rejection_rate(trial) <= 0.09


def test_only_verdicts_and_effects_take_it(chain):
    chain.loc[3, "a"] = np.nan
    with pytest.raises(InputError, match='use missing="available"'):
        verify_dag(chain, "a -> b")
    with pytest.raises(InputError, match="is for verifying one DAG, and for effects"):
        discover(chain, missing="available")
