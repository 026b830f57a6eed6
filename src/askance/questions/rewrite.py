"""Section 3.2: the frozen M0 rewrites a proposal into a harder question."""

import asyncio
from collections.abc import Awaitable, Sequence
from dataclasses import replace
from functools import cache
from random import Random
from typing import Annotated, Literal

from pydantic import Field, create_model

from askance.engines.base import Prompt, Sampling
from askance.images.views import View
from askance.questions.form import flaw
from askance.questions.propose import QUESTION_TOKENS, question_pattern, steering, write_question
from askance.questions.records import Candidate, Context, Medium, Scene, Task, Turn
from askance.questions.replies import Form, fill_in, plain_line
from askance.questions.words import content_words, overlap, singular

TEMPERATURE = 0.7
DRAFTS = 4
DRAFT_TOKENS = 8
"""After a forced opening. Half of the longer drafts that pass the checks are faulty."""
_PLURAL = {"is": "are", "Is": "Are", "Does": "Do"}
DIRECTIONS = {
    "inspection": "calling for a closer look at something small, hidden or easy to miss",
    "grounding": "resting on several pieces of visible evidence",
    "context": "calling for an inference from the context",
    "spatial": "calling for reasoning about where things are in relation to each other",
}
_OPENINGS = {
    "photo": ("Is the", "Is the", "Does the", "Does the", "What", "What", "What color is the"),
    "chart": (
        "What is the title",
        "Which",
        "What is the label of the",
        "What color is the",
        "What is the highest",
    ),
    "document": (
        "What is the title",
        "What is the first",
        "What is the date",
        "What is the",
        "Who",
    ),
    "screenshot": (
        "What is the name of the",
        "What is the title",
        "Which",
        "What is written",
        "What is the first",
    ),
}
Sentence = Annotated[str, Field(max_length=100)]


class Rewrite(Form):
    question: str
    visible_evidence: Sentence
    intermediate_inference: Sentence
    reasoning_steps: Annotated[list[Sentence], Field(min_length=2, max_length=3)]
    why_harder: Sentence
    answer_type: Literal["phrase", "entity", "comparison", "count", "yes/no"]


@cache
def _form_unlike(first_word: str) -> type[Rewrite]:
    """The paper asks for different first words. Unless made to, a small model copies them all."""
    question = Annotated[str, Field(pattern=question_pattern(not_starting=first_word))]
    return create_model("Rewrite", __base__=Rewrite, question=(question, ...))


def _bullets(lines: Sequence[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)


async def rewrite_by_form(
    proposal: Candidate, task: Task, scene: Scene, context: Context, turn: int, random: Random
) -> Candidate:
    """The paper's rewrite. The strategies alternate, once the bank has examples to give."""
    prompts, direction = context.prompts, list(DIRECTIONS)[turn // 2 % len(DIRECTIONS)]
    examples = context.bank.similar(task.view.digest, scene.facts) if turn % 2 else []
    if examples:
        help = prompts.fill("paper-from-examples", examples=_bullets(examples))
    else:
        help = prompts.fill("paper-from-facts", facts=_bullets(scene.facts))
    text = prompts.fill(
        "paper-rewrite", help=help, direction=DIRECTIONS[direction], question=proposal.question
    )
    prompt = Prompt(text + steering(context, random), (task.view,))
    sampling = Sampling(320, context.settings.temperature, seed=random.getrandbits(31))
    unlike = _form_unlike(proposal.question.partition(" ")[0])
    form = await fill_in(context.models.rewriter, unlike, prompt, sampling)
    return replace(proposal, question=plain_line(form.question)).noted(
        direction=direction,
        strategy="examples" if examples else "facts",
        evidence=form.visible_evidence,
        answer_type=form.answer_type,
    )


async def rewrite_unaided(
    proposal: str, view: View, thing: str, medium: Medium, context: Context, random: Random
) -> str | None:
    """Just ask for it. None if what comes back is no new question about the thing."""
    direction = random.choice(list(DIRECTIONS.values()))
    text = context.prompts.fill("rewrite", thing=thing, direction=direction, question=proposal)
    prompt = Prompt(text + steering(context, random), (view,))
    question = await write_question(
        context.models.rewriter, prompt, TEMPERATURE, random.getrandbits(31)
    )
    on_topic = medium != "photo" or content_words(thing) & content_words(question)
    return (
        question if not flaw(question) and on_topic and overlap(question, proposal) < 0.5 else None
    )


async def rewrite_freely(
    proposal: str, view: View, subjects: Sequence[str], context: Context, turn: Turn
) -> list[str]:
    """Drafts in the model's own words, each about one of the confirmed `subjects`."""
    scene, random, prompts = turn.scene, turn.random, context.prompts
    subjects = subjects or ["image" if scene.medium == "photo" else scene.medium]
    if context.thresholds.rewrites_unaided and (
        unaided := await rewrite_unaided(
            proposal, view, random.choice(subjects), scene.medium, context, random
        )
    ):
        return [unaided]
    steer = steering(context, random)
    # A small model answers the proposal or copies it. So it is not shown it, and is started off.
    openings = [" ".join(example.split()[:3]) for example in context.examples]
    room = DRAFT_TOKENS if scene.medium == "photo" and not steer else QUESTION_TOKENS

    def draft(thing: str) -> Awaitable[str]:
        opening = random.choice(openings or _OPENINGS[scene.medium])
        if singular(thing) != thing:
            opening = " ".join(_PLURAL.get(word, word) for word in opening.split())
        others = [name for name in scene.things if name != singular(thing)]
        about = f"{thing} and the {random.choice(others)}" if others else thing
        prompt = Prompt(prompts.fill("rewrite-simply", thing=about) + steer, (view,), opening)
        return write_question(
            context.models.rewriter, prompt, TEMPERATURE, random.getrandbits(31), room
        )

    return await asyncio.gather(*map(draft, random.choices(subjects, k=DRAFTS)))
