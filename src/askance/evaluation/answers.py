"""Answering accuracy on question-answer pairs, under one prompt and one way of reading replies."""

import re
from dataclasses import dataclass

from askance.engines.base import Engine, Prompt, Sampling
from askance.evaluation.measurements import METRICS
from askance.inputs.pairs import Pair
from askance.questions import matching
from askance.questions.prompts import Prompts
from askance.questions.reading import read
from askance.questions.replies import final_text, plain_line
from askance.questions.words import normal

_STATED = re.compile(r"(?i)(?:\banswer(?: is\b:?|\**:)[\s*]*|<answer>|\\boxed\{)([^\n<}]+)")
REPLY_TOKENS = 32
OWN_PROMPT_TOKENS = 128
"""A benchmark's prompt may not ask for brevity."""


@dataclass(frozen=True)
class Marked:
    reply: str
    correct: bool
    parsed: bool
    """False for an empty or unclear reply, which counts as wrong and is never guessed at."""
    score: float
    """1 or 0, except for measurements, which get credit for being near."""


def mark(pair: Pair, reply: str) -> Marked:
    if pair.metric == "match":
        # A model that explains itself states its answer, or else gives it last.
        text = final_text(reply)
        lines = _STATED.findall(text)[-1:] or [text, *text.splitlines()[1:][-1:]]
        verdicts = (_is_right(pair, plain_line(line)) for line in lines)
        score: float | None = next((v for v in verdicts if v is not None), None)
    else:
        score = METRICS[pair.metric](final_text(reply), pair.answer, pair.question)
    return Marked(reply, score == 1, score is not None, float(score or 0))


def _is_right(pair: Pair, said: str) -> bool | None:
    accepted = [pair.answer, *pair.answers]
    reading = read(pair.question)
    options = reading.options
    if pair.choices:
        meant = matching.chosen(said, pair.choices)
        return None if meant is None else meant in accepted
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
    if meant is None:
        return None
    return any(matching.same_answer(meant, answer, pair.question) for answer in accepted)


def request(pair: Pair, prompts: Prompts) -> Prompt:
    return Prompt(pair.prompt or prompts.answering(pair.question, pair.choices), pair.views)


async def reply_to(engine: Engine, pair: Pair, prompts: Prompts, run: int = 0) -> str:
    sampling = Sampling(OWN_PROMPT_TOKENS if pair.prompt else REPLY_TOKENS, seed=run)
    return (await engine.generate(request(pair, prompts), sampling)).text
