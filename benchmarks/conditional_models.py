"""Tables in which x and y are independent given the z columns, and hard to fit from them.

Both follow the same formula, so whatever a fit misses of one it also misses of the other.
"""

import numpy as np
import pandas as pd


def _labels(z, noise, rng):
    utilities = 2 * np.array([z[0], z[1], -z[0], 0 * z[0]])
    return np.array(list("abcd"))[np.argmax(utilities + rng.gumbel(size=utilities.shape), axis=0)]


# The number of z columns, their law, and the formula.
FORKS = {
    "unrelated": (2, "normal", lambda z, e, rng: e),
    "kink, little noise": (1, "normal", lambda z, e, rng: np.abs(z[0]) + 0.03 * e),
    "two kinks": (2, "normal", lambda z, e, rng: np.abs(z).sum(0) + 0.1 * e),
    "steps": (2, "normal", lambda z, e, rng: 3 * (z > 0).sum(0) + 0.5 * e),
    "sum, little noise": (3, "normal", lambda z, e, rng: z.sum(0) + 0.01 * e),
    "skewed causes": (2, "lognormal", lambda z, e, rng: np.minimum(z, 2).sum(0) + 0.3 * e),
    "exponential": (3, "normal", lambda z, e, rng: np.exp(z.sum(0) / 2 + 0.1 * e)),
    "product": (2, "normal", lambda z, e, rng: z[0] * z[1] + 0.3 * e),
    "largest of three": (3, "normal", lambda z, e, rng: z.max(0) + 0.5 * e),
    "five waves": (5, "normal", lambda z, e, rng: np.sin(2 * z).sum(0) + 0.7 * e),
    "spread": (2, "normal", lambda z, e, rng: np.exp(z.sum(0) / 2) * e),
    "zeros": (2, "normal", lambda z, e, rng: np.maximum(z.sum(0) + 0.5 * e, 0)),
    "counts": (2, "normal", lambda z, e, rng: rng.poisson(np.exp(z.sum(0) / 2))),
    "yes or no": (2, "normal", lambda z, e, rng: z.sum(0) + 0.7 * e > 0),
    "rare events": (1, "normal", lambda z, e, rng: z[0] + e > 2),
    "labels": (2, "normal", _labels),
}


def fork(name, n, rng):
    """The table, and the names of its z columns."""
    width, law, formula = FORKS[name]
    z = getattr(rng, law)(size=(width, n))
    given = {f"z{place}": column for place, column in enumerate(z)}
    pair = {side: formula(z, rng.normal(size=n), rng) for side in "xy"}
    return pd.DataFrame(pair | given), list(given)
