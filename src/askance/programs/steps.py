"""A program is a skill, applied to things. Each step narrows the set that another gives it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field, TypeAdapter

type Direction = Literal["left", "right", "top", "bottom"]
type Way = Literal["left", "right", "top", "bottom", "large", "small"]


@dataclass(frozen=True)
class Find:
    """Everything of one name, which is in the singular."""

    name: str
    step: Literal["find"] = "find"


@dataclass(frozen=True)
class Among:
    """Two or three candidates, for another step to choose from."""

    things: Annotated[tuple["Step", ...], Field(min_length=2, max_length=3)]
    step: Literal["among"] = "among"


@dataclass(frozen=True)
class Beside:
    """The thing, of whatever name, that is next to the anchor on that side."""

    way: Direction
    anchor: "Step"
    step: Literal["beside"] = "beside"


@dataclass(frozen=True)
class Coloured:
    of: "Step"
    colour: str
    step: Literal["coloured"] = "coloured"


@dataclass(frozen=True)
class Related:
    """Those that lie that way from the anchor or, without one, in that half of the picture."""

    of: "Step"
    way: Direction
    anchor: "Step | None" = None
    step: Literal["related"] = "related"


@dataclass(frozen=True)
class InRow:
    """Those in one row of a shelf: 1 is the top row, 2 is the next, and -1 is the bottom row."""

    of: "Step"
    row: int
    step: Literal["in_row"] = "in_row"


@dataclass(frozen=True)
class Ranked:
    """The one that is furthest that way, or the nth from that end."""

    of: "Step"
    way: Way
    nth: int = 1
    step: Literal["ranked"] = "ranked"


@dataclass(frozen=True)
class Nearest:
    """The one that is closest to the anchor in the picture."""

    of: "Step"
    anchor: "Step"
    step: Literal["nearest"] = "nearest"


Narrowing = Coloured | Related | InRow | Ranked | Nearest
Source = Find | Among | Beside
Step = Source | Narrowing


def walk(*steps: Step) -> Iterator[Step]:
    for step in steps:
        yield step
        if isinstance(step, Among):
            yield from walk(*step.things)
        elif isinstance(step, Narrowing):
            yield from walk(step.of)
        if isinstance(step, Related | Nearest | Beside) and step.anchor:
            yield from walk(step.anchor)


def source(step: Step) -> Source:
    return step if isinstance(step, Source) else source(step.of)


@dataclass(frozen=True)
class Program:
    """A question. `way` says which of the skill's forms it has."""

    skill: str
    things: tuple[Step, ...]
    way: str = ""

    @property
    def names(self) -> set[str]:
        return {step.name for step in walk(*self.things) if isinstance(step, Find)}

    @property
    def is_chain(self) -> bool:
        return any(not isinstance(thing, Find | Among) for thing in self.things)

    @property
    def is_open(self) -> bool:
        """Whether it is about a thing that it does not name, and so needs the whole scene."""
        return any(isinstance(step, Beside) for step in walk(*self.things))


PROGRAM = TypeAdapter(Program)
