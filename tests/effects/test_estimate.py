import json
import pickle

import numpy as np
import pandas as pd
import pytest

from benchmarks.effect_models import GRAPHS, VALUES, with_known_effect
from causalanm import InputError, estimate_effect
from tests.reports import words

DAG = "age -> dose -> level -> pain; age -> pain"
QUICK = {"n_resamples": 99, "rng": 0}


def covers(interval, truth):
    return interval[0] < truth < interval[1]


@pytest.fixture
def trial(rng):
    """A unit of dose takes 2 off the pain."""
    age = rng.normal(50, 10, 600)
    dose = age / 10 + rng.normal(size=600)
    level = dose + rng.normal(size=600) / 2
    return pd.DataFrame(
        {
            "age": age,
            "dose": dose,
            "level": level,
            "pain": age / 2 - 2 * level + rng.normal(size=600),
        }
    )


def test_a_total_effect_in_the_users_units(trial):
    effect = estimate_effect(trial, DAG, "dose", "pain", values=(4, 6), **QUICK)
    assert covers(effect.interval, -4)
    assert np.ptp(effect.interval) < 1
    assert effect.adjustment_set == ["age"]
    assert effect.means[1] - effect.means[0] == pytest.approx(effect.estimate)
    assert effect.curve["mean"].tolist() == pytest.approx(25 - 2 * effect.curve["value"], abs=0.8)
    assert "Adjusted for age" in words(effect)
    assert "(DAG): not rejected" in words(effect)
    assert json.loads(json.dumps(effect.to_dict(), allow_nan=False))["values"] == [4, 6]
    assert pickle.loads(pickle.dumps(effect)).estimate == effect.estimate
    assert (effect.risk_ratio, effect.notes) == (None, ())


def test_units_and_the_order_of_the_columns_change_nothing(trial):
    plain = estimate_effect(trial, DAG, "dose", "pain", rng=0)
    other = estimate_effect((trial * [12, 1e-6, 1, 1e9]).iloc[:, ::-1], DAG, "dose", "pain", rng=0)
    assert np.divide(other.interval, 1e9) == pytest.approx(plain.interval, rel=1e-5)


def test_two_arms_give_the_difference_of_means_and_welchs_error(rng):
    arm = np.repeat(["control", "drug"], [300, 100])
    y = pd.Series(rng.normal(size=400) * np.where(arm == "drug", 3, 1))
    effect = estimate_effect({"arm": arm, "y": y}, "arm -> y", "arm", "y", rng=0)
    assert effect.values == ("control", "drug")
    assert effect.estimate == pytest.approx(y[300:].mean() - y[:300].mean(), rel=1e-3)
    error = np.hypot(y[300:].sem(), y[:300].sem())
    assert np.ptp(effect.interval) / 2 == pytest.approx(1.98 * error, rel=0.02)
    assert effect.plot().axes[1].get_xticklabels()[1].get_text() == "drug"


def test_the_control_and_the_event_are_recognised_or_named(rng):
    arm, state = (
        rng.choice(["high dose", "low dose", "Placebo"], 600),
        rng.choice(["Yes", "No"], 600),
    )
    data = {
        "arm": arm,
        "ill": pd.Categorical(state, ["Yes", "No"]),
        "ward": rng.choice(list("abc"), 600),
    }
    effect = estimate_effect(data, "arm -> ill", "arm", "ill", rng=0)
    assert (effect.values, effect.event) == (("Placebo", "high dose"), "Yes")
    other = estimate_effect(data, "arm -> ill", "arm", "ill", event="No", rng=0)
    assert other.estimate == pytest.approx(-effect.estimate)
    ward = estimate_effect(data, "arm -> ward", "arm", "ward", event="b", rng=0)
    assert ward.means[0] == pytest.approx(np.mean(data["ward"][arm == "Placebo"] == "b"), abs=1e-3)


def test_a_yes_or_no_gets_the_risk_difference_and_ratio(rng):
    old = rng.random(4000) < 0.5
    smokes = rng.random(4000) < np.where(old, 0.7, 0.3)
    ill = np.where(rng.random(4000) < (0.1 + 0.2 * old) * (1 + smokes), "yes", "no")
    data = {"old": old, "smokes": smokes, "ill": ill}
    effect = estimate_effect(data, "old -> smokes -> ill; old -> ill", "smokes", "ill", **QUICK)
    assert covers(effect.interval, 0.2)
    assert covers(effect.ratio_interval, 2)
    assert effect.risk_ratio == pytest.approx(effect.means[1] / effect.means[0])
    assert "the chance that ill is yes" in words(effect)
    assert effect.plot().axes


@pytest.mark.parametrize(
    ("form", "graph"),
    [
        ("multiplicative", "mediator"),
        ("yes or no", "confounders"),
        ("additive", "clusters"),
        ("additive", "series"),
    ],
)
def test_the_intervals_cover(form, graph, rng):
    """At a true 95%, 88% or less has a chance of 1 in 3,000. Ignoring the clusters gives 80%."""
    hits, groups = [], "cluster" if graph == "clusters" else None
    for _ in range(150):
        data, truth = with_known_effect(form, graph, 300, rng)
        effect = estimate_effect(data, GRAPHS[graph], "x", "y", values=VALUES, groups=groups, rng=0)
        hits.append(covers(effect.interval, truth))
    assert 0.88 < np.mean(hits) < 1


def test_a_lagged_cause_acts_through_later_values_too(rng):
    x, y = rng.normal(size=(2, 2000))
    for t in range(1, 2000):
        x[t] += 0.5 * x[t - 1]
        y[t] += 0.5 * y[t - 1] + x[t]
    dag = "x[t-1] -> x -> y; y[t-1] -> y"
    effect = estimate_effect({"x": x, "y": y}, dag, "x[t-1]", "y", values=(0, 1), rng=0)
    assert covers(effect.interval, 0.5 + 0.5)
    assert effect.adjustment_set == ["y[t-2]"]


def test_an_environment_is_adjusted_for(trial):
    shift = 3 * (np.arange(600) % 2)
    data = trial.assign(dose=trial["dose"] + shift, pain=trial["pain"] + shift, site=shift)
    dag = "age -> dose -> pain; age -> pain"
    effect = estimate_effect(data, dag, "dose", "pain", values=(6, 7), environments="site", rng=0)
    assert covers(effect.interval, -2)
    assert effect.adjustment_set == ["age", "site"]


def test_without_a_path_the_effect_is_zero(trial):
    effect = estimate_effect(trial, DAG, "pain", "dose", **QUICK)
    assert (effect.estimate, effect.interval) == (0, (0, 0))
    assert "That comes from the DAG, and not from the data" in words(effect)
    assert "were pain set" not in effect.to_html()


def test_gaps_cost_only_the_rows_that_are_needed(trial, rng):
    trial["level"] = trial["level"].mask(rng.random(600) < 0.5)
    trial["mood"] = np.where(rng.random(600) < 0.5, np.nan, rng.normal(size=600))
    effect = estimate_effect(
        trial, f"{DAG}; mood -> pain", "dose", "pain", missing="available", **QUICK
    )
    assert (effect.n_rows, effect.adjustment_set) == (600, ["age"])
    assert "not adjusted for 'mood'" in effect.notes[0]


def test_rows_that_lack_the_outcome_are_still_averaged_over(rng):
    x, z, noise = rng.normal(size=(3, 2000))
    y = np.where((z > 0) & (rng.random(2000) < 0.7), np.nan, x * (1 + z) + noise / 2)
    data, options = {"x": x, "y": y, "z": z}, {"values": (0, 1), "missing": "available", "rng": 0}
    assert covers(estimate_effect(data, "x -> y <- z", "x", "y", **options).interval, 1)


def test_two_waves_of_a_panel(rng):
    x, noise = rng.normal(size=(2, 1000))
    data = {"x": x, "y": np.roll(x, 1) + noise, "who": np.arange(1000) // 2}
    effect = estimate_effect(data, "x[t-1] -> y", "x[t-1]", "y", values=(0, 1), groups="who", rng=0)
    assert covers(effect.interval, 1)


def test_an_arm_without_events_is_not_certain():
    data = {"x": [0] * 15 + [1] * 385, "y": [0] * 15 + ([1] + [0] * 10) * 35}
    effect = estimate_effect(data, "x -> y", "x", "y", rows="independent", rng=0)
    assert covers(effect.interval, 0)
    assert covers(effect.ratio_interval, 1)
    assert "hardly any row has the event" in effect.notes[0]


def test_one_group_in_an_arm_gives_no_interval(rng):
    site = np.arange(200) // 50
    with pytest.raises(InputError, match="Only one group has 'x' at True"):
        estimate_effect(
            {"x": site == 0, "y": rng.normal(size=200)}, "x -> y", "x", "y", groups=site
        )


def test_codes_go_but_far_values_count(trial):
    trial.loc[:9, "pain"] = -999
    effect = estimate_effect(trial, DAG, "dose", "pain", values=(4, 6), rng=0)
    assert covers(effect.interval, -4)
    assert effect.n_rows == 590
    trial.loc[300, "pain"] = 12345.6
    assert "Row 301 alone" in estimate_effect(trial, DAG, "dose", "pain", rng=0).notes[-1]


def test_it_says_where_the_data_do_not_reach(trial, rng):
    tight = trial.assign(dose=trial["age"] / 10 + rng.normal(size=600) / 10)
    assert "extrapolation" in estimate_effect(tight, DAG, "dose", "pain", rng=0).notes[0]
    arms = trial.assign(dose=10.0 * (trial["dose"] > 5))
    notes = estimate_effect(arms, DAG, "dose", "pain", values=(0, 4), rng=0).notes
    assert any("No row has dose near 4" in note for note in notes)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"values": (4, 60)}, "60 lies outside that range"),
        ({"values": (4, np.nan)}, "outside that range"),
        ({"values": (4, "high")}, "takes plain numbers"),
        ({"values": 4}, "values must be two"),
        ({"values": (4, 4)}, "are the same"),
        ({"cause": "dosis"}, "Did you mean 'dose'"),
        ({"cause": "pain"}, "must be another node"),
        ({"dag": "age -> pain"}, "'dose' is not in the DAG"),
        ({"dag": "dose -> pain; dose <-> pain"}, "the path dose <-> pain is open"),
        ({"dag": "dose -> kind", "outcome": "kind"}, "which have no mean"),
        ({"dag": "kind -> pain", "cause": "kind", "values": "ab"}, "values must be two"),
        ({"dag": "kind -> pain", "cause": "kind", "values": ("a", "d")}, "'d' is not among them"),
    ],
)
def test_bad_input(trial, options, message):
    data = trial.assign(kind=np.tile(list("abc"), 200))
    with pytest.raises(InputError, match=message):
        estimate_effect(data, **{"dag": DAG, "cause": "dose", "outcome": "pain"} | options)
