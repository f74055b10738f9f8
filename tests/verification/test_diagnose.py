import json
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from causalanm import Knowledge, read_table, verify_dag

CASES = Path(__file__).parents[1] / "cases" / "more"


def diagnose(data, dag, noise="auto", **options):
    """Every edit must get the verdict that it promises."""
    verify = partial(verify_dag, data, noise=noise, n_resamples=199, rng=0, **options)
    diagnosis = verify(dag).diagnose()
    for edit in (*diagnosis.repairs, *diagnosis.needless):
        after = verify(edit.dag)
        assert (after.verdict, after.reason, after.pvalue) == (
            edit.verdict,
            edit.reason,
            edit.pvalue,
        )
    json.dumps(diagnosis.to_dict(), allow_nan=False)
    return diagnosis


@pytest.mark.parametrize(
    ("dag", "looks_like", "edit"),
    [
        ("a -> b; c", "missing edge", "add b -> c"),
        ("a <- b -> c", "reversed edge", "reverse b -> a"),
    ],
)
def test_one_wrong_edge(chain, dag, looks_like, edit):
    diagnosis = diagnose(chain, dag)
    assert (diagnosis.looks_like, str(diagnosis.repairs[0])) == (looks_like, edit)
    assert sorted(diagnosis.repairs[0].dag.edges) == [("a", "b"), ("b", "c")]
    assert edit in str(diagnosis)
    assert json.loads(json.dumps(diagnosis.to_dict()))["dependences"]


def test_changing_spread(rng):
    a = rng.uniform(-2, 2, 400)
    diagnosis = diagnose(
        {"a": a, "b": a**2 + np.exp(a / 2) * rng.normal(size=400)}, "a -> b", "additive"
    )
    assert diagnosis.looks_like == "changing spread"
    assert 'noise="location-scale"' in " ".join(str(diagnosis).split())


def test_interaction(rng):
    a, b, noise = rng.normal(size=(3, 400))
    diagnosis = diagnose(
        {"a": a, "b": b, "c": a + b + a * b + noise / 2}, "a -> c <- b", "additive"
    )
    assert (diagnosis.symptoms[0].kind, diagnosis.symptoms[0].parents) == (
        "interaction",
        ("a", "b"),
    )
    assert "interact" in str(diagnosis)


def test_hidden_common_cause(rng):
    angle, (x, y) = rng.uniform(0, 2 * np.pi, 400), rng.normal(0, 0.1, (2, 400))
    # Under the default, two branches whose distance follows x describe a ring well enough.
    diagnosis = diagnose({"x": np.cos(angle) + x, "y": np.sin(angle) + y}, "x; y", "additive")
    assert (diagnosis.looks_like, str(diagnosis.repairs[0])) == (
        "hidden common cause",
        "add x <-> y",
    )


def test_needless_edge(chain):
    assert [edit.edge for edit in diagnose(chain, "a -> b -> c; a -> c").needless] == [("a", "c")]


def test_the_figure_takes_any_names_and_kinds(chain):
    data = chain.assign(a=np.where(chain["a"] ** 2 > 1, "$\\far$", "<near>")).rename(
        columns={"b": "$b^"}
    )
    figure = diagnose(data, 'a -> "$b^"; c').plot()
    figure.canvas.draw()
    assert "add" in figure.get_suptitle()


@pytest.mark.parametrize("noise", ["auto", "additive"])
def test_a_reversed_chain_is_turned_as_a_whole(noise):
    diagnosis = diagnose(read_table(CASES / "lin.csv"), "z -> y -> x", noise)
    assert sorted(diagnosis.repairs[0].dag.edges) == [("x", "y"), ("y", "z")]
    assert diagnosis.repairs[0].verdict == "not rejected"


def test_a_formula_is_suspected_before_an_arrow():
    diagnosis = diagnose(read_table(CASES / "censored.csv"), "x -> days", "additive")
    assert (diagnosis.repairs, diagnosis.by_default.verdict) == ((), "not rejected")
    assert "The DAG passes with" not in " ".join(str(diagnosis).split())


def test_several_edits_where_one_is_not_enough(chain):
    diagnosis = diagnose(chain, "a; b; c")
    assert diagnosis.looks_like == "several faults"
    assert sorted(diagnosis.repairs[0].dag.edges) == [("a", "b"), ("b", "c")]
    assert "1 more" in diagnosis.plot().get_suptitle()


def test_a_weak_edge_that_a_direct_test_finds_is_not_needless(rng):
    a, b = rng.normal(size=(2, 400))
    for slope, needless in ((0.5, []), (0, [("b", "y")])):
        data = {"a": a, "b": b, "y": a + slope * b + rng.logistic(size=400) > 0}
        assert [edit.edge for edit in diagnose(data, "a -> y <- b").needless] == needless


def test_related_inputs_get_a_double_arrow(rng):
    dose = rng.integers(0, 4, 400)
    speed = (dose + rng.integers(0, 3, 400)) % 5
    data = {"dose": dose, "speed": speed, "y": dose + speed + rng.normal(size=400)}
    edit = diagnose(data, "dose -> y <- speed").repairs[0]
    assert (str(edit), edit.verdict) == ("add dose <-> speed", "not rejected")


def test_no_edit_goes_against_the_knowledge_and_it_is_doubted_if_it_must(chain):
    known = Knowledge(exogenous=["b"])
    assert list(map(str, diagnose(chain, "a; b -> c", knowledge=known).repairs)) == ["add b -> a"]
    diagnosis = diagnose(chain, "a; b -> c", knowledge=Knowledge(forbidden="b -> a", exogenous="b"))
    assert (diagnosis.repairs, diagnosis.barred) == ((), (("a", "b"),))
    assert "check the knowledge" in " ".join(str(diagnosis).split())


def trial(rng, n=500):
    age, dose = rng.integers(25, 80, n), rng.choice([0, 10, 20, 40], n)
    level = (dose + 2) * np.exp(0.012 * (age - 50) + rng.normal(0, 0.3, n))
    pressure = 120 + 0.5 * age - 20 * level / (level + 15) + rng.normal(0, 5, n)
    return {"age": age, "dose": dose, "level": level, "bp": pressure.round()}


def test_a_reversal_and_a_missing_edge_are_mended_together(rng):
    best = diagnose(trial(rng), "dose -> level -> bp -> age").repairs[0]
    assert str(best) == "reverse bp -> age, add age -> level"


def test_an_arrow_into_an_input_is_offered_if_the_knowledge_leaves_no_other(rng):
    known = Knowledge(exogenous=["age", "dose"])
    diagnosis = diagnose(trial(rng), "age -> level <- dose; bp -> level", knowledge=known)
    assert diagnosis.repairs[0].dag.has_edge("age", "bp")
    assert "This gives bp a cause" in " ".join(str(diagnosis).split())


@pytest.mark.parametrize(
    ("dag", "edit"),
    [
        ("offer -> sport -> fat", "add sport <-> fat, remove sport -> fat"),
        ("sport -> offer; sport <-> fat", "reverse sport -> offer"),
    ],
)
def test_an_encouragement_shows_a_hidden_cause(dag, edit, rng):
    advice = []
    for _ in range(6):
        offer, (u, e, f, age) = rng.integers(0, 2, 600), rng.normal(size=(4, 600))
        data = {"offer": offer, "sport": 1.5 * offer + u + 0.7 * e, "fat": f - 1.5 * u + age}
        verify = partial(verify_dag, data | {"age": age}, n_resamples=99, rng=0)
        # Where the true DAG fails a test by chance, it cannot come first.
        if verify("offer -> sport <-> fat <- age").verdict == "not rejected":
            advice.append(str(verify(f"{dag}; age -> fat").diagnose().repairs[0]))
    assert set(advice) == {edit}


def test_equal_repairs_come_in_one_order(rng):
    for _ in range(4):
        p = rng.random(300) < 0.4
        q = p ^ (rng.random(300) < 0.2)
        edits = (
            diagnose(data, []).repairs[0].edge for data in ({"p": p, "q": q}, {"q": q, "p": p})
        )
        assert len(set(edits)) == 1
