"""The options that every resampling test shares, checked once."""

import math
from dataclasses import dataclass
from numbers import Integral, Real

import numpy as np

from causalanm.compute.threads import count_workers
from causalanm.errors import InputError

Seed = np.random.Generator | int | None

MOST_RESAMPLES = 10_000_000
# Shared among a million comparisons, this is still far from underflow.
_SMALLEST_ALPHA = 1e-100


def generator(rng: Seed) -> np.random.Generator:
    try:
        return np.random.default_rng(rng)
    except (TypeError, ValueError):
        raise InputError(
            f"rng must be a whole number from 0 up, a NumPy Generator or None, not {rng!r}."
        ) from None


def fewest_resamples(alpha: float, n_comparisons: int = 1) -> int:
    """The fewest resamples with which a Bonferroni-corrected p-value can reach `alpha`."""
    return math.ceil(n_comparisons / alpha - 1e-9) - 1


@dataclass(frozen=True)
class Plan:
    """How many resamples to draw, from which seed, for which level, on how many threads."""

    n_resamples: int
    alpha: float
    seed: int
    workers: int

    @classmethod
    def checked(cls, n_resamples: int, alpha: float, rng: Seed, workers: int) -> "Plan":
        """The plan for a user's options."""
        if not isinstance(alpha, Real) or not 0 < alpha < 1:
            raise InputError(
                f"alpha must lie strictly between 0 and 1, not {alpha!r}. For 5%, give 0.05."
            )
        if alpha < _SMALLEST_ALPHA:
            raise InputError(f"alpha must be at least {_SMALLEST_ALPHA:g}, not {alpha!r}.")
        if not isinstance(n_resamples, Integral) or not 1 <= n_resamples <= MOST_RESAMPLES:
            raise InputError(
                f"n_resamples must be a whole number from 1 to {MOST_RESAMPLES:,}, "
                f"not {n_resamples!r}."
            )
        seed = int(generator(rng).integers(2**63))
        return cls(int(n_resamples), float(alpha), seed, count_workers(workers))

    def require_reach(self, n_comparisons: int = 1) -> None:
        """Refuse a plan under which no data could ever be rejected."""
        needed = fewest_resamples(self.alpha, n_comparisons)
        if self.n_resamples < needed:
            shared = f", shared among {n_comparisons} comparisons" if n_comparisons > 1 else ""
            more = f"Set n_resamples to at least {needed}, or raise alpha."
            raise InputError(
                f"{self.n_resamples} resamples are too few for alpha = {self.alpha:g}{shared}: "
                f"nothing could be rejected. {more if needed <= MOST_RESAMPLES else 'Raise alpha.'}"
            )
