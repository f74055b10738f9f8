"""The result of estimating an effect."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import pandas as pd

from causalanm.reporting.blocks import Block, Page
from causalanm.reporting.effects import effect_report
from causalanm.reporting.result import Result
from causalanm.tables.columns import plain_names
from causalanm.verification.verify import Verification

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def _plain(value: Any) -> Any:
    return value if isinstance(value, bool | int | float) else str(value)


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Effect(Result):
    """Outcome of `estimate_effect`, in the data's units.

    Attributes
    ----------
    estimate : float
        By how much the outcome's mean changes as the cause is set from `values[0]` to `values[1]`.
        For a yes-or-no outcome, this is the risk difference.
    interval : (low, high)
        Misses the true change about `alpha` of the time, if the DAG is right.
    means : (float, float)
        The outcome's mean at each of `values`.
    risk_ratio : float or None
        For a yes-or-no outcome, the second chance over the first; `ratio_interval` goes with it.
    event : label or None
        The value of such an outcome whose chance is meant.
    curve : DataFrame
        The `mean` outcome at each `value` of the cause, with an interval from `low` to `high`.
    adjustment_set : list
        The columns that were held fixed.
    has_path : bool
        False if no path in the DAG leads from cause to outcome. The effect is then zero.
    units : {"rows", "groups", "stretches"}
        What the intervals take as independent; there are `n_units` of them.
    """

    cause: Hashable
    outcome: Hashable
    values: tuple[Any, Any]
    estimate: float
    interval: tuple[float, float]
    means: tuple[float, float]
    risk_ratio: float | None
    ratio_interval: tuple[float, float] | None
    event: Hashable | None
    curve: pd.DataFrame
    adjustment_set: list[Hashable]
    has_path: bool
    units: Literal["rows", "groups", "stretches"]
    n_units: int
    default_values: bool
    alpha: float
    n_rows: int
    seed: int | None
    notes: tuple[str, ...]
    observed: "pd.Series[Any]" = field(repr=False)
    """The cause's values in the rows that were used."""
    _verify: Callable[[], Verification] = field(repr=False)

    @cached_property
    def verification(self) -> Verification:
        """The verdict on the DAG. It is slower than the estimate, so it waits to be asked for."""
        return self._verify()

    @property
    def risk_difference(self) -> float | None:
        """For a yes-or-no outcome, `estimate`."""
        return None if self.event is None else self.estimate

    def to_frame(self) -> pd.DataFrame:
        """A copy of `curve`."""
        return self.curve.copy()

    def to_dict(self) -> dict[str, Any]:
        """The result as plain values that strict JSON can hold."""
        cause, outcome = plain_names([self.cause, self.outcome])
        return {
            "cause": cause,
            "outcome": outcome,
            "values": list(map(_plain, self.values)),
            "estimate": self.estimate,
            "interval": list(self.interval),
            "means": list(self.means),
            "risk_difference": self.risk_difference,
            "risk_ratio": self.risk_ratio,
            "ratio_interval": self.ratio_interval and list(self.ratio_interval),
            "event": None if self.event is None else _plain(self.event),
            "adjustment_set": plain_names(self.adjustment_set),
            "has_path": self.has_path,
            "units": self.units,
            "curve": [{k: _plain(v) for k, v in r.items()} for r in self.curve.to_dict("records")],
            "alpha": self.alpha,
            "n_rows": self.n_rows,
            "seed": self.seed,
            "notes": list(self.notes),
            "verification": self.verification.to_dict(),
        }

    def plot(self) -> "Figure":
        """Draw the curve with its band, above the values of the cause that were seen."""
        from causalanm.reporting.figures.effects import plot_effect

        return plot_effect(self)

    def blocks(self) -> list[Block]:
        return effect_report(self)

    def page(self) -> Page:
        from causalanm.reporting.pages import effect_page

        return effect_page(self)
