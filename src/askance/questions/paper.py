"""The stages as published: facts, answers and verdicts are all the model's own word."""

from dataclasses import replace

from askance.questions.filter import review
from askance.questions.look import stated_scene
from askance.questions.propose import plain_answer, propose_by_intent
from askance.questions.records import Candidate, Context, Scene, Task, Turn
from askance.questions.rewrite import rewrite_by_form
from askance.seeds import derive_seed


class PaperSteps:
    def __init__(self, task: Task, context: Context) -> None:
        self._task = task
        self._context = context
        # Under a small quota, images that all began alike would never reach the later intents.
        self._offset = derive_seed(context.settings.seed, task.view.digest, task.round)

    async def look(self, seed: int) -> Scene:
        if not self._context.settings.rewrite:
            return Scene()
        return await stated_scene(self._task.view, self._context, seed)

    async def propose(self, _: Candidate, turn: Turn) -> Candidate:
        view, context = self._task.view, self._context
        proposal = await propose_by_intent(view, context, self._offset + turn.number, turn.random)
        answer = await plain_answer(context.models.proposer, view, proposal.question, context)
        return replace(proposal, answer=answer, proposal_answer=answer)

    async def rewrite(self, proposal: Candidate, turn: Turn) -> Candidate:
        number = self._offset + turn.number
        rewritten = await rewrite_by_form(
            proposal, self._task, turn.scene, self._context, number, turn.random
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

    def fact(self, candidate: Candidate) -> object:
        return None  # The paper knows a repeat only by its words.
