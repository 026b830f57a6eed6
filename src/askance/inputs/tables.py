"""Records out of JSON Lines, JSON, CSV, TSV, Parquet and Hugging Face data sets."""

import csv
import json
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from random import Random
from typing import Any, TextIO

from askance.errors import UserError
from askance.inputs import hub
from askance.inputs.truths import as_typed

Row = dict[str, Any]
Record = tuple[str, Row]
"""Where it is, such as "line 3", and what it holds."""

USUAL_IMAGE_COLUMNS = (
    "image",
    "images",
    "image_path",
    "file_name",
    "file_names",
    "filename",
    "path",
)
IMAGE_COLUMNS = (
    *USUAL_IMAGE_COLUMNS,
    *("image_bytes", "image_base64", "image_paths", "image_file", "image_name", "image_url"),
    *("img", "img_path", "imgname"),
)
RUBRIC = ("search", "coverage", "context", "spatial")
TEXT_SUFFIXES = {".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".txt"}
TITLE_LINES = 20
"""How far down a table's header may be."""
_KNOWN = {*IMAGE_COLUMNS, *RUBRIC, "question", "answer", "answers", "choices", "kind", "kept", "id"}
_KNOWN |= {"options", "hint", "keep", "label", "query", "prompt", "response", "system_prompt"}
_KNOWN |= {"correct_answer", "correct_option", "ground_truth", "answer_index", "chosen"}
_WRAPPERS = ("data", "annotations", "questions", "samples", "examples", "items", "records", "rows")
"""Under one of these keys, a JSON file may keep its rows beside facts about the whole."""
_CHUNK = 2**20
_SPACE = re.compile(r"[\s\ufeff]*")
_DEFUSED = re.compile(r"^'(?=\s*[=+\-@])")
"""What keeps a spreadsheet from taking a cell as a formula."""


def is_table(source: str | Path) -> bool:
    path = Path(source)
    if hub.is_dataset(source):
        return True
    return path.suffix.lower() in {*TEXT_SUFFIXES, ".parquet", ".xlsx"} and not path.is_dir()


def folder_of(source: str | Path) -> Path:
    """What relative paths in the table start from."""
    return Path(source) if Path(source).is_dir() else Path(source).parent


def read_table(
    source: str | Path, needs: Collection[str], sample: int | None = None
) -> Iterator[Record]:
    """A CSV's header is the first line with a column from `needs`. With `sample`, a data set gives
    only that many of its rows; a larger sample includes every smaller one."""
    path, suffix = Path(source), Path(source).suffix.lower()
    if hub.is_dataset(source):
        records = _dataset(hub.load(source), sample)
    elif path.is_dir() or suffix == ".parquet":
        records = _parquet(path, sample)
    elif suffix in (".xlsx", ".xls", ".ods", ".numbers"):
        raise UserError(f"{path} is a workbook. Save its sheet as CSV UTF-8.")
    else:
        records = _delimited(path, needs) if suffix in (".csv", ".tsv", ".txt") else _json(path)
    for where, row in records:
        yield where, {column_name(key): value for key, value in row.items()}


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            yield file
    except UnicodeDecodeError:
        with path.open(encoding="utf-8", errors="replace") as file:
            line = next((n for n, text in enumerate(file, 1) if "\ufffd" in text), 1)
        raise UserError(
            f"{path}, line {line}: not UTF-8 text. Save it as UTF-8 (in a spreadsheet, CSV UTF-8)."
        ) from None
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}.") from None


def column_name(name: str) -> str:
    known = name.strip().lower().replace(" ", "_")
    return known if known in _KNOWN else name.strip()


def _json(path: Path) -> Iterator[Record]:
    """Objects one after another, on a line each or not, or one array of them."""
    for line, value in _json_values(path):
        if isinstance(value, dict) and not set(map(column_name, value)) & {
            "question",
            *IMAGE_COLUMNS,
        }:
            value = next((value[k] for k in _WRAPPERS if isinstance(value.get(k), list)), value)
        for number, row in enumerate(value, 1) if isinstance(value, list) else [(0, value)]:
            where = f"row {number}" if number else f"line {line}"
            if not isinstance(row, dict):
                raise UserError(f"{path}, {where}: not a JSON object.")
            yield where, row


def _json_values(path: Path) -> Iterator[tuple[int, Any]]:
    """Each with its first line. Whole lines are read, and JSON has no token that spans two, so a
    value that is only unfinished fails at the very end of what was read."""
    decoder, line, text, at = json.JSONDecoder(), 1, "", 0
    with open_text(path) as file:
        while True:
            start = gap.end() if (gap := _SPACE.match(text, at)) else at
            line += text.count("\n", at, start)
            try:
                value, at = decoder.raw_decode(text, start)
            except (ValueError, RecursionError) as error:
                stop, rest = getattr(error, "pos", start), text[start:]
                # Doubling keeps the time linear in the size of one huge array.
                if stop == len(text) and (more := file.readlines(max(_CHUNK, len(rest)))):
                    text, at = rest + "".join(more).replace("\r\n", "\n").replace("\r", "\n"), 0
                    continue
                if not rest:
                    return
                line += text.count("\n", start, stop) if rest[0] == "[" else 0
                raise UserError(
                    f"{path}, line {line}: not a JSON object ({getattr(error, 'msg', error)})."
                ) from None
            yield line, value
            line += text.count("\n", start, at)


def _header(path: Path, file: TextIO, needs: Collection[str]) -> tuple[int, str, list[str]]:
    for number, line in enumerate(islice(file, TITLE_LINES), 1):
        splits = {d: next(csv.reader([line], delimiter=d, skipinitialspace=True)) for d in "\t,;|"}
        fitting = [d for d, cells in splits.items() if set(map(column_name, cells)) & set(needs)]
        if fitting:
            delimiter = max(fitting, key=lambda d: len(splits[d]))
            names = [column_name(cell) for cell in splits[delimiter]]
            if twice := [name for name in names if name and names.count(name) > 1]:
                raise UserError(f"{path}, line {number}: two columns are named {twice[0]!r}.")
            return number, delimiter, names
    usual = " or ".join(islice(needs, 4))
    raise UserError(f"{path} has no header with a column named {usual}. Add one.")


def _delimited(path: Path, needs: Collection[str]) -> Iterator[Record]:
    """Cells stay text, so that `NA` and `007` do."""
    csv.field_size_limit(2**31 - 1)  # A cell may be a whole image.
    with open_text(path) as file:
        top, delimiter, names = _header(path, file, needs)
        reader = csv.reader(file, delimiter=delimiter, skipinitialspace=True, strict=True)
        where = f"line {top + 1}"
        try:
            for cells in reader:
                if any(cell.strip() for cell in cells[len(names) :]):
                    raise csv.Error(f"{len(cells)} cells under a header of {len(names)}")
                if any(map(str.strip, cells)):
                    named = zip(names, [*cells, *[""] * len(names)], strict=False)
                    yield where, _as_meant({name: cell for name, cell in named if name})
                where = f"line {top + reader.line_num + 1}"
        except csv.Error as error:
            raise UserError(
                f"{path}, {where}: {error}. Put quotes round a cell that holds {delimiter!r} or a "
                "quote, and double the quotes in it."
            ) from None


def _as_meant(cells: dict[str, str]) -> Row:
    row = {name: _DEFUSED.sub("", cell) for name, cell in cells.items()}
    answer = row.get("answer", "")
    if answer.startswith("'") and as_typed(answer[1:]) != answer[1:]:
        return row | {"answer": answer[1:]}
    # A benchmark's TSV was saved by no spreadsheet, and "true or false?" is not answered "yes".
    if (
        not answer
        or "index" in row
        or re.search(r"(?i)\btrue\W+(or\W+)?false", row.get("question", ""))
    ):
        return row
    return row | {"answer": as_typed(answer)}


def _sampled(rows: int, sample: int | None) -> list[int]:
    return sorted(Random(0).sample(range(rows), rows)[:sample])


def _dataset(dataset: Any, sample: int | None) -> Iterator[Record]:
    raw = dataset.with_format("arrow")  # Or its images would be decoded, and lose their bytes.
    for index in _sampled(len(dataset), sample):
        yield f"row {index + 1}", raw[index].to_pylist()[0]


def _parquet(path: Path, sample: int | None) -> Iterator[Record]:
    import pyarrow
    from pyarrow.parquet import ParquetFile

    shards = sorted(path.rglob("[!.]*.parquet")) if path.is_dir() else [path]
    if not shards:
        raise UserError(f"{path} is a folder. Name a file of rows, or a run.")
    words = {word for shard in shards for word in re.split(r"[\W_]", str(shard.relative_to(path)))}
    if len(splits := words & hub.SPLITS) > 1:
        raise UserError(
            f"{path} holds {' and '.join(sorted(splits))} files. Name one split, or a glob."
        )
    try:
        files = [ParquetFile(shard) for shard in shards]
        wanted = set(_sampled(sum(file.metadata.num_rows for file in files), sample))
        rows = (row for file in files for part in file.iter_batches(64) for row in part.to_pylist())
        yield from ((f"row {n + 1}", row) for n, row in enumerate(rows) if n in wanted)
    except (OSError, pyarrow.ArrowException) as error:
        raise UserError(f"{path} cannot be read as Parquet: {error}") from None
