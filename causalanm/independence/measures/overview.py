"""Every measure of dependence on one table, side by side."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from causalanm.errors import InputError
from causalanm.independence.kernels.options import prepare
from causalanm.independence.measures import concordance
from causalanm.independence.measures.kernel_measures import (
    cgkdm_normal,
    cgkdm_of,
    copula_mmd_of,
    dhsic_of,
)
from causalanm.independence.statistics.copula import BANDWIDTHS, Ranks, Sigma
from causalanm.reporting.blocks import Block, Page
from causalanm.reporting.independence import measures_report
from causalanm.reporting.result import Result
from causalanm.resampling.plan import Seed, generator
from causalanm.tables.columns import Data, Table


@dataclass(frozen=True, repr=False)
class DependenceMeasures(Result):
    """Outcome of `dependence_measures`. `notes` says why any measure is left out."""

    values: Mapping[str, float]
    notes: tuple[str, ...]
    variables: tuple[Hashable, ...]
    n_rows: int

    def to_frame(self) -> pd.DataFrame:
        """A row per measure."""
        return pd.DataFrame(self.values.items(), columns=["measure", "value"])

    def to_dict(self) -> dict[str, Any]:
        """The result as plain values that strict JSON can hold."""
        return {"values": dict(self.values), "notes": list(self.notes)}

    def blocks(self) -> list[Block]:
        return measures_report(self)

    def page(self) -> Page:
        from causalanm.reporting.pages import measures_page

        return measures_page(self)


def _if_normal(ranks: Ranks, sigma: Sigma) -> float:
    """What `cgkdm` would be under the normal copula with the data's rank correlations."""
    from scipy.special import ndtri

    scores = ndtri(ranks.scaled - 0.5 / ranks.n)
    return cgkdm_normal(np.corrcoef(scores), sigma=sigma, rough=True)


def dependence_measures(
    data: Data, *, sigma: Sigma | None = None, missing: str = "error", rng: Seed = None
) -> DependenceMeasures:
    """dHSIC, the copula measures and the classical rank measures of `data`.

    Parameters
    ----------
    data : DataFrame, 2-D array, mapping of name to column, or list of columns
        Observations in rows, as in `independence_test`.
    sigma : "small", "large" or float, optional
        The bandwidth of the copula measures, as in `cgkdm`. By default they come at both.
    missing : {"error", "drop"}, default "error"
        As in `independence_test`.
    rng : Generator or int, optional
        Source of the uniform points of the type U and B estimators.

    Returns
    -------
    DependenceMeasures
        `values` maps each measure's name to its value, and `notes` says why any is left out.

    Raises
    ------
    InputError
        If a column cannot be used, or the rows are too few or too many.

    See Also
    --------
    dhsic : The kernel measure on the values themselves.
    cgkdm : The kernel measure on ranks.
    copula_mmd : Estimates that compare the ranks with uniform points.
    independence_test : The general test of joint independence.

    References
    ----------
    .. [1] Pfister, Bühlmann, Schölkopf and Peters (2018). Kernel-based tests for joint
       independence. JRSS B 80.
    .. [2] Roy, Goswami and Murthy. Multivariate dependency measure based on copula and Gaussian
       kernel.
    .. [3] Póczos, Ghahramani and Schneider (2012). Copula-based kernel dependency measures. ICML.

    Examples
    --------
    >>> measures = dependence_measures([range(50), range(50)], sigma="small", rng=0)
    >>> round(measures.values["CGKDM, sigma small"], 3)
    1.0
    """
    stream, prepared = generator(rng), prepare(Table(data, missing), "auto", None)
    measures: dict[str, Callable[[Ranks], float]] = {}
    for width in BANDWIDTHS if sigma is None else [sigma]:
        measures[f"CGKDM, sigma {width}"] = partial(cgkdm_of, sigma=width)
        measures[f"CGKDM of a normal copula, sigma {width}"] = partial(_if_normal, sigma=width)
        for kind in "UB":
            measures[f"type {kind}, normalised, sigma {width}"] = partial(
                copula_mmd_of, estimator=kind, sigma=width, stream=stream
            )
    measures |= {
        "Spearman's rho 1": partial(concordance.spearman, kind=1),
        "Spearman's rho 2": partial(concordance.spearman, kind=2),
        concordance.KENDALL: concordance.kendall,
        "Blomqvist's beta": concordance.blomqvist,
        concordance.HOEFFDING: concordance.hoeffding,
    }
    values, notes = {"dHSIC": dhsic_of(prepared.canonical)}, list(prepared.notes)
    names, n_rows = tuple(each.name for each in prepared.as_given), prepared.as_given[0].n
    try:
        ranks = Ranks(prepared.canonical)
    except InputError as obstacle:
        return DependenceMeasures(values, (*notes, str(obstacle)), names, n_rows)
    for name, measure in measures.items():
        try:
            values[name] = measure(ranks)
        except InputError as obstacle:
            notes.append(str(obstacle))
    return DependenceMeasures(values, tuple(dict.fromkeys(notes)), names, n_rows)
