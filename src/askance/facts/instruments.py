"""The model's three ways to place a thing: crops, its attention, and its own boxes.

A reading counts only if the halves do not contradict it.
"""

import asyncio
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from askance.engines.base import Maps
from askance.facts.drawn import overlap, read_drawn, to_boxes
from askance.facts.probes import HALVES, Probes
from askance.images.views import Box, View, flipped, middle

# In the thresholds' units.
ONE_SIDE = 5.0
"""How much more a thing must be in one half than in the other, to lie in it."""
CONTRADICTION = 4.0
GONE, FADED = -0.5, 1.5
"""How far it may still be seen once its spot is painted over."""
ENLARGED = 3.5
"""How clearly it must be seen in a crop of its spot."""
# As shares of the image's side.
AGREEMENT = 0.2
ZOOM = 0.22
COVER = 0.2, 0.25
COMPACT, ONE_SIDED, CENTRAL = 0.11, 0.16, 0.21
"""Half the extent of the region in which a thing lies, by what is known of it."""
HEIGHT_DOUBT = 1.5
"""The eye goes to a head or a top, so a spot strays further up and down than across."""
GRID = 0.14, 0.5, 0.86
SAME_BOX = 0.5
DRAWING_TOKENS = 512
Span = tuple[float, float]
"""Along one axis: a centre, and half the extent."""
ANYWHERE: Span = 0.5, 0.5


@dataclass(frozen=True)
class Gaze:
    centre: tuple[float, float]
    spread: tuple[float, float]


@dataclass(frozen=True)
class Sighting:
    boxes: Sequence[Box] = ()
    """One for each instance."""
    closer: View | None = None
    """A crop of the spot."""
    left_over: float = math.inf
    """How far it is still seen with that spot painted over. If it is gone, it has no twin."""


def around(centre: Sequence[float], across: float, down: float) -> Box:
    """A box of that size, moved into the image if need be."""
    x, y = (min(max(at, half), 1 - half) for at, half in zip(centre, (across, down), strict=True))
    return round(x - across, 2), round(y - down, 2), round(x + across, 2), round(y + down, 2)


async def leads(probes: Probes, name: str) -> tuple[float, float]:
    """How much more it is in the right half than the left, and in the bottom than the top."""
    left, right, top, bottom = await probes.seen_in(HALVES, name)
    return right - left, bottom - top


async def contradicted(probes: Probes, name: str, box: Box) -> bool:
    return any(
        abs(at - 0.5) > 0.05 and lead * math.copysign(1, at - 0.5) < -CONTRADICTION
        for at, lead in zip(middle(box), await leads(probes, name), strict=True)
    )


async def by_crops(probes: Probes, name: str) -> Gaze | None:
    """Needs only log-probabilities: the spot is where a grid of crops shows the thing best."""
    cells = await asyncio.gather(
        *(probes.seen(zoomed(probes, (x, y)), name) for y in GRID for x in GRID)
    )
    seen = np.reshape(cells, (len(GRID), len(GRID)))
    if seen.max() < ENLARGED:
        return None
    return _weighed(np.maximum(seen - seen.max() / 2, 0), GRID, GRID)


def gaze(maps: Sequence[Maps]) -> Gaze:
    """The middle of the strongest attention, with each head's map weighing the same."""
    mean = np.mean([one / one.sum() for some in maps for one in some.values()], axis=0)
    down, across = ((np.arange(side) + 0.5) / side for side in mean.shape)
    return _weighed(mean * (mean >= 0.4 * mean.max()), across.tolist(), down.tolist())


def _weighed(weights: NDArray[np.float64], across: Sequence[float], down: Sequence[float]) -> Gaze:
    centre, spread = [], []
    for along, places in ((weights.sum(0), across), (weights.sum(1), down)):
        centre.append(float(np.average(places, weights=along)))
        spread.append(math.sqrt(np.average(np.subtract(places, centre[-1]) ** 2, weights=along)))
    return Gaze((centre[0], centre[1]), (spread[0], spread[1]))


async def attended(probes: Probes, name: str) -> tuple[Maps, Maps]:
    """On the image, and on its mirror turned back."""
    heads, views = probes.checker.thresholds.heads, (probes.view, probes.view.mirror())
    plain, mirrored = await asyncio.gather(*(probes.attention(v, name, heads) for v in views))
    return plain, {head: one[:, ::-1] for head, one in mirrored.items()}


async def by_attention(probes: Probes, name: str) -> Gaze | None:
    """A small model cannot say where a thing is, but it looks there, in the mirror too."""
    if not all(maps := await attended(probes, name)):
        return await by_crops(probes, name)
    apart = math.dist(*(gaze([one]).centre for one in maps))
    return gaze(maps) if apart <= 2 * AGREEMENT else None


async def sight(probes: Probes, name: str, granted: bool = False) -> Sighting:
    """By the self-test's instrument. `granted` is for a thing that someone else has placed."""
    if (instrument := probes.checker.thresholds.instrument) == "drawn":
        return await by_drawing(probes, name)
    spot = await (by_attention if instrument == "attention" else by_crops)(probes, name)
    if not spot or await contradicted(probes, name, (*spot.centre, *spot.centre)):
        return Sighting()
    if not granted:
        return await _examined(probes, name, spot)
    # The spot's side is seldom wrong, so a claim that agrees with it needs no crop.
    (x, _), down = spot.centre, _span(spot, await leads(probes, name), 1)
    return Sighting([_region((x, COMPACT), down)])


async def _examined(probes: Probes, name: str, spot: Gaze) -> Sighting:
    """A thing that a crop of the spot shows, and that fades once it is painted over, is small."""
    (x, y), (wide, tall), closer = spot.centre, COVER, zoomed(probes, spot.centre)
    if await probes.seen(closer, name) < ENLARGED:
        return Sighting()
    x0, y0, x1, y1 = (round(min(max(e, 0), 1), 2) for e in (x - wide, y - tall, x + wide, y + tall))
    left_over = await probes.seen(probes.without((x0, y0, x1, y1)), name)
    across, down = (x, COMPACT), (y, COMPACT * HEIGHT_DOUBT)
    if left_over >= FADED:
        by_halves = await leads(probes, name)
        across, down = _span(spot, by_halves, 0), _span(spot, by_halves, 1)
    return Sighting([_region(across, down)] * (not across == down == ANYWHERE), closer, left_over)


def _span(spot: Gaze, by_halves: tuple[float, float], axis: int) -> Span:
    """Of a thing that is not known to be small."""
    at = spot.centre[axis]
    if spot.spread[axis] >= AGREEMENT:
        return ANYWHERE
    if by_halves[axis] * math.copysign(1, at - 0.5) > ONE_SIDE:
        return at, ONE_SIDED * (HEIGHT_DOUBT if axis else 1)
    # A thing that is in both halves has its middle nearer theirs than where it draws the eye.
    return ANYWHERE if axis else (0.5 + 0.7 * (at - 0.5), CENTRAL)


def _region(across: Span, down: Span) -> Box:
    (x, wide), (y, tall) = across, down
    return round(x - wide, 3), round(y - tall, 3), round(x + wide, 3), round(y + tall, 3)


def zoomed(probes: Probes, centre: Sequence[float]) -> View:
    return probes.part(around([round(at, 1) for at in centre], ZOOM, ZOOM))


async def drawings(probes: Probes, name: str, convention: str) -> list[list[Box] | None]:
    """On the image, and on its mirror turned back."""
    text = probes.checker.prompts.fill("look-boxes", name=name)
    views = probes.view, probes.view.mirror()
    replies = await asyncio.gather(*(probes.said(view, text, DRAWING_TOKENS) for view in views))
    convention, _, side = convention.partition(" at ")
    width, height = probes.size
    scale = min(1, int(side or 1) * math.sqrt(probes.checker.image_tokens / (width * height)))
    size = max(1, round(width * scale)), max(1, round(height * scale))
    raw = (None if reply.ended == "length" else read_drawn(reply.text) for reply in replies)
    plain, mirrored = (one and to_boxes(one, convention, size) for one in raw)
    return [plain, mirrored and list(map(flipped, mirrored))]


def likeness(plain: Sequence[Box] | None, mirrored: Sequence[Box] | None) -> float:
    """The overlap of the worst-matched box of two drawings; 0 unless they have as many."""
    if not plain or not mirrored or len(plain) != len(mirrored):
        return 0.0
    return min(max(overlap(one, other) for other in mirrored) for one in plain)


async def by_drawing(probes: Probes, name: str) -> Sighting:
    plain, mirrored = await drawings(probes, name, probes.checker.thresholds.convention)
    if not plain or likeness(plain, mirrored) < SAME_BOX:
        return Sighting()
    wrong = len(plain) == 1 and await contradicted(probes, name, plain[0])
    return Sighting() if wrong else Sighting(sorted(plain))
