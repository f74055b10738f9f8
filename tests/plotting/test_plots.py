from itertools import combinations

import pytest
from matplotlib.text import Text

from benchmarks import models
from causalanm import plot_dag, rank_dags, verify_dag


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
    assert len(names) == 2 * n_rows_drawn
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
