"""What keeps a ranking fair when each DAG has families of its own.

Flexible families let some DAGs pass by their freedom alone, and those may turn true arrows round.
A pass of that kind explains the data no better than the DAG that it would displace.
"""

from collections.abc import Mapping, Sequence

from causalanm.graphs.dag import Dag
from causalanm.mechanisms.selection import DECISIVE
from causalanm.model.fits import FitCache
from causalanm.model.structural import StructuralModel
from causalanm.tables.nodes import Family
from causalanm.verification.judge import Judge
from causalanm.verification.ranking import RankedDag
from causalanm.verification.rivals import score
from causalanm.verification.tester import Tester


def best_of(rows: Sequence[RankedDag], judge: Judge) -> RankedDag:
    """The simplest DAG that passes, or else that is not rejected. `rows` are in their order.

    One that passes gives way to a likelier one with no more edges and some arrows the other way
    round, as a pass may be luck or a family's freedom. Between misfits, likelihood settles nothing.
    """
    surviving = [row for row in rows if row.verdict != "rejected"]
    surviving = [row for row in surviving if not row.untested] or surviving
    passing = [row for row in surviving if row.verdict == "not rejected"]
    simplest = min(passing or surviving, key=lambda row: row.n_links, default=rows[0])
    if judge.options.strict or not passing:
        return simplest
    turned = {edge[::-1] for edge in simplest.graph.edges}
    # A likelihood is blind to hidden causes, so it compares only DAGs with the same ones.
    rivals = [
        row
        for row in surviving
        if row.n_links <= simplest.n_links
        and row.graph.latent == simplest.graph.latent
        and turned.intersection(row.graph.edges)
    ]
    fits, flexible = judge.fits, judge.fits.regressor.chooses_forms
    return max(
        [simplest, *rivals],
        key=lambda row: score(fits.sample, fits.nodes.families(row.graph), flexible),
    )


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
    return tester.test(StructuralModel(leader, fits), hurry=True).verdict == "rejected"


def some_dag_passes(families: Mapping[Dag, Sequence[Family]], judge: Judge) -> bool:
    """The likeliest are tried first."""
    sample, ruled_out = judge.fits.sample, judge.checker.screened(list(families), None)
    left = (dag for dag in families if dag not in ruled_out)
    ordered = sorted(left, key=lambda dag: -score(sample, families[dag], flexible=False))
    tests = (judge.tester.test(judge.model(dag), hurry=True) for dag in ordered)
    return any(test.verdict == "not rejected" for test in tests)
