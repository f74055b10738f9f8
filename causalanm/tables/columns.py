"""From whatever holds the user's data to named, checked columns."""

from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Mapping
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from causalanm.compute.limits import check_shapes, check_variables
from causalanm.errors import InputError, check_choice, check_whole, did_you_mean, listing
from causalanm.graphs.lags import Lag
from causalanm.resampling.groups import Grouping
from causalanm.spelling import option, spelled
from causalanm.tables.checks import checked_column, holds_dates, is_missing
from causalanm.tables.environments import Targets, environment_column, listed_targets
from causalanm.tables.gaps import Gaps
from causalanm.tables.lagging import MOST_LAGS, lagged
from causalanm.tables.redundancy import redundancies
from causalanm.tables.selection import Selection, complete_rows
from causalanm.tables.timeline import (
    Timeline,
    check_distinct,
    first_repeat,
    is_in_order,
    read_times,
)

Data = Any
"""A pandas or Polars frame, a 2-D array, a mapping of name to column, or a list of columns."""
Groups = Any
"""The name of the column that labels each row's cluster, the labels themselves, or None."""
Labels = Any
"""The same for each row's environment, or its time."""


_FEW_GAPS = 0.05
_ROLES = {
    "groups": "labels the groups",
    "environments": "labels the environments",
    "time": "gives the time",
}


def plain_names(names: Iterable[Hashable]) -> list[str | int]:
    """Column names as JSON can hold them."""
    return [int(name) if isinstance(name, Integral) else str(name) for name in names]


def plain_changes(changes: Mapping[Hashable, Iterable[Hashable]]) -> list[dict[str, Any]]:
    """Targets and their environments as JSON can hold them."""
    named = zip(plain_names(changes), changes.values(), strict=True)
    return [{"column": name, "environments": plain_names(own)} for name, own in named]


class Table:
    """The user's data by column name. A column is checked only when it is used."""

    def __init__(
        self,
        data: Data,
        missing: str = "error",
        groups: Groups = None,
        time: Labels = None,
        environments: Labels = None,
        targets: Targets = None,
        *,
        may_keep_gaps: bool = False,
    ) -> None:
        if missing == "available" and not may_keep_gaps:
            raise InputError(
                f"{option('missing', 'available')} is for verifying one DAG, and for effects. "
                f"Here every row must be complete, so use {option('missing', 'drop')}."
            )
        check_choice("missing", missing, ("error", "drop", "available"))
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
        self._missing, self._may_keep_gaps = missing, may_keep_gaps
        self._keys: dict[str, tuple[str, Any]] = {}
        for role, given in zip(_ROLES, (groups, environments, time), strict=True):
            if given is not None and np.ndim(given) == 0:
                self.names.remove(name := self.find(given))
                self._keys[role] = str(name), self._raw.pop(name)
            elif given is not None:
                self._keys[role] = str(getattr(given, "name", None) or role), given
        self.targets = None if targets is None else self._targets(targets)

    def _targets(self, targets: Targets) -> dict[Hashable, list[Hashable]]:
        argument = spelled(python="targets", command="--target")
        if "environments" not in self._keys:
            raise InputError(f"{argument} needs {option('environments')}, to label the rows.")
        listed = listed_targets(targets)
        try:
            return {label: list(map(self.find, own)) for label, own in listed.items()}
        except InputError as error:
            raise InputError(f"In {argument}, {error}") from None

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
        for role in (role for role, (own, _) in self._keys.items() if own == str(name)):
            raise InputError(f"{name!r} {_ROLES[role]}, so it cannot also be a variable.")
        raise InputError(
            f"{name!r} is not a column of the data.{did_you_mean(name, self.names)} "
            f"The columns are {listing(self.names)}."
        )

    def node(self, name: Hashable) -> Hashable:
        """The column called `name` or, failing that, the lag that it spells."""
        if name in self._raw or not (lag := Lag.spelled(name)):
            return self.find(name)
        column = self.find(lag.column)
        return Lag(column, lag.steps).name(self._raw) if lag.steps else column

    def lags_among(self, nodes: Iterable[Hashable]) -> dict[Hashable, Lag]:
        """The `nodes` that are no columns, by their column's place and then by their lag."""
        looks = ((name, Lag.spelled(name)) for name in nodes if name not in self._raw)
        lags = [(name, Lag(self.find(lag.column), lag.steps)) for name, lag in looks if lag]
        return dict(sorted(lags, key=lambda each: (self.names.index(each[1][0]), each[1][1])))

    def all_lags(self, most: int) -> list[Hashable]:
        """The names of the lags up to `most`."""
        check_whole("lags", most, 0, MOST_LAGS)
        return [Lag(n, k + 1).name(self._raw) for n in self.names for k in range(most)]

    def select(
        self,
        names: Collection[Hashable],
        *,
        fewest_rows: int,
        distinct: bool = False,
        window: int = 0,
    ) -> Selection:
        """Check the named columns and lags, and report all their problems at once.

        With `distinct`, a column that others determine linearly is a problem too. With a `window`,
        each is a vector with that many of its earlier values.
        """
        _check_count(names)
        check_whole("lags", window, 0, MOST_LAGS)
        lags = self.lags_among(names)
        if not (lags or window or "time" in self._keys):
            return self._checked(names, fewest_rows, distinct, self._missing == "available")
        check_shapes([(self.n_rows, 1 + window)] * len(names))
        wanted = {name: lags.get(name, Lag(name, 0)) for name in names}
        sources = list(dict.fromkeys(lag.column for lag in wanted.values()))
        # A row with a gap still keeps its place in time, and lends its other values as lags.
        selection = self._checked(sources, 2, distinct, self._missing != "error")
        selection = lagged(selection, self._timeline(selection), wanted, fewest_rows, window)
        return selection if self._missing == "available" else complete_rows(selection, fewest_rows)

    def loses_rows_to(self, name: Hashable) -> bool:
        """Whether gaps are to be spared, and this column or lag has more than a few."""
        column = self.lags_among([name]).get(name, Lag(name, 0)).column
        spared = self._missing == "available"
        return spared and is_missing(name, _as_frame(name, self._raw[column])[0]).mean() > _FEW_GAPS

    def _key(self, role: str) -> "pd.Series[Any]":
        return _as_frame(*self._keys[role])[0]

    def _timeline(self, selection: Selection) -> Timeline:
        """Environments are separate series if they are stacked, or if their times overlap."""
        rows, labels = selection.rows, np.zeros(self.n_rows, np.intp)
        if "groups" in self._keys:
            labels = pd.factorize(self._key("groups").astype(str), sort=True)[0]
        series = groups = Grouping.of(labels)
        if selection.environment:
            series = groups.crossed(Grouping.of(pd.factorize(self._key("environments"))[0]))
        if "time" not in self._keys:
            stacked = np.count_nonzero(np.diff(series.labels[groups.members])) < len(series.sizes)
            series = series if stacked else groups
            self._check_dates(series)
            return Timeline.of(series.labels[rows], series.places[rows].astype(np.float64), 1.0)
        times = read_times(self._keys["time"][0], self._key("time").iloc[rows])
        labels = (series if len(first_repeat(groups.labels[rows], times)) else groups).labels[rows]
        check_distinct(labels, times, rows)
        return Timeline.of(labels, times.numbers)

    def _check_dates(self, series: Grouping) -> None:
        """Rows that run backwards would turn every lagged arrow round."""
        others = {} if self.index is None else {"index": pd.Series(self.index.to_flat_index())}
        others |= {str(n): raw for n, raw in self._raw.items() if isinstance(raw, pd.Series)}
        for name, cells in others.items():
            if holds_dates(cells) and not is_in_order(name, cells, series):
                way = "time=data.index" if name not in self._raw else option("time", name)
                raise InputError(
                    f"Lags take the rows to be in order of time, and the dates in {name!r} are "
                    f"not. Use {way}, with {option('groups')} if there are several series. If "
                    "the order is right as it stands, leave those dates out."
                )

    def _checked(
        self, names: Collection[Hashable], fewest_rows: int, distinct: bool, keep_gaps: bool
    ) -> Selection:
        check_shapes([_shape(self._raw[name]) for name in names])
        repeated = [name for name in names if self._uses[name] > 1]
        problems = [f"More than one column is named {name!r}. Rename them." for name in repeated]
        frames = {name: _as_frame(name, self._raw[name]) for name in names}
        named = list(frames.items())
        named += [(name, [self._key(role)]) for role, (name, _) in self._keys.items()]
        gaps = Gaps(named, _common_length([(name, len(frame[0])) for name, frame in named]))
        kept = gaps.complete_from(len(names)) if keep_gaps else gaps.complete
        if gaps.found and self._missing == "error":
            problems += gaps.problems(self._may_keep_gaps)
            kept = np.arange(gaps.n_rows)
        elif not keep_gaps or len(kept) < fewest_rows:
            gaps.require_rows(fewest_rows, len(names))
        columns = []
        for position, name in enumerate(names):
            present = gaps.present(position, kept)
            rows = kept if present.all() else kept[present]
            if len(rows) > 1 and name not in repeated:
                frame = [s if len(rows) == len(s) else s.iloc[rows] for s in frames[name]]
                try:
                    columns.append(checked_column(name, frame, rows).with_gaps(~present))
                except InputError as problem:
                    problems.append(str(problem))
            elif keep_gaps and len(rows) < 2:
                problems.append(f"Column {name!r} has hardly any values. Leave it out.")
        if distinct:
            problems += redundancies([column for column in columns if column.missing is None])
        if problems:
            raise InputError("\n".join(problems))
        rows, groups, environment = kept, None, None
        if "groups" in self._keys:
            groups = pd.factorize(self._key("groups").iloc[rows])[0]
        if "environments" in self._keys:
            labels = self._key("environments").iloc[rows]
            environment = environment_column(self._keys["environments"][0], labels, rows)
        return Selection(columns, rows, groups, gaps.notes(len(rows)), environment)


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
