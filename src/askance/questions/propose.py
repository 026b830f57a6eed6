"""Section 3.1: Mt proposes a question and answers it."""

from random import Random
from typing import Annotated

from pydantic import Field

from askance.engines.base import Engine, Prompt, Sampling
from askance.images.views import View
from askance.questions.form import flaw
from askance.questions.records import Candidate, Context
from askance.questions.replies import Form, fill_in, plain_line, short_answer

INTENTS = {
    "recognition": "direct recognition of an object or an attribute",
    "comparison": "a comparison between things",
    "spatial": "a spatial relation",
    "scene": "an understanding of the whole scene",
    "reasoning": "reasoning that is grounded in what is visible",
}
FIRST_WORDS = ("What", "Which", "Who", "Where", "Why", "How", "Is", "Are", "Does", "Do", "In", "On")
QUESTION_TOKENS = 40
CAPTIONS = ("A ", "An ", "The ", "There ", "In this image I ", "In this picture I ")
"""How a small model begins when it describes the image instead of asking about it."""
Label = Annotated[str, Field(max_length=40)]


def question_pattern(not_starting: str = "") -> str:
    """Without a pattern, a small model fills a question's field with an answer."""
    starts = "|".join(word for word in FIRST_WORDS if word != not_starting)
    return rf'^({starts}) [^"?\\\n]{{8,200}}\?$'


class Proposal(Form):
    topic: Label
    subtopic: Label
    question: Annotated[str, Field(pattern=question_pattern())]


def steering(context: Context, random: Random) -> str:
    """The user's focus and examples, as lines to add to a prompt."""
    lines = []
    if context.settings.focus:
        lines.append(context.prompts.fill("steer-focus", focus=context.settings.focus))
    if context.examples:
        shown = random.sample(context.examples, min(2, len(context.examples)))
        lines.append(context.prompts.fill("steer-examples", examples="\n".join(shown)))
    return "".join(f"\n{line}" for line in lines)


async def plain_answer(engine: Engine, view: View, question: str, context: Context) -> str:
    prompt = Prompt(context.prompts.answering(question), (view,))
    return short_answer(await engine.generate(prompt, Sampling(48)))


async def propose_by_intent(view: View, context: Context, turn: int, random: Random) -> Candidate:
    kind = list(INTENTS)[turn % len(INTENTS)]
    text = context.prompts.fill("paper-propose", intent=INTENTS[kind]) + steering(context, random)
    sampling = Sampling(128, context.settings.temperature, seed=random.getrandbits(31))
    form = await fill_in(context.models.proposer, Proposal, Prompt(text, (view,)), sampling)
    question = plain_line(form.question)
    notes = {"topic": form.topic, "subtopic": form.subtopic}
    return Candidate(question, kind=kind, proposal=question, notes=notes)


async def write_question(
    engine: Engine,
    prompt: Prompt,
    temperature: float,
    seed: int,
    tokens: int = QUESTION_TOKENS,
    useless: tuple[str, ...] = (),
) -> str:
    """One sampled question. What follows its question mark is never generated."""
    sampling = Sampling(tokens, temperature, seed=seed, stop=("?",), useless=useless)
    reply = await engine.generate(prompt, sampling)
    lines = [line for line in map(plain_line, reply.text.splitlines()) if line] or [""]
    return lines[-1].lstrip('"“') + "?" if reply.ended == "stop" else lines[0]


async def propose_freely(view: View, context: Context, random: Random) -> Candidate:
    """Under the prompt that the asking format teaches, so that training shows here at once."""
    text = context.prompts.fill("ask") + steering(context, random)
    # A capable model may well begin so, and still come to its question.
    useless = () if context.thresholds.rewrites_unaided else CAPTIONS
    for opening in ("", "What"):
        prompt, seed = Prompt(text, (view,), opening), random.getrandbits(31)
        question = await write_question(
            context.models.proposer, prompt, context.settings.temperature, seed, useless=useless
        )
        if flaw(question) != "not a question":
            break  # Only a model that fails to ask has its first word forced.
    return Candidate(question, proposal=question)
