"""From the `regressor` and `noise` options to a mechanism for any kind of node."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from causalanm.compute.arrays import Floats
from causalanm.errors import InputError, check_choice
from causalanm.mechanisms.additive import Additive
from causalanm.mechanisms.discrete import Discrete
from causalanm.mechanisms.mechanism import Mechanism, Source
from causalanm.smoothers.adapter import AdaptedFit
from causalanm.smoothers.fit import Fitter
from causalanm.smoothers.gam import GamFit
from causalanm.smoothers.location_scale import LocationScaleFit
from causalanm.tables.coding import Coding

NOISES = ("additive", "location-scale")

_BUILT_IN: dict[str, tuple[Fitter, str]] = {
    "robust": (partial(GamFit, robust=True, undersmoothed=True), "robust GAM"),
    "gam": (partial(GamFit, robust=False), "least-squares GAM"),
    "linear": (partial(GamFit, robust=False, curved=False), "linear model"),
}


def _name(regressor: Any) -> str:
    if isinstance(regressor, str):
        check_choice("regressor", regressor, _BUILT_IN)
        return _BUILT_IN[regressor][1]
    if isinstance(regressor, type):
        raise InputError(f"regressor must be an object, not a class: write {regressor.__name__}().")
    if not (hasattr(regressor, "fit") and hasattr(regressor, "predict")):
        raise InputError(
            "regressor must be None, 'gam', 'linear' or an object with fit and predict methods, "
            f"not {regressor!r}."
        )
    return type(regressor).__name__


class Regressor:
    """Fits nodes as the options ask. `name` is for reports."""

    def __init__(self, regressor: Any, noise: str, seed: int) -> None:
        check_choice("noise", noise, NOISES)
        self._regressor = "robust" if regressor is None else regressor
        self._noise, self._seed, self.name = noise, seed, _name(self._regressor)
        self._curved = not (isinstance(regressor, str) and regressor == "linear")

    def built_in(self) -> "Regressor":
        """This regressor or, in place of the user's own, one that takes any columns."""
        return (
            self if isinstance(self._regressor, str) else Regressor(None, self._noise, self._seed)
        )

    def _fitter(self, own: Coding, theirs: Sequence[Coding]) -> Fitter:
        fitter: Fitter
        if isinstance(self._regressor, str):
            fitter = _BUILT_IN[self._regressor][0]
        else:
            fitter = partial(
                AdaptedFit, regressor=self._regressor, seed=self._seed, own=own, theirs=theirs
            )
        return partial(LocationScaleFit, fitter=fitter) if self._noise != "additive" else fitter

    def fit(
        self, parents: Floats, y: Floats, uniforms: Floats, own: Coding, theirs: Sequence[Coding]
    ) -> Mechanism:
        """`uniforms`, of the shape (2, n), serve wherever the mechanism randomises."""
        if not theirs:
            return Source(y, own, uniforms)
        steps = np.repeat([each.step for each in theirs], [each.n_features for each in theirs])
        if own.support is not None:
            return Discrete(parents, y, uniforms, steps, curved=self._curved)
        return Additive(
            parents, y, uniforms, steps, fitter=self._fitter(own, theirs), step=own.step
        )
