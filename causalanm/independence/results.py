"""What the independence tests return."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from causalanm.compute.arrays import Floats
from causalanm.reporting.blocks import Block, Page
from causalanm.reporting.independence import independence_report
from causalanm.resampling.verdicts import (
    Conclusion,
    finite_or_none,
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

    def blocks(self) -> list[Block]:
        return independence_report(self)

    def page(self) -> Page:
        from causalanm.reporting.pages import independence_page

        return independence_page(self)
