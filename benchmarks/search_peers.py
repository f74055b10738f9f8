"""Other packages' searches. Each returns a list of edges, or None if it is not installed."""

import warnings

import numpy as np

from benchmarks.peers import installed, r_output, r_seconds

_CAM = 'CAM(x, scoreName = "SEMGAM", pruning = TRUE)'


def _edges(data, matrix):
    """`matrix` has a row for each cause."""
    return [tuple(data.columns[list(edge)]) for edge in np.argwhere(matrix)]


def cam(data):
    cells = r_output(data, f"fit <- {_CAM}; cat('RESULT', t(as.matrix(fit$Adj)) * 1)", "CAM")
    return cells and _edges(data, np.reshape(cells, (data.shape[1], -1)))


def cam_seconds(data):
    return r_seconds(data, _CAM, "CAM")


class _FreshGam:
    """lingam refits one object on changing columns, which a LinearGAM cannot do."""

    def fit(self, x, y):
        import pygam

        self._gam = pygam.LinearGAM().fit(x, y)
        return self

    def predict(self, x):
        return self._gam.predict(x)


def _lingam(data, make):
    if not installed("lingam"):
        return None
    import lingam

    with warnings.catch_warnings(action="ignore"):
        return _edges(data, make(lingam).fit(data.to_numpy()).adjacency_matrix_.T)


def lingam_resit(data):
    return _lingam(data, lambda lingam: lingam.RESIT(_FreshGam()))


def direct_lingam(data):
    return _lingam(data, lambda lingam: lingam.DirectLiNGAM())


def ges(data):
    """causal-learn's GES, with its undirected edges turned into one DAG of their class."""
    if not installed("causallearn"):
        return None
    from causallearn.search.ScoreBased.GES import ges
    from causallearn.utils.PDAG2DAG import pdag2dag

    return _edges(data, pdag2dag(ges(data.to_numpy())["G"]).graph == -1)


PEERS = {"CAM": cam, "lingam RESIT": lingam_resit, "DirectLiNGAM": direct_lingam}
