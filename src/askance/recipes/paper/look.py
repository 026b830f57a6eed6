"""Section 3.2's visual facts."""

from typing import Annotated

from pydantic import Field

from askance.engines.base import Prompt, Sampling
from askance.engines.replies import Form, fill_in, plain_line
from askance.images.views import View
from askance.recipes.records import Context, Scene


class Facts(Form):
    objects: Annotated[
        list[Annotated[str, Field(max_length=30)]], Field(min_length=2, max_length=6)
    ]
    facts: Annotated[list[Annotated[str, Field(max_length=100)]], Field(min_length=2, max_length=4)]


async def stated_scene(view: View, context: Context, seed: int) -> Scene:
    """The paper's visual facts: the model's word, unchecked."""
    prompt = Prompt(context.prompts.fill("paper-facts"), (view,))
    stated = await fill_in(context.models.rewriter, Facts, prompt, Sampling(200, 0.3, seed=seed))
    return Scene(tuple(dict.fromkeys(filter(None, map(plain_line, stated.objects + stated.facts)))))
