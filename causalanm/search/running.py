"""A search from the checked options to its result."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from causalanm.compute.arrays import Indices
from causalanm.compute.jobs import map_jobs
from causalanm.compute.limits import check_fits, check_search
from causalanm.compute.progress import progress_bar
from causalanm.compute.threads import Progress, serial_blas
from causalanm.errors import InputError, check_whole
from causalanm.graphs.changes import Change, changed
from causalanm.graphs.dag import Dag
from causalanm.graphs.knowledge import Knowledge, knowledge_about
from causalanm.independence.procedures import n_comparisons
from causalanm.mechanisms.choice import Regressor, is_default
from causalanm.mechanisms.sample import MOST_ROWS, Sample
from causalanm.mechanisms.selection import Parents
from causalanm.model.fits import FitCache
from causalanm.reporting import notes
from causalanm.resampling.row_plan import RowPlan
from causalanm.search import sinks
from causalanm.search.by_score import MOST_NODES_EXACTLY, ScoreSearch
from causalanm.search.confounding import with_hidden_causes
from causalanm.search.dependent_rows import ParentChoice
from causalanm.search.discovery import Discovery
from causalanm.search.evidence import Dependences
from causalanm.search.findings import Findings
from causalanm.search.pruning import pruned
from causalanm.spelling import spelled
from causalanm.tables.columns import Table
from causalanm.tables.nodes import Nodes
from causalanm.verification.candidates import knowledge_on
from causalanm.verification.judge import Judge
from causalanm.verification.options import Options
from causalanm.verification.tester import Tester
from causalanm.verification.verify import Verification, verify_with

MOST_NODES, MOST_SUBSAMPLES = 300, 10_000


class Request(NamedTuple):
    """The arguments of a search that are its own."""

    method: str
    verify: bool
    stability: int
    progress: bool
    lags: int = 0
    hidden: bool = False


class _Found(NamedTuple):
    """`parents` has the nodes in causal order."""

    parents: dict[int, Parents]
    confounded: list[tuple[int, int]]
    scored: ScoreSearch | None


@dataclass(frozen=True)
class _Search:
    """A search that can be run on any sample. `known` goes by canonical position."""

    request: Request
    options: Options
    known: Knowledge
    regressor: Regressor
    independent: bool

    def _by_sinks(self, sample: Sample, tests: Dependences, progress: Progress | None) -> _Found:
        options = self.options
        quick = options.noise != "location-scale" and is_default(options.regressor)
        found = sinks.SinkSearch(
            sample, self.known, self.regressor, options.plan.alpha, quick=quick, progress=progress
        )
        parents = {node: found.parents[node] for node in found.order}
        return _Found(
            parents if options.strict else pruned(sample, parents, self.known, tests), [], None
        )

    def __call__(self, sample: Sample, progress: Progress | None = None) -> _Found:
        options, known = self.options, self.known
        tests = Dependences(sample, options.rows, options.plan)
        if self.request.method == "resit":
            found = self._by_sinks(sample, tests, progress)
        else:
            scored = ScoreSearch(
                sample, known, tests, options.plan.workers, not options.strict, progress
            )
            found = _Found(scored.parents, [], scored)
        if not self.independent:
            # Beside lags, a group's mean gives false links, so those rows only lose edges.
            choice, order = ParentChoice(sample), [] if sample.nodes.lagged else [*found.parents]
            parents = {
                node: choice.chosen(node, own, order[:place], known)
                for place, (node, own) in enumerate(found.parents.items())
            }
            found = found._replace(parents=parents)
        if self.request.hidden and found.scored:
            # On dependent rows, chance links that were just dropped would come back.
            parents, pairs = with_hidden_causes(
                sample,
                found.parents,
                known,
                found.scored.penalty,
                tests if self.independent else None,
            )
            found = _Found(parents, pairs, found.scored)
        return found


def _half(nodes: Nodes, number: int) -> Indices:
    """A random half of the rows, or of the groups."""
    units = np.arange(len(nodes.rows)) if nodes.groups is None else nodes.groups
    places = nodes.generator(number, "subsample").permutation(units.max() + 1)
    return np.flatnonzero(places[units] <= units.max() / 2)


def _graph(nodes: Nodes, found: _Found) -> Dag:
    names, n_shown = nodes.names, len(nodes.table_order)
    edges = [(names[p], names[n]) for n, own in found.parents.items() for p in own if p < n_shown]
    used = {*names[: nodes.n_free], *(cause for cause, _ in edges)}
    graph = Dag(tuple(name for name in nodes.table_order if name in used), tuple(edges))
    return changed(graph, (Change("confound", (names[a], names[b])) for a, b in found.confounded))


def _graph_in_half(search: _Search, nodes: Nodes, number: int) -> Dag:
    return _graph(nodes, search(Sample(nodes, _half(nodes, number))))


def _check_size(table: Table, options: Options, request: Request) -> None:
    check_whole("stability", request.stability, 0, MOST_SUBSAMPLES)
    if not isinstance(request.hidden, bool | np.bool_):
        raise InputError(f"hidden must be True or False, not {request.hidden!r}.")
    check_whole("lags", request.lags, 0, MOST_NODES)
    most = sinks.MOST_NODES if request.method == "resit" else MOST_NODES
    if (count := len(table.names) * (1 + request.lags)) > most:
        which = " with their lags" if request.lags else ""
        raise InputError(
            f"{count:,} variables{which} are over the limit of {most} for {request.method}. Choose "
            + spelled(python="some columns.", command="some columns with --columns.")
        )
    if request.verify:
        options.plan.require_reach(n_comparisons(options.test, len(table.names)))
        check_fits(table.n_rows, len(table.names), 0)


def _notes(fits: FitCache, found: _Found, row_plan: RowPlan) -> tuple[str, ...]:
    nodes, names, listed = fits.nodes, fits.nodes.names, list(fits.nodes.notes)
    if (n_used := fits.sample.n) < len(nodes.rows):
        which = "drawn at random" if n_used == MOST_ROWS else "leaving out those with unknown cells"
        listed.append(f"The search used {n_used:,} of the rows, {which}.")
    for leader, members, _ in found.scored.readings if found.scored else ():
        alike = [name for name in nodes.table_order if nodes.position[name] in members]
        listed.append(notes.readings_of_one_quantity(alike, names[leader]))
    explained = set(map(frozenset, found.confounded))
    faint = [e for e in found.scored.faint if frozenset(e) not in explained] if found.scored else []
    if faint:
        listed.append(notes.faint_links([(names[a], names[b]) for a, b in faint]))
    if row_plan.in_time:
        listed.append(notes.more_lags() if nodes.lagged else notes.lag_hint())
    return tuple(listed)


def _verified(
    table: Table, fits: FitCache, options: Options, known: Knowledge, graph: Dag, progress: bool
) -> Verification:
    """Without the lags that the graph does not use, as `verify_dag` has it."""
    if len(graph.observed) < len(fits.nodes.table_order):
        used = set(graph.observed if len(graph.observed) > 1 else fits.nodes.table_order)
        fits = options.fits(options.nodes(table, used, searching=True))
    return verify_with(Judge(fits, options, known), graph, progress)


def run(table: Table, options: Options, knowledge: Knowledge | None, request: Request) -> Discovery:
    _check_size(table, options, request)
    by_name, plan, progress = knowledge_on(table, knowledge), options.plan, request.progress
    nodes = options.nodes(table, {*table.names, *table.all_lags(request.lags)}, searching=True)
    by_name = knowledge_about(by_name, nodes.table_order).in_time(nodes.lags)
    fits, names = options.fits(nodes), nodes.names
    n_candidates = len(names) if request.method == "resit" else MOST_NODES_EXACTLY
    check_search([coding.n_features for coding in nodes.codings], n_candidates)
    known = by_name.renamed(nodes.position.__getitem__)
    with serial_blas(), progress_bar(progress, "Searching") as advance:
        row_plan = Tester(nodes, options).plan_without_fits(fits)
        search = _Search(request, options, known, fits.regressor, row_plan.exchangeable)
        found = search(fits.sample, advance)
    alone = replace(search, options=replace(options, plan=replace(plan, workers=1)))
    with progress_bar(progress and bool(request.stability), "Subsamples") as advance:
        in_half = partial(_graph_in_half, alone, nodes)
        halves = map_jobs(in_half, range(request.stability), plan.workers, advance)
    counts = Counter(edge for half in halves for edge in half.edges)
    graph, scored = _graph(nodes, found), found.scored
    checked = _verified(table, fits, options, by_name, graph, progress) if request.verify else None
    order = [*nodes.lags, *(names[node] for node in found.parents)]
    return Discovery(
        graph=graph,
        order=tuple(name for name in order if name in graph.nodes),
        method=request.method if scored is None else "exact" if scored.exact else "local",
        n_rows=len(nodes.rows),
        lags=int(request.lags),
        seed=plan.rng,
        hidden=bool(request.hidden),
        notes=_notes(fits, found, row_plan),
        verification=checked,
        stability={edge: n / request.stability for edge, n in counts.most_common()},
        n_subsamples=int(request.stability),
        _findings=Findings(
            scored, list(found.parents), graph, fits, known, options, search.independent, checked
        ),
    )
