"""Numbers written with a unit, a currency sign, thousands separators or a decimal comma."""

import re
from collections.abc import Collection, Hashable, Sequence
from itertools import islice
from typing import NamedTuple

from causalanm.errors import InputError, listing

MINUS = "\N{MINUS SIGN}"
# So few different texts could as well be labels.
_FEW = 10
# Up to this many, doses such as "10 mg" beside a word such as "placebo" are labels.
MOST_LABELS_LIKE_NUMBERS = 20

_CURRENCY = (
    "[A-Z]{0,2}[$¢£¤¥\u20a0-\u20c0]|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|SEK|NOK|DKK|PLN|kr|zł|Kč"
)
_SIGNS_WITH_DECIMAL_POINT = ("$", "£", "¥", "₹", "USD", "GBP")
_UNIT = re.compile(
    rf"({_CURRENCY}|[%‰℃℉]|[°º] ?[CFK]?|[kcdmnµμu]?[mgsl]|[mdµμu]?L|h|(?i:kg|km|ml|mcg|lbs?|oz|in"
    r"|ft|sq ft|mi|ha|mph|kph|rpm|bpm|ppm|ppb|mmHg|[hkm]?Pa|m?bar|psi|[kmg]?Hz|[kmg]Wh?|k?cal|kJ|dB"
    r"|[kmgt]B|[mµμu]?mol|(sec|min|hr|yr|second|minute|hour|day|week|month|year)s?))[23²³]?(/\S+)?"
)
_ORDINAL_OR_HOUR = re.compile("st|nd|rd|th|er|[ap]m", re.IGNORECASE)
_GROUP_MARKS = "'\N{RIGHT SINGLE QUOTATION MARK} \xa0\u2009\u202f"
_QUANTITY = re.compile(
    rf"(?P<bracket>\()?(?P<sign>[-+]?)(?:(?P<currency>{_CURRENCY})\s*(?P<late_sign>[-+]?))?"
    rf"(?P<digits>[.,]?[0-9]+(?:[.,{_GROUP_MARKS}][0-9]+)*(?:[eE][-+]?[0-9]+)?)"
    r"(?P<gap>\s*)(?P<unit>[^\d\s.,()+-][^()]{0,15})?(?(bracket)\))"
)
_GROUPED = rf"[1-9]\d{{0,2}}(?:[{_GROUP_MARKS}]\d{{3}})+"
_EXPONENT = r"(?:[eE][-+]?\d+)?"
# The second form with commas is the Indian one: 12,34,567.
_WITH_POINT = re.compile(
    rf"(?:\d*|{_GROUPED}|[1-9]\d{{0,2}}(?:,\d{{3}})+|[1-9]\d?(?:,\d\d)+,\d{{3}})(?:\.\d+)?{_EXPONENT}"
)
_WITH_COMMA = re.compile(rf"(?:\d*|{_GROUPED}|[1-9]\d{{0,2}}(?:\.\d{{3}})+)(?:,\d+)?{_EXPONENT}")
_FROM_POINT = str.maketrans("", "", f",{_GROUP_MARKS}")
_FROM_COMMA = str.maketrans(",", ".", f".{_GROUP_MARKS}")


class Quantity(NamedTuple):
    """A number as Python writes it under each decimal mark ("" if it does not fit), and a unit."""

    text: str
    if_point: str
    if_comma: str
    unit: str
    spaced: bool

    @property
    def ambiguous(self) -> bool:
        return bool(self.if_point and self.if_comma) and self.if_point != self.if_comma

    def plain(self, mark: str = ".") -> str:
        """The number, with `mark` as the decimal mark unless only the other one fits."""
        if mark == ",":
            return self.if_comma or self.if_point
        return self.if_point or self.if_comma


def quantity(text: str) -> Quantity | None:
    """The number and unit in `text`, if it has that form. Brackets are the accountant's minus."""
    match = _QUANTITY.fullmatch(text.strip().replace(MINUS, "-"))
    if not match:
        return None
    bracket, sign, currency, late_sign, digits, gap, unit = match.groups("")
    sign = "-" if bracket else sign or late_sign
    point = sign + digits.translate(_FROM_POINT) if _WITH_POINT.fullmatch(digits) else ""
    comma = sign + digits.translate(_FROM_COMMA) if _WITH_COMMA.fullmatch(digits) else ""
    if not (point or comma):
        return None
    if unit and not _UNIT.fullmatch(unit):
        is_word = unit.replace("/", "").isalpha()
        if not is_word or _ORDINAL_OR_HOUR.fullmatch(unit):
            return None
    return Quantity(text, point, comma, currency + unit, bool(gap))


def is_numeral(text: str) -> bool:
    """Whether `text` is a number, bare or with a well-known unit."""
    found = quantity(text)
    return found is not None and (not found.unit or bool(_UNIT.fullmatch(found.unit)))


def _singular(unit: str) -> str:
    return unit.removesuffix("s") if len(unit) > 2 and "/" not in unit else unit


def _are_measurements(found: Sequence[Quantity], decimal: str | None) -> bool:
    """Whether these are numbers, and not labels such as 2a and 3b, (1) and (2), or 1,2 and 1,3."""
    units = {_singular(each.unit) for each in found} - {""}
    many = len(found) > _FEW
    if all(each.text.startswith("(") for each in found) and not units:
        return False
    if not units:
        lists = any(re.fullmatch(r"\d+,\d\d?", each.text) for each in found)
        grouped = any(re.search(r"\d\D\d{3}", each.text) for each in found)
        return many or grouped or decimal == "," or not lists
    known = {unit for unit in units if _UNIT.fullmatch(unit)}
    if known == units:
        return True
    fractions = any("." in each.plain() for each in found)
    if len(units) == 1:
        all_have_it = all(each.unit for each in found)
        return fractions or (all_have_it and (many or all(each.spaced for each in found)))
    mostly_known = 3 * sum(_singular(each.unit) in known for each in found) > 2 * len(found)
    return many and 4 * len(units) <= len(found) and (fractions or mostly_known)


def _check_one_unit(name: Hashable, found: Sequence[Quantity]) -> None:
    examples: dict[str, str] = {}
    for each in found:
        # Zero is often written without its unit.
        if each.unit or float(each.plain()):
            examples.setdefault(_singular(each.unit), each.text)
    if len(examples) > 1:
        units = listing([unit for unit in examples if unit])
        bare = " and numbers without a unit" if "" in examples else ""
        raise InputError(
            f"Column {name!r} mixes units: it has {units}{bare}, as in "
            f"{listing(examples.values())}. Convert all its values to one unit."
        )


def _decimal_mark(name: Hashable, found: Sequence[Quantity], decimal: str | None) -> str:
    """The mark for numbers such as 1,234, which other numbers in the column or file settle."""
    unsure = [each for each in found if each.ambiguous]
    only_point = any(not each.if_comma for each in found)
    only_comma = any(not each.if_point for each in found)
    if not unsure or only_point != only_comma:
        return "," if only_comma else "."
    first = next((each for each in unsure if "," in each.text), unsure[0])
    one_mark = len({"," in each.text for each in unsure}) == 1
    if one_mark and not only_point:
        if decimal:
            return decimal
        if first.unit in _SIGNS_WITH_DECIMAL_POINT:
            return "."
        # Prices seldom have three decimals.
        if "," not in first.text and not re.fullmatch(_CURRENCY, first.unit):
            return "."
    mark = "comma" if "," in first.text else "point"
    raise InputError(
        f"In column {name!r}, the {mark} in {first.text!r} could mark decimals or thousands. Write "
        "the numbers with a decimal point and no thousands separator."
    )


def plain_numerals(name: Hashable, texts: Collection[str], decimal: str | None = None) -> list[str]:
    """A column's distinct `texts`, with the numbers among them as Python writes them.

    Labels stay as they are. `decimal` is the decimal mark of the rest of the file, if known.
    """
    if not any(map(quantity, islice(texts, 100))):
        return list(texts)
    parsed = list(map(quantity, texts))
    found = [each for each in parsed if each]
    few_numbers = len(texts) <= MOST_LABELS_LIKE_NUMBERS or 4 * len(found) < len(texts)
    among_words = len(found) < len(texts) and few_numbers
    if among_words or not _are_measurements(found, decimal):
        return list(texts)
    _check_one_unit(name, found)
    mark = _decimal_mark(name, found, decimal)
    return [each.plain(mark) if each else text for text, each in zip(texts, parsed, strict=True)]
