"""Dependent subsets: who belongs to each, beside its p-value."""

from typing import TYPE_CHECKING

from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from causalanm.reporting.figures.labels import plain, shortened, with_fonts
from causalanm.reporting.figures.style import BLUE, GREY, INK, PALE, RED, new_figure
from causalanm.reporting.wording import format_level

if TYPE_CHECKING:
    from causalanm.independence.subsets import DependentSubsets

_MOST_ROWS, _OTHER_ROWS = 30, 6
_KINDS = {
    "smallest dependent subset": RED,
    "contains one of those": BLUE,
    "not found dependent": GREY,
}
# Beyond this many decades, all p-values are drawn at the edge.
_SMALLEST_SHOWN = 1e-12


def plot_subsets(result: "DependentSubsets") -> Figure:
    rows = result.rows[: min(_MOST_ROWS, len(result.subsets) + _OTHER_ROWS)]
    names = [name for name in result.variables if any(name in row.variables for row in rows)]
    widths = [max(2.0, 0.36 * len(names)), 4.0]
    figure = new_figure(sum(widths) + 1.2, 2.9 + 0.28 * len(rows))
    figure.set_layout_engine("constrained")
    members = figure.add_subplot((grid := figure.add_gridspec(1, 2, width_ratios=widths))[0])
    pvalues = figure.add_subplot(grid[1], sharey=members)
    finding, containing, other = _KINDS.values()
    for y, row in enumerate(rows):
        colour = finding if row.smallest else containing if row.dependent else other
        x = [names.index(name) for name in row.variables]
        members.plot(range(len(names)), [y] * len(names), "o", color="#DDDDDD", markersize=5)
        members.plot(x, [y] * len(x), "o-", color=colour, markersize=8)
        pvalues.plot(max(row.pvalue, _SMALLEST_SHOWN), y, "o", color=colour)
    for axes in (members, pvalues):
        axes.spines[["top", "right", "left"]].set_visible(False)
        for y in range(0, len(rows), 2):
            axes.axhspan(y - 0.5, y + 0.5, color=PALE, linewidth=0, zorder=0)
    labels = [plain(shortened(name, 20)) for name in names]
    members.set_xticks(range(len(names)), labels, rotation=45, ha="right", rotation_mode="anchor")
    members.set(xlim=(-0.6, len(names) - 0.4), ylim=(len(rows) - 0.5, -0.5), yticks=[])
    pvalues.axvline(result.alpha, color=INK, linestyle="--", linewidth=1)
    clipped = (
        f"; {_SMALLEST_SHOWN:g} or less at the edge" if result.pvalue < _SMALLEST_SHOWN else ""
    )
    left = min(result.alpha / 10, max(result.pvalue, _SMALLEST_SHOWN)) / 2
    pvalues.set(xscale="log", xlim=(left, 1.3), xlabel=f"adjusted p-value (α dashed{clipped})")
    figure.suptitle(
        f"Smallest dependent subsets: {len(result.subsets):,} among {len(result.rows):,} searched\n"
        f"at a family-wise error rate of {format_level(result.alpha)}",
        fontweight="bold",
    )
    handles = [
        Line2D([], [], marker="o", color=c, linestyle="", label=k) for k, c in _KINDS.items()
    ]
    figure.legend(handles=handles, loc="outside lower center", ncols=3, frameon=False, fontsize=9)
    return with_fonts(figure)
