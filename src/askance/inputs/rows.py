"""A table's rows in askance's own terms, each with the absolute paths of its images."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from askance.errors import UnreadableImage, UserError
from askance.images.unpack import FOLDER
from askance.inputs import conversations, layouts
from askance.inputs.anchors import DIGEST, Anchors
from askance.inputs.cells import Shelf, image_column, is_embedded
from askance.inputs.layouts import QUESTION_COLUMNS
from askance.inputs.tables import Row, folder_of, read_table

BEYOND_LIMIT = "beyond --limit"
NO_IMAGE = "about no image"
DRILLS = "drills.jsonl"


@dataclass(frozen=True)
class Located:
    place: str
    """The file and the line, for messages."""
    row: Row
    """As it was read, with `image` made absolute so that it can be written anywhere."""
    files: tuple[str, ...] = ()
    fault: str | None = None


def run_files(run: Path, name: str = "questions.jsonl") -> list[Path]:
    found = (path for path in run.glob(f"round-*/{name}") if path.parent.name[6:].isdigit())
    return sorted(found, key=lambda path: int(path.parent.name[6:]))


def locate_rows(
    source: str | Path,
    out: Path,
    limit: int | None = None,
    root: str | None = None,
    needs: Collection[str] = QUESTION_COLUMNS,
    sample: int | None = None,
) -> list[Located]:
    """Rows past the first `limit` images are faults. Embedded images are unpacked into `out`."""
    shelf, seen = Shelf(Path(root) if root else folder_of(source), out), set[str]()
    found, by_index = [], {}
    for place, row in read_exchanges(source, needs, sample):
        column = image_column(row)
        if column == "imgname" and (shelf.root / "png").is_dir():  # As ChartQA is unpacked.
            shelf = replace(shelf, root=shelf.root / "png")
        if column is None:
            # Such rows are usual in these layouts, and their own readers pass over them.
            usual = conversations.is_conversation(row) or (
                "image" in row and ("index" in row or "hint" in row)
            )
            found.append(Located(place, row, (), NO_IMAGE if usual else "`image` is missing"))
            continue
        try:
            wanted = "index" in row or not limit or len(seen) < limit
            files = tuple(shelf.files(row[column], wanted))
            if files[1:] and not wanted and files[0] in seen:
                shelf.files(row[column])
        except ValueError as error:
            found.append(Located(place, row, (), str(error)))
            continue
        seen.update(files[:1])
        if "index" in row:
            by_index[str(row["index"])] = files
        unpacked = column if any(Path(file).parent.name == FOLDER for file in files) else None
        row = {key: cell for key, cell in row.items() if key != unpacked and not is_embedded(cell)}
        found.append(Located(place, row, files))
    if not found:
        raise UserError(f"{source} has no rows.")
    return list(_anchored(list(_within(limit, found, by_index)), folder_of(source), root))


def _anchored(found: list[Located], near: Path, root: str | None) -> Iterator[Located]:
    anchors = Anchors(((Path(e.files[0]), e.row) for e in found if e.files), near, root)
    for entry in found:
        if entry.fault or entry.files[1:]:
            yield entry
            continue
        try:
            path = str(anchors.image(Path(entry.files[0]), entry.row.get(DIGEST)))
        except UnreadableImage as error:
            yield replace(entry, fault=str(error))
        else:
            moved = path != entry.files[0]
            yield Located(entry.place, entry.row | {"image": path}, (path,)) if moved else entry


def read_exchanges(
    source: str | Path, needs: Collection[str] = QUESTION_COLUMNS, sample: int | None = None
) -> Iterator[tuple[str, Row]]:
    for where, record in read_table(source, needs, sample):
        try:
            rows = layouts.exchanges(record)
        except (ValueError, TypeError) as error:
            raise UserError(f"{source}, {where}: {error}.") from None
        yield from ((f"{source}, {where}", row) for row in rows)


def _within(
    limit: int | None, found: list[Located], by_index: dict[str, tuple[str, ...]]
) -> Iterator[Located]:
    seen: set[str] = set()
    for entry in found:
        row, files = entry.row, entry.files
        if not files:
            yield entry
            continue
        if "index" in row:  # In a VLMEvalKit file, a short `image` is the index of another row.
            files = by_index.get(str(row.get("image")), files)
        if not limit or len(seen) < limit:
            seen.add(files[0])
        row = row | {"image": files[0] if len(files) == 1 else list(files)}
        yield Located(entry.place, row, files, None if files[0] in seen else BEYOND_LIMIT)
