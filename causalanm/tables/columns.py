"""From whatever holds the user's data to named, checked columns."""

from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from causalanm.compute.limits import check_shapes, check_variables
from causalanm.errors import InputError, check_choice, did_you_mean, listing
from causalanm.tables.checks import Column, Rows, checked_column
from causalanm.tables.gaps import Gaps
from causalanm.tables.redundancy import redundancies

Data = Any
"""A pandas or Polars frame, a 2-D array, a mapping of name to column, or a list of columns."""
Groups = Any
"""The name of the column that labels each row's cluster, the labels themselves, or None."""


@dataclass(frozen=True, eq=False)
class Selection:
    """Checked columns, cut down to `rows`. `groups` numbers each of those rows' cluster."""

    columns: list[Column]
    rows: Rows
    groups: Rows | None
    notes: tuple[str, ...]


def plain_names(names: Iterable[Hashable]) -> list[str | int]:
    """Column names as JSON can hold them."""
    return [int(name) if isinstance(name, Integral) else str(name) for name in names]


class Table:
    """The user's data by column name. A column is checked only when it is used."""

    def __init__(self, data: Data, missing: str = "error", groups: Groups = None) -> None:
        check_choice("missing", missing, ("error", "drop"))
        self.index = data.index if isinstance(data, pd.DataFrame) else None
        if isinstance(data, pd.DataFrame | Mapping):
            named = list(data.items())
        elif hasattr(data, "get_columns"):
            named = [(series.name, series) for series in data.get_columns()]
        elif isinstance(data, list | tuple):
            named = list(enumerate(data))
        elif isinstance(data, np.ndarray) and data.dtype.names:
            named = [(name, data[name]) for name in data.dtype.names]
        elif np.ndim(data) == 2:
            named = list(enumerate((data if np.ma.isMA(data) else np.asarray(data)).T))
        else:
            way_out = " Read a file with read_table first." if isinstance(data, str) else ""
            raise InputError(
                "data must be a data frame, a 2-D array or a mapping of name to column, with one "
                f"column per variable; this is a {type(data).__name__}.{way_out}"
            )
        self._raw: dict[Hashable, Any] = dict(named)
        self._uses = Counter(name for name, _ in named)
        self.names = list(self._raw)
        self._drop = missing == "drop"
        self._labels, self._labels_name = groups, str(getattr(groups, "name", None) or "groups")
        if groups is not None and np.ndim(groups) == 0:
            name = self.find(groups)
            self.names.remove(name)
            self._labels, self._labels_name = self._raw.pop(name), str(name)

    @property
    def n_rows(self) -> int:
        """The length of the first column, known without reading or checking any value."""
        return _shape(self._raw[self.names[0]])[0] if self.names else 0

    def find(self, name: Hashable) -> Hashable:
        """The column called `name`. Graph text spells the column 0 as "0"."""
        if isinstance(name, Hashable) and name in self._raw:
            return name
        for candidate in self.names:
            if str(candidate) == str(name):
                return candidate
        if self._labels is not None and str(name) == self._labels_name:
            raise InputError(f"{name!r} labels the groups, so it cannot also be a variable.")
        raise InputError(
            f"{name!r} is not a column of the data.{did_you_mean(name, self.names)} "
            f"The columns are {listing(self.names)}."
        )

    def select(
        self, names: Collection[Hashable], *, fewest_rows: int, distinct: bool = False
    ) -> Selection:
        """Check the named columns, and report all their problems at once.

        With `distinct`, a column that others determine linearly is a problem too.
        """
        _check_count(names)
        check_shapes([_shape(self._raw[name]) for name in names])
        repeated = [name for name in names if self._uses[name] > 1]
        problems = [f"More than one column is named {name!r}. Rename them." for name in repeated]
        frames = {name: _as_frame(name, self._raw[name]) for name in names}
        named = list(frames.items())
        if self._labels is not None:
            labels = _as_frame(self._labels_name, self._labels)[0]
            named.append((self._labels_name, [labels]))
        gaps = Gaps(named, _common_length([(name, len(frame[0])) for name, frame in named]))
        if gaps.found and not self._drop:
            problems += gaps.problems()
        else:
            gaps.require_rows(fewest_rows, len(names))
        columns = []
        for position, name in enumerate(names):
            rows = gaps.complete if self._drop else gaps.present(position)
            if len(rows) > 1 and name not in repeated:
                frame = [s if len(rows) == len(s) else s.iloc[rows] for s in frames[name]]
                try:
                    columns.append(checked_column(name, frame, rows))
                except InputError as problem:
                    problems.append(str(problem))
        if distinct:
            whole = [c for c in columns if c.values.shape[1] == gaps.n_rows]
            problems += redundancies(columns if self._drop else whole)
        if problems:
            raise InputError("\n".join(problems))
        groups = None if self._labels is None else pd.factorize(labels.iloc[gaps.complete])[0]
        return Selection(columns, gaps.complete, groups, gaps.notes())


def _from_polars(series: Any) -> Any:
    if type(series.dtype).__name__ == "Enum":
        levels = series.dtype.categories.to_list()
        return pd.Series(pd.Categorical(series.to_list(), levels, ordered=True))
    # Polars' own conversion to pandas needs PyArrow.
    return series.to_numpy() if series.dtype.is_numeric() else pd.Series(series.to_list())


def _shape(raw: Any) -> tuple[int, int]:
    """A variable's rows and coordinates, without converting it; (0, 1) if it is no column."""
    if isinstance(raw, list | tuple | range):
        return len(raw), max(1, _shape(raw[0])[0]) if raw else 1
    shape = list(getattr(raw, "shape", ()))
    return shape[0] if shape else 0, shape[1] if len(shape) > 1 else 1


def _as_frame(name: Hashable, raw: Any) -> "list[pd.Series[Any]]":
    """One series per coordinate of the variable."""
    if hasattr(raw, "to_list") and hasattr(raw, "null_count"):
        raw = _from_polars(raw)
    if isinstance(raw, pd.Series):
        return [raw]
    if type(raw) is np.ndarray and raw.ndim == 1:
        return [pd.Series(raw, copy=False)]
    try:
        if np.ndim(raw) in (1, 2) and (frame := pd.DataFrame(raw)).shape[1]:
            return [series for _, series in frame.items()]
    except (TypeError, ValueError):
        pass
    raise InputError(
        f"Variable {name!r} must be a column of values, or a 2-D array with a row per observation."
    )


def _check_count(names: Collection[Hashable]) -> None:
    if len(names) < 2:
        raise InputError(
            f"At least two variables are needed, and there is {len(names) or 'none'}"
            + (f": {listing(names)}." if names else ".")
        )
    check_variables(len(names))


def _common_length(lengths: list[tuple[Hashable, int]]) -> int:
    first, n = lengths[0]
    for name, length in lengths:
        if length != n:
            raise InputError(
                f"Variable {first!r} has {n} rows but {name!r} has {length}. "
                "Every variable needs one value in each row."
            )
    return n
