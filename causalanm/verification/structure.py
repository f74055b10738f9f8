"""Is an edge missing? The conditional independences that a DAG implies, whatever its formulas."""

from causalanm.compute.progress import progress_bar
from causalanm.compute.threads import serial_blas
from causalanm.graphs.dag import GraphLike
from causalanm.independence.conditional.statements import StatementTester
from causalanm.model.changes import with_changes
from causalanm.resampling.plan import Plan, Seed
from causalanm.tables.columns import Data, Groups, Labels, Table
from causalanm.tables.environments import Targets
from causalanm.tables.nodes import Nodes
from causalanm.verification.candidates import dag_on
from causalanm.verification.checker import checked, statements_of
from causalanm.verification.structure_check import StructureCheck


def check_structure(
    data: Data,
    dag: GraphLike,
    *,
    missing: str = "error",
    rows: str = "auto",
    groups: Groups = None,
    time: Labels = None,
    environments: Labels = None,
    targets: Targets = None,
    n_resamples: int = 999,
    alpha: float = 0.05,
    rng: Seed = None,
    workers: int = -1,
    progress: bool = False,
) -> StructureCheck:
    """Test the conditional independences that `dag` implies, with one error rate for all of them.

    Given its parents, a node is independent of all but its own descendants. That holds whatever
    the formulas are, and the test assumes none. DAGs with the same links and colliders
    imply the same, so a pass says little of the directions.

    Parameters
    ----------
    data : DataFrame, 2-D array or mapping of name to column
        Observations in rows. Columns that `dag` does not name are not used.
    dag : DiGraph, list of (cause, effect) pairs, text such as "a -> b; b -> c", or a file's path
        It may have hidden causes: `a <-> b`, or nodes that are marked as latent.
    missing, rows, groups, time, environments, targets, n_resamples, alpha, rng, workers, progress
        As in `verify_dag`.

    Returns
    -------
    StructureCheck
        `verdict`, `rejected`, `pvalue`, `statements`, `violations`, `to_frame()` and `plot()`.

    Raises
    ------
    InputError
        If `dag` has a cycle or names what is not a column, a column cannot be used, the rows or
        the statements are too many, or an option is not valid.

    See Also
    --------
    conditional_independence_test : Test one statement.
    verify_dag : Test one DAG.

    References
    ----------
    .. [1] Richardson (2003). Markov properties for acyclic directed mixed graphs. Scandinavian
       Journal of Statistics 30.

    Examples
    --------
    >>> from causalanm.datasets import simulate
    >>> data = simulate("rain -> soil -> crop; rain -> crop", 500, rng=0)
    >>> check = check_structure(data, "rain -> soil -> crop", rng=0)
    >>> [(each.x, each.y, each.given) for each in check.violations]
    [('crop', 'rain', ('soil',))]
    """
    plan, table = (
        Plan.checked(n_resamples, alpha, rng, workers),
        Table(data, missing, groups, time, environments, targets, may_keep_gaps=True),
    )
    graph = dag_on(table, dag)
    nodes = Nodes(
        table,
        set(graph.observed if graph.nodes else table.names),
        plan.seed,
        mask_outliers=True,
        distinct=False,
    )
    nodes = with_changes(nodes, rows, plan)
    with serial_blas(), progress_bar(progress, "Checking") as advance:
        graph, tester = graph.among(nodes.table_order), StatementTester(nodes, rows, plan)
        return checked(tester, graph, statements_of(nodes, graph), plan.alpha, advance)
