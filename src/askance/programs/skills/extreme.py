"""Which of several things is furthest in one direction."""

from askance.programs import geometry
from askance.programs.phrases import MORE, MOST
from askance.programs.scene import Scene
from askance.programs.skills.skill import Answers, Form, Skill, option
from askance.programs.steps import Program


def _forms(way: str) -> tuple[Form, Form]:
    more = MORE[way]
    most = f"furthest to the {way}" if way in geometry.ACROSS else MOST[way]
    named = f"(which|what) is (the )?({more}|{MOST[way]}|on-{way})"
    return (
        Form(
            way,
            (
                f"Which is {more} in the picture, {{a}} or {{b}}?",
                f"In the picture, which appears {more}, {{a}} or {{b}}?",
                f"Of {{a}} and {{b}}, which is {more} in the picture?",
            ),
            (f"{named} {{a}} or {{b}}", f"is {{a}} or {{b}} {more}"),
            naming=True,
        ),
        Form(
            way,
            (
                f"Which is {most} in the picture: {{a}}, {{b}} or {{c}}?",
                f"In the picture, which appears {most}: {{a}}, {{b}} or {{c}}?",
                f"Of {{a}}, {{b}} and {{c}}, which is {most} in the picture?",
            ),
            (f"{named} {{a}} {{b}} or {{c}}",),
            naming=True,
            weight=4,
        ),
    )


class Extreme(Skill):
    forms = tuple(form for way in (*geometry.ACROSS, *geometry.UPRIGHT) for form in _forms(way))

    def answer(self, program: Program, scene: Scene) -> Answers:
        things = scene.each(program.things)
        return option(program.things, things.index(scene.ranked(things, program.way)))
