"""DAGs with the same links and some arrows turned, compared by penalised likelihood.

A flexible family often leaves independent residuals in the wrong direction too, but at a price in
likelihood. So a pass that rests on such a family stands only if no rival is clearly likelier.
"""

import math
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace

from causalanm.graphs.dag import Dag, Edge
from causalanm.graphs.knowledge import Knowledge
from causalanm.mechanisms.form import Form
from causalanm.mechanisms.sample import Sample
from causalanm.mechanisms.selection import DECISIVE, gain, settling_margin
from causalanm.model.structural import StructuralModel
from causalanm.tables.nodes import Family

_MOST_TURNS = 10


def score(sample: Sample, families: Sequence[Family], flexible: bool = True) -> float:
    """The penalised log likelihood of a DAG, above that of the DAG without edges."""
    gains = (gain(sample, *family, flexible=flexible) for family in families)
    return sum(gains) - math.log(sample.n) * sum(len(parents) for _, parents in families)


def margin(winner: StructuralModel, loser: Dag) -> float:
    """By how much `winner` must be likelier to settle the arrows in which the two differ."""
    turned = set(winner.graph.edges) - set(loser.edges)
    causes = (winner.nodes.position[cause] for cause, _ in turned)
    return max((settling_margin(winner.fits.sample, cause) for cause in causes), default=math.inf)


def _turned(dag: Dag, edges: Sequence[Edge]) -> Dag:
    return Dag(dag.nodes, tuple(e[::-1] if e in edges else e for e in dag.edges)).among(dag.nodes)


def _neighbours(dag: Dag, nodes: set[Hashable], knowledge: Knowledge) -> Iterator[Dag]:
    """With one edge into any of `nodes` turned, all the edges into one of them, or every edge."""
    inward = [
        [edge for edge in dag.edges if edge[1] == node] for node in dag.nodes if node in nodes
    ]
    moves = [*([edge] for edges in inward for edge in edges), *inward, list(dag.edges)]
    rivals = dict.fromkeys(_turned(dag, edges) for edges in moves if edges)
    return (rival for rival in rivals if rival.is_acyclic() and knowledge.admits(rival.edges))


def flexible_nodes(model: StructuralModel) -> list[Hashable]:
    """A curved link alone does not count: it is often chance, and adds little freedom."""
    forms = {name: replace(model.mechanism(name).form, link=False) for name in model.graph.nodes}
    return [name for name, form in forms.items() if form not in (Form(), Form("levels"))]


def leads_widely(rival: StructuralModel, model: StructuralModel) -> bool:
    """By twice the margin in the quick fits, and decisively in the full ones."""
    sample = model.fits.sample
    lead = score(sample, rival.families) - score(sample, model.families)
    full_lead = model.penalised_loss - rival.penalised_loss
    return lead > 2 * margin(rival, model.graph) and full_lead > DECISIVE


def likelier_rival(
    model: StructuralModel, start: Iterable[Hashable], knowledge: Knowledge
) -> StructuralModel | None:
    """The rival that greedy turning reaches from the nodes in `start`, if clearly likelier."""
    sample, suspects = model.fits.sample, set(start)

    def scored(dag: Dag) -> float:
        return score(sample, model.nodes.families(dag))

    def is_discrete(name: Hashable) -> bool:
        return sample.codings[model.nodes.position[name]].support is not None

    def fair(dag: Dag) -> bool:
        """A discrete effect fits anything, so it would win wherever its cause's family is off."""
        turned = set(dag.edges) - set(model.graph.edges)
        return not any(is_discrete(effect) and not is_discrete(cause) for cause, effect in turned)

    best = model.graph
    for _ in range(_MOST_TURNS):
        rival = max(filter(fair, _neighbours(best, suspects, knowledge)), key=scored, default=best)
        if scored(rival) <= scored(best):
            break
        suspects.update(*(set(rival.edges) - set(best.edges)))
        best = rival
    if best == model.graph:
        return None
    winner = model.edited(best)
    return winner if scored(best) > scored(model.graph) + margin(winner, model.graph) else None
