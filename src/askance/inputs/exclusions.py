"""Rows that are sound, but are not to be taught, scored or exported."""

import re
from collections.abc import Sequence

from askance.inputs.cells import is_blank
from askance.inputs.conversations import is_conversation
from askance.inputs.tables import Row
from askance.inputs.truths import BOOLEANS, MARKS, spelling

NOT_KEPT = "marked as not kept"
DROPPED = "dropped in review"
NOT_CONFIRMED = "that the checks did not keep"
BAD = "whose reply is marked as bad"
UNFILLED = "with a <bbox> or <ref-object> to fill in; write the text as the model is to give it"
NOT_ONLY_IMAGES = "that need a video, a sound or a tool"
REASONS = (NOT_KEPT, DROPPED, NOT_CONFIRMED, BAD, UNFILLED, NOT_ONLY_IMAGES)

_KEPT = ("kept", "keep", "kto_tag")
_LABELS = MARKS | {"desirable": True, "undesirable": False, "chosen": True, "rejected": False}


def labels_are_binary(rows: Sequence[Row]) -> bool:
    """Otherwise a `label` of 0 is a class like any other."""
    return all(is_blank(r.get("label")) or spelling(r["label"]) in _LABELS for r in rows)


def exclusion(row: Row, binary: bool) -> str | None:
    """One of `REASONS`, or None for a row to use."""
    chat = is_conversation(row)
    marks = {key: _mark(row[key], key) for key in _KEPT if not is_blank(row.get(key))}
    if marks.get("kto_tag") is False or _labelled_bad(row, chat, binary):
        return BAD
    said = f"{row.get('question')} {row.get('answer')}"
    if (chat or "objects" in row) and re.search("<(?:bbox|ref-object)>(?!.*</bbox>)", said):
        return UNFILLED
    if chat and (re.search("<(?:video|audio)>", said) or not is_blank(row.get("tools"))):
        return NOT_ONLY_IMAGES
    # `check` and rejected.jsonl give a reason beside their figures. A person's mark has none.
    reason = row.get("reason")
    judged = "figures" in row and not is_blank(reason) and reason not in (NOT_KEPT, DROPPED)
    if marks.get("keep") is False or (marks.get("kept") is False and not judged):
        return NOT_KEPT
    return NOT_CONFIRMED if judged and not marks.get("kept") else None


def _labelled_bad(row: Row, chat: bool, binary: bool) -> bool:
    """As for KTO. In other data, a label may repeat the answer or name the image's class."""
    label, answer = spelling(row.get("label")), spelling(row.get("answer")).rstrip(".")
    if BOOLEANS.get(label) is False:
        return chat or ("answer" in row and answer not in ("no", label))
    repeats = label.isalpha() and re.match(rf"{label}\b", answer)
    return chat and binary and _LABELS.get(label) is False and not repeats


def _mark(cell: object, key: str) -> bool:
    if (mark := MARKS.get(spelling(cell))) is None:
        raise ValueError(f"`{key}` is {cell!r}. Write true or false")
    return mark
