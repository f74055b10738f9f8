import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest

from causalanm import InputError, dhsic, dhsic_test, verify_dag


@pytest.mark.parametrize("null", ["refit", "residuals"])
@pytest.mark.parametrize("test", ["auto", "pairwise"])
def test_true_dag_passes_and_wrong_ones_fail(chain, null, test):
    verdicts = [
        verify_dag(chain, dag, null=null, test=test, n_resamples=199, rng=0).verdict
        for dag in ("a -> b -> c", "a <- b -> c", "a -> b; c")
    ]
    assert verdicts == ["not rejected", "rejected", "rejected"]


def test_statistic_is_dhsic_of_the_residuals(chain):
    chain.index += 100
    result = verify_dag(chain, "a -> b -> c", n_resamples=19)
    assert result.statistic == pytest.approx(200 * dhsic(result.residuals))
    assert result.residuals.index.equals(chain.index)


@pytest.mark.parametrize("null", ["refit", "residuals"])
def test_dag_without_edges_is_the_plain_test(null, rng):
    data = rng.normal(size=(60, 3))
    assert verify_dag(data, [], null=null, rng=3).pvalue == dhsic_test(data, rng=3).pvalue


@pytest.mark.parametrize("test", ["auto", "pairwise"])
def test_one_answer(chain, test):
    expected = verify_dag(chain, "a -> b -> c", test=test, rng=1, workers=1)
    variants = [
        (chain, "c <- b; b <- a"),
        (chain[["c", "a", "b"]].assign(unused="text"), [("b", "c"), ("a", "b")]),
        (chain * [1e-6, 1e9, 1.8] + [0, 1e15, 32], nx.DiGraph([("a", "b"), ("b", "c")])),
        (chain.to_numpy()[:, ::-1], "2 -> 1 -> 0"),
        (pl.DataFrame(chain.to_dict("list")), "a -> b -> c"),
        (chain.to_dict("list"), "a -> b -> c"),
    ]
    for data, dag in variants:
        result = verify_dag(data, dag, test=test, rng=1, workers=2)
        assert result.pvalue == expected.pvalue
        assert result.statistic == pytest.approx(expected.statistic, rel=1e-6)


def test_a_pass_on_few_rows_is_inconclusive(chain):
    result = verify_dag(chain[:12], "a -> b -> c; a -> c", rng=0)
    assert (result.verdict, result.rejected) == ("inconclusive", False)
    assert "12 rows" in result.notes[0]


def test_binary_and_zero_inflated_causes(rng):
    treated, dose = rng.random(300) < 0.5, rng.uniform(1, 4, 300) * (rng.random(300) < 0.25)
    response = 2 * treated + 3 * np.sin(dose) + rng.normal(0, 0.5, 300)
    data = pd.DataFrame({"treated": treated, "dose": dose, "response": response})
    assert verify_dag(data, "treated -> response <- dose", rng=0).verdict == "not rejected"
    assert verify_dag(data, "treated -> response; dose", rng=0).rejected


@pytest.mark.parametrize("wild", [9999, -1e12, 9.97e36])
@pytest.mark.parametrize("column", ["a", "b", "c"])
def test_a_wild_cell_is_named_and_sways_nothing(chain, wild, column):
    clean = verify_dag(chain, "a -> b -> c", n_resamples=99, rng=0)
    chain.loc[17, column] = wild
    result = verify_dag(chain, "a -> b -> c", n_resamples=99, rng=0)
    assert (result.verdict, result.n_rows) == ("not rejected", 200)
    assert result.statistic == pytest.approx(clean.statistic, rel=0.25)
    assert f"{column!r} is {wild:g} in row 18" in result.notes[0]
    assert verify_dag(chain, "a -> b; c", n_resamples=99, rng=0).rejected


@pytest.mark.parametrize(
    ("change", "dag", "message"),
    [
        (lambda d: d.rename(columns={"a": "rain"}), "rian -> b", "'rian'.*Did you mean 'rain'"),
        (lambda d: d, "a -> b -> c -> b", "cycle: b -> c -> b"),
        (lambda d: d, "a", "At least two"),
        (lambda d: d[:5], "a -> b", "Too few rows"),
        (lambda d: d.assign(b=10 * d["a"] + 50), "a; b", "'b' is collinear with 'a'"),
        (lambda d: d.assign(c=d["b"] / 25.4).round(5), "b; c", "'c' is collinear with 'b'"),
        (lambda d: d.assign(c=d["a"] + d["b"]), "a; b; c", "'c' is collinear with 'a', 'b'"),
        (lambda d: d.assign(b=d["b"].mask(d.index == 3, 1e200)), "a -> b", "'b'.*row 4"),
    ],
)
def test_bad_input(chain, change, dag, message):
    with pytest.raises(InputError, match=message):
        verify_dag(change(chain), dag)
