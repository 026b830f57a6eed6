"""Section 3.4.1: pairs become asking and answering examples, and examples become batches."""

import random
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from string import ascii_uppercase

from askance.engines.base import Prompt
from askance.inputs.pairs import Pair
from askance.prompts import Prompts
from askance.settings import Training

SHORT_ANSWER = 12
"""Words. A longer answer is not taught under an instruction to be brief."""


@dataclass(frozen=True)
class Example:
    prompt: Prompt
    target: str


def to_examples(pairs: Iterable[Pair], formats: str, prompts: Prompts) -> list[Example]:
    examples = []
    for pair in pairs:
        if formats != "answering":
            asking = Prompt(prompts.fill("ask"), pair.views)
            examples.append(Example(asking, f"{pair.question}\nAnswer: {pair.answer}"))
        if formats != "asking":
            examples.append(_answering(pair, prompts))
    return examples


def _answering(pair: Pair, prompts: Prompts) -> Example:
    structured = pair.answer.startswith(("{", "[", "```"))
    wordy = not pair.choices and (structured or len(pair.answer.split()) > SHORT_ANSWER)
    text = pair.question if wordy else prompts.answering(pair.question, pair.choices)
    answer = ascii_uppercase[pair.choices.index(pair.answer)] if pair.choices else pair.answer
    return Example(Prompt(pair.prompt or text, pair.views), answer)


def to_batches(examples: Sequence[Example], training: Training) -> list[list[Example]]:
    """Every update of the training, in order.

    An image's examples stay together, to be packed on one copy of its tokens.
    """
    by_image = defaultdict(list)
    for example in examples:
        by_image[example.prompt.views[0].digest].append(example)
    shuffler, size, batches = random.Random(training.seed), training.batch_size, []
    for _ in range(training.epochs):
        groups = shuffler.sample(list(by_image.values()), len(by_image))
        order = [example for group in groups for example in shuffler.sample(group, len(group))]
        batches += [order[start : start + size] for start in range(0, len(order), size)]
    return batches
