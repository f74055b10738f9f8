"""Columns that are copies or linear combinations of others, and so have no noise of their own."""

from collections.abc import Iterator, Sequence

import numpy as np

from causalanm.compute.arrays import Floats
from causalanm.errors import listing
from causalanm.tables.checks import Column
from causalanm.tables.dummies import are_one_hot, dummies_message, named_dummies
from causalanm.tables.scaling import grid_step, robust_spread, standardised

_SAMPLE_ROWS, _MOST_DECIMALS = 4000, 7
# In standard deviations: a larger remainder needs no closer look.
_SUSPECT = 0.02
# In robust standard deviations: the error of the arithmetic, and the most that rounding explains.
_EXACT, _COARSEST = 1e-6, 0.05


def _rounding_step(column: Column) -> float:
    """In standard deviations. A grid too fine to see in the gaps still shows in the decimals."""
    raw, standard = column.values[0], standardised(column.values)[0]
    places = (k for k in range(_MOST_DECIMALS) if np.array_equal(raw.round(k), raw))
    decimal = 10.0 ** -next(places, np.inf) * np.ptp(standard) / np.ptp(raw)
    return max(grid_step(standard), float(decimal))


def _is_combination(column: Column, others: Sequence[Column]) -> bool:
    """Whether nothing but rounding is left in any row. One outlier cannot fake that."""
    target = standardised(column.values)[0]
    sources = np.array([standardised(each.values)[0] for each in others])
    weights = np.linalg.lstsq(sources.T, target, rcond=None)[0]
    remainder = np.ptp(target - weights @ sources)
    spread = robust_spread(target - np.median(target))
    rounding = _rounding_step(column) + np.abs(weights) @ list(map(_rounding_step, others))
    return bool(remainder <= _EXACT * spread + min(1.1 * rounding, _COARSEST * spread))


def redundancies(columns: Sequence[Column]) -> Iterator[str]:
    """A message for each column that those before it determine linearly, and for dummies."""
    scalars = [column for column in columns if len(column.values) == 1]
    for dummies in list(named_dummies(scalars)):
        yield dummies_message(dummies)
        scalars = [column for column in scalars if column not in dummies]
    kept: list[Column] = []
    samples: list[Floats] = []
    basis = np.empty((0, 0))
    for column in scalars:
        values = column.values[0]
        sample = values[:: -(-len(values) // _SAMPLE_ROWS)]
        if sample.min() == sample.max():
            continue
        sample = standardised(sample[None])[0] / np.sqrt(len(sample))
        basis = basis.reshape(-1, len(sample))
        remainder = sample - (basis @ sample) @ basis
        size = np.linalg.norm(remainder)
        if size < _SUSPECT:
            weights = np.linalg.lstsq(np.transpose(samples), sample, rcond=None)[0]
            used = [each for each, weight in zip(kept, weights, strict=True) if abs(weight) > 1e-3]
            if are_one_hot([*used, column]):
                yield dummies_message([*used, column])
                continue
            if _is_combination(column, used):
                same = np.array_equal(values, used[0].values[0])
                relation = "a duplicate of" if same else "collinear with"
                yield (
                    f"Column {column.name!r} is {relation} {listing([c.name for c in used])}, so "
                    "it has no noise of its own. Leave one of them out."
                )
                continue
        if size > 1e-9:
            kept.append(column)
            samples.append(sample)
            basis = np.vstack([basis, remainder / size])
