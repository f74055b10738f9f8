"""Does this DAG fit these data?"""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from causalanm.compute.progress import progress_bar
from causalanm.compute.threads import serial_blas
from causalanm.discovery.examiner import Examiner, Options
from causalanm.discovery.reports import verification_report
from causalanm.graphs.dag import Dag, GraphLike, as_dag
from causalanm.regression.model import NodeModel
from causalanm.resampling.plan import Plan, Seed
from causalanm.resampling.verdicts import Conclusion
from causalanm.tables.columns import Data, Table, plain_names

if TYPE_CHECKING:
    import networkx as nx
    from matplotlib.figure import Figure


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Verification(Conclusion):
    """Outcome of `verify_dag`; `rejected` means that the data contradict the DAG.

    Attributes
    ----------
    residuals : DataFrame
        Each node minus its prediction, in the data's units.
    models : mapping of node to NodeModel
        The fits, for prediction and partial dependence.
    strongest_pair : tuple or None
        On more than four nodes, the two whose residuals account for a rejection, if two do.
    """

    null: str
    regressor: str
    residuals: pd.DataFrame
    models: Mapping[Hashable, NodeModel]
    strongest_pair: tuple[Hashable, ...] | None
    graph: Dag

    @property
    def dag(self) -> "nx.DiGraph[Any]":
        """The DAG that was tested."""
        return self.graph.to_networkx()

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {
            "null": self.null,
            "regressor": self.regressor,
            "nodes": plain_names(self.graph.nodes),
            "edges": [plain_names(edge) for edge in self.graph.edges],
            "strongest_pair": self.strongest_pair and plain_names(self.strongest_pair),
        }

    def plot(self) -> "Figure":
        """Draw the DAG under its verdict."""
        from causalanm.plotting.dags import plot_verification

        return plot_verification(self)

    def __repr__(self) -> str:
        return verification_report(self)


def verify_dag(
    data: Data,
    dag: GraphLike,
    *,
    test: str = "auto",
    null: str = "refit",
    regressor: Any = None,
    n_resamples: int = 999,
    alpha: float = 0.05,
    rng: Seed = None,
    workers: int = -1,
    progress: bool = False,
) -> Verification:
    """Test whether `data` could have come from an additive noise model on `dag`.

    Each node is regressed on its parents, and the residuals are tested for joint independence.
    The published procedure is `test="dhsic", regressor="gam", null="residuals"`.

    Parameters
    ----------
    data : DataFrame, 2-D array or mapping of name to column
        Independent observations in rows. Columns that `dag` does not name are not used.
    dag : DiGraph, list of (cause, effect) pairs, or text such as "a -> b; b -> c"
        An empty list is the DAG without edges on all the columns.
    test : {"auto", "dhsic", "pairwise", "cgkdm"}, default "auto"
        The test of the residuals; see `independence_test`.
    null : {"refit", "residuals"}, default "refit"
        "refit" regenerates the data and fits again for each resample, and holds the level.
        "residuals" only permutes the residuals, and does not.
    regressor : None, "gam", "linear" or an object with fit and predict, default None
        None is a robust GAM, and "gam" a least-squares one. An object is copied for each fit.
    n_resamples : int, default 999
        Draws from the null distribution. Above 2,500 rows they stop once the verdict is settled.
    alpha : float, default 0.05
        How often a true DAG may be rejected.
    rng : Generator or int, optional
        Source of the resamples. Pass a seed to repeat a result.
    workers : int, default -1
        Threads, or -1 for all cores. Does not affect the result.
    progress : bool, default False
        Whether to show a progress bar on standard error.

    Returns
    -------
    Verification
        Not rejecting does not confirm the DAG: others may fit as well.

    Examples
    --------
    >>> import numpy as np
    >>> rng = np.random.default_rng(0)
    >>> dose = rng.uniform(-2, 2, 300)
    >>> data = {"dose": dose, "response": dose**2 + rng.normal(0, 0.5, 300)}
    >>> verify_dag(data, "dose -> response", alpha=0.01, rng=0).verdict
    'not rejected'
    >>> verify_dag(data, "response -> dose", alpha=0.01, rng=0).verdict
    'rejected'
    """
    options = Options(test, null, regressor, Plan.checked(n_resamples, alpha, rng, workers))
    table = Table(data)
    graph = as_dag(dag, table.find)
    examiner = Examiner(table, set(graph.nodes or table.names), options, many_dags=False)
    cache, plan = examiner.cache, examiner.plan
    graph = graph.among(cache.table_order)
    with serial_blas(), progress_bar(progress, "Resampling") as advance:
        procedure = examiner.procedure(graph, test)
        (excess,) = examiner.draw(graph, [procedure], plan.workers, progress=advance)
    evidence = procedure.evidence(excess)
    verdict, reasons = examiner.verdict(graph, evidence.pvalue)
    pair = procedure.strongest_pair(procedure.standings(excess)) if verdict == "rejected" else None
    families = dict(zip(cache.names, cache.families(graph), strict=True))
    return Verification(
        statistic=evidence.statistic,
        pvalue=evidence.pvalue,
        verdict=verdict,
        notes=(*reasons, *examiner.notes()),
        test=procedure.name,
        alpha=plan.alpha,
        n_rows=examiner.n_rows,
        n_resamples=len(excess),
        null=null,
        regressor=examiner.regressor_name,
        residuals=pd.DataFrame(
            {name: cache.residuals(families[name]) for name in graph.nodes}, index=table.index
        ),
        models={name: cache.model(families[name]) for name in graph.nodes},
        strongest_pair=pair and tuple(name for name in graph.nodes if name in pair),
        graph=graph,
    )
