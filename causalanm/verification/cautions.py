"""Which notes go with a verdict on a DAG."""

from causalanm.model.fits import FitCache
from causalanm.model.structural import StructuralModel
from causalanm.reporting.notes import (
    ALL_CONFOUNDED,
    APPROXIMATE,
    RESIDUALS_NULL,
    between_groups_only,
    interpolates,
    no_valid_residual,
    rows_by_fit,
    rows_by_statement,
)
from causalanm.verification.options import Options
from causalanm.verification.structure_check import StructureCheck


def interpolation_notes(model: StructuralModel) -> tuple[str, ...]:
    """Why the model's fits cannot be tested, if they cannot."""
    names = [name for name in model.nodes.names if model.mechanism(name).interpolates]
    return (interpolates(model.fits.regressor.name, names),) if names else ()


def method_notes(fits: FitCache, options: Options, *, approximate: bool) -> list[str]:
    """What was done with the data, and cautions about the options."""
    notes = list(fits.nodes.notes)
    if options.null == "residuals":
        notes.append(RESIDUALS_NULL)
    if fits.nodes.groups is not None and fits.regressor.built_in() is not fits.regressor:
        notes.append(between_groups_only(fits.regressor.name))
    if approximate:
        notes.append(APPROXIMATE)
    return notes


def hidden_cause_notes(model: StructuralModel) -> list[str]:
    """What the joint test could not look at."""
    leaders, left_out = model.confounding
    names = [name for name in model.graph.observed if model.nodes.position[name] in left_out]
    n_sets = len({leader for node, leader in enumerate(leaders) if node not in left_out})
    return [*([no_valid_residual(names)] if names else []), *[ALL_CONFOUNDED] * (n_sets < 2)]


def gap_notes(model: StructuralModel, structure: StructureCheck | None) -> list[str]:
    """How many rows each part could use."""
    if not model.nodes.has_gaps:
        return []
    n_rows, fits = len(model.nodes.rows), {n: own.n_rows for n, own in model.models.items()}
    counts = [each.n_rows for each in structure.statements] if structure else []
    return [rows_by_fit(fits, n_rows), *([rows_by_statement(counts, n_rows)] if counts else [])]
