"""Answering accuracy on question-answer pairs, under one prompt and one way of reading replies."""

from dataclasses import dataclass

from askance.engines.base import Engine, Prompt, Sampling
from askance.pairs import Pair
from askance.questions import matching
from askance.questions.prompts import Prompts
from askance.questions.reading import read
from askance.questions.replies import plain_line
from askance.questions.words import normal

REPLY_TOKENS = 32


@dataclass(frozen=True)
class Marked:
    reply: str
    correct: bool
    parsed: bool
    """False for an empty or unclear reply, which counts as wrong and is never guessed at."""


def mark(pair: Pair, reply: str) -> Marked:
    said = plain_line(reply)
    accepted = [pair.answer, *pair.answers]
    reading = read(pair.question)
    options = reading.options
    if pair.choices:
        meant = matching.chosen(said, pair.choices)
        return Marked(reply, meant in accepted, meant is not None)
    if matching.is_refusal(said) and not matching.is_refusal(pair.answer):
        meant = None
    elif normal(pair.answer) in ("yes", "no"):
        # "Can you spot a bus?" "Bus."
        spotted = reading.kind == "presence" and matching.same_answer(
            said, " ".join(reading.things)
        )
        meant = "yes" if spotted else matching.yes_or_no(said)
    elif matching.terms(pair.answer) == [matching.sole_number(pair.answer)]:
        meant = matching.sole_number(said)
    elif options and matching.sole_option(pair.answer, options):
        meant = matching.sole_option(said, options)
    else:
        meant = said or None
    right = meant is not None and any(
        matching.same_answer(meant, a, pair.question) for a in accepted
    )
    return Marked(reply, right, meant is not None)


async def reply_to(engine: Engine, pair: Pair, prompts: Prompts) -> str:
    prompt = Prompt(prompts.answering(pair.question, pair.choices), (pair.view,))
    return (await engine.generate(prompt, Sampling(REPLY_TOKENS))).text
