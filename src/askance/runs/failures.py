"""Telling images that cannot be done from a run in which nothing can."""

from askance.errors import UserError
from askance.runs.store import Store

MOST_IN_A_ROW = 32


class Streak:
    """An image that has failed before does not count: on resuming, those all come together."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._length = 0

    def succeeded(self) -> None:
        self._length = 0

    def failed(self, key: str, reason: str) -> None:
        if self._store.note(f"failed {key}"):
            return
        self._store.set_note(f"failed {key}", reason)
        self._length += 1
        if self._length >= MOST_IN_A_ROW:
            raise UserError(
                f"{self._length} images in a row failed: {reason}. Finished work is safe."
            )
