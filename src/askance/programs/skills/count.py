"""How many there are, perhaps under a condition."""

from askance.programs.picking import NothingToPick, Picker
from askance.programs.scene import Scene
from askance.programs.skills.skill import Answers, Form, Skill, name_of
from askance.programs.steps import Find, Program, Step
from askance.seeds import derive_seed

_MOST = 15
"""Counting further is only tedious."""


class Count(Skill):
    of_sets = True
    forms = (
        Form(
            "",
            (
                "How many {a:are} in the picture?",
                "In the picture, how many {a:are}?",
                "What is the number of {a:s} in the picture?",
                "Count the {a:s} in the picture.",
            ),
            ("(what is the )?(total )?(number|count) of {a:s}", "count the number of {a:s}"),
        ),
    )

    def answer(self, program: Program, scene: Scene) -> Answers:
        step = program.things[0]
        count = scene.count(step, name_of(step))
        # The count without the condition is the likeliest mistake.
        near = (count, scene.group(name_of(step)).count or 0, count + 1, count - 1, count + 2)
        return tuple(str(each) for each in dict.fromkeys(near) if each >= 0)[:4]

    def things(self, picker: Picker, form: Form) -> tuple[Step, ...]:
        several = [group for group in picker.facts.groups if (group.count or 0) > 1]
        group = picker.group(several)
        many = (group.count or 0) > _MOST
        if many or picker.chain or (group.things[1:] and picker.random.random() < 0.7):
            if not group.things[1:]:
                raise NothingToPick
            return (picker.condition(Find(group.name)),)
        return (Find(group.name),)

    def finish(self, program: Program, picker: Picker) -> Program:
        count = int(self.answer(program, Scene(picker.facts))[0])
        # Most conditions fit nothing. No random draw thins those, since it would be tried again.
        spare = not count and derive_seed(repr(program), repr(picker.facts.things[:1])) % 4
        if count > _MOST or spare:
            raise NothingToPick
        return program
