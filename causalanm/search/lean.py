"""Which way a pair leans, also where no family fits.

Four signs are weighed as a logistic regression weighed them on simulated pairs, most of which were
outside all the families; `benchmarks/field_pairs.py` has their generators.
"""

import math

import numpy as np

from causalanm.mechanisms.sample import Sample
from causalanm.mechanisms.selection import SETTLING_MARGIN
from causalanm.smoothers.entropy import entropy

_BEST_FAMILY, _LOCATION_SCALE, _ERROR, _PLAIN_CAUSE = 1.4, 0.7, 1.9, 4.6
# In nats a row: the lead that a misfit often gives either direction.
_MISFIT = 0.01
_N_FUNCTIONS = 6


def _shape(sample: Sample, cause: int, effect: int) -> float:
    """What the two columns' shapes say for this direction.

    Other causes stretch an effect's range, so a curve leaves a smaller share of it (Blöbaum and
    others 2018). A curve also takes a column away from the normal law (Daniušis and others 2010).
    """
    functions, (x, y) = sample.functions(cause)[:_N_FUNCTIONS], sample.targets[[cause, effect]]
    error = (y - functions @ y @ functions / sample.n).std() / (np.ptp(y) + 1e-12)
    return _PLAIN_CAUSE * float(entropy(x / (x.std() + 1e-12))) - _ERROR * math.log(error + 1e-12)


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
