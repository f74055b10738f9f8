"""How much does the outcome change if the cause is set to another value?"""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from causalanm.compute.threads import serial_blas
from causalanm.effects.effect import Effect
from causalanm.effects.response import Response
from causalanm.effects.settings import (
    as_given,
    chosen_values,
    curve_values,
    with_event,
)
from causalanm.effects.support import check_replicated, notes_on_support
from causalanm.errors import InputError, check_choice, did_you_mean
from causalanm.graphs.adjustment import adjustment_set
from causalanm.graphs.dag import Dag, GraphLike
from causalanm.graphs.knowledge import Knowledge
from causalanm.graphs.lags import unrolled
from causalanm.model.fits import check_complete
from causalanm.reporting import effects as words
from causalanm.resampling.plan import Plan, Seed
from causalanm.resampling.rows import ROWS
from causalanm.spelling import option
from causalanm.tables.checks import Column
from causalanm.tables.columns import Data, Groups, Labels, Table
from causalanm.tables.environments import Targets
from causalanm.tables.outliers import without_codes
from causalanm.tables.redundancy import redundancies
from causalanm.tables.repeats import without_repeats
from causalanm.tables.scaling import canonical_order
from causalanm.tables.selection import Selection, complete_rows
from causalanm.verification.candidates import dag_on
from causalanm.verification.options import Options
from causalanm.verification.verify import judge_on, verdict_on

_FEWEST_ROWS, _ROWS_PER_COLUMN = 20, 5


def _node(table: Table, graph: Dag, name: Hashable) -> Hashable:
    if not isinstance(name, Hashable):
        raise InputError("cause and outcome take the names of columns, and not their values.")
    if name in graph.latent:
        raise InputError(f"{name!r} is latent, so the data say nothing of its values.")
    if (node := table.node(name)) not in graph.nodes:
        raise InputError(
            f"{name!r} is not in the DAG.{did_you_mean(name, graph.observed)} Add it, with its "
            "causes and effects."
        )
    return node


def _adjusted(
    table: Table, graph: Dag, cause: Hashable, outcome: Hashable
) -> tuple[list[Hashable] | None, list[Hashable]]:
    """What to adjust for, and the columns that are spared for their gaps."""
    lags = table.lags_among(graph.observed)
    if cause == outcome or outcome in lags:
        raise InputError("The outcome must be another node than the cause, at the present time.")
    graph = graph.among([*(name for name in table.names if name in graph.nodes), *lags])
    if lags:
        depth = max(lag.steps for lag in lags.values()) + (
            lags[cause].steps if cause in lags else 0
        )
        graph = unrolled(graph, lags, depth, table.names)
    best = adjustment_set(graph, cause, outcome)
    if not (costly := [name for name in best or () if table.loses_rows_to(name)]):
        return best, []
    cheap = adjustment_set(graph, cause, outcome, list(filter(table.loses_rows_to, graph.observed)))
    return cheap, [name for name in costly if name not in (cheap or ())]


def _selections(table: Table, names: Sequence[Hashable]) -> tuple[Selection, Selection]:
    """The rows that have what is adjusted for, and those of them that have the two ends as well.

    Far values stay, as they are part of a mean. Only codes such as -999 go.
    """
    fewest = max(_FEWEST_ROWS, _ROWS_PER_COLUMN * len(names))
    selection = without_codes(without_repeats(table.select(names, fewest_rows=fewest)))
    complete = complete_rows(selection, fewest)
    for column in (each for each in complete.columns if len(each.values) > 1):
        raise InputError(f"Each node must be one column, and {column.name!r} is several.")
    if problems := list(redundancies([complete.columns[0], *complete.columns[2:]])):
        raise InputError("\n".join(problems))
    if complete.groups is not None and not complete.groups.any():
        raise InputError(f"All rows are in one group, so leave out {option('groups')}.")
    averaged = complete_rows(selection, fewest, among=slice(2, None))
    same_levels = [c.levels for c in averaged.columns] == [c.levels for c in complete.columns]
    return averaged if same_levels else complete, complete


def _covariates(selection: Selection) -> list[Column]:
    given = [*selection.columns[2:], *filter(None, [selection.environment])]
    return [given[place] for place in canonical_order(given)]


def estimate_effect(
    data: Data,
    dag: GraphLike,
    cause: Hashable,
    outcome: Hashable,
    *,
    values: Sequence[Any] | None = None,
    event: Any = None,
    knowledge: Knowledge | None = None,
    test: str = "auto",
    null: str = "refit",
    regressor: Any = None,
    noise: str = "auto",
    missing: str = "error",
    rows: str = "auto",
    groups: Groups = None,
    time: Labels = None,
    environments: Labels = None,
    targets: Targets = None,
    n_resamples: int = 999,
    alpha: float = 0.05,
    rng: Seed = None,
    workers: int = -1,
    progress: bool = False,
) -> Effect:
    """Estimate how much the mean of `outcome` changes if `cause` is set from one value to another.

    This is the total effect, along all paths, averaged over the rows. `dag` says what to adjust
    for, so the estimate is only as right as it is.

    Parameters
    ----------
    data : DataFrame, 2-D array or mapping of name to column
        Observations in rows.
    dag : DiGraph, list of (cause, effect) pairs, text such as "a -> b; b -> c", or a file's path
        It may have hidden causes and lags, as in `verify_dag`.
    cause, outcome : column names
        The cause may be a number, a label or a lag. The outcome is a number or a label.
    values : (from, to), optional
        Within the range of the data. By default the quartiles; for labels, from one such as
        "placebo" or else the first, to the next.
    event : label or number, optional
        The outcome's value whose chance is wanted. By default "yes", 1, or the second of two.
    missing : {"error", "drop", "available"}, default "error"
        The estimate needs only the rows that have the cause, the outcome and what is adjusted for.
        "available" also spares any column with gaps that it can do without.
    rows, groups, time
        Dependent rows, as in `independence_test`. They widen the interval.
    environments, targets
        As in `verify_dag`. The estimate adjusts for the environment.
    alpha : float, default 0.05
        How often an interval may miss, and the level of the verdict.
    knowledge, test, null, regressor, noise, n_resamples, rng, workers, progress
        For the verdict on `dag`, as in `verify_dag`.

    Returns
    -------
    Effect
        `estimate`, `interval`, `risk_ratio`, `curve`, `adjustment_set`, `verification`, `plot()`.

    Raises
    ------
    InputError
        If hidden causes leave nothing valid to adjust for, `values` lie outside the data, and
        wherever `verify_dag` raises it.

    See Also
    --------
    verify_dag : Test one DAG.
    discover : Search for the DAG by its score.

    References
    ----------
    .. [1] Robins (1986). A new approach to causal inference in mortality studies with a sustained
       exposure period. Mathematical Modelling 7.
    .. [2] Henckel, Perković and Maathuis (2022). Graphical criteria for efficient total effect
       estimation via adjustment in causal linear models. JRSS B 84.

    Examples
    --------
    >>> age, a, b = np.random.default_rng(0).normal(size=(3, 2000))
    >>> data = {"age": age, "dose": age + a, "pain": 3 * age - 2 * (age + a) + b}
    >>> dag = "age -> dose -> pain; age -> pain"
    >>> effect = estimate_effect(data, dag, "dose", "pain", values=(0, 1), rng=0)
    >>> round(effect.estimate), effect.adjustment_set
    (-2, ['age'])
    """
    plan = Plan.checked(n_resamples, alpha, rng, workers)
    options = Options(test, null, regressor, noise, rows, plan)
    check_choice("rows", rows, ROWS)
    table = Table(data, missing, groups, time, environments, targets, may_keep_gaps=True)
    graph = dag_on(table, dag)
    cause, outcome = (_node(table, graph, name) for name in (cause, outcome))
    adjusted, spared = _adjusted(table, graph, cause, outcome)
    judge = judge_on(table, graph, knowledge, options)
    if (nodes := judge.fits.nodes).has_gaps:
        for family in nodes.families(graph):
            check_complete(nodes, family)
    averaged, selection = _selections(table, [cause, outcome, *(adjusted or ())])
    (x, y, *_), environment = selection.columns, selection.environment
    (y, named), chosen = with_event(y, event), chosen_values(x, values)
    grid, moved, cautions = curve_values(x, chosen), averaged.columns[0], []
    with serial_blas():
        if adjusted is None:
            moved = replace(moved, values=np.zeros_like(moved.values))
        else:
            check_replicated(x, chosen, selection.groups)
            cautions = notes_on_support(x, y, _covariates(selection), chosen, selection.rows)
        response = Response(
            moved,
            with_event(averaged.columns[1], event)[0],
            _covariates(averaged),
            averaged.groups,
            rows,
            np.random.default_rng(plan.seed),
        )
        curve = response.means(grid, plan.alpha)
        change, ratio = response.change(*chosen, plan.alpha)
    cautions += [words.over_environments(environment.name)] if environment else []
    before, after = (curve[int(np.searchsorted(grid, value))].value for value in chosen)
    start, end = as_given(x, np.array(chosen))
    frame = pd.DataFrame(list(map(tuple, curve)), columns=["mean", "low", "high"])
    frame.insert(0, "value", as_given(x, grid))
    ratio = None if named is None else ratio
    return Effect(
        cause=cause,
        outcome=outcome,
        values=(start, end),
        estimate=change.value,
        interval=(change.low, change.high),
        means=(before, after),
        risk_ratio=ratio and ratio.value,
        ratio_interval=ratio and (ratio.low, ratio.high),
        event=named,
        curve=frame,
        adjustment_set=[*(adjusted or ()), *([environment.name] if environment else [])],
        has_path=adjusted is not None,
        units="stretches" if response.in_time else "rows" if selection.groups is None else "groups",
        alpha=plan.alpha,
        n_rows=len(selection.rows),
        seed=plan.rng,
        notes=(*selection.notes, *([words.spared(spared)] if spared else []), *cautions),
        default_values=values is None,
        n_units=len(response.units.sizes),
        observed=pd.Series(x.as_given()),
        _verify=partial(verdict_on, judge, graph, progress),
    )
