"""A run folder holds the work of one model, one method and one set of settings, and no other."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from askance.errors import UserError
from askance.questions.prompts import BUILT_IN
from askance.runs.store import Store
from askance.seeds import fingerprint

REVISIONS = {"measured": 2, "stated": 1}
"""By grounding. Raise one with any change to the code that alters what is found for an image."""
_UNRECORDED = {"measured": "revision 1", "stated": "9b467f4fe36f9c334eaf6df847800efb"}
"""The methods of the release that did not write them down."""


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


def method(grounding: str) -> str:
    """What this askance's built-in prompts and checks are known by."""

    def is_used(name: str) -> bool:
        if name.startswith(("answer", "steer-")):
            return True
        return name != "judge" and name.startswith("paper-") == (grounding == "stated")

    texts = {
        f.stem: f.read_text("utf-8").strip() for f in BUILT_IN.glob("*.txt") if is_used(f.stem)
    }
    return fingerprint(REVISIONS[grounding], texts)


def takes_questions(store: Store, grounding: str) -> bool:
    """Whether what the run has found so far, if anything, was found by today's method."""
    now, before = method(grounding), store.note("method")
    if store.last_round():
        return (before or _UNRECORDED[grounding]) == now
    if before != now:
        store.set_notes({"method": now, "self-test": None})
    return True


def closed(out: Path) -> UserError:
    return UserError(
        f"{out} was asked under the built-in prompts and checks of another askance version, so "
        "this one adds no questions to it. Its rows can still be reviewed, exported and trained "
        "on. To ask more, choose another --out, or use that version."
    )
