"""Level and power on ordinary designs and slips: groups, panels, trends, copies and codes.

Goals: at 5%, unrelated columns and true DAGs are rejected at most 7% of the time, and a strong link
is found at least 90% of the time.
"""

import re
from functools import partial

from benchmarks import design_models as models
from benchmarks import situations
from benchmarks.simulation import arguments, print_header, print_row, quick, rates
from causalanm import dependent_subsets, discover, independence_test, verify_dag

GROUPED = [
    *(models.doses, models.doses_with_a_peak, models.doses_with_dropouts),
    *(models.doses_with_carry_over, models.two_sites, models.sites, models.four_skewed_sites),
    *(
        models.six_sites,
        models.unequal_clusters,
        models.skewed_clusters,
        models.matched_pairs,
        models.yes_or_no_at_sites,
    ),
    *(
        models.yes_or_no_in_clusters,
        models.opposed_within,
        models.between_only,
        models.before_and_after,
        models.panel,
    ),
]
PANELS = [
    *(models.panel, models.panel_of_six, models.long_panel, models.panel_of_walks),
    *(models.panel_with_a_trend, models.long_panel_with_a_trend, models.short_panel_with_a_trend),
]
PLAIN = [
    *(models.trends, models.weak_trends, models.long_weak_trends, models.steep_trends),
    *(models.seasons, models.growing_spreads, models.walks, models.series, models.curved_series),
    *(
        models.weekends,
        models.sorted_by_x,
        models.alternating,
        models.pasted_twice,
        models.rounded_and_pasted,
        models.ratings_pasted,
    ),
    *(models.joined, models.shared_codes, models.mostly_codes, models.rare_top_dose),
]
CELLS = [(model, {"groups": "group"}) for model in GROUPED]
CELLS += [(model, {"groups": "group", "rows": "series"}) for model in PANELS]
CELLS += [(model, {}) for model in PLAIN]
SEARCHES = [
    *((model, {"groups": "group"}) for model in (models.sites, models.unequal_clusters)),
    *((model, {"groups": "group"}) for model in (models.between_only, models.before_and_after)),
    (models.panel, {"groups": "group", "rows": "series"}),
    *((model, {}) for model in (models.walks, models.trends, models.series, models.sorted_by_x)),
    *((model, {}) for model in (models.pasted_twice, models.shared_codes, models.rare_top_dose)),
]


def verdicts(model, options, rng):
    """Three ways to err, then three ways to find the link, then how often no verdict is given."""
    settings = quick(rng) | options
    unrelated, linked = model(rng, 0), model(rng, 1)
    results = [
        independence_test(unrelated, **settings),
        dependent_subsets(unrelated, **settings),
        verify_dag(linked, "x -> y", **settings),
        independence_test(linked, **settings),
        dependent_subsets(linked, **settings),
        verify_dag(linked, "x; y", **settings),
    ]
    return [*(each.rejected for each in results), results[0].verdict == "inconclusive"]


def tests(options):
    print_header(
        *("Design", "Option", "Test errs", "Subsets err", "True DAG rejected"),
        *("Test finds", "Subsets find", "Empty DAG rejected", "Unrelated: inconclusive"),
    )
    for model, settings in CELLS:
        if re.search(options.only, name := f"{model.__name__} {settings}"):
            found = rates(partial(verdicts, model, settings), name, round(500 * options.scale))
            given = ", ".join(settings).replace("rows", "series")
            print_row(model.__name__.replace("_", " "), given, *(f"{rate:.1%}" for rate in found))


def has_an_edge(table, rng, **options):
    return bool(discover(table, verify=False, rng=rng, workers=1, **options).graph.edges)


def edges_found(model, options, rng):
    return [has_an_edge(model(rng, link), rng, **options) for link in (0, 1)]


def many_alternating_rows(rng, link):
    table = situations.alternating_arms(rng)
    return table.assign(y=table["y"] - 2 * (1 - link) * table["treated"])


def searches(options):
    print_header("Design", "discover draws a false edge", "discover finds the edge")
    for model, settings in [*SEARCHES, (many_alternating_rows, {})]:
        if re.search(options.only, name := f"search {model.__name__}"):
            found = rates(partial(edges_found, model, settings), name, round(500 * options.scale))
            print_row(model.__name__.replace("_", " "), *(f"{rate:.1%}" for rate in found))


if __name__ == "__main__":
    for section in (tests, searches):
        section(arguments(__doc__))
