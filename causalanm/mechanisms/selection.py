"""The best family of one node for each parent set, as the search and the verification share it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from causalanm.compute.arrays import Floats, Indices, Mask
from causalanm.mechanisms.counts import could_be_counts, count_gain, most_count_gain
from causalanm.mechanisms.discrete import MOST_CHOICES, splits
from causalanm.mechanisms.form import Form, Scale
from causalanm.mechanisms.sample import Sample
from causalanm.mechanisms.scores import OrderedScores, Regressors, Scored
from causalanm.smoothers.humps import may_have_humps
from causalanm.smoothers.transformation import Ranks
from causalanm.tables.coding import Coding, stacked_features

Parents = tuple[int, ...]
"""Canonical positions, in rising order."""

# In nats: the gain by which one model explains the data clearly better than another.
DECISIVE = 10.0
# A likelihood ratio of 150, and the share of a nat for each row that a family may be off by.
SETTLING_MARGIN, _LOSS_PER_ROW = 5.0, 0.001
# In nats: what a family must gain over a simpler one to be chosen, and a hurdle's penalty.
_MARGIN, _HURDLE_PENALTY = 3.0, 4.0
_STRATA_PENALTY = 2.0
# In nats a row: the gain from which a transformation follows counts much worse than their own law.
_STRONG = 0.6
# A lump has this share of the rows and a fifth more than the next value, and leaves enough rows.
_SMALLEST_LUMP, _FEWEST_BESIDE_A_LUMP = 0.05, 30
# A logarithm differs enough from the values if the largest is this many times the smallest.
_LOG_RANGE = 2.0
# Each cell of a table has a free chance. This penalty is AIC's, since few cells are idle.
_CELL_PENALTY = 1.0
# Chances for each row.
_SMALL_TABLE = 0.01
# Least squares smears humped noise, which makes the additive family seem worse than it is.
_MARGIN_OVER_HUMPS = 12.0
# The products of all pairs of more candidates than this would outgrow the memory.
_MOST_INTERACTING = 30
_BATCH_CELLS = 100_000
# For a rough gain: the contrasts of a discrete node, and in standard units the largest value.
_MOST_CONTRASTS, _FARTHEST = 8, 10.0
# A column that correlates this much with its normal scores ranks parent sets as they do.
_NEARLY_NORMAL = 0.99


def _simplest_scale(scores: OrderedScores, sets: Indices, coding: Coding) -> Scored:
    """For one set. A later scale must clearly beat a plain fit on an earlier one.

    Shares cannot keep their noise near their bounds, so for them the burden is the other way round.
    """
    best, *others = scores.on_every_scale(sets)
    for scored in others:
        margin = _MARGIN if scores.form(best) == Form(best.scale) else 0.0
        if (
            margin
            and best.scale == "identity"
            and may_have_humps(best.residuals[0].astype(np.float64))
        ):
            margin = _MARGIN_OVER_HUMPS
        elif scored.scale == "monotone" and coding.holds_shares:
            margin = -_MARGIN
        best = scored if scored.gains[0] > best.gains[0] + margin else best
    return best


class Selection:
    """Gains of one node with parents among `candidates`. A set's gain ignores the other ones.

    Without `flexible`, a continuous node is additive, on a basis that no pair has shaped.
    """

    def __init__(self, sample: Sample, node: int, candidates: Parents, *, flexible: bool) -> None:
        self._sample, self._node, self._candidates = sample, node, np.array(candidates, np.intp)
        self._coding, self._ranks = sample.codings[node], sample.ranks(node)
        self._discrete, self._flexible = self._coding.support is not None, flexible
        bases = [
            sample.basis(parent, node) if flexible else (sample.functions(parent), 0.0)
            for parent in candidates
        ]
        self._regressors = Regressors(
            [functions for functions, _ in bases], sample.n, len(candidates) <= _MOST_INTERACTING
        )
        self._penalties = np.array([penalty for _, penalty in bases])

    def _plain_scales(self, rows: Mask, ranks: Ranks) -> dict[Scale, Floats]:
        y = self._sample.targets[self._node, rows]
        scales: dict[Scale, Floats] = {} if self._discrete else {"identity": y}
        raw = self._coding.scale.restore(y)
        if self._flexible and not ranks.coarse and raw.max() > _LOG_RANGE * raw.min() > 0:
            scales["log"] = (np.log(raw) - np.log(raw).mean()) / np.log(raw).std()
        return scales

    def _scores(self, rows: Mask, outcome: Mask | None = None) -> OrderedScores:
        """Of the node's values, or of a yes-or-no `outcome`, in these rows."""
        uniforms = self._sample.uniforms[self._node, rows]
        regressors = self._regressors if rows.all() else self._regressors.on(rows)
        if outcome is not None:
            return OrderedScores(
                regressors, Ranks(outcome[rows].astype(np.float64), uniforms), uniforms, {}
            )
        ranks = (
            self._ranks if rows.all() else Ranks(self._sample.values[self._node, rows], uniforms)
        )
        return OrderedScores(regressors, ranks, uniforms, self._plain_scales(rows, ranks))

    @cached_property
    def _ordered(self) -> OrderedScores | None:
        unordered = self._coding.levels and not self._coding.ordered
        if self._discrete and (unordered or len(self._ranks.counts) < 3 or not self._flexible):
            return None
        return self._scores(np.ones(self._sample.n, bool))

    @cached_property
    def _halvings(self) -> list[OrderedScores]:
        levels, counts = self._ranks.levels, self._ranks.counts
        halvings = splits(counts, 0, len(counts)) if self._discrete else ()
        return [self._scores((a <= levels) & (levels < c), levels >= b) for a, b, c in halvings]

    @cached_property
    def _lump(self) -> int | None:
        """The level at either end that may arise apart from the others, as excess zeros do."""
        counts, n = self._ranks.counts, self._sample.n
        if self._discrete or not self._flexible or len(counts) < 4:
            return None
        end, beside = (0, 1) if counts[0] >= counts[-1] else (len(counts) - 1, len(counts) - 2)
        large = counts[end] >= max(_SMALLEST_LUMP * n, 1.2 * counts[beside])
        return end if large and n - counts[end] >= _FEWEST_BESIDE_A_LUMP else None

    @cached_property
    def _hurdle(self) -> tuple[OrderedScores, OrderedScores]:
        rest = self._ranks.levels != self._lump
        return self._scores(np.ones_like(rest), rest), self._scores(rest)

    def _tables(self, sets: Indices) -> tuple[Floats, Floats, Floats]:
        """The gain of a free chance for each level in each cell of discrete parents.

        Also how many more chances that takes, in all cells and in those with rows. A continuous
        parent would take infinitely many.
        """
        sample, ranks = self._sample, self._ranks
        gains, n_seen = np.full(len(sets), ranks.own_loss), np.zeros(len(sets))
        n_chances = np.full(len(sets), np.inf)
        for number, parents in enumerate(self._candidates[sets].tolist()):
            if all(sample.codings[parent].support is not None for parent in parents):
                columns = [*map(sample.ranks, parents), ranks]
                shape = [len(each.counts) for each in columns]
                if (n_cells := math.prod(shape[:-1])) <= sample.n:
                    cells = np.ravel_multi_index([each.levels for each in columns], shape)
                    table = np.bincount(cells, minlength=math.prod(shape)).reshape(-1, shape[-1])
                    shares = table / np.maximum(table.sum(axis=1, keepdims=True), 1)
                    gains[number] += np.sum(table * np.log(shares + (table == 0)))
                    n_chances[number] = (n_cells - 1) * (shape[-1] - 1)
                    n_seen[number] = np.count_nonzero(table) - table.any(axis=1).sum()
        return gains, n_chances, n_seen

    def _discrete_gains(self, sets: Indices) -> Floats:
        """Halvings can save only a part of a table's penalty, so a small table has no rival."""
        most, n_chances, _ = self._tables(sets)
        gains = most - _CELL_PENALTY * n_chances
        if (large := n_chances > _SMALL_TABLE * self._sample.n).any():
            curved = np.isinf(n_chances[large])
            halved = sum(each.gains(sets[large], curved) for each in self._halvings)
            gains[large] = np.maximum(gains[large], halved)
        return gains

    def _gains(self, sets: Indices) -> Floats:
        if not (self._flexible or self._discrete) and self._ordered:
            return self._ordered.additive_gains(sets)
        options = [self._ordered.gains(sets)] if self._ordered else []
        if self._discrete:
            options.append(self._discrete_gains(sets))
        if self._lump is not None:
            gate, rest = self._hurdle
            options.append(gate.gains(sets) + rest.gains(sets) - _HURDLE_PENALTY)
        gains = np.max(options, axis=0) - self._penalties[sets].sum(axis=1)
        if self._flexible and not self._discrete:
            parents = map(tuple, self._candidates[sets].tolist())
            gains = np.array(list(map(self._with_costly_families, parents, gains.tolist())))
        return np.asarray(gains, np.float64)

    @cached_property
    def _rough_scorers(self) -> list[Callable[[Indices], Floats]]:
        """For a discrete node's contrasts, or else for the scales that are worth a look."""
        y, scores = self._sample.targets[self._node], self._ranks.mean_scores
        if self._discrete:
            targets = list(self._sample.functions(self._node)[:_MOST_CONTRASTS])
        elif not self._ranks.coarse and np.corrcoef(y, scores)[0, 1] > _NEARLY_NORMAL:
            targets = [y]
        else:
            targets = [y.clip(-_FARTHEST, _FARTHEST), scores]
        return list(map(self._regressors.mean.gaussian_scorer, targets))

    def _rough_gains(self, sets: Indices) -> Floats:
        options = [scorer(sets) for scorer in self._rough_scorers]
        if self._discrete:
            # Least squares overrates a gate, which can gain no more than its table does.
            most, n_chances, n_seen = self._tables(sets)
            linear = np.minimum(np.sum(options, axis=0), most - n_seen / 2)
            options = [linear, most - _CELL_PENALTY * n_chances]
        return np.asarray(np.max(options, axis=0) - self._penalties[sets].sum(axis=1), np.float64)

    def _with_costly_families(self, parents: Parents, quick: float) -> float:
        """The series fits miss these, and a reversed edge would gain by that."""
        sample, node = self._sample, self._node
        if len(parents) == 1 and sample.codings[parents[0]].support is not None:
            # With a law of its own in each level, by Bayes' rule, the gain is that of the reverse.
            return max(quick, gain(sample, parents[0], (node,), flexible=True) - _STRATA_PENALTY)
        if not _STRONG * sample.n < quick < self._most_as_counts:
            return quick
        theirs = [sample.codings[parent] for parent in parents]
        features = stacked_features(theirs, sample.values[list(parents)], sample.n)
        counts = self._coding.restore(sample.values[node])
        return max(quick, count_gain(features, counts, sample.uniforms[node]))

    @cached_property
    def _most_as_counts(self) -> float:
        values, uniforms = self._sample.values[self._node], self._sample.uniforms[self._node]
        if not could_be_counts(values, self._coding):
            return -math.inf
        return most_count_gain(self._coding.restore(values), uniforms)

    def gains(self, sets: Sequence[Parents], *, roughly: bool = False) -> Floats:
        """Of sets of one size. `roughly` is by least squares alone, at a twentieth of the cost."""
        if not sets[0] or len(self._ranks.counts) < 2:
            return np.zeros(len(sets))
        local = np.searchsorted(self._candidates, np.array(sets, np.intp))
        if roughly:
            return self._rough_gains(local)
        step = max(1, _BATCH_CELLS // self._sample.n)
        return np.hstack([self._gains(local[i : i + step]) for i in range(0, len(sets), step)])

    def noise(self, parents: Parents) -> tuple[Floats, Floats]:
        """A continuous node's fitted values and residuals, in the simplest family that fits."""
        assert self._ordered is not None
        sets = np.searchsorted(self._candidates, np.array([parents], np.intp))
        best = _simplest_scale(self._ordered, sets, self._coding)
        return best.fitted[0].astype(np.float64), best.residuals[0].astype(np.float64)

    def additive_noise(self) -> Floats:
        """A continuous node's residuals on its own scale, given all the candidates."""
        assert self._ordered is not None
        scored = self._ordered.on_plain_scale(np.arange(len(self._candidates))[None], "identity")
        return np.asarray(scored.residuals[0], np.float64)

    def _simplest(self, scores: OrderedScores, sets: Indices, rows: Mask) -> tuple[float, Form]:
        best = _simplest_scale(scores, sets, self._coding)
        form = scores.form(best, final=True)
        if rows.all() and not (self._ranks.coarse or form.spread):
            finders = map(self._sample.jump_finder, self._candidates.tolist())
            residuals = best.residuals[0].astype(np.float64)
            jumps = [
                (place, at)
                for place, finder in enumerate(finders)
                if finder
                for at in finder.positions(residuals + self._led_curve(place, best.fitted[0]))
            ]
            form = replace(form, jumps=tuple(jumps))
        return float(best.gains[0]), form

    def _led_curve(self, place: int, fitted: Floats) -> Floats:
        """The part of the fit that a parent's own GAM has taken, with any step in it."""
        if not self._penalties[place]:
            return np.zeros(len(fitted))
        curve = self._sample.basis(int(self._candidates[place]), self._node)[0][0]
        return curve * (curve @ fitted) / len(fitted)

    def _levels(self, sets: Indices) -> tuple[float, Form]:
        fits = [(scores, next(scores.on_every_scale(sets))) for scores in self._halvings]
        gain = sum(float(scored.gains[0]) for _, scored in fits)
        levels, counts = self._ranks.levels, self._ranks.counts
        if 2 < len(counts) <= MOST_CHOICES:
            # Under a multinomial fit, it is the odds between two levels that are additive.
            usual, *others = np.argsort(-counts, kind="stable").tolist()
            duels = [self._scores((levels == usual) | (levels == k), levels == k) for k in others]
            fits = [(scores, next(scores.on_every_scale(sets))) for scores in duels]
        pairs = {pair for scores, scored in fits for pair in scores.form(scored).pairs}
        most, n_chances, _ = self._tables(sets)
        # A table fits any gate.
        if (table := float(most[0] - _CELL_PENALTY * n_chances[0])) > gain:
            gain, pairs = table, {(a, b) for b in range(sets.shape[1]) for a in range(b)}
        return gain, Form("levels", tuple(sorted(pairs)))

    def form(self) -> Form:
        """The simplest family that fits, with all the candidates as the parents."""
        sets, everywhere = np.arange(len(self._candidates))[None], np.ones(self._sample.n, bool)
        if len(self._ranks.counts) < 2:
            return Form("levels" if self._discrete else "identity")
        options = [self._simplest(self._ordered, sets, everywhere)] if self._ordered else []
        if self._discrete:
            options.append(self._levels(sets))
        if self._lump is not None:
            gate, rest = self._hurdle
            gain, form = self._simplest(rest, sets, self._ranks.levels != self._lump)
            leaving = next(gate.on_every_scale(sets))
            gain += float(leaving.gains[0]) - _HURDLE_PENALTY
            lump = float(self._ranks.distinct[self._lump])
            options.append((gain, replace(form, lump=lump, lump_pairs=gate.form(leaving).pairs)))
        return max(options, key=lambda option: option[0])[1]


def chosen_form(sample: Sample, node: int, parents: Parents) -> Form:
    return sample.kept(
        ("form", node, parents), lambda: Selection(sample, node, parents, flexible=True).form()
    )


def settling_margin(sample: Sample, cause: int) -> float:
    """In nats, the gain by which an arrow from `cause` must beat its reverse.

    Each family only approximates the truth, at a loss that grows with the rows. That loss is larger
    for a tied effect, which would otherwise be settled as the cause.
    """
    margin = SETTLING_MARGIN + _LOSS_PER_ROW * sample.n
    return 2 * margin if sample.ranks(cause).coarse else margin


def gain(sample: Sample, node: int, parents: Parents, *, flexible: bool) -> float:
    """The penalised log likelihood of the node given its parents, above that without them."""

    def compute() -> float:
        selection = Selection(sample.for_effect(node), node, parents, flexible=flexible)
        return float(selection.gains([parents])[0])

    return sample.kept(("gain", node, parents, flexible), compute) if parents else 0.0


def keep_gain(sample: Sample, node: int, parents: Parents, flexible: bool, value: float) -> None:
    """Spare `gain` the work, for a set that was scored in a batch."""
    sample.kept(("gain", node, parents, flexible), lambda: value)
