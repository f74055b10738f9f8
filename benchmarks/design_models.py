"""Ordinary designs and slips, as tables of x and y. With `link`, y depends on x; otherwise not."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from benchmarks import situations


def _table(x, noise, link, group=None, curve=lambda x: x):
    table = pd.DataFrame({"x": x, "y": noise + link * curve(x)})
    return table if group is None else table.assign(group=group)


def _autoregressive(rng, shape, memory):
    """Stationary with unit variance along the last axis, or a random walk if `memory` is 1."""
    steps = rng.normal(size=shape)
    if memory < 1:
        steps[..., 1:] *= np.sqrt(1 - memory**2)
    return lfilter([1], [1, -memory], steps)


def doses(rng, link, subjects=30, memory=0.0, lost=0.0, curve=lambda x: x):
    """Every subject gets the same doses in the same order, and a share of the rows is `lost`."""
    noise = rng.normal(size=(subjects, 1)) + _autoregressive(rng, (subjects, 5), memory)
    dose, group = np.tile([0, 1, 2, 3, 4.0], subjects), np.repeat(np.arange(subjects), 5)
    return _table(dose, noise.ravel(), link, group, curve)[rng.random(len(dose)) >= lost]


def doses_with_a_peak(rng, link):
    return doses(rng, link, curve=lambda x: -((x - 2) ** 2))


def doses_with_dropouts(rng, link):
    return doses(rng, link, lost=0.15)


def doses_with_carry_over(rng, link):
    return doses(rng, link, memory=0.8)


def sites(rng, link, sizes=(80, 80, 80), level=1.0, noise="normal"):
    """Both columns have a level at each site, whose standard deviation is `level`."""
    group = np.repeat(np.arange(len(sizes)), sizes)
    x, y = level * rng.normal(size=(2, len(sizes)))[:, group]
    own = getattr(rng, noise)(size=len(group))
    return _table(x + rng.normal(size=len(group)), y + own, link, group)


def two_sites(rng, link):
    return sites(rng, link, (150, 90))


def four_skewed_sites(rng, link):
    return sites(rng, link, (30, 50, 70, 90), noise="lognormal")


def six_sites(rng, link):
    return sites(rng, link, (40,) * 6)


def unequal_clusters(rng, link):
    return sites(rng, link, rng.geometric(1 / 12, 25))


def skewed_clusters(rng, link):
    return sites(rng, link, (8,) * 40, noise="lognormal")


def matched_pairs(rng, link):
    return sites(rng, link, (2,) * 100)


def yes_or_no_at_sites(rng, link, sizes=(80, 80, 80)):
    table = sites(rng, 2 * link, sizes, level=0.7)
    return table.assign(y=table["y"] > 0)


def yes_or_no_in_clusters(rng, link):
    return yes_or_no_at_sites(rng, link, (8,) * 40)


def opposed_within(rng, link):
    """Simpson's paradox: the link within the sites runs against that between them."""
    group = np.repeat(np.arange(4), 60)
    x, noise = rng.normal(size=(2, 240))
    return pd.DataFrame({"x": x + 2 * group, "y": noise + 2 * group - link * x, "group": group})


def between_only(rng, link):
    """x belongs to the group as a whole, and the groups differ in size."""
    group = np.repeat(np.arange(30), rng.integers(3, 30, 30))
    x, y = rng.normal(size=(2, 30))
    return _table(x[group], y[group] + rng.normal(size=len(group)), 2 * link, group)


def panel(rng, link, shape=(20, 15), memory=0.9, trend=0.0):
    x, y = _autoregressive(rng, (2, *shape), memory) + rng.normal(size=(2, shape[0], 1))
    common = np.linspace(0, trend, shape[1])
    group = np.repeat(np.arange(shape[0]), shape[1])
    return _table((x + common).ravel(), (y + common).ravel(), link, group)


def long_panel(rng, link):
    return panel(rng, link, (3, 150), 0.8)


def panel_of_six(rng, link):
    return panel(rng, link, (6, 50), 0.8)


def panel_of_walks(rng, link):
    return panel(rng, link, (4, 80), 1)


def panel_with_a_trend(rng, link):
    return panel(rng, link, memory=0, trend=3)


def long_panel_with_a_trend(rng, link):
    return panel(rng, link, (3, 100), 0, 3)


def short_panel_with_a_trend(rng, link):
    return panel(rng, link, (5, 20), 0, 3)


def before_and_after(rng, link):
    """The subjects differ by far more than the treatment does."""
    group = np.repeat(np.arange(20), 2)
    noise = 8 * rng.normal(size=20)[group] + rng.normal(size=40) / 2
    return _table(np.tile([0, 2], 20), noise, link, group)


def _over_time(rng, link, course, n=300):
    x, y = course(np.linspace(0, 1, n)) + rng.normal(size=(2, n))
    return _table(x, y, link)


def trends(rng, link):
    return _over_time(rng, link, lambda t: 3 * t)


def weak_trends(rng, link):
    return _over_time(rng, link, lambda t: t)


def long_weak_trends(rng, link):
    return _over_time(rng, link, lambda t: t * 0.8, 1500)


def steep_trends(rng, link):
    return _over_time(rng, link, lambda t: 20 * t**2)


def seasons(rng, link):
    return _over_time(rng, link, lambda t: np.sin(2 * np.pi * 6.5 * t))


def weekends(rng, link):
    return _table(*3 * (np.arange(120) % 7 > 4) + rng.normal(size=(2, 120)), link)


def sorted_by_x(rng, link):
    return _plain(rng, link).sort_values("x")


def growing_spreads(rng, link):
    return _table(*np.exp(np.linspace(0, 3, 300)) * rng.normal(size=(2, 300)), link)


def walks(rng, link):
    return _table(*_autoregressive(rng, (2, 300), 1), link)


def series(rng, link):
    return _table(*_autoregressive(rng, (2, 300), 0.8), link)


def curved_series(rng, link):
    return _table(*_autoregressive(rng, (2, 300), 0.8), link, curve=np.square)


def alternating(rng, link):
    return _table(np.arange(300) % 2, rng.normal(size=300), link)


def _plain(rng, link, n=150):
    return _table(*rng.normal(size=(2, n)), link)


def pasted_twice(rng, link):
    return pd.concat([_plain(rng, link)] * 2)


def rounded_and_pasted(rng, link):
    return pd.concat([_plain(rng, link).round(1)] * 2).sample(frac=1, random_state=rng)


def ratings_pasted(rng, link):
    return pd.concat([_plain(rng, link).round().clip(-1, 1)] * 2)


def joined(rng, link):
    """Each row stands one to four times, in any order."""
    table = _plain(rng, link).round(3)
    return table.loc[rng.permutation(table.index.repeat(rng.integers(1, 5, len(table))))]


def shared_codes(rng, link, share=0.15):
    table = _plain(rng, link, 300)
    table[rng.random(300) < share] = -999
    return table


def mostly_codes(rng, link):
    table = _plain(rng, link, 300)
    return table.assign(x=table["x"].mask(rng.random(300) < 0.6, -999))


def rare_top_dose(rng, link):
    dose = situations.rare_top_dose(rng)["dose"].to_numpy()
    return _table(dose, rng.normal(size=len(dose)), link, curve=lambda x: 10 * (x == 50))
