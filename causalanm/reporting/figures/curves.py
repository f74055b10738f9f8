"""The data along one edge, with the curve that was fitted to them."""

from collections.abc import Hashable
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure

from causalanm.graphs.dag import Edge
from causalanm.reporting.figures.labels import plain, shortened, with_fonts
from causalanm.reporting.figures.style import BLUE, new_figure

if TYPE_CHECKING:
    from causalanm.model.structural import StructuralModel

_MOST_POINTS, _MOST_TICKS, _CHANCE_BINS = 2000, 8, 25


def axis_name(node: Hashable) -> str:
    return plain(shortened(node, 24))


def tidy(axes: Axes) -> None:
    axes.spines[["top", "right"]].set_visible(False)
    axes.tick_params(labelsize=8)


def label_categories(axis: Axis, labels: "pd.Index[Any]") -> None:
    if len(labels) <= _MOST_TICKS:
        axis.set_ticks(range(len(labels)), [plain(shortened(label, 10)) for label in labels])


def scatter(axes: Axes, x: "pd.Series[Any]", y: "pd.Series[Any]", colour: str) -> None:
    """Categories are spread sideways, and the limits leave out outliers."""
    shown, known = [], (x.notna() & y.notna()).to_numpy()
    x, y = x[known], y[known]
    for axis, values, turn in ((axes.xaxis, x, 0.7549), (axes.yaxis, y, 0.5698)):
        values = values.iloc[:: -(-len(values) // _MOST_POINTS)]
        if isinstance(values.dtype, pd.CategoricalDtype):
            label_categories(axis, values.cat.categories)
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
    tidy(axes)


def _plot_mean(axes: Axes, result: "StructuralModel", edge: Edge) -> None:
    """The effect against one cause in the data's units, with its conditional mean."""
    cause, effect = edge
    known, model = result.residuals[effect].notna().to_numpy(), result.models[effect]
    x, y = result.data[cause][known], result.data[effect][known]
    label, low, high = axis_name(effect), y.min(), y.max()
    if len(model.parents) > 1 or effect in result.changes:
        label += "\n(other causes held fixed)"
        y = (model.curve(cause, x) + result.residuals[effect][known]).clip(low, high)
    scatter(axes, x, y, BLUE)
    if isinstance(x.dtype, pd.CategoricalDtype):
        axes.plot(model.curve(cause, x.cat.categories), "_", color="k", markersize=22)
    else:
        left, right = axes.get_xlim()
        grid = np.linspace(max(left, x.min()), min(right, x.max()), 400)
        grid = np.unique(x) if x.nunique() <= _MOST_TICKS else grid
        axes.plot(grid, model.curve(cause, grid).clip(low, high), color="k", linewidth=1.3)
    axes.set_ylabel(label, fontsize=9)


def _plot_chances(axes: Axes, result: "StructuralModel", edge: Edge) -> None:
    """The fitted chance of each category, averaged over the rows at each value of the cause."""
    cause, effect = edge
    data = result.data[result.residuals[effect].notna().to_numpy()]
    x, chances = data[cause], result.models[effect].probabilities(data)
    chances = chances[chances.mean().nlargest(_MOST_TICKS).index]
    if isinstance(x.dtype, pd.CategoricalDtype):
        means, style = chances.groupby(x.cat.codes.to_numpy()).mean(), "o"
        label_categories(axes.xaxis, x.cat.categories)
    else:
        bins = np.ceil(x.rank(pct=True).to_numpy() * _CHANCE_BINS)
        means, style = chances.groupby(bins).mean(), "-"
        means.index = pd.Index(x.groupby(bins).median())
    for level, own in means.items():
        axes.plot(own, style, label=plain(shortened(level, 10)))
    axes.legend(fontsize=7, frameon=False, ncols=2)
    axes.set_ylim(0, 1)
    axes.set_ylabel(f"chances for {axis_name(effect)}", fontsize=9)
    tidy(axes)


def plot_fit(axes: Axes, model: "StructuralModel", edge: Edge) -> None:
    labelled = isinstance(model.data[edge[1]].dtype, pd.CategoricalDtype)
    (_plot_chances if labelled else _plot_mean)(axes, model, edge)
    axes.set_xlabel(axis_name(edge[0]), fontsize=9)


def plot_curve(model: "StructuralModel", edge: Edge) -> Figure:
    figure = new_figure(3.4, 2.6)
    figure.subplots_adjust(left=0.25, right=0.96, bottom=0.18, top=0.96)
    plot_fit(figure.add_subplot(), model, edge)
    return with_fonts(figure)
