"""Margins of spatial claims: 1 is clear, and below 0 the opposite holds."""

from collections.abc import Iterable
from math import hypot, log, sqrt

from askance.facts.records import Thing
from askance.images.views import area, shared

ACROSS, UPRIGHT, SIZE = ("left", "right"), ("top", "bottom"), ("large", "small")
AXES = {way: axis for axis in (ACROSS, UPRIGHT, SIZE) for way in axis}
NARROW = 0.06
MIDDLE = Thing("middle", (0.45, 0.45, 0.55, 0.55), 0.0, "")
"""What a thing must clear to be in one half of the picture."""


def position(thing: Thing, way: str) -> float:
    """A figure that grows in that direction."""
    left, top, right, bottom = thing.box
    if way in SIZE:
        figure = log(max(1e-9, (right - left) * (bottom - top)))
    else:
        figure = thing.centre[way in UPRIGHT]
    return -figure if way in ("left", "top", "small") else figure


def lead(thing: Thing, other: Thing, way: str) -> float:
    """That `thing` is further that way. Wide things must be further apart."""
    gap = position(thing, way) - position(other, way)
    if way in SIZE:
        return gap / log(1.8)
    at = int(way in UPRIGHT)
    halves = sum(each.box[at + 2] - each.box[at] for each in (thing, other)) / 2
    return gap / max(0.015, 0.8 * halves)


def distances(one: Thing, other: Thing, aspect: float) -> tuple[float, float]:
    """Between centres and between edges, in a picture of area 1."""
    wide = sqrt(aspect)
    x, y = (one.centre[at] - other.centre[at] for at in (0, 1))
    a, b = one.box, other.box
    across, down = (max(0, a[at] - b[at + 2], b[at] - a[at + 2]) for at in (0, 1))
    return hypot(x * wide, y / wide), hypot(across * wide, down / wide)


def nearer(thing: Thing, other: Thing, anchor: Thing, aspect: float) -> float:
    """That `thing` is the closer to the anchor, or 0 where centres and edges disagree."""
    slack = 0.04 if thing.sized and other.sized and anchor.sized else 0.15
    pairs = zip(distances(thing, anchor, aspect), distances(other, anchor, aspect), strict=True)
    leads = [(far - near) / max(slack, 0.3 * min(near, far)) for near, far in pairs]
    return min(leads, key=abs) if leads[0] * leads[1] > 0 else 0.0


def between(thing: Thing, one: Thing, other: Thing, aspect: float) -> float:
    """Negative only beyond an end: of a thing beside the line, people say either."""
    point, start, end = (complex(t.centre[0] * aspect, t.centre[1]) for t in (thing, one, other))
    line = end - start
    way = "right" if abs(line.real) >= abs(line.imag) else "bottom"
    first, last = sorted((one, other), key=lambda each: position(each, way))
    if lead(last, first, way) < 1:
        return 0.0
    inside = min(lead(thing, first, way), lead(last, thing, way))
    on_line = (point - start) / line
    if inside < 0:
        return 0.0 if 0 < on_line.real < 1 else inside
    return min(inside, max(0.0, 2 - abs(on_line.imag) / 0.15))


def neighbour(anchor: Thing, way: str, things: Iterable[Thing]) -> Thing | None:
    """The next thing that way. No scene is known whole, so it must leave no room for another:
    it covers half of the anchor's side, and the gap is narrow, for the picture and for both."""
    at = int(way in UPRIGHT)

    def extent(thing: Thing, axis: int) -> float:
        return thing.box[axis + 2] - thing.box[axis]

    def abreast(thing: Thing) -> float:
        start, end = max(thing.box[1 - at], anchor.box[1 - at]), 3 - at
        return min(thing.box[end], anchor.box[end]) - start

    def ahead(thing: Thing) -> float:
        return position(thing, way) - position(anchor, way)

    def gap(thing: Thing) -> float:
        return ahead(thing) - (extent(thing, at) + extent(anchor, at)) / 2

    # The table or the shelf that the anchor stands on is not beside it.
    around = (t for t in things if shared(t.box, anchor.box) < 0.8 * area(anchor.box))
    lane = sorted((t for t in around if t.sized and abreast(t) > 0 and ahead(t) > 0), key=gap)
    if not lane:
        return None
    first, *rivals = lane
    if any(gap(rival) < gap(first) + extent(first, at) / 2 for rival in rivals):
        return None
    close = gap(first) < min(extent(first, at), extent(anchor, at), NARROW)
    return first if close and abreast(first) >= extent(anchor, 1 - at) / 2 else None


def rows(things: list[Thing]) -> list[list[Thing]]:
    """From the top. A row ends where the next thing's centre is below one of its members."""
    found: list[list[Thing]] = []
    floor = -1.0
    for thing in sorted(things, key=lambda each: each.centre[1]):
        if thing.centre[1] > floor:
            found.append([])
            floor = thing.box[3]
        found[-1].append(thing)
        floor = min(floor, thing.box[3])
    return found
