"""How often the 95% intervals hold the truth, in simulated evaluations."""

from itertools import product

import numpy as np

from askance.evaluation.intervals import compare, estimate

TRIALS = 2000
IMAGES = (2, 5, 8, 15, 40, 130)
ACCURACIES = (0.01, 0.05, 0.2, 0.5, 0.95)
TOGETHER = (0.01, 0.3, 0.99)
"""The correlation between the rows of one image."""


def covered(images: int, accuracy: float, together: float, paired: bool) -> float:
    """An image has 1 to 8 rows. The second model gets a fifth of the first one's errors right."""
    random, mass, hits = np.random.default_rng(0), 1 / together - 1, 0
    for _ in range(TRIALS):
        image = np.repeat(np.arange(images), random.integers(1, 9, images))
        rates = random.beta(accuracy * mass, (1 - accuracy) * mass, images)
        right = random.random(len(image)) < rates[image]
        found, truth = estimate(right, image), accuracy
        if paired:
            after = right | (random.random(images) < 0.2)[image]
            found, truth = compare(1.0 * right, 1.0 * after, image).difference, (1 - accuracy) / 5
        hits += found.low <= truth <= found.high
    return hits / TRIALS


if __name__ == "__main__":
    print("images: the lowest coverage of an accuracy, and of a paired difference")
    for images in IMAGES:
        lowest = (
            min(covered(images, *case, paired) for case in product(ACCURACIES, TOGETHER))
            for paired in (False, True)
        )
        print(f"{images}: {', '.join(f'{share:.1%}' for share in lowest)}")
