"""Which thing is closest to the first one, by distance in the picture."""

from askance.programs.scene import Scene
from askance.programs.skills.skill import Answers, Form, Skill, either, option
from askance.programs.steps import Program


class Closest(Skill):
    telling = ("near",)
    first_option = 1
    forms = (
        Form(
            "",
            (
                "In the picture, which is closer to {a}: {b} or {c}?",
                "Which appears nearer to {a} in the picture: {b} or {c}?",
                "In the picture, is {a} closer to {b} or to {c}?",
            ),
            (
                "is {a} closer to {b} or {c}",
                "is {b} or {c} closer to {a}",
                "what is closer to {a} {b} or {c}",
            ),
            naming=True,
            weight=3,
        ),
        Form(
            "",
            (
                "In the picture, which is closest to {a}: {b}, {c} or {d}?",
                "Which appears nearest to {a} in the picture: {b}, {c} or {d}?",
                "Of {b}, {c} and {d}, which is closest to {a} in the picture?",
            ),
            naming=True,
            weight=2,
        ),
        Form(
            "closer",
            (
                "In the picture, is {a} closer to {b} than to {c}?",
                "Does {a} appear nearer to {b} than to {c} in the picture?",
                "Is {a} closer in the picture to {b} than it is to {c}?",
            ),
            ("is {b} closer to {a} than {c} is",),
        ),
    )

    def answer(self, program: Program, scene: Scene) -> Answers:
        anchor, *things = scene.each(program.things)
        at = things.index(scene.nearest(things, anchor))
        return either(at == 0) if program.way else option(program.things[1:], at)
