"""The numbers and phrases that several reports share."""

from typing import TYPE_CHECKING

from causalanm.spelling import spelled

if TYPE_CHECKING:
    from causalanm.resampling.verdicts import Conclusion

TEST_NAMES = {
    "dhsic": "dHSIC",
    "combined": "dHSIC combined with the largest pairwise HSIC",
    "pairwise": "Bonferroni pairwise HSIC",
    "cgkdm": "the copula measure CGKDM",
}

OTHER_CAUSES = (
    "an unmeasured variable drives several of these; two causes interact; the spread of an effect "
    "changes with its causes; or the rows are not independent, as with neighbouring places or times"
)


def format_pvalue(pvalue: float) -> str:
    return f"{pvalue:.3f}" if pvalue >= 0.001 else f"{pvalue:.2g}"


def format_level(alpha: float) -> str:
    return f"{100 * alpha:g}%"


def headline(result: "Conclusion") -> str:
    """The verdict in one line."""
    return (
        f"Verdict: {result.verdict} at the {format_level(result.alpha)} level "
        f"(p = {format_pvalue(result.pvalue)}, statistic {result.statistic:.4g})."
    )


def more_rows(n_hidden: int) -> str:
    """The footer of a table that leaves out `n_hidden` rows, if it leaves out any."""
    if n_hidden <= 0:
        return ""
    return f"... and {n_hidden:,} more, listed by {spelled(python='to_frame()', command='--json')}."
