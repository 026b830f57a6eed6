"""Each benchmark's own prompt and scoring, as VLMEvalKit has them.

A benchmark is known by its columns, so a copy as Parquet or TSV is treated like the hub's.
"""

import re
from collections import Counter
from contextlib import suppress
from string import ascii_uppercase
from typing import Any

from askance.english.instructions import instructions
from askance.inputs.cells import as_list, is_blank, text, texts
from askance.inputs.choices import chosen, letter_of, lettered, options, split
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
    own = _own_fields(row)
    if is_blank(row.get("system_prompt")):
        return own
    # Engines take one turn. It is in `question` too, which is all that a check or a sheet has.
    system = text(row["system_prompt"], "system_prompt")
    listed = [*_lines(own["choices"]), _BY_LETTER] if own.get("choices") else []
    prompt = own.get("prompt") or "\n".join([own["question"], *listed])
    return own | {"question": f"{system}\n\n{own['question']}", "prompt": f"{system}\n\n{prompt}"}


def _own_fields(row: Row) -> dict[str, Any]:
    if "question" not in row and "text" in row and "label" in row:  # V*
        stem, within, _ = split(text(row["text"], "text").removesuffix(_BY_LETTER))
        return _multiple_choice(stem, _by_letter(within), text(row["label"], "label"))
    question, among = text(row.get("question"), "question"), options(row)
    answer, answers = _answers(row)
    hint = "" if is_blank(row.get("hint")) or row["hint"] == "nan" else text(row["hint"], "hint")
    in_prompt = split(str(row.get("prompt")))[1]

    if spar := _spar(str(row.get("task")), question, answer, tuple(among.values())):
        return spar
    if str(row.get("source")) in CV_BENCH_WEIGHTS and in_prompt:
        own = {"prompt": row["prompt"], "stratum": row["source"]}
        return _multiple_choice(question, among or _by_letter(in_prompt), answer) | own
    if among and is_blank(row.get("choices")) and lettered(row):
        return _multiple_choice(question, among, answer, hint)
    question = f"{hint}\n{question}".strip()
    plain = {"question": question, "answer": answer, "answers": answers}
    if among:
        choices = tuple(among.values())
        stem, repeated, following = split(question)
        plain |= {"answer": chosen(answer, among), "choices": choices}
        if repeated == choices:
            return plain | {"question": _rejoined(stem, following), "prompt": question}
        return plain | {"prompt": row["prompt"] if in_prompt == choices else ""}
    if instruction := _REALWORLDQA.search(question):
        stem, within, following = split(question[: instruction.start()])
        if within and not following:
            with suppress(ValueError):  # Its options were misread, so it is asked as it stands.
                return _multiple_choice(stem, _by_letter(within), answer)
        return {"question": question[: instruction.start()], "answer": answer, "prompt": question}
    stem, within, following = split(question)
    # In "Is (A) nearer than (B) is?", the letters are names in a sentence.
    apart = stem.endswith(tuple("?:.!")) or question.startswith(f"{stem}\n")
    if apart and (option := _by_letter(within).get(letter_of(answer) or "")):
        own = {"question": _rejoined(stem, following), "prompt": question}
        return own | {"answer": option, "choices": within}
    return plain | {"prompt": question if instructions(question) else ""}


def _answers(row: Row) -> tuple[str, tuple[str, ...]]:
    answer, answers = row.get("answer"), texts(row.get("answers"), "answers")
    listed = as_list(answer) if "index" in row else None
    if listed and all(isinstance(one, str) for one in listed):  # As VLMEvalKit has them.
        answer, answers = None, texts(listed, "answer")
    elif isinstance(answer, list) and answer:
        if answer[1:]:
            raise ValueError("`answer` is a list. Write it as one text, or name it `answers`")
        [answer] = answer
    if answers and is_blank(answer):
        answer = Counter(answers).most_common(1)[0][0]
    return text(answer, "answer"), answers


def _rejoined(stem: str, following: str) -> str:
    """The words round a question's options, without those on how to answer."""
    for sentence in instructions(following):
        following = following.replace(sentence, "")
    stem = re.sub(r"(?is)\AQuestion: *|\s*\b(?:choices|options):\Z", "", stem)
    return f"{stem}\n{following}".strip()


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
    choices = split(question)[1] or choices or tuple("ABCD")
    prompt = "\n".join([question, *[_BOXES] * (task in _SPAR_BOXES), _BY_LETTER])
    answer = chosen(answer, _by_letter(choices), by_letter=True)
    return plain | {"prompt": prompt, "choices": choices, "answer": answer}


def _multiple_choice(
    question: str, among: dict[str, str], answer: str, hint: str = ""
) -> dict[str, Any]:
    """The letters of `among` may skip an empty column."""
    choices = tuple(among.values())
    lines = [*[f"Hint: {hint}"] * bool(hint), f"Question: {question}", "Options:", *_lines(choices)]
    return {
        "question": f"{hint}\n{question}".strip(),
        "choices": choices,
        "answer": chosen(answer, among, by_letter=True),
        "prompt": "\n".join([*lines, _SELECT]),
    }


def _by_letter(choices: tuple[str, ...]) -> dict[str, str]:
    return dict(zip(ascii_uppercase, choices, strict=False))


def _lines(choices: tuple[str, ...]) -> list[str]:
    return [f"{letter}. {choice}" for letter, choice in _by_letter(choices).items()]


def circular_question(row: Row) -> str:
    """MMBench asks again with the options rotated, under an index that is millions higher."""
    index = str(row.get("g_index", row.get("index"))).strip()
    return str(int(index) % 1_000_000) if index.isdecimal() and lettered(row) else ""
