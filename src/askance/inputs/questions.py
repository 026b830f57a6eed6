"""Appendix F: another system's questions, from a file."""

from collections import defaultdict
from pathlib import Path

from askance.errors import UserError
from askance.images.views import View
from askance.inputs.cells import is_blank, text
from askance.inputs.pairs import open_views
from askance.inputs.rows import NO_IMAGE, locate_rows
from askance.inputs.tables import IMAGE_COLUMNS, TEXT_SUFFIXES, read_table


def holds_questions(source: str | Path) -> bool:
    """Parquet files and data sets are taken for their images, as CV-Bench is in the paper."""
    if Path(source).suffix.lower() not in TEXT_SUFFIXES - {".txt"} or not Path(source).is_file():
        return False
    _, row = next(read_table(source, IMAGE_COLUMNS), ("", {}))
    return bool({"question", "conversations", "messages"} & set(row))


def read_questions(
    source: str | Path, out: Path, root: str | None
) -> dict[str, dict[str, list[str]]]:
    """By system and image digest. Rows name their system in `model`; otherwise it is the file."""
    entries = [entry for entry in locate_rows(source, out, root=root) if entry.fault != NO_IMAGE]
    views = open_views(entries)
    found: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for entry in entries:
        view, asked = entry.fault or views[entry.files[0]], entry.row.get("question")
        try:
            if not isinstance(view, View) or entry.files[1:]:
                raise ValueError(view if isinstance(view, str) else "it has several images")
            # An empty reply is a system's failure to ask, and is scored as one.
            question = "" if asked is not None and is_blank(asked) else text(asked, "question")
        except ValueError as error:
            raise UserError(f"{entry.place}: {error}.") from None
        found[str(entry.row.get("model") or source)][view.digest].append(question)
    return found
