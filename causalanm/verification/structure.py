"""Is an edge missing? The conditional independences that a DAG implies, whatever its formulas."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from causalanm.compute.limits import MOST_STATEMENTS
from causalanm.compute.progress import progress_bar
from causalanm.compute.threads import Progress, serial_blas
from causalanm.errors import InputError
from causalanm.graphs.dag import Dag, GraphLike, as_dag
from causalanm.graphs.formats.names import in_quotes
from causalanm.graphs.separation import implied_independences, latent_projection
from causalanm.independence.conditional.statements import Statement, StatementTester
from causalanm.reporting.structure import structure_report
from causalanm.reporting.text import as_text
from causalanm.resampling.plan import Plan, Seed
from causalanm.resampling.verdicts import Conclusion, verdict_of
from causalanm.tables.columns import Data, Groups, Table, plain_names
from causalanm.tables.nodes import Nodes

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Implication:
    """The DAG implies that `x` is independent of `y` given `given`.

    `pvalue` allows for all the DAG's statements. `strength` is as in `ConditionalResult`.
    """

    x: Hashable
    y: Hashable
    given: tuple[Hashable, ...]
    pvalue: float
    strength: float
    tested: bool
    """False if even a strong link would not have shown."""

    def to_dict(self) -> dict[str, Any]:
        x, y, *given = plain_names([self.x, self.y, *self.given])
        return vars(self) | {"x": x, "y": y, "given": given}


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class StructureCheck(Conclusion):
    """Outcome of `check_structure`; `rejected` means that the DAG lacks a link that the data have.

    Attributes
    ----------
    statements : tuple of Implication
        From the clearest violation down. There are none if the DAG implies nothing.
    """

    graph: Dag
    statements: tuple[Implication, ...]

    @property
    def violations(self) -> list[Implication]:
        """The statements that the data contradict."""
        failing = (s for s in self.statements if verdict_of(s.pvalue, self.alpha) == "rejected")
        return list(failing) if self.rejected else []

    def to_frame(self) -> pd.DataFrame:
        """A row per statement: `x`, `y`, `given`, `pvalue` and `strength`."""
        columns = ["x", "y", "given", "pvalue", "strength"]
        return pd.DataFrame([vars(each) for each in self.statements], columns=columns)

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"statements": [each.to_dict() for each in self.statements]}

    def plot(self) -> "Figure":
        """Show each leading statement's strength and p-value."""
        from causalanm.reporting.figures.structure import plot_structure

        return plot_structure(self)

    def __repr__(self) -> str:
        return as_text(structure_report(self))


def _statements(nodes: Nodes, dag: Dag) -> list[Statement]:
    observed, confounded = latent_projection(dag)
    parents = [own for _, own in nodes.families(observed)]
    pairs = [(nodes.position[a], nodes.position[b]) for a, b in confounded]
    implied = islice(implied_independences(parents, pairs), MOST_STATEMENTS + 1)
    return [Statement(*each) for each in implied]


def _checked(
    nodes: Nodes, dag: Dag, rows: str, plan: Plan, progress: Progress | None
) -> StructureCheck:
    statements, names = _statements(nodes, dag), nodes.names
    findings, pvalues, verdict, notes = StatementTester(nodes, rows, plan).judged(
        statements, progress
    )
    testable = findings.testable(plan.alpha).tolist()
    order = np.lexsort((-findings.strengths, pvalues)).tolist()

    def implication(place: int) -> Implication:
        given, x, y = statements[place]
        listed = sorted(given, key=lambda node: nodes.codings[node].column)
        pvalue, strength = float(pvalues[place]), float(findings.strengths[place])
        return Implication(
            names[x], names[y], tuple(names[n] for n in listed), pvalue, strength, testable[place]
        )

    return StructureCheck(
        statistic=float(findings.statistics[order[0]]) if order else 0.0,
        pvalue=float(pvalues.min(initial=1)),
        verdict=verdict,
        notes=(*notes, *nodes.notes),
        test="conditional",
        alpha=plan.alpha,
        n_rows=len(nodes.rows),
        n_resamples=plan.n_resamples,
        graph=dag,
        statements=tuple(map(implication, order)),
    )


def _column(table: Table, name: Hashable) -> Hashable:
    try:
        return table.find(name)
    except InputError as error:
        mark = f"latent {in_quotes(str(name).removeprefix('latent '))}"
        raise InputError(
            f"{error} If it was not measured, mark it so, in arrow text by {mark}."
        ) from None


def check_structure(
    data: Data,
    dag: GraphLike,
    *,
    missing: str = "error",
    rows: str = "auto",
    groups: Groups = None,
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
    dag : DiGraph, list of (cause, effect) pairs, or text such as "a -> b; b -> c"
        It may have hidden causes: `a <-> b`, or nodes that are marked as latent.
    missing, rows, groups, n_resamples, alpha, rng, workers, progress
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
    plan, table = Plan.checked(n_resamples, alpha, rng, workers), Table(data, missing, groups)
    graph = as_dag(dag, partial(_column, table), hidden=True)
    nodes = Nodes(
        table,
        set(graph.observed if graph.nodes else table.names),
        plan.seed,
        mask_outliers=True,
        distinct=False,
    )
    with serial_blas(), progress_bar(progress, "Checking") as advance:
        return _checked(nodes, graph.among(nodes.table_order), rows, plan, advance)
