"""What can be measured of a raw question without a judge, by the grounded recipe's checks."""

import asyncio
from collections.abc import Sequence

from askance.engines.replies import Unusable
from askance.english.form import flaw
from askance.images.views import View
from askance.recipes.grounded.verify import Verifier, verifier_of
from askance.recipes.records import Context, Task

MEASURES = ("passes", "needs_image", "solved")


async def measure(
    view: View, questions: Sequence[str], context: Context
) -> list[dict[str, object]]:
    """`needs_image` is missing where no answer was found, and `solved` where none was confirmed."""
    try:
        verifier = await verifier_of(Task(view, 0, 0), context)
    except Unusable as error:
        return [{"passes": False, "reason": flaw(one) or error.reason} for one in questions]
    return await asyncio.gather(*(_measure(verifier, question) for question in questions))


async def _measure(verifier: Verifier, question: str) -> dict[str, object]:
    try:
        checked = await verifier.verify(question)
        found: dict[str, object] = {"passes": checked.reason is None, "reason": checked.reason}
        if checked.answer:
            found["needs_image"] = not await verifier.belief(checked, blind=True)
        if checked.reason is None:
            found["checked_answer"] = checked.answer
            found["solved"] = round(await verifier.belief(checked), 3)
    except Unusable as error:
        return {"passes": False, "reason": error.reason}
    return found
