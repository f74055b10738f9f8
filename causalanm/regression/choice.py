"""From the `regressor` and `noise` options to a mechanism for any kind of node."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from causalanm.errors import InputError, check_choice
from causalanm.regression.adapter import AdaptedFit
from causalanm.regression.additive import Additive
from causalanm.regression.discrete import Discrete
from causalanm.regression.fit import Fitter, Floats
from causalanm.regression.gam import GamFit
from causalanm.regression.location_scale import LocationScaleFit
from causalanm.regression.mechanism import Mechanism, Source
from causalanm.tables.coding import Coding

NOISES = ("additive", "location-scale")

_BUILT_IN: dict[str, tuple[Fitter, str]] = {
    "robust": (partial(GamFit, robust=True, undersmoothed=True), "robust GAM"),
    "gam": (partial(GamFit, robust=False), "least-squares GAM"),
    "linear": (partial(GamFit, robust=False, curved=False), "linear model"),
}


def _choose_fitter(regressor: Any, seed: int) -> tuple[Fitter, str]:
    if regressor is None or isinstance(regressor, str):
        name = "robust" if regressor is None else regressor
        check_choice("regressor", name, _BUILT_IN)
        return _BUILT_IN[name]
    if isinstance(regressor, type):
        raise InputError(f"regressor must be an object, not a class: write {regressor.__name__}().")
    if not (hasattr(regressor, "fit") and hasattr(regressor, "predict")):
        raise InputError(
            "regressor must be None, 'gam', 'linear' or an object with fit and predict methods, "
            f"not {regressor!r}."
        )
    return partial(AdaptedFit, regressor=regressor, seed=seed), type(regressor).__name__


class Regressor:
    """Fits nodes as the options ask. `name` is for reports."""

    def __init__(self, regressor: Any, noise: str, seed: int) -> None:
        check_choice("noise", noise, NOISES)
        self._fitter, self.name = _choose_fitter(regressor, seed)
        self._curved = not (isinstance(regressor, str) and regressor == "linear")
        if noise == "location-scale":
            self._fitter = partial(LocationScaleFit, fitter=self._fitter)

    def fit(
        self, parents: Floats, y: Floats, uniforms: Floats, own: Coding, theirs: Sequence[Coding]
    ) -> Mechanism:
        """`uniforms`, of the shape (2, n), serve wherever the mechanism randomises."""
        if not theirs:
            return Source(y, own, uniforms)
        steps = np.repeat([each.step for each in theirs], [each.n_features for each in theirs])
        if own.support is not None:
            return Discrete(parents, y, uniforms, steps, curved=self._curved)
        return Additive(parents, y, uniforms, steps, fitter=self._fitter, step=own.step)
