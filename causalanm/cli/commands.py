"""The commands and their options. Numerical libraries load only once a command runs."""

import sys
from collections.abc import Callable
from typing import Any

import click

import causalanm
from causalanm.cli.files import check_plot_path, load_dag, load_table, report
from causalanm.errors import InputError

Command = Callable[..., None]

_DATA_HELP = (
    "DATA is a text table with a header line, - for standard input, or example:weather "
    "(example:weather-extended has six columns)."
)


class _Group(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            message = str(error)
        except click.UsageError as error:
            message = error.format_message()
        click.echo(f"Error: {message}", err=True)
        ctx.exit(2)


def _together(*decorators: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


_columns = click.option("--columns", metavar="A,B,C", help="The columns to use.  [default: all]")
_shared = _together(
    click.argument("data"),
    click.option(
        "--test",
        default="auto",
        metavar="[auto|dhsic|pairwise]",
        help="The independence test. auto is dHSIC, helped by the largest pair on 5+ variables.",
    ),
    click.option("--n-resamples", default=999, help="Draws from the null distribution."),
    click.option("--alpha", default=0.05, help="How often a true hypothesis may be rejected."),
    click.option("--rng", default=0, help="The seed."),
    click.option("--workers", default=-1, help="Threads; -1 is all cores."),
    click.option("--encoding", default="utf-8-sig", help="The text encoding of the files."),
    click.option("--json", "as_json", is_flag=True, help="Print one JSON object, not the report."),
)
_fitting = _together(
    click.option("--plot", metavar="FILE", help="Save a figure as .png, .svg or .pdf."),
    click.option(
        "--null",
        default="refit",
        metavar="[refit|residuals]",
        help="refit holds the error rate; residuals is the published procedure's.",
    ),
    click.option(
        "--regressor",
        default="robust",
        metavar="[robust|gam|linear]",
        help="A robust GAM, a least-squares GAM, or a linear model.",
    ),
)


@click.group(
    cls=_Group, context_settings={"help_option_names": ["-h", "--help"], "show_default": True}
)
@click.version_option(causalanm.__version__)
def main() -> None:
    """Check causal graphs against data, by the joint independence of their residuals.

    \b
    Try:  causalanm rank example:weather --plot weather.png
    """


@main.command(epilog=_DATA_HELP)
@_columns
@click.option(
    "--dag",
    "dags",
    multiple=True,
    metavar="TEXT_OR_FILE",
    help="Rank only these DAGs; give the option once for each.",
)
@_fitting
@_shared
def rank(
    data: str,
    columns: str | None,
    dags: tuple[str, ...],
    plot: str | None,
    encoding: str,
    as_json: bool,
    **options: Any,
) -> None:
    """Rank all DAGs on up to five columns, or the ones you list."""
    check_plot_path(plot, data)
    table = load_table(data, columns, encoding)
    nodes = table.columns if columns else ()
    candidates = [load_dag(dag, nodes, encoding) for dag in dags] or None
    ranking = causalanm.rank_dags(table, candidates, progress=sys.stderr.isatty(), **options)
    report(ranking, as_json, plot)


@main.command(epilog=_DATA_HELP)
@click.option(
    "--dag",
    required=True,
    metavar="TEXT_OR_FILE",
    help='The graph, such as "a -> b; b -> c". Columns that it does not name are not used.',
)
@_fitting
@_shared
def verify(
    data: str, dag: str, plot: str | None, encoding: str, as_json: bool, **options: Any
) -> None:
    """Test whether one DAG fits the data."""
    check_plot_path(plot, data)
    graph = load_dag(dag, (), encoding)
    table = load_table(data, None, encoding)
    verification = causalanm.verify_dag(table, graph, progress=sys.stderr.isatty(), **options)
    report(verification, as_json, plot)


@main.command("test", epilog=_DATA_HELP)
@_columns
@click.option(
    "--method", default="auto", metavar="[auto|permutation]", help="How the null is obtained."
)
@_shared
def independence(
    data: str, columns: str | None, encoding: str, as_json: bool, **options: Any
) -> None:
    """Test whether columns are jointly independent."""
    table = load_table(data, columns, encoding)
    report(causalanm.independence_test(table, progress=sys.stderr.isatty(), **options), as_json)
