"""The stages with measurements in place of the model's opinion of itself."""

from dataclasses import replace

from askance.questions.checks import ONCE, Case, difficulty, examine
from askance.questions.compose import compose
from askance.questions.look import measured_scene
from askance.questions.probes import Probes
from askance.questions.propose import propose_freely
from askance.questions.records import Candidate, Context, Scene, Task, Turn
from askance.questions.replies import Unusable
from askance.questions.rewrite import rewrite_freely
from askance.questions.words import content_words, plural

HARD = 2.0
"""The difficulty from which a sound proposal stands without a rewrite."""
PLAN: tuple[tuple[str, ...], ...] = (
    ("order",),
    (),
    (),
    ("height", "linked", "nearer", "larger"),
    (),
    ("presence",),
    (),
    ("count", "side"),
    (),
    (),
    ("presence",),
    (),
)
"""The kinds that each turn tries to compose. Without one, the model words the rewrite itself."""
STEERED_PLAN: tuple[tuple[str, ...], ...] = ((), (), (), ("count", "order"), (), ())


class GroundedSteps:
    def __init__(self, task: Task, context: Context) -> None:
        self._task = task
        self._context = context
        self._probes = Probes(task.view, context)
        # The user's focus and examples can steer only what the model words itself.
        self._plan = STEERED_PLAN if context.settings.focus or context.examples else PLAN

    async def look(self, seed: int) -> Scene:
        return await measured_scene(self._probes, seed)

    async def propose(self, _: Candidate, turn: Turn) -> Candidate:
        proposal = await propose_freely(self._task.view, self._context, turn.random)
        return proposal.noted(worded_by="model")

    async def rewrite(self, proposal: Candidate, turn: Turn) -> Candidate:
        """A proposal that fails the checks has difficulty 0: unanswerable is not hard."""
        scene, level = turn.scene, 0.0
        case = Case(self._probes, scene.medium, proposal.question)
        try:
            checked = await examine(case, proposal, self._context.settings.checks)
            if checked.reason is None:
                level = await difficulty(case)
                proposal = replace(proposal, proposal_answer=(await case.answer()).answer)
        except Unusable:
            pass
        if level >= HARD and not self._task.objection(checked):
            return proposal
        proposal = replace(proposal, figures={"proposal_difficulty": round(level, 3)})

        topic = content_words(f"{proposal.question} {self._context.settings.focus or ''}")
        about = [thing for thing in scene.things if content_words(thing) & topic]
        kinds = self._plan[turn.number % len(self._plan)] if scene.medium == "photo" else ()
        for kind in turn.random.sample(kinds, len(kinds)):
            if kind not in self._context.thresholds.dropped and (
                question := await compose(kind, self._probes, scene, about, turn.random)
            ):
                return replace(proposal, question=question, kind=kind).noted(worded_by="recipe")
        thing = await self._subject(scene, about, turn)
        question = await rewrite_freely(
            proposal.question, self._task.view, thing, scene.medium, self._context, turn.random
        )
        return replace(proposal, question=question)

    async def _subject(self, scene: Scene, about: list[str], turn: Turn) -> str:
        """A confirmed thing, the proposal's own more often than another; plural if several."""
        if not scene.things:
            return "image" if scene.medium == "photo" else scene.medium
        thing = turn.random.choice([*about, *about, *scene.things])
        return thing if await self._probes.once(thing) >= ONCE else plural(thing)

    async def answer(self, candidate: Candidate, turn: Turn) -> Candidate:
        case = Case(self._probes, turn.scene.medium, candidate.question)
        if not candidate.question:
            return candidate.rejected("empty reply")
        return replace(candidate, answer=(await case.answer()).answer, kind=case.reading.kind)

    async def check(self, candidate: Candidate, turn: Turn) -> Candidate:
        checks = self._context.settings.checks
        case = Case(self._probes, turn.scene.medium, candidate.question)
        candidate = await examine(case, candidate, checks)
        if candidate.reason:
            return candidate
        level = round(await difficulty(case), 3)
        candidate = replace(
            candidate,
            answer=(await case.answer()).answer,
            figures=candidate.figures | {"difficulty": level},
        )
        if "harder" in checks and level <= candidate.figures.get("proposal_difficulty", 0):
            return candidate.rejected("no harder than its proposal")
        return candidate
