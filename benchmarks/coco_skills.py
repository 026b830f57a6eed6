"""Questions of seven skills from COCO's boxes, in wordings that training does not use."""

from collections.abc import Iterator
from itertools import permutations
from math import dist
from random import Random
from typing import Any

import coco

from askance.english.words import plural

SKILLS = ("left of", "above", "larger", "count", "nearest to", "extreme", "count on a side")
APART = 0.15
"""Between centres, as a share of the image's side."""
Question = tuple[str, str, list[str], int]
"""A skill, a question, its options, and which of them is right."""


def questions(photo: coco.Photo, random: Random, each: int) -> Iterator[dict[str, Any]]:
    """At most so many of `each` skill, and two things only once for each."""
    found: dict[str, dict[object, Question]] = {skill: {} for skill in SKILLS}
    names = list(photo.centres)
    groups = [*permutations(names, 2), *permutations(names, 3)]
    for things in random.sample(groups, len(groups)):
        for question in (_of_two if len(things) == 2 else _of_three)(photo, random, *things):
            key = frozenset(things), things[2:] and things[0]
            found[question[0]].setdefault(key, question)
    for name in random.sample(sorted(photo.counts), len(photo.counts)):
        for question in _counts(photo, random, name):
            found[question[0]][_is_one(question) or question[1]] = question
    for some in found.values():
        for skill, text, options, at in list(some.values())[:each]:
            row = {"image": str(photo.path), "question": text, "answer": options[at]}
            yield row | {"kind": skill, "among": options}


def _is_one(question: Question) -> bool:
    """Most things are there once, so one such count is enough."""
    return question[0] == "count" and not question[3]


def _centre(photo: coco.Photo, name: str) -> tuple[float, float]:
    x, y, width, height = photo.boxes[name][0]
    return x + width / 2, y + height / 2


def _of_two(photo: coco.Photo, random: Random, a: str, b: str) -> Iterator[Question]:
    (ax, ay), (bx, by) = _centre(photo, a), _centre(photo, b)
    if abs(ax - bx) >= APART:
        text = f"Seen from the camera, is the {a} on the left or on the right of the {b}?"
        yield "left of", text, ["left", "right"], ax > bx
    if abs(ay - by) >= APART:
        text = f"Does the {a} sit above or below the {b} in this photo?"
        yield "above", text, ["above", "below"], ay > by
    one, other = (box[2] * box[3] for box in (photo.boxes[a][0], photo.boxes[b][0]))
    if max(one, other) >= 2 * min(one, other):
        way = random.choice(("bigger", "smaller"))
        text = f"Which one is {way} in this photo, the {a} or the {b}?"
        yield "larger", text, [a, b], (one < other) == (way == "bigger")


def _of_three(photo: coco.Photo, random: Random, a: str, b: str, c: str) -> Iterator[Question]:
    points = [_centre(photo, name) for name in (a, b, c)]
    first, second = (dist(points[0], point) for point in points[1:])
    if abs(first - second) >= APART:
        text = f"Which one is nearer the {a} in this photo, the {b} or the {c}?"
        yield "nearest to", text, [b, c], first > second
    way = random.choice(("left", "right"))
    across = [x if way == "left" else -x for x, _ in points]
    if sorted(across)[1] - min(across) >= APART:
        text = f"Which one is the {way}most in this photo: the {a}, the {b} or the {c}?"
        yield "extreme", text, [a, b, c], across.index(min(across))


def _counts(photo: coco.Photo, random: Random, name: str) -> Iterator[Question]:
    many, count = plural(name), photo.counts[name]
    if count <= 3:  # Higher counts are too rare to weigh as much as these.
        yield "count", random.choice(coco.COUNT[::2]).format(many=many), list("123"), count - 1
    centres = [x + width / 2 for x, _, width, _ in photo.boxes[name]]
    if count > 1 and all(abs(at - 0.5) >= 0.05 for at in centres):
        for way in ("left", "right"):
            if (there := sum((at < 0.5) == (way == "left") for at in centres)) <= 2:
                text = f"How many {many} do you see on the {way} side of this photo?"
                yield "count on a side", text, list("012"), there
