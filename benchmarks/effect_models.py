"""Random models whose total effect is known, as each can be run again under an intervention."""

import numpy as np
import pandas as pd

from benchmarks.situations import _CURVES

IN_FAMILY = (
    "linear",
    "additive",
    "interaction",
    "multiplicative",
    "spread",
    "saturating",
    "counts",
    "yes or no",
)
OUTSIDE = ("network", "weakest link")
GRAPHS = {
    "confounders": "z -> x; w -> x; z -> y; w -> y; x -> y",
    "mediator": "z -> x; z -> y; w -> m; x -> m -> y; x -> y",
    "clusters": "z -> x; w -> x; z -> y; w -> y; x -> y",
    "series": "z -> x; w -> x; z -> y; w -> y; x -> y",
}
VALUES = (-0.7, 0.7)
_REFERENCE = np.random.default_rng(0).standard_normal(10_000)


def _curve(linear, rng):
    shape = _CURVES[0 if linear else rng.integers(len(_CURVES))]
    size = rng.choice([-1, 1]) * rng.uniform(0.7, 1.3) / shape(_REFERENCE).std()
    centre = shape(_REFERENCE).mean()
    return lambda x: size * (shape(x if linear else x.clip(-4, 4)) - centre)


def _mechanism(form, n_parents, rng):
    """A function of the parents, of standard normal noise, and of a generator for counts."""
    curves = [_curve(form == "linear", rng) for _ in range(n_parents)]
    weights, heights = 0.7 * rng.standard_normal((n_parents + 1, 20)), rng.standard_normal(20) / 3

    def effect(parents, noise, stream):
        terms = np.array([curve(each) for curve, each in zip(curves, parents, strict=True)])
        signal = terms.sum(axis=0) / np.sqrt(n_parents)
        return {
            "interaction": lambda: signal + 0.7 * np.tanh(parents[0]) * parents[-1] + 0.6 * noise,
            "multiplicative": lambda: np.exp(0.6 * (signal + 0.6 * noise)),
            "spread": lambda: signal + 0.5 * np.exp(0.6 * np.tanh(parents[0])) * noise,
            "saturating": lambda: np.tanh(0.8 * (signal + 0.6 * noise)),
            "counts": lambda: stream.poisson(np.exp(1.5 + 0.7 * signal.clip(-3, 3) + 0.2 * noise)),
            "yes or no": lambda: 1.0 * (signal + noise > 0.3),
            "network": lambda: signal + np.tanh(np.c_[*parents, noise] @ weights) @ heights,
            "weakest link": lambda: terms.min(axis=0) + 0.5 * noise,
        }.get(form, lambda: signal + 0.6 * noise)()

    return effect


def _noises(graph, n, rng):
    noises = rng.standard_normal((5, n))
    if graph == "clusters":
        shared = rng.standard_normal((5, n))[:, np.arange(n) // 10]
        return np.sqrt(0.6) * noises + np.sqrt(0.4) * shared
    if graph == "series":
        for t in range(1, n):
            noises[:, t] = 0.6 * noises[:, t - 1] + 0.8 * noises[:, t]
    return noises


def with_known_effect(form, graph, n_rows, rng):
    """A table, and the change in the mean of y as x moves between VALUES."""
    plain = "linear" if form == "linear" else "additive"
    mediated = graph == "mediator"
    of_x, of_m, of_y = (
        _mechanism(*each, rng) for each in ((plain, 2 - mediated), (plain, 2), (form, 3))
    )

    def run(noises, stream, x=None):
        z, w, for_x, for_m, for_y = noises
        if x is None:
            x = 0.6 * of_x([z] if mediated else [z, w], for_x / 0.45, stream)
        m = of_m([x + 0 * z, w], for_m, stream)
        y = of_y([x + 0 * z, m if mediated else w, z], for_y, stream)
        return pd.DataFrame({"z": z, "w": w, "x": x, "m": m, "y": y})

    many = rng.standard_normal((5, 40_000))
    low, high = (run(many, np.random.default_rng(0), value)["y"].mean() for value in VALUES)
    data = run(_noises(graph, n_rows, rng), rng)
    return data.assign(cluster=np.arange(n_rows) // 10), high - low
