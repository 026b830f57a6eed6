"""Answering accuracy on question-answer pairs, under one prompt and one way of reading replies."""

from dataclasses import dataclass, replace

from askance.engines.base import Engine, Prompt, Sampling
from askance.inputs.pairs import Pair
from askance.prompts import Prompts
from askance.scoring.score import score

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
    """1 or 0, except for votes, which earn a third each, and for measurements that are near."""


def mark(pair: Pair, reply: str) -> Marked:
    credit = score(reply, pair.question, pair.answer, pair.choices, pair.answers, pair.metric)
    return Marked(reply, credit == 1, credit is not None, float(credit or 0))


def request(pair: Pair, prompts: Prompts) -> Prompt:
    return Prompt(pair.prompt or prompts.answering(pair.question, pair.choices), pair.views)


async def reply_to(
    engine: Engine, pair: Pair, prompts: Prompts, run: int = 0, held: bool = False
) -> str:
    """With `held`, a model that strays from the sensible replies is asked again, and kept to them.
    Its score then shows what it knows, whatever its habits of reply."""
    sampling = Sampling(OWN_PROMPT_TOKENS if pair.prompt else REPLY_TOKENS, seed=run)
    reply = (await engine.generate(prompt := request(pair, prompts), sampling)).text
    if held and pair.among and not any(score(reply, pair.question, one) for one in pair.among):
        return (await engine.generate(prompt, replace(sampling, among=pair.among))).text
    return reply
