"""A DAG drawn in layers, with no need of Graphviz."""

import math
import textwrap
from collections.abc import Collection, Hashable, Mapping
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch
from matplotlib.path import Path

from causalanm.graphs.dag import Dag, Edge, GraphLike, as_dag
from causalanm.graphs.formats.listing import Written
from causalanm.graphs.lags import Lag, Lags
from causalanm.reporting.figures.labels import display_width, fitting, plain, shortened, with_fonts
from causalanm.reporting.figures.layout import Point, layered
from causalanm.reporting.figures.style import (
    BLUE,
    GREY,
    INK,
    ORANGE,
    PALE,
    PALE_RED,
    RED,
    VERDICT_COLOURS,
    new_figure,
)
from causalanm.reporting.figures.timeline import TimelineDrawing
from causalanm.reporting.wording import format_level, format_pvalue

if TYPE_CHECKING:
    from causalanm.search.discovery import Discovery
    from causalanm.verification.verify import Verification

EdgeStyles = Mapping[Edge, Mapping[str, Any]]

_LINE_LENGTH, _MOST_CHARACTERS = 16, 44
# In inches.
_LAYER_HEIGHT, _TITLE_LINE_HEIGHT, _CHARACTER_WIDTH, _NARROWEST = 0.95, 0.22, 0.1, 3.5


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


def _label_lines(node: Hashable) -> list[str]:
    label = shortened(node, _MOST_CHARACTERS)
    return textwrap.wrap(label, fitting(label, _LINE_LENGTH)) or [""]


class Drawing:
    """A DAG laid out, with the size in inches that it needs."""

    def __init__(self, dag: Dag) -> None:
        self._layout, self._latent = layered(dag), dag.latent
        unnamed = dag.latent.difference(Written.of(dag.nodes, dag.edges, dag.latent).latent)
        self._labels = {n: _label_lines("hidden" if n in unnamed else n) for n in dag.nodes}
        longest = max(
            (display_width(line) for lines in self._labels.values() for line in lines), default=1
        )
        # A passing edge must clear the node that it skirts, so narrow drawings are stretched.
        stretch = 1.5 if self._layout.width < 3 else 1
        self._node_width = (_CHARACTER_WIDTH * longest + 0.7) * stretch
        self.width = max(_NARROWEST, self._node_width * self._layout.width)
        self.height = _LAYER_HEIGHT * self._layout.n_layers

    def _port(self, node: Hashable, towards: Point) -> Point:
        """Arrows start under their cause and end above their effect, clear of the boxes."""
        (x, y), lines = self._layout.nodes[node], self._labels[node]
        reach = 0.4 * _CHARACTER_WIDTH * display_width(lines[0]) / self._node_width
        clearance = math.copysign(0.07 + 0.09 * len(lines), towards[1] - y)
        return x + max(-1, min(1, towards[0] - x)) * reach, y + clearance

    def draw(self, axes: Axes, styles: EdgeStyles, marked: Collection[Hashable] = ()) -> None:
        half = self.width / self._node_width / 2
        axes.set(xlim=(-half, half), ylim=(0.5 - self._layout.n_layers, 0.5))
        axes.set_axis_off()
        for node, (x, y) in self._layout.nodes.items():
            face, rim = (PALE_RED, RED) if node in marked else (PALE, BLUE)
            box = {"boxstyle": "round,pad=0.45", "facecolor": face, "edgecolor": rim}
            if node in self._latent:
                box |= {"facecolor": "white", "edgecolor": GREY, "linestyle": "--"}
            axes.text(
                x, y, plain("\n".join(self._labels[node])), ha="center", va="center", bbox=box
            )
        for (cause, effect), route in self._layout.routes.items():
            path = _curve(
                [self._port(cause, route[1]), *route[1:-1], self._port(effect, route[-2])]
            )
            colour = GREY if cause in self._latent else INK
            style = {"arrowstyle": "-|>", "color": colour, **styles.get((cause, effect), {})}
            axes.add_patch(FancyArrowPatch(path=path, mutation_scale=13, **style))


def drawing_of(dag: Dag, lags: Lags) -> Drawing | TimelineDrawing:
    return TimelineDrawing(dag, lags) if lags.keys() & set(dag.nodes) else Drawing(dag)


def titled_dag(
    drawing: Drawing | TimelineDrawing,
    title: str,
    colour: str,
    styles: EdgeStyles,
    targets: Collection[Hashable] = (),
) -> Figure:
    title = plain(f"{title}\ntinted node: differs between environments" if targets else title)
    width = max(drawing.width, _CHARACTER_WIDTH * max(map(display_width, title.split("\n"))))
    height = drawing.height + (_TITLE_LINE_HEIGHT * (title.count("\n") + 2) if title else 0)
    figure = new_figure(width, height)
    share = drawing.width / width
    drawing.draw(
        figure.add_axes(((1 - share) / 2, 0, share, drawing.height / height)), styles, targets
    )
    if title:
        figure.suptitle(title, y=1 - 0.15 / height, color=colour, fontweight="bold", fontsize=11)
    return with_fonts(figure)


def plot_dag(dag: GraphLike, title: str = "") -> Figure:
    """Draw a DAG, with causes above their effects, and latent nodes dashed.

    One with lags, such as `x[t-1] -> y`, is drawn along a time axis.

    Parameters
    ----------
    dag : DiGraph, list of (cause, effect) pairs, or text such as "a -> b; b -> c"
        The DAG to draw.
    title : str, optional
        Text to put above it.

    Returns
    -------
    matplotlib.figure.Figure
        Save it with `savefig`, or show it in a notebook.

    Raises
    ------
    InputError
        If `dag` cannot be read as a graph, or has a cycle.

    See Also
    --------
    write_dag : Save a DAG.
    verify_dag : Test one DAG.

    Examples
    --------
    >>> from io import BytesIO
    >>> image = BytesIO()
    >>> plot_dag("rain -> soil -> crop", title="A chain").savefig(image, format="png")
    >>> image.getvalue()[1:4]
    b'PNG'
    """
    graph = as_dag(dag, hidden=True)
    spelled = {
        node: Lag.spelled(node)
        for node in set(graph.observed).difference(e for _, e in graph.edges)
    }
    lags = {node: lag for node, lag in spelled.items() if lag and lag.steps}
    return titled_dag(drawing_of(graph, lags), title, INK, {})


def verdict_title(result: "Verification") -> str:
    rows, level = f"{result.n_rows:,} rows", format_level(result.alpha)
    if result.reason is None:
        pvalue = f"p = {format_pvalue(result.pvalue)}" if result.n_resamples else "no joint test"
        return f"{result.verdict.capitalize()} at the {level} level\n{pvalue}, {rows}"
    lack = "a link or a target" if result.model.nodes.targets_are_named else "a link"
    return {
        "structure": f"Rejected at the {level} level\n{lack} is missing, {rows}",
        "direction": f"Rejected for the direction of its arrows\n{rows}",
        "form": f"Inconclusive\nno missing edge found, arrows not checked, {rows}",
    }[result.reason]


def plot_verification(result: "Verification") -> Figure:
    drawing, colour = (
        drawing_of(result.graph, result.model.nodes.lags),
        VERDICT_COLOURS[result.verdict],
    )
    return titled_dag(drawing, verdict_title(result), colour, {}, result.targets)


def plot_discovery(result: "Discovery") -> Figure:
    """The width of an edge shows its strength, and its shade its stability, if measured."""
    styles: dict[Edge, dict[str, Any]] = {}
    for edge, finding in result.edges.items():
        shade = 0.2 + 0.8 * min(1.0, result.support(edge)) if result.n_subsamples else 1.0
        styles[edge] = {"linewidth": 0.4 + 2.8 * finding.strength, "alpha": shade}
        if finding.ground is None:
            head = "-|>" if result.lags else "-"
            styles[edge] |= {"arrowstyle": head, "linestyle": "--", "color": ORANGE}
    checked = result.verification
    lines = [verdict_title(checked) if checked else "Not verified"]
    if result.edges:
        lines.append("thick: strong" + ("; pale: seldom found" if result.n_subsamples else ""))
    if result.lags:
        lines.append("grey: a column's own past")
    if result.undecided:
        lines.append(
            f"dashed orange: undecided, {'as it leans' if result.lags else 'leans downwards'}"
        )
    drawing = drawing_of(result.graph, result.lagged_nodes)
    colour = VERDICT_COLOURS[checked.verdict] if checked else INK
    return titled_dag(drawing, "\n".join(lines), colour, styles, result.targets)
