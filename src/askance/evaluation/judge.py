"""Section 2.3: a judge rates one question at a time, without being told who wrote it."""

from typing import Annotated

from pydantic import Field

from askance.engines.base import Engine, Prompt, Sampling
from askance.engines.replies import Form, Unusable, fill_in
from askance.images.views import View
from askance.prompts import Prompts

TOP = 5
Level = Annotated[int, Field(ge=0, le=TOP)]


class Rating(Form):
    search: Level
    coverage: Level
    context: Level
    spatial: Level


async def rate(judge: Engine, view: View, question: str, prompts: Prompts) -> dict[str, int] | None:
    """None if the judge's reply cannot be read."""
    prompt = Prompt(prompts.fill("judge", question=question), (view,))
    try:
        return (await fill_in(judge, Rating, prompt, Sampling(64))).model_dump()
    except Unusable:
        return None
