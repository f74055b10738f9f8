"""What the independence tests return, and their reports."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from causalanm.compute.arrays import Floats
from causalanm.independence.procedures import TEST_NAMES
from causalanm.resampling.verdicts import (
    Conclusion,
    finite_or_none,
    format_pvalue,
    paragraph,
    sections,
)
from causalanm.tables.columns import plain_names


@dataclass(frozen=True)
class Step:
    """One of the statistics that a test combines, with its own uncorrected p-value."""

    label: str
    statistic: float
    pvalue: float


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class IndependenceResult(Conclusion):
    """Outcome of an independence test; `rejected` means that dependence was found.

    Attributes
    ----------
    statistic : float
        n times dHSIC. For the pairwise comparator, that of the step with the smallest p-value.
    critical_value : float or None
        The test rejects above this value. None for a test that combines two statistics.
    method : str
        How the null distribution was obtained.
    bandwidths : tuple of float or None
        Each variable's, in its own units, before any widening or pooling. None for a kernel
        without one.
    null_distribution : ndarray or None
        The resampled values of `statistic`, if the method resamples.
    steps : tuple of Step
        The statistics behind the p-value; `to_frame()` tabulates them.
    strongest_pair : tuple or None
        For the combined test, the two variables that account for a rejection, if two do.
    """

    variables: tuple[Hashable, ...]
    critical_value: float | None
    method: str
    bandwidths: tuple[float | None, ...]
    null_distribution: Floats | None
    steps: tuple[Step, ...]
    strongest_pair: tuple[Hashable, ...] | None

    def to_frame(self) -> pd.DataFrame:
        """A row per step."""
        return pd.DataFrame(map(vars, self.steps))

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {
            "variables": plain_names(self.variables),
            "critical_value": finite_or_none(self.critical_value),
            "method": self.method,
            "bandwidths": list(self.bandwidths),
            "steps": [dict(vars(step)) for step in self.steps],
            "strongest_pair": self.strongest_pair and plain_names(self.strongest_pair),
        }

    def __repr__(self) -> str:
        null = f"{self.n_resamples:,} {self.method} resamples"
        null = null if self.n_resamples else f"{self.method} approximation"
        lines = [
            paragraph(
                f"Hypothesis: {', '.join(map(str, self.variables))} are jointly independent."
            ),
            paragraph(f"Method: {TEST_NAMES[self.test]} on {self.n_rows:,} rows, {null}."),
            self.headline,
        ]
        if len(self.steps) > 1:
            lines += [f"    p = {format_pvalue(step.pvalue)}  {step.label}" for step in self.steps]
        return sections("\n".join(lines), self.notes, self._advice())

    def _advice(self) -> str:
        if self.verdict == "inconclusive":
            return "These data cannot settle the question as it stands. Act on the note above."
        if not self.rejected:
            return (
                "No dependence was found. You can go on treating these variables as unrelated, "
                "though a weak link could still show with more rows."
            )
        clearest = ""
        if self.strongest_pair:
            clearest = ", most clearly {} and {}".format(*self.strongest_pair)
        return (
            f"These variables are related{clearest}. Do not treat them as independent; to learn "
            "which ones, look for dependent subsets (--subsets), and for what may cause what, "
            "rank the DAGs on them."
        )
