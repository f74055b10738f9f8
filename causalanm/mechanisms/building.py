"""From a chosen form to its fitted mechanism."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from typing import TypeVar

import numpy as np

from causalanm.compute.arrays import Floats, Indices, Mask
from causalanm.compute.ranks import scaled_ranks
from causalanm.mechanisms.additive import Additive
from causalanm.mechanisms.counts import Counts, could_be_counts
from causalanm.mechanisms.discrete import Discrete
from causalanm.mechanisms.form import Form, Scale
from causalanm.mechanisms.hurdle import Hurdle
from causalanm.mechanisms.mechanism import Mechanism, Source
from causalanm.mechanisms.strata import Strata
from causalanm.mechanisms.transformed import Rescaling, Transformed
from causalanm.smoothers.fit import Fitter
from causalanm.smoothers.gam import GamFit
from causalanm.smoothers.humps import allowing_for_humps
from causalanm.smoothers.jumps import with_jumps
from causalanm.smoothers.location_scale import LocationScaleFit, spread_scores
from causalanm.smoothers.series import orthonormal
from causalanm.smoothers.terms import Link, Product, Terms
from causalanm.tables.coding import Coding

Built = TypeVar("Built", bound=Mechanism)

ROBUST_GAM = partial(GamFit, robust=True, undersmoothed=True)

# The rows from which an interaction gets a third, a fourth and a fifth function of each parent.
_ROWS_FOR_A_FUNCTION = (150, 1500, 6000)
# A level tells about a third as much as a measurement.
_DISCRETE_WORTH = 1 / 3
_ROWS_PER_PRODUCT, _MOST_PRODUCTS = 12, 120
# The fewest functions of a spline.
_CUBIC = 4
# In nats.
_SPREAD_GAIN = 2.0
# In roots of the number of values: by how much another family may beat counts by chance.
_COUNTS_SLACK = 1.5


def _penalised(mechanism: Mechanism) -> float:
    return mechanism.log_likelihood - mechanism.dof


def with_stand_ins(
    fit: Mechanism, parents: Floats, y: Floats, known: Mask, rows: Indices
) -> Floats:
    """`y`, with the unknown rows generated from `fit` to the known ones and its noise in `rows`."""
    generated = fit.draw(parents[None], parents[None], rows[None].astype(np.int32)).values[0]
    return np.where(known, y, generated)


def _spread_follows(rescaling: Rescaling, fit: Mechanism) -> bool:
    """Whether the noise's size follows the fitted values, as no scale quite evens out counts."""
    index, scores = scaled_ranks(rescaling.latent - fit.residuals), spread_scores(fit.residuals)
    functions = orthonormal([index, index**2, index**3], len(index))
    gains = np.cumsum((functions @ scores) ** 2) / (2 * len(index) * scores.var())
    return bool(np.any(gains - np.arange(len(gains)) > _SPREAD_GAIN))


class Builder:
    """Builds one node's mechanisms. `uniforms`, (2, n), serve wherever one randomises."""

    def __init__(
        self, parents: Floats, uniforms: Floats, own: Coding, theirs: Sequence[Coding]
    ) -> None:
        self._parents, self._uniforms, self._own, self._theirs = parents, uniforms, own, theirs
        widths = [each.n_features for each in theirs]
        self.steps = np.repeat([each.step for each in theirs], widths)
        self._features = np.split(np.arange(sum(widths)), np.cumsum(widths)[:-1])

    def _products(self, form: Form, worth: float) -> tuple[Product, ...]:
        """As rich as the rows allow. A feature with k values has only k - 1 functions."""
        own = [
            product(self._features[a].tolist(), self._features[b].tolist()) for a, b in form.pairs
        ]
        pairs = [pair for each in own for pair in each]
        most = {f: len(np.unique(self._parents[f])) - 1 for pair in pairs for f in pair}
        n = worth * self._parents.shape[1]
        room = max(1, min(_MOST_PRODUCTS, int(n / _ROWS_PER_PRODUCT)))
        for count in range(2 + sum(n >= rows for rows in _ROWS_FOR_A_FUNCTION), 0, -1):
            terms = [Product((a, b), (min(count, most[a]), min(count, most[b]))) for a, b in pairs]
            if sum(term.counts[0] * term.counts[1] for term in terms) <= room:
                break
        return tuple(term for term in terms[:_MOST_PRODUCTS] if min(term.counts))

    def _plain_terms(self, form: Form) -> Terms:
        caps = (
            (int(self._features[place][0]), _CUBIC + round(math.sqrt(n_groups) / 4))
            for place, n_groups in form.few_groups
        )
        return Terms(caps=tuple(caps))

    def _terms(self, form: Form, y: Floats) -> Terms:
        terms = replace(self._plain_terms(form), products=self._products(form, 1.0))
        if form.link:
            additive = GamFit(self._parents, y, robust=True, terms=self._plain_terms(form))
            index = y - additive.residuals
            terms = replace(terms, link=Link(additive.predict, (index.min(), index.max())))
        if jumps := [(int(self._features[place][0]), at) for place, at in form.jumps]:
            terms = with_jumps(ROBUST_GAM, self._parents, y, terms, jumps)[1]
        return terms

    def additive(
        self, y: Floats, fitter: Fitter, step: float, *, spread: bool, chosen: bool = False
    ) -> Additive:
        fitter = partial(LocationScaleFit, fitter=fitter) if spread else fitter
        return Additive(
            self._parents,
            y,
            self._uniforms,
            self.steps,
            fitter=fitter,
            step=step,
            chosen=chosen,
        )

    def _on_own_scale(self, form: Form, y: Floats, step: float) -> Additive:
        terms = self._terms(form, y)
        fitter: Fitter = partial(ROBUST_GAM, terms=terms)
        fitter = fitter if form.spread else partial(allowing_for_humps, fitter)
        mechanism = self.additive(y, fitter, step, spread=form.spread, chosen=True)
        kept = [
            (place, at) for place, at in form.jumps if (self._features[place][0], at) in terms.jumps
        ]
        mechanism.form = replace(form, jumps=tuple(kept))
        return mechanism

    def _transformed(self, form: Form, y: Floats) -> Mechanism:
        raw = self._own.scale.restore(y)
        if form.scale == "log" and raw.min() > 0:
            rescaling = replace(
                Rescaling.of(y, np.log(raw)), zero=float(self._own.scale.apply(np.zeros(1))[0])
            )
        else:

            def fitter(target: Floats) -> GamFit:
                terms = self._terms(form, target)
                return GamFit(self._parents, target, robust=False, undersmoothed=True, terms=terms)

            rescaling = Rescaling.fitted(y, self._uniforms[0], fitter)
        inner = self._on_own_scale(form, rescaling.latent, 0.0)
        if rescaling.cuts is not None and not form.spread and _spread_follows(rescaling, inner):
            inner = self._on_own_scale(replace(form, spread=True), rescaling.latent, 0.0)
        return Transformed(self._parents, y, rescaling, inner, Source(y, self._own, self._uniforms))

    def _plain_or_rich(
        self, fit: Callable[..., Built], form: Form, scale: Scale, worth: float
    ) -> Built:
        """The series fits overrate interactions where the levels hardly overlap, so these check."""
        plain = fit(terms=(terms := self._plain_terms(form)))
        if not (products := self._products(form, worth)):
            return plain
        rich = fit(terms=replace(terms, products=products))
        rich.form = Form(scale, form.pairs)
        return max(plain, rich, key=_penalised)

    def _discrete(self, form: Form, y: Floats) -> Discrete:
        fit = partial(Discrete, self._parents, y, self._uniforms, self.steps, multinomial=True)
        return self._plain_or_rich(fit, form, "levels", _DISCRETE_WORTH)

    def _hurdle(self, form: Form, y: Floats, lump: float, beyond: Mask) -> Mechanism:
        gate = self._discrete(replace(form, pairs=form.lump_pairs), beyond.astype(np.float64))
        rest, inner = replace(form, lump=None, lump_pairs=()), self._uniforms[::-1]
        on_rest = Builder(self._parents[:, beyond], inner[:, beyond], self._own, self._theirs)
        first = on_rest._of_form(rest, y[beyond])
        gain = gate.log_likelihood + first.log_likelihood
        gain -= Source(y[beyond], self._own, inner[:, beyond]).log_likelihood
        gain -= Source(
            beyond.astype(np.float64), replace(self._own, support=np.arange(2.0)), inner
        ).log_likelihood
        # The stand-ins have their own uniforms, as the two at hand randomise the residuals.
        picks = np.random.default_rng(self._uniforms[0, :2].view(np.uint64)).integers(
            beyond.sum(), size=len(y)
        )
        filled = with_stand_ins(first, self._parents, y, beyond, picks)
        amount = Builder(self._parents, inner, self._own, self._theirs)._of_form(rest, filled)
        own = Source(y, self._own, self._uniforms).log_likelihood
        mechanism = Hurdle(self._parents, beyond, lump, gate, amount, own + gain)
        mechanism.form = replace(amount.form, lump=lump, lump_pairs=gate.form.pairs)
        return mechanism

    def _of_form(self, form: Form, y: Floats) -> Mechanism:
        if form.lump is not None and 1 < np.count_nonzero(beyond := y != form.lump) < len(y):
            return self._hurdle(form, y, form.lump, beyond)
        form = replace(form, lump=None, lump_pairs=())
        if form.scale == "identity":
            return self._on_own_scale(form, y, self._own.step)
        if form.scale != "levels":
            return self._transformed(form, y)
        return self._discrete(form, y)

    def _or_counts(self, form: Form, y: Floats, mechanism: Mechanism) -> Mechanism:
        """The quick scores take counts for another family, which their own law may beat."""
        if form.jumps or not could_be_counts(y, self._own):
            return mechanism
        fit = partial(Counts, self._parents, y, self._uniforms, self._own, mechanism.blurred)
        counts = self._plain_or_rich(fit, form, "counts", 1.0)
        slack = _COUNTS_SLACK * math.sqrt(len(np.unique(y))) * (form != Form())
        return counts if _penalised(counts) + slack > _penalised(mechanism) else mechanism

    def build(self, form: Form, y: Floats) -> Mechanism:
        mechanism = self._or_counts(form, y, self._of_form(form, y))
        discrete_parents = all(each.support is not None for each in self._theirs)
        if self._own.support is None and discrete_parents:
            strata = Strata(self._parents, y, self._uniforms, mechanism)
            return strata if strata.needed else mechanism
        return mechanism
