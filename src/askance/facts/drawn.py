"""The boxes that a model draws in its reply."""

import re
from collections.abc import Sequence

from askance.images.views import Box, area, shared

Corners = tuple[float, float, float, float]
"""Four numbers as the model wrote them."""

CONVENTIONS: tuple[str, ...] = (
    "thousandths",  # Qwen2-VL, Qwen3-VL and InternVL
    "thousandths, y first",  # Gemini and Gemma
    "pixels",  # Qwen2.5-VL, of the picture after its processor has resized it
    "fractions",
)
OVERSHOOT = 0.03
"""How far past the picture's edge a box may reach."""
SAME = 0.8
"""The intersection over union from which two boxes are one thing."""

_NUMBER = r"""\s*["']?(-?\d+(?:\.\d+)?)["']?\s*"""
_PAIR = f"{_NUMBER},{_NUMBER}"
_BOX = re.compile(rf"[\[(]{_PAIR}(?:,|[\])]\s*,\s*[\[(]){_PAIR}[\])]")
_PART_OF_A_BOX = re.compile(rf"[\[(]{_NUMBER},")
_BRACKETS = (
    *zip("[{(", "]})", strict=True),
    ("<think>", "</think>"),
    ("<box>", "</box>"),
    ("<ref>", "</box>"),
    ("<|box_start|>", "<|box_end|>"),
)
_NONE = re.compile(
    r"""(\{\s*"\w+":\s*)?\[\s*\]\s*\}?|(there\ (is|are)\ )?none|no
    |(no,\ )?there\ (is|are)\ no\ (?!way\b)[\w\ -]+
    |no\ [\w\ -]+\ (found|detected|visible|present)(\ in\ th(e|is)\ \w+)?""",
    re.VERBOSE,
)


def read_drawn(reply: str) -> list[Corners] | None:
    """Empty if the model says that there is none. None unless every box can be read."""
    text = reply.rpartition("</think>")[2].strip()
    unclosed = any(text.count(start) > text.count(end) for start, end in _BRACKETS)
    if unclosed or text.endswith(",") or _PART_OF_A_BOX.search(_BOX.sub("", text)):
        return None
    if found := _BOX.findall(text):
        return [(float(a), float(b), float(c), float(d)) for a, b, c, d in found]
    said = re.sub(r"```(json)?", "", text.lower()).strip().rstrip(".")
    return [] if _NONE.fullmatch(said) else None


def has_a_box(reply: str) -> bool:
    """Of a reply that may be cut short. A model that cannot draw repeats one number."""
    corners = (map(float, found) for found in _BOX.findall(reply))
    return any(0 <= a < c and 0 <= b < d for a, b, c, d in corners)


def to_boxes(raw: Sequence[Corners], convention: str, size: tuple[int, int]) -> list[Box] | None:
    """None if the numbers cannot be of that convention. `size` is what the model saw."""
    units = {"thousandths": (1000, 1000), "pixels": size, "fractions": (1, 1)}
    width, height = units[convention.removesuffix(", y first")]
    boxes: list[Box] = []
    for a, b, c, d in raw:
        if convention != "fractions" and max(a, b, c, d) <= 1:
            return None
        if convention.endswith("y first"):
            a, b, c, d = b, a, d, c
        corners = a / width, b / height, c / width, d / height
        left, top, right, bottom = box = _clipped(*corners)
        if min(corners) < -OVERSHOOT or max(corners) > 1 + OVERSHOOT:
            return None
        if left >= right or top >= bottom:
            return None
        if all(overlap(box, other) < SAME for other in boxes):
            boxes.append(box)
    return boxes


def overlap(one: Box, other: Box) -> float:
    """Intersection over union."""
    common = shared(one, other)
    return common / (area(one) + area(other) - common) if common else 0.0


def _clipped(left: float, top: float, right: float, bottom: float) -> Box:
    return max(left, 0.0), max(top, 0.0), min(right, 1.0), min(bottom, 1.0)
