"""The options that every resampling test shares, checked once."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import cast

import numpy as np

from causalanm.compute.threads import count_workers
from causalanm.errors import InputError, check_whole
from causalanm.spelling import option, spelled

Seed = np.random.Generator | int | None

MOST_RESAMPLES = 10_000_000
# Shared among a million comparisons, this is still far from underflow.
_SMALLEST_ALPHA = 1e-100


def generator(rng: Seed) -> np.random.Generator:
    try:
        return np.random.default_rng(rng)
    except (TypeError, ValueError):
        others = spelled(python=", a NumPy Generator or None", command="")
        raise InputError(
            f"{option('rng')} must be a whole number from 0 up{others}, not {rng!r}."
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
    rng: int | None = None
    """The `rng` that repeats the result, unless the user gave a generator."""

    @classmethod
    def checked(cls, n_resamples: int, alpha: float, rng: Seed, workers: int) -> "Plan":
        """The plan for a user's options."""
        if not isinstance(alpha, Real) or not 0 < alpha < 1:
            raise InputError(
                f"{option('alpha')} must lie strictly between 0 and 1, not {alpha!r}. "
                "For 5%, give 0.05."
            )
        if alpha < _SMALLEST_ALPHA:
            raise InputError(
                f"{option('alpha')} must be at least {_SMALLEST_ALPHA:g}, not {alpha!r}."
            )
        check_whole("n_resamples", n_resamples, 1, MOST_RESAMPLES)
        rng = int(generator(None).integers(10**9)) if rng is None else rng
        seed, whole = int(generator(rng).integers(2**63)), isinstance(rng, int | np.integer)
        repeat = int(cast(int, rng)) if whole else None
        return cls(int(n_resamples), float(alpha), seed, count_workers(workers), repeat)

    def require_reach(self, n_comparisons: int = 1) -> None:
        """Refuse a plan under which no data could ever be rejected."""
        needed = fewest_resamples(self.alpha, n_comparisons)
        if self.n_resamples < needed:
            shared = f", shared among {n_comparisons} comparisons" if n_comparisons > 1 else ""
            more = f"Set {option('n_resamples')} to at least {needed}, or raise"
            way_out = f"{more if needed <= MOST_RESAMPLES else 'Raise'} {option('alpha')}"
            raise InputError(
                f"{self.n_resamples} resamples are too few for a level of {self.alpha:g}{shared}: "
                f"nothing could be rejected. {way_out}."
            )
