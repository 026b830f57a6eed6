"""The answer of a program, computed from facts."""

from dataclasses import dataclass

from askance.english.colours import colour_named
from askance.facts.records import Facts
from askance.images.views import Box
from askance.programs.geometry import AXES, SIZE
from askance.programs.scene import NO_PROGRAM, NOT_NEEDED, TOO_CLOSE, NoAnswer, Scene
from askance.programs.skills import SKILLS
from askance.programs.steps import (
    Among,
    Beside,
    Coloured,
    Find,
    InRow,
    Nearest,
    Program,
    Ranked,
    Related,
    Step,
    source,
    walk,
)

__all__ = ["NoAnswer", "Result", "evaluate", "well_typed"]
_MOST_RIVALS = 12


@dataclass(frozen=True)
class Result:
    answer: str
    margin: float
    """That of the weakest fact or of the closest call. 1 is enough."""
    facts: frozenset[str]
    depth: int
    """How many of the facts could change the answer, each alone."""
    evidence: tuple[Box, ...]
    wrong: tuple[str, ...]


def evaluate(program: Program, facts: Facts, strict: bool = True) -> Result:
    """With `strict`, a program has no answer unless it needs every step."""
    if not well_typed(program):
        raise NoAnswer(NO_PROGRAM)
    scene = Scene(facts)
    answer, *wrong = SKILLS[program.skill].answer(program, scene)
    if strict and not all(_needed(step, program, scene, answer) for step in scene.narrowed):
        raise NoAnswer(NOT_NEEDED)
    boxes = tuple(dict.fromkeys(thing.box for thing in scene.evidence))
    depth = max(1, len(scene.used - scene.idle))
    return Result(answer, scene.margin, frozenset(scene.used), depth, boxes, tuple(wrong))


def well_typed(program: Program) -> bool:
    skill = SKILLS.get(program.skill)
    if not skill or not skill.form(program):
        return False
    steps = list(walk(*program.things))
    if skill.of_sets and any(
        isinstance(thing, Ranked | Nearest) or not isinstance(source(thing), Find)
        for thing in program.things
    ):
        return False
    return sum(isinstance(step, Among) for step in steps) <= 1 and all(map(_sound, steps))


def _sound(step: Step) -> bool:
    match step:
        case Find():
            return bool(step.name.strip())
        case Among():
            return 2 <= len(step.things) <= 3
        case Beside():
            return step.way in AXES and step.way not in SIZE
        case Coloured() if not colour_named(step.colour):
            return False
        case Ranked() if step.way not in AXES or step.nth < 1:
            return False
        case Related() if step.way not in AXES or step.way in SIZE:
            return False
        case InRow() if not step.row or isinstance(source(step), Among):
            return False
    return not isinstance(step.of, Ranked | Nearest | Beside)


def _needed(step: Step, program: Program, scene: Scene, answer: str) -> bool:
    skill = SKILLS[program.skill]
    given, kept = scene.narrowed[step]
    rivals = [thing for thing in given if thing not in kept]
    if not rivals or (skill.of_sets and step in program.things):
        return bool(rivals)
    single = step in scene.singles
    stride = 1 + len(rivals) // _MOST_RIVALS
    for instead in [[rival] for rival in rivals[::stride]] if single else [given]:
        try:
            if skill.answer(program, Scene(scene.facts, {step: instead}))[0] != answer:
                return True
        except NoAnswer as refusal:
            # A rival of unknown colour is still a rival. One that nearly ties is not.
            if not single or refusal.reason != TOO_CLOSE:
                return True
    return False
