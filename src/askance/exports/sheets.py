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
from askance.inputs.truths import as_typed

_FORMULA = re.compile(r"(?!-\d+\.?\d*$)\s*[=+\-@]")
_MISSING = re.compile(r"(?i)#?n/?a|none|null|nan|<na>")
"""What pandas, and so VLMEvalKit, would read as no value."""
_TYPED = re.compile(r"(?i)[-+]?(?:[\d.]+(?:e[-+]?\d+)?|inf)|true|false")
"""What it would read as a number or a Boolean, in a column of nothing else."""
_PLAIN = re.compile(r"[^\W\d_]+(?: [^\W\d_]+)*|0|[1-9]\d{0,8}")
_VOTES = 10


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
            "'" * (as_typed(pair.answer) != pair.answer) + pair.answer,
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
    """VLMEvalKit scores a whole file by letter if it has columns A and B, so it has them only if
    every row has options. A cell that would be misread gets a space, which changes no meaning."""
    sizes = [len(pair.choices) for pair in pairs]
    letters = ascii_uppercase[: max(sizes) if min(sizes) > 1 else 0]
    columns = [_column([[*p.choices, *[""] * 26][n] for p in pairs]) for n in range(len(letters))]

    def rows() -> Iterator[Sequence[object]]:
        yield ["index", "question", *letters, "answer", "category", "id", "image_path", "image"]
        first: dict[object, int] = {}
        for index, pair in enumerate(pairs):
            image: object = first.setdefault(pair.views, index)
            if image == index:
                images = [base64.b64encode(encoded(view)).decode() for view in pair.views]
                image = images if pair.more else images[0]
            # Without names it caches images by index, and would show those of an earlier export.
            names = [file_name(view) for view in pair.views]
            if letters:
                right = letters[pair.choices.index(pair.answer)]
                texts = [pair.question, *(column[index] for column in columns), right]
            else:
                texts = _open_ended(pair)
            texts += str(pair.row.get("kind") or "other"), str(pair.row.get("id") or index)
            safe = (f" {t}" if _FORMULA.match(t) or _MISSING.fullmatch(t) else t for t in texts)
            yield [index, *safe, names if pair.more else names[0], image]

    _write(path, rows(), "\t", "utf-8")


def _column(options: list[str]) -> list[str]:
    """Beside an empty cell pandas would show 3 as 3.0, which marks out an option."""
    typed = all(_TYPED.fullmatch(option) for option in options if option)
    if not typed or all(option.isdecimal() and _PLAIN.fullmatch(option) for option in options):
        return options
    return [option and f"{option}\N{NO-BREAK SPACE}" for option in options]


def _open_ended(pair: Pair) -> list[str]:
    """VLMEvalKit runs `eval` on an answer, so any but plain words goes as a list of literals."""
    by_letter = dict(zip(ascii_uppercase, pair.choices, strict=False))
    question = "\n".join([pair.question, *(f"{c}. {option}" for c, option in by_letter.items())])
    accepted = [pair.answer, *pair.answers, *(c for c in by_letter if by_letter[c] == pair.answer)]
    if len(pair.answers) == _VOTES and not pair.choices:
        accepted = list(pair.answers)
    elif len(accepted) == _VOTES:  # Or they would be read back as votes.
        accepted.append(pair.answer)
    misread = _MISSING.fullmatch(pair.answer) or (
        _TYPED.fullmatch(pair.answer) and pair.answer.isalpha()
    )
    plain = len(accepted) == 1 and _PLAIN.fullmatch(pair.answer) and not misread
    return [question, pair.answer if plain else repr(accepted)]
