"""An effect in words."""

import math
from collections.abc import Collection, Hashable
from typing import TYPE_CHECKING, Any

from causalanm.errors import listing
from causalanm.graphs.formats.names import quote
from causalanm.reporting.blocks import Block, Figure, Paragraph, Table, closing
from causalanm.reporting.wording import format_level
from causalanm.spelling import option

if TYPE_CHECKING:
    from causalanm.effects.effect import Effect

_MOST_ROWS = 9
FEW_EVENTS = (
    "At one of the two values, hardly any row has the event, or hardly any lacks it. The interval "
    "and the risk ratio are then rough."
)


def value_text(value: Any) -> str:
    return f"{value:.5g}" if isinstance(value, float) else quote(value)


def amount(effect: "Effect", value: float) -> str:
    """With the digits that the interval supports. Chances are in per cent."""
    scale = 1 if effect.event is None else 100
    band = (effect.curve["high"] - effect.curve["low"]).min()
    width = scale * (effect.interval[1] - effect.interval[0] or band) or 1
    digits = 1 - math.floor(math.log10(width / 3))
    rounded = round(scale * value, digits) + 0.0
    return f"{rounded:.3g}" if digits > 8 else f"{rounded:,.{max(digits, 0)}f}"


def subject(effect: "Effect") -> str:
    if effect.event is None:
        return f"the mean of {quote(effect.outcome)}"
    return f"the chance that {quote(effect.outcome)} is {quote(effect.event)}"


def interval_text(effect: "Effect") -> str:
    low, high = (amount(effect, end) for end in effect.interval)
    return f"{format_level(1 - effect.alpha)} interval {low} to {high}"


def no_overlap(cause: Hashable, value: Any, share: float) -> str:
    return (
        f"For about {share:.0%} of the rows, none that is like them in what was adjusted for has "
        f"{quote(cause)} near {value_text(value)}. There the estimate is an extrapolation."
    )


def in_a_gap(cause: Hashable, value: float) -> str:
    return (
        f"No row has {quote(cause)} near {value_text(value)}, so the mean there is bridged from "
        "the values on either side."
    )


def over_environments(name: Hashable) -> str:
    return (
        f"This is the average effect over the environments of {quote(name)}, including any that "
        "act on the outcome. For one environment alone, pass only its rows."
    )


def spared(names: Collection[Hashable]) -> str:
    return (
        f"To keep more rows, the estimate is not adjusted for {listing(names)}, as values are "
        "often missing there and the DAG does not need it."
    )


def one_row_decides(row: int) -> str:
    return (
        f"Row {row:,} alone makes up most of the outcome's variance. It counts in full, as in "
        "any mean, so check it for a typing error."
    )


def _finding(effect: "Effect") -> str:
    cause, (start, end) = quote(effect.cause), map(value_text, effect.values)
    if not effect.has_path:
        return (
            f"In this DAG no path leads from {cause} to {quote(effect.outcome)}, so the effect is "
            "zero. That comes from the DAG, and not from the data."
        )
    before, after = (amount(effect, mean) for mean in effect.means)
    unit, sign = ("", "") if effect.event is None else (" percentage points", "%")
    text = (
        f"Setting {cause} from {start} to {end} changes {subject(effect)} by "
        f"{'+' * (effect.estimate > 0)}{amount(effect, effect.estimate)}{unit} "
        f"({interval_text(effect)}), from {before}{sign} "
        f"to {after}{sign}."
    )
    if effect.risk_ratio and effect.ratio_interval:
        low, high = effect.ratio_interval
        text += f" The risk ratio is {effect.risk_ratio:.3g} ({low:.3g} to {high:.3g})."
    return text


def _adjustment(effect: "Effect") -> str:
    names = ", ".join(map(quote, effect.adjustment_set))
    held = f"Adjusted for {names}." if names else "The DAG calls for no adjustment."
    units = {
        "rows": "",
        "groups": f" The interval allows for their falling into {effect.n_units:,} groups.",
        "stretches": " The interval allows for neighbouring rows being alike.",
    }
    total = f"This is the total effect, along all paths, on {effect.n_rows:,} rows."
    return f"{held} {total}{units[effect.units]}"


def _curve_table(effect: "Effect") -> Table:
    curve, sign = effect.curve, "" if effect.event is None else "%"
    chosen = curve["value"].isin(effect.values)
    labelled = effect.observed.dtype.name == "category"
    step = 1 if labelled else -(-int((~chosen).sum()) // _MOST_ROWS) or 1
    shown = curve[((~chosen).cumsum() % step == 1 % step) | chosen]
    rows = [
        [value_text(value), *(amount(effect, each) + sign for each in cells)]
        for value, *cells in shown.to_dict("split")["data"]
    ]
    header = [quote(effect.cause), "mean" if effect.event is None else "chance", "low", "high"]
    return Table(rows, header=header, align=">>>>", indented=True)


def _advice(effect: "Effect") -> str:
    checked = effect.verification
    if checked.rejected and effect.has_path:
        return (
            "The data contradict the DAG, so the adjustment may be wrong and the estimate biased. "
            "Verify the DAG for a diagnosis, mend it, and estimate again."
        )
    if not effect.has_path:
        return (
            "To let the data speak, draw the path that you suspect, and estimate again. If the DAG "
            f"came from an adjacency matrix, it may need {option('matrix_rows', 'effects')}."
        )
    none = effect.interval[0] <= 0 <= effect.interval[1]
    chance = "The interval includes zero, so there may be no effect between these values. " * none
    arrows = "The data could not confirm the DAG. " * (checked.verdict == "inconclusive")
    return (
        f"{chance}{arrows}The estimate holds if the arrows point the right way and nothing "
        f"unmeasured drives both {quote(effect.cause)} and {quote(effect.outcome)}, which no test "
        "can prove."
    )


def effect_report(effect: "Effect") -> list[Block]:
    checked = effect.verification
    verdict = checked.headline.replace("Verdict:", "The verdict on the causal graph (DAG):", 1)
    own = [f"For the verdict: {note}" for note in checked.notes if note not in effect.notes]
    lead = f"{subject(effect)}, were {quote(effect.cause)} set to each value in every row:"
    if effect.default_values and effect.has_path:
        own.insert(
            0, f"The two values that are compared are defaults. Set others by {option('values')}."
        )
    ending = closing([*effect.notes, *own], _advice(effect))
    first, last = (Paragraph(text, role="finding") for text in (_finding(effect), verdict))
    if not effect.has_path:
        return [first, last, *ending]
    curve: list[Block] = [
        Figure(effect.plot),
        Paragraph(lead[0].upper() + lead[1:]),
        _curve_table(effect),
    ]
    return [first, Paragraph(_adjustment(effect), role="finding"), last, *curve, *ending]
