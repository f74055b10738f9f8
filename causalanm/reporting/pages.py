"""What each result's page has beside its report: a title, the fits, and the methods in words."""

from collections.abc import Hashable, Iterable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from causalanm.compute.threads import serial_blas
from causalanm.graphs.formats.arrow_text import write_path
from causalanm.graphs.formats.names import quote
from causalanm.graphs.separation import latent_projection
from causalanm.reporting.blocks import Block, Figure, Page, Paragraph, Table
from causalanm.reporting.figures.curves import plot_curve
from causalanm.reporting.ranking import star, tally
from causalanm.reporting.wording import edge_text, format_level, headline, more_rows
from causalanm.search.evidence import strength

if TYPE_CHECKING:
    import causalanm as ca
    from causalanm.resampling.verdicts import Conclusion

_MOST_CURVES, _MOST_EDGES, _MOST_NAMES = 18, 300, 40
_JOINT = (
    "Joint independence was tested with kernels (Pfister, Bühlmann, Schölkopf and Peters 2018) "
    "or on ranks, which sees links of any shape."
)
_CONDITIONAL = (
    "Conditional independence was tested by a generalised covariance measure (Shah and Peters "
    "2020), which assumes no formula."
)
_NOISES = (
    "Each variable was regressed on its causes, and the residuals were tested for joint "
    "independence (Pfister, Bühlmann, Schölkopf and Peters 2018)."
)


def _data(n_rows: int, names: Iterable[Hashable]) -> str:
    shown = list(map(quote, names))
    more = f" and {len(shown) - _MOST_NAMES} more" * (len(shown) > _MOST_NAMES)
    return f"The analysis used {n_rows:,} rows of {', '.join(shown[:_MOST_NAMES])}{more}."


def _level(alpha: float) -> str:
    return f"Tests are at the {format_level(alpha)} level."


def _of_a_test(result: "Conclusion", title: str, names: Iterable[Hashable], how: str) -> Page:
    return Page(title, _data(result.n_rows, names), f"{how} {_level(result.alpha)}", result.seed)


def _on_a_dag(noise: str, alpha: float) -> str:
    implied = f"The independences that a graph implies were tested together. {_CONDITIONAL} "
    return f"{implied * (noise == 'auto')}{_NOISES} {_level(alpha)}"


def _fits(model: "ca.StructuralModel", *, with_table: bool = True) -> dict[str, list[Block]]:
    """The edges, and a curve for each of the strongest."""
    links, position, sizes = latent_projection(model.graph), model.nodes.position, {}
    with serial_blas():
        for edge in links.edges:
            node, parents = model.family(edge[1])
            pair = position[edge[0]], node
            sizes[edge] = strength(model.fits.sample, pair, parents, flexible=True)
    edges = sorted(sizes, key=sizes.__getitem__, reverse=True)
    rows = [[write_path(edge), f"{sizes[edge]:.2f}"] for edge in edges[:_MOST_EDGES]]
    rows += [[" <-> ".join(map(quote, pair)), "hidden cause"] for pair in links.confounded]
    table = Table(
        rows, header=["edge", "strength"], align="<>", footer=more_rows(len(edges) - len(rows))
    )
    key = (
        "Strength runs from 0 to 1, like a correlation with the effect's other causes held fixed. "
        "It is that of the direct link alone: a cause may act mostly through other variables."
    )
    curves = [Figure(partial(plot_curve, model, e), write_path(e)) for e in edges[:_MOST_CURVES]]
    which = f"the {_MOST_CURVES} strongest edges" if len(edges) > _MOST_CURVES else "each edge"
    lead = Paragraph(
        f"Along {which}: the fitted mean or chance as a line, and any measurements as dots."
    )
    return {
        "Edges": [Paragraph(key), table] if rows and with_table else [],
        "Fitted curves": [lead, *curves] if curves else [],
    }


def independence_page(result: "ca.IndependenceResult") -> Page:
    return _of_a_test(result, "Are these variables related?", result.variables, _JOINT)


def subsets_page(result: "ca.DependentSubsets") -> Page:
    how = (
        "Each subset's Lancaster interaction was tested, and the p-values were adjusted by the "
        "method of Westfall and Young (1993)."
    )
    page = _of_a_test(result, "Which of these variables are related?", result.variables, how)
    return replace(page, findings=[headline(result)])


def measures_page(result: "ca.DependenceMeasures") -> Page:
    how = "Dependence was measured by kernels, and by the concordance of ranks."
    title, data = (
        "How strongly are these variables related?",
        _data(result.n_rows, result.variables),
    )
    return Page(title, data, how, None)


def conditional_page(result: "ca.ConditionalResult") -> Page:
    title = f"Are {quote(result.x)} and {quote(result.y)} related?"
    return _of_a_test(result, title, [result.x, result.y, *result.given], _CONDITIONAL)


def structure_page(check: "ca.StructureCheck") -> Page:
    from causalanm.reporting.figures.dags import plot_dag

    page = _of_a_test(check, "Does this graph lack a link?", check.graph.observed, _CONDITIONAL)
    return replace(page, sections={"The graph": [Figure(partial(plot_dag, check.graph))]})


def verification_page(result: "ca.Verification") -> Page:
    data, how = _data(result.n_rows, result.graph.observed), _on_a_dag(result.noise, result.alpha)
    return Page("Does this graph fit the data?", data, how, result.seed, (), _fits(result.model))


def diagnosis_page(diagnosis: "ca.Diagnosis") -> Page:
    page, findings = verification_page(diagnosis.verification), [diagnosis.verification.headline]
    return replace(
        page, title="What should change?", findings=findings, notes=diagnosis.verification.notes
    )


def ranking_page(ranking: "ca.Ranking") -> Page:
    best = ranking.best_row.graph
    findings = [f"{tally(ranking)}.", f"This is {star(ranking)}: {edge_text(best)}."]
    data, how = _data(ranking.n_rows, best.observed), _on_a_dag(ranking.noise, ranking.alpha)
    title = "Which graphs fit the data?"
    return Page(title, data, how, ranking.seed, findings, _fits(ranking.model))


def discovery_page(result: "ca.Discovery") -> Page:
    how = "The graph with the highest penalised likelihood was searched for."
    if result.method == "resit":
        how = "The graph was found by RESIT (Peters, Mooij, Janzing and Schölkopf 2014)."
    if checked := result.verification:
        how += f" It was then tested on the same rows. {_on_a_dag(checked.noise, checked.alpha)}"
    data, fits = _data(result.n_rows, result.summary), _fits(result.model, with_table=False)
    return Page("Which graph do the data suggest?", data, how, result.seed, (), fits)


def orientation_page(result: "ca.Orientation") -> Page:
    test, (x, y) = next(iter(result.verifications.values())), map(quote, result.names)
    verdicts = {"x causes y": f"{x} causes {y}", "y causes x": f"{y} causes {x}"}
    how = f"Both directions were tried. {_NOISES} {_level(test.alpha)}"
    findings = [f"Verdict: {verdicts.get(result.verdict, result.verdict)}."]
    title = f"Does {x} cause {y}, or the reverse?"
    return Page(title, _data(test.n_rows, result.names), how, test.seed, findings)


def effect_page(effect: "ca.Effect") -> Page:
    checked = effect.verification
    units = {"rows": "the rows", "groups": "the groups", "stretches": "stretches of the series"}
    how = (
        "The outcome's mean was regressed on the cause and on the variables that the graph says to "
        "adjust for, with penalised curves and interactions. Its predictions at each value of the "
        f"cause were averaged over the rows (Robins 1986). Intervals take {units[effect.units]} as "
        f"independent, and allow for the smoothing. {_on_a_dag(checked.noise, checked.alpha)}"
    )
    graph = [Figure(checked.plot), *(b for b in checked.blocks() if _is_about_the_graph(b))]
    names = [effect.cause, effect.outcome, *effect.adjustment_set]
    title = f"The effect of {quote(effect.cause)} on {quote(effect.outcome)}"
    sections = {"The graph that this rests on": graph, **_fits(checked.model)}
    return Page(title, _data(effect.n_rows, names), how, effect.seed, (), sections)


def _is_about_the_graph(block: Block) -> bool:
    return isinstance(block, Table) or (
        isinstance(block, Paragraph) and block.role not in ("advice", "note")
    )
