"""The textbook definitions, slow and obvious, against which the fast paths are tested."""

import numpy as np


def distances(x):
    x = np.reshape(x, (len(x), -1))
    return np.sqrt(((x[:, None] - x[None]) ** 2).sum(axis=-1))


def median_bandwidth(x):
    pairs = np.sort(distances(x)[np.triu_indices(len(x), 1)])
    if pairs[len(pairs) // 2] == 0:
        pairs = pairs[pairs > 0]
    return pairs[len(pairs) // 2] / np.sqrt(2)


def gram(x, bandwidth=None):
    return np.exp(-((distances(x) / (bandwidth or median_bandwidth(x))) ** 2) / 2)


def discrete_gram(x):
    return np.equal.outer(x, x).astype(float)


def dhsic(grams):
    joint = np.prod(grams, axis=0).mean()
    marginal = np.prod([k.mean() for k in grams])
    mixed = np.prod([k.mean(axis=1) for k in grams], axis=0).mean()
    return joint + marginal - 2 * mixed


def reordered(k, order):
    return k[np.ix_(order, order)]


def centred(k):
    return k - k.mean(axis=0) - k.mean(axis=1, keepdims=True) + k.mean()
