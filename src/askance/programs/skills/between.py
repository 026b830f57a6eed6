"""Whether a thing lies on the line between two others."""

from askance.programs import geometry
from askance.programs.scene import Scene
from askance.programs.skills.skill import Answers, Form, Skill, either, option
from askance.programs.steps import Program


class Between(Skill):
    forms = (
        Form(
            "",
            (
                "Is {a} between {b} and {c} in the picture?",
                "In the picture, does {a} lie between {b} and {c}?",
                "Does {a} appear between {b} and {c} in the picture?",
            ),
            ("is {a} in between {b} and {c}",),
        ),
        Form(
            "which",
            (
                "Which is between the other two in the picture: {a}, {b} or {c}?",
                "Of {a}, {b} and {c}, which lies between the other two in the picture?",
                "In the picture, which appears between the other two: {a}, {b} or {c}?",
            ),
            ("which is in the middle {a} {b} or {c}",),
            naming=True,
        ),
    )

    def answer(self, program: Program, scene: Scene) -> Answers:
        a, b, c = map(scene.place, scene.each(program.things))
        turns = ((a, b, c), (b, c, a), (c, a, b))
        margins = [geometry.between(*turn, scene.facts.aspect) for turn in turns]
        if not program.way:
            return either(scene.call(margins[0]))
        scene.call(max(0.0, *margins))
        return option(program.things, margins.index(max(margins)))
