"""Work on rows, image by image, with each result stored under its row's key."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

from askance.engines.base import Engine
from askance.engines.hosts import Roles
from askance.progress import progress
from askance.runs.failures import Streak
from askance.runs.store import Store
from askance.workers.base import Item, Work, Workers

RowWork = Work[list[Item], Sequence[Any]]
"""From one image's rows to a JSON value for each."""


async def _keyed(
    work: RowWork[Item], models: Roles[Engine], rows: Mapping[str, Item]
) -> dict[str, Any]:
    return dict(zip(rows, await work(models, list(rows.values())), strict=True))


def unstored(
    images: Iterable[Iterable[tuple[str, Item]]],
    store: Store,
    is_result: Callable[[Any], bool] = lambda note: note is not None,
) -> list[dict[str, Item]]:
    """Of each image's keys and rows, those that have no result yet."""
    missing = ({key: row for key, row in rows if not is_result(store.note(key))} for rows in images)
    return list(filter(None, missing))


def store_each(
    workers: Workers,
    work: RowWork[Item],
    images: Sequence[Mapping[str, Item]],
    store: Store,
    label: str,
) -> dict[str, str]:
    """Return the keys that got no result, with the reasons."""
    failed: dict[str, str] = {}
    streak = Streak(store)

    def save(_: object, results: dict[str, Any]) -> None:
        store.set_notes(results)
        streak.succeeded()
        advance()

    def give_up(rows: Mapping[str, Item], reason: str) -> None:
        failed.update(dict.fromkeys(rows, reason))
        streak.failed(min(rows), reason)
        advance()

    if images:
        with progress(label, len(images), "images") as advance:
            workers.each(partial(_keyed, work), images, save, give_up)
    return failed
