"""A DAG drawn in layers, with no need of Graphviz."""

import textwrap
from itertools import pairwise
from typing import TYPE_CHECKING

from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch
from matplotlib.path import Path

from causalanm.graphs.dag import Dag, GraphLike, as_dag
from causalanm.plotting.layout import Point, layered
from causalanm.plotting.style import BLUE, INK, PALE, VERDICT_COLOURS, new_figure, plain, shortened
from causalanm.resampling.verdicts import format_level, format_pvalue

if TYPE_CHECKING:
    from causalanm.discovery.verify import Verification

_LINE_LENGTH, _MOST_CHARACTERS = 16, 44
# In inches.
_LAYER_HEIGHT, _TITLE_HEIGHT, _CHARACTER_WIDTH = 0.95, 0.7, 0.1


def _curve(route: list[Point]) -> Path:
    """A smooth line through the points, upright where it passes between the nodes of a layer."""
    points = [route[0]]
    for upper, lower in pairwise(route):
        middle = (upper[1] + lower[1]) / 2
        chord = ((upper[0] + lower[0]) / 2, middle)
        leaving = chord if upper == route[0] else (upper[0], middle)
        arriving = chord if lower == route[-1] else (lower[0], middle)
        points += [leaving, arriving, lower]
    return Path(points, [Path.MOVETO, *[Path.CURVE4] * (len(points) - 1)])


def _draw(dag: Dag, title: str, colour: str) -> Figure:
    layout = layered(dag)
    labels = {
        node: textwrap.wrap(shortened(node, _MOST_CHARACTERS), _LINE_LENGTH) or [""]
        for node in dag.nodes
    }
    longest = max((len(line) for lines in labels.values() for line in lines), default=1)
    node_width = _CHARACTER_WIDTH * longest + 0.7
    # A passing edge must clear the node that it skirts, so narrow drawings are stretched.
    node_width *= 1.5 if layout.width < 3 else 1
    width = max(5.0, node_width * layout.width)
    height = _LAYER_HEIGHT * layout.n_layers
    figure = new_figure(width, height + _TITLE_HEIGHT * bool(title))
    axes = figure.add_axes((0, 0, 1, height / figure.get_figheight()))
    half = width / node_width / 2
    axes.set(xlim=(-half, half), ylim=(0.5 - layout.n_layers, 0.5))
    axes.set_axis_off()
    box = {"boxstyle": "round,pad=0.45", "facecolor": PALE, "edgecolor": BLUE}
    texts = {
        node: axes.text(x, y, plain("\n".join(labels[node])), ha="center", va="center", bbox=box)
        for node, (x, y) in layout.nodes.items()
    }
    for (cause, effect), route in layout.routes.items():
        # Arrows start under their cause and end above their effect, clear of the boxes.
        (x0, y0), (x1, y1) = route[0], route[-1]
        leave, arrive = (0.07 + 0.09 * len(labels[node]) for node in (cause, effect))
        reach = [0.4 * _CHARACTER_WIDTH * len(labels[n][0]) / node_width for n in (cause, effect)]
        start = (x0 + max(-1, min(1, route[1][0] - x0)) * reach[0], y0 - leave)
        end = (x1 + max(-1, min(1, route[-2][0] - x1)) * reach[1], y1 + arrive)
        arrow = FancyArrowPatch(
            path=_curve([start, *route[1:-1], end]), arrowstyle="-|>", mutation_scale=13, color=INK
        )
        arrow.set_zorder(texts[cause].get_zorder() - 1)
        axes.add_patch(arrow)
    if title:
        top = 1 - 0.15 / figure.get_figheight()
        figure.suptitle(plain(title), y=top, color=colour, fontweight="bold", fontsize=11)
    return figure


def plot_dag(dag: GraphLike, title: str = "") -> Figure:
    """Draw a DAG, given in any form that `verify_dag` takes, with causes above their effects."""
    return _draw(as_dag(dag), title, INK)


def plot_verification(result: "Verification") -> Figure:
    title = (
        f"{result.verdict.capitalize()} at the {format_level(result.alpha)} level\n"
        f"p = {format_pvalue(result.pvalue)}, {result.n_rows:,} rows"
    )
    return _draw(result.graph, title, VERDICT_COLOURS[result.verdict])
