import numpy as np

from askance.evaluation.intervals import compare, estimate


def test_the_interval_covers_the_truth_when_an_images_rows_go_together():
    random, images, covered = np.random.default_rng(0), np.repeat(np.arange(30), 6), 0
    for _ in range(300):
        found = estimate(random.random(180) < random.beta(0.5, 0.5, 30)[images], images)
        covered += found.low <= 0.5 <= found.high
    assert 0.91 < covered / 300 < 0.99


def test_one_image_decides_nothing():
    assert compare([1] * 9, [0] * 9, ["a"] * 9).verdict == "undecided"
    assert compare([1] * 9, [0] * 9, list("abcdefghi")).verdict == "worse"
