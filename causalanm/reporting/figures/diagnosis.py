"""Fitted curves and residuals: for a diagnosis, beside its marked DAG, and for a pair."""

from collections.abc import Hashable
from typing import TYPE_CHECKING, Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from causalanm.graphs.dag import Edge
from causalanm.reporting.figures.curves import axis_name, plot_fit, scatter
from causalanm.reporting.figures.dags import drawing_of, verdict_title
from causalanm.reporting.figures.labels import plain, shortened, with_fonts
from causalanm.reporting.figures.style import BLUE, GREEN, GREY, RED, VERDICT_COLOURS, new_figure
from causalanm.reporting.wording import noise_name

if TYPE_CHECKING:
    from causalanm.search.orientation import Orientation
    from causalanm.verification.diagnosis import Diagnosis
    from causalanm.verification.verify import Verification

_MOST_EDGES, _MOST_PAIRS = 4, 2
# In inches.
_PANEL_WIDTH, _PANEL_HEIGHT, _HEAD = 3.3, 2.3, 0.9


def _as_tested(result: "Verification", node: Hashable) -> "tuple[pd.Series[Any], str]":
    if not result.models[node].parents:
        return result.data[node], axis_name(node)
    return result.tested_residuals[node], f"scaled residual of {axis_name(node)}"


def _plot_edge(left: Axes, right: Axes, result: "Verification", edge: Edge, colour: str) -> None:
    cause, effect = edge
    plot_fit(left, result.model, edge)
    residuals, label = _as_tested(result, effect)
    scatter(right, result.data[cause], residuals, colour)
    right.axhline(0, color=GREY, linewidth=0.8)
    right.set_ylabel(label, fontsize=9)
    right.set_xlabel(axis_name(cause), fontsize=9)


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
        scatter(axes, x, y, RED)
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
        left.set_title(" → ".join(map(axis_name, edge)), fontsize=10)
        colour = VERDICT_COLOURS[shown.verdict]
        right.set_title(f"{noise_name(shown)}\n{shown.verdict}", fontsize=10, color=colour)
    figure.suptitle("The right direction leaves a shapeless cloud of residuals", fontweight="bold")
    return with_fonts(figure)
