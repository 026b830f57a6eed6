"""From settings to what the method needs: the user's examples, and thresholds for this model."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pydantic import TypeAdapter

from askance.errors import UserError
from askance.images.views import View
from askance.pairs import read_objects
from askance.questions.calibration import self_test
from askance.questions.records import Context
from askance.reports.progress import say
from askance.results import SelfTest
from askance.runs.store import Store
from askance.settings import Settings

LARGE_LOT = 32
_SELF_TEST = TypeAdapter(SelfTest)


def read_examples(settings: Settings) -> tuple[str, ...]:
    """Only the questions are used, so a row needs no image and no answer."""
    if not settings.examples:
        return ()
    questions = (row.get("question") for row in read_objects(Path(settings.examples)).values())
    found = tuple(" ".join(q.split())[:300] for q in questions if isinstance(q, str) and q.strip())
    if not found:
        raise UserError(f"No row of {settings.examples} has a `question`.")
    return found


def stored_self_test(store: Store) -> SelfTest | None:
    found = store.note("self-test")
    return _SELF_TEST.validate_python(found) if found else None


def calibrated(
    context: Context, views: Sequence[View], store: Store, strict: bool = True
) -> Context:
    """With the run's thresholds, set on its first images. Only a run that has outgrown a small
    self-test takes another, which then applies to the images still to come."""
    if context.settings.grounding != "measured":
        return context
    lot = LARGE_LOT if len(views) >= 1000 else max(3, min(8, len(views) // 6))
    lots, result = views[: 2 * lot], stored_self_test(store)
    if result is None or len(lots) // 2 > 2 * result.images:
        say(f"Self-test on {len(lots)} images, to set the thresholds for this model.")
        result = self_test(lots, context, strict)
        store.set_note("self-test", _SELF_TEST.dump_python(result, mode="json"))
    return replace(context, thresholds=result.thresholds)
