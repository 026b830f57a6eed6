"""From a name to its facts: whether it is there, how many, where, and of what colour."""

import asyncio
import math
from collections.abc import Sequence
from dataclasses import replace
from enum import IntEnum
from statistics import fmean

from askance.engines.replies import plain_line
from askance.english.colours import colour_named
from askance.english.phrases import PEOPLE, is_stuff
from askance.english.words import content_words
from askance.facts.instruments import FADED, GONE, Sighting, around, sight, zoomed
from askance.facts.naming import listed
from askance.facts.probes import Probes, how_many, logit
from askance.facts.records import Group, Thing
from askance.images.views import View, middle

# What makes a margin of 1, in the thresholds' units.
PRESENT, ABSENT = 3.5, 4.5
PLACED = 5.2
"""Of presence, for a thing that questions take for granted."""
ONE, SEVERAL = 1.6, 2.2
ALONE = 3.0
"""The log-odds of there being exactly one that move the margin by 1."""
LARGE, HIDDEN = 0.9, -0.3
"""Those log-odds at a margin of 1: as a rule, and if nothing is left once its spot is covered."""
GRANTED = -2.0
"""And under which someone else's "the ladder" is doubted."""
SECOND_OPINION = 0.7
"""The margin that an answer from elsewhere must reach: its agreeing is evidence too."""
COLOURED, COLOUR_STEP = 0.85, 1.5
CLOSE_UP = 6.5
"""Of presence in a close-up of its spot, for a thing that the model named itself."""
CLOSE = 0.14
"""Half the side of that close-up, as a share of the image's."""
DOUBTED = 0.9
"""The margin of what may be only the model's own guess."""
TRUSTED = 99
"""As `mentions`, for a name that is not the model's."""


class Extent(IntEnum):
    """How much is measured. Each takes in those before it."""

    PRESENCE = 1
    COUNT = 2
    PLACE = 3
    COLOUR = 4


async def measure(
    probes: Probes, name: str, extent: Extent, granted: bool = False, mentions: int = TRUSTED
) -> Group:
    """It stops once the margin is too low, and less will do for what someone else's row has
    `granted`. A model affirms its own guesses, so `mentions` says in how many views it came up
    with the name."""
    least = SECOND_OPINION if granted else 1
    presence = await probes.presence(name)
    group = Group(name, round(presence / (PRESENT if presence > 0 else ABSENT), 2), "probes")
    if group.there < 0:
        return replace(group, count=0, count_margin=-group.there)
    if extent < Extent.COUNT or group.there < least or is_stuff(name):
        return group
    count, sureness = await counted(probes, (probes.view, probes.view.mirror()), how_many(name))
    if count and sureness > (least if granted and count > 1 else 0) and mentions > 1:
        group = replace(group, count=count, count_margin=round(min(sureness, group.there), 2))
    if extent < Extent.PLACE or presence / PLACED < least:
        return group
    if granted and probes.checker.thresholds.instrument != "drawn":
        group = await _located(probes, group, presence / PLACED)
    else:
        group = await _placed(probes, group, presence / PLACED, least, mentions)
    return await with_colours(probes, group) if extent == Extent.COLOUR else group


async def counted(probes: Probes, views: Sequence[View], question: str) -> tuple[int, float]:
    """The count that the views agree on, and its margin."""
    counts = await asyncio.gather(*(probes.tally(view, question) for view in views))
    best = counts[0].best
    odds = fmean(count.log_odds(best) for count in counts) / probes.checker.thresholds.unit
    margin = odds / (ONE if best == "1" else SEVERAL) * all(c.best == best for c in counts)
    if margin > 0.5 and await probes.runs_on(views[0], question):
        margin = 0.0
    return int(best), margin


async def _located(probes: Probes, group: Group, margin: float) -> Group:
    if await probes.once(group.name) <= GRANTED:
        return group
    sighting = await sight(probes, group.name, granted=True)
    instrument = probes.checker.thresholds.instrument
    things = (Thing(group.name, box, round(margin, 2), instrument) for box in sighting.boxes)
    return replace(group, things=tuple(things))


async def _placed(
    probes: Probes, group: Group, margin: float, least: float, mentions: int
) -> Group:
    """Two of the model's instruments that disagree give no fact."""
    name, instrument = group.name, probes.checker.thresholds.instrument
    once, drawn = await probes.once(name), instrument == "drawn"
    if not drawn and 1 + (once - HIDDEN) / ALONE < least:
        return group
    sighting = await sight(probes, name)
    count = len(sighting.boxes)
    if count == 1:
        margin = min(margin, 1 + (once - (HIDDEN if sighting.left_over < GONE else LARGE)) / ALONE)
        if margin >= least and await _is_guess(probes, name, sighting, mentions):
            margin = DOUBTED
    elif count and (once >= LARGE or (group.count_margin >= 1 and group.count != count)):
        return replace(group, count=None, count_margin=0)
    elif count and group.count == count:
        group = replace(group, count_margin=max(1, group.count_margin))
    things = (Thing(name, box, round(margin, 2), instrument, drawn) for box in sighting.boxes)
    return replace(group, things=tuple(things))


async def _is_guess(probes: Probes, name: str, sighting: Sighting, mentions: int) -> bool:
    """It must hold in a close-up, where no setting suggests it. Two more signs must speak for it,
    of several mentions, one from close by, and fading under cover."""
    if mentions == TRUSTED or not sighting.closer:
        return False
    signs = (mentions > 1) + (sighting.left_over < FADED)
    close_up = probes.part(around(middle(sighting.boxes[0]), CLOSE, CLOSE)).mirror()
    if not signs or await probes.seen(close_up, name) < CLOSE_UP:
        return True
    head = content_words(name.rpartition(" ")[2])
    return signs < 2 and head.isdisjoint(content_words(await listed(probes, sighting.closer)))


async def with_colours(probes: Probes, group: Group) -> Group:
    """A person has none: the model would give that of the skin, or of some garment."""
    if group.name.rpartition(" ")[2] in PEOPLE or len(group.things) > 12:
        return group

    async def coloured(thing: Thing) -> Thing:
        if thing.colour or thing.margin < 0.7:
            return thing
        views = [zoomed(probes, thing.centre), probes.view]
        if thing.sized:  # The whole image may hold others of the name.
            left, top, right, bottom = thing.box
            halves = ((right - left) * wide / 2 for wide in (1, 1.15))
            tall = min(0.5, max(0.02, (bottom - top) * 0.55))
            views = [
                probes.part(around(thing.centre, min(0.5, max(0.02, h)), tall)) for h in halves
            ]
            views[1] = views[1].mirror()
        question = f"What color is the {thing.name}?"
        text = probes.checker.prompts.fill("probe-word", question=question)
        replies = await asyncio.gather(*(probes.said(view, text, 10) for view in views))
        said = (plain_line(reply.text).rpartition(" is ")[2] for reply in replies)
        first, second = map(colour_named, said)
        if not first or first != second:
            return thing
        odds = logit(math.exp(min(reply.log_probability for reply in replies)))
        margin = 1 + (odds / probes.checker.thresholds.unit - COLOURED) / COLOUR_STEP
        return replace(thing, colour=first, colour_margin=round(margin, 2)) if margin > 0 else thing

    return replace(group, things=tuple(await asyncio.gather(*map(coloured, group.things))))
