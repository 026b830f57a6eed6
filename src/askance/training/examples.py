"""Section 3.4.1: pairs become asking and answering examples, and examples become batches."""

import random
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from string import ascii_uppercase

from askance.engines.base import Prompt
from askance.pairs import Pair
from askance.questions.prompts import Prompts
from askance.settings import Training


@dataclass(frozen=True)
class Example:
    prompt: Prompt
    target: str


def to_examples(pairs: Iterable[Pair], formats: str, prompts: Prompts) -> list[Example]:
    examples = []
    for pair in pairs:
        if formats != "answering":
            asking = Prompt(prompts.fill("ask"), (pair.view,))
            examples.append(Example(asking, f"{pair.question}\nAnswer: {pair.answer}"))
        if formats != "asking":
            answering = Prompt(prompts.answering(pair.question, pair.choices), (pair.view,))
            answer = (
                ascii_uppercase[pair.choices.index(pair.answer)] if pair.choices else pair.answer
            )
            examples.append(Example(answering, answer))
    return examples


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
