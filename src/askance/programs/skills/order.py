"""Whether one thing is left or right of another, as the viewer sees them."""

from askance.programs import geometry
from askance.programs.scene import Scene
from askance.programs.skills.skill import Answers, Form, Skill, either
from askance.programs.steps import Program


class Order(Skill):
    telling = geometry.ACROSS
    forms = (
        Form(
            "",
            (
                "In the picture, is {a} to the left or to the right of {b}?",
                "Is {a} left or right of {b} in the picture?",
                "Does {a} appear to the left or to the right of {b} in the picture?",
                "Relative to {b}, is {a} on the left or the right in the picture?",
            ),
            (
                "(on )?(which|what) side of {b} is {a} (on)?( ?left-or-right)?",
                "(compared (to|with)|with respect to) {b} is {a} left-or-right",
                "is {a} left-or-right (relative|compared) to {b}",
                "where is {a} (relative|in relation) to {b} left-or-right",
            ),
            weight=6,
        ),
        *(
            Form(
                way,
                (
                    f"Is {{a}} to the {way} of {{b}} in the picture?",
                    f"In the picture, is {{a}} further {way} than {{b}}?",
                    f"Does {{a}} appear to the {way} of {{b}} in the picture?",
                ),
                (f"(relative to|compared (to|with)) {{b}} is {{a}} on-{way}",),
            )
            for way in geometry.ACROSS
        ),
    )

    def answer(self, program: Program, scene: Scene) -> Answers:
        thing, other = scene.each(program.things)
        lies = scene.lies(thing, program.way or "left", other)
        return either(lies) if program.way else either(lies, geometry.ACROSS)
