"""A DAG with a fitted mechanism for each node."""

import math
from collections.abc import Callable, Hashable, Mapping
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from causalanm.compute.arrays import Floats
from causalanm.compute.limits import MOST_ROWS, check_cells
from causalanm.errors import InputError, check_whole, did_you_mean
from causalanm.graphs.dag import Dag
from causalanm.graphs.separation import Confounding
from causalanm.independence.kernels.variables import Points
from causalanm.mechanisms.mechanism import Mechanism
from causalanm.model.fits import FitCache
from causalanm.model.node_model import NodeModel
from causalanm.resampling.groups import Grouping
from causalanm.resampling.plan import Seed, generator
from causalanm.tables.coding import stacked_features
from causalanm.tables.nodes import Family

if TYPE_CHECKING:
    import networkx as nx


class StructuralModel:
    """A DAG with a fitted mechanism for each node, as `Verification.model` holds it.

    Attributes
    ----------
    dag : DiGraph
    models : mapping of name to NodeModel
        Each node's fit, for prediction and partial dependence.
    changes : mapping of name to list
        The columns whose mechanism differs between environments, and the environments where.
    """

    def __init__(self, graph: Dag, fits: FitCache) -> None:
        self.graph, self.fits, self.nodes = graph, fits, fits.nodes
        self.families = [fits.effective(family) for family in self.nodes.families(graph)]

    def __repr__(self) -> str:
        return f"StructuralModel({str(self.graph)!r})"

    @property
    def dag(self) -> "nx.DiGraph[Any]":
        return self.graph.to_networkx()

    @cached_property
    def models(self) -> Mapping[Hashable, NodeModel]:
        return {name: self.fits.node_model(self.family(name)) for name in self.graph.observed}

    def frame(self, column: Callable[[Family], Any]) -> pd.DataFrame:
        """A column for each node, without a value where its family has a gap."""
        nodes, columns = self.nodes, {}
        for name in self.graph.observed:
            node, parents = family = self.family(name)
            columns[name] = np.where(nodes.gaps([node, *parents]), np.nan, column(family))
        return pd.DataFrame(columns, index=nodes.index)

    @cached_property
    def data(self) -> pd.DataFrame:
        nodes = self.nodes
        used = [nodes.columns[nodes.position[name]] for name in self.graph.observed]
        used += [nodes.environments.column] if nodes.environments else []
        return pd.DataFrame({each.name: each.as_given() for each in used}, index=nodes.index)

    @cached_property
    def residuals(self) -> pd.DataFrame:
        return self.frame(self.fits.residuals)

    def sample(
        self, n_rows: int, *, do: Mapping[Hashable, Any] | None = None, rng: Seed = None
    ) -> pd.DataFrame:
        """Draw new rows from the model, perhaps under an intervention.

        Nodes without parents are drawn from their observed values, and the others from their
        mechanisms, with independent rows. Lags and the environment are drawn together from one
        observed row, so each new row is one step on from an observed past.

        Parameters
        ----------
        n_rows : int
        do : mapping of name to value, optional
            Nodes that are set from outside, and so no longer depend on their parents. A value is a
            number or a label, or one for each row.
        rng : Generator or int, optional
            With the same seed, rows under different interventions share their noise.

        Returns
        -------
        DataFrame
            A column for each node, in the data's units and labels.

        Examples
        --------
        >>> from causalanm import datasets, verify_dag
        >>> data = datasets.simulate("dose -> response", 300, rng=0)
        >>> model = verify_dag(data, "dose -> response", n_resamples=19, rng=0).model
        >>> model.sample(3, do={"dose": 1.0}, rng=0)["dose"].tolist()
        [1.0, 1.0, 1.0]
        """
        if self.nodes.confounded(self.graph):
            raise InputError(
                "A DAG with a hidden common cause cannot be sampled, as the fits take that cause's "
                "effect for the parents' or for noise."
            )
        check_whole("n_rows", n_rows, 1, MOST_ROWS)
        check_cells(n_rows, len(self.families))
        codings, streams = self.nodes.codings, generator(rng).spawn(len(self.families))
        picks = streams[-1].integers(len(self.nodes.rows), size=n_rows * bool(self.nodes.context))
        drawn = {node: self.nodes.values[node, picks] for node in self.nodes.context}
        drawn |= self._interventions({} if do is None else do, n_rows)
        for node, parents in self.causes_first:
            if node not in drawn:
                theirs = [codings[parent] for parent in parents]
                features = stacked_features(theirs, [drawn[each] for each in parents], n_rows)
                values = self.fits.fitted((node, parents)).mechanism.sample(features, streams[node])
                limits = self.fits.regressor.limits(codings[node])
                drawn[node] = codings[node].possible(values, self.nodes.values[node, 0], limits)
        positions = ((name, self.nodes.position[name]) for name in self.graph.observed)
        columns = {name: codings[node].as_given(drawn[node]) for name, node in positions}
        if environments := self.nodes.environments:
            columns[environments.name] = environments.column.as_given()[picks]
        return pd.DataFrame(columns)

    def _interventions(self, do: Mapping[Hashable, Any], n_rows: int) -> dict[int, Floats]:
        if not isinstance(do, Mapping):
            raise InputError("do must map names to values, as in do={'dose': 2}.")
        values = {}
        for name, value in do.items():
            if name not in self.nodes.table_order:
                hint = did_you_mean(name, self.graph.observed)
                raise InputError(f"do names {name!r}, which is not a node.{hint}")
            node = self.nodes.position[name]
            values[node] = self.nodes.codings[node].encode(value)
            if len(values[node]) not in (1, n_rows) or not np.isfinite(values[node]).all():
                raise InputError(f"do needs one finite value for {name!r}, or one for each row.")
            support = self.nodes.codings[node].support
            if (
                support is not None
                and len(support) == 2
                and not np.isin(values[node], support).all()
            ):
                low, high = self.nodes.codings[node].restore(support)
                raise InputError(
                    f"{name!r} is either {low:.10g} or {high:.10g}, and do gives neither."
                )
        return {node: np.broadcast_to(own, n_rows) for node, own in values.items()}

    def family(self, name: Hashable) -> Family:
        return self.families[self.nodes.position[name]]

    def mechanism(self, name: Hashable) -> Mechanism:
        return self.fits.fitted(self.family(name)).mechanism

    @cached_property
    def causes_first(self) -> list[Family]:
        names = (n for n in self.graph.causal_order() if n not in self.graph.latent)
        return [*self.families[len(self.nodes.table_order) :], *map(self.family, names)]

    @cached_property
    def confounding(self) -> Confounding:
        parents = [own for _, own in self.nodes.families(self.graph)]
        # The context is one vector, whose parts may be related in any way.
        pairs = [*self.nodes.confounded(self.graph), *pairwise(self.nodes.context)]
        return Confounding.of(parents, pairs)

    @property
    def has_vectors(self) -> bool:
        """Whether some noises are reordered and tested together."""
        return bool(self.graph.latent or self.nodes.context)

    @cached_property
    def changes(self) -> dict[Hashable, list[Hashable]]:
        return self.nodes.targets(self.graph)

    @property
    def variables(self) -> list[Points]:
        """The residuals that are tested, in canonical order."""
        return [self.fits.fitted(family).variable for family in self.families]

    def edited(self, graph: Dag) -> "StructuralModel":
        """The model of another DAG, which shares the fits that the two have in common."""
        return StructuralModel(graph, self.fits)

    def within(self, groups: Grouping | None) -> "StructuralModel":
        """The model in which each of `groups` has a level of its own in every node."""
        return self if groups is None else StructuralModel(self.graph, self.fits.within(groups))

    @cached_property
    def penalised_loss(self) -> float:
        """Minus the log likelihood, plus a penalty for each degree of freedom and each edge."""
        mechanisms = [self.fits.fitted(family).mechanism for family in self.families]
        per_edge = math.log(len(self.nodes.rows))
        fit = sum(each.dof - each.log_likelihood for each in mechanisms)
        return fit + per_edge * sum(len(own) for _, own in self.nodes.families(self.graph))
