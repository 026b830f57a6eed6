"""What a round's model is taught, and what it is examined on."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import median

from askance.inputs.pairs import Pair
from askance.prompts import Prompts
from askance.training.drills import CAPTION, CUT_FROM
from askance.training.examples import Example, to_examples


@dataclass(frozen=True)
class Lesson:
    """A round's rows and drills, as they stand after review."""

    rows: Sequence[Pair]
    drills: Sequence[Pair] = ()

    def questions(self) -> list[Pair]:
        """A model fails many hard rows to begin with, so those alone would hide a loss."""
        return [*self.rows, *(drill for drill in self.drills if not _is_caption(drill))]

    def examples(self, formats: str, prompts: Prompts, drilled: bool = True) -> list[Example]:
        if not drilled:
            return to_examples(self.rows, formats, prompts)
        examples = []
        if formats != "answering":
            examples += to_examples(
                [*_harder_half(self.rows), *self._relating()], "asking", prompts
            )
        if formats != "asking":
            captions = (replace(d, prompt=d.question) for d in self.drills if _is_caption(d))
            examples += to_examples([*self.questions(), *captions], "answering", prompts)
        return examples

    def _relating(self) -> list[Pair]:
        """For each collage, a drill that relates real things, since a photo has no drawn shapes.
        A small model keeps too few rows to learn asking from those alone."""
        found: dict[str, Pair] = {}
        for drill in sorted(self.drills, key=lambda drill: str(drill.row.get("id"))):
            real = drill.row.get(CUT_FROM) or {}
            if real and len(real) == len(drill.row.get("things", ())) > 1:
                found.setdefault(drill.view.digest, drill)
        return list(found.values())


def _is_caption(drill: Pair) -> bool:
    return drill.row.get("source") == CAPTION


def _harder_half(rows: Sequence[Pair]) -> list[Pair]:
    """A model learns to ask what it is shown, and the easy questions are the quickest learned."""
    # A free question's depth is not known, so it is compared only with its like.
    levels = [
        (row.get("kind") == "free", (row.get("figures") or {}).get("difficulty", 0))
        for row in (pair.row for pair in rows)
    ]
    alike: dict[bool, list[float]] = defaultdict(list)
    for free, level in levels:
        alike[free].append(level)
    middle = {free: median(some) for free, some in alike.items()}
    return [pair for pair, (free, level) in zip(rows, levels, strict=True) if level >= middle[free]]
