"""The kinds of data that people really have, each generated on the DAG a -> b -> c, a -> c."""

import numpy as np
import pandas as pd

TRUE_DAG = "a -> b -> c; a -> c"
WRONG_DAG = "a -> b; a -> c"


def _chain(noise, observe=lambda signal, noise: signal + noise):
    a = noise[0]
    b = observe(2 * np.cos(1.2 * a) + 0.5 * a, noise[1])
    return pd.DataFrame({"a": a, "b": b, "c": np.tanh(b) + np.abs(a) + noise[2]})


def binary(rng, n):
    noise = rng.normal(size=(3, n))
    noise[1] = rng.logistic(size=n)
    return _chain(noise, lambda signal, noise: 1.0 * (signal + noise > 1))


def ordinal(rng, n):
    """Both effects are five-point scales."""
    data = _chain(rng.normal(size=(3, n)), lambda s, e: np.digitize(s + e, [-1, 0.5, 1.5, 2.5]) - 2)
    return data.assign(c=np.digitize(data["c"], [0, 1, 2, 3]))


def categorical(rng, n):
    a = rng.normal(size=n)
    utilities = np.array([1.5 * a, 2 * np.cos(1.2 * a) - 1, -a, 0 * a])
    b = np.argmax(utilities + rng.gumbel(size=(4, n)), axis=0)
    c = np.array([0, 1, -1, 0.5])[b] + np.abs(a) + rng.normal(size=n)
    return pd.DataFrame({"a": a, "b": np.array(list("wxyz"))[b], "c": c})


def rounded_effect(rng, n):
    """To twice the noise's standard deviation."""
    data = _chain(rng.normal(size=(3, n)))
    return data.assign(c=np.rint((data["c"] + 3 * data["a"]) / 2))


def all_rounded(rng, n):
    """To the noise's standard deviation, causes too."""
    return _chain(rng.normal(size=(3, n))).round()


def wild(rng, n):
    """1% of all cells are replaced by values from 10 to 10,000."""
    typos = rng.choice([-1, 1], (n, 3)) * 10 ** rng.uniform(1, 4, (n, 3))
    return _chain(rng.normal(size=(3, n))).mask(rng.random((n, 3)) < 0.01, typos)


def autoregressive(rng, n):
    """Every noise is AR(0.9)."""
    noise = rng.normal(size=(3, n))
    for t in range(1, n):
        noise[:, t] = 0.9 * noise[:, t - 1] + 0.19**0.5 * noise[:, t]
    return _chain(noise)


def _clustered(rng, sizes):
    labels = np.repeat(np.arange(len(sizes)), sizes)
    shared, own = rng.normal(size=(3, len(sizes))), rng.normal(size=(3, len(labels)))
    return _chain((shared[:, labels] + own) / 2**0.5).assign(group=labels)


def equal_clusters(rng, n):
    """Half of each noise's variance is shared within groups of ten."""
    return _clustered(rng, [10] * (n // 10))


def unequal_clusters(rng, n):
    return _clustered(rng, rng.integers(2, 29, n // 15))


def changing_spread(rng, n):
    a, second, third = rng.normal(size=(3, n))
    b = 2 * np.cos(1.2 * a) + 0.5 * a + (0.3 + 1.5 / (1 + np.exp(-2 * a))) * second
    c = np.tanh(b) + np.abs(a) + np.exp(0.7 * np.sin(a)) * third
    return pd.DataFrame({"a": a, "b": b, "c": c})
