"""What was measured in one image. A margin of 1 is enough to ask about, and more is surer."""

from dataclasses import dataclass, replace
from typing import Literal, Self

from askance.images.views import Box, flipped, middle

Medium = Literal["photo", "chart", "document", "screenshot"]
SURE = 9.0
"""The margin of what the user has labelled."""


@dataclass(frozen=True)
class Thing:
    """One instance, with its place."""

    name: str
    box: Box
    margin: float
    """That it is there, at that place, and that its group has no instance without a place."""
    instrument: str
    sized: bool = False
    """Whether the box is its outline. Otherwise it is only the region in which it lies."""
    colour: str = ""
    colour_margin: float = 0.0

    @property
    def centre(self) -> tuple[float, float]:
        return middle(self.box)


@dataclass(frozen=True)
class Group:
    """All that is known under one name, which is in the singular."""

    name: str
    there: float
    """A margin: positive if there is one, and negative if there is none."""
    instrument: str
    count: int | None = None
    count_margin: float = 0.0
    things: tuple[Thing, ...] = ()
    """Every instance, from left to right, or none if they could not all be placed."""


@dataclass(frozen=True)
class Facts:
    groups: tuple[Group, ...] = ()
    aspect: float = 1.0
    """The image's width over its height, for distances."""

    @property
    def things(self) -> list[Thing]:
        return [thing for group in self.groups for thing in group.things]

    def group(self, name: str) -> Group | None:
        return next((group for group in self.groups if group.name == name), None)

    def mirror(self) -> Self:
        def turned(thing: Thing) -> Thing:
            return replace(thing, box=flipped(thing.box))

        groups = (replace(g, things=tuple(map(turned, g.things[::-1]))) for g in self.groups)
        return replace(self, groups=tuple(groups))
