"""What colour a thing is. The way is empty, or "red", or "red or white"."""

from dataclasses import replace

from askance.english.colours import COLOURS, alike, colour_named
from askance.facts.records import Thing
from askance.programs.picking import Picker
from askance.programs.scene import FALSE_PREMISE, NoAnswer, Scene
from askance.programs.skills.skill import Answers, Form, Skill, either
from askance.programs.steps import Program


class Attribute(Skill):
    telling = ("colour",)
    forms = (
        Form(
            "",
            ("What color is {a}?", "What is the color of {a}?", "Which color is {a}?"),
            (
                "(what|which) color does {a} have",
                "(what is the (main|dominant)|(name|tell me) the) color of {a}",
            ),
        ),
        Form(
            "{x}", ("Is {a} {x}?", "Is {a} {x} in color?", "Is the color of {a} {x}?"), weight=0.4
        ),
        Form(
            "{x} or {y}",
            (
                "Is {a} {x} or {y}?",
                "What color is {a}, {x} or {y}?",
                "Which color is {a}: {x} or {y}?",
            ),
            ("what is the color of {a} {x} or {y}",),
            weight=2,
        ),
    )

    def form(self, program: Program) -> Form | None:
        colours = [colour_named(text) for text in _options(program)]
        sound = all(colours) and len(set(colours)) == len(colours) < 3
        return self.forms[len(colours)] if sound and len(program.things) == 1 else None

    def answer(self, program: Program, scene: Scene) -> Answers:
        thing = scene.one(program.things[0])
        own, options = scene.colour(thing), tuple(_options(program))
        if not options:
            seen = [other.colour for other in (*_rivals(program, scene), *scene.facts.things)]
            wrong = (c for c in dict.fromkeys((*seen, *COLOURS)) if c and not alike(c, own))
            return (own, *wrong)[:4]
        fits = [scene.has_colour(thing, colour) for colour in options]
        if len(options) == 1:
            return either(fits[0])
        if not any(fits):
            raise NoAnswer(FALSE_PREMISE)
        return either(fits[0], options)

    def finish(self, program: Program, picker: Picker) -> Program:
        scene = Scene(picker.facts)
        own = scene.colour(scene.one(program.things[0]))
        rivals = _rivals(program, scene) or picker.facts.things
        others = [t.colour for t in rivals if t.colour and not alike(t.colour, own)]
        if not others:
            return replace(program, way="")
        pair = (own, picker.pick(others))
        if program.way == "{x}":
            return replace(program, way=picker.random.choice(pair))
        named = program.way or program.is_chain
        return replace(program, way=" or ".join(sorted(pair)) if named else "")


def _options(program: Program) -> list[str]:
    return program.way.split(" or ") if program.way else []


def _rivals(program: Program, scene: Scene) -> list[Thing]:
    return scene.narrowed.get(program.things[0], ([], []))[0]
