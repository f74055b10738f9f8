"""From the `regressor` option to the function that fits."""

from functools import partial
from typing import Any

from causalanm.errors import InputError, check_choice
from causalanm.regression.adapter import AdaptedFit
from causalanm.regression.fit import Fitter
from causalanm.regression.gam import GamFit

_BUILT_IN: dict[str, tuple[Fitter, str]] = {
    "robust": (partial(GamFit, robust=True), "robust GAM"),
    "gam": (partial(GamFit, robust=False), "least-squares GAM"),
    "linear": (partial(GamFit, robust=False, curved=False), "linear model"),
}


def choose_fitter(regressor: Any, seed: int) -> tuple[Fitter, str]:
    """The fitter, and its name for reports."""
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
