"""Which DAGs fit these data, and which fits best?"""

from collections.abc import Collection, Hashable, Iterable, Sequence
from functools import partial
from operator import length_hint
from typing import Any

from causalanm.compute.jobs import map_jobs
from causalanm.compute.limits import (
    affordable_workers,
    check_draws,
    check_families,
    check_fits,
    check_variables,
    most_fit_rows,
)
from causalanm.compute.progress import progress_bar
from causalanm.compute.threads import serial_blas
from causalanm.errors import InputError
from causalanm.graphs.dag import Dag, GraphLike, as_dag
from causalanm.graphs.enumeration import (
    Enumeration,
    all_dags,
    count_admitted,
    count_dags,
    describe_count,
)
from causalanm.graphs.knowledge import Knowledge, knowledge_about
from causalanm.independence.procedures import resolve_test
from causalanm.model.fits import FitCache
from causalanm.model.structural import StructuralModel
from causalanm.resampling.plan import Plan, Seed
from causalanm.spelling import spelled
from causalanm.tables.columns import Data, Groups, Table
from causalanm.verification.cautions import method_notes
from causalanm.verification.options import Options
from causalanm.verification.ranking import RankedDag, Ranking
from causalanm.verification.tester import JointTest, Tester

# As many as five variables have.
MOST_DAGS = count_dags(5)
# The DAGs in a list, and the nodes and edges of all DAGs together.
MOST_LISTED_DAGS, MOST_PARTS = 500_000, 10_000_000

# Longer lists consist mostly of hopeless DAGs, which stop resampling early.
_MOST_DAGS_IN_FULL = 25


def _check_parts(n_parts: int) -> None:
    if n_parts > MOST_PARTS:
        raise InputError(
            f"The DAGs are over the limit of {MOST_PARTS:,} nodes and edges in all. Rank fewer "
            "DAGs, or use fewer columns."
        )


def _admitted(names: tuple[Hashable, ...], known: Knowledge, has_knowledge: bool) -> list[Dag]:
    d = len(names)
    if has_knowledge:
        check_variables(d)
        count = count_admitted(names, known, MOST_DAGS)
    else:
        # Six variables already have too many.
        count = count_dags(min(d, 6))
    if count > MOST_DAGS:
        left = f", and the knowledge leaves over {MOST_DAGS:,}" if has_knowledge else ""
        ways_out = spelled(
            python="choose at most 5 columns, add knowledge, or list the DAGs to compare in dags",
            command="choose at most 5 columns (--columns), add knowledge (--tier, --forbid), or "
            "list the DAGs to compare (--dag once for each)",
        )
        raise InputError(
            f"{d} variables have {describe_count(d)} DAGs{left}, too many to rank. Search with "
            f"discover, {ways_out}."
        )
    _check_parts(count * (d + len(known.required)))
    return list(all_dags(names, known))


def _listed(dags: Iterable[GraphLike]) -> Collection[GraphLike]:
    """The DAGs as they were given. An iterator may be endless, so it gets the lower limit."""
    if isinstance(dags, str) or hasattr(dags, "is_directed") or not isinstance(dags, Iterable):
        raise InputError("dags must be a list of DAGs. To test a single one, use verify_dag.")
    if isinstance(dags, Collection):
        if len(dags) > MOST_LISTED_DAGS:
            raise InputError(
                f"{len(dags):,} DAGs are over the limit of {MOST_LISTED_DAGS:,}. List fewer, or "
                "search with discover."
            )
        return dags
    too_many = InputError(
        f"dags yields more than {MOST_DAGS:,} DAGs, too many to rank from an iterator. Search with "
        f"discover, or pass a list of at most {MOST_LISTED_DAGS:,}."
    )
    if isinstance(dags, Enumeration) and dags.has_more_than(MOST_DAGS):
        raise too_many
    listed, n_parts = [], 0
    for dag in dags:
        listed.append(dag)
        if len(listed) > MOST_DAGS:
            raise too_many
        _check_parts(n_parts := n_parts + length_hint(dag))
    return listed


def _candidates(
    table: Table, dags: Iterable[GraphLike] | None, knowledge: Knowledge | None
) -> list[Dag]:
    known = knowledge_about(knowledge, table.names)
    if dags is None:
        return _admitted(tuple(table.names), known, knowledge is not None)
    candidates, used, n_edges = [], set[Hashable](), 0
    listed = _listed(dags)
    for each in listed:
        candidates.append(dag := as_dag(each, table.find))
        used.update(dag.nodes)
        n_edges += len(dag.edges)
        # Each DAG is tested on the nodes that any of them names.
        _check_parts(len(listed) * len(used) + n_edges)
    if not candidates:
        raise InputError("dags is empty. List some DAGs, or leave it out to rank all of them.")
    if not (admitted := [dag for dag in candidates if known.admits(dag.edges)]):
        raise InputError("The knowledge rules out every one of the DAGs. Drop some of it.")
    return admitted


def _check_size(
    n_rows: int, candidates: Sequence[Dag], used: Collection[Hashable], times: int
) -> None:
    """Refuse what is too large even if no column has categories, before any is read."""
    d = len(used)
    n_possible = times * d * 2 ** max(d - 1, 0)
    if n_rows <= most_fit_rows(n_possible, d * n_possible, d):
        return
    fits: set[tuple[Hashable, frozenset[Hashable]]] = set()
    for dag in candidates:
        parents: dict[Hashable, list[Hashable]] = {node: [] for node in used}
        for cause, effect in dag.edges:
            parents[effect].append(cause)
        fits.update((node, frozenset(own)) for node, own in parents.items())
    check_fits(n_rows, times * len(fits), times * sum(len(own) for _, own in fits), d)


def _with_comparator(
    tester: Tester, fits: FitCache, workers: int, hurry: bool, dag: Dag
) -> JointTest:
    return tester.test(StructuralModel(dag, fits), workers=workers, also=["pairwise"], hurry=hurry)


def rank_dags(
    data: Data,
    dags: Iterable[GraphLike] | None = None,
    *,
    knowledge: Knowledge | None = None,
    test: str = "auto",
    null: str = "refit",
    regressor: Any = None,
    noise: str = "additive",
    missing: str = "error",
    rows: str = "auto",
    groups: Groups = None,
    n_resamples: int = 999,
    alpha: float = 0.05,
    rng: Seed = None,
    workers: int = -1,
    progress: bool = False,
) -> Ranking:
    """Verify every DAG on the columns of `data`, or each of `dags`, and rank them by p-value.

    Each DAG also gets the pairwise comparator's p-value, which plays no part in its verdict. Among
    more than 25 DAGs, those that are rejected beyond doubt stop resampling early, and their rows
    say after how many resamples.

    Parameters
    ----------
    data : DataFrame, 2-D array or mapping of name to column
        At most five columns, unless `dags` is given or `knowledge` leaves few enough DAGs.
    dags : iterable of DAGs, optional
        The candidates. All are tested on the nodes that any of them names.
    knowledge : Knowledge, optional
        Only the DAGs that agree with it are ranked.
    noise : {"auto", "additive", "location-scale"}, default "auto"
        "auto" gives each node the simplest family that fits (additive, a monotone transformation,
        changing spread, interactions, or several of these). The other two assert that model for
        every node, and so does naming a `regressor` or `null="residuals"`.
    test, null, regressor, missing, rows, groups, n_resamples, alpha, rng, workers, progress
        As in `verify_dag`.

    Returns
    -------
    Ranking
        `best`, `not_rejected`, `shared_edges`, `to_frame()` and `plot()`.

    Raises
    ------
    InputError
        If the DAGs are too many or `knowledge` leaves none, and wherever `verify_dag` raises it.

    See Also
    --------
    verify_dag : Test one DAG.
    discover : Search for the DAG by its score.
    enumerate_dags : List the DAGs on some nodes.

    References
    ----------
    .. [1] Pfister, Bühlmann, Schölkopf and Peters (2018). Kernel-based tests for joint
       independence. JRSS B 80.

    Examples
    --------
    >>> import numpy as np
    >>> rng = np.random.default_rng(0)
    >>> dose = rng.uniform(-2, 2, 300)
    >>> data = {"dose": dose, "response": dose**2 + rng.normal(0, 0.5, 300)}
    >>> list(rank_dags(data, alpha=0.01, rng=0).best.edges)
    [('dose', 'response')]
    """
    options = Options(
        test, null, regressor, noise, rows, Plan.checked(n_resamples, alpha, rng, workers)
    )
    table = Table(data, missing, groups)
    candidates = _candidates(table, dags, knowledge)
    used = {node for dag in candidates for node in dag.nodes} or set(table.names)
    check_draws(options.plan.n_resamples, len(used))
    # With groups, each fit is made within them as well.
    times_fitted = 1 if groups is None else 2
    _check_size(table.n_rows, candidates, used, times_fitted)
    nodes, plan = options.nodes(table, used), options.plan
    cache, tester = options.fits(nodes), Tester(nodes, options, many_dags=True)
    n_nodes, n_rows = nodes.values.shape
    candidates = list(dict.fromkeys(dag.among(nodes.table_order) for dag in candidates))
    families = {dag: nodes.families(dag) for dag in candidates}
    fits = sorted({family for own in families.values() for family in own})
    widths = [coding.n_features for coding in nodes.codings]
    check_families(n_rows, fits * times_fitted, widths, n_nodes)
    # Neighbours in this order share draws, and it breaks ties without regard to names.
    candidates.sort(key=families.__getitem__)
    hurry = len(candidates) > _MOST_DAGS_IN_FULL
    # Threads share out the DAGs if there are enough, and otherwise each DAG's resamples.
    # A DAG under way holds the comparator's blocks and its draws.
    held = n_nodes * (n_nodes * n_rows + plan.n_resamples)
    at_once = affordable_workers(plan.workers, held)
    outer, inner = (
        (at_once, 1) if at_once > 1 and len(candidates) >= 4 * at_once else (1, plan.workers)
    )
    with serial_blas(), progress_bar(progress, f"Ranking {len(candidates):,} DAGs") as advance:
        for family in fits:
            cache.fitted(family)
        examine = partial(_with_comparator, tester, cache, inner, hurry)
        findings = dict(zip(candidates, map_jobs(examine, candidates, outer, advance), strict=True))
    ranked = [
        RankedDag(dag, each.evidence[0], each.evidence[-1], each.verdict, each.n_resamples)
        for dag, each in findings.items()
    ]
    ranked.sort(
        key=lambda row: (-row.joint.log10_pvalue, len(row.graph.edges), row.joint.statistic)
    )
    # Each DAG has notes of its own. Those of the first inconclusive one stand for them all.
    telling = next((row for row in ranked if row.verdict == "inconclusive"), ranked[0])
    return Ranking(
        rows=tuple(ranked),
        notes=(
            *findings[telling.graph].notes,
            *method_notes(cache, options, approximate=tester.approximate),
        ),
        test=resolve_test(test, n_nodes),
        null=null,
        regressor=cache.regressor.name,
        noise=noise,
        alpha=plan.alpha,
        n_rows=n_rows,
        n_resamples=plan.n_resamples,
        exhaustive=dags is None and knowledge is None,
    )
