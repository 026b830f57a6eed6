"""Whether a thing is higher in the picture than another, or than the middle."""

from askance.programs import geometry
from askance.programs.phrases import MORE, RELATIONS
from askance.programs.scene import Scene
from askance.programs.skills.skill import Answers, Form, Skill, either
from askance.programs.steps import Program

_OPTIONS = {"": ("above", "below"), "higher": ("higher", "lower"), "half": geometry.UPRIGHT}


class Height(Skill):
    telling = geometry.UPRIGHT
    forms = (
        Form(
            "",
            (
                "In the picture, is {a} above or below {b}?",
                "Is {a} above or below {b} in the picture?",
                "Does {a} appear above or below {b} in the picture?",
            ),
            ("(relative to|compared (to|with)) {b} is {a} above or below",),
            weight=2,
        ),
        Form(
            "higher",
            (
                "In the picture, is {a} higher or lower than {b}?",
                "Is {a} higher or lower in the picture than {b}?",
                "Does {a} appear higher or lower in the picture than {b}?",
            ),
            weight=4,
        ),
        Form(
            "half",
            (
                "Is {a} in the top or the bottom half of the picture?",
                "Does {a} appear in the top or the bottom half of the picture?",
                "Which half of the picture is {a} in, top or bottom?",
            ),
            weight=0,
        ),
        *(
            Form(
                way,
                (
                    f"Is {{a}} {MORE[way]} in the picture than {{b}}?",
                    f"In the picture, is {{a}} {MORE[way]} than {{b}}?",
                    f"Does {{a}} appear {MORE[way]} in the picture than {{b}}?",
                ),
                (f"is {{a}} {RELATIONS[way]} {{b}}",),
            )
            for way in geometry.UPRIGHT
        ),
        *(
            Form(
                way,
                (
                    f"Is {{a}} in the {way} half of the picture?",
                    f"Does {{a}} appear in the {way} half of the picture?",
                    f"Does {{a}} lie in the {way} half of the picture?",
                ),
                weight=0,
            )
            for way in geometry.UPRIGHT
        ),
    )

    def answer(self, program: Program, scene: Scene) -> Answers:
        thing, *other = scene.each(program.things)
        if program.way in _OPTIONS:
            return either(scene.lies(thing, "top", *other), _OPTIONS[program.way])
        return either(scene.lies(thing, program.way, *other))
