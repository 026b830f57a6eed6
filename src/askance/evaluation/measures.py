"""What can be measured of a raw question without a judge, by the grounded recipe's checks."""

from askance.questions.checks import CHECKS, Case, examine
from askance.questions.form import flaw
from askance.questions.look import medium_of
from askance.questions.probes import Probes
from askance.questions.records import Candidate
from askance.questions.replies import Unusable

MEASURES = ("passes", "needs_image", "solved")


async def measure(probes: Probes, question: str) -> dict[str, object]:
    """`needs_image` is missing where no answer was found, and `solved` where none was confirmed."""
    if reason := flaw(question):
        return {"passes": False, "reason": reason}
    try:
        case = Case(probes, await medium_of(probes), question)
        reason = (await examine(case, Candidate(question), list(CHECKS))).reason
        found: dict[str, object] = {"passes": reason is None, "reason": reason}
        if case.careful and case.careful.answer:
            found["needs_image"] = not await case.plain_belief(case.careful.answer, blind=True)
        if case.careful and reason is None:
            found["checked_answer"] = case.careful.answer
            found["solved"] = round(await case.plain_belief(case.careful.answer), 3)
    except Unusable as error:
        return {"passes": False, "reason": error.reason}
    return found
