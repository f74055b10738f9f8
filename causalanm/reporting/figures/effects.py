"""The dose-response curve of an effect."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from causalanm.reporting.effects import amount, interval_text
from causalanm.reporting.figures.curves import axis_name, tidy
from causalanm.reporting.figures.labels import plain, shortened, with_fonts
from causalanm.reporting.figures.style import BLUE, GREY, RED, new_figure
from causalanm.reporting.wording import format_level

if TYPE_CHECKING:
    from causalanm.effects.effect import Effect

_FEW_VALUES, _N_BINS, _UPRIGHT_LABELS = 8, 40, 5


def plot_effect(effect: "Effect") -> Figure:
    figure, curve, observed = new_figure(5.6, 4.2), effect.curve, effect.observed
    figure.set_layout_engine("constrained")
    axes, counts = figure.subplots(2, sharex=True, height_ratios=(6, 1))
    labelled = isinstance(observed.dtype, pd.CategoricalDtype)
    places = np.arange(len(curve)) if labelled else curve["value"].to_numpy()
    band = f"{format_level(1 - effect.alpha)} interval"
    if labelled or len(curve) <= _FEW_VALUES:
        reaches = np.abs(curve[["low", "high"]].to_numpy().T - curve["mean"].to_numpy())
        axes.errorbar(places, curve["mean"], reaches, fmt="o", color=BLUE, capsize=3, label=band)
        sizes = observed.value_counts().reindex(curve["value"].tolist(), fill_value=0)
        counts.bar(places, sizes, width=np.ptp(places) / _N_BINS, color=GREY)
    else:
        axes.fill_between(places, curve["low"], curve["high"], color=BLUE, alpha=0.2, label=band)
        axes.plot(places, curve["mean"], color=BLUE)
        counts.hist(observed, bins=_N_BINS, range=(places[0], places[-1]), color=GREY)
    chosen = curve["value"].isin(effect.values).to_numpy()
    axes.plot(places[chosen], curve["mean"][chosen], "o", color=RED, zorder=3, label="compared")
    if labelled:
        labels = [plain(shortened(label, 14)) for label in curve["value"]]
        counts.set_xticks(places, labels, rotation=0 if len(labels) <= _UPRIGHT_LABELS else 90)
    outcome = axis_name(effect.outcome)
    axes.set_ylabel(f"mean of {outcome}")
    if effect.event is not None:
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.set_ylabel(f"chance that {outcome} is {plain(shortened(effect.event, 12))}")
    counts.set(xlabel=f"{axis_name(effect.cause)}, if it were set", ylabel="rows", yticks=[])
    axes.legend(frameon=False, fontsize=9)
    for each in (axes, counts):
        tidy(each)
    points = "" if effect.event is None else " points"
    title = f"Change: {amount(effect, effect.estimate)}{points} ({interval_text(effect)})"
    figure.suptitle(title, fontweight="bold", fontsize=11)
    return with_fonts(figure)
