"""From the `regressor` and `noise` options to a mechanism for any kind of node."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

from causalanm.compute.arrays import Floats
from causalanm.errors import InputError, check_choice
from causalanm.mechanisms.building import ROBUST_GAM, Builder
from causalanm.mechanisms.discrete import Discrete
from causalanm.mechanisms.form import Form
from causalanm.mechanisms.mechanism import Mechanism, Source
from causalanm.smoothers.adapter import AdaptedFit
from causalanm.smoothers.fit import Fitter
from causalanm.smoothers.gam import GamFit
from causalanm.tables.coding import Coding

NOISES = ("auto", "additive", "location-scale")

_BUILT_IN: dict[str, tuple[Fitter, str]] = {
    "robust": (ROBUST_GAM, "robust GAM"),
    "gam": (partial(GamFit, robust=False), "least-squares GAM"),
    "linear": (partial(GamFit, robust=False, curved=False), "linear model"),
}


def is_default(regressor: Any) -> bool:
    return regressor is None or (isinstance(regressor, str) and regressor == "robust")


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
        self.chooses_forms = noise == "auto"
        self._curved = not (isinstance(regressor, str) and regressor == "linear")

    def limits(self, own: Coding) -> tuple[float, float]:
        """What a prediction stays within. Whoever names a regressor gets that regressor's own."""
        return own.limits if is_default(self._regressor) else (-math.inf, math.inf)

    def built_in(self) -> "Regressor":
        """This regressor or, in place of the user's own, one that takes any columns."""
        return (
            self if isinstance(self._regressor, str) else Regressor(None, self._noise, self._seed)
        )

    def _fitter(self, own: Coding, theirs: Sequence[Coding]) -> Fitter:
        if isinstance(self._regressor, str):
            return _BUILT_IN[self._regressor][0]
        return partial(
            AdaptedFit, regressor=self._regressor, seed=self._seed, own=own, theirs=theirs
        )

    def fit(
        self,
        parents: Floats,
        y: Floats,
        uniforms: Floats,
        own: Coding,
        theirs: Sequence[Coding],
        form: Form | None = None,
    ) -> Mechanism:
        """The mechanism of this `form` or, without one, of the model that the options assert."""
        if not theirs:
            return Source(y, own, uniforms)
        builder = Builder(parents, uniforms, own, theirs)
        if form is not None:
            return builder.build(form, y)
        if own.support is not None:
            return Discrete(parents, y, uniforms, builder.steps, curved=self._curved)
        spread = self._noise == "location-scale"
        mechanism = builder.additive(y, self._fitter(own, theirs), own.step, spread=spread)
        mechanism.form = Form(spread=spread)
        return mechanism
