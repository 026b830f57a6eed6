"""What a round's model is taught, and what it is examined on."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from random import Random
from statistics import median

from askance.engines.base import Prompt
from askance.inputs.pairs import Pair
from askance.programs.drawing import draw
from askance.programs.evaluation import NoAnswer, evaluate
from askance.programs.steps import Program
from askance.programs.wording import word
from askance.prompts import Prompts
from askance.recipes.recipe import recipe_of
from askance.recipes.records import Asked
from askance.settings import Settings
from askance.training.examples import Example, to_examples

DRILLS = {"side": 3, "order": 4, "height": 3}
"""The most for each image, by skill."""


def kept_pairs(results: Iterable[Asked]) -> list[Pair]:
    return [Pair(asked.view, c.question, c.answer) for asked in results for c in asked.kept]


def _easy_pairs(results: Iterable[Asked]) -> list[Pair]:
    """Answered proposals that were rewritten. In the grounded recipe they passed the checks."""
    pairs = (
        Pair(asked.view, c.proposal, c.proposal_answer)
        for asked in results
        for c in asked.candidates
        if c.proposal_answer and c.proposal not in {kept.question for kept in asked.kept}
    )
    return list(dict.fromkeys(pairs))


def answered_pairs(results: Sequence[Asked], seed: int) -> list[Pair]:
    """The rows, and the easier questions beside them. A model fails many hard rows to begin with,
    so those alone would hide a loss."""
    practice = (pair for asked in results for pair in _practice(asked, seed))
    return [*kept_pairs(results), *practice, *_easy_pairs(results)]


def curriculum(
    results: Sequence[Asked], settings: Settings, prompts: Prompts, seed: int
) -> list[Example]:
    if not recipe_of(settings).drills:
        return to_examples(kept_pairs(results), settings.formats, prompts)
    examples = []
    if settings.formats != "answering":
        examples += to_examples(_harder_half(results), "asking", prompts)
    if settings.formats != "asking":
        examples += to_examples(answered_pairs(results, seed), "answering", prompts)
        # M0's own sentences, so that short answers do not become the only way the model talks.
        caption = prompts.fill("look-caption")
        examples += [
            Example(Prompt(caption, (asked.view,)), asked.scene.caption)
            for asked in results
            if asked.scene.caption and asked.kept
        ]
    return examples


def _harder_half(results: Sequence[Asked]) -> list[Pair]:
    """A model learns to ask what it is shown, and the easy questions are the quickest learned."""
    rows = [(asked, c, c.figures.get("difficulty", 0)) for asked in results for c in asked.kept]
    # A free question's depth is not known, so it is compared only with its like.
    levels: dict[bool, list[float]] = {}
    for _, row, level in rows:
        levels.setdefault(row.kind == "free", []).append(level)
    middle = {free: median(some) for free, some in levels.items()}
    hard = ((asked, c) for asked, c, level in rows if level >= middle[c.kind == "free"])
    return [Pair(asked.view, c.question, c.answer) for asked, c in hard]


def _practice(asked: Asked, seed: int) -> Iterator[Pair]:
    """Simple questions on what was measured anyway, too alike to be kept as rows."""
    facts, random = asked.scene.measured, Random(f"{seed} {asked.view.digest}")
    for row in asked.kept:
        if row.program:
            yield from _mirrored(asked, row.program, row.question, row.answer)
    for skill, most in DRILLS.items():
        simple = (program for program in draw(skill, facts, random) if not program.is_chain)
        for program in islice(simple, most) if facts.things else ():
            question, answer = word(program, random), evaluate(program, facts).answer
            yield Pair(asked.view, question, answer)
            yield from _mirrored(asked, program, question, answer)


def _mirrored(asked: Asked, program: Program, question: str, answer: str) -> Iterator[Pair]:
    """The same words with another answer, so that only looking can get both right."""
    with suppress(NoAnswer):
        result = evaluate(program, asked.scene.measured.mirror(), strict=False)
        if result.margin >= 1 and result.answer != answer:
            yield Pair(asked.view.mirror(), question, result.answer)
