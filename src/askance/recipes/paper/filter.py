"""Section 3.3: M0 reviews a rewrite against its proposal."""

import asyncio
from dataclasses import replace
from typing import Annotated, Literal

from pydantic import Field

from askance.engines.base import Prompt, Sampling
from askance.engines.replies import Form, fill_in
from askance.english.words import overlap
from askance.images.views import View
from askance.recipes.records import Candidate, Context

MOST_OVERLAP = 0.82
"""The authors' own limit."""


class Entity(Form):
    name: Annotated[str, Field(max_length=30)]
    seen: Literal["easy", "hard"]


class Demands(Form):
    entities: Annotated[list[Entity], Field(min_length=1, max_length=5)]
    reasoning_steps: Annotated[int, Field(ge=0, le=9)]

    @property
    def perception(self) -> int:
        return sum(2 if entity.seen == "hard" else 1 for entity in self.entities)


class Review(Form):
    answerable: bool
    grounded: bool
    agrees_with_answer: bool
    single: bool
    definite: bool
    asks_something_new: bool


_VALID = {
    "answerable": "unanswerable",
    "grounded": "not grounded",
    "agrees_with_answer": "answer does not fit",
    "single": "compound question",
    "definite": "no definite answer",
}


async def review(candidate: Candidate, view: View, context: Context) -> Candidate:
    """With rewriting off there is nothing to be harder than, so only validity is asked for."""
    checks, rewritten = context.settings.checks, context.settings.rewrite
    if rewritten and "overlap" in checks:
        shared = overlap(candidate.question, candidate.proposal)
        candidate = replace(candidate, figures={"overlap": round(shared, 3)})
        if shared >= MOST_OVERLAP:
            return candidate.rejected("a rephrasing")
    if "review" not in checks:
        return candidate
    text = context.prompts.fill(
        "paper-filter",
        proposal=candidate.proposal,
        proposal_answer=candidate.proposal_answer,
        question=candidate.question,
        answer=candidate.answer,
    )
    # Each question's demands are asked for apart. In one reply, a small model copies the first.
    asked = [
        text,
        *(
            context.prompts.fill("paper-demands", question=q)
            for q in (candidate.proposal, candidate.question)
        ),
    ]
    verdict, before, after = (Prompt(text, (view,)) for text in asked)
    form, original, rewrite = await asyncio.gather(
        fill_in(context.models.checker, Review, verdict, Sampling(100)),
        fill_in(context.models.checker, Demands, before, Sampling(200)),
        fill_in(context.models.checker, Demands, after, Sampling(200)),
    )
    gains = {
        "perception_gain": rewrite.perception - original.perception,
        "reasoning_gain": rewrite.reasoning_steps - original.reasoning_steps,
    }
    reasons = [reason for field, reason in _VALID.items() if not getattr(form, field)]
    if rewritten and not form.asks_something_new:
        reasons.append("a rephrasing")
    if rewritten and max(gains.values()) <= 0:
        reasons.append("no harder than its proposal")
    return replace(candidate, figures=candidate.figures | gains, reason=next(iter(reasons), None))
