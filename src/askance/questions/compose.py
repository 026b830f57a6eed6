"""Hard questions put together from confirmed things: confirm first, ask second."""

import asyncio
from collections.abc import Sequence
from itertools import combinations
from random import Random

from askance.questions.answer import APART, ONE_SIDE
from askance.questions.checks import ONCE
from askance.questions.probes import Probes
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
    if kind == "presence":
        wording, names = await _presence(probes, things, scene.absent, random)
    else:
        wording, names = kind, await _subjects(kind, probes, things)
    if not names:
        return None
    a, b = random.sample(names, 2) if len(names) == 2 else (names[0], "")
    return random.choice(_WORDINGS[wording]).format(
        a=a,
        b=b,
        an_a=indefinite(a),
        an_b=indefinite(b),
        many=plural(a),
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
    missing = [random.choice(absent)] if absent else []
    places = await asyncio.gather(*(probes.toward("side", name) for name in faint))
    # Two names in one place are most likely one thing.
    apart = (
        name for name, at in zip(faint, places, strict=True) if abs(at - places[0]) > APART / 2
    )
    other = [name for name in apart if _distinct(name, faint[0])][:1]
    options = [("both", faint[:1] + other)] * 2 if other else []
    options += [("one", faint[:1])] if faint and missing else []
    options += [
        (wording, faint[:1] + missing)
        for wording in ("both", "both", "either")
        if faint and missing
    ]
    options += [("one", missing)] if missing else []
    return random.choice(options) if options else ("one", [])


async def _subjects(kind: str, probes: Probes, things: list[str]) -> list[str]:
    once = await asyncio.gather(*map(probes.once, things))
    if kind == "count":
        return [name for name, odds in zip(things, once, strict=True) if odds < -ONCE][:1]
    single = [name for name, odds in zip(things, once, strict=True) if odds >= ONCE]
    pairs = [list(pair) for pair in combinations(single, 2) if _distinct(*pair)]
    if kind in ("nearer", "larger") or (kind != "side" and not pairs):
        return pairs[0] if pairs else []
    axis = "height" if kind == "height" else "side"
    places = await asyncio.gather(*(probes.toward(axis, name) for name in single))
    at = dict(zip(single, places, strict=True))
    bar = probes.context.thresholds.bars.get(kind, 1.0)
    if kind == "side":
        return [name for name in single if abs(at[name]) >= ONE_SIDE * bar][:1]
    return next(([a, b] for a, b in pairs if abs(at[a] - at[b]) >= APART * bar), [])


def _distinct(first: str, second: str) -> bool:
    return not any(a in b or b in a for a in first.split() for b in second.split())
