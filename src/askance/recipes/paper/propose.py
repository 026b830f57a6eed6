"""Section 3.1: Mt proposes a question and answers it."""

from random import Random
from typing import Annotated

from pydantic import Field

from askance.engines.base import Prompt, Sampling
from askance.engines.replies import Form, fill_in, plain_line
from askance.images.views import View
from askance.recipes.records import Candidate, Context
from askance.recipes.writing import steering

INTENTS = {
    "recognition": "direct recognition of an object or an attribute",
    "comparison": "a comparison between things",
    "spatial": "a spatial relation",
    "scene": "an understanding of the whole scene",
    "reasoning": "reasoning that is grounded in what is visible",
}
FIRST_WORDS = ("What", "Which", "Who", "Where", "Why", "How", "Is", "Are", "Does", "Do", "In", "On")
Label = Annotated[str, Field(max_length=40)]


def question_pattern(not_starting: str = "") -> str:
    """Without a pattern, a small model fills a question's field with an answer."""
    starts = "|".join(word for word in FIRST_WORDS if word != not_starting)
    return rf'^({starts}) [^"?\\\n]{{8,200}}\?$'


class Proposal(Form):
    topic: Label
    subtopic: Label
    question: Annotated[str, Field(pattern=question_pattern())]


async def propose_by_intent(view: View, context: Context, turn: int, random: Random) -> Candidate:
    kind = list(INTENTS)[turn % len(INTENTS)]
    text = context.prompts.fill("paper-propose", intent=INTENTS[kind]) + steering(context, random)
    sampling = Sampling(128, context.settings.temperature, seed=random.getrandbits(31))
    form = await fill_in(context.models.proposer, Proposal, Prompt(text, (view,)), sampling)
    question = plain_line(form.question)
    notes = {"topic": form.topic, "subtopic": form.subtopic}
    return Candidate(question, kind=kind, proposal=question, notes=notes)
