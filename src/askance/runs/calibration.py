"""From settings to what the method needs: the user's examples, and thresholds for this model."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from pydantic import TypeAdapter

from askance.engines.base import Engine, Refused
from askance.engines.hosts import Roles
from askance.engines.replies import Unusable
from askance.errors import UserError
from askance.facts.look import look
from askance.facts.probes import Probes
from askance.images.views import View
from askance.inputs.rows import read_exchanges, run_files
from askance.progress import say
from askance.recipes.recipe import recipe_of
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
    files = [*map(str, run_files(Path(settings.examples)))] or [settings.examples]
    questions = (row.get("question") for file in files for _, row in read_exchanges(file))
    found = tuple(" ".join(q.split())[:300] for q in questions if isinstance(q, str) and q.strip())
    if not found:
        raise UserError(f"No row of {settings.examples} has a `question`.")
    return found


def stored_self_test(store: Store, key: str = "self-test") -> SelfTest | None:
    found = store.note(key)
    return _SELF_TEST.validate_python(found) if found else None


def calibrated(
    brief: Brief,
    workers: Workers,
    views: Sequence[View],
    store: Store,
    among: int = 0,
    key: str = "self-test",
) -> Brief:
    """With the run's thresholds, set on its first images. Only a run that has outgrown a small
    self-test takes another, which then applies to the images still to come. The `views`
    may be only the first `among` many."""
    images = max(among, len(views))
    lot = LARGE_LOT if images >= 1000 else max(3, min(8, images // 6))
    lots, result = views[: 2 * lot], stored_self_test(store, key)
    if result is None or len(lots) // 2 > 2 * result.images:
        say(f"Self-test on {len(lots)} images, to set the thresholds for this model.")
        began = time.monotonic()
        try:
            result = workers.once(partial(_self_test, brief, lots))
        except Refused:
            lots = _harmless(brief, workers, lots)
            try:
                result = workers.once(partial(_self_test, brief, lots))
            except Refused as error:
                raise UserError(f"The self-test failed: {error}.") from None
        result = replace(result, seconds=round(time.monotonic() - began, 1))
        store.set_note(key, _SELF_TEST.dump_python(result, mode="json"))
    return partial(brief, thresholds=result.thresholds)


def _self_test(brief: Brief, views: Sequence[View], models: Roles[Engine]) -> SelfTest:
    context = brief(models)
    self_test = recipe_of(context.settings).self_test
    assert self_test
    return self_test(views, context)


async def _look(brief: Brief, models: Roles[Engine], view: View) -> None:
    with suppress(Unusable):
        await look(Probes(view, brief(models).checker))


def _harmless(brief: Brief, workers: Workers, views: Sequence[View]) -> list[View]:
    """Without the images that a server refuses or that crash a worker."""
    failed: dict[View, str] = {}
    workers.each(partial(_look, brief), views, lambda *_: None, failed.__setitem__)
    if len(failed) == len(views):
        raise UserError(f"No image could be asked about: {failed[views[0]]}.")
    return [view for view in views if view not in failed]
