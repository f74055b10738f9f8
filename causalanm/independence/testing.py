"""The public tests of independence."""

from collections.abc import Sequence
from functools import partial

from causalanm.compute.limits import check_blocks, check_draws
from causalanm.compute.progress import progress_bar
from causalanm.compute.threads import serial_blas
from causalanm.errors import InputError, check_choice
from causalanm.independence.kernels.options import BandwidthOption, KernelOption, prepare
from causalanm.independence.kernels.variables import needs_permutation
from causalanm.independence.nulls.distributions import Gamma, NullDistribution
from causalanm.independence.nulls.methods import RESAMPLING, check_method, choose
from causalanm.independence.nulls.outcomes import InClosedForm, Outcome
from causalanm.independence.nulls.resampled import Reordering, pvalue_under, resample
from causalanm.independence.procedures import (
    MOST_VARIABLES_FOR_DHSIC,
    TESTS,
    Procedure,
    copula_bandwidths,
    procedure,
    resolve_test,
)
from causalanm.independence.results import IndependenceResult, Step
from causalanm.independence.statistics.copula import Sigma, limit_moments, rankable
from causalanm.independence.statistics.dhsic import Solvable
from causalanm.reporting.notes import lag_hint, many_variables
from causalanm.resampling.plan import Plan, Seed
from causalanm.resampling.schemes import BOOTSTRAPS
from causalanm.spelling import option
from causalanm.tables.columns import Data, Groups, Labels, Table


def _distributions(
    chosen: Procedure, method: str, sigma: Sigma | None
) -> Sequence[NullDistribution]:
    if method == "asymptotic":
        d = len(chosen.parts[0].variables)
        return [Gamma(*limit_moments(d, width)) for width in copula_bandwidths(sigma, d)]
    return [part.null_distribution(method) for part in chosen.parts if isinstance(part, Solvable)]


def independence_test(
    data: Data,
    *,
    test: str = "auto",
    method: str = "auto",
    n_resamples: int = 999,
    alpha: float = 0.05,
    kernel: KernelOption = "auto",
    bandwidth: BandwidthOption = None,
    sigma: Sigma | None = None,
    missing: str = "error",
    rows: str = "auto",
    groups: Groups = None,
    time: Labels = None,
    lags: int = 0,
    rng: Seed = None,
    workers: int = -1,
    progress: bool = False,
) -> IndependenceResult:
    """Test whether the variables in `data` are jointly independent.

    Parameters
    ----------
    data : DataFrame, 2-D array, mapping of name to column, or list of columns
        Observations in rows. In a mapping or a list, a 2-D array is one
        vector-valued variable.
    test : {"auto", "dhsic", "pairwise", "cgkdm"}, default "auto"
        "auto" is dHSIC on up to four variables. On more, where dHSIC alone goes blind, it combines
        dHSIC at wider bandwidths with the largest HSIC of any pair.
    method : {"auto", "permutation", "bootstrap", "gamma", "eigenvalue"}, default "auto"
        How the null distribution is obtained; `cgkdm_test` has its own list. "auto" permutes up to
        5,000 rows, and then uses the eigenvalues. A method that would not hold its level on the
        data hands over to one that does, and the result's `method` and `notes` say so.
    n_resamples : int, default 999
        Draws from the null distribution, for the methods that resample.
    alpha : float, default 0.05
        Significance level.
    kernel : {"auto", "gaussian", "discrete", "precomputed"} or function, default "auto"
        One for all variables, a list, or a mapping by name. "auto" is discrete for text, boolean
        and categorical columns. A function takes two (n, n_coordinates) arrays and returns their
        Gram matrix. With "precomputed", the variable is its own Gram matrix.
    bandwidth : float, list or mapping, optional
        The Gaussian kernel's, in the variable's units. By default, the median rule's.
    sigma : "small", "large" or float, optional
        For "cgkdm" only; see `cgkdm_test`.
    missing : {"error", "drop"}, default "error"
        "drop" leaves out the rows with a missing value, and a note says how many.
    rows : {"auto", "independent", "series"}, default "auto"
        "series" shifts each variable in a circle, which keeps its own autocorrelation. "auto" runs
        both tests if two or more variables are autocorrelated, and is inconclusive if they differ.
    groups : column name or labels, optional
        The cluster or subject of each row. The test looks both between and within the groups.
        `rows` then describes the rows within a group, so "series" is a panel.
    time : column name or values, optional
        Dates or counts that put the rows in order, within each group. No lag bridges a gap.
    lags : int, default 0
        Take the rows as series, and look for links with a delay of up to this many rows too.
    rng : Generator or int, optional
        Source of the resamples. Pass a seed to repeat a result.
    workers : int, default -1
        Threads, or -1 for all cores. Does not affect the result.
    progress : bool, default False
        Whether to show a progress bar on standard error.

    Returns
    -------
    IndependenceResult
        Not rejecting means that no dependence was detected, which is weaker than independence.

    Raises
    ------
    InputError
        If a column cannot be used, the rows are too few or too many, or an option is not valid.

    See Also
    --------
    dhsic_test : The test by dHSIC.
    cgkdm_test : The test by the copula measure.
    pairwise_hsic_test : The pairwise comparator.
    dependent_subsets : Which of the variables are dependent.

    References
    ----------
    .. [1] Pfister, Bühlmann, Schölkopf and Peters (2018). Kernel-based tests for joint
       independence. JRSS B 80.
    .. [2] Pfister (2016). Joint independence testing. Master's thesis, ETH Zürich.

    Examples
    --------
    >>> import numpy as np
    >>> data = np.random.default_rng(0).normal(size=(150, 20))
    >>> data[:, 7] = data[:, 3] ** 2 + 0.5 * data[:, 7]
    >>> result = independence_test(data, rng=0)
    >>> result.rejected, result.strongest_pair
    (True, (3, 7))
    """
    check_choice("test", test, TESTS)
    check_method(test, method)
    copula = test == "cgkdm"
    if sigma is not None and not copula:
        raise InputError(
            f"{option('sigma')} belongs to the cgkdm test. The others take {option('bandwidth')}."
        )
    if copula and (bandwidth is not None or not isinstance(kernel, str) or kernel != "auto"):
        raise InputError(
            f"The cgkdm test has its own kernel on ranks. Set its bandwidth by {option('sigma')}."
        )
    if copula and lags:
        raise InputError(
            f"With {option('lags')} each variable is a vector of its last values, and the cgkdm "
            "test takes only single columns. Use the default test."
        )
    plan = Plan.checked(n_resamples, alpha, rng, workers)
    # Ranks need no bandwidth, so any will do for them.
    table = Table(data, missing, groups, time)
    if test == "pairwise":
        check_blocks(table.n_rows, len(table.names))
        check_draws(plan.n_resamples, len(table.names))
    prepared = prepare(
        table, kernel, 1.0 if copula else bandwidth, 4 if copula else None, screened=True, lags=lags
    )
    as_given, canonical = prepared.as_given, prepared.canonical
    row_plan = prepared.row_plan(rows, plan.alpha)
    d, names = len(as_given), tuple(variable.name for variable in as_given)
    # The comparator is defined on the variables in the order given.
    variables = as_given if test == "pairwise" else rankable(canonical) if copula else canonical
    if test == method == "auto" and needs_permutation(variables):
        method = "permutation"
    choice = choose(
        resolve_test(test, d), method, variables, plan.alpha, independent_rows=row_plan.independent
    )
    resampled = choice.method in RESAMPLING
    null = Reordering(variables, plan.seed)
    build = partial(
        procedure, test, engine=choice.engine, sigma=sigma, permuted=choice.method == "permutation"
    )
    outcome: Outcome
    with serial_blas(), progress_bar(progress and resampled, "Resampling") as advance:
        if resampled:
            schemes = (BOOTSTRAPS,) if choice.method == "bootstrap" else row_plan.schemes
            (outcome,) = resample(null, schemes, [build], plan, progress=advance)
        else:
            chosen = build(variables)
            outcome = InClosedForm(chosen, _distributions(chosen, choice.method, sigma))
        again = partial(pvalue_under, null, build, plan)
        verdict, row_notes = row_plan.judge(outcome, again, plan.alpha)
    pair = outcome.strongest_pair if verdict == "rejected" else None
    notes = [*prepared.notes, *row_notes, *choice.notes]
    if row_plan.in_time and not lags:
        notes.append(lag_hint())
    if test == "dhsic" and d > MOST_VARIABLES_FOR_DHSIC and verdict != "rejected":
        notes.append(many_variables(d))
    chosen, reported = outcome.procedure, outcome.reported
    return IndependenceResult(
        statistic=reported.value,
        pvalue=outcome.pvalue,
        verdict=verdict,
        notes=tuple(notes),
        test=chosen.name,
        alpha=plan.alpha,
        n_rows=null.n_rows,
        n_resamples=plan.n_resamples if resampled else 0,
        seed=plan.rng,
        variables=names,
        critical_value=outcome.critical_value(plan.alpha),
        method=choice.method,
        bandwidths=tuple(v.bandwidth or None for v in (reported.variables if copula else as_given)),
        null_distribution=outcome.null_distribution,
        steps=tuple(
            Step(label, part.value, pvalue)
            for label, part, (pvalue, _) in zip(
                chosen.labels, chosen.parts, outcome.standings, strict=True
            )
        ),
        strongest_pair=pair and tuple(name for name in names if name in pair),
    )


def dhsic_test(
    data: Data,
    *,
    method: str = "auto",
    n_resamples: int = 999,
    alpha: float = 0.05,
    kernel: KernelOption = "auto",
    bandwidth: BandwidthOption = None,
    missing: str = "error",
    rows: str = "auto",
    groups: Groups = None,
    time: Labels = None,
    lags: int = 0,
    rng: Seed = None,
    workers: int = -1,
    progress: bool = False,
) -> IndependenceResult:
    """Test whether the variables in `data` are jointly independent, by dHSIC alone.

    On more than four variables it can miss a dependent pair that `independence_test` finds.

    Parameters
    ----------
    data : DataFrame, 2-D array, mapping of name to column, or list of columns
        Observations in rows, as in `independence_test`.
    method, n_resamples, alpha, kernel, bandwidth, missing, rows, groups, rng, workers, progress
        As in `independence_test`.
    time, lags
        Series, as in `independence_test`.

    Returns
    -------
    IndependenceResult
        Not rejecting means that no dependence was detected, which is weaker than independence.

    Raises
    ------
    InputError
        If a column cannot be used, the rows are too few or too many, or an option is not valid.

    See Also
    --------
    independence_test : The general test of joint independence.
    dhsic : The kernel measure on the values themselves.

    References
    ----------
    .. [1] Pfister, Bühlmann, Schölkopf and Peters (2018). Kernel-based tests for joint
       independence. JRSS B 80.
    .. [2] Pfister (2016). Joint independence testing. Master's thesis, ETH Zürich.

    Examples
    --------
    Any two of these three signs are independent, yet they fix the third:

    >>> import numpy as np
    >>> x, y = np.random.default_rng(0).choice([-1.0, 1.0], size=(2, 200))
    >>> dhsic_test([x, y, x * y], rng=0).rejected
    True
    """
    return independence_test(
        data,
        test="dhsic",
        method=method,
        n_resamples=n_resamples,
        alpha=alpha,
        kernel=kernel,
        bandwidth=bandwidth,
        missing=missing,
        rows=rows,
        groups=groups,
        time=time,
        lags=lags,
        rng=rng,
        workers=workers,
        progress=progress,
    )


def pairwise_hsic_test(
    data: Data,
    *,
    method: str = "auto",
    n_resamples: int = 999,
    alpha: float = 0.05,
    kernel: KernelOption = "auto",
    bandwidth: BandwidthOption = None,
    missing: str = "error",
    rows: str = "auto",
    groups: Groups = None,
    time: Labels = None,
    lags: int = 0,
    rng: Seed = None,
    workers: int = -1,
    progress: bool = False,
) -> IndependenceResult:
    """Test each variable against those before it by HSIC, with Bonferroni's correction.

    By definition the outcome depends on the order of the variables.

    Parameters
    ----------
    data : DataFrame, 2-D array, mapping of name to column, or list of columns
        Observations in rows, as in `independence_test`.
    method, n_resamples, alpha, kernel, bandwidth, missing, rows, groups, rng, workers, progress
        As in `independence_test`.
    time, lags
        Series, as in `independence_test`.

    Returns
    -------
    IndependenceResult
        `steps` has each step's own p-value.

    Raises
    ------
    InputError
        If a column cannot be used, the rows are too few or too many, or an option is not valid.

    See Also
    --------
    independence_test : The general test of joint independence.
    dhsic_test : The test by dHSIC.

    References
    ----------
    .. [1] Pfister, Bühlmann, Schölkopf and Peters (2018). Kernel-based tests for joint
       independence. JRSS B 80.

    Examples
    --------
    >>> import numpy as np
    >>> x, y, z = np.random.default_rng(0).normal(size=(3, 200))
    >>> result = pairwise_hsic_test({"x": x, "y": y, "z": x**2 + z}, rng=0)
    >>> [(step.label, step.pvalue < 0.01) for step in result.steps]
    [('z against x, y', True), ('y against x', False)]
    """
    return independence_test(
        data,
        test="pairwise",
        method=method,
        n_resamples=n_resamples,
        alpha=alpha,
        kernel=kernel,
        bandwidth=bandwidth,
        missing=missing,
        rows=rows,
        groups=groups,
        time=time,
        lags=lags,
        rng=rng,
        workers=workers,
        progress=progress,
    )


def cgkdm_test(
    data: Data,
    *,
    method: str = "auto",
    sigma: Sigma | None = None,
    n_resamples: int = 999,
    alpha: float = 0.05,
    missing: str = "error",
    rows: str = "auto",
    groups: Groups = None,
    time: Labels = None,
    lags: int = 0,
    rng: Seed = None,
    workers: int = -1,
    progress: bool = False,
) -> IndependenceResult:
    """Test joint independence by the copula measure, which looks at ranks alone.

    Parameters
    ----------
    data : DataFrame, 2-D array, mapping of name to column, or list of columns
        Observations in rows. Each variable is one column that has an order.
    method : {"auto", "permutation", "gamma", "asymptotic"}, default "auto"
        Permutation, a gamma distribution with the exact moments, or one with the limit moments.
        "auto" takes them below 20 rows, up to 1,000 and above.
    sigma : "small", "large" or float, optional
        One bandwidth, as in `cgkdm`. By default the test combines the small and the large one, so
        that it sees both monotone and non-monotone dependence; `steps` has each.
    n_resamples, alpha, missing, rows, groups, rng, workers, progress
        As in `independence_test`.
    time, lags
        Series, as in `independence_test`.

    Returns
    -------
    IndependenceResult
        Not rejecting means that no dependence was detected, which is weaker than independence.

    Raises
    ------
    InputError
        If a variable has no ranks, and wherever `independence_test` raises it.

    See Also
    --------
    independence_test : The general test of joint independence.
    cgkdm : The kernel measure on ranks.

    References
    ----------
    .. [1] Roy, Goswami and Murthy. Multivariate dependency measure based on copula and Gaussian
       kernel.

    Examples
    --------
    >>> import numpy as np
    >>> x, noise = np.random.default_rng(0).uniform(-1, 1, size=(2, 150))
    >>> wave = np.cos(2 * np.pi * x) + noise / 2
    >>> cgkdm_test([x, wave]).rejected
    True
    """
    return independence_test(
        data,
        test="cgkdm",
        method=method,
        n_resamples=n_resamples,
        alpha=alpha,
        sigma=sigma,
        missing=missing,
        rows=rows,
        groups=groups,
        time=time,
        lags=lags,
        rng=rng,
        workers=workers,
        progress=progress,
    )
