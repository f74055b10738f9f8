"""Does this DAG fit these data?"""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pandas as pd

from causalanm.compute.limits import check_fits
from causalanm.compute.progress import progress_bar
from causalanm.compute.threads import serial_blas
from causalanm.graphs.dag import Dag, GraphLike
from causalanm.graphs.knowledge import Knowledge
from causalanm.graphs.separation import latent_projection
from causalanm.independence.procedures import resolve_test
from causalanm.model.node_model import NodeModel
from causalanm.model.structural import StructuralModel
from causalanm.reporting.blocks import Block, Page
from causalanm.reporting.notes import NAMED_LAGS, lag_hint
from causalanm.reporting.verification import verification_headline, verification_report
from causalanm.resampling.plan import Plan, Seed
from causalanm.resampling.verdicts import Conclusion
from causalanm.tables.columns import Data, Groups, Labels, Table, plain_changes, plain_names
from causalanm.tables.environments import Targets
from causalanm.verification.candidates import dag_on, knowledge_on
from causalanm.verification.cautions import gap_notes, hidden_cause_notes, method_notes
from causalanm.verification.diagnose import diagnose
from causalanm.verification.diagnosis import Diagnosis
from causalanm.verification.judge import Judge, Reason
from causalanm.verification.options import Options
from causalanm.verification.structure_check import StructureCheck

if TYPE_CHECKING:
    import networkx as nx
    from matplotlib.figure import Figure


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Verification(Conclusion):
    """Outcome of `verify_dag`; `rejected` means that the data contradict the DAG.

    Attributes
    ----------
    reason : {"structure", "direction", "form", None}
        Rejected as a link is missing, or as `rival` is better; or inconclusive, as no link was
        found missing but no formula fits. None for any other verdict, and for an asserted model.
    pvalue, statistic : float
        Those of the joint test, which is one part of the verdict.
    strongest_pair : tuple or None
        On more than four nodes, the two whose residuals fail the joint test, if two do.
    model : StructuralModel
        The DAG with the mechanism that was fitted to each node.
    """

    reason: Reason | None
    null: str
    regressor: str
    noise: str
    strongest_pair: tuple[Hashable, ...] | None
    model: StructuralModel
    rival_graph: Dag | None
    _options: Options = field(repr=False)
    _knowledge: Knowledge = field(repr=False)
    _structure: StructureCheck | None = field(repr=False)

    @cached_property
    def structure(self) -> StructureCheck:
        """The check for missing links. It has no part in the verdict on an asserted model."""
        if self._structure is not None:
            return self._structure
        with serial_blas():
            return self._judge().by_default().checker.pairs(self.graph)

    def _judge(self) -> Judge:
        return Judge(self.model.fits, self._options, self._knowledge)

    @property
    def fails_a_test(self) -> bool:
        """Whether the DAG is rejected, or no formula fits it."""
        return self.rejected or self.reason is not None

    @property
    def rival(self) -> "nx.DiGraph[Any] | None":
        """The DAG with some arrows turned that passes and is decisively better, if one is."""
        return self.rival_graph.to_networkx() if self.rival_graph else None

    @property
    def targets(self) -> list[Hashable]:
        """The columns whose mechanism differs between environments; `model.changes` says where."""
        return list(self.model.changes)

    @property
    def graph(self) -> Dag:
        return self.model.graph

    @property
    def data(self) -> pd.DataFrame:
        """The rows and columns that were used."""
        return self.model.data

    @property
    def residuals(self) -> pd.DataFrame:
        """Each node minus its conditional mean, in the data's units; for categories, as tested."""
        return self.model.residuals

    @cached_property
    def tested_residuals(self) -> pd.DataFrame:
        """What the test saw: on the fitted scale, over the spread, and randomised where tied."""
        return self.model.frame(lambda family: self.model.fits.fitted(family).mechanism.residuals)

    @property
    def models(self) -> Mapping[Hashable, NodeModel]:
        """Each node's fit, for prediction and partial dependence."""
        return self.model.models

    def diagnose(self, *, progress: bool = False) -> Diagnosis:
        """Find where a rejected DAG fails and what repairs it, or the edges that are not needed."""
        with serial_blas(), progress_bar(progress, "Diagnosing") as advance:
            return diagnose(self, self._judge(), advance)

    @property
    def dag(self) -> "nx.DiGraph[Any]":
        """The DAG that was tested."""
        return self.graph.to_networkx()

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {
            "reason": self.reason,
            "structure": self._structure and self._structure.to_dict(),
            "null": self.null,
            "regressor": self.regressor,
            "noise": self.noise,
            "nodes": plain_names(self.graph.nodes),
            "latent": plain_names([n for n in self.graph.nodes if n in self.graph.latent]),
            "edges": [plain_names(edge) for edge in self.graph.edges],
            "rival": self.rival_graph and [plain_names(e) for e in self.rival_graph.edges],
            "fitted": [
                {
                    "node": plain_names([name])[0],
                    "family": own.family,
                    "description": own.description,
                }
                for name, own in self.models.items()
            ],
            "targets": plain_changes(self.model.changes),
            "strongest_pair": self.strongest_pair and plain_names(self.strongest_pair),
        }

    def plot(self) -> "Figure":
        """Draw the DAG under its verdict."""
        from causalanm.reporting.figures.dags import plot_verification

        return plot_verification(self)

    @property
    def headline(self) -> str:
        """The verdict in one line."""
        return verification_headline(self)

    def blocks(self) -> list[Block]:
        return verification_report(self)

    def page(self) -> Page:
        from causalanm.reporting.pages import verification_page

        return verification_page(self)


def verify_dag(
    data: Data,
    dag: GraphLike,
    *,
    knowledge: Knowledge | None = None,
    test: str = "auto",
    null: str = "refit",
    regressor: Any = None,
    noise: str = "auto",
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
) -> Verification:
    """Test whether `data` could have come from `dag`, with independent noise at each node.

    Is an edge missing? `check_structure` tells, whatever the formulas are. Are the arrows the right
    way round? Each node is regressed on its parents, and the residuals are tested for joint
    independence. If they fail, and no DAG with turned arrows does decisively better, the formula
    may be at fault, and the verdict is inconclusive.

    Naming `noise`, a `regressor` or `null="residuals"` asserts a model: its misfit is a rejection.
    The published procedure is `test="dhsic", regressor="gam", null="residuals"`.

    Parameters
    ----------
    data : DataFrame, 2-D array or mapping of name to column
        Observations in rows. Columns that `dag` does not name are not used.
    dag : DiGraph, list of (cause, effect) pairs, text such as "a -> b; b -> c", or a file's path
        An empty list is the DAG without edges on all the columns. It may have hidden causes:
        `a <-> b`, or nodes that are marked as latent. `x[t-1] -> y` is an effect of the row before.
    knowledge : Knowledge, optional
        No rival and no edit of the diagnosis goes against it. `dag` must agree with it.
    test : {"auto", "dhsic", "pairwise", "cgkdm"}, default "auto"
        The test of the residuals; see `independence_test`.
    null : {"refit", "residuals"}, default "refit"
        "refit" regenerates the data and fits again for each resample, and holds the level.
        "residuals" only permutes the residuals, and does not.
    regressor : None, "gam", "linear" or an object with fit and predict, default None
        None is a robust GAM, and "gam" a least-squares one. An object is copied for each fit.
        Binary, ordinal and categorical effects always get logistic GAMs.
    noise : {"auto", "additive", "location-scale"}, default "auto"
        "auto" gives each node the simplest family that fits (additive, a monotone transformation,
        changing spread, interactions, or several of these). The other two assert that model for
        every node, and so does naming a `regressor` or `null="residuals"`.
    missing : {"error", "drop", "available"}, default "error"
        "drop" leaves out every incomplete row. With "available", each fit and each statement uses
        the rows that are complete for it.
    rows, groups, time
        Dependent rows, as in `independence_test`.
    environments : column name or labels, optional
        The condition, site or batch of each row. Only the targets' mechanisms may differ there.
    targets : mapping of environment to column or columns, optional
        What each environment acts on; one that is not listed acts on nothing. By default the
        targets are found, and a DAG loses to one with an arrow turned that needs fewer.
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
        `verdict`, `reason`, `structure` and `diagnose()`. Not rejecting does not confirm the DAG:
        others may fit as well.

    Raises
    ------
    InputError
        If `dag` has a cycle or names what is not a column, a column cannot be used, the rows are
        too few or too many, or an option is not valid.

    See Also
    --------
    check_structure : Look only for missing links.
    rank_dags : Test and rank many DAGs.
    discover : Search for the DAG by its score.
    independence_test : The general test of joint independence.

    References
    ----------
    .. [1] Pfister, Bühlmann, Schölkopf and Peters (2018). Kernel-based tests for joint
       independence. JRSS B 80.
    .. [2] Wood and Fasiolo (2017). A generalized Fellner-Schall method for smoothing parameter
       optimization. Biometrics 73.
    .. [3] Dunn and Smyth (1996). Randomized quantile residuals. JCGS 5.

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
    options = Options(
        test, null, regressor, noise, rows, Plan.checked(n_resamples, alpha, rng, workers)
    )
    table = Table(data, missing, groups, time, environments, targets, may_keep_gaps=True)
    graph = dag_on(table, dag)
    return verdict_on(judge_on(table, graph, knowledge, options), graph, progress)


def judge_on(table: Table, graph: Dag, knowledge: Knowledge | None, options: Options) -> Judge:
    """The judge of a DAG that the user drew, once all the input is checked."""
    used, links = set(graph.observed if graph.nodes else table.names), latent_projection(graph)
    check_fits(table.n_rows, len(used), len(links.edges), len(used) * (options.test == "pairwise"))
    known = knowledge_on(table, knowledge).among(used).in_time(table.lags_among(used))
    known.check(*links)
    return Judge(options.fits(options.nodes(table, used)), options, known)


def verdict_on(judge: Judge, graph: Dag, progress: bool) -> Verification:
    """With the cautions that a DAG from a search does not need."""
    result = verify_with(judge, graph, progress)
    return replace(result, notes=(*result.notes, NAMED_LAGS)) if judge.fits.nodes.lags else result


def verify_with(judge: Judge, dag: Dag, progress: bool) -> Verification:
    fits, options, nodes = judge.fits, judge.options, judge.fits.nodes
    model = judge.model(graph := dag.among(nodes.table_order))
    with serial_blas(), progress_bar(progress, "Resampling") as advance:
        ruling = judge.ruling(graph, progress=advance)
    joint, pair = ruling.joint, ruling.joint.strongest_pair or ()
    method = method_notes(fits, options, approximate=judge.tester.approximate)
    method += gap_notes(model, ruling.structure)
    hint = [lag_hint()] if judge.tester.row_plan(model).in_time and not nodes.lagged else []
    return Verification(
        statistic=joint.evidence[0].statistic,
        pvalue=joint.evidence[0].pvalue,
        verdict=ruling.verdict,
        reason=ruling.reason,
        notes=tuple(dict.fromkeys([*ruling.notes, *hidden_cause_notes(model), *method, *hint])),
        test=resolve_test(options.test, len(nodes.names)),
        alpha=options.plan.alpha,
        n_rows=len(nodes.rows),
        n_resamples=joint.n_resamples,
        seed=options.plan.rng,
        null=options.null,
        regressor=fits.regressor.name,
        noise=options.noise,
        strongest_pair=named
        if len(named := tuple(n for n in graph.nodes if n in pair)) > 1
        else None,
        model=model,
        rival_graph=ruling.rival,
        _options=options,
        _knowledge=judge.knowledge,
        _structure=ruling.structure,
    )
