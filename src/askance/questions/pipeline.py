"""The method for one image: look; then propose, rewrite, answer and check, up to the quota."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from random import Random

from askance.engines.base import metered
from askance.questions.grounded import GroundedSteps
from askance.questions.paper import PaperSteps
from askance.questions.records import Candidate, Context, Findings, Scene, Task, Turn
from askance.questions.replies import Unusable
from askance.questions.select import COMMON, REPEAT
from askance.questions.words import normal
from askance.results import Tokens
from askance.seeds import derive_seed

Stage = Callable[[Candidate, Turn], Awaitable[Candidate]]


async def ask_about(task: Task, context: Context) -> Findings:
    settings, digest = context.settings, task.view.digest
    steps = (GroundedSteps if settings.grounding == "measured" else PaperSteps)(task, context)
    tokens: dict[str, Tokens] = defaultdict(Tokens)
    try:
        with metered(tokens["look"]):
            scene = task.scene or await steps.look(derive_seed(settings.seed, digest, "look"))
    except Unusable as error:
        failed = Candidate("", reason=error.reason, notes={"reply": error.text})
        return Findings(Scene(), [failed], dict(tokens))
    tried: set[str] = set()
    facts: set[object] = set()

    def objection(question: str) -> str | None:
        text = normal(question)
        if text and (
            text in tried or text in task.taken or steps.fact(Candidate(question)) in facts
        ):
            return REPEAT
        return COMMON if text in context.common else None

    def unless_tried(candidate: Candidate) -> Candidate:
        reason = candidate.reason or objection(candidate.question)
        tried.add(normal(candidate.question))
        return replace(candidate, reason=reason)

    def unless_known(candidate: Candidate) -> Candidate:
        if candidate.reason is None and (fact := steps.fact(candidate)):
            if fact in facts:
                return candidate.rejected(REPEAT)
            facts.add(fact)
        return candidate

    async def through(stages: Sequence[Stage], turn: int, candidate: Candidate) -> Candidate:
        for stage in stages:
            if candidate.reason is None:
                seed = derive_seed(settings.seed, digest, task.round, stage.__name__, turn)
                seen = Turn(scene, turn, Random(seed), lambda question: bool(objection(question)))
                try:
                    with metered(tokens[stage.__name__]):
                        candidate = await stage(candidate, seen)
                except Unusable as error:
                    candidate = candidate.rejected(error.reason).noted(reply=error.text)
        return candidate

    drafting = [steps.propose, *[steps.rewrite] * settings.rewrite]
    judging = [steps.check if settings.filter else steps.answer]
    done: list[Candidate] = []
    most = task.quota * settings.tries
    # Never more candidates in hand than places left, so no work is spent past the quota.
    while room := min(task.quota - sum(c.reason is None for c in done), most - len(done)):
        turns = range(len(done), len(done) + room)
        drafts = await asyncio.gather(*(through(drafting, turn, Candidate("")) for turn in turns))
        fresh = zip(turns, map(unless_tried, drafts), strict=True)
        done += map(unless_known, await asyncio.gather(*(through(judging, *i) for i in fresh)))
    return Findings(scene, done, dict(tokens))
