"""A DAG with lags, drawn as a row for each column and a step to the left for each lag."""

from collections.abc import Collection, Hashable, Mapping
from typing import Any

from matplotlib.axes import Axes
from matplotlib.patches import FancyArrowPatch

from causalanm.graphs.dag import Dag, Edge
from causalanm.graphs.lags import Lag, Lags
from causalanm.graphs.separation import latent_projection
from causalanm.reporting.figures.labels import display_width, plain, shortened
from causalanm.reporting.figures.style import BLUE, GREY, INK, PALE, PALE_RED, RED

# In inches.
_ROW, _STEP, _CHARACTER, _ARCS = 0.55, 1.5, 0.09, 0.3
_MOST_CHARACTERS = 30


class TimelineDrawing:
    """Lags that no edge uses take no room. Edges within the present are arcs on the right."""

    def __init__(self, dag: Dag, lags: Lags) -> None:
        self._links = latent_projection(dag)
        self._lags = {node: lags.get(node, Lag(node, 0)) for node in dag.observed}
        self._rows = list(dict.fromkeys(lag.column for lag in self._lags.values()))
        self._steps = sorted({0, *(lag.steps for lag in self._lags.values())})
        self._labels = [plain(shortened(row, _MOST_CHARACTERS)) for row in self._rows]
        self._left = _STEP * (len(self._steps) - 1) + 0.3
        pairs = [*self._links.edges, *self._links.confounded]
        spans = [abs(self._at(a)[1] - self._at(b)[1]) for a, b in pairs if not self._lags[a].steps]
        self._right = 0.4 + _ARCS * max(spans, default=0)
        self._margin = _CHARACTER * max(map(display_width, self._labels)) + 0.2
        self.width = self._margin + self._left + self._right
        self.height = _ROW * (len(self._rows) + 1)

    def _at(self, node: Hashable) -> tuple[float, float]:
        column, steps = self._lags[node]
        return -_STEP * self._steps.index(steps), -_ROW * self._rows.index(column)

    def _link(self, axes: Axes, pair: Edge, style: Mapping[str, Any]) -> None:
        start, end = map(self._at, pair)
        passes_a_node = start[0] < -_STEP
        bend = 0.12 * (-1 if start[1] >= end[1] else 1) if passes_a_node else 0.0
        if start[0] == end[0]:
            bend = 2 * _ARCS * (-1 if start[1] > end[1] else 1)
        shape: dict[str, Any] = {"connectionstyle": f"arc3,rad={bend}", "shrinkA": 7, "shrinkB": 8}
        axes.add_patch(FancyArrowPatch(start, end, mutation_scale=12, **shape, **style))

    def draw(
        self,
        axes: Axes,
        styles: Mapping[Edge, Mapping[str, Any]],
        marked: Collection[Hashable] = (),
    ) -> None:
        bottom = -_ROW * (len(self._rows) - 0.5)
        axes.set(xlim=(-self._left - self._margin, self._right), ylim=(bottom, 1.5 * _ROW))
        axes.set_axis_off()
        for row, label in enumerate(self._labels):
            axes.text(-self._left, -_ROW * row, label, ha="right", va="center")
            axes.plot([0.2 - self._left, 0], [-_ROW * row] * 2, color=PALE, linewidth=7, zorder=0)
        for place, steps in enumerate(self._steps):
            axes.text(-_STEP * place, 0.7 * _ROW, f"t-{steps}" if steps else "t", ha="center")
        for node in self._lags:
            face, rim = (PALE_RED, RED) if node in marked else (PALE, BLUE)
            axes.plot(*self._at(node), "o", markersize=11, color=rim, markerfacecolor=face)
        for edge in self._links.edges:
            colour = GREY if self._lags[edge[0]].column == edge[1] else INK
            self._link(axes, edge, {"arrowstyle": "-|>", "color": colour, **styles.get(edge, {})})
        for pair in self._links.confounded:
            self._link(axes, pair, {"arrowstyle": "<|-|>", "color": GREY, "linestyle": "--"})
