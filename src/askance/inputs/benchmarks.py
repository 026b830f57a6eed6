"""Each benchmark's own prompt and scoring, as VLMEvalKit has them.

A benchmark is known by its columns, so a copy as Parquet or TSV is treated like the hub's.
"""

import re
from collections import Counter
from itertools import takewhile
from string import ascii_uppercase
from typing import Any

from askance.inputs.cells import as_list, is_blank, text, texts
from askance.inputs.tables import Row

CV_BENCH_WEIGHTS = {"ADE20K": 1, "COCO": 1, "Omni3D": 2}
"""2D is the mean of its two sources, and the whole is the mean of 2D and 3D."""
_SPAR_NUMBER = re.compile(r"(depth|distance)_prediction_o[co](_mv)?")
_SPAR_CHOICE = re.compile(r"(obj_spatial_relation|spatial_imagination|distance_infer)_\w+")
_SPAR_BOXES = ("position_matching", "camera_motion_infer")
# These words are part of the protocols: other wordings give other scores.
_BY_LETTER = "Answer with the option's letter from the given choices directly."
_BY_WORD = "Please answer the question using a single word or phrase."
_BOXES = (
    "The values represent the bounding box coordinates normalized to a 0-1000 scale, with the "
    "top-left corner as the origin of the image."
)
_SELECT = "Please select the correct answer from the options above. \n"
_REALWORLDQA = re.compile(r"\s*Please answer directly with [^\n]*$")


def fields(row: Row) -> dict[str, Any]:
    """Those of a `Pair`, bar its images."""
    if "question" not in row and "text" in row and "label" in row:  # V*
        asked = text(row["text"], "text").removesuffix(_BY_LETTER)
        return _multiple_choice(*_split(asked), text(row["label"], "label"))
    question = text(row.get("question"), "question")
    answers = texts(row.get("answers"), "answers")
    if listed := "index" in row and as_list(row.get("answer")):
        answers = texts(listed, "answer")
    commonest = answers and (listed or is_blank(row.get("answer")))
    answer = Counter(answers).most_common(1)[0][0] if commonest else row.get("answer")
    answer = text(answer, "answer")
    letters = takewhile(row.__contains__, ascii_uppercase if "B" in row else "")
    columns = {c: text(row[c], c) for c in letters if not is_blank(row[c])}
    choices = texts(row.get("choices"), "choices") or tuple(columns.values())

    if spar := _spar(str(row.get("task")), question, answer, choices):
        return spar
    if str(row.get("source")) in CV_BENCH_WEIGHTS and (within := _split(str(row.get("prompt")))[1]):
        own = {"prompt": row["prompt"], "stratum": row["source"]}
        return _multiple_choice(question, choices or within, answer, "".join(columns)) | own
    if columns and is_blank(row.get("choices")):
        hint = "" if is_blank(row.get("hint")) else text(row["hint"], "hint")
        return _multiple_choice(question, choices, answer, "".join(columns), hint)
    if instruction := _REALWORLDQA.search(question):
        stem, options = _split(question[: instruction.start()])
        if options:
            return _multiple_choice(stem, options, answer)
        return {"question": stem, "answer": answer, "prompt": question}
    if choices and answer not in choices:
        answer = _option(answer, choices)
    return {"question": question, "answer": answer, "choices": choices, "answers": answers}


def _spar(task: str, question: str, answer: str, choices: tuple[str, ...]) -> dict[str, Any] | None:
    plain = {"question": question, "answer": answer, "stratum": task}
    if _SPAR_NUMBER.fullmatch(task):
        if not re.fullmatch(r"\d+\.?\d*", answer):
            raise ValueError(f"the answer {answer!r} is no number")
        return plain | {"prompt": f"{question}\n{_BY_WORD}", "metric": "number"}
    if task == "view_change_infer":
        return plain | {"prompt": question, "metric": "motion"}
    if not (_SPAR_CHOICE.fullmatch(task) or task in _SPAR_BOXES):
        return None
    choices = _split(question)[1] or choices or tuple("ABCD")
    prompt = "\n".join([question, *[_BOXES] * (task in _SPAR_BOXES), _BY_LETTER])
    return plain | {"prompt": prompt, "choices": choices, "answer": _option(answer, choices)}


def _multiple_choice(
    question: str, choices: tuple[str, ...], answer: str, letters: str = "", hint: str = ""
) -> dict[str, Any]:
    """`letters` are the columns that the choices came from, which may skip an empty one."""
    options = (f"{letter}. {c}" for letter, c in zip(ascii_uppercase, choices, strict=False))
    lines = [*[f"Hint: {hint}"] * bool(hint), f"Question: {question}", "Options:", *options]
    return {
        "question": f"{hint}\n{question}".strip(),
        "choices": choices,
        "answer": _option(answer, choices, letters),
        "prompt": "\n".join([*lines, _SELECT]),
    }


def _option(answer: str, choices: tuple[str, ...], letters: str = "") -> str:
    lettered = dict(zip(letters or ascii_uppercase, choices, strict=False))
    if (found := lettered.get(answer.strip("()."), answer)) not in choices:
        raise ValueError(f"the answer {answer!r} is not one of `choices`, nor the letter of one")
    return found


def _split(asked: str) -> tuple[str, tuple[str, ...]]:
    """A question with "(A) ..." or "A. ..." options written into it, apart from those."""
    parts, rest = [], asked
    for letter in ascii_uppercase:
        mark = re.search(rf"\n\s*\(?{letter}[.):]\s", rest) or re.search(rf"\s\({letter}\)", rest)
        if not mark:
            break
        parts.append(rest[: mark.start()].strip())
        rest = rest[mark.end() :]
    if len(parts) < 2:
        return asked.strip(), ()
    return parts[0], (*parts[1:], rest.strip().partition("\n")[0])
