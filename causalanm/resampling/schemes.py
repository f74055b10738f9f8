"""Ways to break the dependence between variables, and keep that between rows."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from causalanm.compute.arrays import Floats
from causalanm.resampling.groups import Grouping
from causalanm.resampling.streams import Orders, bootstraps, permutations


def shifts(seed: int, resamples: range, variables: range, n: int) -> Orders:
    """Each variable rotated by its own random number of rows."""
    offsets = bootstraps(seed, resamples, variables, n)[..., :1]
    return np.remainder(offsets + np.arange(n), n).astype(np.int32)


@dataclass(frozen=True, eq=False)
class Scheme:
    """How the rows are reordered, and the view of them that the statistic gets."""

    orders: Callable[[int, range, range, int], Orders]
    """Takes the seed, the resamples, the variables and the number of rows."""
    label: str = ""
    keeps_runs: bool = False
    """Whether rows that are alike move together."""
    within: Grouping | None = None
    """The groups whose own levels are taken out of the fits and of the variables."""
    seen: NDArray[np.bool_] | None = None
    """The rows that the statistic looks at, which `orders` moves among themselves."""
    omitted: frozenset[Hashable] = frozenset()
    """The variables that it does not look at."""
    units: Grouping | None = None
    """The groups that move as wholes."""

    @property
    def sees_all(self) -> bool:
        """Whether the view has the rows as they are."""
        return self.within is None and self.rows is None

    @cached_property
    def rows(self) -> NDArray[np.intp] | None:
        """The positions of the rows in the view, unless those are all the rows."""
        return None if self.seen is None or self.seen.all() else np.flatnonzero(self.seen)

    @cached_property
    def groups_in_view(self) -> Grouping | None:
        if self.within is None or self.rows is None:
            return self.within
        return Grouping.of(self.within.labels[self.rows])

    def view(self, values: Floats) -> Floats:
        """`values`, (..., n), as the statistic sees them."""
        values = values if self.rows is None else values[..., self.rows]
        return values if self.groups_in_view is None else self.groups_in_view.centred(values)

    def orders_in_view(self, seed: int, resamples: range, variables: range, n: int) -> Orders:
        """`orders` for the rows in the view, numbered as they are there."""
        orders = self.orders(seed, resamples, variables, n)
        if self.seen is None or self.rows is None:
            return orders
        return (np.cumsum(self.seen, dtype=np.int32) - 1).take(orders.take(self.rows, axis=-1))


PERMUTATIONS = Scheme(permutations)
BOOTSTRAPS = Scheme(bootstraps)
SHIFTS = Scheme(shifts, keeps_runs=True)
