"""What one would write with NumPy and pyGAM alone: the baseline where no package does the job."""

from itertools import combinations, product

import networkx as nx
import numpy as np
import pygam
from scipy.stats import rankdata

from benchmarks.peers import seconds


def gram(x):
    squared = np.subtract.outer(x, x) ** 2.0
    return np.exp(-squared / np.median(squared[squared > 0]))


def dhsic(grams):
    grams = np.asarray(grams)
    means = grams.mean(axis=2)
    return grams.prod(axis=0).mean() + means.mean(axis=1).prod() - 2 * means.prod(axis=0).mean()


def measure(data, ranked=False):
    return dhsic([gram(rankdata(x) if ranked else x) for x in data.T])


def kendall(data):
    return np.all([np.less.outer(x, x) for x in data.T], axis=0).mean()


def _shuffled(grams):
    orders = (np.random.default_rng().permutation(len(each)) for each in grams)
    return [each[np.ix_(order, order)] for each, order in zip(grams, orders, strict=True)]


def permutation_seconds(data, statistic=dhsic):
    """999 permutations, scaled from three."""
    grams = [gram(x) for x in data.T]
    return 999 * seconds(lambda: statistic(_shuffled(grams)), 3)


def pairwise(grams):
    return [dhsic([np.prod(grams[:stop], axis=0), grams[stop]]) for stop in range(1, len(grams))]


def pairs_and_triples(grams):
    return [dhsic(subset) for size in (2, 3) for subset in combinations(grams, size)]


def verify_seconds(data, edges, regressor=pygam.LinearGAM):
    """999 resamples with one fit of each node and one statistic apiece, scaled from three."""

    def resample():
        residuals = data.copy()
        for node in {effect for _, effect in edges}:
            x = data[:, [cause for cause, effect in edges if effect == node]]
            residuals[:, node] -= regressor().fit(x, data[:, node]).predict(x)
        return measure(residuals)

    return 999 * seconds(resample, 3)


def enumerate_dags(d):
    pairs = list(combinations(range(d), 2))
    for states in product((0, 1, -1), repeat=len(pairs)):
        graph = nx.DiGraph(
            pair[::state] for pair, state in zip(pairs, states, strict=True) if state
        )
        if nx.is_directed_acyclic_graph(graph):
            yield graph
