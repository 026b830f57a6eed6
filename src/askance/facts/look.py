"""All the facts of an image, before any question is asked about it."""

import asyncio
import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

from askance.engines.replies import or_else, plain_line
from askance.english.phrases import PEOPLE
from askance.facts.drawn import overlap
from askance.facts.measure import TRUSTED, Extent, measure, with_colours
from askance.facts.naming import medium_of, named_things
from askance.facts.probes import Probes
from askance.facts.records import Facts, Group, Medium, Thing

MOST_NAMES = 16
MOST_COLOURED = 16
"""Of the user's boxes on one image, since each takes two crops."""
ONE_SPOT = 0.09


async def look(
    probes: Probes, labels: Sequence[Group] = (), names: Sequence[str] = ()
) -> tuple[Medium, str, Facts]:
    """With the medium and the caption. `names` are the user's own, to be looked for as well."""
    text = probes.checker.prompts.fill("look-caption")
    reply = await probes.said(probes.view, text, 32)
    caption = plain_line(reply.text) if reply.ended == "end" else ""
    labelled = {group.name for group in labels}
    if has_boxes(labels):  # The model's guesses would only add its errors.
        own = (facts_of(probes, name, TRUSTED) for name in names if name not in labelled)
        given = await _coloured(probes, labels) if _tells_colours(probes) else list(labels)
        groups = given + await asyncio.gather(*own)
        return "photo", caption, Facts(tuple(groups), probes.aspect)
    if (medium := await medium_of(probes)) != "photo":
        return medium, caption, Facts()
    mentions = await named_things(probes, reply.text)
    found = [*dict.fromkeys([*names, *list(mentions)[:MOST_NAMES]])]
    # One person is a man in this view and a skier in that.
    people = sum(count for name, count in mentions.items() if name in PEOPLE)
    times = {n: people if n in PEOPLE else mentions[n] for n in mentions}
    times |= dict.fromkeys(names, TRUSTED)
    groups = await asyncio.gather(
        *(facts_of(probes, n, times[n]) for n in found if n not in labelled)
    )
    # A name that came up and was then denied may be a thing seen badly, so it is no sure absence.
    groups = [g if g.there > 0 or g.name not in mentions else _unknown(g.name) for g in groups]
    return medium, caption, joined(Facts(tuple(labels), probes.aspect), groups)


def has_boxes(labels: Sequence[Group]) -> bool:
    """Also where they are all too small or too heaped to have places."""
    return any(group.there > 0 for group in labels)


async def facts_of(probes: Probes, name: str, mentions: int) -> Group:
    extent = Extent.COLOUR if _tells_colours(probes) else Extent.PLACE
    return await or_else(measure(probes, name, extent, mentions=mentions), _unknown(name))


def _tells_colours(probes: Probes) -> bool:
    """A model that cannot outline a thing too often gives the colour of a part, or a neighbour."""
    return probes.checker.thresholds.instrument == "drawn"


def _unknown(name: str) -> Group:
    return Group(name, 0, "probes")


async def _coloured(probes: Probes, labels: Sequence[Group]) -> list[Group]:
    """A colour tells instances apart only if they all have one, so the small groups come first."""
    room, wanted = MOST_COLOURED, []
    for group in sorted(labels, key=lambda group: len(group.things)):
        if (room := room - len(group.things)) >= 0:
            wanted.append(group)
    found = await asyncio.gather(*(with_colours(probes, group) for group in wanted))
    return list(({g.name: g for g in labels} | {g.name: g for g in found}).values())


def joined(facts: Facts, groups: Iterable[Group]) -> Facts:
    """With these groups too, bar any that is an earlier thing by another name, or a part of it."""
    kept = list(facts.groups)
    for group in groups:
        sure = [thing for other in kept for thing in other.things if thing.margin >= 1]
        if any(_coincide(thing, other) for thing in group.things for other in sure):
            group = replace(group, there=min(group.there, 0.9), count=None, things=())
        kept.append(group)
    # Beside a man or a girl, "the person" could be either.
    people = [g for g in kept if g.things and g.name in PEOPLE and g.instrument == "probes"]
    if people[1:]:
        kept = [replace(g, things=()) if g in people and g.name == "person" else g for g in kept]
    return replace(facts, groups=tuple(kept))


def _coincide(one: Thing, other: Thing) -> bool:
    if one.sized and other.sized:
        return overlap(one.box, other.box) > 0.7
    shared = not set(one.name.split()).isdisjoint(other.name.split())
    return math.dist(one.centre, other.centre) < ONE_SPOT * (3 if shared else 1)
