"""Background knowledge: edges that must or must not be there, and an order of tiers."""

import os
import tomllib
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from copy import copy
from itertools import chain, filterfalse, permutations
from typing import Any

from causalanm.errors import InputError, check_among, did_you_mean, listing
from causalanm.graphs.dag import Dag, Edge, GraphLike, listed_graph
from causalanm.graphs.formats import tetrad_knowledge
from causalanm.graphs.formats.arrow_text import write_path
from causalanm.graphs.formats.listing import common_cause
from causalanm.graphs.formats.reading import read_text
from causalanm.graphs.lags import Lags

_KEYS = ("required", "forbidden", "tiers", "exogenous")


def _edges(kind: str, given: GraphLike) -> tuple[Edge, ...]:
    if isinstance(given, list | tuple) and all(isinstance(each, str) for each in given):
        given = "\n".join(given)
    graph = listed_graph(given)
    if isinstance(given, str) and (lone := set(graph.nodes).difference(*graph.edges)):
        raise InputError(f"Write the {kind} edges as in 'a -> b': {listing(lone)} is in no edge.")
    return graph.edges


def _names(given: Iterable[Hashable]) -> tuple[Hashable, ...]:
    try:
        return tuple(dict.fromkeys([given] if isinstance(given, str | int) else given))
    except TypeError:
        raise InputError("exogenous must be a list of names, as in ['dose', 'arm'].") from None


class Knowledge:
    """What is known before seeing the data, by column name.

    Parameters
    ----------
    required, forbidden : (cause, effect) pairs, or text such as "a -> b; b -> c"
    tiers : list of lists of names
        Earliest first. No edge leads from a later tier to an earlier one; other nodes are free.
    exogenous : list of names
        Nothing causes these: they were randomised, or set by design.

    Examples
    --------
    >>> known = Knowledge(forbidden="dose -> response", tiers=[["age"], ["dose", "response"]])
    >>> known.allows(("age", "dose")), known.allows(("dose", "age"))
    (True, False)
    """

    def __init__(
        self,
        required: GraphLike = (),
        forbidden: GraphLike = (),
        tiers: Iterable[Iterable[Hashable]] = (),
        exogenous: Iterable[Hashable] = (),
    ) -> None:
        self.exogenous = _names(exogenous)
        self.required, self.forbidden = _edges("required", required), _edges("forbidden", forbidden)
        try:
            self.tiers = tuple((t,) if isinstance(t, str | int) else tuple(t) for t in tiers)
            places = Counter(name for tier in self.tiers for name in set(tier))
        except TypeError:
            places = Counter()
        if isinstance(tiers, str) or (tiers and not places):
            raise InputError("tiers must be a list of lists of names, as in [['a'], ['b', 'c']].")
        if repeated := [name for name, count in places.items() if count > 1]:
            raise InputError(f"{listing(repeated)} is in more than one tier. Keep it in one.")
        self._tier = {name: number for number, tier in enumerate(self.tiers) for name in tier}
        self._forbidden = set(self.forbidden)
        self._sources: dict[Hashable, Hashable] = {}
        for edge in self.required:
            if not self.allows(edge):
                why = "also forbidden" if edge in self._forbidden else "against the tiers"
                why = "leads into an exogenous column" if edge[1] in self.exogenous else why
                raise InputError(f"The edge {write_path(edge)} is required, but {why}. Drop one.")
        Dag((), self.required).causal_order()

    @classmethod
    def read(cls, path: str | os.PathLike[str], *, encoding: str = "utf-8-sig") -> "Knowledge":
        """Read a TOML file with any of the four arguments as its keys, or Tetrad's knowledge."""
        if tetrad_knowledge.recognises(text := read_text(path, encoding)):
            return cls(**tetrad_knowledge.parse(text))
        try:
            content: dict[str, Any] = tomllib.loads(text)
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise InputError(
                f'{os.fspath(path)} is not TOML with lines such as required = "a -> b": {error}.'
            ) from None
        for key in content:
            check_among(f"A key in {os.fspath(path)}", key, _KEYS)
        return cls(**content)

    def comes_later(self, node: Hashable, other: Hashable) -> bool:
        """Whether both are in tiers, and `node` in the later one."""
        return self._tier.get(node, -1) > self._tier.get(other, len(self.tiers))

    def allows(self, edge: Edge) -> bool:
        """Whether a DAG may have this edge."""
        caused = edge[1] in self.exogenous and self._sources.get(edge[0]) != edge[1]
        backwards = edge[1] in self._sources or self.comes_later(*edge)
        barred = edge in self._forbidden or caused or backwards
        return edge[0] != edge[1] and not barred

    def allows_turning(self, edge: Edge) -> bool:
        return edge not in self.required and self.allows(edge[::-1])

    def allows_hidden(self, pair: Edge) -> bool:
        """Nothing unmeasured drives an exogenous column, though a design may tie two together."""
        alike = (pair[0] in self.exogenous) == (pair[1] in self.exogenous)
        return alike and self._sources.keys().isdisjoint(pair)

    def in_time(self, lags: Lags) -> "Knowledge":
        """Nothing causes one of `lags`, and an exogenous column may follow its own past."""
        known = copy(self)
        known._sources = {name: lag.column for name, lag in lags.items()}
        return known

    def _faults(self, edges: Collection[Edge], confounded: Iterable[Edge]) -> Iterator[str]:
        yield from (f"has {write_path(edge)}" for edge in edges if not self.allows(edge))
        yield from (f"lacks {write_path(edge)}" for edge in self.required if edge not in edges)
        yield from (f"has {common_cause(p)}" for p in confounded if not self.allows_hidden(p))

    def admits(self, edges: Collection[Edge], confounded: Iterable[Edge] = ()) -> bool:
        """Whether a DAG with these edges, and these pairs with a hidden cause, agrees with it."""
        return not any(self._faults(edges, confounded))

    def check(self, edges: Collection[Edge], confounded: Iterable[Edge] = ()) -> None:
        """Refuse a DAG that it does not admit."""
        for fault in self._faults(edges, confounded):
            raise InputError(f"The DAG {fault}, against the knowledge. Change one of the two.")

    def among(self, nodes: Collection[Hashable]) -> "Knowledge":
        """Without the required edges that a DAG on `nodes` cannot have."""
        required = [edge for edge in self.required if all(end in nodes for end in edge)]
        return Knowledge(required, self.forbidden, self.tiers, self.exogenous)

    def optional_edges(self, nodes: Iterable[Hashable]) -> Iterator[Edge]:
        """The edges among `nodes` that a DAG may have, but need not."""
        return filter(
            self.allows, filterfalse(set(self.required).__contains__, permutations(nodes, 2))
        )

    def names(self) -> list[Hashable]:
        """Every name that the knowledge mentions."""
        lists = (*self.required, *self.forbidden, *self.tiers, self.exogenous)
        return list(dict.fromkeys(chain.from_iterable(lists)))

    def renamed(self, rename: Callable[[Hashable], Hashable]) -> "Knowledge":
        def each(lists: Iterable[Iterable[Hashable]]) -> list[tuple[Hashable, ...]]:
            return [tuple(map(rename, names)) for names in lists]

        known = Knowledge(
            each(self.required), each(self.forbidden), each(self.tiers), map(rename, self.exogenous)
        )
        known._sources = {rename(lag): rename(column) for lag, column in self._sources.items()}
        return known

    def __repr__(self) -> str:
        return f"Knowledge({', '.join(f'{key}={getattr(self, key)}' for key in _KEYS)})"


def knowledge_about(knowledge: Knowledge | None, nodes: Collection[Hashable]) -> Knowledge:
    """The `knowledge` option, checked against `nodes`. Text spells the node 0 as "0"."""
    if knowledge is not None and not isinstance(knowledge, Knowledge):
        raise InputError("knowledge must be a Knowledge, as in Knowledge(required='a -> b').")
    known, by_spelling = knowledge or Knowledge(), {str(node): node for node in nodes}
    present, renames = set(nodes), {}
    for name in known.names():
        if str(name) not in by_spelling:
            raise InputError(
                f"The knowledge names {name!r}, which is not among the variables "
                f"{listing(nodes)}.{did_you_mean(name, nodes)}"
            )
        if name not in present:
            renames[name] = by_spelling[str(name)]
    return known.renamed(lambda name: renames.get(name, name)) if renames else known
