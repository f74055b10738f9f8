"""The numbers and phrases that several reports share."""

from typing import TYPE_CHECKING

from causalanm.graphs.formats import arrow_text
from causalanm.reporting.blocks import NO_BREAK, Paragraph
from causalanm.spelling import spelled

if TYPE_CHECKING:
    from causalanm.graphs.dag import Dag
    from causalanm.resampling.verdicts import Conclusion
    from causalanm.verification.ranking import Ranking
    from causalanm.verification.verify import Verification

TEST_NAMES = {
    "dhsic": "dHSIC",
    "combined": "dHSIC combined with the largest pairwise HSIC",
    "pairwise": "Bonferroni pairwise HSIC",
    "cgkdm": "the copula measure CGKDM",
    "conditional": "a conditional test that assumes no form",
}
REASONS = {"structure": "lacks a link", "direction": "wrong arrow", "form": "no formula fits"}
UNSETTLED = "These data cannot settle the question as it stands. Act on the note above."


def dag_line(dag: "Dag") -> Paragraph:
    """Broken only between edges."""
    return Paragraph("DAG: " + str(dag).replace(" ", NO_BREAK).replace(f";{NO_BREAK}", "; "))


def edge_text(dag: "Dag", empty: str = "(no edges)") -> str:
    """Without the nodes that no edge touches."""
    hidden = [node for node in dag.nodes if node in dag.latent]
    return arrow_text.write(dag.edges, hidden, latent=dag.latent) or empty


def verdict_text(verdict: str, reason: str | None) -> str:
    """The verdict with its reason, for a table."""
    return f"{verdict}: {REASONS[reason]}" if reason else verdict


def joint_method(result: "Verification | Ranking") -> str:
    how = "with refitting" if result.null == "refit" else "of the residuals"
    joint = f"{TEST_NAMES[result.test]} on the residuals of a {result.regressor}"
    if result.noise == "auto":
        joint = f"for the links, {TEST_NAMES['conditional']}; for the arrows, {joint}"
    spread = " with changing spread" if result.noise == "location-scale" else ""
    draws = f", {result.n_resamples:,} resamples {how}" * bool(result.n_resamples)
    return f"Method: {joint}{spread}{draws}."


def other_causes(noise: str) -> str:
    """What can reject a DAG whose arrows are right."""
    form = "two causes interact; the spread of an effect changes with its causes"
    if noise == "auto":
        form = "an effect arises in a way that none of the fitted families follows"
    return (
        f"an unmeasured variable drives several of these; {form}; or the rows are not "
        "independent, as with neighbouring places or times"
    )


def noise_name(test: "Verification") -> str:
    """The model under which one edge was tested."""
    if test.noise != "auto":
        return f"{test.noise} noise"
    ((_, effect),) = test.graph.edges
    return f"best family: {test.models[effect].family}"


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
