"""Fitted curves and residuals: for a diagnosis, beside its marked DAG, and for a pair."""

from collections.abc import Hashable
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from causalanm.graphs.dag import Edge
from causalanm.reporting.figures.dags import drawing_of, verdict_title
from causalanm.reporting.figures.labels import plain, shortened, with_fonts
from causalanm.reporting.figures.style import BLUE, GREEN, GREY, RED, VERDICT_COLOURS, new_figure
from causalanm.reporting.wording import noise_name

if TYPE_CHECKING:
    from causalanm.search.orientation import Orientation
    from causalanm.verification.diagnosis import Diagnosis
    from causalanm.verification.verify import Verification

_MOST_EDGES, _MOST_PAIRS, _MOST_POINTS, _MOST_TICKS = 4, 2, 2000, 8
_CHANCE_BINS = 25
# In inches.
_PANEL_WIDTH, _PANEL_HEIGHT, _HEAD = 3.3, 2.3, 0.9


def _name(node: Hashable) -> str:
    return plain(shortened(node, 24))


def _tidy(axes: Axes) -> None:
    axes.spines[["top", "right"]].set_visible(False)
    axes.tick_params(labelsize=8)


def _label_categories(axis: Axis, labels: "pd.Index[Any]") -> None:
    if len(labels) <= _MOST_TICKS:
        axis.set_ticks(range(len(labels)), [plain(shortened(label, 10)) for label in labels])


def _scatter(axes: Axes, x: "pd.Series[Any]", y: "pd.Series[Any]", colour: str) -> None:
    """Categories are spread sideways, and the limits leave out outliers."""
    shown = []
    for axis, values, turn in ((axes.xaxis, x, 0.7549), (axes.yaxis, y, 0.5698)):
        values = values.iloc[:: -(-len(values) // _MOST_POINTS)]
        if isinstance(values.dtype, pd.CategoricalDtype):
            _label_categories(axis, values.cat.categories)
            # Steps of a fixed size spread evenly, and cannot match the stream of simulated data.
            values = values.cat.codes + 0.4 * (turn * np.arange(len(values)) % 1 - 0.5)
        shown.append(values.to_numpy(np.float64))
    axes.plot(*shown, ".", color=colour, markersize=3, alpha=0.55, rasterized=True)
    for numbers, limits in zip(shown, ("xlim", "ylim"), strict=True):
        low, high = np.quantile(numbers, [0.05, 0.95])
        if high > low and np.ptp(numbers) > 4 * (high - low):
            reach = 1.5 * (high - low)
            low, high = max(numbers.min(), low - reach), min(numbers.max(), high + reach)
            axes.set(**{limits: (low - reach / 20, high + reach / 20)})
    _tidy(axes)


def _plot_mean(axes: Axes, result: "Verification", edge: Edge) -> None:
    """The effect against one cause in the data's units, with its conditional mean."""
    cause, effect = edge
    x, y, model = result.data[cause], result.data[effect], result.models[effect]
    label, low, high = _name(effect), y.min(), y.max()
    if len(model.parents) > 1 or effect in result.targets:
        label += "\n(other causes held fixed)"
        y = (model.curve(cause, x) + result.residuals[effect]).clip(low, high)
    _scatter(axes, x, y, BLUE)
    if isinstance(x.dtype, pd.CategoricalDtype):
        axes.plot(model.curve(cause, x.cat.categories), "_", color="k", markersize=22)
    else:
        left, right = axes.get_xlim()
        grid = np.linspace(max(left, x.min()), min(right, x.max()), 400)
        grid = np.unique(x) if x.nunique() <= _MOST_TICKS else grid
        axes.plot(grid, model.curve(cause, grid).clip(low, high), color="k", linewidth=1.3)
    axes.set_ylabel(label, fontsize=9)


def _plot_chances(axes: Axes, result: "Verification", edge: Edge) -> None:
    """The fitted chance of each category, averaged over the rows at each value of the cause."""
    cause, effect = edge
    x, chances = result.data[cause], result.models[effect].probabilities(result.data)
    chances = chances[chances.mean().nlargest(_MOST_TICKS).index]
    if isinstance(x.dtype, pd.CategoricalDtype):
        means, style = chances.groupby(x.cat.codes.to_numpy()).mean(), "o"
        _label_categories(axes.xaxis, x.cat.categories)
    else:
        bins = np.ceil(x.rank(pct=True).to_numpy() * _CHANCE_BINS)
        means, style = chances.groupby(bins).mean(), "-"
        means.index = pd.Index(x.groupby(bins).median())
    for level, own in means.items():
        axes.plot(own, style, label=plain(shortened(level, 10)))
    axes.legend(fontsize=7, frameon=False, ncols=2)
    axes.set_ylim(0, 1)
    axes.set_ylabel(f"chance of each {_name(effect)}", fontsize=9)
    _tidy(axes)


def _as_tested(result: "Verification", node: Hashable) -> "tuple[pd.Series[Any], str]":
    if not result.models[node].parents:
        return result.data[node], _name(node)
    return result.tested_residuals[node], f"scaled residual of {_name(node)}"


def _plot_edge(left: Axes, right: Axes, result: "Verification", edge: Edge, colour: str) -> None:
    cause, effect = edge
    labelled = isinstance(result.data[effect].dtype, pd.CategoricalDtype)
    (_plot_chances if labelled else _plot_mean)(left, result, edge)
    residuals, label = _as_tested(result, effect)
    _scatter(right, result.data[cause], residuals, colour)
    right.axhline(0, color=GREY, linewidth=0.8)
    right.set_ylabel(label, fontsize=9)
    for axes in (left, right):
        axes.set_xlabel(_name(cause), fontsize=9)


def plot_diagnosis(diagnosis: "Diagnosis") -> Figure:
    result = diagnosis.verification
    pairs = [each.nodes for each in diagnosis.dependences[:_MOST_PAIRS]]
    signs = [(parent, each.node) for each in diagnosis.symptoms for parent in each.parents]
    failing_to_hold = [each.x for each in diagnosis.unnamed_changes]
    failing = {node for each in diagnosis.dependences for node in each.nodes}
    failing |= {*failing_to_hold, *(each.node for each in diagnosis.symptoms)}
    best = diagnosis.repairs[:1]
    changes = [change for edit in best for change in edit.changes]
    turned = [change.edge for change in changes if change.action == "reverse"]
    needless = [edit.edge for edit in diagnosis.needless]
    fitted = [(parent, node) for node, model in result.models.items() for parent in model.parents]
    ordered, suspect = sorted(fitted, key=lambda edge: edge[1] not in failing), turned + signs
    edges = list(dict.fromkeys([*suspect, *needless, *ordered]))[:_MOST_EDGES]
    drawn = best[0].graph if best and not turned else result.graph
    added = set(drawn.edges) - set(result.graph.edges)
    styles: dict[Edge, dict[str, Any]] = {edge: {"color": RED} for edge in suspect}
    styles |= {edge: {"color": GREY, "linestyle": ":"} for edge in needless}
    styles |= {edge: {"color": GREEN, "linestyle": "--"} for edge in added}
    drawing = drawing_of(drawn, result.model.nodes.lags)
    n_rows = max(1, len(edges) + bool(pairs))
    width = drawing.width + 2 * _PANEL_WIDTH
    height = max(drawing.height, n_rows * _PANEL_HEIGHT) + _HEAD + 0.4
    figure = new_figure(width, height)
    top = 1 - _HEAD / height
    tall = min(1.5 * drawing.height, height - _HEAD - 0.4) / height
    drawing.draw(figure.add_axes((0, top - tall, drawing.width / width, tall)), styles, failing)
    grid = figure.add_gridspec(
        n_rows,
        2,
        left=(drawing.width + 0.7) / width,
        right=1 - 0.15 / width,
        top=top,
        bottom=0.9 / height,
        wspace=0.33,
        hspace=0.35,
    )
    for row, edge in enumerate(edges, bool(pairs)):
        left, right = (figure.add_subplot(grid[row, column]) for column in (0, 1))
        _plot_edge(left, right, result, edge, RED if edge in suspect else BLUE)
    for column, (first, second) in enumerate(pairs):
        axes = figure.add_subplot(grid[0, column])
        (x, x_label), (y, y_label) = _as_tested(result, first), _as_tested(result, second)
        _scatter(axes, x, y, RED)
        axes.set_xlabel(x_label, fontsize=9)
        axes.set_ylabel(y_label, fontsize=9)
    title = verdict_title(result).replace("\n", ": ")
    if diagnosis.looks_like:
        title += f"\nLooks like: {diagnosis.looks_like}"
    if changes:
        more = f" and {len(changes) - 1} more" * (len(changes) > 1)
        more += ", which is not enough" * (best[0].verdict == "rejected")
        title += f". Best edit: {shortened(changes[0], 70)}{more}"
    colour = VERDICT_COLOURS[result.verdict]
    figure.suptitle(plain(title), y=1 - 0.15 / height, color=colour, fontweight="bold", fontsize=11)
    key = [
        (
            failing or suspect,
            Line2D(
                [],
                [],
                color=RED,
                marker="o",
                label="fails; its residuals should be a shapeless cloud",
            ),
        ),
        (added, Line2D([], [], color=GREEN, linestyle="--", label="suggested edge")),
        (needless, Line2D([], [], color=GREY, linestyle=":", label="not needed")),
        (edges, Line2D([], [], color="k", label="fitted mean")),
    ]
    handles = [handle for used, handle in key if used]
    figure.legend(handles=handles, loc="lower center", ncols=4, frameon=False, fontsize=9)
    return with_fonts(figure)


def plot_orientation(orientation: "Orientation") -> Figure:
    figure = new_figure(2 * _PANEL_WIDTH + 1.5, 2 * _PANEL_HEIGHT + 1.5)
    figure.set_layout_engine("constrained")
    for row, cause in enumerate("xy"):
        tests = [test for (own, _), test in orientation.verifications.items() if own == cause]
        shown = next((test for test in tests if not test.fails_a_test), tests[-1])
        (edge,), (left, right) = (
            shown.graph.edges,
            (figure.add_subplot(2, 2, 2 * row + i) for i in (1, 2)),
        )
        _plot_edge(left, right, shown, edge, RED if shown.fails_a_test else BLUE)
        left.set_title(" → ".join(map(_name, edge)), fontsize=10)
        colour = VERDICT_COLOURS[shown.verdict]
        right.set_title(f"{noise_name(shown)}\n{shown.verdict}", fontsize=10, color=colour)
    figure.suptitle("The right direction leaves a shapeless cloud of residuals", fontweight="bold")
    return with_fonts(figure)
