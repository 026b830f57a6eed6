"""Getting a question or a plain answer out of a model, in either recipe."""

from random import Random

from askance.engines.base import Engine, Prompt, Sampling
from askance.engines.replies import plain_line, short_answer
from askance.images.views import View
from askance.recipes.records import Context

QUESTION_TOKENS = 40
DIRECTIONS = {
    "inspection": "calling for a closer look at something small, hidden or easy to miss",
    "grounding": "resting on several pieces of visible evidence",
    "context": "calling for an inference from the context",
    "spatial": "calling for reasoning about where things are in relation to each other",
}
"""In which a rewrite may go."""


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


async def write_question(
    engine: Engine,
    prompt: Prompt,
    temperature: float,
    seed: int,
    useless: tuple[str, ...] = (),
) -> str:
    """One sampled question. What follows its question mark is never generated."""
    sampling = Sampling(QUESTION_TOKENS, temperature, seed=seed, stop=("?",), useless=useless)
    reply = await engine.generate(prompt, sampling)
    lines = [line for line in map(plain_line, reply.text.splitlines()) if line] or [""]
    return lines[-1].lstrip('"“') + "?" if reply.ended == "stop" else lines[0]
