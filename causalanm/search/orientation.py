"""The result of orienting a pair."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from causalanm.reporting.blocks import Block, Page
from causalanm.reporting.result import Result
from causalanm.reporting.search import orientation_report
from causalanm.tables.columns import plain_names
from causalanm.verification.verify import Verification

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Orientation(Result):
    """Outcome of `orient`.

    Attributes
    ----------
    cause : {"x", "y"}
        The better-supported cause, whatever the verdict.
    verdict : {"x causes y", "y causes x", "both fit", "neither fits", "inconclusive"}
        A direction fits unless all its tests reject it, or it explains the data far less well
        than the other one, which fits. A pass alone is inconclusive if the effect is discrete, or
        if the pair does not clearly lean that way.
    verifications : mapping of (cause, noise) to Verification
        The tests, for the causes "x" and "y" and the noises "auto", "additive" and
        "location-scale". With a `regressor` or `null="residuals"` there is no "auto".
    """

    cause: str
    verdict: str
    names: tuple[Hashable, Hashable]
    verifications: Mapping[tuple[str, str], Verification]
    notes: tuple[str, ...]

    @property
    def edge(self) -> tuple[Hashable, Hashable]:
        """The better-supported direction, as the names of the cause and the effect."""
        return self.names if self.cause == "x" else (self.names[1], self.names[0])

    @property
    def pvalue_xy(self) -> float:
        """The p-value of x -> y: the largest of its tests."""
        return self._largest_pvalue("x")

    @property
    def pvalue_yx(self) -> float:
        """The p-value of y -> x: the largest of its tests."""
        return self._largest_pvalue("y")

    def _largest_pvalue(self, cause: str) -> float:
        return max(test.pvalue for (own, _), test in self.verifications.items() if own == cause)

    def _records(self) -> list[dict[str, Any]]:
        return [
            {"cause": cause, "noise": noise, "pvalue": test.pvalue, "verdict": test.verdict}
            for (cause, noise), test in self.verifications.items()
        ]

    def to_frame(self) -> pd.DataFrame:
        """A row per test."""
        return pd.DataFrame(self._records())

    def to_dict(self) -> dict[str, Any]:
        """The result as plain values that strict JSON can hold."""
        return dict(zip("xy", plain_names(self.names), strict=True)) | {
            "cause": self.cause,
            "edge": plain_names(self.edge),
            "verdict": self.verdict,
            "pvalue_xy": self.pvalue_xy,
            "pvalue_yx": self.pvalue_yx,
            "tests": self._records(),
            "notes": list(self.notes),
        }

    def plot(self) -> "Figure":
        """Show the fit and its residuals in each direction."""
        from causalanm.reporting.figures.diagnosis import plot_orientation

        return plot_orientation(self)

    def blocks(self) -> list[Block]:
        return orientation_report(self)

    def page(self) -> Page:
        from causalanm.reporting.pages import orientation_page

        return orientation_page(self)
