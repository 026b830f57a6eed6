"""The options of a multiple-choice row, wherever it keeps them, and which of them is the answer."""

import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import takewhile
from string import ascii_uppercase

from askance.inputs.cells import as_list, is_blank, text, texts
from askance.inputs.layouts import INDEX_COLUMNS
from askance.inputs.tables import Row
from askance.inputs.truths import BOOLEANS, spelling

LISTS = ("choices", "options", "candidates", "multi-choice options")
_COLUMN = re.compile(r"(?i)(?:(?:option|opt|choice)[ _-]?|answer[ _-](?=\D))([a-z]|\d\d?)")
_LETTER = re.compile(r"(?is)(?:(?:answer|option):? *)?\(?([a-z])(?:[.):]+\s*(.*))?")


def lettered(row: Row) -> dict[str, str]:
    """VLMEvalKit's columns A, B, ... The hub's copies spell an empty one `nan`."""
    letters = takewhile(row.__contains__, ascii_uppercase if "B" in row else "")
    return {c: text(row[c], c) for c in letters if not is_blank(row[c]) and row[c] != "nan"}


def options(row: Row) -> dict[str, str]:
    """By the letter or number that the row knows each by."""
    for key in LISTS:
        if not is_blank(row.get(key)) and (found := _listed(row[key], key)):
            return found
    named = {name[1].upper(): key for key in row if (name := _COLUMN.fullmatch(key))}
    if {"a", "b"} <= set(row) and letter_of(str(row.get("answer"))):
        named = {key.upper(): key for key in takewhile(row.__contains__, ascii_uppercase.lower())}
    labels = sorted(named, key=lambda label: label.zfill(2)) if len(named) > 1 else []
    cells = {label: row[named[label]] for label in labels}
    return lettered(row) or {k: text(c, named[k]) for k, c in cells.items() if not is_blank(c)}


def _listed(cell: object, key: str) -> dict[str, str]:
    if isinstance(cell, str) and cell.lstrip().startswith("{"):
        [cell] = as_list(f"[{cell}]") or [cell]
    if isinstance(cell, dict):
        if {"label", "text"} <= set(cell):
            cell = dict(zip(texts(cell["label"], key), texts(cell["text"], key), strict=True))
        if key == "options" and any(len(str(label)) > 2 for label in cell):
            return {}  # Some program's settings.
        return {str(k).upper(): text(v, key) for k, v in cell.items() if not is_blank(v)}
    if isinstance(cell, str) and as_list(cell) is None and (within := split(f"\n{cell}")[1]):
        return dict(zip(ascii_uppercase, within, strict=False))
    given = texts(cell, key)
    if len(given) > len(ascii_uppercase):
        raise ValueError(f"there are more than {len(ascii_uppercase)} `{key}`")
    found = dict(zip(ascii_uppercase, given, strict=False))
    bare = {c: re.sub(rf"^\(?{c}[.):]\s*(?=\S)", "", option) for c, option in found.items()}
    return bare if all(bare[c] != found[c] for c in found) else found


def letter_of(answer: str) -> str | None:
    """Of "B", "(b)" or "Answer: B"."""
    found = _LETTER.fullmatch(answer.strip())
    return found[1].upper() if found and not found[2] else None


def _value(said: object) -> object:
    spelled = spelling(said)
    return (BOOLEANS | {"yes": True, "no": False}).get(spelled, spelled)


def chosen(answer: str, among: dict[str, str], by_letter: bool = False) -> str:
    """`by_letter` settles an answer that is both an option and the letter of another."""
    if answer in among.values() and not (by_letter and answer in among):
        return answer
    found = _LETTER.fullmatch(answer)
    option = among.get(found[1].upper()) if found else None
    if found and option and (not found[2] or _value(found[2]) == _value(option)):
        return option
    if len(alike := {o for o in among.values() if _value(o) == _value(answer)}) == 1:
        return alike.pop()
    raise ValueError(f"the answer {answer!r} is not one of `choices`, nor the letter of one")


def split(asked: str) -> tuple[str, tuple[str, ...], str]:
    """What comes before the "(A) ..." or "A. ..." options in a text, those, and what follows."""
    parts, rest, in_line, marked = list[str](), asked, True, False
    for letter in ascii_uppercase:
        on_line = re.search(rf"\n[ \t]*(?:[-*] )?\(?{letter}[.):](?![A-Za-z]\.)", rest)
        within = re.search(rf"\s\({letter}\)", rest)
        if in_line and not within:
            within = re.search(rf"[ \t]{letter}[.)][ \t]+(?=\S)", rest)
        # RealWorldQA forgets some full stops. Only the line after the last option can be the next.
        after = r"\A[^\n]*()\n" if parts else r"()\n(?=[^\n]*\n[ \t]*B[.):])"
        bare = re.search(rf"{after}[ \t]*{letter}[ \t]+", rest)
        if not (mark := on_line or bare or within):
            break
        parts.append(rest[: mark.start(1 if mark is bare else 0)].strip())
        rest, marked = rest[mark.end() :], marked or mark is not bare
        in_line = letter == "A" or mark is within
    last, _, following = rest.strip().partition("\n")
    if len(parts) < 2 or not marked or not all([*parts[1:], last]) or parts[1] in ("or", "and"):
        return asked.strip(), (), ""
    return parts[0], (*parts[1:], last), following.strip()


def without_indices(rows: Sequence[Row]) -> list[Row]:
    """A number can be an option, or its place counted from 0 or from 1. One row seldom tells
    which, so a whole file's rows are read together, and each index is replaced by its option."""
    among = {}
    for at, row in enumerate(rows):
        with suppress(ValueError):  # It becomes that row's fault later.
            if not is_blank(row.get("answer")) and (found := options(row)):
                among[at] = found
    numbers = {
        at: int(n) for at in among if re.fullmatch(r"\d{1,9}", n := spelling(rows[at]["answer"]))
    }
    typed = {at: n for at, n in numbers.items() if not isinstance(rows[at]["answer"], str)}
    if not (numbers := typed or (numbers if len(numbers) == len(among) else {})):
        return list(rows)

    def reading(start: int) -> dict[int, str] | None:
        found = {
            at: dict(enumerate(among[at].values(), start)).get(n, "") for at, n in numbers.items()
        }
        return found if all(found.values()) else None

    from_0, from_1, first = reading(0), reading(1), rows[min(numbers)]
    is_index = any(name in first for name in INDEX_COLUMNS)
    by_convention = is_index or (bool(typed) and "hint" in first)  # As ScienceQA has it.
    are_options = all(str(n) in map(spelling, among[at].values()) for at, n in numbers.items())
    if are_options and not is_index:
        same_type = not typed or any(_holds_numbers(first.get(key)) for key in LISTS)
        agree = from_0 and all(spelling(from_0[at]) == str(n) for at, n in numbers.items())
        if same_type or agree or not from_0:
            return list(rows)
        meant = from_0 if by_convention else None
    elif from_0 and from_1:
        label = next(iter(among[min(numbers)]))
        meant = from_1 if label == "1" else from_0 if label == "0" or typed or is_index else None
    elif not (meant := from_0 or from_1):
        return list(rows)
    if not meant:
        raise ValueError(
            f"the answer {first['answer']!r} could be an option, or its place counted from 0 or "
            "from 1. Write each answer as the option's letter, or its text in quotes"
        )
    return [row | {"answer": meant[at]} if at in meant else row for at, row in enumerate(rows)]


def _holds_numbers(cell: object) -> bool:
    return any(isinstance(one, int | float) for one in as_list(cell) or ())
