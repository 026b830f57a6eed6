"""Selection: the budget as a quota for each image, and repeats across the whole run."""

from collections import Counter, defaultdict
from collections.abc import Iterable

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
        self._kept: dict[str, set[str]] = defaultdict(set)
        self._uses: Counter[str] = Counter()

    def objection(self, digest: str, candidate: Candidate) -> str | None:
        question = normal(candidate.question)
        if question in self._kept.get(digest, ()):
            return REPEAT
        return COMMON if self._uses[question] >= self._cap else None

    def admit(self, digest: str, candidates: Iterable[Candidate], quota: int) -> list[Candidate]:
        """The same candidates, with a reason on each that is not kept."""
        decided = []
        for candidate in candidates:
            if candidate.reason is None:
                if reason := self.objection(digest, candidate) or (quota <= 0 and OVER_QUOTA):
                    candidate = candidate.rejected(reason)
                else:
                    self._uses[normal(candidate.question)] += 1
                    self._kept[digest].add(normal(candidate.question))
                    quota -= 1
            decided.append(candidate)
        return decided
