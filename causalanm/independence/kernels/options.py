"""From the `kernel` and `bandwidth` options to variables."""

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from causalanm.compute.arrays import Floats
from causalanm.compute.limits import check_grams
from causalanm.errors import InputError, check_choice, did_you_mean
from causalanm.independence.kernels.variables import Gram, Points, Variable
from causalanm.reporting.notes import with_lags
from causalanm.resampling.row_plan import RowPlan
from causalanm.resampling.rows import RowModel
from causalanm.spelling import option, spelled
from causalanm.tables.checks import Column
from causalanm.tables.columns import Table
from causalanm.tables.outliers import without_codes
from causalanm.tables.repeats import without_repeats
from causalanm.tables.scaling import canonical_order

Kernel = str | Callable[[Floats, Floats], ArrayLike]
KernelOption = Kernel | Sequence[Kernel] | Mapping[Any, Kernel]
BandwidthOption = float | Sequence[float | None] | Mapping[Any, float | None] | None

KERNELS = ("auto", "gaussian", "discrete", "precomputed")
# Sums of larger entries overflow.
_LARGEST_GRAM = 1e300
# A shift by up to the lag keeps a link, so with fewer rows too many resamples would have it.
_ROWS_PER_LAG = 10


@dataclass(frozen=True, eq=False)
class Prepared:
    """The checked variables in the user's order and in canonical order, and each row's group."""

    as_given: list[Variable]
    canonical: list[Variable]
    groups: NDArray[np.intp] | None
    notes: tuple[str, ...]
    lags: int

    def row_plan(self, rows: str, alpha: float) -> RowPlan:
        """Neighbouring rows share most of their lags, so those are a series whatever the data."""
        if self.lags and rows == "independent":
            raise InputError(
                f"{option('lags')} takes the rows as a series, so it does not go with "
                f"{option('rows', 'independent')}. Leave one out."
            )
        rows = "series" if self.lags and rows == "auto" else rows
        return RowModel(rows, self.groups, self.as_given[0].n, alpha).plan(self.as_given)


def _per_variable(argument: str, value: Any, names: list[Hashable], default: Any) -> list[Any]:
    """Spell out an option given once, once per variable, or by name."""
    if isinstance(value, Mapping):
        for name in value:
            if name not in names:
                raise InputError(
                    f"{option(argument)} is given for {name!r}, which is not a variable."
                    + did_you_mean(name, names)
                )
        return [value.get(name, default) for name in names]
    if not isinstance(value, list | tuple | np.ndarray):
        return [value] * len(names)
    if len(value) != len(names):
        raise InputError(
            f"{option(argument)} has {len(value)} entries for {len(names)} variables. "
            "Give one for all of them, or one each."
        )
    return list(value)


def _from_matrix(column: Column, matrix: ArrayLike, source: str, way_out: str) -> Gram:
    n, gram = column.values.shape[1], np.asarray(matrix, np.float64)
    if gram.shape != (n, n):
        problem = f"has the shape {gram.shape}, not {(n, n)}"
    elif not np.isfinite(gram).all():
        problem = "is not finite"
    elif np.abs(gram).max() > _LARGEST_GRAM:
        problem = "is too large to add up, and must be divided by a constant"
    elif np.abs(gram - gram.T).max() > 1e-6 * np.abs(gram).max():
        problem = "is not symmetric"
    elif np.any(2 * np.abs(gram) > (1 + 1e-6) * np.add.outer(gram.diagonal(), gram.diagonal())):
        problem = "is larger off its diagonal than on it, as distances are and similarities are not"
    elif np.ptp(gram) == 0:
        problem = "is constant"
    else:
        return Gram(column.name, (gram + gram.T) / 2)
    raise InputError(f"The {source} of {column.name!r} {problem}. {way_out}")


def _with_kernel(column: Column, kernel: Kernel, bandwidth: float | None) -> Variable:
    if column.ordered and (kernel == "gaussian" or (kernel == "auto" and bandwidth is not None)):
        # A declared order gives the labels ranks, and those have distances.
        column = replace(column, levels=(), ordered=False)
    if callable(kernel):
        rows = column.values.T.copy()
        way_out = "kernel(x, y) takes two (n, n_coordinates) arrays and returns their Gram matrix."
        return _from_matrix(column, kernel(rows, rows), "kernel function's result", way_out)
    check_choice("kernel", kernel, KERNELS)
    if kernel == "precomputed":
        way_out = spelled(
            python="Give a list or mapping with a Gram matrix in place of that variable.",
            command="Save a Gram matrix with numpy.save, and name its file with --gram.",
        )
        return _from_matrix(column, column.values.T, "precomputed kernel", way_out)
    if kernel == "discrete" or (kernel == "auto" and column.categorical):
        return Points(column.name, column.values, 0.0)
    if column.categorical:
        raise InputError(
            f"Column {column.name!r} holds categories, which have no distances. "
            "Use the discrete kernel for it."
        )
    if bandwidth is not None and not (isinstance(bandwidth, Real) and 0 < bandwidth < math.inf):
        raise InputError(
            f"The bandwidth of {column.name!r} must be a positive number, not {bandwidth!r}."
        )
    return Points(column.name, column.values, bandwidth and float(bandwidth))


def prepare(
    table: Table,
    kernel: KernelOption,
    bandwidth: BandwidthOption,
    fewest_rows: int | None = None,
    *,
    screened: bool = False,
    lags: int = 0,
) -> Prepared:
    """With `screened`, the rows that would fake a dependence are left out, as a test needs."""
    names = table.names
    kernels = _per_variable("kernel", kernel, names, "auto")
    bandwidths = _per_variable("bandwidth", bandwidth, names, None)
    if any(callable(k) or k == "precomputed" for k in kernels):
        check_grams(table.n_rows, len(names))
    if lags and "precomputed" in kernels:
        raise InputError(f"A Gram matrix has no earlier values, so leave out {option('lags')}.")
    fewest_rows = max(
        fewest_rows or 2 * len(names), _ROWS_PER_LAG * lags if isinstance(lags, Integral) else 0
    )
    selection = table.select(names, fewest_rows=fewest_rows, window=lags)
    if screened and "precomputed" not in kernels:
        selection = without_codes(without_repeats(selection))
    columns = selection.columns
    variables = [_with_kernel(*choice) for choice in zip(columns, kernels, bandwidths, strict=True)]
    canonical = [variables[position] for position in canonical_order(columns)]
    notes = (*selection.notes, with_lags(lags)) if lags else selection.notes
    return Prepared(variables, canonical, selection.groups, notes, lags)
