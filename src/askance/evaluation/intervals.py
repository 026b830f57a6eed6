"""Means and paired differences with 95% intervals. Questions on one image are not independent.

Each end is found as if there had been one more image, with the most extreme score possible on that
side (Gaffke's bound, with a beta distribution fitted to it). So images that all agree by luck do
not make an interval narrow. With one right-or-wrong row an image, it is Clopper and Pearson's.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaincinv

from askance.results import Comparison, Estimate

Weights = Sequence[float] | None


def estimate(
    values: Sequence[float], images: Sequence[object], least: float = 0, weights: Weights = None
) -> Estimate:
    """The mean of values between `least` and 1, with an interval clustered by image."""
    scores, span = np.asarray(values, dtype=float), 1 - least
    shares = np.ones(len(scores)) if weights is None else np.asarray(weights, dtype=float)
    cluster = np.unique([str(image) for image in images], return_inverse=True)[1]
    sizes = np.bincount(cluster, shares)
    means = ((np.bincount(cluster, scores * shares) / sizes - least) / span).clip(0, 1)
    low, high = 1 - _upper(1 - means, sizes), _upper(means, sizes)
    mean = float(np.average(scores, weights=weights))
    return Estimate(mean, min(mean, least + span * low), max(mean, least + span * high))


def _upper(means: NDArray[np.float64], sizes: NDArray[np.float64]) -> float:
    # The further image is as large as the one that a random row belongs to.
    means, sizes = np.append(means, 1), np.append(sizes, np.average(sizes, weights=sizes))
    shares, count = sizes / sizes.sum(), len(sizes)
    centre = float(shares @ means)
    variance = float(shares**2 @ (means - centre) ** 2) * count / (count + 1)
    if variance < 1e-18:
        return 1.0
    mass = max(centre * (1 - centre) / variance - 1, 1e-9)
    return float(betaincinv(centre * mass, (1 - centre) * mass, 0.975))


def compare(
    before: Sequence[float],
    after: Sequence[float],
    images: Sequence[object],
    weights: Weights = None,
) -> Comparison:
    """Two models' scores on the same rows."""
    changes = [new - old for old, new in zip(before, after, strict=True)]
    old, new = (float(np.average(scores, weights=weights)) for scores in (before, after))
    return Comparison(len(before), old, new, estimate(changes, images, -1, weights))


def fell(
    before: Sequence[float],
    after: Sequence[float],
    images: Sequence[object],
    weights: Sequence[float],
) -> bool:
    """Whether two like models would lose as much, image by image, under one time in forty.

    An interval must allow for great gains on images that were not drawn, so on six images it
    cannot show even the loss of every answer.
    """
    from scipy.stats import permutation_test

    cluster = np.unique([str(image) for image in images], return_inverse=True)[1]
    changes = np.bincount(cluster, np.subtract(after, before) * weights)
    if len(changes) < 2 or changes.sum() >= 0:
        return False
    how = {"permutation_type": "samples", "alternative": "less", "batch": 256, "rng": 0}
    return bool(permutation_test((changes,), np.sum, **how).pvalue < 0.025)
