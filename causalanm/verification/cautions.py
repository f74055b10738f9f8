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
)
from causalanm.verification.options import Options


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
