"""Selection: the budget as a quota for each image, and repeats across the whole run."""

from collections import Counter
from collections.abc import Iterable, Sequence, Set

from askance.english.words import normal
from askance.recipes.records import Candidate

REPEAT = "repeat on this image"
COMMON = "asked of too many images"
UNBALANCED = "a yes without a no to match"
OVER_QUOTA = "over the image's quota"


def quotas(images: int, pairs: int | None, per_image: int) -> list[int]:
    """The images are in seeded order, so where they outnumber the pairs the first are a sample."""
    if pairs is None:
        return [per_image] * images
    each, extra = divmod(pairs, images)
    return [min(per_image, each + (index < extra)) for index in range(images)]


def distinct(batch: Sequence[Candidate], before: Iterable[Candidate]) -> list[Candidate]:
    """No two rows of an image rest on the same facts, however they came to be worded."""
    taken, rows = {row.facts for row in before if not row.reason}, []
    for row in batch:
        rows.append(
            row.rejected(REPEAT) if row.facts and row.facts in taken and not row.reason else row
        )
        taken.add(() if row.reason else row.facts)
    return rows


def balanced(batch: Sequence[Candidate], before: Sequence[Candidate]) -> list[Candidate]:
    """A model asks mostly about what is so, and a free "yes" could be guessed. So each needs a free
    "no" on its image."""

    def is_free(row: Candidate, answer: str) -> bool:
        return row.kind == "free" and row.answer == answer and not row.reason

    room = sum(is_free(row, "no") for row in (*before, *batch))
    room -= sum(is_free(row, "yes") for row in before)
    spare = [at for at, row in enumerate(batch) if is_free(row, "yes")][room:]
    return [row.rejected(UNBALANCED) if at in spare else row for at, row in enumerate(batch)]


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
