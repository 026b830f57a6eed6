"""Means and paired differences with 95% intervals. Questions on one image are not independent."""

from collections.abc import Sequence

import numpy as np
from scipy.special import stdtrit

from askance.results import Comparison, Estimate

Weights = Sequence[float] | None


def estimate(
    values: Sequence[float], images: Sequence[object], least: float = 0, weights: Weights = None
) -> Estimate:
    """The mean of values between `least` and 1, with a standard error clustered by image."""
    scores = np.asarray(values, dtype=float)
    shares = np.ones(len(scores)) if weights is None else np.asarray(weights) / np.mean(weights)
    cluster = np.unique([str(image) for image in images], return_inverse=True)[1]
    mean, count = float(np.average(scores, weights=weights)), int(cluster.max()) + 1
    if count < 2:
        return Estimate(mean, least, 1.0)
    residuals = np.bincount(cluster, (scores - mean) * shares)
    error = np.sqrt((residuals**2).sum() * count / (count - 1)) / len(scores)
    # Images that all agree by luck would give no width at all. Allow for half a row's worth.
    reach = float(stdtrit(count - 1, 0.975) * max(error, 0.5 / len(scores)))
    return Estimate(mean, max(least, mean - reach), min(1.0, mean + reach))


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
