"""The stages with measurements in place of the model's opinion of itself."""

from dataclasses import replace

from askance.questions.checks import Case, difficulty, examine
from askance.questions.compose import compose
from askance.questions.look import measured_scene
from askance.questions.matching import terms
from askance.questions.probes import Probes
from askance.questions.propose import propose_freely
from askance.questions.reading import CLOSED, read
from askance.questions.records import Candidate, Context, Scene, Task, Turn
from askance.questions.replies import Unusable
from askance.questions.rewrite import rewrite_freely
from askance.questions.words import content_words, plural
from askance.seeds import derive_seed

HARD = 2.0
"""The difficulty from which a sound proposal stands without a rewrite."""
PLAN: tuple[tuple[str, ...], ...] = (
    ("order",),
    (),
    ("region",),
    (),
    ("height", "linked"),
    (),
    ("more",),
    ("presence",),
    (),
    ("count",),
    ("side", "nearer", "larger"),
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
        case = Case(self._probes, scene.medium, proposal.question)
        try:
            checked = await examine(case, proposal, self._context.settings.checks)
            if checked.reason is None:
                level = await difficulty(case)
                proposal = replace(proposal, proposal_answer=(await case.answer()).answer)
        except Unusable:
            pass
        if level >= HARD and not turn.is_repeat(proposal.question):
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
        subjects = [
            name if name in scene.places else plural(name) for name in (*about, *scene.things)
        ]
        question = await rewrite_freely(
            proposal.question, self._task.view, subjects, self._context, turn
        )
        return replace(proposal, question=question)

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

    def fact(self, candidate: Candidate) -> object:
        """Equal for paraphrases: "What is the girl sitting on?" and "... the woman sitting on?"."""
        reading = read(candidate.question)
        if reading.kind in CLOSED:
            return reading.kind, frozenset(reading.things)
        return " ".join(terms(candidate.answer)) if reading.form == "open" else None
