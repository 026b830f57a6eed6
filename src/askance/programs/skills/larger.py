"""Which thing takes up more of the picture."""

from askance.programs import geometry
from askance.programs.phrases import MORE, MOST
from askance.programs.scene import Scene
from askance.programs.skills.skill import Answers, Form, Skill, either, option
from askance.programs.steps import Program


def _forms(way: str, amount: str, utmost: str) -> tuple[Form, ...]:
    more, most = MORE[way], MOST[way]
    return (
        Form(
            way,
            (
                f"Which looks {more} in the picture, {{a}} or {{b}}?",
                f"Which takes up {amount} of the picture, {{a}} or {{b}}?",
                f"Of {{a}} and {{b}}, which appears {more} in the picture?",
            ),
            (f"(which|what) (is|appears) {more} {{a}} or {{b}}", f"is {{a}} or {{b}} {more}"),
            naming=True,
            weight=2,
        ),
        Form(
            way,
            (
                f"Which looks {most} in the picture: {{a}}, {{b}} or {{c}}?",
                f"Which takes up the {utmost} space in the picture: {{a}}, {{b}} or {{c}}?",
                f"Of {{a}}, {{b}} and {{c}}, which appears {most} in the picture?",
            ),
            (f"(which|what) is (the )?{more} {{a}} {{b}} or {{c}}",),
            naming=True,
            weight=2,
        ),
        Form(
            more,
            (
                f"Does {{a}} look {more} than {{b}} in the picture?",
                f"Does {{a}} take up {amount} of the picture than {{b}}?",
                f"In the picture, does {{a}} appear {more} than {{b}}?",
            ),
            (f"is {{a}} {more} than {{b}}",),
        ),
    )


class Larger(Skill):
    telling = geometry.SIZE
    forms = (*_forms("large", "more", "most"), *_forms("small", "less", "least"))

    def answer(self, program: Program, scene: Scene) -> Answers:
        things = scene.each(program.things)
        at = things.index(scene.ranked(things, program.way[:5]))
        return option(program.things, at) if program.way in geometry.SIZE else either(at == 0)
