"""A ranking: each leading DAG spelled out beside its p-values, and an overview of the rest."""

import math
import textwrap
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, NullLocator

from causalanm.graphs.formats.listing import Written
from causalanm.reporting.figures.labels import display_width, fitting, plain, shortened, with_fonts
from causalanm.reporting.figures.style import (
    BLUE,
    GREEN,
    GREY,
    INK,
    ORANGE,
    PALE,
    PALE_RED,
    VERDICT_COLOURS,
    new_figure,
)
from causalanm.reporting.ranking import star, tally

if TYPE_CHECKING:
    from causalanm.verification.ranking import RankedDag, Ranking

Style = dict[str, Any]

_MOST_ROWS = 25
_LINE_LENGTH, _MOST_LINES, _NAME_LENGTH = 78, 6, 22
# In inches.
_LINE_HEIGHT, _ROW_GAP, _CHARACTER_WIDTH = 0.16, 0.09, 0.071
_PVALUE_WIDTH, _ESTIMATE_WIDTH, _OVERVIEW_HEIGHT, _HEAD, _FOOT = 3.6, 1.9, 2.5, 1.05, 0.6

_MARKS = {
    "structure": ("✕", "lacks a link"),
    "direction": ("⇄", "has a wrong arrow"),
    "form": ("?", "is inconclusive"),
}
_JOINT: Style = {"marker": "o", "color": BLUE, "linestyle": "", "markersize": 6}
_PAIRWISE: Style = {"marker": "D", "color": ORANGE, "linestyle": "", "markersize": 4.5}
_ESTIMATE: Style = _JOINT | {"markerfacecolor": "white"}
_ALPHA: Style = {"color": INK, "linestyle": "--", "linewidth": 1}
_FLOOR: Style = {"color": GREY, "linestyle": ":", "linewidth": 1.2}


def _edge_lines(row: "RankedDag", common: set[object]) -> list[str]:
    """The DAG's edges as lines of text, broken only between edges."""
    graph = row.graph
    written = Written.of(graph.nodes, [e for e in graph.edges if e not in common], graph.latent)
    edges = [
        arrow.join(shortened(node, _NAME_LENGTH) for node in edge).replace(" ", "\N{NBSP}")
        for arrow, own in ((" → ", written.edges), (" ↔ ", written.confounded))
        for edge in own
    ]
    text = ",  ".join(edges) or ("no further edges" if common else "no edges")
    return textwrap.wrap(
        text,
        fitting(text, _LINE_LENGTH),
        max_lines=_MOST_LINES,
        placeholder=" …",
        break_on_hyphens=False,
    )


def _resample_counts(ranking: "Ranking") -> list[int]:
    """Those with which some DAG's p-value is at its floor, and the full number."""
    floored = (r.n_resamples for r in ranking.rows if r.n_resamples and r.joint.log10_tail_estimate)
    return sorted({ranking.n_resamples, *floored}, reverse=True)


def _floors(ranking: "Ranking") -> list[float]:
    return [1 / (count + 1) for count in _resample_counts(ranking)]


def _tidy(axes: Axes) -> None:
    axes.spines[["top", "right"]].set_visible(False)
    axes.tick_params(labelsize=9)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_minor_locator(NullLocator())


def _pvalues(rows: "Iterable[RankedDag]") -> np.ndarray:
    """The joint and the pairwise ones, (2, n), without any that are only estimates."""
    pairs = [
        (math.nan,) * 2 if r.estimated or r.untested else (r.joint.pvalue, r.pairwise.pvalue)
        for r in rows
    ]
    return np.array(pairs).T


def _plot_pvalues(axes: Axes, ranking: "Ranking", rows: "list[RankedDag]", y: np.ndarray) -> None:
    joint, pairwise = _pvalues(rows)
    axes.plot(joint, y, **_JOINT)
    axes.plot(pairwise, y, **_PAIRWISE)
    axes.axvline(ranking.alpha, **_ALPHA)
    for each in _floors(ranking):
        axes.axvline(each, **_FLOOR)
    axes.axvspan(ranking.alpha, 1.3, color=GREEN, alpha=0.1, linewidth=0)
    axes.set(xscale="log", xlim=(_floors(ranking)[0] / 1.6, 1.3))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axes.set_xlabel("p-value (the residuals pass in the green zone)", fontsize=9)


def _plot_estimates(axes: Axes, rows: "list[RankedDag]", y: np.ndarray) -> None:
    depths = np.array([-(row.joint.log10_tail_estimate or math.nan) for row in rows])
    axes.plot(depths, y, **_ESTIMATE)
    # Estimates span hundreds of decades, so the exponents themselves go on a log scale.
    deepest = max(100.0, 1.5 * float(np.nanmax(depths)))
    axes.set(xscale="log", xlim=(deepest, 1))
    ticks = [10**power for power in range(int(math.log10(deepest)) + 1)]
    axes.set_xticks(ticks, [f"$10^{{-{tick}}}$" for tick in ticks])
    axes.set_xlabel("estimate below the floor", fontsize=9)


def _plot_overview(axes: Axes, ranking: "Ranking") -> None:
    ranks = np.arange(1, len(ranking.rows) + 1)
    small: Style = {"markersize": 2.5, "rasterized": True}
    joint, pairwise = _pvalues(ranking.rows)
    axes.plot(ranks, pairwise, **_PAIRWISE | small)
    axes.plot(ranks, joint, **_JOINT | small)
    if rejected := [rank for rank, r in enumerate(ranking.rows, 1) if r.verdict == "rejected"]:
        axes.axvspan(rejected[0] - 0.5, len(ranks) + 0.5, color=PALE_RED, linewidth=0, zorder=0)
    axes.axhline(ranking.alpha, **_ALPHA)
    for floor in _floors(ranking):
        axes.axhline(floor, **_FLOOR)
    axes.set(xscale="log", yscale="log")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,g}"))
    stopped = len(_floors(ranking)) > 1
    remark = "; early stops raise the floor" if stopped else ""
    remark += "; shaded: rejected, with no point if only estimated" * bool(rejected)
    axes.set_xlabel(f"rank among all {len(ranks):,} DAGs{remark}", fontsize=9)
    axes.set_ylabel("p-value", fontsize=9)
    _tidy(axes)


def _legend(ranking: "Ranking") -> list[Line2D]:
    counts = " or ".join(f"{count:,}" for count in _resample_counts(ranking))
    return [
        Line2D([], [], label="joint test", **_JOINT),
        Line2D([], [], label="pairwise comparator", **_PAIRWISE),
        Line2D([], [], label=f"α = {ranking.alpha:g}", **_ALPHA),
        Line2D([], [], label=f"floor of {counts} resamples", **_FLOOR),
    ]


def plot_ranking(ranking: "Ranking") -> Figure:
    ranks, rows = map(list, zip(*ranking.leading(_MOST_ROWS), strict=True))
    # Large DAGs are told apart by the edges in which they differ.
    large = len(rows) > 1 and max(len(row.graph.edges) for row in rows) > 10
    common = set.intersection(*(set(row.graph.edges) for row in rows)) if large else set()
    labels = [_edge_lines(row, common) for row in rows]
    heights = np.array([_ROW_GAP + _LINE_HEIGHT * len(lines) for lines in labels])
    heights *= max(1, 1.2 / heights.sum())
    y = np.cumsum(heights) - heights / 2
    estimated = any(row.joint.log10_tail_estimate for row in rows)
    overview = _OVERVIEW_HEIGHT if len(ranking.rows) > len(rows) else 0
    longest = max(display_width(line) for lines in labels for line in lines)
    widths = [
        max(2.6, 0.75 + _CHARACTER_WIDTH * longest),
        _ESTIMATE_WIDTH * estimated,
        _PVALUE_WIDTH,
    ]
    widths[0] = max(widths[0], 7.2 - sum(widths[1:]))
    width, height = sum(widths) + 0.4, _HEAD + heights.sum() + _FOOT + overview
    figure = new_figure(width, height)

    def panel(left: float, bottom: float, wide: float, high: float) -> Axes:
        return figure.add_axes((left / width, bottom / height, wide / width, high / height))

    def column(position: int) -> Axes:
        gap = 0.25 if position == 1 else 0
        axes = panel(
            0.2 + sum(widths[:position]), _FOOT + overview, widths[position] - gap, heights.sum()
        )
        axes.set(ylim=(heights.sum(), 0), yticks=[])
        for centre, tall in zip(y[::2], heights[::2], strict=True):
            axes.axhspan(centre - tall / 2, centre + tall / 2, color=PALE, linewidth=0, zorder=0)
        axes.spines["left"].set_visible(False)
        return axes

    names = column(0)
    names.set(xlim=(0, widths[0]), xticks=[], frame_on=False)
    for rank, row, lines, centre in zip(ranks, rows, labels, y, strict=True):
        best = row is ranking.best_row
        font: Style = {"va": "center", "fontsize": 9, "color": BLUE if best else INK}
        names.text(0.5, centre, f"★ {rank}" if best else str(rank), ha="right", **font)
        if row.reason in _MARKS:
            names.text(
                -0.1,
                centre,
                _MARKS[row.reason][0],
                va="center",
                fontsize=9,
                color=VERDICT_COLOURS[row.verdict],
            )
        names.text(0.62, centre, plain("\n".join(lines)), **font)
    if estimated:
        _plot_estimates(estimates := column(1), rows, y)
        _tidy(estimates)
    _plot_pvalues(pvalues := column(2), ranking, rows, y)
    _tidy(pvalues)
    if overview:
        _plot_overview(panel(0.8, 0.55, width - 1.0, overview - 0.65), ranking)
    shown = {row.reason for row in rows}
    remark = "".join(f" {mark} {text}." for own, (mark, text) in _MARKS.items() if own in shown)
    remark += f" Not listed: the {len(common)} edges in all of these." if common else ""
    figure.text(0.2 / width, 1 - 0.3 / height, tally(ranking), fontsize=13, fontweight="bold")
    figure.text(0.2 / width, 1 - 0.55 / height, f"★ marks {star(ranking)}.{remark}", fontsize=9.5)
    figure.legend(
        handles=_legend(ranking),
        loc="upper right",
        bbox_to_anchor=(1 - 0.1 / width, 1 - 0.65 / height),
        ncols=4,
        frameon=False,
        fontsize=9,
    )
    return with_fonts(figure)
