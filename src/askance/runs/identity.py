"""A run folder holds the work of one model under one set of settings, and refuses any other."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from askance.errors import UserError
from askance.runs.store import Store


def refuse_changes(out: Path, before: Mapping[str, Any], now: Mapping[str, Any]) -> None:
    changes = [
        f"{key} was {before[key]!r} and is now {now[key]!r}"
        for key in now
        if key in before and before[key] != now[key]
    ]
    if changes:
        raise UserError(
            f"{out} holds work done with other settings: {'; '.join(changes)}. Repeat the "
            "earlier settings to resume it, or choose another --out."
        )


def hold_to(store: Store, key: str, now: Mapping[str, Any]) -> None:
    """Record these values on first use; afterwards refuse different ones."""
    before = store.note(key)
    if before is None:
        store.set_note(key, now)
    else:
        refuse_changes(store.path.parent, before, now)
