import json
from itertools import combinations

import numpy as np
import pytest

from causalanm import InputError, dependent_subsets
from causalanm.independence.kernels.options import prepare
from causalanm.independence.statistics.interactions import LargestInteraction
from causalanm.tables.columns import Table
from tests import definitions


def pair_and_triple(rng, n):
    a, b, c, d, free = rng.normal(size=(5, n))
    return {"a": a, "b": b, "sign": np.sign(a * b), "c": c, "d": c**2 + d, "free": free}


@pytest.mark.parametrize(("n", "method"), [(300, "permutation"), (6000, "eigenvalue")])
def test_a_pair_is_told_from_a_three_way_dependence(n, method, rng):
    result = dependent_subsets(pair_and_triple(rng, n), alpha=0.01, rng=0)
    assert (sorted(result.subsets), result.method) == ([("a", "b", "sign"), ("c", "d")], method)
    assert "any two of a, b, sign" in " ".join(str(result).split())
    assert len(result.to_frame()) == len(json.loads(json.dumps(result.to_dict()))["searched"]) == 50


@pytest.mark.parametrize("size", [2, 3, 4])
def test_scores_follow_the_products_of_centred_kernels(size, rng):
    variables = prepare(Table(pair_and_triple(rng, 200)), "auto", None).as_given
    centred = [definitions.centred(v.gram()) for v in variables]
    centred = [k / np.sqrt(np.mean(k**2)) for k in centred]
    expected = [
        np.prod(ks, axis=0).sum() / 200 - np.prod([k.diagonal().mean() for k in ks])
        for ks in combinations(centred, size)
    ]
    found = LargestInteraction(variables, size).observed_scores
    assert np.corrcoef(found, expected)[0, 1] > 0.95


def test_family_wise_error_rate(rng):
    runs = [dependent_subsets(x, n_resamples=59, rng=rng) for x in rng.normal(size=(150, 40, 4))]
    assert np.mean([bool(result.subsets) for result in runs]) < 0.1


def test_too_many_subsets_are_refused(rng):
    with pytest.raises(InputError, match="Lower max_size"):
        dependent_subsets(rng.normal(size=(100, 40)), max_size=5)
