"""The stages with measurements in place of the model's opinion of itself."""

import asyncio
from dataclasses import replace

from askance.questions.answer import SEVERAL
from askance.questions.checks import SURELY_ONCE, Case, difficulty, examine
from askance.questions.compose import compose
from askance.questions.look import measured_scene
from askance.questions.probes import Probes
from askance.questions.propose import plain_answer, propose_freely
from askance.questions.reading import CLOSED, read
from askance.questions.records import Candidate, Context, Scene, Task, Turn
from askance.questions.replies import Unusable
from askance.questions.rewrite import rewrite_freely
from askance.questions.words import content_words, plural, singular
from askance.scoring.score import canonical
from askance.seeds import derive_seed

HARD = 2.0
"""The difficulty from which a sound proposal stands without a rewrite."""
PLAN: tuple[tuple[str, ...], ...] = (
    ("order",),
    (),
    ("region",),
    ("presence",),
    (),
    ("height", "linked"),
    (),
    ("more", "count"),
    ("region",),
    (),
    ("order", "nearer", "larger"),
    (),
    ("side",),
    ("region",),
    (),
    ("height", "order"),
    ("region",),
    (),
)
"""The kinds that each turn tries to compose. Without one, the model words the rewrite itself."""
STEERED_PLAN: tuple[tuple[str, ...], ...] = ((), (), (), ("count", "order"), (), ())


def _mentioned(scene: Scene, text: str) -> list[str]:
    return [thing for thing in scene.things if content_words(thing) & content_words(text)]


class GroundedSteps:
    def __init__(self, task: Task, context: Context) -> None:
        self._task = task
        self._context = context
        self._probes = Probes(task.view, context)
        # The user's examples can steer only what the model words itself.
        self._plan = STEERED_PLAN if context.examples else PLAN
        if task.quota * context.settings.tries < len(self._plan):
            # Too few turns to reach the later kinds, so each image starts somewhere else.
            start = derive_seed(task.view.digest, task.round) % len(self._plan)
            self._plan = self._plan[start:] + self._plan[:start]

    async def look(self, seed: int) -> Scene:
        return await measured_scene(self._probes, seed)

    async def propose(self, _: Candidate, turn: Turn) -> Candidate:
        proposal = await propose_freely(self._task.view, self._context, turn.random)
        return proposal.noted(worded_by="model")

    async def rewrite(self, proposal: Candidate, turn: Turn) -> Candidate:
        """A proposal that fails the checks has difficulty 0: unanswerable is not hard."""
        scene, level = turn.scene, 0.0
        if checked := await self._sound(proposal.question, scene):
            level = checked.figures["difficulty"]
            proposal = replace(proposal, proposal_answer=checked.answer)
        focused = _mentioned(scene, self._context.settings.focus or "")
        off_focus = focused and not set(focused) & set(_mentioned(scene, proposal.question))
        if level >= HARD and not (off_focus or turn.is_repeat(proposal.question)):
            return proposal
        proposal = replace(proposal, figures={"proposal_difficulty": level})

        about = focused or _mentioned(scene, proposal.question)
        if composed := await self._composed(about, focused, turn):
            return replace(proposal, question=composed, kind=read(composed).kind).noted(
                worded_by="recipe"
            )
        subjects = await self._subjects(focused or [*about, *scene.things])
        if scene.things and not subjects:
            return proposal
        drafts = await rewrite_freely(
            proposal.question, self._task.view, subjects, self._context, turn
        )
        return replace(proposal, question=await self._best(drafts, turn))

    async def _composed(self, about: list[str], focused: list[str], turn: Turn) -> str | None:
        """With a focus, only a question that names one of its things."""
        scene, dropped = turn.scene, self._context.thresholds.dropped
        kinds = self._plan[turn.number % len(self._plan)] if scene.medium == "photo" else ()
        for kind in turn.random.sample(kinds, len(kinds)) * 3:  # A draw may repeat an earlier one.
            question = (
                None
                if kind in dropped
                else await compose(kind, self._probes, scene, about, turn.random)
            )
            if question and not turn.is_repeat(question):
                on_focus = set(focused) & set(_mentioned(scene, question))
                if on_focus or not self._context.settings.focus:
                    return question
        return None

    async def _subjects(self, names: list[str]) -> list[str]:
        """Things that are there once, if any is: what is said of several may hold for only some."""
        once = list(zip(names, await asyncio.gather(*map(self._probes.once, names)), strict=True))
        single = [name for name, odds in once if odds >= SURELY_ONCE]
        return single or [plural(name) for name, odds in once if odds <= -SEVERAL]

    async def _best(self, drafts: list[str], turn: Turn) -> str:
        """The hardest sound draft. Failing that the first, for the checks to give their reason."""
        fresh = [draft for draft in drafts if not turn.is_repeat(draft)] or drafts
        if not self._context.settings.filter:
            return fresh[0]
        sound = filter(None, await asyncio.gather(*(self._sound(q, turn.scene) for q in fresh)))
        return max(
            sound, key=lambda c: c.figures["difficulty"], default=Candidate(fresh[0])
        ).question

    async def _sound(self, question: str, scene: Scene) -> Candidate | None:
        try:
            checked = await self._examined(Candidate(question), scene)
        except Unusable:
            return None
        return None if checked.reason else checked

    async def _examined(self, candidate: Candidate, scene: Scene) -> Candidate:
        case = Case(self._probes, scene.medium, candidate.question, known=scene.things)
        candidate = await examine(case, candidate, self._context.settings.checks)
        if candidate.reason:
            return candidate
        figures = candidate.figures | {"difficulty": round(await difficulty(case), 3)}
        return replace(candidate, answer=(await case.answer()).answer, figures=figures)

    async def answer(self, candidate: Candidate, turn: Turn) -> Candidate:
        case = Case(self._probes, turn.scene.medium, candidate.question)
        if not candidate.question:
            return candidate.rejected("empty reply")
        answer = await self._answerers_word(candidate.question) or (await case.answer()).answer
        return replace(candidate, answer=answer, kind=case.reading.kind)

    async def _answerers_word(self, question: str) -> str | None:
        """None where the answerer is the checker, whose careful answer is better than its word."""
        models = self._context.models
        if models.answerer is models.checker:
            return None
        return await plain_answer(models.answerer, self._task.view, question, self._context)

    async def check(self, candidate: Candidate, turn: Turn) -> Candidate:
        candidate = await self._examined(candidate, turn.scene)
        if not candidate.reason and (said := await self._answerers_word(candidate.question)):
            case = Case(self._probes, turn.scene.medium, candidate.question)
            if not case.agrees(said, candidate.answer):
                return candidate.rejected("the answerer disagrees").noted(reply=said)
        if candidate.reason or "harder" not in self._context.settings.checks:
            return candidate
        if candidate.figures["difficulty"] <= candidate.figures.get("proposal_difficulty", 0):
            return candidate.rejected("no harder than its proposal")
        return candidate

    def fact(self, candidate: Candidate) -> object:
        """Equal for paraphrases: "What is the girl sitting on?" and "... the woman sitting on?"."""
        reading = read(candidate.question)
        if reading.kind == "presence":
            return reading.kind  # One an image, or the easiest to confirm crowds out the rest.
        if reading.kind in CLOSED:
            return reading.kind, frozenset(reading.things)
        if reading.form == "open":
            return canonical(candidate.answer)
        return frozenset(singular(name).rpartition(" ")[2] for name in reading.things)
