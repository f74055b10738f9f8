"""DAGs with the same links and some arrows turned, compared by penalised likelihood.

A flexible family often leaves independent residuals in the wrong direction too, but at a price in
likelihood. A failed test alone says nothing of the arrows either, as the family may be at fault.
"""

import math
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace

from causalanm.graphs.changes import Change, changed
from causalanm.graphs.dag import Dag, Edge
from causalanm.graphs.knowledge import Knowledge
from causalanm.mechanisms.form import Form
from causalanm.mechanisms.sample import Sample
from causalanm.mechanisms.selection import DECISIVE, SETTLING_MARGIN, gain, settling_margin
from causalanm.model.changes import are_sparse
from causalanm.model.structural import StructuralModel
from causalanm.tables.nodes import Family, Nodes

_MOST_TURNS = 10
# In nats: what a wrong family can cost a true arrow for each row, and in all before a test sees it.
_MISFIT_PER_ROW, _UNSEEN_MISFIT = 0.05, 25.0


def score(sample: Sample, families: Sequence[Family], flexible: bool = True) -> float:
    """The penalised log likelihood of a DAG, above that of the DAG without edges."""
    gains = (gain(sample, *family, flexible=flexible) for family in families)
    return sum(gains) - math.log(sample.n) * sum(len(parents) for _, parents in families)


def margin(winner: StructuralModel, loser: Dag) -> float:
    """By how much `winner` must be likelier to settle the arrows in which the two differ."""
    turned = set(winner.graph.edges) - set(loser.edges)
    causes = (winner.nodes.position[cause] for cause, _ in turned)
    return max((settling_margin(winner.fits.sample, cause) for cause in causes), default=math.inf)


def _neighbours(dag: Dag, nodes: set[Hashable], free: Collection[Edge]) -> Iterator[Dag]:
    """With one edge into any of `nodes` turned, all the edges into one of them, or every edge."""
    edges = [edge for edge in dag.edges if edge in free or edge[::-1] in free]
    inward = [[edge for edge in edges if edge[1] == node] for node in dag.nodes if node in nodes]
    moves = dict.fromkeys(map(tuple, [*([edge] for own in inward for edge in own), *inward, edges]))
    return (changed(dag, (Change("reverse", edge) for edge in move)) for move in moves if move)


def flexible_nodes(model: StructuralModel) -> list[Hashable]:
    """A curved link alone does not count: it is often chance, and adds little freedom."""
    forms = {name: replace(model.mechanism(name).form, link=False) for name in model.graph.observed}
    return [name for name, form in forms.items() if form not in (Form(), Form("levels"))]


def lead(rival: StructuralModel, model: StructuralModel, flexible: bool = True) -> float:
    own, other = (score(model.fits.sample, each.families, flexible) for each in (rival, model))
    return own - other


def leads_as_additive(rival: StructuralModel, model: StructuralModel) -> bool:
    return lead(rival, model, flexible=False) > SETTLING_MARGIN


def leads_widely(rival: StructuralModel, model: StructuralModel) -> bool:
    """In the quick fits and in the full ones, and without more flexible nodes."""
    misfit = min(_MISFIT_PER_ROW * model.fits.sample.n, _UNSEEN_MISFIT)
    return (
        lead(rival, model) > max(2 * margin(rival, model.graph), misfit)
        and model.penalised_loss - rival.penalised_loss > DECISIVE
        and len(flexible_nodes(rival)) <= len(flexible_nodes(model))
    )


def turnable(model: StructuralModel, knowledge: Knowledge) -> set[Edge]:
    """The edges whose direction a likelihood can speak against."""
    codings, position = model.nodes.codings, model.nodes.position

    def is_free(cause: Hashable, effect: Hashable) -> bool:
        if cause not in position or effect not in position:
            return False
        biased = not model.confounding.left_out.isdisjoint([position[cause], position[effect]])
        known = not knowledge.allows_turning((cause, effect))
        # A discrete effect fits anything, so it would win wherever its cause's family is off.
        into, out_of = (codings[position[end]].support is not None for end in (cause, effect))
        return not (biased or known or (into and not out_of))

    return {edge for edge in model.graph.edges if is_free(*edge)}


def likelier_rival(
    model: StructuralModel, start: Iterable[Hashable], knowledge: Knowledge
) -> StructuralModel | None:
    """The rival that greedy turning reaches from the nodes in `start`, if clearly likelier."""
    sample, suspects = model.fits.sample, set(start)

    def scored(dag: Dag) -> float:
        return score(sample, model.nodes.families(dag))

    def fair(dag: Dag) -> bool:
        """A node that is left out of the test passes it for nothing."""
        acyclic = dag.is_acyclic()
        return acyclic and not (dag.latent and model.edited(dag).confounding.left_out - left_out)

    best, free, left_out = model.graph, turnable(model, knowledge), model.confounding.left_out
    for _ in range(_MOST_TURNS):
        rival = max(filter(fair, _neighbours(best, suspects, free)), key=scored, default=best)
        if scored(rival) <= scored(best):
            break
        suspects.update(*(set(rival.edges) - set(best.edges)))
        best = rival
    if best == model.graph:
        return None
    winner = model.edited(best)
    return winner if scored(best) > scored(model.graph) + margin(winner, model.graph) else None


def _n_changes(nodes: Nodes, dag: Dag) -> Counter[Hashable]:
    counts = {n: len(set(nodes.indicators).intersection(own)) for n, own in nodes.families(dag)}
    return Counter({name: counts[nodes.position[name]] for name in dag.observed})


def steadier_rival(
    model: StructuralModel, knowledge: Knowledge, rules_out: Callable[[Dag], bool]
) -> Dag | None:
    """With arrows turned, so that fewer mechanisms change, at no clear loss in likelihood.

    The reverse of an arrow beside a target makes both its ends change.
    """
    nodes = model.nodes
    if not nodes.indicators or nodes.targets_are_named:
        return None

    def steadier(dag: Dag) -> Iterator[Dag]:
        counts = _n_changes(nodes, dag)
        for edge in dag.edges:
            if all(map(counts.get, edge)) and knowledge.allows_turning(edge):
                rival = changed(dag, [Change("reverse", edge)])
                if rival.is_acyclic() and _n_changes(nodes, rival).total() < counts.total():
                    yield rival

    def holds(dag: Dag) -> bool:
        return lead(model.edited(dag), model) > -DECISIVE and not rules_out(dag)

    best = model.graph
    while better := next(filter(holds, steadier(best)), None):
        best = better
    return best if best != model.graph and are_sparse(nodes, nodes.families(best)) else None
