"""Question-answer files: the rows that `train`, `check` and `eval answers` read."""

import json
import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from askance.errors import UnreadableImage, UserError
from askance.images.find import identify
from askance.images.views import View
from askance.seeds import fingerprint

MAX_CHARACTERS = 8000
MAX_CHOICES = 26
BEYOND_LIMIT = "beyond --limit"


@dataclass(frozen=True)
class Pair:
    view: View
    question: str
    answer: str
    choices: tuple[str, ...] = ()
    answers: tuple[str, ...] = ()
    """Accepted alternatives."""
    row: Mapping[str, Any] = field(default_factory=dict, compare=False)
    """As it was read, with `image` made absolute so that it can be written anywhere."""


@dataclass(frozen=True)
class Fault:
    """A row that is JSON, but no usable pair."""

    row: Mapping[str, Any]
    line: int
    reason: str


def read_objects(path: Path) -> dict[int, dict[str, Any]]:
    """The rows of a JSON Lines file, by line number."""
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text. Save it as UTF-8 JSON Lines.") from None
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}. Give a JSON Lines file of rows.") from None
    rows = {}
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            row = json.loads(line)
        except json.JSONDecodeError as error:
            row = error
        if not isinstance(row, dict):
            cause = f" ({row.msg})" if isinstance(row, json.JSONDecodeError) else ""
            raise UserError(
                f"{path}, line {number}: not a JSON object{cause}. Put one on each line."
            )
        rows[number] = row
    if not rows:
        raise UserError(f"{path} has no rows. Each needs `image`, `question` and `answer`.")
    return rows


def read_rows(path: Path, limit: int | None = None) -> list[Pair | Fault]:
    """Only the first `limit` images are opened. The others' rows are faults that `sound` drops."""
    rows, absolute = read_objects(path), cache(lambda name: os.path.realpath(path.parent / name))
    for row in rows.values():
        if isinstance(row.get("image"), str) and "\0" not in row["image"]:
            row["image"] = absolute(row["image"])
    named = (row["image"] for row in rows.values() if isinstance(row.get("image"), str))
    with ThreadPoolExecutor(4) as threads:
        found = {
            name: threads.submit(identify, Path(name))
            for name in list(dict.fromkeys(named))[:limit]
        }

    def convert(number: int, row: dict[str, Any]) -> Pair | Fault:
        if not isinstance(row.get("image"), str):
            return Fault(row, number, "`image` is missing or not a path")
        if row["image"] not in found:
            return Fault(row, number, BEYOND_LIMIT)
        try:
            return _pair(row, View(Path(row["image"]), found[row["image"]].result().digest))
        except (ValueError, UnreadableImage) as error:
            return Fault(row, number, str(error))

    return [convert(number, row) for number, row in rows.items()]


def sound(rows: Sequence[Pair | Fault], path: Path) -> list[Pair]:
    """The rows as pairs. A fault stops the command, with its line, before a model is loaded."""
    faults = [row for row in rows if isinstance(row, Fault) and row.reason != BEYOND_LIMIT]
    if faults:
        more = f" {len(faults) - 1} more rows have faults." if faults[1:] else ""
        raise UserError(f"{path}, line {faults[0].line}: {faults[0].reason}.{more}")
    return [row for row in rows if isinstance(row, Pair)]


def read_pairs(path: Path, limit: int | None = None) -> list[Pair]:
    return sound(read_rows(path, limit), path)


def by_image(pairs: Sequence[Pair]) -> list[list[int]]:
    """The pairs' indices, grouped by image in order of first appearance."""
    groups = defaultdict(list)
    for index, pair in enumerate(pairs):
        groups[pair.view.digest].append(index)
    return list(groups.values())


def identity(pairs: Sequence[Pair]) -> str:
    return fingerprint([(p.view.key, p.question, p.answer, p.choices, p.answers) for p in pairs])


def _pair(row: dict[str, Any], view: View) -> Pair:
    question, answer = (_text(row.get(key), key) for key in ("question", "answer"))
    choices, answers = (_texts(row.get(key), key) for key in ("choices", "answers"))
    if choices and answer not in choices:
        raise ValueError(f"the answer {answer!r} is not one of `choices`")
    if len(choices) > MAX_CHOICES:
        raise ValueError(f"there are more than {MAX_CHOICES} `choices`")
    return Pair(view, question, answer, choices, answers, row)


def _texts(values: object, key: str) -> tuple[str, ...]:
    if not isinstance(values, list | None):
        raise ValueError(f"`{key}` must be a list")
    return tuple(_text(value, key) for value in values or ())


def _text(value: object, key: str) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if not isinstance(value, str | int | float) or not (text := str(value).strip()):
        raise ValueError(f"`{key}` is missing, empty or not text")
    if len(text) > MAX_CHARACTERS:
        raise ValueError(f"`{key}` is over {MAX_CHARACTERS:,} characters")
    text.encode()  # Raises for half a surrogate pair, which no tokenizer takes.
    return text.replace("\N{NO-BREAK SPACE}", " ")
