"""A structure check: how strongly the data link what the DAG says is unrelated."""

from typing import TYPE_CHECKING

from matplotlib.figure import Figure

from causalanm.reporting.figures.dags import Drawing, titled_dag
from causalanm.reporting.figures.labels import display_width, plain, shortened, with_fonts
from causalanm.reporting.figures.style import GREY, RED, VERDICT_COLOURS, new_figure
from causalanm.reporting.structure import SLIGHT, STRONG
from causalanm.reporting.wording import format_level, format_pvalue

if TYPE_CHECKING:
    from causalanm.verification.structure_check import Implication, StructureCheck

_MOST_ROWS, _NAME_LENGTH, _GIVEN_LENGTH = 25, 20, 40


def _label(statement: "Implication") -> str:
    pair = " and ".join(shortened(name, _NAME_LENGTH) for name in (statement.x, statement.y))
    given = shortened(", ".join(map(str, statement.given)), _GIVEN_LENGTH)
    return f"{pair} given {given}" if statement.given else pair


def plot_structure(check: "StructureCheck") -> Figure:
    if not check.statements:
        skipped = check.verdict == "inconclusive"
        title = "Too many independences to check" if skipped else "This DAG implies no independence"
        return titled_dag(Drawing(check.graph), title, GREY, {})
    rows, n_failing = check.statements[:_MOST_ROWS], len(check.violations)
    labels = list(map(_label, rows))
    figure = new_figure(5.5 + 0.08 * max(map(display_width, labels)), 1.7 + 0.3 * len(rows))
    figure.set_layout_engine("constrained")
    axes, places = figure.add_subplot(), range(len(rows))
    colours = [RED if place < n_failing else GREY for place in places]
    bars = axes.barh(places, [row.strength for row in rows], height=0.6, color=colours)
    axes.bar_label(
        bars,
        [f"p = {format_pvalue(row.pvalue)}" if row.tested else "untested" for row in rows],
        padding=4,
        fontsize=9,
    )
    axes.set_yticks(places, map(plain, labels), fontsize=9)
    axes.set(xlim=(0, 1.2), ylim=(len(rows) - 0.5, -0.5))
    axes.set_xticks([0, SLIGHT, STRONG, 0.5, 1], ["0", f"{SLIGHT}", f"{STRONG}", "0.5", "1"])
    axes.set_xlabel(
        f"strength of the link: slight below {SLIGHT}, strong above {STRONG}", fontsize=9
    )
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines["bottom"].set_bounds(0, 1)
    total, shown = len(check.statements), f"; the first {len(rows)} are shown"
    figure.suptitle(
        f"{check.verdict.capitalize()} at the {format_level(check.alpha)} level\n"
        f"Independences that the DAG implies: {total:,}, of which {n_failing:,} "
        f"{'fails' if n_failing == 1 else 'fail'}{shown * (total > len(rows))}",
        color=VERDICT_COLOURS[check.verdict],
        fontweight="bold",
        fontsize=11,
    )
    return with_fonts(figure)
