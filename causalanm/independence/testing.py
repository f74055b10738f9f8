"""The public independence functions."""

from causalanm.compute.progress import progress_bar
from causalanm.compute.threads import serial_blas
from causalanm.errors import check_choice
from causalanm.independence.kernels import BandwidthOption, KernelOption, Variable, with_kernels
from causalanm.independence.procedures import (
    MOST_VARIABLES_FOR_DHSIC,
    TESTS,
    n_comparisons,
    procedure,
)
from causalanm.independence.results import IndependenceResult, Step
from causalanm.independence.statistics import DHSIC, Floats
from causalanm.resampling.plan import Plan, Seed, draw_in_batches
from causalanm.resampling.pvalues import count_pvalue, critical_value
from causalanm.resampling.streams import permutations
from causalanm.resampling.verdicts import verdict_of
from causalanm.tables.columns import Data, Table
from causalanm.tables.scaling import canonical_order

METHODS = ("auto", "permutation")


def _variables(
    data: Data, kernel: KernelOption, bandwidth: BandwidthOption
) -> tuple[list[Variable], list[Variable]]:
    """The variables in the user's order, and in canonical order."""
    table = Table(data)
    columns = table.columns(table.names, fewest_rows=2 * len(table.names))
    variables = with_kernels(columns, kernel, bandwidth)
    return variables, [variables[position] for position in canonical_order(columns)]


def dhsic(data: Data, *, kernel: KernelOption = "auto", bandwidth: BandwidthOption = None) -> float:
    """The V-estimate of dHSIC, which is zero in the population just under joint independence.

    The arguments are those of `independence_test`.

    Examples
    --------
    >>> x = [0.1, 0.9, -1.2, 0.4, 2.0, -0.6, 1.4, -0.3, 0.7, -1.8, 1.1, -0.9]
    >>> y = [0.3, 1.1, 1.2, -0.2, 3.5, 0.8, 1.5, -0.4, 0.2, 2.9, 1.6, 0.5]
    >>> round(dhsic([x, y]), 6)
    0.035254
    """
    statistic = DHSIC(_variables(data, kernel, bandwidth)[1])
    return statistic.value / statistic.n


def independence_test(
    data: Data,
    *,
    test: str = "auto",
    method: str = "auto",
    n_resamples: int = 999,
    alpha: float = 0.05,
    kernel: KernelOption = "auto",
    bandwidth: BandwidthOption = None,
    rng: Seed = None,
    workers: int = -1,
    progress: bool = False,
) -> IndependenceResult:
    """Test whether the variables in `data` are jointly independent.

    Parameters
    ----------
    data : DataFrame, 2-D array, mapping of name to column, or list of columns
        Independent observations in rows. In a mapping or a list, a 2-D array is one
        vector-valued variable.
    test : {"auto", "dhsic", "pairwise"}, default "auto"
        "auto" is dHSIC on up to four variables. On more, where dHSIC alone goes blind, it combines
        dHSIC at wider bandwidths with the largest HSIC of any pair.
    method : {"auto", "permutation"}, default "auto"
        How the null distribution is obtained.
    n_resamples : int, default 999
        Draws from the null distribution.
    alpha : float, default 0.05
        Significance level.
    kernel : {"auto", "gaussian", "discrete"}, default "auto"
        One for all variables, a list, or a mapping by name. "auto" is discrete for text, boolean
        and categorical columns.
    bandwidth : float, list or mapping, optional
        The Gaussian kernel's, in the variable's units. By default, the median rule's.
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
    check_choice("method", method, METHODS)
    plan = Plan.checked(n_resamples, alpha, rng, workers)
    as_given, canonical = _variables(data, kernel, bandwidth)
    d, n = len(as_given), len(as_given[0])
    plan.require_reach(n_comparisons(test, d))
    with serial_blas(), progress_bar(progress, "Resampling") as advance:
        # The comparator is defined on the variables in the order given.
        chosen = procedure(test, as_given if test == "pairwise" else canonical)

        def draw(batch: range) -> Floats:
            return chosen.excess(permutations(plan.seed, batch, range(d), n))

        excess = draw_in_batches(draw, range(plan.n_resamples), (d, n), plan.workers, advance)
    evidence = chosen.evidence(excess)
    null_distribution = evidence.statistic + excess[:, chosen.reported_part(excess)]
    verdict = verdict_of(evidence.pvalue, plan.alpha)
    names = tuple(variable.name for variable in as_given)
    pair = chosen.strongest_pair(excess) if verdict == "rejected" else None
    notes = []
    if test == "dhsic" and d > MOST_VARIABLES_FOR_DHSIC and verdict != "rejected":
        notes.append(
            f"On {d} variables dHSIC can miss even a strongly dependent pair. "
            "independence_test, with its default test, keeps its power."
        )
    return IndependenceResult(
        statistic=evidence.statistic,
        pvalue=evidence.pvalue,
        verdict=verdict,
        notes=tuple(notes),
        test=chosen.name,
        alpha=plan.alpha,
        n_rows=n,
        n_resamples=plan.n_resamples,
        variables=names,
        critical_value=None
        if chosen.name == "combined"
        else critical_value(null_distribution, plan.alpha / chosen.n_comparisons),
        method="permutation",
        bandwidths=tuple(variable.bandwidth or None for variable in as_given),
        null_distribution=null_distribution,
        steps=tuple(
            Step(part.label, part.value, count_pvalue(draws))
            for part, draws in zip(chosen.parts, excess.T, strict=True)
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
    rng: Seed = None,
    workers: int = -1,
    progress: bool = False,
) -> IndependenceResult:
    """The dHSIC test of Pfister et al., with the options and result of `independence_test`.

    Examples
    --------
    Any two of these three signs are independent, yet they fix the third:

    >>> import numpy as np
    >>> x, y = np.random.default_rng(0).choice([-1.0, 1.0], size=(2, 200))
    >>> dhsic_test([x, y, x * y], rng=0).rejected
    True
    """
    return independence_test(test="dhsic", **locals())


def pairwise_hsic_test(
    data: Data,
    *,
    method: str = "auto",
    n_resamples: int = 999,
    alpha: float = 0.05,
    kernel: KernelOption = "auto",
    bandwidth: BandwidthOption = None,
    rng: Seed = None,
    workers: int = -1,
    progress: bool = False,
) -> IndependenceResult:
    """Test each variable against those before it by HSIC, with Bonferroni's correction.

    The options and result are those of `independence_test`, and `steps` has each step's p-value.
    By definition the outcome depends on the order of the variables.

    Examples
    --------
    >>> import numpy as np
    >>> x, y, z = np.random.default_rng(0).normal(size=(3, 200))
    >>> result = pairwise_hsic_test({"x": x, "y": y, "z": x**2 + z}, rng=0)
    >>> [(step.label, step.pvalue < 0.01) for step in result.steps]
    [('z against x, y', True), ('y against x', False)]
    """
    return independence_test(test="pairwise", **locals())
