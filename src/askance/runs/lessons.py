"""What a round's model is taught, and what it is examined on."""

from collections.abc import Iterable, Iterator

from askance.engines.base import Prompt
from askance.pairs import Pair
from askance.questions.prompts import Prompts
from askance.questions.reading import read
from askance.runs.asking import Asked
from askance.settings import Settings
from askance.training.examples import Example, to_examples


def kept_pairs(results: Iterable[Asked]) -> list[Pair]:
    return [Pair(asked.view, c.question, c.answer) for asked in results for c in asked.kept]


def easy_pairs(results: Iterable[Asked]) -> list[Pair]:
    """Answered proposals that were rewritten. In the grounded recipe they passed the checks."""
    pairs = (
        Pair(asked.view, c.proposal, c.proposal_answer)
        for asked in results
        for c in asked.candidates
        if c.proposal_answer and c.proposal not in {kept.question for kept in asked.kept}
    )
    return list(dict.fromkeys(pairs))


def lessons(results: list[Asked], settings: Settings, prompts: Prompts) -> list[Example]:
    pairs = kept_pairs(results)
    examples = to_examples(pairs, settings.formats, prompts)
    if settings.grounding == "measured" and settings.formats != "asking":
        examples += to_examples([*_mirrored(pairs), *easy_pairs(results)], "answering", prompts)
        # M0's own sentences, so that short answers do not become the only way the model talks.
        caption = prompts.fill("look-caption")
        examples += [
            Example(Prompt(caption, (asked.view,)), asked.scene.caption)
            for asked in results
            if asked.scene.caption and asked.kept
        ]
    return examples


def _mirrored(pairs: Iterable[Pair]) -> Iterator[Pair]:
    """The same words with the other answer, so that only looking can get both right."""
    for pair in pairs:
        reading = read(pair.question)
        if reading.axis == "side":
            options = {"end": reading.ends, "thing": reading.things}.get(
                reading.form, ("yes", "no")
            )
            for other in (option for option in options if option != pair.answer.lower()):
                yield Pair(pair.view.mirror(), pair.question, other)
