"""SPAR-Bench's partial credit for distances and camera motions. None is an unclear reply."""

import re
from statistics import fmean

_NUMBER = r"-?\d+(?:\.\d+)?"
_TOLERANCES = [step / 20 for step in range(1, 11)]
_AXES = (
    ("move_right", "move_left"),
    ("move_up", "move_down"),
    ("move_forward", "move_backward"),
    ("rotate_right", "rotate_left"),
    ("rotate_up", "rotate_down"),
)


def relative_accuracy(said: float, truth: float) -> float:
    """The share of the tolerances, 5% to 50%, that the error is within."""
    error = abs(said - truth) / (abs(truth) or 1)
    return fmean(error <= tolerance + 1e-9 for tolerance in _TOLERANCES)


def _number(reply: str, answer: str, question: str) -> float | None:
    """Among several numbers, those that repeat the question are not the answer."""
    said, given = (
        {float(n) for n in re.findall(rf"(?<![\w.^]){_NUMBER}", text)} for text in (reply, question)
    )
    stated = re.findall(rf"(?i)answer(?: is)?\W{{1,4}}?({_NUMBER})", reply)
    meant = set(map(float, stated)) or (said - given if len(said) > 1 else said)
    return relative_accuracy(meant.pop(), float(answer)) if len(meant) == 1 else None


def _axes(text: str) -> list[float] | None:
    pairs = re.findall(rf"((?:move|rotate)[_ ][a-z]+)\s*:\s*({_NUMBER})", text.lower())
    moves = {re.sub("back$", "backward", name).replace(" ", "_"): float(x) for name, x in pairs}
    if not any(name in moves for axis in _AXES for name in axis):
        return None
    return [moves.get(forth, 0) - moves.get(back, 0) for forth, back in _AXES]


def _motion(reply: str, answer: str, _: str) -> float | None:
    said, truth = _axes(reply), _axes(answer)
    return fmean(map(relative_accuracy, said, truth)) if said and truth else None


METRICS = {"number": _number, "motion": _motion}
