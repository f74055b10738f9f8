"""The three verdicts, and what every test result has in common."""

import math
from dataclasses import dataclass
from typing import Any, Literal

from causalanm.reporting.result import Result

Verdict = Literal["rejected", "not rejected", "inconclusive"]


def cutoff(alpha: float) -> float:
    """The largest p-value that rejects, allowing for the rounding of a Bonferroni product."""
    return alpha * (1 + 1e-12)


def verdict_of(pvalue: float, alpha: float) -> Verdict:
    return "rejected" if pvalue <= cutoff(alpha) else "not rejected"


def finite_or_none(value: float | None) -> float | None:
    """`value` as strict JSON can hold it."""
    return value if value is not None and math.isfinite(value) else None


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Conclusion(Result):
    """The outcome of a test.

    Attributes
    ----------
    statistic, pvalue : float
        The p-value is not the probability that the hypothesis is true.
    verdict : {"rejected", "not rejected", "inconclusive"}
        Not rejecting is weaker than confirming.
    notes : tuple of str
        What a reader should know before relying on the verdict.
    test : str
        The test that ran.
    n_resamples : int
        The number of draws behind the p-value.
    seed : int or None
        The `rng` that repeats this result; None if that was a generator.
    """

    statistic: float
    pvalue: float
    verdict: Verdict
    notes: tuple[str, ...]
    test: str
    alpha: float
    n_rows: int
    n_resamples: int
    seed: int | None

    @property
    def rejected(self) -> bool:
        """Whether the verdict is "rejected"."""
        return self.verdict == "rejected"

    def to_dict(self) -> dict[str, Any]:
        """The result as plain values that strict JSON can hold."""
        return {
            "statistic": self.statistic,
            "pvalue": self.pvalue,
            "verdict": self.verdict,
            "rejected": self.rejected,
            "notes": list(self.notes),
            "test": self.test,
            "alpha": self.alpha,
            "n_rows": self.n_rows,
            "n_resamples": self.n_resamples,
            "seed": self.seed,
        }
