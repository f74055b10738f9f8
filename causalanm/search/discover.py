"""The public searches."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from causalanm.compute.jobs import map_jobs
from causalanm.compute.limits import check_fits, check_search
from causalanm.compute.progress import progress_bar
from causalanm.compute.threads import Progress, serial_blas
from causalanm.errors import InputError, check_whole
from causalanm.graphs.dag import Dag, Edge
from causalanm.graphs.knowledge import Knowledge, knowledge_about
from causalanm.independence.procedures import n_comparisons
from causalanm.mechanisms.choice import Regressor, is_default
from causalanm.mechanisms.sample import MOST_ROWS, Sample
from causalanm.mechanisms.selection import Parents
from causalanm.model.fits import FitCache
from causalanm.model.structural import StructuralModel
from causalanm.reporting.notes import faint_links, readings_of_one_quantity
from causalanm.resampling.groups import Grouping
from causalanm.resampling.plan import Plan, Seed
from causalanm.search import sinks
from causalanm.search.by_score import MOST_NODES_EXACTLY, ScoreSearch
from causalanm.search.dependent_rows import ParentChoice
from causalanm.search.discovery import Discovery, EdgeFinding
from causalanm.search.evidence import Dependences, strength
from causalanm.search.grounds import Grounds
from causalanm.search.pruning import pruned
from causalanm.spelling import spelled
from causalanm.tables.columns import Data, Groups, Table
from causalanm.tables.nodes import Nodes
from causalanm.verification.judge import Judge
from causalanm.verification.options import Options
from causalanm.verification.tester import Tester
from causalanm.verification.verify import Verification, verify_with

MOST_NODES, MOST_SUBSAMPLES = 300, 10_000


class _Search(Protocol):
    @property
    def order(self) -> list[int]: ...

    @property
    def parents(self) -> dict[int, Parents]: ...


def _half(nodes: Nodes, number: int) -> NDArray[np.intp]:
    """A random half of the rows, or of the groups."""
    units = np.arange(len(nodes.rows)) if nodes.groups is None else nodes.groups
    places = nodes.generator(number, "subsample").permutation(units.max() + 1)
    return np.flatnonzero(places[units] <= units.max() / 2)


def _parent_choice(sample: Sample) -> ParentChoice:
    labels = np.zeros(sample.values.shape[1], np.intp) if sample.groups is None else sample.groups
    return ParentChoice(sample, Grouping.of(labels))


def _edges(
    found: _Search, sample: Sample, known: Knowledge, independent: bool
) -> list[tuple[int, int]]:
    parents, order = found.parents, found.order
    if not independent:
        choice = _parent_choice(sample)
        parents = {n: choice.chosen(n, parents[n], order[:i], known) for i, n in enumerate(order)}
    return [(parent, node) for node, own in parents.items() for parent in own]


def _edges_in_half(
    search: Callable[[Sample], _Search],
    nodes: Nodes,
    known: Knowledge,
    independent: bool,
    number: int,
) -> list[tuple[int, int]]:
    sample = Sample(nodes, _half(nodes, number))
    return _edges(search(sample), sample, known, independent)


def _by_score(
    known: Knowledge, options: Options, sample: Sample, progress: Progress | None = None
) -> ScoreSearch:
    tests = Dependences(sample, options.rows, options.plan)
    flexible = options.noise == "auto"
    return ScoreSearch(sample, known, tests, options.plan.workers, flexible, progress)


def _by_sinks(
    known: Knowledge,
    options: Options,
    regressor: Regressor,
    sample: Sample,
    progress: Progress | None = None,
) -> sinks.SinkSearch:
    quick = options.noise != "location-scale" and is_default(options.regressor)
    alpha = options.plan.alpha
    found = sinks.SinkSearch(sample, known, regressor, alpha, quick=quick, progress=progress)
    if not options.strict:
        tests = Dependences(sample, options.rows, options.plan)
        found.parents = pruned(sample, found.parents, known, tests)
    return found


def _search(
    method: str,
    table: Table,
    options: Options,
    knowledge: Knowledge | None,
    verify: bool,
    stability: int,
    progress: bool,
) -> Discovery:
    plan = options.plan
    check_whole("stability", stability, 0, MOST_SUBSAMPLES)
    if len(table.names) > (most := sinks.MOST_NODES if method == "resit" else MOST_NODES):
        raise InputError(
            f"{len(table.names):,} variables are over the limit of {most} for {method}. Choose "
            + spelled(python="some columns.", command="some columns with --columns.")
        )
    by_name = knowledge_about(knowledge, table.names)
    if verify:
        plan.require_reach(n_comparisons(options.test, len(table.names)))
        check_fits(table.n_rows, len(table.names), 0)
    nodes = options.nodes(table, set(table.names))
    fits, names, n_rows = options.fits(nodes), nodes.names, len(nodes.rows)
    n_candidates = len(names) if method == "resit" else MOST_NODES_EXACTLY
    check_search([coding.n_features for coding in nodes.codings], n_candidates)
    known = by_name.renamed(nodes.position.__getitem__)
    by_score = partial(_by_score, known, options)
    search: Callable[..., _Search] = by_score
    alone: Callable[[Sample], _Search] = partial(
        _by_score, known, replace(options, plan=replace(plan, workers=1))
    )
    if method == "resit":
        search = alone = partial(_by_sinks, known, options, fits.regressor)
    sample = fits.sample
    with serial_blas(), progress_bar(progress, "Searching") as advance:
        found = search(sample, progress=advance)
        row_plan = Tester(nodes, options).row_plan(
            StructuralModel(Dag(nodes.table_order, ()), fits)
        )
        independent = row_plan.exchangeable
        kept = _edges(found, sample, known, independent)
    with progress_bar(progress and bool(stability), "Subsamples") as advance:
        halves = map_jobs(
            partial(_edges_in_half, alone, nodes, known, independent),
            range(stability),
            plan.workers,
            advance,
        )
    counts = Counter(edge for edges in halves for edge in edges)
    edges = tuple((names[cause], names[effect]) for cause, effect in kept)
    graph = Dag((), edges).among(nodes.table_order)
    notes = nodes.notes
    if (n_used := sample.values.shape[1]) < n_rows:
        which = "drawn at random" if n_used == MOST_ROWS else "leaving out those with unknown cells"
        notes += (f"The search used {n_used:,} of the rows, {which}.",)
    scored, order = found if isinstance(found, ScoreSearch) else None, found.order
    for leader, members, _ in scored.readings if scored else ():
        alike = [name for name in nodes.table_order if nodes.position[name] in members]
        notes += (readings_of_one_quantity(alike, names[leader]),)
    if faint := scored and [(names[a], names[b]) for a, b in scored.faint]:
        notes += (faint_links(faint),)
    checked = verify_with(Judge(fits, options, by_name), graph, progress) if verify else None
    return Discovery(
        graph=graph,
        order=tuple(names[node] for node in order),
        method=method if scored is None else "exact" if scored.exact else "local",
        n_rows=n_rows,
        notes=notes,
        verification=checked,
        stability={(names[a], names[b]): n / stability for (a, b), n in counts.most_common()},
        n_subsamples=int(stability),
        _judged=partial(_judged, scored, order, graph, fits, known, options, independent, checked),
    )


def _doubted(checked: Verification | None) -> list[tuple[Hashable, ...]]:
    """The pairs whose fit or direction the DAG's own test speaks against."""
    if checked is None or not checked.fails_a_test:
        return []
    edges = checked.graph.edges
    if checked.rival_graph:
        return [edge for edge in edges if edge not in checked.rival_graph.edges]
    if checked.strongest_pair:
        return [checked.strongest_pair]
    # If only one node has a formula, that is the one at fault.
    return list(edges) if len({effect for _, effect in edges}) == 1 else []


def _judged(
    scored: ScoreSearch | None,
    order: Sequence[int],
    graph: Dag,
    fits: FitCache,
    known: Knowledge,
    options: Options,
    independent: bool,
    checked: Verification | None,
) -> dict[Edge, EdgeFinding]:
    sample, names, families = fits.sample, fits.nodes.names, dict(fits.nodes.families(graph))
    parents, inflation = {node: families[node] for node in order}, 1.0
    tests = Dependences(sample, options.rows, options.plan)

    def named(edge: tuple[int, int]) -> Edge:
        return names[edge[0]], names[edge[1]]

    with serial_blas():
        search = scored or _by_score(known, options, sample)
        if not independent:
            choice = _parent_choice(sample)
            inflation = float(np.mean([choice.inflation(*each) for each in parents.items()]))
        workers = options.plan.workers
        doubted = {frozenset(map(fits.nodes.position.__getitem__, p)) for p in _doubted(checked)}
        grounds = Grounds(parents, search, fits, known, tests, inflation, doubted, workers).found
        findings = {}
        for node, own in parents.items():
            for edge in ((parent, node) for parent in own):
                kind, through = grounds.get(edge, (None, None))
                size = strength(sample, edge, own, flexible=not options.strict)
                findings[named(edge)] = EdgeFinding(size, kind, through and named(through))
    return {edge: findings[edge] for edge in graph.edges}


def discover(
    data: Data,
    *,
    knowledge: Knowledge | None = None,
    verify: bool = True,
    stability: int = 0,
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
) -> Discovery:
    """Find the DAG with the highest likelihood, after penalties for its complexity.

    Up to 15 variables, the best order is found exactly; beyond, by local search.

    Parameters
    ----------
    data : DataFrame, 2-D array or mapping of name to column
        Observations in rows. Every column is a node, and there may be up to 300.
    knowledge : Knowledge, optional
        Edges that must or must not be there.
    verify : bool, default True
        Whether to test the DAG that is found. `verify_dag`'s options apply to that test.
    stability : int, default 0
        Search this many random halves of the rows too, and report how often each edge is found.
    noise : {"auto", "additive", "location-scale"}, default "auto"
        "auto" gives each node the simplest family that fits (additive, a monotone transformation,
        changing spread, interactions, or several of these). With either of the other two, a
        named `regressor` or `null="residuals"`, the search is additive, and the final test uses
        the model that was named.
    test, null, regressor, missing, rows, groups, n_resamples, alpha, rng, workers, progress
        As in `verify_dag`.

    Returns
    -------
    Discovery
        `dag`, `order`, `undecided`, `verification`, `to_frame()` and `plot()`.

    Raises
    ------
    InputError
        If the variables are too many to search, `knowledge` names what is not a column, a column
        cannot be used, or an option is not valid.

    See Also
    --------
    resit : Search by independence tests.
    rank_dags : Test and rank many DAGs.
    verify_dag : Test one DAG.
    Knowledge : Edges that must or must not be there.

    References
    ----------
    .. [1] Vasicek (1976). A test for normality based on sample entropy. JRSS B 38.
    .. [2] Silander and Myllymäki (2006). A simple approach for finding the globally optimal
       Bayesian network structure. UAI.

    Examples
    --------
    >>> from causalanm.datasets import simulate
    >>> data = simulate("rain -> soil -> crop; rain -> weeds", 500, rng=0)
    >>> sorted(discover(data, verify=False).dag.edges)
    [('rain', 'soil'), ('rain', 'weeds'), ('soil', 'crop')]
    """
    plan, table = Plan.checked(n_resamples, alpha, rng, workers), Table(data, missing, groups)
    options = Options(test, null, regressor, noise, rows, plan)
    return _search("discover", table, options, knowledge, verify, stability, progress)


def resit(
    data: Data,
    *,
    knowledge: Knowledge | None = None,
    verify: bool = True,
    stability: int = 0,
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
) -> Discovery:
    """Find a DAG by regression with subsequent independence test.

    `discover` makes fewer errors. Here `regressor`, `noise` and `alpha` apply to the search as well
    as to the test of its result.

    Parameters
    ----------
    data : DataFrame, 2-D array or mapping of name to column
        Observations in rows. Every column is a node, and there may be up to 50.
    knowledge, verify, stability
        As in `discover`.
    noise : {"auto", "additive", "location-scale"}, default "auto"
        "auto" gives each node the simplest family that fits (additive, a monotone transformation,
        changing spread, interactions, or several of these). The other two assert that model for
        every node, and so does naming a `regressor` or `null="residuals"`.
    test, null, regressor, missing, rows, groups, n_resamples, alpha, rng, workers, progress
        As in `verify_dag`.

    Returns
    -------
    Discovery
        `dag`, `order`, `undecided`, `verification`, `to_frame()` and `plot()`.

    Raises
    ------
    InputError
        If the variables are too many to search, `knowledge` names what is not a column, a column
        cannot be used, or an option is not valid.

    See Also
    --------
    discover : Search for the DAG by its score.
    verify_dag : Test one DAG.

    References
    ----------
    .. [1] Peters, Mooij, Janzing and Schölkopf (2014). Causal discovery with continuous additive
       noise models. JMLR 15.

    Examples
    --------
    >>> import numpy as np
    >>> x, noise = np.random.default_rng(0).uniform(-1, 1, size=(2, 300))
    >>> list(resit({"x": x, "y": x**2 + noise / 4}, verify=False, rng=0).dag.edges)
    [('x', 'y')]
    """
    plan, table = Plan.checked(n_resamples, alpha, rng, workers), Table(data, missing, groups)
    options = Options(test, null, regressor, noise, rows, plan)
    return _search("resit", table, options, knowledge, verify, stability, progress)
