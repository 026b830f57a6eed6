"""Careful answers: from probes, crops, the mirror and both orders of the options.

The gap between these and what the model says unaided is what training can teach it.
"""

import asyncio
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from string import ascii_uppercase

from askance.images.views import View
from askance.questions.phrases import COLOURS
from askance.questions.probes import (
    AXIS_OF,
    BOTTOM,
    HALVES,
    LEFT,
    RIGHT,
    TOP,
    TRIMMED,
    YES_NO,
    Probes,
    how_many,
    logit,
)
from askance.questions.reading import Reading, read
from askance.questions.records import Medium
from askance.questions.replies import short_answer
from askance.questions.words import indefinite, plural, words
from askance.scoring.score import same_answer

# What makes a margin of 1, in the thresholds' units. Set on the development photos.
PRESENT = 3.5
ABSENT = 4.5
ONE_SIDE = 5.0
APART = 7.0
COUNTED = 1.6
COMPARED = 1.0
AFFIRMED = 5.3
WORDED = 1.5
LEAD = 0.7
OWN_SIDE = {"side": 0.0, "height": 4.0}
OUTRIGHT = 0.5
IN_HALF = 2.0
NOT_IN_HALF = 3.0
IN_OTHER_HALF = 10.0
SEVERAL = 2.5
CLAIMED = 2.0
HOPELESS = 0.55
"""A margin from one view that the others would not lift to any bar, so they are not asked."""
_HANDED = re.compile(r"(?i)\b(left|right|clock|time|clockwise|direction|facing|east|west)")


@dataclass(frozen=True)
class Careful:
    answer: str
    margin: float
    """How sure it is; 1 is enough unless the self-test asks for more."""
    agreement: float = 1.0
    """The share of the views that give this answer."""


async def careful_answer(
    probes: Probes, question: str, reading: Reading, medium: Medium, choices: Sequence[str] = ()
) -> Careful:
    if reading.kind in ("presence", "region"):
        return await _presence(probes, reading)
    if reading.kind in ("side", "order", "height", "nearer", "larger"):
        return await _on_axis(probes, reading)
    if reading.kind == "more":
        return await _more(probes, reading)
    if reading.inner:
        picked = await _on_axis(probes, reading.inner)
        direct = f"What color is the {picked.answer}?"
        colour = await _open(probes, direct, read(direct), medium)
        return replace(colour, margin=min(colour.margin, picked.margin))
    if reading.form == "number" and medium == "photo":
        return await _count(
            probes, how_many(*reading.things) if reading.kind == "count" else question
        )
    if reading.form == "yes-no":
        return await _yes_or_no(probes, question, reading, medium)
    if choices:
        views = await _views(probes, question, reading, medium)
        return await _lettered(probes, views, question, choices)
    return await _open(probes, question, reading, medium)


async def _presence(probes: Probes, reading: Reading) -> Careful:
    margins = await asyncio.gather(*(there(probes, name, *reading.ends) for name in reading.things))
    least, most = min(margins), max(margins)
    if reading.form == "thing":
        return Careful(reading.things[margins.index(most)], min(most, -least))
    return Careful("yes" if least > 0 else "no", abs(least))


async def there(probes: Probes, name: str, half: str | None = None) -> float:
    """A margin, positive if the thing is in the picture, or in that half of it."""
    anywhere = await probes.presence(name)
    if half is None or anywhere < 0:
        return anywhere / (PRESENT if anywhere > 0 else ABSENT)
    here, toward = await asyncio.gather(
        probes.seen(probes.half(HALVES[half]), name),
        probes.toward(AXIS_OF[half], name),
    )
    # A thing in the middle reaches into both crops, and may be recognised in neither.
    lead = toward if half in ("right", "bottom") else -toward
    if here > 0:
        return max(0, min(here / PRESENT, anywhere / PRESENT, lead / IN_HALF))
    return min(0, max(here / NOT_IN_HALF, lead / IN_OTHER_HALF))


async def _more(probes: Probes, reading: Reading) -> Careful:
    """Only several against one: this model's counts are not good enough for more."""
    once, scores = await asyncio.gather(
        asyncio.gather(*map(probes.once, reading.things)),
        asyncio.gather(*map(probes.presence, reading.things)),
    )
    options = [plural(name) for name in reading.things] if reading.form == "thing" else YES_NO
    margin = min(-min(once) / SEVERAL, max(once) / SEVERAL, min(scores) / PRESENT)
    return Careful(options[once.index(min(once))], margin)


async def position(probes: Probes, axis: str, things: Sequence[str]) -> float:
    """A margin, positive if the first thing is right of or below the second, or the middle."""
    first, *others = await asyncio.gather(*(probes.toward(axis, name) for name in things))
    if not others:
        return first / ONE_SIDE
    # A thing in neither half alone may surround the other, or be the same thing by another name.
    gap = first - others[0]
    own_side = min(first, -others[0]) if gap > 0 else min(-first, others[0])
    margin, sign = min(abs(gap) / APART, 1 + (own_side - OWN_SIDE[axis]) / ONE_SIDE), gap > 0
    if axis == "side" and margin > HOPELESS:
        outright = await probes.rightward(*(things if sign else things[::-1]))
        margin = min(margin, 1 + (outright - OUTRIGHT) / WORDED)
    return math.copysign(max(0, margin), gap)


async def _size_or_depth(probes: Probes, reading: Reading) -> tuple[float, float]:
    """The model's own comparison, held to the crops: a larger thing spans both halves, and a
    farther one stands higher."""
    asked = "looks larger" if reading.axis == "larger" else "is farther from the camera"
    views = [probes.view, probes.view.mirror()]
    winner = await _lettered(probes, views, f"Which {asked}?", reading.things)
    sign = 1 if winner.answer == reading.things[0] else -1
    if reading.axis == "larger":
        halves = probes.half(LEFT), probes.half(RIGHT)
        seen = await asyncio.gather(
            *(probes.seen(v, name) for name in reading.things for v in halves)
        )
        support = (min(seen[:2]) - min(seen[2:])) / APART
    else:
        support = -await position(probes, "height", reading.things)
    return sign * max(0, min(winner.margin, sign * support)), winner.agreement


async def _on_axis(probes: Probes, reading: Reading) -> Careful:
    """Where the first thing is along the axis: from the middle, or from the second thing."""
    agreement = 1.0
    if reading.axis in ("side", "height"):
        score = await position(probes, reading.axis, reading.things)
    else:
        score, agreement = await _size_or_depth(probes, reading)
    return Careful(reading.answer_at(score), abs(score), agreement)


async def _count(probes: Probes, question: str) -> Careful:
    views = probes.view, probes.view.mirror()
    counts = await asyncio.gather(*(probes.tally(view, question) for view in views))
    best = counts[0].best
    odds = fmean(count.log_odds(best) for count in counts) / probes.context.thresholds.unit
    # Only a first digit is read, so 1 may be the start of 12.
    margin = odds / COUNTED
    if margin > HOPELESS and re.search(r"\d\d", (await probes.reply(probes.view, question)).text):
        margin = 0.0
    return Careful(best, margin, fmean(count.best == best for count in counts))


async def _lettered(
    probes: Probes, views: Sequence[View], question: str, options: Sequence[str]
) -> Careful:
    """Each view is asked with the options in both orders, since a model favours a letter."""
    letters = tuple(ascii_uppercase[: len(options)])

    async def odds(view: View, order: Sequence[str]) -> dict[str, float]:
        choice = await probes.choose(
            view, probes.context.prompts.answering(question, order), letters
        )
        return {
            option: choice.log_odds(letter) for letter, option in zip(letters, order, strict=True)
        }

    asked = await asyncio.gather(
        *(odds(v, order) for v in views for order in (options, options[::-1]))
    )
    best = max(options, key=lambda option: fmean(one[option] for one in asked))
    margin = fmean(one[best] for one in asked) / probes.context.thresholds.unit / COMPARED
    return Careful(best, margin, fmean(max(one, key=one.__getitem__) == best for one in asked))


async def _views(probes: Probes, question: str, reading: Reading, medium: Medium) -> list[View]:
    """The whole image, a second form of it, and the halves that best show what is asked about."""
    handed = medium != "photo" or reading.kind == "written" or _HANDED.search(question)
    views = [probes.view, probes.half(TRIMMED) if handed else probes.view.mirror()]
    if medium != "photo" or not reading.assumed or _HANDED.search(question):
        return views

    async def shown(half: View) -> float:
        return min(await asyncio.gather(*(probes.seen(half, p.name) for p in reading.assumed)))

    for boxes in ((LEFT, RIGHT), (TOP, BOTTOM)):
        halves = [probes.half(box) for box in boxes]
        scores = await asyncio.gather(*map(shown, halves))
        if max(scores) >= PRESENT:
            views.append(halves[scores.index(max(scores))])
    return views


async def _yes_or_no(probes: Probes, question: str, reading: Reading, medium: Medium) -> Careful:
    plain = await probes.holds(probes.view, question)
    answer, sign = ("yes", 1) if plain > 0 else ("no", -1)
    if abs(plain) / AFFIRMED < HOPELESS:
        return Careful(answer, abs(plain) / AFFIRMED)
    views = await _views(probes, question, reading, medium)
    leans = list(await asyncio.gather(*(probes.holds(view, question) for view in views)))
    if sign > 0 and medium == "photo" and {"left", "right"} & set(words(question)):
        # What is true of a side is false in the mirror. A model that says yes to both is guessing.
        leans.append(-await probes.holds(probes.view.mirror(), question))
    margin = min(sign * lean for lean in leans) / AFFIRMED
    return Careful(answer, margin, fmean(sign * lean > 0 for lean in leans))


async def _open(probes: Probes, question: str, reading: Reading, medium: Medium) -> Careful:
    unit = probes.context.thresholds.unit

    def sureness(log_probability: float) -> float:
        return 1 + (logit(math.exp(log_probability)) / unit - LEAD) / WORDED

    plain = await probes.reply(probes.view, question)
    if sureness(plain.log_probability) < HOPELESS:
        return Careful(short_answer(plain), sureness(plain.log_probability))
    views = await _views(probes, question, reading, medium)
    replies = await asyncio.gather(*(probes.reply(view, question) for view in views))
    answer, *others = map(short_answer, replies)
    agree = [True, *(same_answer(answer, other, question) for other in others)]
    margin = sureness(min(reply.log_probability for reply in replies))
    if not all(agree) or margin < HOPELESS:
        return Careful(answer, margin, fmean(agree))
    if medium != "photo" or reading.kind == "written":
        # Small print is misread the same way twice, unless it is enlarged.
        boxes = (LEFT, RIGHT) if medium == "photo" else (TOP, BOTTOM, LEFT, RIGHT)
        for box in boxes:
            if found := same_answer(answer, (await probes.reply(probes.half(box), question)).text):
                break
        agree.append(found)
    elif claim := as_claim(question, answer):
        margin = min(margin, 1 + await probes.holds(probes.view, claim) / CLAIMED)
    elif len(words(answer)) <= 2 and not COLOURS & set(words(answer)):
        # "Oak" is the model's name for any tree, in every view. Asked if there is one, it knows.
        margin = min(margin, await probes.presence(answer.lower()) / PRESENT)
    return Careful(answer, margin, fmean(agree))


def as_claim(question: str, answer: str) -> str | None:
    """The answer put back as a yes-or-no question, for the forms where that is mechanical."""
    said = answer.lower()
    if match := re.fullmatch(r"(?i)what colou?r (is|are) (.+)\?", question):
        return f"{match[1].capitalize()} {match[2]} {said}?"
    if match := re.fullmatch(
        r"(?i)what (is|are) (the .+?) (?:doing|(\w+ing(?: \w+)?))\?", question
    ):
        return " ".join(filter(None, (match[1].capitalize(), match[2], match[3], said))) + "?"
    if match := re.fullmatch(r"(?i)what is ((?:on|in|under|behind|next to) the .+)\?", question):
        return f"Is there {indefinite(said)} {match[1]}?"
    return None
