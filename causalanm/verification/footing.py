"""What keeps a ranking fair when each DAG has families of its own.

Flexible families let some DAGs pass by their freedom alone, and those may turn true arrows round.
A pass of that kind explains the data no better than the rejected DAG that it would displace.
"""

from collections.abc import Iterable, Mapping, Sequence

from causalanm.graphs.dag import Dag
from causalanm.mechanisms.selection import DECISIVE
from causalanm.model.fits import FitCache
from causalanm.model.structural import StructuralModel
from causalanm.tables.nodes import Family
from causalanm.verification.rivals import margin, score
from causalanm.verification.tester import Tester


def as_likely_reversed(model: StructuralModel, rejected: Iterable[Dag]) -> set[Dag]:
    """Those of `rejected` that only turn arrows of `model`, and explain the data about as well.

    Their rejection may be chance or the fault of a family, so it says nothing of the directions.
    """
    sample, skeleton = model.fits.sample, set(map(frozenset, model.graph.edges))
    rivals = (dag for dag in rejected if set(map(frozenset, dag.edges)) == skeleton)
    own = score(sample, model.families)
    return {d for d in rivals if score(sample, model.nodes.families(d)) > own - margin(model, d)}


def families_explain_nothing(
    families: Mapping[Dag, Sequence[Family]], fits: FitCache, tester: Tester
) -> bool:
    """Whether the likeliest additive DAG fails in any family, and no DAG is clearly likelier."""
    sample = fits.sample
    # A tied column needs its family however the arrows run.
    if any(sample.ranks(node).coarse for node in range(len(sample.values))):
        return False

    def scored(dag: Dag, flexible: bool) -> float:
        return score(sample, families[dag], flexible)

    leader = max(families, key=lambda dag: scored(dag, False))
    if max(scored(dag, True) for dag in families) > scored(leader, True) + DECISIVE:
        return False
    return tester.joint_test(StructuralModel(leader, fits), hurry=True).verdict == "rejected"
