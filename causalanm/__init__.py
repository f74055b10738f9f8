"""Causal discovery with additive noise models, built on joint independence.

A DAG is checked by regressing each node on its parents and testing whether the residuals are
jointly independent. Start with `rank_dags`, `verify_dag` or `independence_test`.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from causalanm import datasets as datasets
    from causalanm.effects.effect import Effect as Effect
    from causalanm.effects.estimate import estimate_effect as estimate_effect
    from causalanm.errors import InputError as InputError
    from causalanm.graphs.distances import (
        structural_hamming_distance as structural_hamming_distance,
    )
    from causalanm.graphs.distances import (
        structural_intervention_distance as structural_intervention_distance,
    )
    from causalanm.graphs.enumeration import enumerate_dags as enumerate_dags
    from causalanm.graphs.files import read_dag as read_dag
    from causalanm.graphs.files import write_dag as write_dag
    from causalanm.graphs.knowledge import Knowledge as Knowledge
    from causalanm.independence.conditional.testing import ConditionalResult as ConditionalResult
    from causalanm.independence.conditional.testing import (
        conditional_independence_test as conditional_independence_test,
    )
    from causalanm.independence.measures.concordance import (
        multivariate_blomqvist as multivariate_blomqvist,
    )
    from causalanm.independence.measures.concordance import (
        multivariate_hoeffding as multivariate_hoeffding,
    )
    from causalanm.independence.measures.concordance import (
        multivariate_kendall as multivariate_kendall,
    )
    from causalanm.independence.measures.concordance import (
        multivariate_spearman as multivariate_spearman,
    )
    from causalanm.independence.measures.kernel_measures import cgkdm as cgkdm
    from causalanm.independence.measures.kernel_measures import cgkdm_normal as cgkdm_normal
    from causalanm.independence.measures.kernel_measures import copula_mmd as copula_mmd
    from causalanm.independence.measures.kernel_measures import dhsic as dhsic
    from causalanm.independence.measures.overview import DependenceMeasures as DependenceMeasures
    from causalanm.independence.measures.overview import dependence_measures as dependence_measures
    from causalanm.independence.results import IndependenceResult as IndependenceResult
    from causalanm.independence.subsets import DependentSubsets as DependentSubsets
    from causalanm.independence.subsets import dependent_subsets as dependent_subsets
    from causalanm.independence.testing import cgkdm_test as cgkdm_test
    from causalanm.independence.testing import dhsic_test as dhsic_test
    from causalanm.independence.testing import independence_test as independence_test
    from causalanm.independence.testing import pairwise_hsic_test as pairwise_hsic_test
    from causalanm.model.node_model import NodeModel as NodeModel
    from causalanm.model.structural import StructuralModel as StructuralModel
    from causalanm.reporting.figures.dags import plot_dag as plot_dag
    from causalanm.search.discover import discover as discover
    from causalanm.search.discover import resit as resit
    from causalanm.search.discovery import Discovery as Discovery
    from causalanm.search.orient import orient as orient
    from causalanm.search.orientation import Orientation as Orientation
    from causalanm.tables.files.reading import read_table as read_table
    from causalanm.verification.diagnosis import Diagnosis as Diagnosis
    from causalanm.verification.rank import rank_dags as rank_dags
    from causalanm.verification.ranking import Ranking as Ranking
    from causalanm.verification.structure import check_structure as check_structure
    from causalanm.verification.structure_check import StructureCheck as StructureCheck
    from causalanm.verification.verify import Verification as Verification
    from causalanm.verification.verify import verify_dag as verify_dag

__version__ = "0.1.0"

# Names load on first use, so that `causalanm --help` waits for no numerical library.
_HOMES = {
    "ConditionalResult": "independence.conditional.testing",
    "DependenceMeasures": "independence.measures.overview",
    "DependentSubsets": "independence.subsets",
    "Diagnosis": "verification.diagnosis",
    "Discovery": "search.discovery",
    "Effect": "effects.effect",
    "IndependenceResult": "independence.results",
    "InputError": "errors",
    "Knowledge": "graphs.knowledge",
    "NodeModel": "model.node_model",
    "Orientation": "search.orientation",
    "Ranking": "verification.ranking",
    "StructuralModel": "model.structural",
    "StructureCheck": "verification.structure_check",
    "Verification": "verification.verify",
    "cgkdm": "independence.measures.kernel_measures",
    "cgkdm_normal": "independence.measures.kernel_measures",
    "cgkdm_test": "independence.testing",
    "check_structure": "verification.structure",
    "conditional_independence_test": "independence.conditional.testing",
    "copula_mmd": "independence.measures.kernel_measures",
    "datasets": "datasets",
    "dependence_measures": "independence.measures.overview",
    "dependent_subsets": "independence.subsets",
    "dhsic": "independence.measures.kernel_measures",
    "dhsic_test": "independence.testing",
    "discover": "search.discover",
    "enumerate_dags": "graphs.enumeration",
    "estimate_effect": "effects.estimate",
    "independence_test": "independence.testing",
    "multivariate_blomqvist": "independence.measures.concordance",
    "multivariate_hoeffding": "independence.measures.concordance",
    "multivariate_kendall": "independence.measures.concordance",
    "multivariate_spearman": "independence.measures.concordance",
    "orient": "search.orient",
    "pairwise_hsic_test": "independence.testing",
    "plot_dag": "reporting.figures.dags",
    "rank_dags": "verification.rank",
    "read_dag": "graphs.files",
    "read_table": "tables.files.reading",
    "resit": "search.discover",
    "structural_hamming_distance": "graphs.distances",
    "structural_intervention_distance": "graphs.distances",
    "verify_dag": "verification.verify",
    "write_dag": "graphs.files",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'causalanm' has no attribute {name!r}")
    home = import_module(f"causalanm.{_HOMES[name]}")
    return home if name == "datasets" else getattr(home, name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
