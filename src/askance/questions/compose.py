"""Hard questions put together from confirmed things: confirm first, ask second."""

import asyncio
import math
from collections.abc import Iterable, Sequence
from itertools import combinations, islice, product
from random import Random

from askance.questions.answer import APART, SEVERAL, position, there
from askance.questions.checks import ONCE, SURELY_ONCE
from askance.questions.probes import AXIS_OF, Probes, how_many
from askance.questions.records import Scene
from askance.questions.words import indefinite, plural

SURELY_COUNTED = 2.5
"""Above one, a count that would do as a second opinion is still wrong too often to ask for."""
SURELY_PLACED = 1.8
"""Likewise for one thing's side, in margins: near the middle, there is no answer."""
_WORDINGS = {
    "side": (
        "Is the {a} on the left or the right side of the picture?",
        "On which side of the image is the {a}?",
        "Which half of the photo is the {a} in, left or right?",
    ),
    "order": (
        "Is the {a} to the left or to the right of the {b}?",
        "Which is further {side}, the {a} or the {b}?",
        "Is the {a} to the {side} of the {b}?",
        "On which side of the {b} is the {a} in the picture, left or right?",
        "Does the {a} appear to the {side} of the {b}?",
    ),
    "height": (
        "Which is {height} in the picture, the {a} or the {b}?",
        "Is the {a} higher or lower in the picture than the {b}?",
        "Does the {a} appear {height} in the image than the {b}?",
    ),
    "nearer": ("Which is closer to the camera, the {a} or the {b}?",),
    "larger": ("Which looks {size} in the picture, the {a} or the {b}?",),
    "linked": (
        "Of the {a} and the {b}, what color is the one further {side}?",
        "Between the {a} and the {b}, what color is the one on the {side}?",
    ),
    "count": (
        "How many {many} are in the picture?",
        "How many {many} can be seen?",
        "How many {many} does the image show?",
    ),
    "more": (
        "Are there more {many} or more {many_b} in the picture?",
        "Are there more {many} than {many_b} in the image?",
    ),
    "either in half": (
        "Which is visible in the {half} half of the picture, {an_a} or {an_b}?",
        "Which appears in the {half} half of the image, {an_a} or {an_b}?",
    ),
    "both in half": (
        "In the {half} half of the image, are there both {an_a} and {an_b}?",
        "Do both {an_a} and {an_b} appear in the {half} half of the photo?",
    ),
    "presence": (
        "Are there both {an_a} and {an_b} in the picture?",
        "Does the image show both {an_a} and {an_b}?",
        "Can {an_a} and {an_b} both be seen?",
    ),
}


async def compose(
    kind: str, probes: Probes, scene: Scene, about: Sequence[str], random: Random
) -> str | None:
    """A question of this kind, on one of the things in `about` if that can be. None if none can."""
    things = random.sample(scene.things, len(scene.things))
    things.sort(key=lambda name: name not in about)
    if kind == "region":
        return await _region(probes, things, random)
    if kind == "presence":
        names = await _both(probes, things, scene.absent, random)
    else:
        names = await _subjects(kind, probes, things)
    return worded(kind, names, random) if names else None


def worded(wording: str, names: Sequence[str], random: Random, half: str = "") -> str:
    """The names come in random order, so that neither place gives the answer away."""
    a, b = random.sample(names, 2) if len(names) == 2 else (names[0], "")
    return random.choice(_WORDINGS[wording]).format(
        a=a,
        b=b,
        an_a=indefinite(a),
        an_b=indefinite(b),
        many=plural(a),
        half=half,
        many_b=plural(b),
        side=random.choice(("left", "right")),
        height=random.choice(("higher", "lower")),
        size=random.choice(("larger", "smaller")),
    )


async def _both(
    probes: Probes, things: list[str], absent: Sequence[str], random: Random
) -> list[str]:
    """Two things that are there, or as often one that is and one that only fits the scene."""
    if things and absent and random.random() < 0.6:
        return await _first_distinct(probes, product(things, random.sample(absent, 1)))
    across, down = [
        dict(
            zip(
                things, await asyncio.gather(*(probes.toward(axis, n) for n in things)), strict=True
            )
        )
        for axis in ("side", "height")
    ]
    # Two names in one place are most likely one thing.
    apart = (
        (a, b)
        for a, b in combinations(things, 2)
        if math.hypot(across[a] - across[b], down[a] - down[b]) > APART
    )
    return await _first_distinct(probes, apart)


async def _region(probes: Probes, things: list[str], random: Random) -> str | None:
    """One thing is in a half of the picture. Another is with it, or in the other half only."""
    halves = *random.sample(("left", "right"), 2), *random.sample(("top", "bottom"), 2)
    for half in halves if things[1:] else ():
        margins = await asyncio.gather(*(there(probes, name, half) for name in things))
        inside = [name for name, margin in zip(things, margins, strict=True) if margin >= 1]
        outside = [name for name, margin in zip(things, margins, strict=True) if margin <= -1]
        split = await _first_distinct(probes, product(inside, outside))
        # A yes for two things has two chances to rest on one that reaches across the middle.
        clear = [name for name in inside if abs(await probes.toward(AXIS_OF[half], name)) >= APART]
        together = await _first_distinct(probes, combinations(clear, 2))
        options = [("either in half", split), ("both in half", split), ("both in half", together)]
        if options := [(wording, names) for wording, names in options if names]:
            return worded(*random.choice(options), random, half)
    return None


async def _subjects(kind: str, probes: Probes, things: list[str]) -> list[str]:
    once = await asyncio.gather(*map(probes.once, things))
    least = ONCE if kind == "order" else SURELY_ONCE
    single = [name for name, odds in zip(things, once, strict=True) if odds >= least]
    several = [name for name, odds in zip(things, once, strict=True) if odds <= -SEVERAL]
    if kind == "count":
        counts = await asyncio.gather(*(probes.tally(probes.view, how_many(n)) for n in several))
        bar = SURELY_COUNTED * probes.context.thresholds.unit
        return [n for n, c in zip(several, counts, strict=True) if c.log_odds(c.best) >= bar][:1]
    if kind == "more":
        surely = [name for name, odds in zip(things, once, strict=True) if odds >= SEVERAL]
        return await _first_distinct(probes, product(several, surely))
    options = list(combinations(single, 1 if kind == "side" else 2))
    axis = "height" if kind in ("height", "nearer") else "side"
    if kind == "larger":
        return await _first_distinct(probes, options)
    margins = await asyncio.gather(*(position(probes, axis, names) for names in options))
    bar = probes.context.thresholds.bars.get(kind, 1.0)
    if kind == "side":
        bar *= SURELY_PLACED
    apart = (names for names, m in zip(options, margins, strict=True) if abs(m) >= bar)
    return await _first_distinct(probes, apart)


async def _first_distinct(probes: Probes, options: Iterable[Sequence[str]]) -> list[str]:
    for names in islice(options, 3):
        if len(names) < 2 or not await probes.one_thing(*names):
            return list(names)
    return []
