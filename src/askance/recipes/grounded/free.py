"""A question that fits no program is judged by measurements on the image, never by its words."""

import asyncio
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean
from string import ascii_uppercase
from typing import Annotated

from pydantic import Field

from askance.engines.base import Prompt, Sampling
from askance.engines.replies import Form, fill_in, short_answer
from askance.english.form import AUXILIARIES, asks_whether
from askance.english.phrases import Phrase, assumed_in, tokens
from askance.english.words import content_words
from askance.facts.measure import PRESENT, counted
from askance.facts.probes import HALVES, TRIMMED, Probes, how_many, logit
from askance.facts.records import Medium
from askance.images.views import View
from askance.scoring.score import is_refusal, same_answer

# What makes a margin of 1, in the thresholds' units.
AFFIRMED = 5.3
COMPARED = 1.0
LEAD, WORDED = 0.7, 1.5
CLAIMED = 2.0
HOPELESS = 0.55
"""A margin from one view that the others would not lift to any threshold, so they are not asked."""


class Premises(Form):
    claims: Annotated[list[Annotated[str, Field(max_length=160)]], Field(max_length=6)]


@dataclass(frozen=True)
class Careful:
    """An answer found with more care than the model takes alone."""

    answer: str
    margin: float
    agreement: float = 1.0
    """The share of the views that give this answer."""


async def premises(probes: Probes, question: str, medium: Medium) -> tuple[float, bool]:
    """The margin of the weakest thing taken for granted, and whether the subject is there twice."""
    checker, assumed = probes.checker, assumed_in(question)
    if checker.thresholds.writes_programs:
        prompt = Prompt(checker.prompts.fill("probe-premises", question=question))
        claims = (await fill_in(checker.engine, Premises, prompt, Sampling(200))).claims
        leans = await asyncio.gather(*(probes.holds(probes.view, claim) for claim in claims))
        # A second thing in the question may be what picks one of several.
        twice = not assumed[1:] and await _is_twice(probes, assumed, medium)
        return min(leans, default=math.inf) / PRESENT, twice
    if medium != "photo":  # A total is no object to probe for, but its name is on the page.
        written = await probes.written_words() if assumed else set()
        assumed = [phrase for phrase in assumed if not content_words(phrase.name) <= written]
    leans = await asyncio.gather(
        *(probes.presence(phrase.name) for phrase in assumed),
        *(probes.holds(probes.view, claim) for claim in _relations(question, assumed)),
    )
    return min(leans, default=math.inf) / PRESENT, await _is_twice(probes, assumed, medium)


async def _is_twice(probes: Probes, assumed: Sequence[Phrase], medium: Medium) -> bool:
    if medium != "photo" or not assumed or assumed[0].is_plural:
        return False
    counts = await probes.tally(probes.view, how_many(assumed[0].name))
    return counts.best != "0" and await probes.once(assumed[0].name) < -1


def _relations(question: str, assumed: Sequence[Phrase]) -> list[str]:
    """ "What color is the cup on the desk?" takes for granted that the cup is on the desk."""
    parts, claims = tokens(question), []
    for first, second in pairwise(assumed if parts and parts[0] not in AUXILIARIES else ()):
        between = parts[first.stop : second.start]
        link = [word for word in between if word not in ("that", "who", "which", "is", "are")]
        if link and link[0] not in ("and", "or", "of", ",", "doing", "'s"):
            verb = "Are" if first.is_plural else "Is"
            claims.append(f"{verb} the {first.name} {' '.join(link)} the {second.name}?")
    return claims


async def careful_answer(probes: Probes, question: str, choices: Sequence[str] = ()) -> Careful:
    """On the image and on a trimmed copy, encoded afresh. A mirror would spoil anything handed."""
    views = probes.view, probes.part(TRIMMED)
    if choices:
        return await _lettered(probes, views, question, choices)
    if asks_whether(question):
        leans = await asyncio.gather(*(probes.holds(view, question) for view in views))
        signed = [lean if leans[0] > 0 else -lean for lean in leans]
        agreement = fmean(lean > 0 for lean in signed)
        return Careful("yes" if leans[0] > 0 else "no", min(signed) / AFFIRMED, agreement)
    if re.match("(?i)how many", question) and not await probes.runs_on(probes.view, question):
        count, margin = await counted(probes, views, question)
        return Careful(str(count), margin)
    return await _open(probes, views, question)


async def _lettered(
    probes: Probes, views: Sequence[View], question: str, options: Sequence[str]
) -> Careful:
    """Each view is asked with the options in both orders, since a model favours a letter."""
    letters, checker = tuple(ascii_uppercase[: len(options)]), probes.checker

    async def odds(view: View, order: Sequence[str]) -> dict[str, float]:
        choice = await probes.choose(view, checker.prompts.answering(question, order), letters)
        return dict(zip(order, map(choice.log_odds, letters), strict=True))

    orders = options, options[::-1]
    asked = await asyncio.gather(*(odds(view, order) for view in views for order in orders))
    best = max(options, key=lambda option: fmean(one[option] for one in asked))
    margin = fmean(one[best] for one in asked) / checker.thresholds.unit / COMPARED
    return Careful(best, margin, fmean(max(one, key=one.__getitem__) == best for one in asked))


async def _open(probes: Probes, views: Sequence[View], question: str) -> Careful:
    def sureness(log_probability: float) -> float:
        odds = logit(math.exp(log_probability)) / probes.checker.thresholds.unit
        return 1 + (odds - LEAD) / WORDED

    plain = await probes.reply(probes.view, question)
    answer = short_answer(plain)
    if is_refusal(answer) or sureness(plain.log_probability) < HOPELESS:
        return Careful(answer, 0 if is_refusal(answer) else sureness(plain.log_probability))
    replies = await asyncio.gather(*(probes.reply(view, question) for view in views))
    agree = [same_answer(answer, short_answer(reply), question) for reply in replies]
    margin = sureness(min(reply.log_probability for reply in replies))
    if all(agree) and margin >= HOPELESS:
        # Small print is misread the same way twice, unless it is enlarged.
        for box in HALVES:
            closer = await probes.reply(probes.part(box), question)
            if found := same_answer(answer, closer.text, question):
                break
        agree.append(found)
        claim = f'{question} Is it "{answer}"?'
        margin = min(margin, 1 + await probes.holds(probes.view, claim) / CLAIMED)
    return Careful(answer, margin, fmean(agree))
