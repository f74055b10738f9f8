from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import settings

from causalanm.datasets import load_weather

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def weather():
    return load_weather()


@pytest.fixture
def reference():
    return lambda name: pd.read_csv(Path(__file__).parent / "reference" / name)


@pytest.fixture
def chain(rng):
    """200 rows of a -> b -> c."""
    a = rng.uniform(-2, 2, 200)
    b = a**2 + rng.normal(0, 0.4, 200)
    return pd.DataFrame({"a": a, "b": b, "c": 2 * np.cos(1.5 * b) + rng.normal(0, 0.4, 200)})


@pytest.fixture
def rejection_rate():
    """The share of 200 trials that reject, or of the first 60 or 100 if they show a low one.

    At a true rate of 12%, the chance of stopping early is 3%.
    """

    def rate(trial):
        count = 0
        for done in range(1, 201):
            count += trial()
            if 0 < count <= {60: 2, 100: 5}.get(done, 0):
                break
        return count / done

    return rate
