"""Other packages' searches. Each returns a list of edges, or None if it is not installed."""

import io
import random
import warnings
from contextlib import redirect_stdout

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


def _causal_learn(data, search):
    """An undirected edge is listed both ways round."""
    if not installed("causallearn"):
        return None
    with warnings.catch_warnings(action="ignore"), redirect_stdout(io.StringIO()):
        return _edges(data, search(data.to_numpy(float)).graph == -1)


def ges(data):
    def search(values):
        from causallearn.search.ScoreBased.GES import ges

        return ges(values)["G"]

    return _causal_learn(data, search)


def boss(data):
    def search(values):
        from causallearn.search.PermutationBased.BOSS import boss

        random.seed(0)
        return boss(values, verbose=False)

    return _causal_learn(data, search)


def pc(data):
    def search(values):
        from causallearn.search.ConstraintBased.PC import pc

        test = "chisq" if data.nunique().max() <= 10 else "fisherz"
        return pc(values, 0.01, test, show_progress=False).G

    return _causal_learn(data, search)


def _if_small(method, most_cells):
    return lambda data: method(data) if len(data) * data.shape[1] ** 2 <= most_cells else None


PEERS = {"CAM": cam, "lingam RESIT": lingam_resit, "DirectLiNGAM": direct_lingam}
# Beyond these sizes CAM and GES take many minutes, and CAM's splines fail on discrete columns.
ON_PUBLIC_TABLES = {
    "BOSS": boss,
    "GES": _if_small(ges, 1_000_000),
    "PC": pc,
    "DirectLiNGAM": direct_lingam,
    "CAM": lambda data: _if_small(cam, 200_000)(data) if data.nunique().min() > 10 else None,
}


def _lagged_edges(data, found):
    """`found` has (cause, effect, lag) by position."""
    names = data.columns
    return [(f"{names[i]}[t-{lag}]" if lag else names[i], names[j]) for i, j, lag in found]


def pcmci_plus(data, lags, nonparametric=False):
    """At the level of 1%. An undecided edge is listed both ways round."""
    if not installed("tigramite"):
        return None
    from tigramite.data_processing import DataFrame
    from tigramite.pcmci import PCMCI

    if nonparametric:
        from tigramite.independence_tests.gpdc import GPDC as Test
    else:
        from tigramite.independence_tests.parcorr import ParCorr as Test

    with warnings.catch_warnings(action="ignore"), redirect_stdout(io.StringIO()):
        search = PCMCI(DataFrame(data.to_numpy()), Test())
        marks = search.run_pcmciplus(tau_max=lags, pc_alpha=0.01)["graph"]
    return _lagged_edges(data, np.argwhere(np.isin(marks, ["-->", "o-o", "x-x"])))


def var_lingam(data, lags):
    if not installed("lingam"):
        return None
    import lingam

    with warnings.catch_warnings(action="ignore"):
        matrices = lingam.VARLiNGAM(lags).fit(data.to_numpy()).adjacency_matrices_
    return _lagged_edges(data, np.argwhere(np.transpose(matrices, (2, 1, 0))))


def cam_uv(data):
    """The arrows, and the pairs with a hidden cause."""
    if not installed("lingam"):
        return None
    import lingam

    with warnings.catch_warnings(action="ignore"):
        matrix = lingam.CAMUV().fit(data.to_numpy()).adjacency_matrix_.T
    return _edges(data, np.nan_to_num(matrix)), _edges(data, np.triu(np.isnan(matrix)))


def fci(data):
    """The edges with one arrowhead, and those with two."""
    if not installed("causallearn"):
        return None
    from causallearn.search.ConstraintBased.FCI import fci

    with warnings.catch_warnings(action="ignore"), redirect_stdout(io.StringIO()):
        heads = fci(data.to_numpy(), alpha=0.01, show_progress=False)[0].graph.T == 1
    return _edges(data, heads & ~heads.T), _edges(data, np.triu(heads & heads.T))
