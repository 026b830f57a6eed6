"""Other tools' names for a question and its answer, as one row in askance's own terms for each."""

import re

from askance.inputs import conversations
from askance.inputs.cells import is_blank
from askance.inputs.tables import Row, column_name

INDEX_COLUMNS = ("correct_choice_idx", "answer_index", "answer_idx")
LAYOUTS: tuple[dict[str, str], ...] = (
    # SAT. Its `answers` are the options, so all but one are wrong.
    {"question": "question", "correct_answer": "answer", "answers": "choices"},
    *({"question": "question", name: "answer"} for name in INDEX_COLUMNS),  # A-OKVQA
    {"question": "question", "correct_answer": "answer"},
    {"question": "question", "correct_option": "answer"},
    {"question": "question", "ground_truth": "answer"},
    {"question": "question", "chosen": "answer"},  # RLAIF-V
    {"question": "question", "response": "answer"},
    {"question": "question", "label": "answer"},
    {"query": "question", "answer": "answer"},
    {"query": "question", "answers": "answers"},
    {"query": "question", "label": "answer"},  # ChartQA
    {"prefix": "question", "suffix": "answer"},  # Roboflow, PaliGemma
    {"problem": "question", "answer": "answer"},  # EasyR1
    {"problem": "question", "solution": "answer"},  # Open-R1
    {"prompt": "question", "answer": "answer"},
)
"""From their columns to ours. The first whose columns are all filled is the row's."""
QUESTION_COLUMNS = tuple(
    dict.fromkeys([*(next(iter(layout)) for layout in LAYOUTS), *conversations.COLUMNS])
)
_NUMBERED = re.compile(r"(?i)(?:image|img)[ _]?(\d+)")
_PLACEHOLDER = re.compile(r"\A(?:\s*<image>)+|(?<=[\s?.])<image>\s*\Z")


def exchanges(record: Row) -> list[Row]:
    """Its rows are read as the same rows again, so that every output is a valid input."""
    record = _gathered(record)
    if is_blank(record.get("question")) and conversations.is_conversation(record):
        return conversations.exchanges(record)
    return [_renamed(row) for row in _unnested(record)]


def _gathered(row: Row) -> Row:
    """MMMU and BLINK have a column for each image."""
    numbered = sorted((int(found[1]), key) for key in row if (found := _NUMBERED.fullmatch(key)))
    if not numbered or not is_blank(row.get("image") or row.get("images")):
        return row
    rest = dict(row)
    cells = [rest.pop(key) for _, key in numbered]
    return rest | {"image": [cell for cell in cells if not is_blank(cell)]}


def _unnested(row: Row) -> list[Row]:
    """An image with a list of its questions."""
    for key, value in row.items() if "question" not in row else ():
        if value and isinstance(value, list) and all(isinstance(one, dict) for one in value):
            inner = [{column_name(name): cell for name, cell in one.items()} for one in value]
            if all("question" in one for one in inner):
                rest = {name: cell for name, cell in row.items() if name != key}
                return [rest | one for one in inner]
    return [row]


def _renamed(row: Row) -> Row:
    filled = {key for key, value in row.items() if not is_blank(value)}
    for layout in LAYOUTS:
        new = {ours for theirs, ours in layout.items() if ours != theirs}
        answered = "answers" in filled and "answers" not in layout and "answer" in new
        if filled >= set(layout) and not (filled & new or answered):
            kept = {key: row[key] for key in row if key not in layout or key in INDEX_COLUMNS}
            row = kept | {ours: row[theirs] for theirs, ours in layout.items()}
            break
    if isinstance(asked := row.get("question"), str) and "<image>" in asked:
        return row | {"question": _PLACEHOLDER.sub("", asked).strip()}
    return row
