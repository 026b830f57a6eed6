"""The method for one image: look; then propose, rewrite, answer and check, up to the quota."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable
from random import Random

from askance.engines.base import metered
from askance.engines.replies import Unusable
from askance.english.words import normal
from askance.recipes.recipe import recipe_of
from askance.recipes.records import Candidate, Context, Findings, Scene, Task, Turn
from askance.recipes.select import COMMON, REPEAT, balanced, distinct
from askance.results import Tokens
from askance.seeds import derive_seed

Stage = Callable[[Candidate, Turn], Awaitable[Candidate]]


async def ask_about(task: Task, context: Context) -> Findings:
    settings, digest = context.settings, task.view.digest
    stages = recipe_of(settings).stages(task, context)
    tokens: dict[str, Tokens] = defaultdict(Tokens)
    try:
        with metered(tokens["look"]):
            await stages.look(derive_seed(settings.seed, digest, "look"))
    except Unusable as error:
        failed = Candidate("", reason=error.reason, notes={"reply": error.text})
        return Findings(Scene(), [failed], dict(tokens))
    tried, done = {normal(kept.question) for kept in task.earlier}, list[Candidate]()

    async def attempt(stage: Stage, number: int, candidate: Candidate) -> Candidate:
        seed = derive_seed(settings.seed, digest, task.round, stage.__name__, number)
        try:
            with metered(tokens[stage.__name__]):
                turn = Turn(number, Random(seed), refused)
                return candidate if candidate.reason else await stage(candidate, turn)
        except Unusable as error:
            return candidate.rejected(error.reason).noted(reply=error.text)

    async def through(stage: Stage, batch: list[Candidate]) -> list[Candidate]:
        return await asyncio.gather(*(attempt(stage, *one) for one in enumerate(batch, len(done))))

    def unless_tried(candidate: Candidate) -> Candidate:
        text = normal(candidate.question)
        reason = REPEAT if text and text in tried else COMMON if text in context.common else None
        tried.add(text)
        return candidate.rejected(reason) if reason and not candidate.reason else candidate

    most = task.quota * settings.tries
    # Never more candidates in hand than places left, so no work is spent past the quota.
    while room := min(task.quota - sum(c.reason is None for c in done), most - len(done)):
        refused = tried | context.common
        batch = await through(stages.propose, [Candidate("")] * room)
        if settings.rewrite:
            batch = await through(stages.rewrite, batch)
        batch = list(map(unless_tried, batch))
        batch = await through(stages.check if settings.filter else stages.answer, batch)
        batch = distinct(batch, (*task.earlier, *done))
        done += balanced(batch, done) if settings.filter and "blind" in settings.checks else batch
        if stages.exhausted:
            break
    return Findings(stages.scene, done, dict(tokens))
