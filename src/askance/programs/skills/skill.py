"""What every skill has."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

from askance.programs.phrases import label
from askance.programs.picking import Picker
from askance.programs.scene import Scene
from askance.programs.steps import Find, Program, Step, walk

SLOT = re.compile(r"\{([a-dxy])(?::(\w+))?\}")
"""`{a}` to `{d}` are the things, in a style of `phrase`. `{x}` and `{y}` are colours."""
type Answers = tuple[str, ...]
"""The right answer, and then wrong ones."""


@dataclass(frozen=True)
class Form:
    """One shape of question. All its wordings have the same answer."""

    way: str
    wordings: tuple[str, ...]
    heard: tuple[str, ...] = ()
    """Other ways to put it: regular expressions, with slots, over what `parsing` makes of text."""
    naming: bool = False
    """Whether the answer is one of the things."""
    weight: float = 1.0
    """How often it is drawn. One that is too easy is only read."""

    @property
    def size(self) -> int:
        return sum(letter in "abcd" for letter, _ in SLOT.findall(self.wordings[0]))


class Skill(ABC):
    forms: tuple[Form, ...]
    telling: tuple[str, ...] = ()
    """What a description must not use, because it would hint at the answer."""
    of_sets = False
    """Whether its things are sets, which may be empty, and not single things."""
    first_option = 0

    @abstractmethod
    def answer(self, program: Program, scene: Scene) -> Answers: ...

    def form(self, program: Program) -> Form | None:
        wanted = program.way, len(program.things)
        return next((form for form in self.forms if (form.way, form.size) == wanted), None)

    def things(self, picker: Picker, form: Form) -> tuple[Step, ...]:
        return picker.things(form.size, among=not form.naming)

    def option(self, picker: Picker) -> Step:
        """One more option, for a form that names its answer."""
        return picker.single()

    def finish(self, program: Program, picker: Picker) -> Program:
        """Fills in what depends on the things that were picked."""
        return program


def either(first: bool, options: Answers = ("yes", "no")) -> Answers:
    return options if first else options[::-1]


def option(steps: Sequence[Step], at: int, style: str = "") -> Answers:
    labels = [label(step, style) for step in steps]
    return labels.pop(at), *labels


def name_of(step: Step) -> str:
    """The name of the things in a set."""
    return next(each.name for each in walk(step) if isinstance(each, Find))
