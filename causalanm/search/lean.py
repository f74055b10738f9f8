"""Which way a pair leans, also where no family fits.

Four signs are weighed as a logistic regression weighed them on simulated pairs, most of which were
outside all the families; `benchmarks/field_pairs.py` has their generators.
"""

import math

import numpy as np

from causalanm.mechanisms.sample import Sample
from causalanm.mechanisms.selection import SETTLING_MARGIN

_BEST_FAMILY, _LOCATION_SCALE, _EXPLAINED, _RANGE = 1.0, 0.35, 4.8, 1.1
# In nats a row: the lead that a misfit often gives either direction.
_MISFIT = 0.01
_N_FUNCTIONS = 6
# As a share of the spread: below this, what so few functions leave may be their own error.
_LEAST_LEFT = 0.1


def _shape(sample: Sample, cause: int, effect: int) -> float:
    """What the two columns' shapes say for this direction.

    A smooth curve tends to explain more of an effect than of a cause, and other causes stretch an
    effect's range. Together these are the regression errors of Blöbaum and others (2018).
    """
    functions, y = sample.functions(cause)[:_N_FUNCTIONS], sample.targets[effect]
    left = (y - functions @ y @ functions / sample.n).std()
    spread, width = y.std() + 1e-12, np.ptp(y) + 1e-12
    left = max(left, _LEAST_LEFT * spread)
    return _EXPLAINED * math.log(spread / left) + _RANGE * math.log(width / spread)


def lean(sample: Sample, cause: int, effect: int, lead: float, spread_lead: float) -> float:
    """The log odds that `cause` is the cause.

    The leads are that direction's, in nats, in the best family and under location-scale noise. A
    likelihood between misfits is often far off, so they count by their logarithms.
    """
    unit = SETTLING_MARGIN + _MISFIT * sample.n
    odds = _BEST_FAMILY * math.asinh(lead / unit) + _LOCATION_SCALE * math.asinh(spread_lead / unit)
    if any(sample.codings[end].support is not None for end in (cause, effect)):
        # A few values have no shape to speak of.
        return odds
    return odds + _shape(sample, cause, effect) - _shape(sample, effect, cause)
