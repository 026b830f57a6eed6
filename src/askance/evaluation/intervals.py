"""Means and paired differences with 95% intervals. Questions on one image are not independent."""

from collections.abc import Sequence

import numpy as np
from scipy.stats import t as student

from askance.results import Comparison, Estimate


def estimate(values: Sequence[float], images: Sequence[object], least: float = 0) -> Estimate:
    """The mean of values between `least` and 1, with a standard error clustered by image."""
    scores = np.asarray(values, dtype=float)
    cluster = np.unique([str(image) for image in images], return_inverse=True)[1]
    mean, count = float(scores.mean()), int(cluster.max()) + 1
    if count < 2:
        return Estimate(mean, least, 1.0)
    residuals = np.bincount(cluster, scores - mean)
    error = np.sqrt((residuals**2).sum() * count / (count - 1)) / len(scores)
    # Images that all agree by luck would give no width at all. Allow for half a row's worth.
    reach = float(student.ppf(0.975, count - 1) * max(error, 0.5 / len(scores)))
    return Estimate(mean, max(least, mean - reach), min(1.0, mean + reach))


def compare(
    before: Sequence[float], after: Sequence[float], images: Sequence[object]
) -> Comparison:
    """Two models' scores on the same rows."""
    change = estimate([new - old for old, new in zip(before, after, strict=True)], images, -1)
    return Comparison(len(before), float(np.mean(before)), float(np.mean(after)), change)
