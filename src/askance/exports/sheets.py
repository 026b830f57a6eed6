"""CSV for spreadsheets, and VLMEvalKit's TSV."""

import base64
import csv
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from string import ascii_uppercase

from askance import disk
from askance.exports.bundle import Bundle, encoded, file_name, save_images
from askance.inputs.pairs import Pair

_FORMULA = re.compile(r"(?!-\d+\.?\d*$)\s*[=+\-@]")
_MISSING = re.compile(r"(?i)#?n/?a|none|null|nan|<na>")
"""What pandas, and so VLMEvalKit, would read as no value."""


def _write(path: Path, rows: Iterable[Sequence[object]], delimiter: str, encoding: str) -> None:
    with disk.replacing(path) as scratch, scratch.open("w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows(rows)


def spreadsheet(bundle: Bundle, out: Path) -> None:
    """With a byte-order mark, without which Excel does not read UTF-8."""

    def cells(pair: Pair, folder: str) -> list[str]:
        images = [f"{folder}/{file_name(view)}" for view in pair.views]
        lists = (
            json.dumps(s, ensure_ascii=False) if s else "" for s in (pair.choices, pair.answers)
        )
        values = [
            json.dumps(images) if pair.more else images[0],
            pair.question,
            pair.answer,
            *lists,
        ]
        values += (str(pair.row.get(key) or "") for key in ("kind", "id"))
        return [f"'{value}" if _FORMULA.match(value) else value for value in values]

    header = ["image", "question", "answer", "choices", "answers", "kind", "id"]
    for split, pairs in bundle.splits.items():
        save_images((view for pair in pairs for view in pair.views), out / "images" / split)
        rows = (cells(pair, f"images/{split}") for pair in pairs)
        _write(out / f"{split}.csv", chain([header], rows), ",", "utf-8-sig")


def vlmevalkit(pairs: Sequence[Pair], path: Path) -> None:
    """A cell that would be misread gets a space in front, which changes no prompt's meaning."""
    letters = ascii_uppercase[: max(len(pair.choices) for pair in pairs)]

    def rows() -> Iterator[Sequence[object]]:
        yield ["index", "question", *letters, "answer", "category", "id", "image"]
        first: dict[object, int] = {}
        for index, pair in enumerate(pairs):
            image: object = first.setdefault(pair.views, index)
            if image == index:
                images = [base64.b64encode(encoded(view)).decode() for view in pair.views]
                image = images if pair.more else images[0]
            options = [*pair.choices, *[""] * (len(letters) - len(pair.choices))]
            answer = letters[pair.choices.index(pair.answer)] if pair.choices else pair.answer
            if pair.answers and not pair.choices:
                answer = repr([pair.answer, *pair.answers])
            texts = [pair.question, *options, answer, str(pair.row.get("kind") or "other")]
            texts.append(str(pair.row.get("id") or index))
            safe = (f" {t}" if _FORMULA.match(t) or _MISSING.fullmatch(t) else t for t in texts)
            yield [index, *safe, image]

    _write(path, rows(), "\t", "utf-8")
