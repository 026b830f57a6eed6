"""Section 3.2: the frozen M0 rewrites a proposal into a harder question."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from random import Random
from typing import Annotated, Literal

from pydantic import Field, create_model

from askance.engines.base import Prompt, Sampling
from askance.images.views import View
from askance.questions.form import flaw, is_vague
from askance.questions.propose import question_pattern, steering, write_question
from askance.questions.reading import read
from askance.questions.records import Candidate, Context, Medium, Scene, Task, Turn
from askance.questions.replies import Form, fill_in, plain_line
from askance.questions.words import content_words, overlap, singular

TEMPERATURE = 0.7
DIRECTIONS = {
    "inspection": "calling for a closer look at something small, hidden or easy to miss",
    "grounding": "resting on several pieces of visible evidence",
    "context": "calling for an inference from the context",
    "spatial": "calling for reasoning about where things are in relation to each other",
}
_OPENINGS = {
    "photo": ("What", "What", "What", "What", "What color is the"),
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
    examples = task.bank.similar(task.view.digest, scene.facts) if turn % 2 else []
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
    form = await fill_in(context.base, unlike, prompt, sampling)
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
    question = await write_question(context.base, prompt, TEMPERATURE, random.getrandbits(31))
    on_topic = medium != "photo" or content_words(thing) & content_words(question)
    return (
        question if not flaw(question) and on_topic and overlap(question, proposal) < 0.5 else None
    )


async def rewrite_freely(
    proposal: str, view: View, subjects: Sequence[str], context: Context, turn: Turn
) -> str:
    """In the model's own words, about one of the confirmed `subjects`."""
    medium, random, prompts = turn.scene.medium, turn.random, context.prompts
    subjects = subjects or ["image" if medium == "photo" else medium]
    if context.thresholds.rewrites_unaided and (
        unaided := await rewrite_unaided(
            proposal, view, random.choice(subjects), medium, context, random
        )
    ):
        return unaided
    steer = steering(context, random)
    # A small model answers the proposal or copies it. So it is not shown it, and is started off.
    openings = [" ".join(example.split()[:3]) for example in context.examples]
    for thing in random.choices(subjects, k=3):
        opening = random.choice(openings or _OPENINGS[medium])
        if singular(thing) != thing:
            opening = opening.replace(" is the", " are the")
        prompt = Prompt(prompts.fill("rewrite-simply", thing=thing) + steer, (view,), opening)
        question = await write_question(context.base, prompt, TEMPERATURE, random.getrandbits(31))
        vague = medium == "photo" and is_vague(question, read(question))
        if not (flaw(question) or vague or turn.is_repeat(question)):
            break
    return question
