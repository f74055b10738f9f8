"""Why does a DAG fail, and which single edit repairs it?"""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import permutations
from typing import TYPE_CHECKING

import numpy as np

from causalanm.compute.threads import Progress, map_threads
from causalanm.discovery.diagnosis import Dependence, Diagnosis, Edit
from causalanm.discovery.examiner import Examiner, Finding
from causalanm.discovery.symptoms import Symptom, find_symptoms
from causalanm.errors import InputError
from causalanm.graphs.dag import Dag, Edge
from causalanm.graphs.knowledge import Knowledge
from causalanm.independence.interactions import LargestInteraction
from causalanm.independence.max_t import judge_subsets, search_subsets

if TYPE_CHECKING:
    from causalanm.discovery.verify import Verification

Candidate = tuple[str, Edge, Dag]

_MOST_FITTED, _MOST_VERIFIED = 60, 4
# An edit that is still rejected helps if it leaves at most this share of its pair's dependence.
_SHARE_LEFT = 0.6


def _dependent_pairs(examiner: Examiner, dag: Dag) -> tuple[list[Dependence], dict[Edge, float]]:
    """The dependent pairs by Westfall and Young's adjustment, and every ordered pair's score."""
    plan, null = examiner.plan, examiner.null(dag)
    # Each of these resamples costs a refit, and a fifth of them resolves alpha well enough.
    plan = replace(plan, n_resamples=min(plan.n_resamples, round(10 / plan.alpha) - 1))
    search = partial(search_subsets, null, sizes=range(2, 3), plan=plan)
    pairs, _, _ = judge_subsets(search, examiner.row_plan(dag), plan.alpha)
    found, scores = [], {}
    for names, each in sorted(pairs.items(), key=lambda item: -item[1].score):
        first, second = sorted(names, key=examiner.nodes.position.__getitem__)
        scores[first, second] = scores[second, first] = each.score
        if each.dependent:
            found.append(Dependence(tuple(sorted(names, key=dag.nodes.index)), each.pvalue))
    return found, scores


def _without(dag: Dag, edge: Edge) -> Dag:
    return Dag(dag.nodes, tuple(each for each in dag.edges if each != edge))


def _candidates(dag: Dag, pairs: Sequence[Edge]) -> Iterator[Candidate]:
    """The DAG with each pair made an edge, where that leaves it acyclic."""
    for edge in pairs:
        rest = _without(dag, edge[::-1])
        edited = Dag(dag.nodes, (*rest.edges, edge)).among(dag.nodes)
        if edge not in dag.edges and edited.is_acyclic():
            yield ("add", edge, edited) if rest == dag else ("reverse", edge[::-1], edited)


def _verified(
    examiner: Examiner,
    candidates: Sequence[Candidate],
    progress: Progress | None,
    in_full: Sequence[Candidate] = (),
) -> list[Edit]:
    def verify(candidate: Candidate) -> Edit:
        action, edge, edited = candidate
        finding = examiner.examine(edited, examiner.plan.workers, hurry=candidate not in in_full)
        return Edit(action, edge, finding.evidence[0].pvalue, finding.verdict, edited)

    return map_threads(verify, candidates, 1, progress)


def _unexplained(examiner: Examiner, dag: Dag, name: Hashable) -> float:
    nodes = examiner.nodes
    if nodes.codings[node := nodes.position[name]].levels:
        return 0.0
    residuals = examiner.cache.residuals(nodes.families(dag)[node])
    return float(residuals[~nodes.wild.any(axis=0)].var())


def _repairs(
    examiner: Examiner,
    dag: Dag,
    dependences: Sequence[Dependence],
    scores: dict[Edge, float],
    progress: Progress | None,
) -> list[Edit]:
    """The likelihood, which tells close rivals apart, orders the edits. The test judges them."""
    cache = examiner.cache

    def cost(edited: Dag) -> float:
        try:
            return cache.cost(edited)
        except InputError:
            return np.inf

    pairs = sorted(scores, key=lambda pair: -scores[pair])
    costs = {each: cost(each[2]) for each in _candidates(dag, pairs[:_MOST_FITTED])}
    likely = sorted((each for each in costs if costs[each] < np.inf), key=costs.__getitem__)

    dependent = {edge for each in dependences for edge in permutations(each.nodes)}

    def helps(candidate: Candidate) -> bool:
        action, edge, edited = candidate
        if edge not in dependent or costs[candidate] >= cache.cost(dag):
            return False
        # A robust curve can follow one branch of a ring or a cross, and explain nothing.
        if action == "add" and _unexplained(examiner, edited, edge[1]) > _unexplained(
            examiner, dag, edge[1]
        ):
            return False
        pair = [variable for variable in cache.variables(edited) if variable.name in edge]
        return (
            LargestInteraction(pair, 2).value
            < _SHARE_LEFT * scores[edge if action == "add" else edge[::-1]]
        )

    # Of two ways to join a pair, the likelier is enough.
    clearing = {frozenset(each[1]): each for each in reversed(likely) if helps(each)}
    sure = sorted(clearing.values(), key=costs.__getitem__)[:_MOST_VERIFIED]
    tried = [each for each in likely if each in sure or each in likely[:_MOST_VERIFIED]]
    edits = _verified(examiner, tried, progress, in_full=sure)
    passing = [edit for edit in edits if edit.pvalue > examiner.plan.alpha]
    return passing or [edit for edit, each in zip(edits, tried, strict=True) if each in sure]


def _with_changing_spread(examiner: Examiner, dag: Dag) -> Finding:
    options = replace(examiner.options, noise="location-scale")
    flexible = Examiner(examiner.nodes, options, many_dags=False)
    return flexible.examine(dag, examiner.plan.workers)


def _looks_like(
    repairs: Sequence[Edit], symptoms: Sequence[Symptom], spread: Finding | None, alpha: float
) -> str:
    passes = bool(repairs) and repairs[0].pvalue > alpha
    interaction = bool(symptoms) and symptoms[0].kind == "interaction"
    if passes:
        return "missing edge" if repairs[0].action == "add" else "reversed edge"
    if spread and spread.verdict != "rejected" and not interaction:
        return "changing spread"
    if repairs:
        return "several faults"
    return symptoms[0].kind if symptoms else "hidden common cause"


def diagnose(
    verification: "Verification",
    examiner: Examiner,
    knowledge: Knowledge,
    progress: Progress | None,
) -> Diagnosis:
    dag, cache = verification.graph, examiner.cache
    if verification.verdict == "inconclusive":
        return Diagnosis(verification=verification)
    if not verification.rejected:
        # The joint test can miss the loss of one edge among many, so the likelihood must agree.
        removals = [
            ("remove", edge, _without(dag, edge))
            for edge in dag.edges
            if edge not in knowledge.required
        ]
        likely = [each for each in removals if cache.cost(each[2]) < cache.cost(dag)]
        edits = _verified(examiner, likely, progress)
        needless = tuple(edit for edit in edits if edit.verdict == "not rejected")
        return Diagnosis(verification=verification, needless=needless)
    dependences, scores = _dependent_pairs(examiner, dag)
    scores = {
        edge: score
        for edge, score in scores.items()
        if knowledge.allows(edge) and edge[::-1] not in knowledge.required
    }
    repairs = _repairs(examiner, dag, dependences, scores, progress)
    symptoms = find_symptoms(cache, dag, examiner.plan.alpha)
    spread = None
    if examiner.options.noise == "additive" and any(s.kind == "changing spread" for s in symptoms):
        spread = _with_changing_spread(examiner, dag)
    return Diagnosis(
        verification=verification,
        looks_like=_looks_like(repairs, symptoms, spread, examiner.plan.alpha),
        dependences=tuple(dependences),
        symptoms=tuple(symptoms),
        repairs=tuple(repairs),
        location_scale_pvalue=spread.evidence[0].pvalue if spread else None,
    )
