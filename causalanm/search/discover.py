"""The public searches."""

from typing import Any

from causalanm.graphs.knowledge import Knowledge
from causalanm.resampling.plan import Plan, Seed
from causalanm.search.discovery import Discovery
from causalanm.search.running import Request, run
from causalanm.tables.columns import Data, Groups, Labels, Table
from causalanm.tables.environments import Targets
from causalanm.verification.options import Options


def discover(
    data: Data,
    *,
    knowledge: Knowledge | None = None,
    environments: Labels = None,
    targets: Targets = None,
    lags: int = 0,
    hidden: bool = False,
    verify: bool = True,
    stability: int = 0,
    test: str = "auto",
    null: str = "refit",
    regressor: Any = None,
    noise: str = "auto",
    missing: str = "error",
    rows: str = "auto",
    groups: Groups = None,
    time: Labels = None,
    n_resamples: int = 999,
    alpha: float = 0.05,
    rng: Seed = None,
    workers: int = -1,
    progress: bool = False,
) -> Discovery:
    """Find the DAG with the highest likelihood, after penalties for its complexity.

    Up to 15 variables, the best order is found exactly; beyond, by local search.

    Parameters
    ----------
    data : DataFrame, 2-D array or mapping of name to column
        Observations in rows. Every column is a node, and there may be up to 300.
    knowledge : Knowledge, optional
        Edges that must or must not be there. Write a lagged one as `x[t-1] -> y`.
    environments : column name or labels, optional
        The condition, site or batch of each row. Most mechanisms are taken to stay the same in all,
        which settles the edges beside those that do not.
    targets : mapping of environment to column or columns, optional
        What each environment is known to act on. Any further targets are found.
    lags : int, default 0
        Take the rows as a series, in which a cause may lie up to this many rows back.
    hidden : bool, default False
        Whether to report a pair that no arrow explains as `a <-> b`, a hidden common cause.
    verify : bool, default True
        Whether to test the DAG that is found. `verify_dag`'s options apply to that test.
    stability : int, default 0
        Search this many random halves of the rows too, and report how often each edge is found.
    noise : {"auto", "additive", "location-scale"}, default "auto"
        "auto" gives each node the simplest family that fits (additive, a monotone transformation,
        changing spread, interactions, or several of these). With either of the other two, a
        named `regressor` or `null="residuals"`, the search is additive, and the final test uses
        the model that was named.
    test, null, regressor, missing, rows, groups, time, n_resamples, alpha, rng, workers, progress
        As in `verify_dag`.

    Returns
    -------
    Discovery
        `dag`, `order`, `undecided`, `targets`, `confounded`, `summary`, `verification`,
        `to_frame()` and `plot()`.

    Raises
    ------
    InputError
        If the variables are too many to search, `knowledge` names what is not a column, a column
        cannot be used, or an option is not valid.

    See Also
    --------
    resit : Search by independence tests.
    rank_dags : Test and rank many DAGs.
    verify_dag : Test one DAG.
    Knowledge : Edges that must or must not be there.

    References
    ----------
    .. [1] Vasicek (1976). A test for normality based on sample entropy. JRSS B 38.
    .. [2] Silander and Myllymäki (2006). A simple approach for finding the globally optimal
       Bayesian network structure. UAI.

    Examples
    --------
    >>> from causalanm.datasets import simulate
    >>> data = simulate("rain -> soil -> crop; rain -> weeds", 500, rng=0)
    >>> sorted(discover(data, verify=False).dag.edges)
    [('rain', 'soil'), ('rain', 'weeds'), ('soil', 'crop')]
    """
    plan, table = (
        Plan.checked(n_resamples, alpha, rng, workers),
        Table(data, missing, groups, time, environments, targets),
    )
    options = Options(test, null, regressor, noise, rows, plan)
    return run(
        table, options, knowledge, Request("discover", verify, stability, progress, lags, hidden)
    )


def resit(
    data: Data,
    *,
    knowledge: Knowledge | None = None,
    verify: bool = True,
    stability: int = 0,
    test: str = "auto",
    null: str = "refit",
    regressor: Any = None,
    noise: str = "auto",
    missing: str = "error",
    rows: str = "auto",
    groups: Groups = None,
    time: Labels = None,
    n_resamples: int = 999,
    alpha: float = 0.05,
    rng: Seed = None,
    workers: int = -1,
    progress: bool = False,
) -> Discovery:
    """Find a DAG by regression with subsequent independence test.

    `discover` makes fewer errors. Here `regressor`, `noise` and `alpha` apply to the search as well
    as to the test of its result.

    Parameters
    ----------
    data : DataFrame, 2-D array or mapping of name to column
        Observations in rows. Every column is a node, and there may be up to 50.
    knowledge, verify, stability
        As in `discover`.
    noise : {"auto", "additive", "location-scale"}, default "auto"
        "auto" gives each node the simplest family that fits (additive, a monotone transformation,
        changing spread, interactions, or several of these). The other two assert that model for
        every node, and so does naming a `regressor` or `null="residuals"`.
    test, null, regressor, missing, rows, groups, time, n_resamples, alpha, rng, workers, progress
        As in `verify_dag`.

    Returns
    -------
    Discovery
        `dag`, `order`, `undecided`, `verification`, `to_frame()` and `plot()`.

    Raises
    ------
    InputError
        If the variables are too many to search, `knowledge` names what is not a column, a column
        cannot be used, or an option is not valid.

    See Also
    --------
    discover : Search for the DAG by its score.
    verify_dag : Test one DAG.

    References
    ----------
    .. [1] Peters, Mooij, Janzing and Schölkopf (2014). Causal discovery with continuous additive
       noise models. JMLR 15.

    Examples
    --------
    >>> import numpy as np
    >>> x, noise = np.random.default_rng(0).uniform(-1, 1, size=(2, 300))
    >>> list(resit({"x": x, "y": x**2 + noise / 4}, verify=False, rng=0).dag.edges)
    [('x', 'y')]
    """
    plan, table = Plan.checked(n_resamples, alpha, rng, workers), Table(data, missing, groups, time)
    options = Options(test, null, regressor, noise, rows, plan)
    return run(table, options, knowledge, Request("resit", verify, stability, progress))
