"""Why does a DAG fail, and which single edit repairs it?"""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import permutations
from typing import TYPE_CHECKING

import numpy as np

from causalanm.compute.threads import Progress, map_threads
from causalanm.errors import InputError
from causalanm.graphs.dag import Dag, Edge
from causalanm.graphs.knowledge import Knowledge
from causalanm.independence.nulls.subset_tests import judge_subsets, search_subsets
from causalanm.independence.statistics.interactions import LargestInteraction
from causalanm.model.structural import StructuralModel
from causalanm.verification.diagnosis import Dependence, Diagnosis, Edit
from causalanm.verification.options import Options
from causalanm.verification.symptoms import Symptom, find_symptoms
from causalanm.verification.tester import JointTest, Tester

if TYPE_CHECKING:
    from causalanm.verification.verify import Verification

Candidate = tuple[str, Edge, Dag]

_MOST_FITTED, _MOST_VERIFIED = 60, 4
# An edit that is still rejected helps if it leaves at most this share of its pair's dependence.
_SHARE_LEFT = 0.6


def _dependent_pairs(
    tester: Tester, model: StructuralModel
) -> tuple[list[Dependence], dict[Edge, float]]:
    """The dependent pairs by Westfall and Young's adjustment, and every ordered pair's score."""
    plan, null, dag = tester.plan, tester.null(model), model.graph
    # Each of these resamples costs a refit, and a fifth of them resolves alpha well enough.
    plan = replace(plan, n_resamples=min(plan.n_resamples, round(10 / plan.alpha) - 1))
    search = partial(search_subsets, null, sizes=range(2, 3), plan=plan)
    pairs, _, _ = judge_subsets(search, tester.row_plan(model), plan.alpha)
    found, scores = [], {}
    for names, each in sorted(pairs.items(), key=lambda item: -item[1].score):
        first, second = sorted(names, key=model.nodes.position.__getitem__)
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
    tester: Tester,
    model: StructuralModel,
    candidates: Sequence[Candidate],
    progress: Progress | None,
    in_full: Sequence[Candidate] = (),
) -> list[Edit]:
    def verify(candidate: Candidate) -> Edit:
        action, edge, edited = candidate
        joint = tester.test(model.edited(edited), hurry=candidate not in in_full)
        return Edit(action, edge, joint.evidence[0].pvalue, joint.verdict, edited)

    return map_threads(verify, candidates, 1, progress)


def _passes(edit: Edit, alpha: float) -> bool:
    return edit.pvalue > alpha and edit.verdict != "rejected"


def _unexplained(model: StructuralModel, name: Hashable) -> float:
    nodes, family = model.nodes, model.family(name)
    if nodes.codings[family[0]].levels:
        return 0.0
    return float(model.fits.residuals(family)[~nodes.outliers.any(axis=0)].var())


def _repairs(
    tester: Tester,
    model: StructuralModel,
    dependences: Sequence[Dependence],
    scores: dict[Edge, float],
    progress: Progress | None,
) -> list[Edit]:
    """The likelihood, which tells close rivals apart, orders the edits. The test judges them."""
    dag = model.graph

    def cost(edited: Dag) -> float:
        try:
            return model.edited(edited).penalised_loss
        except InputError:
            return np.inf

    pairs = sorted(scores, key=lambda pair: -scores[pair])
    costs = {each: cost(each[2]) for each in _candidates(dag, pairs[:_MOST_FITTED])}
    likely = sorted((each for each in costs if costs[each] < np.inf), key=costs.__getitem__)

    dependent = {edge for each in dependences for edge in permutations(each.nodes)}

    def helps(candidate: Candidate) -> bool:
        action, edge, edited = candidate
        if edge not in dependent or costs[candidate] >= model.penalised_loss:
            return False
        repaired = model.edited(edited)
        # A robust curve can follow one branch of a ring or a cross, and explain nothing.
        if action == "add" and _unexplained(repaired, edge[1]) > _unexplained(model, edge[1]):
            return False
        pair = [variable for variable in repaired.variables if variable.name in edge]
        return (
            LargestInteraction(pair, 2).value
            < _SHARE_LEFT * scores[edge if action == "add" else edge[::-1]]
        )

    # Of two ways to join a pair, the likelier is enough.
    clearing = {frozenset(each[1]): each for each in reversed(likely) if helps(each)}
    sure = sorted(clearing.values(), key=costs.__getitem__)[:_MOST_VERIFIED]
    tried = [each for each in likely if each in sure or each in likely[:_MOST_VERIFIED]]
    edits = _verified(tester, model, tried, progress, in_full=sure)
    passing = [edit for edit in edits if _passes(edit, tester.plan.alpha)]
    return passing or [edit for edit, each in zip(edits, tried, strict=True) if each in sure]


def _with_changing_spread(model: StructuralModel, options: Options) -> JointTest:
    flexible = replace(options, noise="location-scale")
    refitted = StructuralModel(model.graph, flexible.fits(model.nodes))
    return Tester(model.nodes, flexible).test(refitted)


def _looks_like(
    repairs: Sequence[Edit], symptoms: Sequence[Symptom], spread: JointTest | None, alpha: float
) -> str:
    passes = bool(repairs) and _passes(repairs[0], alpha)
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
    options: Options,
    knowledge: Knowledge,
    progress: Progress | None,
) -> Diagnosis:
    dag, model = verification.graph, verification.model
    tester = Tester(model.nodes, options, knowledge)
    if verification.verdict == "inconclusive":
        return Diagnosis(verification=verification)
    if not verification.rejected:
        # The joint test can miss the loss of one edge among many, so the likelihood must agree.
        removals = [
            ("remove", edge, _without(dag, edge))
            for edge in dag.edges
            if edge not in knowledge.required
        ]
        likely = [
            each for each in removals if model.edited(each[2]).penalised_loss < model.penalised_loss
        ]
        edits = _verified(tester, model, likely, progress)
        needless = tuple(edit for edit in edits if edit.verdict == "not rejected")
        return Diagnosis(verification=verification, needless=needless)
    dependences, scores = _dependent_pairs(tester, model)
    scores = {
        edge: score
        for edge, score in scores.items()
        if knowledge.allows(edge) and edge[::-1] not in knowledge.required
    }
    repairs = _repairs(tester, model, dependences, scores, progress)
    symptoms = find_symptoms(model.fits, dag, tester.plan.alpha)
    spread = None
    if options.noise == "additive" and any(s.kind == "changing spread" for s in symptoms):
        spread = _with_changing_spread(model, options)
    return Diagnosis(
        verification=verification,
        looks_like=_looks_like(repairs, symptoms, spread, tester.plan.alpha),
        dependences=tuple(dependences),
        symptoms=tuple(symptoms),
        repairs=tuple(repairs),
        location_scale_pvalue=spread.evidence[0].pvalue if spread else None,
    )
