"""Ratings on the rubric from a file: a filled-in sheet, a review's log, or another evaluation's."""

from collections import defaultdict
from pathlib import Path
from statistics import fmean

from askance.errors import UserError
from askance.images.find import identify
from askance.inputs.cells import Shelf, image_column, is_blank, text
from askance.inputs.reviews import row_id
from askance.inputs.tables import RUBRIC, Row, folder_of, read_table


def read_ratings(source: str | Path, out: Path) -> dict[str, dict[str, float]]:
    """By the question's id, the mean over raters. A named rater's latest rating counts."""
    shelf, digests = Shelf(folder_of(source), out), dict[str, str]()
    given: dict[str, dict[object, dict[str, float]]] = defaultdict(dict)

    def id_of(row: Row) -> str:
        if str(row.get("id")).startswith("q") and len(str(row["id"]).strip()) == 16:
            return str(row["id"]).strip()
        if not (column := image_column(row)):
            raise ValueError("it needs the `id` from sheet.jsonl, or `image` and `question`")
        file = shelf.files(row[column])[0]
        if file not in digests:
            digests[file] = identify(Path(file)).digest
        return row_id(digests[file], text(row.get("question"), "question"))

    for where, row in read_table(source, RUBRIC):
        cells = row["rating"] if isinstance(row.get("rating"), dict) else row
        try:
            levels = {
                line: _level(cells[line], line) for line in RUBRIC if not is_blank(cells.get(line))
            }
            if levels:
                given[id_of(row)][str(row.get("rater") or where)] = levels
        except (ValueError, UserError) as error:
            raise UserError(f"{source}, {where}: {error}.") from None
    if not given:
        raise UserError(f"No row of {source} has a rating under {', '.join(RUBRIC)}.")
    return {
        id: {
            line: fmean(some)
            for line in RUBRIC
            if (some := [levels[line] for levels in raters.values() if line in levels])
        }
        for id, raters in given.items()
    }


def _level(cell: object, line: str) -> float:
    try:
        if 0 <= (level := float(str(cell))) <= 5:
            return level
    except ValueError:
        pass
    raise ValueError(f"`{line}` is {cell!r}, and must be a number from 0 to 5")
