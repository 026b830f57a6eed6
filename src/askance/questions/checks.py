"""The grounded recipe's checks. Each gives a figure and, if it rejects, a reason."""

import asyncio
import math
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from askance.questions.answer import PRESENT, Careful, careful_answer
from askance.questions.form import flaw, is_vague, says_nothing
from askance.questions.phrases import ABSTRACT, COLOURS, LAYOUT, UNCOUNTED, Phrase, tokens
from askance.questions.probes import Probes
from askance.questions.reading import AXES, CLOSED, bare_question, read
from askance.questions.records import Candidate, Medium
from askance.questions.words import content_words, singular, words
from askance.scoring.score import credit, is_refusal, same_answer, score

ONCE = 0.0
"""The log-odds, in the thresholds' units, that "the X" needs of there being no second X."""
SURELY_ONCE = 1.2
"""The same where no position backs it up."""
SURELY_THERE = 1.55
"""The margin that a premise needs where no comparison with a second thing backs it up."""
SECOND_OPINION = 0.7
"""The share of a bar that an answer from elsewhere must reach: its agreeing is evidence."""
NAMED_ELSEWHERE = 0.3
"""Likewise for a premise, where the thing's name is not the model's own guess."""
GUESSED = 0.5
SEEN_NOT_GUESSED = 4.0
"""How far the image must move the log-odds of a free yes or no."""


@dataclass(frozen=True)
class Verdict:
    figure: float | None
    reason: str | None = None


class Case:
    """A question under examination. Without a `given` answer, it gets the careful one."""

    def __init__(
        self,
        probes: Probes,
        medium: Medium,
        question: str,
        given: str | None = None,
        choices: Sequence[str] = (),
        known: Sequence[str] | None = None,
        *,
        answers: Sequence[str] = (),
    ) -> None:
        self.probes = probes
        self.medium = medium
        self.question = bare_question(question)
        self.reading = read(question, closed=medium == "photo")
        self.given = given
        self.choices = choices
        self.answers = answers
        """The row's other answers, or its votes."""
        self.known = known
        """The things that were confirmed before the question was written."""
        self.strict = given is None
        self.careful: Careful | None = None

    async def answer(self) -> Careful:
        if self.careful is None:
            arguments = self.question, self.reading, self.medium, self.choices
            self.careful = await careful_answer(self.probes, *arguments)
        return self.careful

    def agrees(self, said: str, answer: str) -> bool:
        """Whether `said`, in whatever words, is the careful `answer`."""
        reading = self.reading
        if said in self.choices and answer in self.choices:
            return said == answer
        if is_refusal(said):
            return False
        if reading.form == "end":  # Either "above" or "higher" will do.
            alike = AXES[reading.axis][reading.sign(answer) > 0].split()
            return score(said, self.question, answer, answers=alike) == 1
        return same_answer(said, answer, self.question)

    def confirms(self, careful: str) -> bool:
        """Whether the careful answer earns full credit against the row, if there is a row."""
        if self.given is None:
            return True
        agreeing = {one for one in {self.given, *self.answers} if self.agrees(one, careful)}
        return credit(agreeing, self.given, self.answers) == 1

    async def plain_belief(self, answer: str, blind: bool = False) -> float:
        """The probability that the unaided model gives the answer; 0 if it says another."""
        reply = await self.probes.reply(None if blind else self.probes.view, self.question)
        return math.exp(reply.log_probability) if self.agrees(reply.text, answer) else 0.0


async def _form(case: Case) -> Verdict:
    # Other people's questions may be commands, or lack a question mark, and still be sound.
    if case.given is not None:
        return Verdict(None)
    reason = flaw(case.question)
    if not reason and case.medium == "photo" and is_vague(case.question, case.reading):
        reason = "too vague"
    return Verdict(len(words(case.question)), reason)


async def _premises(case: Case) -> Verdict:
    """Everything called "the X" is there, and there once."""
    probes, assumed = case.probes, case.reading.assumed
    if case.medium != "photo":
        return await _page_premises(case)
    names = case.reading.things
    if case.strict and case.reading.kind in CLOSED and names[1:] and await probes.one_thing(*names):
        return Verdict(None, "two names for one thing")
    if not assumed:
        return Verdict(None)
    if case.known is not None and not any(assumed[0].head in n.split() for n in case.known):
        return Verdict(None, "about no confirmed thing")
    scores = await asyncio.gather(*(probes.presence(phrase.name) for phrase in assumed))
    margin, needed = min(scores) / PRESENT, 1 if case.strict else NAMED_ELSEWHERE
    compared = case.reading.kind in CLOSED and len(names) > 1
    if margin < (SURELY_THERE if case.strict and not compared else needed):
        return Verdict(margin, "false premise")
    # In a free question only the subject must be unique: "the turtle on the shelf" may be on any.
    closed = case.reading.kind in CLOSED
    subjects = [p for p in (assumed if closed else assumed[:1]) if p.head not in UNCOUNTED]
    bar = ONCE - 1 if not case.strict else ONCE if case.reading.kind == "order" else SURELY_ONCE
    counts = await asyncio.gather(*(probes.once(singular(phrase.name)) for phrase in subjects))
    for phrase, once in zip(subjects, counts, strict=True):
        if not phrase.is_plural and once < bar:
            return Verdict(margin, "more than one such thing")
        if phrase.is_plural and once > -SURELY_ONCE and case.strict:
            return Verdict(margin, "false premise")
    if not closed:
        relations = _relations(case.question, assumed)
        for holds in await asyncio.gather(*(probes.holds(probes.view, r) for r in relations)):
            margin = min(margin, holds / PRESENT)
    return Verdict(margin, "false premise" if margin < needed else None)


async def _page_premises(case: Case) -> Verdict:
    """A total is no object to probe for, so the words of the question must be on the page."""
    if not case.strict:
        return Verdict(None)  # People paraphrase, and only part of a long page is read out.
    unknown = content_words(case.question) - LAYOUT - ABSTRACT - COLOURS
    if unknown:
        unknown -= await case.probes.written_words()
    return Verdict(-len(unknown), "not on the page" if unknown else None)


def _relations(question: str, assumed: Sequence[Phrase]) -> list[str]:
    """ "What color is the cup on the desk?" takes for granted that the cup is on the desk."""
    parts, claims = tokens(question), []
    if parts[0] in ("is", "are", "does", "do"):
        return []  # There the relation is what is asked.
    for first, second in pairwise(assumed):
        link = [
            w
            for w in parts[first.stop : second.start]
            if w not in ("that", "who", "which", "is", "are")
        ]
        if link and not {"and", "or", "of", ",", "doing", "'s"} & {link[0]}:
            verb = "Are" if first.is_plural else "Is"
            claims.append(f"{verb} the {first.name} {' '.join(link)} the {second.name}?")
    return claims


async def _answer(case: Case) -> Verdict:
    thresholds, kind = case.probes.context.thresholds, case.reading.kind
    if kind in thresholds.dropped and case.strict:
        return Verdict(None, "this model cannot verify the kind")
    careful = await case.answer()
    if careful.margin < thresholds.bars.get(kind, 1.0) * (1 if case.strict else SECOND_OPINION):
        return Verdict(careful.margin, "answer not confirmed")
    if not case.confirms(careful.answer):
        return Verdict(-careful.margin, "the image gives another answer")
    if case.given is None and says_nothing(case.question, case.reading, careful.answer):
        return Verdict(careful.margin, "empty answer")
    return Verdict(careful.margin)


async def _views(case: Case) -> Verdict:
    agreement = (await case.answer()).agreement
    return Verdict(agreement, "views disagree" if agreement < 1 else None)


async def _blind(case: Case) -> Verdict:
    """The image is left out, and the model is not told so."""
    if case.reading.kind in ("presence", "region", "count", "more", "side", "order", "linked"):
        return Verdict(None)  # Nothing but the image can settle these.
    if case.reading.kind == "yes or no":
        probes, sign = case.probes, 1 if (await case.answer()).answer == "yes" else -1
        seen, blind = [await probes.holds(view, case.question) for view in (probes.view, None)]
        gain, needed = sign * (seen - blind), SEEN_NOT_GUESSED if case.strict else 1
        return Verdict(gain, "answerable without the image" if gain < needed else None)
    belief = await case.plain_belief((await case.answer()).answer, blind=True)
    limit = GUESSED if case.reading.form in ("open", "number") else 1 - GUESSED / 2
    return Verdict(belief, "answerable without the image" if belief > limit else None)


CHECKS: dict[str, Callable[[Case], Awaitable[Verdict]]] = {
    "form": _form,
    "premises": _premises,
    "answer": _answer,
    "views": _views,
    "blind": _blind,
}


async def examine(case: Case, candidate: Candidate, names: Sequence[str]) -> Candidate:
    """Run the named checks in order, up to the first that rejects."""
    figures, reason = dict(candidate.figures), None
    for name in (name for name in names if name in CHECKS):
        verdict = await CHECKS[name](case)
        if verdict.figure is not None:
            figures[name] = round(verdict.figure, 3)
        if reason := verdict.reason:
            break
    answer = case.given or (case.careful.answer if case.careful else candidate.answer)
    return replace(candidate, answer=answer, kind=case.reading.kind, figures=figures, reason=reason)


async def difficulty(case: Case) -> float:
    """One for each thing to be found, plus the unaided model's doubt of the careful answer."""
    reading = case.reading
    things = len(reading.things) + (reading.kind in ("held or worn", "place", "linked"))
    return min(3, max(1, things)) + 1 - await case.plain_belief((await case.answer()).answer)
