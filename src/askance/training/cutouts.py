"""The parts of a photo that were measured to show one thing, to be pasted into collages."""

from collections.abc import Iterator
from dataclasses import dataclass

from askance.english.kinds import GENERAL, kinds
from askance.english.words import mentions
from askance.facts.instruments import ZOOM, around
from askance.facts.records import Facts, Thing
from askance.images.views import WHOLE, Box, area, shared
from askance.programs.picking import FRAMES
from askance.recipes.records import Asked

SMALLEST = 0.015
"""Of an outline, as a share of its image."""
PADDING = 1.1
SUBJECT = 1.5
"""The margins of presence and of being there once, for a thing that a whole photo stands for."""
MOST = 3
"""From one image."""
UNCLEAR = GENERAL | {*FRAMES, "camera"}
"""What is nearer to the camera is another question."""


@dataclass(frozen=True)
class Cutout:
    name: str
    digest: str = ""
    """Of its image. Empty for a shape."""
    box: Box = WHOLE
    aspect: float = 1.0
    sized: bool = True
    """Whether the thing fills it."""
    also: tuple[str, ...] = ()
    """What else it may show."""

    def clashes(self, other: "Cutout") -> bool:
        """Whether the name of one might be taken for something in the other."""
        return any(
            not kinds(one.name).isdisjoint(kinds(" ".join((two.name, *two.also))))
            for one, two in ((self, other), (other, self))
        )


def cutouts_of(asked: Asked) -> list[Cutout]:
    facts, found = asked.scene.measured, dict[str, Cutout]()
    for name, box, sized in (*_placed(facts), *_subject(facts, asked.scene.caption)):
        aspect = facts.aspect * (box[2] - box[0]) / (box[3] - box[1])
        if 0.25 < aspect < 4 and name not in UNCLEAR:
            also = tuple(_within(facts, box))
            found.setdefault(name, Cutout(name, asked.view.digest, box, aspect, sized, also))
    return list(found.values())[:MOST]


def _within(facts: Facts, box: Box) -> Iterator[str]:
    """What has no outline may be anywhere, and what was denied after being named may be there."""
    for group in facts.groups:
        apart = group.things and all(t.sized and not shared(t.box, box) for t in group.things)
        if group.there >= 0 and not apart:
            yield group.name


def _placed(facts: Facts) -> Iterator[tuple[str, Box, bool]]:
    for group in facts.groups:
        for thing in group.things[:16]:
            if thing.margin >= 1 and area(thing.box) >= SMALLEST:
                box = _cut(thing)
                if not any(shared(box, other.box) for other in group.things if other != thing):
                    yield group.name, box, thing.sized


def _cut(thing: Thing) -> Box:
    """A region's cut takes in the crop in which the thing was confirmed."""
    across, down = ((thing.box[at + 2] - thing.box[at]) / 2 for at in (0, 1))
    halves = (half * PADDING if thing.sized else max(half, ZOOM) for half in (across, down))
    return around(thing.centre, *(min(0.5, half) for half in halves))


def _subject(facts: Facts, caption: str) -> list[tuple[str, Box, bool]]:
    """A thing that fills its photo seldom gets a place, and needs none."""
    sure = (g for g in facts.groups if g.count == 1 and min(g.there, g.count_margin) >= SUBJECT)
    named = [g for g in sure if g.instrument == "probes" and mentions(caption, g.name)]
    return [(group.name, WHOLE, False) for group in named[:1]]
