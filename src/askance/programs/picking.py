"""Random steps that may fit an image. Evaluation decides whether they do."""

from collections.abc import Collection
from dataclasses import dataclass, field
from random import Random

from askance.facts.records import Facts, Group, Thing
from askance.programs.geometry import AXES, SIZE, UPRIGHT, neighbour, rows
from askance.programs.steps import (
    Among,
    Beside,
    Coloured,
    Direction,
    Find,
    InRow,
    Nearest,
    Ranked,
    Related,
    Step,
    Way,
    walk,
)

DIRECTIONS: tuple[Direction, ...] = ("left", "right", "top", "bottom")
WAYS: tuple[Way, ...] = (*DIRECTIONS, "large", "small")
FRAMES = ("picture", "image", "photo", "photograph", "scene")
"""A thing of such a name could not be told from the picture itself."""


class NothingToPick(Exception):
    pass


@dataclass
class Picker:
    """Picks the steps of one program."""

    facts: Facts
    random: Random
    about: Collection[str] = ()
    chain: bool = False
    telling: Collection[str] = ()
    """What would hint at the answer in a description: ways, "colour" or "near"."""
    taken: set[str] = field(default_factory=set)

    @property
    def _of_looks(self) -> bool:
        """Only then is a thing named by its neighbour, whose place is much the same as its own."""
        return "colour" in self.telling or SIZE[0] in self.telling

    def pick[T](self, options: list[T]) -> T:
        if not options:
            raise NothingToPick
        return self.random.choice(options)

    def group(self, groups: list[Group]) -> Group:
        groups = [group for group in groups if group.name not in (*self.taken, *FRAMES)]
        wanted = [] if self.taken & {*self.about} else [g for g in groups if g.name in self.about]
        group = self.pick(wanted or groups)
        self.taken.add(group.name)
        return group

    def single(self) -> Find:
        return Find(self.group([g for g in self.facts.groups if len(g.things) == 1]).name)

    def things(self, count: int, among: bool) -> tuple[Step, ...]:
        things: list[Step] = []
        outlined = any(thing.sized for thing in self.facts.things)
        if among and self.chain and outlined and self._of_looks and self.random.random() < 0.5:
            things.append(self.beside())
        while len(things) < count:
            group = self.group([group for group in self.facts.groups if group.things])
            several = len(group.things) > 1
            things.append(self.described(Find(group.name)) if several else Find(group.name))
            if len(group.things) > 3:
                self.taken.remove(group.name)
        self.random.shuffle(things)
        plain = all(isinstance(thing, Find) for thing in things)
        if among and plain and (self.chain or self.random.random() < 0.3):
            things[0] = self.hidden(things[0])
        return tuple(things)

    def hidden(self, thing: Step) -> Step:
        """This thing by its neighbour alone. Or else it or a rival, with both as candidates."""
        if isinstance(thing, Find) and self._of_looks and (sides := self._sides(thing.name)):
            anchor, way = self.random.choice(sides)
            self.taken.add(anchor)
            return Beside(way, Find(anchor))
        things = [thing, *(self.single() for _ in range(self.random.choice((1, 1, 1, 2))))]
        self.random.shuffle(things)
        return self.described(Among(tuple(things)))

    def beside(self) -> Beside:
        group = self.group([g for g in self.facts.groups if g.things and g.things[0].sized])
        anchor: Step = Find(group.name)
        if group.things[1:]:
            colour = self.random.choice(group.things).colour
            by_rank = Ranked(anchor, self.pick([*DIRECTIONS]), self.random.choice((1, 1, 2)))
            anchor = Coloured(anchor, colour) if colour and self.random.random() < 0.5 else by_rank
        return Beside(self.random.choice(DIRECTIONS), anchor)

    def _sides(self, name: str) -> list[tuple[str, Direction]]:
        """The single things that it is next to, and on which side of them."""
        things = self.facts.things
        singles = (g.things[0] for g in self.facts.groups if len(g.things) == 1)
        return [
            (anchor.name, way)
            for anchor in singles
            if anchor.sized and anchor.name not in (*self.taken, *FRAMES)
            for way in DIRECTIONS
            if (found := neighbour(anchor, way, things)) and found.name == name
        ]

    def described(self, start: Find | Among) -> Step:
        kind = self.pick([k for k in ("rank", "rank", "near", "other") if k not in self.telling])
        if kind == "other":
            return self.condition(start)
        if kind == "near":
            return Nearest(start, self.single())
        things = self._instances(start)
        # "The larger one" of a bus and a hydrant could be the bus, however far away it is.
        sized = isinstance(start, Find) and all(thing.sized for thing in things)
        way = self.pick([w for w in WAYS if w not in self.telling and (sized or w not in SIZE)])
        of: Step = start
        if len(things) > 3 and self.random.random() < 0.6:
            of = self.condition(start)
        deep = isinstance(start, Find) and len(things) > 3 and way not in SIZE
        if isinstance(of, Related) and AXES[of.way] == AXES[way]:
            raise NothingToPick
        return Ranked(of, way, self.random.choice((1, 1, 2, 2, 3, 4)) if deep else 1)

    def condition(self, start: Find | Among) -> Coloured | Related | InRow:
        things = self._instances(start)
        kinds = ["related"]
        if things and all(thing.colour for thing in things) and "colour" not in self.telling:
            kinds += ["colour"] * 2
        if len(things) >= 6 and UPRIGHT[0] not in self.telling:
            kinds += ["row"] * 2
        match self.pick(kinds):
            case "colour":
                # Absent colours come from other things, so that "none" is a fair answer.
                pool = things if self.random.random() < 0.7 else self.facts.things
                return Coloured(start, self.pick([t.colour for t in pool if t.colour]))
            case "row":
                return InRow(start, self.pick([*range(1, min(5, len(rows(things)))), -1]))
        way = self.pick([way for way in DIRECTIONS if way not in self.telling])
        half = isinstance(start, Find) and self.random.random() < 0.3
        return Related(start, way, None if half else self.single())

    def _instances(self, start: Find | Among) -> list[Thing]:
        names = [step.name for step in walk(start) if isinstance(step, Find)]
        return [thing for g in self.facts.groups if g.name in names for thing in g.things]
