"""Question-answer pairs from COCO's labels, for measuring only: the method never sees them.

DATA holds photos/SPLIT/*.jpg and annotations.json, which maps "SPLIT/NAME" to its width, height and
objects (category, box as x, y, width, height, area, crowd). No wording here is one that the recipe
composes.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from operator import truediv
from pathlib import Path
from random import Random
from typing import Any

from askance.english.words import indefinite, plural

SMALLEST = 0.005
"""Of the image's area. COCO also labels specks that a person asked about would not find."""
PRESENCE = ("Do you see {a}?", "Does this photo contain {a}?", "Can you spot {a} in this scene?")
COUNT = (
    "What is the number of {many} in this photo?",
    "Count the {many} in the image.",
    "How many {many} do you see?",
)
SIDE = (
    "Does the {a} sit toward the left or the right of the frame?",
    "Where in the photo is the {a}, left or right?",
)
ORDER = (
    "Relative to the {b}, is the {a} on the left or on the right?",
    "Is the {a} located left or right of the {b}?",
)


@dataclass(frozen=True)
class Photo:
    path: Path
    counts: dict[str, int]
    """Categories with no crowd box and no speck."""
    centres: dict[str, float]
    """Across the image, for those of them that are there once."""
    absent: list[str]
    """Unlabelled here, and the most often labelled alongside what is."""
    boxes: dict[str, list[list[float]]]
    """Of the counted categories, as shares of the image's sides."""


def photos(data: Path, split: str) -> list[Photo]:
    labels = json.loads((data / "annotations.json").read_text())
    scenes = [{thing["category"] for thing in entry["objects"]} for entry in labels.values()]
    result = []
    for name, entry in sorted(labels.items()):
        if not name.startswith(f"{split}/"):
            continue
        things = defaultdict(list)
        for thing in entry["objects"]:
            things[thing["category"]].append(thing)
        size = entry["width"], entry["height"]
        least = SMALLEST * size[0] * size[1]
        clear = {
            category: some
            for category, some in things.items()
            if all(not thing["crowd"] and thing["area"] >= least for thing in some)
        }
        boxes = {category: some[0]["box"] for category, some in clear.items() if len(some) == 1}
        usual = Counter(
            c for scene in scenes if scene & set(things) for c in sorted(scene - set(things))
        )
        result.append(
            Photo(
                (data / "photos" / name).resolve(),
                {category: len(some) for category, some in clear.items()},
                {
                    category: (box[0] + box[2] / 2) / entry["width"]
                    for category, box in boxes.items()
                },
                [category for category, _ in usual.most_common(8)],
                {
                    category: [list(map(truediv, thing["box"], size * 2)) for thing in some]
                    for category, some in clear.items()
                },
            )
        )
    return result


def row(photo: Photo, kind: str, question: str, answer: str, wrong: str) -> dict[str, Any]:
    return {
        "image": str(photo.path),
        "question": question,
        "answer": answer,
        "kind": kind,
        "wrong": wrong,
    }


def true_pairs(photo: Photo, random: Random) -> Iterator[dict[str, Any]]:
    """Each with a `wrong` answer beside it."""
    present = random.sample(sorted(photo.counts), min(2, len(photo.counts), len(photo.absent)))
    for there, missing in zip(present, random.sample(photo.absent, len(present)), strict=True):
        for name, answers in ((there, ("yes", "no")), (missing, ("no", "yes"))):
            yield row(
                photo, "presence", random.choice(PRESENCE).format(a=indefinite(name)), *answers
            )
    for name, count in photo.counts.items():
        if count <= 4:
            wrong = count + random.choice((-1, 1) if count > 1 else (1,))
            yield row(
                photo,
                "count",
                random.choice(COUNT).format(many=plural(name)),
                str(count),
                str(wrong),
            )
    for name, centre in photo.centres.items():
        if abs(centre - 0.5) >= 0.15:
            yield row(photo, "side", random.choice(SIDE).format(a=name), *_sides(centre < 0.5))
    for pair in list(combinations(photo.centres, 2))[:6]:
        a, b = random.sample(pair, 2)
        if abs(photo.centres[a] - photo.centres[b]) >= 0.2:
            question = random.choice(ORDER).format(a=a, b=b)
            yield row(photo, "side", question, *_sides(photo.centres[a] < photo.centres[b]))


def false_premises(photo: Photo, random: Random) -> Iterator[dict[str, Any]]:
    if photo.absent:
        missing, (answer, wrong) = random.choice(photo.absent), _sides(random.random() < 0.5)
        yield row(photo, "side", random.choice(SIDE).format(a=missing), answer, wrong)
        for name in list(photo.centres)[:1]:
            question = random.choice(ORDER).format(a=name, b=random.choice(photo.absent))
            yield row(photo, "side", question, answer, wrong)


def _sides(left: bool) -> tuple[str, str]:
    return ("left", "right") if left else ("right", "left")
