"""Whether two things have one colour."""

from askance.programs.scene import Scene
from askance.programs.skills.skill import Answers, Form, Skill, either
from askance.programs.steps import Program


class Same(Skill):
    telling = ("colour",)
    forms = (
        Form(
            "",
            (
                "Is {a} the same color as {b}?",
                "Does {a} have the same color as {b}?",
                "Does {a} match {b} in color?",
            ),
            ("(is|do) {a} and {b} (have |of )?the same color",),
        ),
        Form(
            "which",
            (
                "Are {a} and {b} the same color or different colors?",
                "Is the color of {a} the same as that of {b}, or different?",
                "Do {a} and {b} have the same color or different colors?",
            ),
        ),
    )

    def answer(self, program: Program, scene: Scene) -> Answers:
        thing, other = scene.each(program.things)
        same = scene.has_colour(thing, scene.colour(other))
        return either(same, ("same", "different")) if program.way else either(same)
