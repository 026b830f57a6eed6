"""Sections 3.1 to 3.3, joined."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from askance.engines.replies import Unusable
from askance.recipes.paper.filter import review
from askance.recipes.paper.look import stated_scene
from askance.recipes.paper.propose import propose_by_intent
from askance.recipes.paper.rewrite import rewrite_by_form
from askance.recipes.records import Candidate, Claim, Context, Scene, Task, Turn
from askance.recipes.writing import plain_answer
from askance.seeds import derive_seed


class PaperStages:
    exhausted = False

    def __init__(self, task: Task, context: Context) -> None:
        self._task = task
        self._context = context
        self.scene = task.scene or Scene()
        # Under a small quota, images that all began alike would never reach the later intents.
        self._offset = derive_seed(context.settings.seed, task.view.digest, task.round)

    async def look(self, seed: int) -> None:
        if self._context.settings.rewrite and not self._task.scene:
            self.scene = await stated_scene(self._task.view, self._context, seed)

    async def propose(self, _: Candidate, turn: Turn) -> Candidate:
        view, context = self._task.view, self._context
        proposal = await propose_by_intent(view, context, self._offset + turn.number, turn.random)
        answer = await plain_answer(context.models.proposer, view, proposal.question, context)
        return replace(proposal, answer=answer, proposal_answer=answer)

    async def rewrite(self, proposal: Candidate, turn: Turn) -> Candidate:
        number = self._offset + turn.number
        rewritten = await rewrite_by_form(
            proposal, self._task, self.scene, self._context, number, turn.random
        )
        return replace(rewritten, answer="")

    async def answer(self, candidate: Candidate, _: Turn) -> Candidate:
        if candidate.answer:
            return candidate
        context = self._context
        answer = await plain_answer(
            context.models.answerer, self._task.view, candidate.question, context
        )
        return replace(candidate, answer=answer)

    async def check(self, candidate: Candidate, turn: Turn) -> Candidate:
        return await review(await self.answer(candidate, turn), self._task.view, self._context)


async def review_claims(task: Task, claims: Sequence[Claim], context: Context) -> list[Candidate]:
    """Each row alone, with nothing for it to be harder than."""

    async def one(claim: Claim) -> Candidate:
        said = claim.question, claim.answer
        candidate = Candidate(*said, proposal=claim.question, proposal_answer=claim.answer)
        try:
            return await review(candidate, task.view, context)
        except Unusable as error:
            return candidate.rejected(error.reason)

    return await asyncio.gather(*map(one, claims))
