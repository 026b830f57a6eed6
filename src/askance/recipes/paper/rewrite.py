"""Section 3.2: the frozen M0 rewrites a proposal into a harder question."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from random import Random
from typing import Annotated, Literal

from pydantic import Field, create_model

from askance.engines.base import Prompt, Sampling
from askance.engines.replies import Form, fill_in, plain_line
from askance.recipes.paper.propose import question_pattern
from askance.recipes.records import Candidate, Context, Scene, Task
from askance.recipes.writing import DIRECTIONS, steering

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
