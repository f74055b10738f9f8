"""Which DAGs fit these data, and which fits best?"""

from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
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
from causalanm.compute.threads import Progress, map_threads, serial_blas
from causalanm.graphs.dag import Dag, GraphLike
from causalanm.graphs.knowledge import Knowledge
from causalanm.graphs.separation import latent_projection
from causalanm.independence.kernels.variables import Points
from causalanm.independence.procedures import resolve_test
from causalanm.model.fits import FitCache
from causalanm.reporting import notes
from causalanm.resampling.plan import Plan, Seed
from causalanm.tables.columns import Data, Groups, Labels, Table
from causalanm.tables.environments import Targets
from causalanm.tables.nodes import Family
from causalanm.verification.candidates import candidates_for, knowledge_on
from causalanm.verification.cautions import hidden_cause_notes, method_notes
from causalanm.verification.estimates import Estimator
from causalanm.verification.footing import best_of, families_explain_nothing, some_dag_passes
from causalanm.verification.judge import Judge
from causalanm.verification.options import Options
from causalanm.verification.ranking import RankedDag, Ranking
from causalanm.verification.tester import Tester

# In longer lists, every DAG stops resampling once its verdict is clear.
_MOST_DAGS_IN_FULL = 25
# A fit under way takes the room of this many columns of the table.
_CELLS_PER_FIT = 100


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
        for cause, effect in latent_projection(dag).edges:
            parents[effect].append(cause)
        fits.update((node, frozenset(own)) for node, own in parents.items())
    check_fits(n_rows, times * len(fits), times * sum(len(own) for _, own in fits), d)


def _noises(judge: Judge, dag: Dag) -> list[Points]:
    return judge.model(dag).variables[: judge.fits.nodes.n_free]


def _row(
    judge: Judge, estimator: Estimator | None, workers: int, hurry: bool, dag: Dag
) -> tuple[RankedDag, tuple[str, ...]]:
    """With its notes."""
    if estimator and not dag.latent and (rival := judge.outright_rival(dag, workers)):
        joint, pairwise = next(estimator.evidence([_noises(judge, dag)]))
        pvalue = judge.checker.pairs(dag).pvalue
        return RankedDag(dag, joint, pairwise, "rejected", 0, "direction", pvalue, rival), ()
    ruling = judge.ruling(dag, workers=workers, also=["pairwise"], hurry=hurry)
    row = RankedDag(
        dag,
        ruling.joint.evidence[0],
        ruling.joint.evidence[-1],
        ruling.verdict,
        ruling.joint.n_resamples,
        ruling.reason,
        ruling.structure.pvalue if ruling.structure else None,
        ruling.rival,
    )
    return row, (*ruling.notes, *hidden_cause_notes(judge.model(dag)))


def _estimator(judge: Judge) -> Estimator | None:
    """If an estimate is any guide."""
    options = judge.options
    if options.strict or options.test not in ("auto", "dhsic"):
        return None
    independent = judge.checker.tester.row_plan.independent and judge.fits.nodes.n_free > 1
    return Estimator(options.test, judge.tester.engine) if independent else None


def _ruled_out(
    judge: Judge, estimator: Estimator, dags: Sequence[Dag], progress: Progress | None
) -> Iterator[RankedDag]:
    """The rows that need no resampling, as their DAGs lack a link."""
    pvalues = judge.checker.screened(dags, progress)
    dags = [dag for dag in pvalues if not dag.latent]
    estimates = estimator.evidence([_noises(judge, dag) for dag in dags])
    for dag, (joint, pairwise) in zip(dags, estimates, strict=True):
        yield RankedDag(dag, joint, pairwise, "rejected", 0, "structure", pvalues[dag])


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
    plan, (n_nodes, n_rows) = options.plan, fits.nodes.values.shape
    judge = Judge(fits, options, knowledge, many_dags=True)
    hurry = len(families) > _MOST_DAGS_IN_FULL
    estimator, rows = _estimator(judge) if hurry else None, {}
    with progress_bar(progress, "Fitting") as advance:
        threads = affordable_workers(plan.workers, _CELLS_PER_FIT * n_rows)
        map_threads(fits.fitted, _distinct(families), threads, advance)
    if not options.strict:
        with progress_bar(progress, "Looking for missing links") as advance:
            if estimator:
                rows = {r.graph: r for r in _ruled_out(judge, estimator, list(families), advance)}
            else:
                judge.checker.prepare(list(families), advance)
    candidates = [dag for dag in families if dag not in rows]
    # Threads share out the DAGs if there are enough, and otherwise each DAG's resamples.
    # A DAG under way holds the comparator's blocks and its draws.
    held = n_nodes * (n_nodes * n_rows + plan.n_resamples)
    at_once = affordable_workers(plan.workers, held)
    outer, inner = (
        (at_once, 1) if at_once > 1 and len(candidates) >= 4 * at_once else (1, plan.workers)
    )
    with progress_bar(progress, f"Ranking {len(families):,} DAGs") as advance:
        examine = partial(_row, judge, estimator, inner, hurry)
        # Neighbours share work only if one is done before the other, so each thread gets a stretch.
        stretch = -(-len(candidates) // outer)
        queue = [dag for start in range(stretch) for dag in candidates[start::stretch]]
        done = dict(zip(queue, map_jobs(examine, queue, outer, advance), strict=True))
    rows |= {dag: row for dag, (row, _) in done.items()}
    ranked = sorted(map(rows.__getitem__, families), key=RankedDag.standing)
    best = best_of(ranked, judge)
    # Each DAG has notes of its own. The best one's stand for all, and the first doubt among them.
    doubt = next((r for r in ranked if r.verdict == "inconclusive" and not r.reason), best)
    own = (note for row in (best, doubt) if row.graph in done for note in done[row.graph][1])
    method = method_notes(fits, options, approximate=judge.tester.approximate)
    return Ranking(
        rows=tuple(ranked),
        best_row=best,
        notes=tuple(dict.fromkeys([*own, *method])),
        test=resolve_test(options.test, n_nodes),
        null=options.null,
        regressor=fits.regressor.name,
        noise=options.noise,
        alpha=plan.alpha,
        n_rows=n_rows,
        n_resamples=plan.n_resamples,
        seed=plan.rng,
        exhaustive=exhaustive,
        _fits=fits,
    )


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
    time: Labels = None,
    environments: Labels = None,
    targets: Targets = None,
    n_resamples: int = 999,
    alpha: float = 0.05,
    rng: Seed = None,
    workers: int = -1,
    progress: bool = False,
) -> Ranking:
    """Verify every DAG on the columns of `data`, or each of `dags`, and rank them by p-value.

    Those that pass come first, and rejected ones last. Each DAG also gets the pairwise comparator's
    p-value, which plays no part in its verdict. Among more than 25 DAGs, resampling stops once a
    verdict is clear, and those that are rejected without it get estimates in place of p-values.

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
    time, environments, targets
        As in `verify_dag`. Each DAG gets the targets that it needs.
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
    table = Table(data, missing, groups, time, environments, targets)
    candidates = candidates_for(table, dags, knowledge)
    used = {node for dag in candidates for node in dag.observed} or set(table.names)
    check_draws(options.plan.n_resamples, len(used))
    # With groups, each fit is made within them as well.
    times_fitted = 1 if groups is None else 2
    _check_size(table.n_rows, candidates, used, times_fitted)
    nodes = options.nodes(table, used)
    with serial_blas():
        graphs = (dag.among(nodes.table_order) for dag in candidates)
        families = {dag: nodes.families(dag) for dag in graphs}
    # Neighbours in this order share draws, and it breaks ties without regard to names.
    order = sorted(families, key=lambda d: (families[d], sorted(map(sorted, nodes.confounded(d)))))
    families = {dag: families[dag] for dag in order}
    widths = [coding.n_features for coding in nodes.codings]
    check_families(len(nodes.rows), _distinct(families) * times_fitted, widths, len(widths))
    known = knowledge_on(table, knowledge).in_time(nodes.lags)
    rank = partial(_ranked, families, known, dags is None and knowledge is None, progress)
    fits = options.fits(nodes)
    with serial_blas():
        if not options.strict and families_explain_nothing(
            families, fits, Tester(nodes, options.for_verdicts(len(used)))
        ):
            additive = replace(options, noise="additive").fits(nodes)
            additive.sample = fits.sample
            # A short list is ranked in little more time than it takes to look for a pass.
            quick = Judge(additive, options.for_verdicts(len(used)), known, many_dags=True)
            if len(families) <= _MOST_DAGS_IN_FULL or not some_dag_passes(families, quick):
                ranking = rank(additive, options)
                if ranking.rows[0].verdict != "not rejected":
                    return replace(ranking, notes=(*ranking.notes, notes.ranked_as_additive()))
        return rank(fits, options)
