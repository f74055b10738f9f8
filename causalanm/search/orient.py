"""Which of two variables causes the other?"""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import pandas as pd

from causalanm.compute.threads import serial_blas
from causalanm.discovery.examiner import Examiner, Options
from causalanm.discovery.verify import Verification, verify_with
from causalanm.errors import InputError
from causalanm.graphs.arrow_text import quote, write_path
from causalanm.graphs.dag import Dag
from causalanm.independence.interactions import Contrast
from causalanm.regression.choice import NOISES
from causalanm.resampling.plan import Plan, Seed
from causalanm.resampling.verdicts import format_pvalue, sections
from causalanm.tables.columns import Groups, Table, plain_names
from causalanm.tables.limits import check_fits

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_NATS_PER_SCORE = 3.0
# In nats. Changing spread lets many a wrong direction pass, though with a far worse fit.
_DECISIVE = 15.0


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Orientation:
    """Outcome of `orient`.

    Attributes
    ----------
    cause : {"x", "y"}
        The better-supported cause, whatever the verdict.
    verdict : {"x causes y", "y causes x", "both fit", "neither fits", "inconclusive"}
        A direction fits unless it is rejected under both kinds of noise, or needs changing spread
        and explains the data far less well than an additive fit the other way.
    verifications : mapping of (cause, noise) to Verification
        The four tests, for the causes "x" and "y" and the noises "additive" and "location-scale".
    """

    cause: str
    verdict: str
    names: tuple[Hashable, Hashable]
    verifications: Mapping[tuple[str, str], Verification]
    notes: tuple[str, ...]

    @property
    def edge(self) -> tuple[Hashable, Hashable]:
        """The better-supported direction, as the names of the cause and the effect."""
        return self.names if self.cause == "x" else (self.names[1], self.names[0])

    @property
    def pvalue_xy(self) -> float:
        """The p-value of x -> y: the larger of its two."""
        return max(self.verifications["x", noise].pvalue for noise in NOISES)

    @property
    def pvalue_yx(self) -> float:
        """The p-value of y -> x: the larger of its two."""
        return max(self.verifications["y", noise].pvalue for noise in NOISES)

    def _records(self) -> list[dict[str, Any]]:
        return [
            {"cause": cause, "noise": noise, "pvalue": test.pvalue, "verdict": test.verdict}
            for (cause, noise), test in self.verifications.items()
        ]

    def to_frame(self) -> pd.DataFrame:
        """A row per test."""
        return pd.DataFrame(self._records())

    def to_dict(self) -> dict[str, Any]:
        """The result as plain values that strict JSON can hold."""
        return dict(zip("xy", plain_names(self.names), strict=True)) | {
            "cause": self.cause,
            "edge": plain_names(self.edge),
            "verdict": self.verdict,
            "pvalue_xy": self.pvalue_xy,
            "pvalue_yx": self.pvalue_yx,
            "tests": self._records(),
            "notes": list(self.notes),
        }

    def plot(self) -> "Figure":
        """Show the fit and its residuals in each direction."""
        from causalanm.plotting.diagnosis import plot_orientation

        return plot_orientation(self)

    def __repr__(self) -> str:
        cause, effect = self.edge
        lines = [
            f"    p = {format_pvalue(test.pvalue)}  {test.graph}, {noise} noise  ({test.verdict})"
            for (_, noise), test in sorted(self.verifications.items())
        ]
        leaning = f"The data lean towards {write_path((cause, effect))}, which is only a hint."
        verdict = self.verdict
        if verdict == "both fit":
            advice = (
                f"These data cannot tell cause from effect. {leaning} Decide with subject "
                "knowledge, an experiment or more rows."
            )
        elif verdict == "neither fits":
            advice = (
                "A third variable may drive both, or the noise may enter in another way. "
                f"{leaning} Add the variables that you suspect, and search again."
            )
        elif verdict == "inconclusive":
            advice = f"{leaning} Act on the note above, and retry."
        else:
            verdict = f"{quote(cause)} causes {quote(effect)}"
            advice = "Only this direction fits. Rely on it if no third variable drives both."
        return sections("\n".join([f"Verdict: {verdict}.", *lines]), self.notes, advice)


def _misfit(examiners: Mapping[str, Examiner], dag: Dag) -> float:
    """The likelihood tells most under additive noise, and what dependence is left otherwise."""
    first, second = map(Contrast, examiners["location-scale"].cache.variables(dag))
    cost = min(examiner.cache.cost(dag) for examiner in examiners.values())
    return cost + _NATS_PER_SCORE * first.score(second)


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

    `x` and `y` are columns of values. The options are those of `verify_dag`. In the result, "x"
    is the first column and "y" the second, unless the two are themselves named y and x.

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
    additive = Examiner.of(table, names, options, many_dags=False)
    flexible = Examiner(additive.nodes, replace(options, noise="location-scale"), many_dags=False)
    examiners = dict(zip(NOISES, (additive, flexible), strict=True))
    dags = {"x": Dag(names, (names,)), "y": Dag(names, (names[::-1],))}
    tests = {
        (cause, noise): verify_with(examiner, dag, progress)
        for cause, dag in dags.items()
        for noise, examiner in examiners.items()
    }
    verdicts = {cause: {tests[cause, noise].verdict for noise in NOISES} for cause in dags}
    fitting = [cause for cause in dags if verdicts[cause] != {"rejected"}]
    with serial_blas():
        misfits = {cause: _misfit(examiners, dag) for cause, dag in dags.items()}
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
