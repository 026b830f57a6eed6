"""What stands next to a thing, on one side of it."""

from askance.programs.picking import NothingToPick, Picker
from askance.programs.scene import Scene
from askance.programs.skills.skill import Answers, Form, Skill
from askance.programs.steps import Beside, Program, Step


class Neighbour(Skill):
    forms = (
        Form(
            "",
            (
                "What is {a:where} in the picture?",
                "In the picture, which object is {a:where}?",
                "Name the object {a:where} in the picture.",
            ),
        ),
    )

    def form(self, program: Program) -> Form | None:
        beside = all(isinstance(thing, Beside) for thing in program.things)
        return super().form(program) if beside else None

    def answer(self, program: Program, scene: Scene) -> Answers:
        name = scene.one(program.things[0]).name
        others = (thing.name for thing in scene.facts.things if thing.name not in program.names)
        return tuple(dict.fromkeys((name, *others, *sorted(program.names))))[:4]

    def things(self, picker: Picker, form: Form) -> tuple[Step, ...]:
        return (picker.beside(),)

    def finish(self, program: Program, picker: Picker) -> Program:
        if self.answer(program, Scene(picker.facts))[0] in program.names:
            raise NothingToPick  # Anyone would guess that a bottle stands next to a bottle.
        return program
