"""From settings to what the method needs: the user's examples, and thresholds for this model."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from pydantic import TypeAdapter

from askance.engines.base import Engine, Refused
from askance.engines.hosts import Roles
from askance.errors import UserError
from askance.images.views import View
from askance.pairs import read_objects
from askance.questions.calibration import self_test
from askance.questions.look import measured_scene
from askance.questions.probes import Probes
from askance.questions.replies import Unusable
from askance.reports.progress import say
from askance.results import SelfTest
from askance.runs.asking import Brief
from askance.runs.store import Store
from askance.settings import Settings
from askance.workers.base import Workers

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
    brief: Brief, workers: Workers, views: Sequence[View], store: Store, strict: bool = True
) -> Brief:
    """With the run's thresholds, set on its first images. Only a run that has outgrown a small
    self-test takes another, which then applies to the images still to come."""
    lot = LARGE_LOT if len(views) >= 1000 else max(3, min(8, len(views) // 6))
    lots, result = views[: 2 * lot], stored_self_test(store)
    if result is None or len(lots) // 2 > 2 * result.images:
        say(f"Self-test on {len(lots)} images, to set the thresholds for this model.")
        try:
            result = workers.once(partial(_self_test, brief, lots, strict))
        except Refused:
            lots = _harmless(brief, workers, lots)
            try:
                result = workers.once(partial(_self_test, brief, lots, strict))
            except Refused as error:
                raise UserError(f"The self-test failed: {error}.") from None
        store.set_note("self-test", _SELF_TEST.dump_python(result, mode="json"))
    return partial(brief, thresholds=result.thresholds)


def _self_test(
    brief: Brief, views: Sequence[View], strict: bool, models: Roles[Engine]
) -> SelfTest:
    return self_test(views, brief(models), strict)


async def _look(brief: Brief, models: Roles[Engine], view: View) -> None:
    with suppress(Unusable):
        await measured_scene(Probes(view, brief(models)), 0)


def _harmless(brief: Brief, workers: Workers, views: Sequence[View]) -> list[View]:
    """Without the images that a server refuses or that crash a worker."""
    failed: dict[View, str] = {}
    workers.each(partial(_look, brief), views, lambda *_: None, failed.__setitem__)
    if len(failed) == len(views):
        raise UserError(f"No image could be asked about: {failed[views[0]]}.")
    return [view for view in views if view not in failed]
