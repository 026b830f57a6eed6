"""What stands next to a thing, on one side of it."""

from askance.programs.picking import NothingToPick, Picker
from askance.programs.scene import FALSE_PREMISE, NoAnswer, Scene
from askance.programs.skills.skill import Answers, Form, Skill, name_of, option
from askance.programs.steps import Beside, Find, Program, Step


class Neighbour(Skill):
    first_option = 1
    forms = (
        Form(
            "",
            (
                "Which is {a:where} in the picture: {b:an} or {c:an}?",
                "In the picture, what is {a:where}: {b:an} or {c:an}?",
                "Which of these stands {a:where} in the picture: {b:an} or {c:an}?",
            ),
            naming=True,
        ),
        # Without options, something that has no box is too often as good an answer.
        Form(
            "",
            ("What is {a:where} in the picture?",),
            ("(which is|name the (object|thing|item)) {a:where}",),
            weight=0,
        ),
    )

    def form(self, program: Program) -> Form | None:
        kinds = list(map(type, program.things))
        return super().form(program) if kinds in ([Beside], [Beside, Find, Find]) else None

    def answer(self, program: Program, scene: Scene) -> Answers:
        beside, *offered = program.things
        name = scene.one(beside).name
        if not offered:
            return tuple(dict.fromkeys((name, *(thing.name for thing in scene.facts.things))))[:4]
        if name not in (names := list(map(name_of, offered))):
            raise NoAnswer(FALSE_PREMISE)
        return option(offered, names.index(name))

    def things(self, picker: Picker, form: Form) -> tuple[Step, ...]:
        beside = picker.beside()
        if (name := Scene(picker.facts).one(beside).name) in picker.taken:
            raise NothingToPick  # Anyone would guess that a bottle stands next to a bottle.
        other = picker.group([g for g in picker.facts.groups if g.things and g.name != name])
        return beside, *picker.random.sample([Find(name), Find(other.name)], 2)
