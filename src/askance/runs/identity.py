"""A run folder holds the work of one model under one set of settings, and refuses any other."""

from collections.abc import Mapping
from typing import Any

from askance.errors import UserError
from askance.runs.store import Store


def hold_to(store: Store, key: str, now: Mapping[str, Any]) -> None:
    """Record these values on first use; afterwards refuse different ones."""
    before, out = store.note(key), store.path.parent
    if before is None:
        store.set_note(key, now)
        return
    changes = [
        f"{name} was {before[name]!r} and is now {now[name]!r}"
        for name in now
        if name in before and before[name] != now[name]
    ]
    if changes:
        raise UserError(
            f"{out} holds work done with other settings: {'; '.join(changes)}. Repeat the "
            "earlier settings to resume it, or choose another --out."
        )
