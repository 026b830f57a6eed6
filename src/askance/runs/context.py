"""From settings to what the method needs: the user's examples, and thresholds for this model."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pydantic import TypeAdapter

from askance.errors import UserError
from askance.images.views import View
from askance.pairs import read_rows
from askance.questions.calibration import self_test
from askance.questions.records import Context
from askance.reports.progress import say
from askance.results import SelfTest
from askance.runs.store import Store
from askance.settings import Settings

_SELF_TEST = TypeAdapter(SelfTest)


def read_examples(settings: Settings) -> tuple[str, ...]:
    """Only the questions are used, so a row needs no image and no answer."""
    if not settings.examples:
        return ()
    questions = (row.row.get("question") for row in read_rows(Path(settings.examples)))
    found = tuple(" ".join(q.split())[:300] for q in questions if isinstance(q, str) and q.strip())
    if not found:
        raise UserError(f"No row of {settings.examples} has a `question`.")
    return found


def stored_self_test(store: Store) -> SelfTest | None:
    found = store.note("self-test")
    return _SELF_TEST.validate_python(found) if found else None


def calibrated(context: Context, views: Sequence[View], store: Store) -> Context:
    """With the run's thresholds. They are set once, on its first images, and then never move."""
    if context.settings.grounding != "measured":
        return context
    if (result := stored_self_test(store)) is None:
        lots = views[: 2 * max(3, min(context.base.width, len(views) // 6))]
        say(f"Self-test on {len(lots)} images, to set the thresholds for this model.")
        result = self_test(lots, context)
        store.set_note("self-test", _SELF_TEST.dump_python(result, mode="json"))
    return replace(context, thresholds=result.thresholds)
