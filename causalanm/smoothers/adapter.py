"""Any pyGAM or scikit-learn style object as a regressor."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np

from causalanm.compute.arrays import Floats
from causalanm.errors import InputError
from causalanm.smoothers.fit import over_resamples
from causalanm.tables.coding import Coding
from causalanm.tables.scaling import robust_spread

# For each parent, as an arbitrary regressor does not say how flexible it is.
_ASSUMED_DOF = 8.0
# A fit interpolates if it leaves its own rows less than this share of the noise of held-out rows.
_INTERPOLATING, _FOLDS = 0.2, 3


def _fresh_pygam(gam: Any, n_parents: int) -> Any:
    """A copy that has forgotten its fit, and whose terms cover exactly these parents."""
    fresh = copy.deepcopy(gam)
    was_fitted = vars(fresh).pop("coef_", None) is not None
    if isinstance(fresh.terms, str):
        return fresh
    from pygam.terms import TermList

    given = [term for term in TermList(fresh.terms) if not term.isintercept]

    def features(term: Any) -> set[int]:
        return set(np.ravel(term.feature).tolist())

    # One object serves nodes with any number of parents, and pyGAM would ignore a parent that no
    # term names. Such a parent gets a term like the last one given.
    terms = [term for term in given if max(features(term)) < n_parents]
    for parent in sorted(set(range(n_parents)).difference(*map(features, terms))):
        extra = copy.deepcopy(given[-1][-1] if given[-1].istensor else given[-1])
        extra.feature = parent
        terms.append(extra)
    if was_fitted:
        for term in terms:
            for margin in term if term.istensor else [term]:
                vars(margin).pop("edge_knots_", None)
    fresh.terms = TermList(*terms)
    return fresh


def _fresh(regressor: Any, n_parents: int, seed: int) -> Any:
    # scikit-learn's clone would drop a pyGAM model's terms.
    if hasattr(regressor, "terms") and hasattr(regressor, "gridsearch"):
        return _fresh_pygam(regressor, n_parents)
    if not hasattr(regressor, "__sklearn_clone__"):
        return copy.deepcopy(regressor)
    fresh = regressor.__sklearn_clone__()
    # `rng` is the only source of randomness, also for a forest that was given no seed.
    unseeded = [
        name
        for name, value in fresh.get_params().items()
        if name.endswith("random_state") and value is None
    ]
    return fresh.set_params(**dict.fromkeys(unseeded, seed % 2**32))


class AdaptedFit:
    """A copy of the user's regressor, fitted; every refit gets another copy. It gets no weights.

    It sees the user's units, and a column for each parent in the table's order. The further
    dummies of categorical parents come after those.
    """

    predicts_the_mean = True

    def __init__(
        self,
        parents: Floats,
        y: Floats,
        *,
        regressor: Any,
        seed: int,
        own: Coding,
        theirs: Sequence[Coding],
        spread: Floats | None = None,
    ) -> None:
        self._regressor, self._seed, self._coding = regressor, seed, own
        features = [(k > 0, c.column, k, c) for c in theirs for k in range(c.n_features)]
        self._order = sorted(range(len(features)), key=lambda index: features[index][:3])
        self._codings = [features[index][3] for index in self._order]
        self.estimator = self._fit(parents, y)
        residuals, held_out = y - self.predict(parents), self._held_out_residuals(parents, y)
        self.interpolates = robust_spread(residuals) < _INTERPOLATING * robust_spread(held_out)
        self.residuals = held_out if self.interpolates else residuals
        self.residuals = self.residuals / (1 if spread is None else spread)
        self.dof = _ASSUMED_DOF * len(parents)

    def _held_out_residuals(self, parents: Floats, y: Floats) -> Floats:
        # Every third row could fall in step with a design.
        residuals, folds = np.empty_like(y), np.random.default_rng(self._seed).permutation(len(y))
        for fold in range(_FOLDS):
            out = folds % _FOLDS == fold
            estimator = self._fit(parents[:, ~out], y[~out])
            residuals[out] = y[out] - self._predict(estimator, parents[:, out])
        return residuals

    def _fit(self, parents: Floats, y: Floats) -> Any:
        estimator = _fresh(self._regressor, len(parents), self._seed)
        try:
            estimator.fit(self.features(parents), self._coding.decode(y))
        except ValueError as error:
            raise InputError(
                f"The regressor {type(estimator).__name__} cannot fit {self._coding.name!r}: "
                f"{str(error).rstrip('.')}. It is used for every continuous node with parents."
            ) from error
        return estimator

    def _predict(self, estimator: Any, parents: Floats) -> Floats:
        predicted = np.asarray(estimator.predict(self.features(parents)), np.float64).ravel()
        if len(predicted) != parents.shape[1] or not np.isfinite(predicted).all():
            raise InputError(
                f"The regressor {type(estimator).__name__} did not predict one finite number for "
                "each row. Check its settings, or use the default regressor."
            )
        return self._coding.scale.apply(predicted)

    def features(self, parents: Floats) -> Floats:
        columns = zip(self._codings, parents[self._order], strict=True)
        return np.column_stack([coding.decode(values) for coding, values in columns])

    def predict(self, parents: Floats) -> Floats:
        return self._predict(self.estimator, parents)

    def regenerate(
        self, parents: Floats, noise: Floats, spread: Floats | None = None
    ) -> tuple[Floats, Floats]:
        spread = np.ones(1) if spread is None else spread
        values = over_resamples(self.predict, parents) + spread * noise
        if self.interpolates:
            return values, noise
        refitted = [
            self._predict(self._fit(resample, y), resample)
            for resample, y in zip(parents, values, strict=True)
        ]
        return values, (values - refitted) / spread
