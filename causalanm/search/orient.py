"""Which of two variables causes the other?"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from causalanm.compute.limits import check_fits
from causalanm.compute.threads import serial_blas
from causalanm.errors import InputError
from causalanm.graphs.dag import Dag
from causalanm.graphs.knowledge import Knowledge
from causalanm.mechanisms.choice import NOISES
from causalanm.mechanisms.selection import DECISIVE, gain, settling_margin
from causalanm.reporting.notes import PASSES_ALONE, fits_anything
from causalanm.resampling.plan import Plan, Seed
from causalanm.search.lean import lean
from causalanm.search.orientation import Orientation
from causalanm.tables.columns import Groups, Table
from causalanm.tables.nodes import Nodes
from causalanm.verification.judge import Judge
from causalanm.verification.options import Options
from causalanm.verification.tester import Tester
from causalanm.verification.verify import Verification, verify_with

Tests = dict[tuple[str, str], Verification]

# The log odds, 20 to 1, from which a direction that alone fits is asserted.
_CLEAR = 3.0


def _tests(nodes: Nodes, dags: Mapping[str, Dag], options: Options, progress: bool) -> Tests:
    """Each direction under each kind of noise that the options leave open."""
    tests: Tests = {}
    for noise in NOISES if options.noise == "auto" else NOISES[1:]:
        own = replace(options, noise=noise)
        judge = Judge(own.fits(nodes), own, Knowledge())
        tests |= {(cause, noise): verify_with(judge, dag, progress) for cause, dag in dags.items()}
    return tests


def _loss(tests: Tests, cause: str) -> float:
    """The direction's penalised likelihood in its best family, as a loss in nats."""
    if (cause, "auto") not in tests:
        return min(test.model.penalised_loss for (own, _), test in tests.items() if own == cause)
    model = tests[cause, "auto"].model
    return -gain(model.fits.sample, *model.causes_first[-1], flexible=True)


def _conclusion(tests: Tests, options: Options) -> tuple[str, str, tuple[str, ...]]:
    """The cause that the pair leans to, the verdict, and why a fit did not settle it."""
    verdicts = {
        c: {"rejected" if t.reason else t.verdict for (own, _), t in tests.items() if own == c}
        for c in "xy"
    }
    model = tests["x", "additive"].model
    sample, ((x, _), (y, _)) = model.fits.sample, model.causes_first
    with serial_blas():
        lead = _loss(tests, "y") - _loss(tests, "x")
        own, other = (tests[each, "location-scale"].model.penalised_loss for each in "xy")
        leaning = lean(sample, x, y, lead, other - own)
    # Canonical order breaks a tie, so that the order of the arguments cannot.
    forward = leaning > 0 or (leaning == 0 and x < y)
    cause, effect, source, target = ("x", "y", x, y) if forward else ("y", "x", y, x)
    fitting = [each for each in "xy" if verdicts[each] != {"rejected"}]
    discrete = sample.codings[target].support is not None
    # Flexible families let many a wrong direction pass, though with a far worse fit.
    margin = max(DECISIVE, settling_margin(sample, source))
    leads = "not rejected" in verdicts[cause] and (lead if forward else -lead) > margin
    if leads and abs(leaning) > _CLEAR and not discrete:
        trusted = Tester(model.nodes, options).trusts_likelihood(tests[cause, "additive"].model)
        fitting = [cause] if trusted else fitting
    if any("not rejected" not in verdicts[each] for each in fitting):
        return cause, "inconclusive", ()
    if len(fitting) != 1:
        return cause, "both fit" if fitting else "neither fits", ()
    if sample.codings[passing := y if fitting == ["x"] else x].support is not None:
        return cause, "inconclusive", (fits_anything(model.nodes.names[passing]),)
    if fitting != [cause] or abs(leaning) < _CLEAR:
        return cause, "inconclusive", (PASSES_ALONE,)
    return cause, f"{cause} causes {effect}", ()


def orient(
    x: Any,
    y: Any,
    *,
    test: str = "auto",
    null: str = "refit",
    regressor: Any = None,
    noise: str = "auto",
    missing: str = "error",
    rows: str = "auto",
    groups: Groups = None,
    n_resamples: int = 999,
    alpha: float = 0.05,
    rng: Seed = None,
    workers: int = -1,
    progress: bool = False,
) -> Orientation:
    """Test x -> y and y -> x, each in its best family, and with additive and location-scale noise.

    Parameters
    ----------
    x, y : array_like of shape (n_rows,)
        Columns of values. In the result, "x" is the first and "y" the second, unless the two are
        themselves named y and x.
    noise : {"auto", "additive", "location-scale"}, default "auto"
        Additive and location-scale noise are always tried. "auto" adds the best family.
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
        test, null, regressor, noise, rows, Plan.checked(n_resamples, alpha, rng, workers)
    )
    # Each variable is fitted alone and on the other, under three kinds of noise.
    check_fits(table.n_rows, n_fits=12, n_regressors=6)
    dags = {"x": Dag(names, (names,)), "y": Dag(names, (names[::-1],))}
    tests = _tests(options.nodes(table, names), dags, options, progress)
    cause, verdict, doubts = _conclusion(tests, options)
    telling = next(
        (t for t in tests.values() if t.verdict == verdict and not t.reason),
        tests[cause, "additive"],
    )
    return Orientation(
        cause=cause,
        verdict=verdict,
        names=names,
        verifications=tests,
        notes=(*doubts, *telling.notes),
    )
