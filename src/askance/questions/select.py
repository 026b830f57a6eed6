"""Selection: the budget as a quota for each image, and repeats across the whole run."""

from collections import Counter
from collections.abc import Iterable, Set

from askance.questions.records import Candidate
from askance.questions.words import normal

REPEAT = "repeat on this image"
COMMON = "asked of too many images"
OVER_QUOTA = "over the image's quota"


def quotas(images: int, pairs: int | None, per_image: int) -> list[int]:
    """The images are in seeded order, so where they outnumber the pairs the first are a sample."""
    if pairs is None:
        return [per_image] * images
    each, extra = divmod(pairs, images)
    return [min(per_image, each + (index < extra)) for index in range(images)]


class Selection:
    """What the run has kept so far. Only the driver adds to it, between waves."""

    def __init__(self, images: int) -> None:
        self._cap = max(2, images // 200)
        self._uses: Counter[str] = Counter()
        self.common: frozenset[str] = frozenset()
        """The questions that have reached the cap."""

    def overrule(
        self, candidates: Iterable[Candidate], taken: Set[str], quota: int
    ) -> dict[int, str]:
        """Why sound candidates of an image are not kept, by index. It has `taken` already."""
        overruled, own = {}, set(taken)
        for index, candidate in enumerate(candidates):
            if candidate.reason:
                continue
            question = normal(candidate.question)
            if question in own:
                overruled[index] = REPEAT
            elif question in self.common:
                overruled[index] = COMMON
            elif len(own) - len(taken) >= quota:
                overruled[index] = OVER_QUOTA
            else:
                own.add(question)
        return overruled

    def count(self, kept: Iterable[str]) -> None:
        """Take in the questions that an image keeps, normalised."""
        for question in kept:
            self._uses[question] += 1
            if self._uses[question] >= self._cap:
                self.common |= {question}
