"""Which DAGs fit these data, and which fits best?"""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from causalanm.compute.progress import progress_bar
from causalanm.compute.threads import map_threads, serial_blas
from causalanm.discovery.examiner import Examiner, Options
from causalanm.discovery.ranking import RankedDag, Ranking
from causalanm.errors import InputError
from causalanm.graphs.dag import Dag, GraphLike, as_dag
from causalanm.graphs.enumeration import all_dags, describe_count
from causalanm.resampling.plan import Plan, Seed, fewest_resamples
from causalanm.tables.columns import Data, Table

MOST_NODES_TO_ENUMERATE = 5

# Longer lists consist mostly of hopeless DAGs, which stop resampling early.
_MOST_DAGS_IN_FULL = 25
# The first look comes when a p-value of alpha / 5 is within reach. A DAG stops there if it is
# beyond every draw and its estimated tail is under alpha / 10**4. The chance that it would have
# passed in full is below 1e-4 even without the second condition, so the level is unharmed.
_FIRST_LOOK_DIVISOR = 5
_SETTLED_DECADES = 4


def _candidates(table: Table, dags: Iterable[GraphLike] | None) -> list[Dag]:
    if dags is None:
        if len(table.names) > MOST_NODES_TO_ENUMERATE:
            raise InputError(
                f"{len(table.names)} variables have {describe_count(len(table.names))} DAGs, too "
                f"many to rank. Choose at most {MOST_NODES_TO_ENUMERATE} columns (--columns), or "
                "list the DAGs to compare (dags=, or --dag once for each)."
            )
        return list(all_dags(tuple(table.names)))
    if isinstance(dags, str) or hasattr(dags, "is_directed") or not isinstance(dags, Iterable):
        raise InputError("dags must be a list of DAGs. To test a single one, use verify_dag.")
    candidates = [as_dag(dag, table.find) for dag in dags]
    if not candidates:
        raise InputError("dags is empty. List some DAGs, or leave it out to rank all of them.")
    return candidates


def _examine(examiner: Examiner, dag: Dag, first_look: int, workers: int) -> RankedDag:
    plan = examiner.plan
    tests = dict.fromkeys([examiner.options.test, "pairwise"])
    procedures = [examiner.procedure(dag, test) for test in tests]
    excess = examiner.draw(dag, procedures, range(first_look), workers)
    joint = procedures[0].evidence(excess[0])
    settled = (joint.log10_tail_estimate or 0) < math.log10(plan.alpha) - _SETTLED_DECADES
    if first_look < plan.n_resamples and not settled:
        rest = examiner.draw(dag, procedures, range(first_look, plan.n_resamples), workers)
        excess = [np.concatenate(draws) for draws in zip(excess, rest, strict=True)]
        joint = procedures[0].evidence(excess[0])
    verdict, _ = examiner.verdict(dag, joint.pvalue)
    return RankedDag(dag, joint, procedures[-1].evidence(excess[-1]), verdict, len(excess[0]))


def _first_look(examiner: Examiner, n_dags: int) -> int:
    plan = examiner.plan
    if n_dags <= _MOST_DAGS_IN_FULL:
        return plan.n_resamples
    divisor = max(_FIRST_LOOK_DIVISOR, examiner.n_nodes - 1)
    return min(plan.n_resamples, fewest_resamples(plan.alpha, divisor))


def rank_dags(
    data: Data,
    dags: Iterable[GraphLike] | None = None,
    *,
    test: str = "auto",
    null: str = "refit",
    regressor: Any = None,
    n_resamples: int = 999,
    alpha: float = 0.05,
    rng: Seed = None,
    workers: int = -1,
    progress: bool = False,
) -> Ranking:
    """Verify every DAG on the columns of `data`, or each of `dags`, and rank them by p-value.

    The options are those of `verify_dag`. Each DAG also gets the pairwise comparator's p-value,
    which plays no part in its verdict. Among more than 25 DAGs, those that are rejected beyond
    doubt stop resampling early, and their rows say after how many resamples.

    Parameters
    ----------
    data : DataFrame, 2-D array or mapping of name to column
        At most five columns, unless `dags` is given.
    dags : iterable of DAGs, optional
        The candidates. All are tested on the nodes that any of them names.

    Returns
    -------
    Ranking
        `best`, `not_rejected`, `shared_edges`, `to_frame()` and `plot()`.

    Examples
    --------
    >>> import numpy as np
    >>> rng = np.random.default_rng(0)
    >>> dose = rng.uniform(-2, 2, 300)
    >>> data = {"dose": dose, "response": dose**2 + rng.normal(0, 0.5, 300)}
    >>> list(rank_dags(data, alpha=0.01, rng=0).best.edges)
    [('dose', 'response')]
    """
    options = Options(test, null, regressor, Plan.checked(n_resamples, alpha, rng, workers))
    table = Table(data)
    candidates = _candidates(table, dags)
    used = {node for dag in candidates for node in dag.nodes} or set(table.names)
    examiner = Examiner(table, used, options, many_dags=True)
    cache, plan = examiner.cache, examiner.plan
    candidates = list(dict.fromkeys(dag.among(cache.table_order) for dag in candidates))
    families = {dag: cache.families(dag) for dag in candidates}
    # Neighbours in this order share draws, and it breaks ties without regard to names.
    candidates.sort(key=families.__getitem__)
    first_look = _first_look(examiner, len(candidates))
    # Threads share out the DAGs if there are enough, and otherwise each DAG's resamples.
    outer, inner = (plan.workers, 1) if len(candidates) >= 4 * plan.workers else (1, plan.workers)
    with serial_blas(), progress_bar(progress, f"Ranking {len(candidates):,} DAGs") as advance:
        for family in sorted({family for own in families.values() for family in own}):
            cache.fitted(family)
        rows = map_threads(
            lambda dag: _examine(examiner, dag, first_look, inner), candidates, outer, advance
        )
    rows.sort(key=lambda row: (-row.joint.log10_pvalue, len(row.graph.edges), row.joint.statistic))
    doubtful = [row for row in rows if row.verdict == "inconclusive"]
    reasons = [why for row in doubtful for why in examiner.verdict(row.graph, row.joint.pvalue)[1]]
    return Ranking(
        rows=tuple(rows),
        notes=(*dict.fromkeys(reasons), *examiner.notes()),
        test=examiner.procedure(candidates[0], test).name,
        null=null,
        regressor=examiner.regressor_name,
        alpha=plan.alpha,
        n_rows=examiner.n_rows,
        n_resamples=plan.n_resamples,
        exhaustive=dags is None,
    )
