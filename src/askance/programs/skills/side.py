"""Which half of the picture a thing is in."""

from askance.programs import geometry
from askance.programs.scene import Scene
from askance.programs.skills.skill import Answers, Form, Skill, either
from askance.programs.steps import Program


class Side(Skill):
    telling = (*geometry.ACROSS, "near")
    forms = (
        Form(
            "",
            (
                "Is {a} on the left or the right side of the picture?",
                "Is {a} in the left or the right half of the picture?",
                "On which side of the picture is {a}, left or right?",
            ),
            (
                "(on )?(which|what) (side|half) is {a} (on|in)?( ?left-or-right)?",
                "where is {a} left-or-right",
            ),
            weight=6,
        ),
        *(
            Form(
                way,
                (
                    f"Is {{a}} on the {way} side of the picture?",
                    f"Is {{a}} in the {way} half of the picture?",
                    f"Does {{a}} appear on the {way} side of the picture?",
                ),
            )
            for way in geometry.ACROSS
        ),
    )

    def answer(self, program: Program, scene: Scene) -> Answers:
        lies = scene.lies(scene.one(program.things[0]), program.way or "left")
        return either(lies) if program.way else either(lies, geometry.ACROSS)
