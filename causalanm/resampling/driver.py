"""The one loop over resamples, behind every test, subset search and DAG."""

from collections.abc import Sequence, Sized
from typing import Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from causalanm.compute.limits import affordable_workers
from causalanm.compute.threads import Progress, map_threads
from causalanm.resampling.row_plan import Schemes
from causalanm.resampling.schemes import Scheme
from causalanm.resampling.streams import Orders

Variable = TypeVar("Variable", covariant=True)

# A batch is large enough to hide Python's overhead, and small enough to stay in the cache and
# to let Ctrl-C through.
_BATCH_CELLS = 150_000
_BATCH_PAIRS = 200_000_000


class Null(Protocol[Variable]):
    """A hypothesis of independence, as the row orders that are as likely under it as the data."""

    n_rows: int

    def variables(self, scheme: Scheme) -> Sequence[Variable]:
        """What the statistic is computed on under `scheme`."""

    def orders(self, scheme: Scheme, resamples: range, width: int) -> Orders:
        """The row orders in these resamples, of at least the first `width` of those variables."""


class Statistic(Protocol):
    @property
    def variables(self) -> Sized: ...

    def excess(self, orders: Orders) -> NDArray[np.float64]:
        """Each resample's statistic minus the data's."""


def usable(null: Null[object], schemes: Schemes) -> Schemes:
    """The schemes whose view leaves two variables to test."""
    return tuple(scheme for scheme in schemes if len(null.variables(scheme)) > 1)


def draw(
    null: Null[object],
    scheme: Scheme,
    statistics: Sequence[Statistic],
    resamples: range,
    workers: int,
    progress: Progress | None = None,
) -> NDArray[np.float64]:
    """Each statistic's excess over the data's, in the shape (n_resamples, n_statistics)."""
    width, n = max(len(each.variables) for each in statistics), null.n_rows

    def draw_batch(batch: range) -> NDArray[np.float64]:
        orders = null.orders(scheme, batch, width)
        return np.column_stack([each.excess(orders) for each in statistics])

    workers = affordable_workers(workers, width * n)
    largest = max(1, min(_BATCH_CELLS // (width * n), _BATCH_PAIRS // n**2))
    n_batches = -(-len(resamples) // (largest * workers)) * workers
    size = -(-len(resamples) // n_batches)
    batches = [resamples[start : start + size] for start in range(0, len(resamples), size)]
    return np.concatenate(map_threads(draw_batch, batches, workers, progress))
