"""Pairs as they are met in the field, most of which no family fits. x causes y."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from scipy.special import expit


def _unit(values):
    return (values - values.mean()) / values.std()


def _pick(rng, *options):
    return options[rng.integers(len(options))]()


def _drifting(rng, n):
    return _unit(lfilter([1], [1, -rng.uniform(0.5, 0.95)], rng.normal(size=n)))


def _cause(rng, n):
    return _pick(
        rng,
        lambda: rng.normal(size=n),
        lambda: rng.uniform(size=n),
        lambda: rng.beta(*rng.uniform(1, 5, 2), n),
        lambda: rng.gamma(rng.uniform(1.5, 8), size=n),
        lambda: rng.lognormal(0, rng.uniform(0.2, 0.8), n),
        lambda: rng.choice(rng.normal(0, 2, 3), n) + rng.normal(size=n),
        lambda: rng.integers(rng.integers(8, 60), size=n).astype(float),
        lambda: np.sin(np.arange(n) * rng.uniform(0.01, 0.1)) + _drifting(rng, n) / 2,
    )


def _curve(rng, x):
    above = (x - x.min()) / np.ptp(x) + rng.uniform(0.02, 0.3)
    return _unit(
        _pick(
            rng,
            lambda: x,
            lambda: x + rng.uniform(0.1, 0.4) * np.cos(x + rng.uniform(0, 6)),
            lambda: above ** rng.uniform(1.3, 3),
            lambda: np.log(above),
            lambda: 1 / above,
            lambda: expit(rng.uniform(1, 3) * (x - rng.normal(0, 0.7))),
            lambda: np.cos(rng.uniform(0.5, 1.5) * x + rng.uniform(0, 6)),
        )
    )


def _noise(rng, n):
    return _unit(
        _pick(
            rng,
            lambda: rng.normal(size=n),
            lambda: _drifting(rng, n),
            lambda: rng.standard_t(rng.uniform(3, 8), n),
            lambda: rng.choice([-1, 1, 1]) * rng.gamma(rng.uniform(1, 6), size=n),
            lambda: rng.choice(rng.normal(size=3), n) + rng.normal(size=n),
        )
    )


def field_pair(rng, n=None):
    """Other causes interact with x or share its own, and both columns are measured roughly."""
    n = n or round(np.exp(rng.uniform(np.log(150), np.log(3000))))
    shared = _noise(rng, n) * (rng.random() < 0.4)
    x = _unit(_unit(_cause(rng, n)) + rng.uniform(0, 0.5) * shared)
    signal, size = _curve(rng, x), np.exp(rng.uniform(np.log(0.2), np.log(1.5)))
    noise = size * (_noise(rng, n) + rng.normal(0, 0.5) * shared)
    rising = (signal - signal.min()) / np.ptp(signal)
    y = _pick(
        rng,
        lambda: signal + noise,
        lambda: signal + noise * (0.3 + 1.5 * rising) + size * _noise(rng, n) / 4,
        lambda: signal * (1 + size * _noise(rng, n) / 3) + noise,
        lambda: (rising + rng.uniform(0.05, 0.5)) * np.exp(noise.clip(-6, 6) / 3),
        lambda: np.exp(rng.uniform(0.2, 0.8) * _unit(signal + noise).clip(-5, 5)),
        lambda: np.minimum(signal + noise / 2, 1 + _noise(rng, n)),
    )

    def measured(values):
        values = _unit(values) + rng.choice([0, 0, 0.05, 0.2]) * rng.normal(size=n)
        return np.round(values * rng.choice([4, 15, 100, 1000]))

    return pd.DataFrame({"x": measured(x), "y": measured(rng.choice([-1, 1, 1]) * y)})


def _wave(rng, inputs):
    """Nearly a draw from a Gaussian process, whose length scale is 1 in each of `inputs`."""
    frequencies, phases = rng.normal(size=(60, len(inputs))), rng.uniform(0, 2 * np.pi, (60, 1))
    return rng.normal(size=60) @ np.cos(frequencies @ np.array(inputs) + phases) / 30**0.5


def process_pair(rng, n=1000, roughness=None):
    """The cause and the noise enter one random surface, and both columns are read with an error.

    With a `roughness` of 0 the two are Gaussian, and at 2 they come in clumps.
    """
    roughness = rng.choice([0, 1]) if roughness is None else roughness

    def source():
        ordered = np.sort(rng.normal(size=n))
        slopes = np.exp(roughness * _wave(rng, [ordered * rng.uniform(0.5, 2.5)]))
        return rng.permutation(_unit(np.cumsum(slopes * np.diff(ordered, prepend=ordered[0]))))

    x, noise = source(), source()
    y = _unit(_wave(rng, [x / rng.gamma(2, 1.5), noise / rng.gamma(2, 10)]))
    errors = rng.gamma(2, 0.1, (2, 1)) * rng.normal(size=(2, n))
    return pd.DataFrame({"x": x + errors[0], "y": y + errors[1]})
