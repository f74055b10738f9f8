import numpy as np
import pytest

from causalanm.smoothers.series import COEFFICIENT_PENALTY, SeriesFits, smooth_to_rough


def test_functions_are_orthonormal_and_start_with_the_line(rng):
    x = rng.lognormal(size=300)
    functions = smooth_to_rough(x, False)
    assert functions @ functions.T / 300 == pytest.approx(np.eye(len(functions)), abs=1e-9)
    assert abs(np.corrcoef(x, functions[0])[0, 1]) == pytest.approx(1)


def test_fit_follows_its_definition(rng):
    """Last parent first, keep the number of functions with the least cost given the others."""
    x = rng.normal(size=(3, 300))
    y = np.sin(2 * x[0]) + x[2] + rng.normal(size=300)
    blocks = [smooth_to_rough(each, False) for each in x]
    residuals, charges, *_ = SeriesFits(blocks, 300, interactions=False).fit(
        np.array([[0, 1, 2]]), y
    )

    def left(parts):
        design = np.vstack([np.ones(300), *parts]).T
        return y - design @ np.linalg.lstsq(design, y, rcond=None)[0]

    for j in (2, 1, 0):
        options = [
            [*blocks[:j], blocks[j][:k], *blocks[j + 1 :]] for k in range(len(blocks[j]) + 1)
        ]
        blocks = min(
            options,
            key=lambda o: 150 * np.log(np.sum(left(o) ** 2)) + COEFFICIENT_PENALTY * len(o[j]),
        )
    assert residuals[0] == pytest.approx(left(blocks), abs=1e-4)
    assert charges[0] == COEFFICIENT_PENALTY * sum(map(len, blocks))


def test_heavy_tails_and_interactions(rng):
    x, noise = rng.normal(size=(2, 400)), rng.standard_cauchy(400) / 5
    blocks, both = [smooth_to_rough(each, False) for each in x], np.array([[0, 1]])

    def error(signal, noise, robust, interactions):
        fits = SeriesFits(blocks, 400, interactions=interactions)
        residuals = fits.fit(both, signal + noise, robust=robust).residuals
        return np.median(np.abs(residuals[0] - noise))

    for option, case in (
        ("robust", (np.sin(2 * x[0]), noise)),
        ("interactions", (x[0] * x[1], noise.clip(-1, 1))),
    ):
        plain = {"robust": False, "interactions": False}
        assert error(*case, **plain | {option: True}) < error(*case, **plain) / 4


def test_a_target_for_each_set_equals_one_at_a_time(rng):
    x = rng.normal(size=(3, 200))
    fits = SeriesFits([smooth_to_rough(each, False) for each in x], 200, interactions=True)
    sets = np.array([[0, 1], [0, 2], [1, 2]])
    targets = np.array([x[0] * x[1], x[2] ** 2, x[1]]) + rng.normal(size=(3, 200)) / 3
    together = fits.fit(sets, targets)
    for row in range(3):
        alone = fits.fit(sets[[row]], targets[row])
        assert together.residuals[row] == pytest.approx(alone.residuals[0], abs=1e-5)
    assert [fits.pairs(each) for each in together.interactions] == [[(0, 1)], [], []]
