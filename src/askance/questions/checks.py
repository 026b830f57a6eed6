"""The grounded recipe's checks. Each gives a figure and, if it rejects, a reason."""

import asyncio
import math
import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from askance.questions.answer import PRESENT, Careful, careful_answer
from askance.questions.matching import same_answer, sole_number, sole_option, yes_or_no
from askance.questions.phrases import ABSTRACT, COLOURS, UNCOUNTED, Phrase, noun_phrases, tokens
from askance.questions.probes import Probes
from askance.questions.reading import AXES, CLOSED, Reading, bare_question, read
from askance.questions.records import Candidate, Medium
from askance.questions.replies import plain_line
from askance.questions.words import FUNCTION_WORDS, content_words, word_set, words

ONCE = 0.5
"""The log-odds, in the thresholds' units, that "the X" needs of there being no second X."""
SECOND_OPINION = 0.3
"""The share of a bar that an answer from elsewhere must reach: that it agrees is evidence too."""
GUESSED = 0.4
_ASKS = word_set(
    "what which who whose where when how is are does do can has have in on at of to from between"
)
_VAGUE = r"\b(why|you|your|might|could|would|should|likely|probably|think|feel|best|purpose|mood)\b"
_NO_ANSWER = r"(?i)\b(un(known|clear|answerable)|cannot|can't|not (sure|visible)|no(thing|ne))\b"


@dataclass(frozen=True)
class Verdict:
    figure: float | None
    reason: str | None = None


class Case:
    """A question under examination. Without a `given` answer, the careful one becomes its answer."""

    def __init__(
        self,
        probes: Probes,
        medium: Medium,
        question: str,
        given: str | None = None,
        choices: Sequence[str] = (),
    ) -> None:
        self.probes = probes
        self.medium = medium
        self.question = bare_question(question)
        self.reading = read(question, closed=medium == "photo")
        self.given = given
        self.choices = choices
        self.strictness = 1.0 if given is None else SECOND_OPINION
        self.careful: Careful | None = None

    async def answer(self) -> Careful:
        if self.careful is None:
            arguments = self.question, self.reading, self.medium, self.choices
            self.careful = await careful_answer(self.probes, *arguments)
        return self.careful

    def agrees(self, said: str, answer: str) -> bool:
        """Whether `said`, in whatever words, is the careful `answer`."""
        reading, said = self.reading, plain_line(said)
        if reading.form == "yes-no":
            return yes_or_no(said) == answer
        if reading.form == "number":
            return sole_number(said) == (sole_number(answer) or answer)
        if reading.form == "end":
            end = sole_option(said, " ".join(AXES[reading.axis]).split())
            return end is not None and reading.sign(end) == reading.sign(answer)
        if reading.form == "thing":
            return sole_option(said, reading.things) == answer
        return said == answer if self.choices else same_answer(said, answer, self.question)

    async def plain_belief(self, answer: str, blind: bool = False) -> float:
        """The probability that the unaided model gives the answer; 0 if it says another."""
        reply = await self.probes.reply(None if blind else self.probes.view, self.question)
        return math.exp(reply.log_probability) if self.agrees(reply.text, answer) else 0.0


def flaw(question: str) -> str | None:
    """What keeps a model's own text from being one plain question."""
    said = words(question)
    if not said or not question.endswith("?") or said[0] not in _ASKS:
        return "not a question"
    if re.search(r"[?.!:] |(?i:\b(and|or) (what|why|how|where|which|is|are|does)\b)", question):
        return "compound question"
    if re.search(_VAGUE, " ".join(said)):
        return "a matter of opinion"
    content = [word for word in said if word not in FUNCTION_WORDS]
    dangling = said[-1] in ("the", "a", "an", "and", "or", "that", "is")
    if not 4 <= len(said) <= 24 or len(set(content)) < len(content) or dangling:
        return "garbled question"
    return None


async def _form(case: Case) -> Verdict:
    # Other people's questions may be commands, or lack a question mark, and still be sound.
    if case.given is not None:
        return Verdict(None)
    reason = flaw(case.question)
    if not reason and case.medium == "photo" and case.reading.kind not in CLOSED:
        reason = "too vague" if _is_vague(case.question, case.reading) else None
    return Verdict(len(words(case.question)), reason)


def _is_vague(question: str, reading: Reading) -> bool:
    """It names nothing to look at, or names a thing and asks nothing of it."""
    parts, phrases = tokens(question), noun_phrases(question)
    if all(name.rpartition(" ")[2] in UNCOUNTED for name in reading.things):
        return reading.kind != "attribute" or not reading.things
    if len(set(parts) & {"is", "are"}) and (" that " in question or parts.count("is") > 1):
        return len(phrases) > 2  # Clauses piled up: no probe can confirm all that they assume.
    named = {at for phrase in phrases for at in range(phrase.start, phrase.stop)}
    asked = {part for at, part in enumerate(parts) if at not in named and part.isalpha()}
    names_subject = phrases[0].start == 2 and phrases[0].head not in ABSTRACT if phrases else False
    return (
        parts[0] == "what" and names_subject and asked <= FUNCTION_WORDS and parts[-2] not in asked
    )


async def _premises(case: Case) -> Verdict:
    """Everything called "the X" is there, and there once."""
    probes, assumed = case.probes, case.reading.assumed
    if case.medium != "photo":
        return Verdict(None)  # "The total" is no object. An answer must be read twice instead.
    if not assumed:
        return Verdict(None)
    scores = await asyncio.gather(*(probes.presence(phrase.name) for phrase in assumed))
    margin = min(scores) / PRESENT
    if margin < case.strictness:
        return Verdict(margin, "false premise")
    # In a free question only the subject must be unique: "the turtle on the shelf" may be on any.
    subjects = assumed if case.reading.kind in CLOSED else assumed[:1]
    single = [p.name for p in subjects if not p.is_plural and p.head not in UNCOUNTED]
    once = min(await asyncio.gather(*map(probes.once, single)), default=math.inf)
    if once < (ONCE if case.given is None else -2 * ONCE):
        return Verdict(margin, "more than one such thing")
    if case.reading.kind not in CLOSED:
        relations = _relations(case.question, assumed)
        for holds in await asyncio.gather(*(probes.holds(probes.view, r) for r in relations)):
            margin = min(margin, holds / PRESENT)
    return Verdict(margin, "false premise" if margin < case.strictness else None)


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
    if kind in thresholds.dropped:
        return Verdict(None, "this model cannot verify the kind")
    careful = await case.answer()
    # Not finding a thing is weak evidence whoever agrees, so "no" gets no discount.
    strictness = 1.0 if careful.answer == "no" and kind == "presence" else case.strictness
    if careful.margin < thresholds.bars.get(kind, 1.0) * strictness:
        return Verdict(careful.margin, "answer not confirmed")
    if case.given is not None and not case.agrees(case.given, careful.answer):
        return Verdict(-careful.margin, "the image gives another answer")
    if case.given is None and _says_nothing(case.question, case.reading, careful.answer):
        return Verdict(careful.margin, "empty answer")
    return Verdict(careful.margin)


def _says_nothing(question: str, reading: Reading, answer: str) -> bool:
    if reading.form != "open" or " or " in question:
        return answer == "0"
    if re.search(r"(?i)\bcolou?r\b", question) and not COLOURS & set(words(answer)):
        return True
    new = content_words(answer) - content_words(question) - ABSTRACT
    return not new or bool(re.search(_NO_ANSWER, answer) or yes_or_no(answer))


async def _views(case: Case) -> Verdict:
    agreement = (await case.answer()).agreement
    return Verdict(agreement, "views disagree" if agreement < 1 else None)


async def _blind(case: Case) -> Verdict:
    """The image is left out, and the model is not told so."""
    if case.reading.kind in ("presence", "count", "side", "order", "linked"):
        return Verdict(None)  # Nothing but the image can settle these.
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
