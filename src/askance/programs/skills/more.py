"""Which of two sets is the larger."""

from dataclasses import replace

from askance.programs import geometry
from askance.programs.picking import DIRECTIONS, NothingToPick, Picker
from askance.programs.scene import TOO_CLOSE, NoAnswer, Scene
from askance.programs.skills.skill import Answers, Form, Skill, either, name_of, option
from askance.programs.steps import Find, Program, Related, Step


def _forms(way: str) -> tuple[Form, Form]:
    return (
        Form(
            way,
            (
                f"Are there {way} {{a:s}} or {way} {{b:s}} in the picture?",
                f"Does the picture show {way} {{a:s}} or {{b:s}}?",
                f"Which are there {way} of, {{a:s}} or {{b:s}}?",
            ),
            naming=True,
            weight=3,
        ),
        Form(
            f"{way} than",
            (
                f"Are there {way} {{a:s}} than {{b:s}} in the picture?",
                f"Does the picture show {way} {{a:s}} than {{b:s}}?",
                f"Can you see {way} {{a:s}} than {{b:s}}?",
            ),
        ),
    )


class More(Skill):
    of_sets = True
    forms = (*_forms("more"), *_forms("fewer"))

    def answer(self, program: Program, scene: Scene) -> Answers:
        first, second = (scene.count(step, name_of(step)) for step in program.things)
        wins = first > second if program.way.startswith("more") else first < second
        if program.way.endswith("than"):
            return either(wins)
        if first == second:
            raise NoAnswer(TOO_CLOSE)
        return option(program.things, 0 if wins else 1, "s")

    def things(self, picker: Picker, form: Form) -> tuple[Step, ...]:
        counted = [group for group in picker.facts.groups if (group.count or 0) > 1]
        group = picker.group(counted)
        if not picker.chain and (len(group.things) < 3 or picker.random.random() < 0.5):
            pair = [Find(group.name), Find(picker.group(counted).name)]
            return tuple(picker.random.sample(pair, 2))
        # Both sides get a like condition: one with a condition alone is likely the smaller.
        one, other = picker.condition(Find(group.name)), picker.condition(Find(group.name))
        if isinstance(one, Related):
            way = picker.pick(
                [w for w in DIRECTIONS if w != one.way and w in geometry.AXES[one.way]]
            )
            other = replace(one, way=way)
        if one == other or one.step != other.step or len(group.things) < 3:
            raise NothingToPick
        return one, other
