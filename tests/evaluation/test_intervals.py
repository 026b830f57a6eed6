import numpy as np
import pytest
from scipy.stats import binomtest

from askance.evaluation.intervals import compare, estimate, fell


def test_the_interval_covers_the_truth_when_an_images_rows_go_together():
    random, images, covered = np.random.default_rng(0), np.repeat(np.arange(30), 6), 0
    for _ in range(300):
        found = estimate(random.random(180) < random.beta(0.5, 0.5, 30)[images], images)
        covered += found.low <= 0.5 <= found.high
    assert 0.93 < covered / 300 < 0.99


@pytest.mark.parametrize(("right", "rows"), [(0, 8), (8, 8), (1, 3), (0, 1), (37, 100)])
def test_one_row_an_image_gives_the_exact_binomial_interval(right, rows):
    found = estimate([1] * right + [0] * (rows - right), range(rows))
    assert (found.low, found.high) == pytest.approx(binomtest(right, rows).proportion_ci())


@pytest.mark.parametrize("count", [2, 5, 12])
@pytest.mark.parametrize("truth", [0.03, 0.2, 0.9])
def test_coverage_holds_at_the_extremes_with_few_images_of_unequal_size(count, truth):
    random, alone, paired = np.random.default_rng(0), 0, 0
    for _ in range(300):
        images = np.repeat(np.arange(count), random.integers(1, 9, count))
        right = 1.0 * (random.random(count) < truth)[images]
        found, loss = estimate(right, images), compare(right, 0 * right, images).difference
        alone += found.low <= truth <= found.high
        paired += loss.low <= -truth <= loss.high
    assert min(alone, paired) / 300 >= 0.95


def test_one_image_decides_nothing():
    assert compare([1] * 9, [0] * 9, ["a"] * 9).verdict == "undecided"
    assert compare([1] * 9, [0] * 9, list("abcdefghi")).verdict == "worse"


@pytest.mark.parametrize(("count", "found"), [(1, False), (5, False), (6, True), (200, True)])
def test_a_loss_on_every_image_is_found_from_six_images_on(count, found):
    assert fell([0.5] * count, [0] * count, range(count), [1] * count) == found
    assert not fell([0] * count, [0.5] * count, range(count), [1] * count)
