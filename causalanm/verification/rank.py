"""Which DAGs fit these data, and which fits best?"""

from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from causalanm.compute.jobs import map_jobs
from causalanm.compute.limits import (
    affordable_workers,
    check_draws,
    check_families,
    check_fits,
    most_fit_rows,
)
from causalanm.compute.progress import progress_bar
from causalanm.compute.threads import serial_blas
from causalanm.graphs.dag import Dag, GraphLike
from causalanm.graphs.knowledge import Knowledge, knowledge_about
from causalanm.independence.procedures import resolve_test
from causalanm.model.fits import FitCache
from causalanm.model.structural import StructuralModel
from causalanm.reporting import notes
from causalanm.resampling.plan import Plan, Seed
from causalanm.tables.columns import Data, Groups, Table
from causalanm.tables.nodes import Family
from causalanm.verification.candidates import candidates_for
from causalanm.verification.cautions import method_notes
from causalanm.verification.footing import as_likely_reversed, families_explain_nothing
from causalanm.verification.options import Options
from causalanm.verification.ranking import RankedDag, Ranking
from causalanm.verification.tester import JointTest, Tester

# Longer lists consist mostly of hopeless DAGs, which stop resampling early.
_MOST_DAGS_IN_FULL = 25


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


def _distinct(families: Mapping[Dag, Sequence[Family]]) -> list[Family]:
    return sorted({family for own in families.values() for family in own})


def _ranked(
    families: Mapping[Dag, Sequence[Family]],
    knowledge: Knowledge,
    exhaustive: bool,
    progress: bool,
    fits: FitCache,
    options: Options,
) -> Ranking:
    plan, candidates, (n_nodes, n_rows) = options.plan, list(families), fits.nodes.values.shape
    tester = Tester(fits.nodes, options, knowledge, many_dags=True)
    hurry = len(families) > _MOST_DAGS_IN_FULL
    # Threads share out the DAGs if there are enough, and otherwise each DAG's resamples.
    # A DAG under way holds the comparator's blocks and its draws.
    held = n_nodes * (n_nodes * n_rows + plan.n_resamples)
    at_once = affordable_workers(plan.workers, held)
    outer, inner = (
        (at_once, 1) if at_once > 1 and len(families) >= 4 * at_once else (1, plan.workers)
    )
    with progress_bar(progress, f"Ranking {len(families):,} DAGs") as advance:
        for family in _distinct(families):
            fits.fitted(family)
        examine = partial(_with_comparator, tester, fits, inner, hurry)
        # Neighbours share work only if one is done before the other, so each thread gets a stretch.
        stretch = -(-len(candidates) // outer)
        queue = [dag for start in range(stretch) for dag in candidates[start::stretch]]
        done = dict(zip(queue, map_jobs(examine, queue, outer, advance), strict=True))
    findings = {dag: done[dag] for dag in candidates}
    ranked = [
        RankedDag(
            dag,
            each.evidence[0],
            each.evidence[-1],
            each.verdict,
            each.n_resamples,
            each.rival,
        )
        for dag, each in findings.items()
    ]
    ranked.sort(
        key=lambda row: (
            row.verdict == "rejected",
            -row.joint.log10_pvalue,
            len(row.graph.edges),
            row.joint.statistic,
        )
    )
    # Each DAG has notes of its own. Those of the first inconclusive one stand for them all.
    telling = next((row for row in ranked if row.verdict == "inconclusive"), ranked[0])
    return Ranking(
        rows=tuple(ranked),
        notes=(
            *findings[telling.graph].notes,
            *method_notes(fits, options, approximate=tester.approximate),
        ),
        test=resolve_test(options.test, n_nodes),
        null=options.null,
        regressor=fits.regressor.name,
        noise=options.noise,
        alpha=plan.alpha,
        n_rows=n_rows,
        n_resamples=plan.n_resamples,
        exhaustive=exhaustive,
        _fits=fits,
    )


def _without_false_survivors(ranking: Ranking) -> Ranking:
    if ranking.best_row.verdict != "not rejected":
        return ranking
    rejected = (row.graph for row in ranking.rows if row.verdict == "rejected" and not row.rival)
    if not (spared := as_likely_reversed(ranking.model, rejected)):
        return ranking
    rows = [replace(r, verdict="inconclusive") if r.graph in spared else r for r in ranking.rows]
    rows.sort(key=lambda row: row.verdict == "rejected")
    return replace(ranking, rows=tuple(rows), notes=(*ranking.notes, notes.as_likely(len(spared))))


def rank_dags(
    data: Data,
    dags: Iterable[GraphLike] | None = None,
    *,
    knowledge: Knowledge | None = None,
    test: str = "auto",
    null: str = "refit",
    regressor: Any = None,
    noise: str = "auto",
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
    candidates = candidates_for(table, dags, knowledge)
    used = {node for dag in candidates for node in dag.nodes} or set(table.names)
    check_draws(options.plan.n_resamples, len(used))
    # With groups, each fit is made within them as well.
    times_fitted = 1 if groups is None else 2
    _check_size(table.n_rows, candidates, used, times_fitted)
    nodes = options.nodes(table, used)
    families = {d: nodes.families(d) for d in (dag.among(nodes.table_order) for dag in candidates)}
    # Neighbours in this order share draws, and it breaks ties without regard to names.
    families = dict(sorted(families.items(), key=lambda item: item[1]))
    widths = [coding.n_features for coding in nodes.codings]
    check_families(len(nodes.rows), _distinct(families) * times_fitted, widths, len(widths))
    known = knowledge_about(knowledge, table.names)
    rank = partial(_ranked, families, known, dags is None and knowledge is None, progress)
    fits = options.fits(nodes)
    with serial_blas():
        if options.noise == "auto" and families_explain_nothing(
            families, fits, Tester(nodes, options.for_verdicts(len(used)))
        ):
            additive = replace(options, noise="additive")
            ranking = rank(additive.fits(nodes), additive)
            if not ranking.surviving_rows:
                return replace(ranking, notes=(*ranking.notes, notes.ranked_as_additive()))
        ranking = rank(fits, options)
        return _without_false_survivors(ranking) if options.noise == "auto" else ranking
