"""The options that commands share. They repeat the Python names, with hyphens."""

from collections.abc import Callable

import click

Command = Callable[..., None]
Decorator = Callable[[Command], Command]

DATA_HELP = (
    "DATA is a text, Excel, Parquet or Stata table, - for standard input, or example:weather "
    "(example:weather-extended has six columns)."
)


def _together(*decorators: Decorator) -> Decorator:
    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def _one_of(name: str, choices: str, explanation: str) -> Decorator:
    """The first choice is the default. The library checks the value, and suggests the nearest."""
    default = choices.partition("|")[0]
    return click.option(name, default=default, metavar=f"[{choices}]", help=explanation)


def _number_or_word(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text


def _per_variable(_: click.Context, option: click.Parameter, given: tuple[str, ...]) -> object:
    """One value for all variables, or a mapping from options of the form NAME=VALUE."""
    if len(given) == 1 and "=" not in given[0]:
        return _number_or_word(given[0])
    if not all("=" in each for each in given):
        raise click.BadParameter("give one value for all variables, or NAME=VALUE for each.")
    pairs = (each.rpartition("=") for each in given)
    return {name.strip(): _number_or_word(value.strip()) for name, _, value in pairs} or None


columns = click.option("--columns", metavar="A,B,C", help="The columns to use.  [default: all]")

matrix_rows = _one_of(
    "--matrix-rows", "causes|effects", "The rows of an adjacency matrix. lingam's are effects."
)
dag = _together(
    click.option(
        "--dag",
        required=True,
        metavar="TEXT_OR_FILE",
        help='The graph, such as "a -> b; b -> c". Columns that it does not name are not used.',
    ),
    matrix_rows,
)

shared = _together(
    click.argument("data"),
    click.option("--plot", metavar="FILE", help="Save a figure as .png, .svg or .pdf."),
    click.option("--report", metavar="FILE.html", help="Save a page to send to a colleague."),
    _one_of(
        "--test",
        "auto|dhsic|pairwise|cgkdm",
        "The independence test. auto is dHSIC, helped by the largest pair on 5+ variables.",
    ),
    _one_of(
        "--missing",
        "error|drop|available",
        "What to do with incomplete rows. available uses what they have, in verify and effect.",
    ),
    click.option(
        "--na",
        multiple=True,
        metavar="MARKER",
        help="What marks a missing value, in place of the usual spellings; give the option once "
        "for each marker.",
    ),
    _one_of(
        "--rows",
        "auto|independent|series",
        "series is for rows in order of time or place, and auto tries both if the rows look like "
        "one. With --groups, series is a panel, with rows in time order within each group, and "
        "independent means that the order within a group carries no meaning.",
    ),
    click.option(
        "--groups",
        metavar="COLUMN",
        help="The column that labels clusters of rows. Add --rows series for a panel, whose rows "
        "are in time order within each group, or --rows independent if the order within a group "
        "carries no meaning.",
    ),
    click.option("--n-resamples", default=999, help="Draws from the null distribution."),
    click.option("--alpha", default=0.05, help="How often a true hypothesis may be rejected."),
    click.option("--rng", default=0, help="The seed."),
    click.option("--workers", default=-1, help="Threads; -1 is all cores."),
    click.option("--encoding", default="utf-8-sig", help="The text encoding of the files."),
    click.option("--sheet", metavar="NAME", help="The sheet of an Excel workbook."),
    click.option("--json", "as_json", is_flag=True, help="Print one JSON object, not the report."),
)

time = click.option(
    "--time", metavar="COLUMN", help="The dates or counts that put the rows in order."
)
series = _together(
    time, click.option("--lags", default=0, help="Look for causes up to this many rows back.")
)
environments = _together(
    click.option(
        "--environments", metavar="COLUMN", help="The column of conditions, sites or batches."
    ),
    click.option(
        "--target",
        "targets",
        multiple=True,
        metavar="ENVIRONMENT=A,B",
        help="The columns that an environment acts on; once for each.  [default: they are found]",
    ),
)

fitting = _together(
    _one_of(
        "--null",
        "refit|residuals",
        "refit holds the error rate; residuals is the published procedure's.",
    ),
    _one_of(
        "--regressor", "robust|gam|linear", "A robust GAM, a least-squares GAM, or a linear model."
    ),
)
noise = _one_of(
    "--noise",
    "auto|additive|location-scale",
    "auto gives each node the simplest family that fits; the others assert one for all.",
)

knowledge = _together(
    click.option("--require", multiple=True, metavar="EDGES", help='Edges such as "a -> b".'),
    click.option("--forbid", multiple=True, metavar="EDGES", help="Edges that must not be there."),
    click.option(
        "--tier",
        "tiers",
        multiple=True,
        metavar="A,B",
        help="Once for each tier, earliest first. No edge leads to an earlier tier.",
    ),
    click.option(
        "--exogenous",
        multiple=True,
        metavar="A,B",
        help="Columns that nothing causes, such as randomised ones.",
    ),
    click.option("--knowledge", metavar="FILE", help="TOML with any of those four, or Tetrad's."),
)
searching = _together(
    knowledge,
    click.option("--scheduler", metavar="ADDRESS", help="Spread the work over this Dask cluster."),
)

testing = _together(
    click.option(
        "--columns", metavar="A,B+C", help="The variables; B+C is one vector.  [default: all]"
    ),
    _one_of(
        "--method",
        "auto|permutation|bootstrap|gamma|eigenvalue|asymptotic",
        "How the null is obtained. cgkdm takes permutation, gamma or asymptotic.",
    ),
    click.option(
        "--kernel",
        multiple=True,
        callback=_per_variable,
        metavar="[NAME=]KERNEL",
        help="gaussian or discrete, for all variables or for one.  [default: by the column's type]",
    ),
    click.option(
        "--bandwidth",
        multiple=True,
        callback=_per_variable,
        metavar="[NAME=]NUMBER",
        help="The Gaussian kernel's, in the variable's units.  [default: the median rule]",
    ),
    click.option(
        "--gram",
        "grams",
        multiple=True,
        metavar="FILE",
        help="Add a variable given by its Gram matrix, saved by numpy.save.",
    ),
    click.option(
        "--sigma",
        callback=lambda _, __, text: text and _number_or_word(text),
        metavar="[small|large|NUMBER]",
        help="The copula measure's bandwidth.  [default: small and large]",
    ),
    click.option(
        "--given",
        multiple=True,
        metavar="C,D",
        help="Test two columns among rows that are alike in these.",
    ),
    click.option("--subsets", is_flag=True, help="Find the smallest dependent subsets."),
    click.option("--max-size", type=int, help="The largest subsets to search."),
    click.option("--measures", is_flag=True, help="List every measure of dependence."),
)
