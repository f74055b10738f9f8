"""Are two columns related among rows that are alike in others?"""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any

from causalanm.compute.threads import serial_blas
from causalanm.errors import InputError
from causalanm.independence.conditional.statements import Statement, StatementTester
from causalanm.reporting.blocks import Block, Page
from causalanm.reporting.structure import conditional_report
from causalanm.resampling.plan import Plan, Seed
from causalanm.resampling.verdicts import Conclusion
from causalanm.tables.columns import Data, Groups, Labels, Table, plain_names
from causalanm.tables.nodes import Nodes


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class ConditionalResult(Conclusion):
    """Outcome of `conditional_independence_test`; `rejected` means that `x` and `y` are related.

    Attributes
    ----------
    strength : float
        From 0 to 1, like a partial correlation that also sees curves and changing spread, less
        what chance would give. Unlike the p-value, it does not grow with the rows.
    """

    x: Hashable
    y: Hashable
    given: tuple[Hashable, ...]
    strength: float

    def to_dict(self) -> dict[str, Any]:
        names = dict(zip("xy", plain_names([self.x, self.y]), strict=True))
        return (
            super().to_dict()
            | names
            | {"given": plain_names(self.given), "strength": self.strength}
        )

    def blocks(self) -> list[Block]:
        return conditional_report(self)

    def page(self) -> Page:
        from causalanm.reporting.pages import conditional_page

        return conditional_page(self)


def conditional_independence_test(
    data: Data,
    x: Hashable,
    y: Hashable,
    given: Iterable[Hashable] = (),
    *,
    missing: str = "error",
    rows: str = "auto",
    groups: Groups = None,
    time: Labels = None,
    n_resamples: int = 999,
    alpha: float = 0.05,
    rng: Seed = None,
    workers: int = -1,
) -> ConditionalResult:
    """Test whether `x` and `y` are independent given other columns, without assuming a form.

    Parameters
    ----------
    data : DataFrame, 2-D array or mapping of name to column
        Observations in rows. Columns of any kind will do, and those not named are not used.
    x, y : column names
        Here and in `given`, `x[t-1]` is the value of x in the row before.
    given : list of column names, or one name, optional
        The columns to hold fixed.
    missing, rows, groups, time
        Missing values and dependent rows, as in `independence_test`.
    n_resamples, alpha, rng, workers
        As in `verify_dag`.

    Returns
    -------
    ConditionalResult
        `verdict`, `rejected`, `pvalue` and `strength`.

    Raises
    ------
    InputError
        If a name is not a column or is used twice, a column cannot be used, the rows are too few
        or too many, or an option is not valid.

    See Also
    --------
    check_structure : Test all the conditional independences that a DAG implies.
    independence_test : The general test of joint independence.

    References
    ----------
    .. [1] Shah and Peters (2020). The hardness of conditional independence testing and the
       generalised covariance measure. Annals of Statistics 48.

    Examples
    --------
    >>> import numpy as np
    >>> age, a, b = np.random.default_rng(0).normal(size=(3, 400))
    >>> data = {"age": age, "height": age + a, "reading": np.exp(age + b)}
    >>> conditional_independence_test(data, "height", "reading", rng=0).verdict
    'rejected'
    >>> conditional_independence_test(data, "height", "reading", ["age"], alpha=0.01, rng=0).verdict
    'not rejected'
    """
    plan, table = Plan.checked(n_resamples, alpha, rng, workers), Table(data, missing, groups, time)
    several = isinstance(given, Iterable) and not isinstance(given, str)
    named = [x, y, *(given if several else [] if given is None else [given])]
    if not all(isinstance(name, Hashable) for name in named):
        raise InputError("x, y and given take the names of columns, and not their values.")
    x, y, *others = map(table.node, named)
    others = list(dict.fromkeys(others))
    if x == y or x in others or y in others:
        twice = x if x == y or x in others else y
        raise InputError(f"{twice!r} is named twice. Test two different columns, given others.")
    nodes = Nodes(table, {x, y, *others}, plan.seed, mask_outliers=True, distinct=False)
    first, second = sorted(nodes.position[name] for name in (x, y))
    statement = Statement(tuple(sorted(nodes.position[name] for name in others)), first, second)
    with serial_blas():
        tester = StatementTester(nodes, rows, plan, both_guide=True)
        findings, pvalues, verdict, notes = tester.judged([statement], plan.alpha)
    return ConditionalResult(
        statistic=float(findings.statistics[0]),
        pvalue=float(pvalues[0]),
        verdict=verdict,
        notes=(*notes, *nodes.notes),
        test="conditional",
        alpha=plan.alpha,
        n_rows=len(nodes.rows),
        n_resamples=plan.n_resamples,
        seed=plan.rng,
        x=x,
        y=y,
        given=tuple(others),
        strength=float(findings.strengths[0]),
    )
