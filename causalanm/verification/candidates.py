"""The DAGs that a user puts up for a test, and the limits on their number."""

import re
from collections.abc import Collection, Hashable, Iterable
from operator import length_hint

from causalanm.compute.limits import (
    check_variables,
)
from causalanm.errors import InputError
from causalanm.graphs.dag import Dag, GraphLike, as_dag
from causalanm.graphs.enumeration import (
    Enumeration,
    all_dags,
    count_admitted,
    count_dags,
    describe_count,
)
from causalanm.graphs.formats.names import in_quotes, quote
from causalanm.graphs.knowledge import Knowledge, knowledge_about
from causalanm.graphs.lags import Lag
from causalanm.graphs.separation import latent_projection
from causalanm.spelling import spelled
from causalanm.tables.columns import Table

# As many as five variables have.
MOST_DAGS = count_dags(5)
# The DAGs in a list, and the nodes and edges of all DAGs together.
MOST_LISTED_DAGS, MOST_PARTS = 500_000, 10_000_000


def dag_on(table: Table, dag: GraphLike) -> Dag:
    """`dag`, whose nodes must be columns of `table` or their lags, unless they are latent."""

    def column(name: Hashable) -> Hashable:
        try:
            return table.node(name)
        except InputError as error:
            if "cannot also be a variable" in str(error):
                raise
            if re.search(r"[\[(]\s*t\b", str(name)):
                raise InputError(f"{error} Write an earlier value as in x[t-1] -> y.") from None
            mark = f"latent {in_quotes(str(name).removeprefix('latent '))}"
            raise InputError(
                f"{error} If it was not measured, mark it so, in arrow text by {mark}."
            ) from None

    graph = as_dag(dag, column, hidden=True)
    lags = table.lags_among(graph.observed)
    for _, effect in (edge for edge in graph.edges if edge[1] in lags):
        raise InputError(
            f"An arrow leads into {quote(effect)}, which lies in the past. Write each effect at "
            "the present time and its causes before it, as in x[t-1] -> y."
        )
    if lags and len(lags) == len(graph.observed):
        raise InputError("The graph has only earlier values. Add an effect, as in x[t-1] -> y.")
    return graph


def knowledge_on(table: Table, knowledge: Knowledge | None) -> Knowledge:
    """The `knowledge` option, which may name lags too."""
    mentioned = knowledge.names() if isinstance(knowledge, Knowledge) else ()
    lags = {name: table.node(name) for name in mentioned if Lag.spelled(name)}
    if knowledge and lags:
        knowledge = knowledge.renamed(lambda name: lags.get(name, name))
    return knowledge_about(knowledge, [*table.names, *lags.values()])


def _check_parts(n_parts: int) -> None:
    if n_parts > MOST_PARTS:
        raise InputError(
            f"The DAGs are over the limit of {MOST_PARTS:,} nodes and edges in all. Rank fewer "
            "DAGs, or use fewer columns."
        )


def _admitted(names: tuple[Hashable, ...], known: Knowledge, has_knowledge: bool) -> list[Dag]:
    d = len(names)
    if has_knowledge:
        check_variables(d)
        count = count_admitted(names, known, MOST_DAGS)
    else:
        # Six variables already have too many.
        count = count_dags(min(d, 6))
    if count > MOST_DAGS:
        left = f", and the knowledge leaves over {MOST_DAGS:,}" if has_knowledge else ""
        ways_out = spelled(
            python="choose at most 5 columns, add knowledge, or list the DAGs to compare in dags",
            command="choose at most 5 columns (--columns), add knowledge (--tier, --forbid), or "
            "list the DAGs to compare (--dag once for each)",
        )
        raise InputError(
            f"{d} variables have {describe_count(d)} DAGs{left}, too many to rank. Search with "
            f"discover, {ways_out}."
        )
    _check_parts(count * (d + len(known.required)))
    return list(all_dags(names, known))


def _listed(dags: Iterable[GraphLike]) -> Collection[GraphLike]:
    """The DAGs as they were given. An iterator may be endless, so it gets the lower limit."""
    if isinstance(dags, str) or hasattr(dags, "is_directed") or not isinstance(dags, Iterable):
        raise InputError("dags must be a list of DAGs. To test a single one, use verify_dag.")
    if isinstance(dags, Collection):
        if len(dags) > MOST_LISTED_DAGS:
            raise InputError(
                f"{len(dags):,} DAGs are over the limit of {MOST_LISTED_DAGS:,}. List fewer, or "
                "search with discover."
            )
        return dags
    too_many = InputError(
        f"dags yields more than {MOST_DAGS:,} DAGs, too many to rank from an iterator. Search with "
        f"discover, or pass a list of at most {MOST_LISTED_DAGS:,}."
    )
    if isinstance(dags, Enumeration) and dags.has_more_than(MOST_DAGS):
        raise too_many
    listed, n_parts = [], 0
    for dag in dags:
        listed.append(dag)
        if len(listed) > MOST_DAGS:
            raise too_many
        _check_parts(n_parts := n_parts + length_hint(dag))
    return listed


def candidates_for(
    table: Table, dags: Iterable[GraphLike] | None, knowledge: Knowledge | None
) -> list[Dag]:
    known = knowledge_on(table, knowledge)
    if dags is None:
        return _admitted(tuple(table.names), known.among(table.names), knowledge is not None)
    candidates, used, n_edges = [], set[Hashable](), 0
    listed = _listed(dags)
    for each in listed:
        candidates.append(dag := dag_on(table, each))
        used.update(dag.observed)
        n_edges += len(dag.edges)
        # Each DAG is tested on the nodes that any of them names.
        _check_parts(len(listed) * len(used) + n_edges)
    if not candidates:
        raise InputError("dags is empty. List some DAGs, or leave it out to rank all of them.")
    for name in (used or set(table.names)).intersection(n for d in candidates for n in d.latent):
        raise InputError(
            f"{name!r} is latent in one DAG and a column of the ranking. All DAGs are tested on "
            "the same columns, so give the latent node another name."
        )
    known = known.in_time(table.lags_among(used))
    admitted = [dag for dag in candidates if known.admits(*latent_projection(dag))]
    if not admitted:
        raise InputError("The knowledge rules out every one of the DAGs. Drop some of it.")
    return admitted
