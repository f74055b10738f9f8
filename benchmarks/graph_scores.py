"""How a graph that was found compares with the true one."""

from typing import NamedTuple

from causalanm import structural_hamming_distance


class Tally(NamedTuple):
    """The last three count edges between truly adjacent nodes."""

    f1: float
    leaning_f1: float
    wrong: int
    adjacent: int
    settled: int
    backwards: int


def f1(edges, truth):
    """An edge that is listed both ways round is undecided, and half right on a true adjacency."""
    edges = set(edges)
    right = sum(0.5 if edge[::-1] in edges else 1 for edge in edges if edge in truth.edges)
    return 2 * right / (len(set(map(frozenset, edges))) + len(truth.edges))


def tally(found, truth):
    edges = list(found.graph.edges)
    adjacent = [edge for edge in edges if edge in truth.edges or edge[::-1] in truth.edges]
    settled = [edge for edge in adjacent if edge not in found.undecided]
    return Tally(
        f1([*edges, *(edge[::-1] for edge in found.undecided)], truth),
        f1(edges, truth),
        structural_hamming_distance(truth, found.dag),
        len(adjacent),
        len(settled),
        sum(edge not in truth.edges for edge in settled),
    )


def wrong_edges(edges, truth):
    """For lists of edges. One that is listed both ways round is half wrong on a true adjacency."""
    edges, truth = set(edges), set(truth)
    halves = sum(edge in edges and edge[::-1] in edges for edge in truth)
    return len(set(map(frozenset, edges ^ truth))) - halves / 2


def overlap(found, truth):
    """Twice the common members of two collections, and the sum of their sizes: F1's two parts."""
    return 2 * len(set(found) & set(truth)), len(set(found)) + len(set(truth))
