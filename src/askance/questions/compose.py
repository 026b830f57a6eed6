"""Hard questions put together from confirmed things: confirm first, ask second."""

import asyncio
from collections.abc import Iterable, Sequence
from itertools import combinations, islice, product
from random import Random

from askance.questions.answer import ABSENT, APART, PRESENT, SEVERAL, position
from askance.questions.checks import ONCE
from askance.questions.probes import Probes, how_many
from askance.questions.records import Scene
from askance.questions.words import indefinite, plural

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
    "both": (
        "Are there both {an_a} and {an_b} in the picture?",
        "Does the image show both {an_a} and {an_b}?",
        "Can {an_a} and {an_b} both be seen?",
    ),
    "either": (
        "Which is in the picture, {an_a} or {an_b}?",
        "Which can be seen, {an_a} or {an_b}?",
    ),
    "one": ("Is there {an_a} anywhere in the picture?", "Is {an_a} visible in the image?"),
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
        wording, names = await _presence(probes, things, scene.absent, random)
    else:
        wording, names = kind, await _subjects(kind, probes, things)
    return worded(wording, names, random) if names else None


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


async def _presence(
    probes: Probes, things: list[str], absent: Sequence[str], random: Random
) -> tuple[str, list[str]]:
    """About the thing that is hardest to spot in the whole image; as often no as yes."""
    plain = await asyncio.gather(*(probes.seen(probes.view, name) for name in things))
    faint = [name for _, name in sorted(zip(plain, things, strict=True))]
    if faint[2:] and random.random() < 0.5:  # Or every round would ask about the same one.
        faint.pop(0)
    missing = [random.choice(absent)] if absent else []
    places = await asyncio.gather(*(probes.toward("side", name) for name in faint))
    # Two names in one place are most likely one thing.
    apart = (
        name for name, at in zip(faint, places, strict=True) if abs(at - places[0]) > APART / 2
    )
    both = await _first_distinct(probes, ((faint[0], name) for name in apart))
    options = [("both", both)] * 4 if both else []
    if faint and missing:
        options += [(wording, faint[:1] + missing) for wording in ("both", "both", "either")]
        options += [("one", faint[:1] if min(plain) < PRESENT else missing)]
    return random.choice(options) if options else ("one", [])


async def _region(probes: Probes, things: list[str], random: Random) -> str | None:
    """One thing is in a half of the picture; another is in the picture, but not in that half."""
    halves = *random.sample(("left", "right"), 2), *random.sample(("top", "bottom"), 2)
    for half in halves if things[1:] else ():
        scores = await asyncio.gather(*(probes.within(half, name) for name in things))
        inside = [name for name, score in zip(things, scores, strict=True) if score >= PRESENT]
        outside = [name for name, score in zip(things, scores, strict=True) if score <= -ABSENT]
        if split := await _first_distinct(probes, product(inside, outside)):
            options = [("either in half", split)] * 2 + [("both in half", split)]
            if together := await _first_distinct(probes, combinations(inside, 2)):
                options.append(("both in half", together))
            return worded(*random.choice(options), random, half)
    return None


async def _subjects(kind: str, probes: Probes, things: list[str]) -> list[str]:
    once = await asyncio.gather(*map(probes.once, things))
    single = [name for name, odds in zip(things, once, strict=True) if odds >= ONCE]
    several = [name for name, odds in zip(things, once, strict=True) if odds <= -SEVERAL]
    if kind == "count":
        counts = await asyncio.gather(*(probes.tally(probes.view, how_many(n)) for n in several))
        sureness = {name: c.log_odds(c.best) for name, c in zip(several, counts, strict=True)}
        return sorted(several, key=sureness.__getitem__)[-1:]
    if kind == "more":
        surely = [name for name, odds in zip(things, once, strict=True) if odds >= SEVERAL]
        return await _first_distinct(probes, product(several, surely))
    options = list(combinations(single, 1 if kind == "side" else 2))
    axis = "height" if kind in ("height", "nearer") else "side"
    if kind == "larger":
        return await _first_distinct(probes, options)
    margins = await asyncio.gather(*(position(probes, axis, names) for names in options))
    bar = probes.context.thresholds.bars.get(kind, 1.0)
    apart = (names for names, m in zip(options, margins, strict=True) if abs(m) >= bar)
    return await _first_distinct(probes, apart)


async def _first_distinct(probes: Probes, options: Iterable[Sequence[str]]) -> list[str]:
    for names in islice(options, 3):
        if len(names) < 2 or not await probes.one_thing(*names):
            return list(names)
    return []
