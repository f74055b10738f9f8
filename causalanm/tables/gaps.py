"""Which rows have missing values, and what the user is told about them."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from causalanm.compute.arrays import Mask
from causalanm.errors import InputError
from causalanm.spelling import option
from causalanm.tables.checks import Rows, is_missing


class Gaps:
    """The missing values of variables, each given by its name and a series per coordinate."""

    def __init__(
        self, variables: "Sequence[tuple[Hashable, Sequence[pd.Series[Any]]]]", n_rows: int
    ) -> None:
        self.n_rows = n_rows
        # By position, as the groups' labels may share their name with a variable.
        self._names = [name for name, _ in variables]
        masks = (np.any([is_missing(name, s) for s in frame], axis=0) for name, frame in variables)
        self._masks = {position: mask for position, mask in enumerate(masks) if mask.any()}
        self.found = bool(self._masks)
        incomplete = np.any([np.zeros(n_rows, bool), *self._masks.values()], axis=0)
        self.complete = np.flatnonzero(~incomplete)

    def present(self, position: int, rows: Rows) -> Mask:
        """In which of `rows` the variable at `position` has a value."""
        mask = self._masks.get(position)
        return np.ones(len(rows), bool) if mask is None else ~mask[rows]

    def complete_from(self, position: int) -> Rows:
        """The rows in which all the variables from `position` on have a value."""
        masks = (mask for own, mask in self._masks.items() if own >= position)
        return np.flatnonzero(~np.any([np.zeros(self.n_rows, bool), *masks], axis=0))

    def _counts(self) -> list[str]:
        return [
            f"{self._names[position]!r} is missing {mask.sum()} of {self.n_rows} values"
            for position, mask in self._masks.items()
        ]

    def problems(self, may_keep: bool) -> list[str]:
        """Given that gaps were `found`: a line for each variable, and last the way out."""
        lines = [
            f"Column {count}, the first in row {mask.argmax() + 1}."
            for count, mask in zip(self._counts(), self._masks.values(), strict=True)
        ]
        lines[-1] += (
            f" To drop the incomplete rows, {self.n_rows - len(self.complete)} in all, use "
            f"{option('missing', 'drop')}."
        )
        if may_keep:
            lines[-1] += f" To use what each row has, use {option('missing', 'available')}."
        return lines

    def require_rows(self, fewest: int, n_variables: int) -> None:
        if len(self.complete) < fewest:
            why = f" complete ones ({'; '.join(self._counts())})" if self.found else ""
            raise InputError(
                f"Too few rows: {n_variables} variables need at least {fewest} rows, and the "
                f"data have {len(self.complete)}{why}. Add rows or use fewer variables."
            )

    def notes(self, n_kept: int) -> tuple[str, ...]:
        """What to say once all but so many rows are dropped."""
        if n_kept == self.n_rows:
            return ()
        return (
            f"{n_kept:,} of {self.n_rows:,} rows were used; the others were dropped: "
            f"{'; '.join(self._counts())}.",
        )
