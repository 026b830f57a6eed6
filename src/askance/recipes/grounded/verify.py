"""The checks. Each gives a figure and, if it rejects, a reason; the cheap ones come first."""

import asyncio
import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from askance.engines.replies import Unusable
from askance.english.form import asks_whether, bare_question, flaw
from askance.facts.measure import SECOND_OPINION, Extent, measure
from askance.facts.naming import medium_of
from askance.facts.probes import Probes
from askance.facts.records import Facts, Group, Medium
from askance.programs.evaluation import NoAnswer, Result, evaluate
from askance.programs.steps import Program
from askance.recipes.grounded import free
from askance.recipes.grounded.translate import to_program
from askance.recipes.records import Candidate, Claim, Context, Task
from askance.scoring.score import credit, is_refusal, same_answer

UNSURE = "answer not confirmed"
GUESSABLE = "answerable without the image"
NAMED_ELSEWHERE = 0.3
"""The margin that a premise must reach, where the thing's name is not the model's own guess."""
GUESSED = 0.5
SEEN_NOT_GUESSED = 4.0
"""How far the image must move the log-odds of a free yes or no."""


@dataclass(frozen=True)
class Verifier:
    probes: Probes
    context: Context
    medium: Medium
    labels: tuple[Group, ...] = ()

    async def verify(self, question: str, claim: Claim | None = None) -> Candidate:
        """Any text, with someone's answer or without. It is judged alone, and need not be hard."""
        candidate, asked = Candidate(question), bare_question(question)
        # Other people's questions may lack a question mark, and still be sound.
        if not claim and "form" in self.context.settings.checks and (reason := flaw(asked)):
            return candidate.rejected(reason)
        known = [group.name for group in self.labels]
        program = await to_program(asked, known, self.context) if self.medium == "photo" else None
        if program is None or is_unsettled(program, Facts(self.labels, self.probes.aspect)):
            return await self.free(candidate, claim)
        try:
            result = await self._computed(program, granted=bool(claim))
        except NoAnswer as error:
            plain = error.reason in ("false premise", "more than one such thing")
            return candidate.rejected(error.reason if plain else UNSURE)
        return self._against(with_result(candidate, program, result), result.margin, claim)

    async def _computed(self, program: Program, granted: bool) -> Result:
        """Only as much is measured as the program turns out to need."""
        labelled = [g for g in self.labels if g.name in program.names or program.is_open]
        names = sorted(program.names - {group.name for group in labelled})
        for extent in Extent:
            found = await asyncio.gather(*(measure(self.probes, n, extent, granted) for n in names))
            groups = *labelled, *found
            try:
                return evaluate(program, Facts(groups, self.probes.aspect), strict=False)
            except NoAnswer as error:
                if error.reason != "not measured" or extent == max(Extent):
                    raise
        raise AssertionError

    def _against(self, candidate: Candidate, margin: float, claim: Claim | None) -> Candidate:
        if "answer" not in self.context.settings.checks:
            return candidate
        if margin < (SECOND_OPINION if claim else 1):
            return candidate.measured(answer=margin).rejected(UNSURE)
        if claim and not _confirms(claim, candidate.answer):
            return candidate.measured(answer=-margin).rejected("the image gives another answer")
        return candidate.measured(answer=margin)

    async def free(
        self,
        candidate: Candidate,
        claim: Claim | None = None,
        checks: Collection[str] | None = None,
    ) -> Candidate:
        checks = self.context.settings.checks if checks is None else checks
        question = bare_question(candidate.question)
        candidate = replace(candidate, kind="free", depth=1)
        if "premises" in checks:
            margin, twice = await free.premises(self.probes, question, self.medium)
            candidate = candidate.measured(premises=margin) if margin < math.inf else candidate
            if margin < (NAMED_ELSEWHERE if claim else 1):
                return candidate.rejected("false premise")
            if twice:
                return candidate.rejected("more than one such thing")
        careful = await free.careful_answer(self.probes, question, claim.choices if claim else ())
        candidate = replace(candidate, answer=careful.answer)
        if checks and (candidate := self._against(candidate, careful.margin, claim)).reason:
            return candidate
        if "views" in checks:
            candidate = candidate.measured(views=careful.agreement)
            if careful.agreement < 1:
                return candidate.rejected("views disagree")
        return await self._unless_guessed(candidate, claim) if "blind" in checks else candidate

    async def _unless_guessed(self, candidate: Candidate, claim: Claim | None) -> Candidate:
        """The image is left out, and the model is not told so."""
        question = bare_question(candidate.question)
        if asks_whether(question):
            seen, blind = [await self.probes.holds(v, question) for v in (self.probes.view, None)]
            figure = seen - blind if candidate.answer == "yes" else blind - seen
            guessed = figure < (1 if claim else SEEN_NOT_GUESSED)
        else:
            guessed = (figure := await self.belief(candidate, blind=True)) > GUESSED
        candidate = candidate.measured(blind=figure)
        return candidate.rejected(GUESSABLE) if guessed else candidate

    async def unless_usual(self, candidate: Candidate) -> Candidate:
        """Where no colours are offered, the one that such things usually have can be guessed."""
        if not candidate.program or candidate.program.skill != "attribute" or candidate.program.way:
            return candidate
        names = sorted(candidate.program.names)
        asked = (replace(candidate, question=f"What color is the {name}?") for name in names)
        beliefs = await asyncio.gather(*(self.belief(one, blind=True) for one in asked))
        candidate = candidate.measured(blind=max(beliefs))
        return candidate.rejected(GUESSABLE) if candidate.figures["blind"] else candidate

    async def belief(self, candidate: Candidate, blind: bool = False) -> float:
        """The probability that the unaided model gives the answer; 0 if it says another."""
        question = bare_question(candidate.question)
        reply = await self.probes.reply(None if blind else self.probes.view, question)
        return math.exp(reply.log_probability) * agrees(reply.text, candidate.answer, question)


def is_unsettled(program: Program, facts: Facts) -> bool:
    """A question about an unnamed thing is a free one, unless the facts show which is meant."""
    if program.is_open:
        try:
            evaluate(program, facts, strict=False)
        except NoAnswer:
            return True
    return False


def with_result(candidate: Candidate, program: Program, result: Result) -> Candidate:
    return replace(
        candidate,
        answer=result.answer,
        kind=program.skill,
        program=program,
        depth=result.depth,
        facts=tuple(sorted(result.facts)),
        evidence=result.evidence,
        wrong=result.wrong,
    )


def agrees(said: str, answer: str, question: str) -> bool:
    return said == answer or (not is_refusal(said) and same_answer(said, answer, question))


def _confirms(claim: Claim, measured: str) -> bool:
    """Whether the measured answer earns full credit against the row."""
    theirs = {claim.answer, *claim.answers}
    if measured in claim.choices:
        return credit(theirs & {measured}, claim.answer, claim.answers) == 1
    agreeing = {one for one in theirs if agrees(one, measured, bare_question(claim.question))}
    return credit(agreeing, claim.answer, claim.answers) == 1


async def verifier_of(task: Task, context: Context) -> Verifier:
    probes = Probes(task.view, context.checker)
    return Verifier(probes, context, await medium_of(probes))


async def verify_claims(task: Task, claims: Sequence[Claim], context: Context) -> list[Candidate]:
    async def one(claim: Claim) -> Candidate:
        try:
            return await (await shared).verify(claim.question, claim)
        except Unusable as error:
            return Candidate(claim.question).rejected(error.reason)

    shared = asyncio.ensure_future(verifier_of(task, context))
    return await asyncio.gather(*map(one, claims))
