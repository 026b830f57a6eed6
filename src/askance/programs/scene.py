"""Follows steps to the things they mean, and notes each fact and close call on the way."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from askance.english.colours import alike, colour_named
from askance.facts.records import SURE, Facts, Group, Thing
from askance.programs import geometry
from askance.programs.steps import (
    Among,
    Beside,
    Coloured,
    Find,
    InRow,
    Narrowing,
    Nearest,
    Ranked,
    Related,
    Step,
    source,
)

FALSE_PREMISE = "false premise"
AMBIGUOUS = "more than one such thing"
NOT_MEASURED = "not measured"
TOO_CLOSE = "too close to call"
NOT_NEEDED = "a step is not needed"
NO_PROGRAM = "no such program"
TIE = 0.3
"""A call with less margin has no answer, even for a caller with a low bar."""


class NoAnswer(Exception):
    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


@dataclass
class Scene:
    facts: Facts
    supposed: dict[Step, list[Thing]] = field(default_factory=dict)
    """What some steps are to give instead, to see whether the answer depends on them."""
    margin: float = SURE
    used: set[str] = field(default_factory=set)
    idle: set[str] = field(default_factory=set)
    """Facts that were used, but could not change the answer alone."""
    evidence: list[Thing] = field(default_factory=list)
    narrowed: dict[Step, tuple[list[Thing], list[Thing]]] = field(default_factory=dict)
    """What each step was given, and what it kept."""
    singles: set[Step] = field(default_factory=set)
    labels: dict[Thing, str] = field(default_factory=dict)

    def note(self, fact: str, margin: float) -> None:
        self.used.add(fact)
        self.margin = min(self.margin, margin)

    def call(self, margin: float) -> bool:
        if abs(margin) < TIE:
            raise NoAnswer(TOO_CLOSE)
        self.margin = min(self.margin, abs(margin))
        return margin > 0

    def group(self, name: str) -> Group:
        if (group := self.facts.group(name)) is None:
            raise NoAnswer(NOT_MEASURED)
        return group

    def there(self, name: str) -> bool:
        if not (margin := self.group(name).there):
            raise NoAnswer(NOT_MEASURED)
        self.note(f"presence of {name}", abs(margin))
        return margin > 0

    def total(self, name: str, placed: bool = False) -> int:
        group = self.group(name)
        if not group.count or (placed and group.count != len(group.things)):
            raise NoAnswer(NOT_MEASURED)
        self.note(f"count of {name}", min(group.there, group.count_margin))
        return group.count

    def place(self, thing: Thing, way: str = "") -> Thing:
        if way in geometry.SIZE and not thing.sized:
            raise NoAnswer(NOT_MEASURED)
        self.note(f"place of {self.labels[thing]}", thing.margin)
        return thing

    def colour(self, thing: Thing) -> str:
        if not thing.colour:
            raise NoAnswer(NOT_MEASURED)
        self.note(f"colour of {self.labels[thing]}", thing.colour_margin)
        return colour_named(thing.colour) or thing.colour

    def has_colour(self, thing: Thing, colour: str) -> bool:
        own, colour = self.colour(thing), colour_named(colour) or colour
        if own != colour and alike(own, colour):
            raise NoAnswer(TOO_CLOSE)
        return own == colour

    def lies(self, thing: Thing, way: str, other: Thing | None = None) -> bool:
        other = self.place(other, way) if other else geometry.MIDDLE
        return self.call(geometry.lead(self.place(thing, way), other, way))

    def ranked(self, things: Sequence[Thing], way: str, nth: int = 1) -> Thing:
        ordered = sorted(things, key=lambda t: -geometry.position(self.place(t, way), way))
        if nth > len(ordered):
            raise NoAnswer(FALSE_PREMISE)
        chosen = ordered.pop(nth - 1)
        for other in ordered:
            self.call(geometry.lead(chosen, other, way))
        return chosen

    def nearest(self, things: Sequence[Thing], anchor: Thing) -> Thing:
        aspect = self.facts.aspect
        self.place(anchor)
        chosen, *others = sorted(
            things, key=lambda thing: geometry.distances(self.place(thing), anchor, aspect)
        )
        for other in others:
            self.call(geometry.nearer(chosen, other, anchor, aspect))
        return chosen

    def each(self, steps: Sequence[Step]) -> list[Thing]:
        """The one thing that each step means. No thing is compared with itself."""
        things = [self.one(step) for step in steps]
        if len(set(things)) < len(things):
            raise NoAnswer(TOO_CLOSE)
        return things

    def one(self, step: Step) -> Thing:
        if isinstance(step, Find) and (self.group(step.name).count or 0) > 1:
            raise NoAnswer(AMBIGUOUS)
        things = self.all(step)
        if len(things) != 1:
            raise NoAnswer(AMBIGUOUS if things else FALSE_PREMISE)
        self.singles.add(step)
        self.evidence += things
        self.margin = min(self.margin, things[0].margin)
        return things[0]

    def count(self, step: Step, name: str) -> int:
        """How many the step gives of the things of that name."""
        if self.group(name).there <= 0:
            self.there(name)
            while isinstance(step, Narrowing):  # Its anchors are still premises.
                if isinstance(step, Related) and step.anchor:
                    self.one(step.anchor)
                self.narrowed[step], step = ([], []), step.of
            return 0
        if isinstance(step, Find):
            self.evidence += self.group(name).things
            return self.total(name)
        self.total(name, placed=True)
        self.evidence += (things := self.all(step))
        return len(things)

    def all(self, step: Step) -> list[Thing]:
        if isinstance(step, Among):
            return self.each(step.things)
        if isinstance(step, Find):
            return self._find(self.group(step.name))
        if isinstance(step, Beside):
            return self._beside(step)
        given = self.all(step.of)
        kept = self.supposed[step] if step in self.supposed else self._narrow(step, given)
        self.narrowed[step] = given, kept
        return kept

    def _find(self, group: Group) -> list[Thing]:
        if group.there <= 0:
            raise NoAnswer(FALSE_PREMISE)
        if not group.things or (group.count or 0) > len(group.things):
            raise NoAnswer(NOT_MEASURED)
        self.margin = min(self.margin, group.there)
        for at, thing in enumerate(group.things, 1):
            self.labels[thing] = f"{group.name} {at}" if group.things[1:] else group.name
        return list(group.things)

    def _beside(self, step: Beside) -> list[Thing]:
        anchor = self.place(self.one(step.anchor), "large")
        groups = (group for group in self.facts.groups if group.there > 0)
        others = [thing for group in groups for thing in group.things if thing != anchor]
        if not (found := geometry.neighbour(anchor, step.way, others)):
            raise NoAnswer(NOT_MEASURED)
        self._find(self.group(found.name))
        self.lies(found, step.way, anchor)
        kept = self.supposed.get(step, [found])
        self.labels.setdefault(kept[0], kept[0].name)
        self.narrowed[step] = others, kept
        return kept

    def _narrow(self, step: Narrowing, things: list[Thing]) -> list[Thing]:
        if not things:
            return []
        match step:
            case Coloured():
                return [thing for thing in things if self.has_colour(thing, step.colour)]
            case Related():
                anchor = self.one(step.anchor) if step.anchor else None
                return [t for t in things if t != anchor and self.lies(t, step.way, anchor)]
            case InRow():
                return self._row(things, step.row)
            case Ranked():
                if step.nth > 1 and isinstance(start := source(step), Find):
                    self.total(start.name, placed=True)
                return [self.ranked(things, step.way, step.nth)]
            case Nearest():
                anchor = self.one(step.anchor)
                others = [thing for thing in things if thing != anchor]
                return [self.nearest(others, anchor)] if others else []

    def _row(self, things: list[Thing], row: int) -> list[Thing]:
        # Rows are those of the whole shelf: the top row may have no red bottle.
        shelf = self._find(self.group(things[0].name))
        rows = geometry.rows([self.place(thing, "large") for thing in shelf])
        if len(rows) < max(2, abs(row)) or min(map(len, rows)) < 3:
            raise NoAnswer(TOO_CLOSE)
        for upper, lower in pairwise(rows):
            self.lies(upper[-1], "top", lower[0])
        members = set(rows[row - (row > 0)])
        # Other goods may stand in a row of their own, above or below all of these.
        first, last = rows[0][0], rows[-1][-1]
        way, end = ("top", first) if row > 0 else ("bottom", last)
        beyond = [t for t in self.facts.things if t.sized and geometry.lead(t, end, way) >= 1]
        if len(beyond) >= 3:
            raise NoAnswer(TOO_CLOSE)
        return [thing for thing in things if thing in members]
