"""The commands and their options. The library itself loads only once a command runs."""

from typing import Any

import click
from click.core import ParameterSource

import causalanm
from causalanm.cli import options
from causalanm.cli.cluster import cluster
from causalanm.cli.console import Program, in_terminal
from causalanm.cli.files import (
    load_dag,
    load_knowledge,
    load_table,
    load_table_and_dag,
    load_variables,
    typed_names,
)
from causalanm.cli.outputs import Outputs
from causalanm.errors import InputError, check_choice

_NOT_WITH_GIVEN = (
    "test",
    "method",
    "kernel",
    "bandwidth",
    "grams",
    "sigma",
    "subsets",
    "max_size",
    "measures",
    "plot",
    "lags",
)
_NOT_WITH_RESIT = ("environments", "targets", "lags", "hidden")


def _leave_out(names: tuple[str, ...], beside: str, settings: dict[str, Any]) -> None:
    context = click.get_current_context()
    for option in context.command.params:
        if option.name in names:
            settings.pop(str(option.name), None)
            if context.get_parameter_source(str(option.name)) is ParameterSource.COMMANDLINE:
                raise InputError(f"{option.opts[0]} does not go with {beside}. Leave one out.")


@click.group(
    cls=Program, context_settings={"help_option_names": ["-h", "--help"], "show_default": True}
)
@click.version_option(causalanm.__version__)
def main() -> None:
    """Check causal graphs against data, by the joint independence of their residuals.

    \b
    Try:  causalanm rank example:weather --plot weather.png
    """


@main.command(epilog=options.DATA_HELP)
@options.columns
@click.option(
    "--dag",
    "dags",
    multiple=True,
    metavar="TEXT_OR_FILE",
    help="Rank only these DAGs; give the option once for each.",
)
@options.matrix_rows
@options.searching
@options.environments
@options.time
@options.fitting
@options.noise
@options.shared
def rank(
    data: str,
    columns: str | None,
    dags: tuple[str, ...],
    scheduler: str | None,
    **settings: Any,
) -> None:
    """Rank all DAGs on up to five columns, or the ones you list."""
    outputs = Outputs(settings, data, *dags)
    load_knowledge(settings)
    reading = settings["encoding"], settings.pop("matrix_rows")
    table = load_table(data, columns, settings)
    nodes = table.columns if columns else ()
    candidates = [load_dag(dag, nodes, *reading) for dag in dags] or None
    with cluster(scheduler):
        ranking = causalanm.rank_dags(table, candidates, progress=in_terminal(), **settings)
    outputs.deliver(ranking)


@main.command(epilog=options.DATA_HELP)
@options.dag
@click.option(
    "--diagnose/--no-diagnose",
    default=None,
    help="Look for repairs, or for needless edges.  [default: if the DAG fails a test]",
)
@options.knowledge
@options.environments
@options.time
@options.fitting
@options.noise
@options.shared
def verify(data: str, dag: str, diagnose: bool | None, **settings: Any) -> None:
    """Test whether one DAG fits the data."""
    outputs = Outputs(settings, data, dag)
    table, graph = load_table_and_dag(data, dag, settings)
    verification = causalanm.verify_dag(table, graph, progress=in_terminal(), **settings)
    extras: dict[str, Any] = {}
    if verification.fails_a_test if diagnose is None else diagnose:
        extras["diagnosis"] = verification.diagnose(progress=in_terminal())
    outputs.deliver(verification, **extras)


@main.command(epilog=options.DATA_HELP)
@options.dag
@click.option("--cause", required=True, metavar="COLUMN", help="The column that is set.")
@click.option("--outcome", required=True, metavar="COLUMN", help="The column whose mean changes.")
@click.option(
    "--values",
    nargs=2,
    metavar="FROM TO",
    help="The two values of the cause.  [default: its quartiles, or two of its labels]",
)
@click.option("--event", metavar="VALUE", help="The outcome's value whose chance is wanted.")
@options.knowledge
@options.environments
@options.time
@options.fitting
@options.noise
@options.shared
def effect(data: str, dag: str, **settings: Any) -> None:
    """Estimate how much setting one column changes another."""
    outputs = Outputs(settings, data, dag)
    table, graph = load_table_and_dag(data, dag, settings)
    outputs.deliver(causalanm.estimate_effect(table, graph, progress=in_terminal(), **settings))


@main.command(epilog=options.DATA_HELP)
@options.columns
@click.option("--method", default="score", metavar="[score|resit]", help="score errs less often.")
@click.option("--stability", default=0, help="Also search this many random halves of the rows.")
@click.option("--verify/--no-verify", default=True, help="Test the DAG that is found.")
@click.option("--output", metavar="FILE", help="Save the DAG as .txt, .dot, .dagitty or .csv.")
@click.option("--hidden", is_flag=True, help="Look for hidden common causes too.")
@options.searching
@options.environments
@options.series
@options.fitting
@options.noise
@options.shared
def discover(
    data: str,
    columns: str | None,
    method: str,
    scheduler: str | None,
    **settings: Any,
) -> None:
    """Search for the DAG, and test it."""
    check_choice("method", method, ("score", "resit"))
    outputs = Outputs(settings, data)
    load_knowledge(settings)
    if method == "resit":
        _leave_out(_NOT_WITH_RESIT, "--method resit", settings)
    table = load_table(data, columns, settings)
    search = causalanm.resit if method == "resit" else causalanm.discover
    with cluster(scheduler):
        found = search(table, progress=in_terminal(), **settings)
    outputs.deliver(found)


@main.command(epilog=options.DATA_HELP)
@click.option("--columns", metavar="X,Y", help="The two columns, if the table has more.")
@options.fitting
@options.noise
@options.shared
def orient(data: str, columns: str | None, **settings: Any) -> None:
    """Tell cause from effect in a pair of columns."""
    outputs = Outputs(settings, data)
    pair = [column for _, column in load_table(data, columns, settings).items()]
    if len(pair) != 2:
        raise InputError(f"orient needs two columns, not {len(pair)}. Name them: --columns x,y.")
    outputs.deliver(causalanm.orient(*pair, progress=in_terminal(), **settings))


def _test_given(
    data: str, columns: str | None, given: str, outputs: Outputs, settings: dict[str, Any]
) -> None:
    _leave_out(_NOT_WITH_GIVEN, "--given", settings)
    table, others = load_table(data, None, settings), typed_names(given)
    pair = typed_names(columns) if columns else [n for n in table.columns if str(n) not in others]
    if len(pair) != 2:
        raise InputError(
            f"--given needs two columns to test, not {len(pair)}. Name them: --columns x,y."
        )
    x, y = pair
    outputs.deliver(causalanm.conditional_independence_test(table, x, y, others, **settings))


@main.command("test", epilog=options.DATA_HELP)
@options.testing
@options.series
@options.shared
def independence(
    data: str,
    columns: str | None,
    given: tuple[str, ...],
    grams: tuple[str, ...],
    subsets: bool,
    max_size: int | None,
    measures: bool,
    **settings: Any,
) -> None:
    """Test whether columns are jointly independent. --plot shows the dependent subsets."""
    outputs = Outputs(settings, data, *grams)
    if given:
        _test_given(data, columns, "\n".join(given), outputs, settings)
        return
    variables = load_variables(load_table(data, None, settings), columns, grams)
    kernel = settings.pop("kernel") or "auto"
    if grams:
        kernel = kernel if isinstance(kernel, dict) else dict.fromkeys(variables, kernel)
        kernel |= dict.fromkeys(grams, "precomputed")
    own = {name: settings.pop(name) for name in ("test", "method", "sigma")}
    settings |= {"kernel": kernel, "progress": in_terminal()}
    extras: dict[str, Any] = {}
    if measures:
        sigma = own["sigma"] if own["test"] == "cgkdm" else own.pop("sigma")
        extras["measures"] = causalanm.dependence_measures(
            variables, sigma=sigma, missing=settings["missing"], rng=settings["rng"]
        )
    result = causalanm.independence_test(variables, **own, **settings)
    if subsets or max_size or outputs.plot:
        try:
            extras["subsets"] = causalanm.dependent_subsets(
                variables, max_size=max_size, **settings
            )
        except (InputError, MemoryError):
            # A search that only the figure needs must not cost the test's result.
            if not (subsets or max_size):
                outputs.plot = None
                outputs.deliver(result, **extras)
            raise
    outputs.deliver(result, **extras)
