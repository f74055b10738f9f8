"""Which of two variables causes the other?"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from causalanm.compute.limits import check_fits
from causalanm.compute.threads import serial_blas
from causalanm.errors import InputError
from causalanm.graphs.dag import Dag
from causalanm.independence.statistics.interactions import Contrast
from causalanm.mechanisms.choice import NOISES
from causalanm.resampling.plan import Plan, Seed
from causalanm.search.orientation import Orientation
from causalanm.tables.columns import Groups, Table
from causalanm.verification.options import Options
from causalanm.verification.verify import Verification, verify_with

_NATS_PER_SCORE = 3.0
# In nats. Changing spread lets many a wrong direction pass, though with a far worse fit.
_DECISIVE = 15.0


def _misfit(tests: Mapping[tuple[str, str], Verification], cause: str) -> float:
    """The likelihood tells most under additive noise, and what dependence is left otherwise."""
    first, second = map(Contrast, tests[cause, "location-scale"].model.variables)
    loss = min(tests[cause, noise].model.penalised_loss for noise in NOISES)
    return loss + _NATS_PER_SCORE * first.score(second)


def orient(
    x: Any,
    y: Any,
    *,
    test: str = "auto",
    null: str = "refit",
    regressor: Any = None,
    missing: str = "error",
    rows: str = "auto",
    groups: Groups = None,
    n_resamples: int = 999,
    alpha: float = 0.05,
    rng: Seed = None,
    workers: int = -1,
    progress: bool = False,
) -> Orientation:
    """Test x -> y and y -> x, each with additive and with location-scale noise.

    Parameters
    ----------
    x, y : array_like of shape (n_rows,)
        Columns of values. In the result, "x" is the first and "y" the second, unless the two are
        themselves named y and x.
    test, null, regressor, missing, rows, groups, n_resamples, alpha, rng, workers, progress
        As in `verify_dag`.

    Returns
    -------
    Orientation
        `verdict` says which directions fit. `cause` is the better-supported one in any case.

    Raises
    ------
    InputError
        If `x` or `y` is a name and not a column, and wherever `verify_dag` raises it.

    See Also
    --------
    verify_dag : Test one DAG.
    discover : Search for the DAG by its score.

    Examples
    --------
    >>> import numpy as np
    >>> x, noise = np.random.default_rng(0).uniform(-1, 1, size=(2, 300))
    >>> orient(x, x**3 + x + noise / 2, rng=0).cause
    'x'
    """
    first, second = (getattr(column, "name", None) for column in (x, y))
    named = first not in (None, "") and second not in (None, "") and first != second
    names = (first, second) if named else ("x", "y")
    if names == ("y", "x"):
        # The verdict "x causes y" must not mean the opposite of what it says.
        x, y, names = y, x, ("x", "y")
    if isinstance(x, str) or isinstance(y, str):
        raise InputError("orient takes two columns of values, as in orient(data['a'], data['b']).")
    table = Table(dict(zip(names, (x, y), strict=True)), missing, groups)
    options = Options(
        test, null, regressor, "additive", rows, Plan.checked(n_resamples, alpha, rng, workers)
    )
    # Each variable is fitted alone and on the other, under both kinds of noise.
    check_fits(table.n_rows, n_fits=8, n_regressors=4)
    nodes = options.nodes(table, names)
    by_noise = {noise: replace(options, noise=noise) for noise in NOISES}
    fits = {noise: own.fits(nodes) for noise, own in by_noise.items()}
    dags = {"x": Dag(names, (names,)), "y": Dag(names, (names[::-1],))}
    tests = {
        (cause, noise): verify_with(fits[noise], dag, own, progress)
        for cause, dag in dags.items()
        for noise, own in by_noise.items()
    }
    verdicts = {cause: {tests[cause, noise].verdict for noise in NOISES} for cause in dags}
    fitting = [cause for cause in dags if verdicts[cause] != {"rejected"}]
    with serial_blas():
        misfits = {cause: _misfit(tests, cause) for cause in dags}
    cause, effect = sorted(dags, key=misfits.__getitem__)
    only_additive = tests[effect, "additive"].rejected and not tests[cause, "additive"].rejected
    if only_additive and misfits[effect] > misfits[cause] + _DECISIVE:
        fitting = [cause]
    verdict = {0: "neither fits", 1: f"{cause} causes {effect}", 2: "both fit"}[len(fitting)]
    if any("not rejected" not in verdicts[each] for each in fitting):
        verdict = "inconclusive"
    doubts = []
    if len(fitting) == 1 and cause not in fitting:
        verdict = "inconclusive"
        doubts = [
            "The only direction that passes its test explains the data less well than the other. "
            "One of the two tests has probably erred, and more rows would show which."
        ]
    telling = next((t for t in tests.values() if t.verdict == verdict), tests[cause, "additive"])
    return Orientation(
        cause=cause,
        verdict=verdict,
        names=names,
        verifications=tests,
        notes=(*doubts, *telling.notes),
    )
