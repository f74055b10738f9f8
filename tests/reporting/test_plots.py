import io
import warnings
from dataclasses import replace
from itertools import combinations
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from matplotlib.text import Text

from benchmarks import models
from causalanm import dependent_subsets, discover, orient, plot_dag, rank_dags, verify_dag
from causalanm.reporting.figures import fonts
from causalanm.search.discovery import EdgeFinding


def drawn_texts(figure):
    figure.canvas.draw()
    texts = figure.texts + [text for axes in figure.axes for text in axes.texts]
    return [text for text in texts if isinstance(text, Text) and text.get_text()]


def assert_legible(figure):
    boxes = [text.get_window_extent() for text in drawn_texts(figure)]
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))
    assert all(figure.bbox.contains(*corner) for box in boxes for corner in box.corners())


@pytest.mark.parametrize(("n_columns", "n_rows_drawn"), [(2, 3), (3, 25), (4, 25)])
def test_ranking_plot(chain, rng, n_columns, n_rows_drawn):
    data = chain[:60].assign(d=rng.normal(size=60)).iloc[:, :n_columns].add_suffix(" at the site")
    ranking = rank_dags(data, n_resamples=59, rng=0)
    figure = ranking.plot()
    assert_legible(figure)
    names = [text.get_text() for text in figure.axes[0].texts]
    lacking = sum(row.reason == "structure" for _, row in ranking.leading(n_rows_drawn))
    assert names.count("✕") == lacking
    assert len([name for name in names if name not in "✕⇄?"]) == 2 * n_rows_drawn
    assert sum("★" in name for name in names) == 1
    (pvalues,) = [axes for axes in figure.axes if "p-value" in axes.get_xlabel()]
    joint, pairwise, alpha, floor = (line.get_xdata() for line in pvalues.lines)
    assert pvalues.get_xscale() == "log"
    first = ranking.rows[0]
    assert (joint[0], pairwise[0]) == (first.joint.pvalue, first.pairwise.pvalue)
    assert (alpha[0], floor[0]) == (0.05, 1 / 60)


def test_a_large_dag_is_legible_with_causes_above_effects(rng):
    edges = [(f"variable {a}", f"variable {b}") for a, b in models.random_dag(rng, 20)]
    figure = plot_dag(edges)
    assert_legible(figure)
    height = {text.get_text(): text.get_position()[1] for text in drawn_texts(figure)}
    assert all(height[cause] > height[effect] for cause, effect in edges)
    assert len(figure.axes[0].patches) == len(edges)


def test_names_stay_plain_text(chain):
    data = chain.rename(columns={"a": r"$\nonsense{$"})[[r"$\nonsense{$", "b"]]
    for result in (verify_dag(data, [tuple(data)], rng=0), rank_dags(data, rng=0)):
        assert any(r"\$\nonsense{\$" in text.get_text() for text in drawn_texts(result.plot()))


def svg_text(figure):
    """All the text in the figure's SVG, which must be well formed and drawn without a warning."""
    image = io.BytesIO()
    with warnings.catch_warnings(action="error"), matplotlib.rc_context({"svg.fonttype": "none"}):
        # Older releases of Matplotlib call on names that pyparsing has since deprecated.
        warnings.simplefilter("ignore", DeprecationWarning)
        figure.savefig(image, format="svg")
    return "".join(ElementTree.fromstring(image.getvalue()).itertext())


def test_markup_and_control_characters_stay_text_in_every_figure(chain):
    name = "<b>$x$&\x1b\ufffe"
    data = chain[:80].rename(columns={"a": name})
    quick = {"n_resamples": 99, "rng": 0}
    results = [
        verification := verify_dag(data, [(name, "b")], **quick),
        verification.diagnose(),
        rank_dags(data[[name, "b"]], **quick),
        discover(data, verify=False, **quick),
        orient(data[name], data["b"], **quick),
        dependent_subsets(data, **quick),
    ]
    for figure in [plot_dag([("a", "b")], title=name), *(result.plot() for result in results)]:
        assert r"<b>$x$&\x1b" in svg_text(figure)


def test_category_labels_stay_text(chain):
    data = chain.assign(arm=np.where(chain["a"] > 0, "$<i>$", "low\x07er"))
    text = svg_text(verify_dag(data, "arm -> a", n_resamples=99, rng=0).diagnose().plot())
    assert "$<i>$" in text
    assert r"low\x07er" in text


def test_names_are_not_sent_to_tex():
    with matplotlib.rc_context({"text.usetex": True, "text.parse_math": False}):
        assert "50% of $x_1$" in svg_text(plot_dag([("50% of $x_1$", "b")]))


def test_a_character_that_the_default_font_lacks_is_drawn_in_another():
    # Matplotlib's own STIX fonts have this letter, so no font need be installed.
    letter = "\N{SCRIPT SMALL G}"
    assert not fonts.in_default_font(letter)
    with warnings.catch_warnings(action="error"):
        assert letter in svg_text(plot_dag([(letter, "b")]))


def test_without_a_font_names_stay_distinct_and_there_is_one_warning(monkeypatch):
    monkeypatch.setattr(
        "causalanm.reporting.figures.labels.fallback_family", lambda character: None
    )
    with pytest.warns(UserWarning, match="No installed font has the characters 降雨土壌") as caught:
        figure = plot_dag("降雨 -> 土壌")
    assert len(caught) == 1
    assert r"\u964d\u96e8" in svg_text(figure)
    assert r"\u571f\u58cc" in svg_text(figure)


def test_an_undecided_edge_is_as_dark_as_both_directions_together(chain):
    found = discover(chain, verify=False, rng=0)
    shares = {("a", "b"): 0.5, ("b", "a"): 0.25, ("b", "c"): 0.75, ("c", "b"): 0.25}
    edges = {("a", "b"): EdgeFinding(0.25, None, None), ("b", "c"): EdgeFinding(1.0, "noise", None)}
    found = replace(found, stability=shares, n_subsamples=4)
    vars(found)["edges"] = edges
    assert str(found).count("75%") == 2
    arrows = found.plot().axes[0].patches
    assert [arrow.get_alpha() for arrow in arrows] == pytest.approx([0.8, 0.8])
    assert [arrow.get_linewidth() for arrow in arrows] == pytest.approx([1.1, 3.2])
