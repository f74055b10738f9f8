import json

import numpy as np
import pytest

from causalanm import verify_dag


def diagnose(data, dag, noise="auto"):
    return verify_dag(data, dag, noise=noise, n_resamples=199, rng=0).diagnose()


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
    assert (diagnosis.looks_like, diagnosis.repairs) == ("hidden common cause", ())
    assert "No single edit helps" in str(diagnosis)


def test_needless_edge(chain):
    assert [edit.edge for edit in diagnose(chain, "a -> b -> c; a -> c").needless] == [("a", "c")]


def test_the_figure_takes_any_names_and_kinds(chain):
    data = chain.assign(a=np.where(chain["a"] ** 2 > 1, "$\\far$", "<near>")).rename(
        columns={"b": "$b^"}
    )
    figure = diagnose(data, 'a -> "$b^"; c').plot()
    figure.canvas.draw()
    assert "add" in figure.get_suptitle()
