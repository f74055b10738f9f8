"""The longer notes that go with a verdict. The statistics decide when each applies."""

from collections.abc import Collection, Hashable, Mapping, Sequence

from causalanm.errors import listing
from causalanm.reporting.wording import format_pvalue
from causalanm.spelling import option, spelled

Names = Collection[Hashable]

UNMOVED = (
    "Reordering these rows hardly changes the statistic, so even a perfect link could not have "
    "been found. That happens when nearly all rows of a column are alike, or when a series repeats "
    "one short pattern. It takes more varied rows."
)
RESIDUALS_NULL = (
    "The residuals null ignores that the residuals were fitted. With skewed or heavy-tailed noise "
    "it rejects true DAGs too often; the refit null does not."
)
NAMED_LAGS = (
    "Only the lags that the graph names were checked, so an effect with another delay goes unseen. "
    "A search with lags tries them all."
)
ALL_CONFOUNDED = (
    "Hidden causes link all the nodes whose noise could be tested, so the joint test had nothing "
    "to compare."
)
TOO_MANY_STATEMENTS = (
    "The DAG implies too many independences to check them all. Only a pair that the joint test "
    "points to can be found to lack a link."
)
PASSES_ALONE = (
    "Only one direction passes its test, but the evidence for it is not strong enough. An error in "
    "measuring the cause can favour the reverse of a true arrow by as much."
)
CLOSER_LOOK = (
    "The link did not stand out in the check of all pairs. It showed at a closer look, which was "
    "taken because the joint test failed."
)
WEAK_SIGN = (
    "The joint test finds a weak sign that the columns are related, which the check of their pairs "
    "does not confirm. The two share one error rate, so it takes more rows to settle this."
)
APPROXIMATE = (
    "With this many rows, the statistic is approximated from low-rank factors, and resampling "
    "stops once the verdict is settled."
)


def too_few_rows(n_rows: int, enough: int) -> str:
    return (
        f"{n_rows} rows are too few for a non-rejection to mean anything. "
        f"It takes at least {enough}, and usually 100 or more."
    )


def many_variables(n_variables: int) -> str:
    default = spelled(python="independence_test, with its default test,", command="--test auto")
    return (
        f"On {n_variables} variables dHSIC can miss even a strongly dependent pair. {default} "
        "keeps its power."
    )


def autocorrelated(names: Names) -> str:
    return f"{listing(names)} show autocorrelation: neighbouring rows are alike."


def only_trends(names: Names) -> str:
    return (
        f"{listing(names)} are autocorrelated in a way that acts as a trend or a season, and "
        "unrelated trends look related. No link could be shown apart from that. Analyse their "
        f"changes from row to row, or use {option('rows', 'independent')} if the table is merely "
        "sorted."
    )


def order_matters(doubt: str, as_independent: float, as_series: float) -> str:
    return (
        f"{doubt} Taken as independent rows they give p = {format_pvalue(as_independent)}, and as "
        f"a series p = {format_pvalue(as_series)}. Say which they are: {option('rows', 'series')} "
        f"if they are in order of time or place, {option('rows', 'independent')} if their order "
        f"means nothing, or {option('groups')} with the column that labels clusters."
    )


def few_groups(n_groups: int, unseen: Names = ()) -> str:
    """`unseen` are the variables whose link would lie between the groups, if any."""
    few = f"With {n_groups} groups, a link between their averages cannot be tested"
    if not unseen:
        return f"{few}. The test looks within the groups."
    return (
        f"{few} for {listing(unseen)}, and that is where a link would lie. It takes more groups. "
        "To ask only about links within them, take each group's mean off its rows."
    )


def interpolates(regressor: str, names: Names) -> str:
    return (
        f"The {regressor} interpolates: it passes through the rows of {listing(names)} and leaves "
        "no noise to test, so any DAG would pass. Choose a smoother regressor, such as a tree with "
        "larger leaves, or use the default."
    )


def between_groups_only(regressor: str) -> str:
    return (
        f"The {regressor} is tested between the groups only. Within them, the default GAM stands "
        "in for it, as each group needs a level of its own."
    )


def ranked_as_additive() -> str:
    return (
        "All DAGs were fitted with additive noise. Other families explain these data no better, "
        "and a DAG that passed only by their freedom would be no finding."
    )


def no_valid_residual(names: Names) -> str:
    return (
        f"The joint test leaves out {listing(names)}: where a node shares a hidden cause with its "
        "own ancestor, a fit mixes up the two effects. The arrows into it are not checked."
    )


def untested(n_untested: int, n_statements: int) -> str:
    which = "The statement" if n_statements == 1 else f"{n_untested} of the statements"
    return (
        f"{which} could not be tested, as even a strong link would not have shown. The rows or "
        "groups are too few for what is given, or the given columns almost fix the two."
    )


def readings_of_one_quantity(members: Sequence[Hashable], leader: Hashable) -> str:
    return (
        f"The columns {listing(members)} move together like noisy readings of one quantity, and "
        f"none of them explains the others' links. {leader!r} stands for that quantity, but any of "
        "them, or something unmeasured, may be the cause."
    )


def fits_anything(name: Hashable) -> str:
    return (
        f"Only the direction into {name!r} passes its test. But a column with so few values passes "
        "as the effect of anything, so that says nothing of the direction."
    )


def faint_links(pairs: Sequence[tuple[Hashable, Hashable]]) -> str:
    named = listing([f"{first} -- {second}" for first, second in pairs])
    return (
        f"No edge is drawn for {named}: the link is so faint that a slight error in the other "
        "causes would explain it. If those are exact, it may be real."
    )


def lag_hint() -> str:
    lags = spelled(python="lags=1 or more", command="--lags 1 or more")
    return (
        "The rows look like a series, and only values in the same row were compared. If a cause "
        f"may act with a delay, use {lags} in a search or a test, or write x[t-1] -> y in a graph."
    )


def further_targets(names: Names) -> str:
    return (
        f"The mechanism of {listing(names)} also changes in an environment that you did not name "
        "for it. The search and the test allow for that."
    )


def with_lags(lags: int) -> str:
    rows = "row" if lags == 1 else f"{lags} rows"
    return f"Each variable was taken together with its values in the {rows} before."


def more_lags() -> str:
    return (
        "Neighbouring rows are still alike once the lags are allowed for. A longer delay, a trend "
        f"or a season may be at work: try more {option('lags')}, or the changes from row to row."
    )


def rows_by_statement(counts: Collection[int], n_rows: int) -> str:
    used = f"{min(counts):,}" + f" to {max(counts):,}" * (max(counts) > min(counts))
    return (
        f"Each statement was tested on the rows that are complete for it: {used} of {n_rows:,}. "
        "That assumes that whether a value is missing has nothing to do with the values, "
        "other than those of the causes that are held fixed."
    )


def rows_by_fit(counts: Mapping[Hashable, int], n_rows: int) -> str:
    fewer = [f"{name!r} {count:,}" for name, count in counts.items() if count < n_rows]
    rest = f", and the others all {n_rows:,}" * (len(fewer) < len(counts))
    return f"Each fit used the rows that are complete for it: {', '.join(fewer)}{rest}."
