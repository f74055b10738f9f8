"""The notes that go with a verdict on a DAG."""

from causalanm.errors import listing
from causalanm.model.fits import FitCache
from causalanm.model.structural import StructuralModel
from causalanm.verification.options import Options


def interpolation_notes(model: StructuralModel) -> tuple[str, ...]:
    """Why the model's fits cannot be tested, if they cannot."""
    names = [name for name in model.nodes.names if model.mechanism(name).interpolates]
    if not names:
        return ()
    return (
        f"The {model.fits.regressor.name} interpolates: it passes through the rows of "
        f"{listing(names)} and leaves no noise to test, so any DAG would pass. Choose a "
        "smoother regressor, such as a tree with larger leaves, or use the default.",
    )


def method_notes(fits: FitCache, options: Options, *, approximate: bool) -> list[str]:
    """What was done with the data, and cautions about the options."""
    notes = list(fits.nodes.notes)
    if options.null == "residuals":
        notes.append(
            "The residuals null ignores that the residuals were fitted. With skewed or "
            "heavy-tailed noise it rejects true DAGs too often; the refit null does not."
        )
    if fits.nodes.groups is not None and fits.regressor.built_in() is not fits.regressor:
        notes.append(
            f"The {fits.regressor.name} is tested between the groups only. Within them, "
            "the default GAM stands in for it, as each group needs a level of its own."
        )
    if approximate:
        notes.append(
            "With this many rows, the statistic is approximated from low-rank factors, and "
            "resampling stops once the verdict is settled."
        )
    return notes
