"""A run folder holds the work of one model, one method and one set of settings, and no other."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from askance.errors import UserError
from askance.recipes.recipe import Recipe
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


def takes_questions(store: Store, recipe: Recipe) -> bool:
    """Whether what the run has found so far, if anything, was found by today's method."""
    now, before = recipe.method, store.note("method")
    if store.last_round():
        return (before or recipe.unrecorded) == now
    if before != now:
        store.set_notes({"method": now, "self-test": None})
    return True


def closed(out: Path) -> UserError:
    return UserError(
        f"{out} was asked under the built-in prompts and checks of another askance version, so "
        "this one adds no questions to it. Its rows can still be reviewed, exported and trained "
        "on. To ask more, choose another --out, or use that version."
    )
