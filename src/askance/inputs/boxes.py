"""The user's own boxes, as facts about the images of a run."""

import difflib
import math
import os
import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from statistics import median

from PIL import ExifTags, Image

from askance.english.words import plain_name
from askance.errors import UserError
from askance.facts.records import SURE, Group, Thing
from askance.images.read import FORMATS, upright_size
from askance.images.views import Box, View, area, shared
from askance.inputs.box_files import BoxFile, Entry, Label, read_box_file
from askance.seeds import fingerprint

INSTRUMENT = "boxes"
SPECK = 32**2
"""In pixels. A person who is asked to count would miss anything smaller."""
SPECK_SHARES = 0.001, 0.005
"""Of the image's area: the least and the most that a speck can be."""
HEAPED = 0.3
"""How much of a box may lie in another of its class. Past that, people count them differently."""
NOISE, CONFIDENT = 0.1, 0.5
"""A detection with a score between these may or may not be a thing."""
PERHAPS = 0.5
"""The margin of a class that has only such detections: too little to ask about."""
MOST_ABSENT = 8
_COMPANIONS = 64
_UPLOADED = re.compile(r"^[0-9a-f]{8}(-|__)")
"""What Label Studio puts before a file's name."""


@dataclass(frozen=True)
class Boxes:
    present: Mapping[str, tuple[Group, ...]]
    """By digest, for each image that the file covers."""
    complete: tuple[str, ...]
    """The commonest first."""
    companions: Mapping[str, Mapping[str, int]]
    """For each class, the complete classes that most often share an image with it."""

    def of(self, view: View) -> tuple[Group, ...]:
        present = self.present.get(view.digest)
        if present is None:
            return ()
        own = {group.name for group in present}
        usual: Counter[str] = Counter()
        for group in present:
            usual.update(self.companions[group.name])
        likely = dict.fromkeys(chain(_ranked(usual), self.complete[: len(own) + MOST_ABSENT]))
        absent = sorted(islice((name for name in likely if name not in own), MOST_ABSENT))
        return (*present, *(Group(name, -SURE, INSTRUMENT, 0, SURE) for name in absent))

    def identities(self) -> dict[str, str]:
        return {digest: fingerprint(repr(groups)) for digest, groups in self.present.items()}


def read_boxes(source: str, complete: Sequence[str], views: Sequence[View]) -> Boxes:
    file = read_box_file(source)
    whole = _complete(complete, file.classes, source)
    present: dict[str, tuple[Group, ...]] = {}
    for view, entry in _matches(file, views, source):
        size, turn = ((1.0, 1.0), 1) if file.yolo else _frame(entry, view, source)
        placed = defaultdict(list)
        for label in entry.labels:
            if label.score >= NOISE:
                placed[label.name].append((label, _turned(_fractions(label, size, view), turn)))
        speck = median((*SPECK_SHARES, SPECK / math.prod(upright_size(view.path))))
        groups = (_group(name, placed[name], name in whole, speck) for name in sorted(placed))
        present.setdefault(view.digest, tuple(groups))
    if not present:
        example = f", such as {file.entries[0].path.name}," if file.entries else ""
        raise UserError(
            f"--boxes {source}: its entries{example} match none of the images; "
            "give the images that were labelled, under the same names"
        )
    # Counted over the whole file, so that an image's facts do not depend on the run's other images.
    seen = Counter(dict.fromkeys(whole, 0))
    together: dict[str, Counter[str]] = defaultdict(Counter)
    for entry in file.entries:
        names = {label.name for label in entry.labels if label.score >= NOISE}
        seen.update(counted := names & whole)
        for name in names:
            together[name].update(counted)
    companions = {
        name: {other: counts[other] for other in _ranked(counts)[:_COMPANIONS]}
        for name, counts in together.items()
    }
    return Boxes(present, tuple(_ranked(seen)), companions)


def _ranked(counts: Counter[str]) -> list[str]:
    return sorted(counts, key=lambda name: (-counts[name], name))


def _complete(wanted: Sequence[str], classes: Sequence[str], source: str) -> set[str]:
    known = {name.casefold(): name for name in classes}
    whole: set[str] = set()
    for name in wanted:
        key = plain_name(name).casefold()
        if key != "all" and key not in known:
            nearest = difflib.get_close_matches(key, known, n=1, cutoff=0)
            advice = f'did you mean "{known[nearest[0]]}"?' if nearest else "it lists none"
            raise UserError(f'--complete: {source} has no class "{name}"; {advice}')
        whole.update(classes if key == "all" else [known[key]])
    return whole


def _matches(file: BoxFile, views: Sequence[View], source: str) -> Iterator[tuple[View, Entry]]:
    """An image and an entry go together if each has its longest common end with the other."""

    def ends(path: Path) -> list[tuple[str, ...]]:
        folder = Path(os.path.normpath(path.absolute().parent))
        parts = (*folder.parts, path.stem if file.yolo else path.name)
        return [parts[start:] for start in range(len(parts))]

    images: dict[tuple[str, ...], dict[str, Path]] = defaultdict(dict)
    for view in views:
        for end in ends(view.path):
            images[end][view.digest] = view.path
    suffixes = {view.path.suffix for view in views}
    in_place = any(view.path.absolute().is_relative_to(file.root) for view in views)
    entries = defaultdict(list)
    for entry in file.entries:
        path, own = entry.path, ends(entry.path)
        if in_place and own[0] not in images:
            # The labels of train/1.jpg are not those of val/1.jpg, even if only val is in the run.
            twins = (path.with_suffix(suffix) for suffix in suffixes) if file.yolo else [path]
            if any(twin.is_file() for twin in twins):
                continue
        original = ends(path.parent / _UPLOADED.sub("", path.name))
        if shared := next((end for end in own + original if end in images), None):
            entries[shared].append(entry)
    for view in views:
        if shared := next((end for end in ends(view.path) if end in entries), None):
            for rivals in ([entry.path for entry in entries[shared]], [*images[shared].values()]):
                if len(rivals) > 1:
                    raise UserError(
                        f"--boxes {source}: {'/'.join(shared)} is ambiguous between {rivals[0]} "
                        f"and {rivals[1]}; label each image once, under a path that tells it apart"
                    )
            yield view, entries[shared][0]


def _frame(entry: Entry, view: View, source: str) -> tuple[tuple[float, float], int]:
    """The size that the entry's pixels refer to, and the EXIF turn that its boxes still need."""
    with Image.open(view.path, formats=FORMATS) as image:
        turn = image.getexif().get(ExifTags.Base.Orientation, 1)
        sideways = turn in (5, 6, 7, 8)
        # Pillow gives a TIFF's size upright already.
        upright = image.size[::-1] if sideways and image.format != "TIFF" else image.size
    width, height = size = entry.size or upright

    def fits(across: int, down: int) -> bool:
        return abs(width * down - height * across) <= max(across, down, 0.01 * width * down)

    if fits(*upright):
        return size, 1
    if sideways and fits(*upright[::-1]):
        return size, turn
    raise UserError(
        f"--boxes {source} gives {width:g}x{height:g} for {view.path}, which is "
        f"{upright[0]}x{upright[1]}; give the images that were labelled, or scaled copies"
    )


def _fractions(label: Label, size: tuple[float, float], view: View) -> Box:
    left, top, right, bottom = (at / side for at, side in zip(label.box, size * 2, strict=True))
    if not (left <= right and top <= bottom and max(left, top) <= 1 and min(right, bottom) >= 0):
        raise UserError(
            f'--boxes: a box of "{label.name}" lies outside {view.path} or has a negative size; '
            "correct it (COCO's bbox is x, y, width and height)"
        )
    return max(left, 0.0), max(top, 0.0), min(right, 1.0), min(bottom, 1.0)


def _turned(box: Box, turn: int) -> Box:
    if turn == 1:
        return box
    top, left, bottom, right = box
    if turn in (6, 7):
        left, right = 1 - right, 1 - left
    if turn in (7, 8):
        top, bottom = 1 - bottom, 1 - top
    return left, top, right, bottom


def _heaped(boxes: list[Box]) -> bool:
    boxes = sorted(boxes)
    return any(
        shared(box, other) > HEAPED * min(area(box), area(other))
        for at, box in enumerate(boxes, 1)
        for other in boxes[at : bisect_left(boxes, box[2:3])]
    )


def _group(name: str, placed: list[tuple[Label, Box]], complete: bool, speck: float) -> Group:
    unclear = (label.crowd or label.score < CONFIDENT or area(box) < speck for label, box in placed)
    if any(unclear) or _heaped([box for _, box in placed]):
        sure = any(label.score >= CONFIDENT for label, _ in placed)
        return Group(name, SURE if sure else PERHAPS, INSTRUMENT)
    things = [
        Thing(name, box, SURE, INSTRUMENT, True, label.colour, SURE if label.colour else 0.0)
        for label, box in placed
    ]
    things.sort(key=lambda thing: (thing.centre, thing.box))
    count, count_margin = (len(things), SURE) if complete else (None, 0.0)
    return Group(name, SURE, INSTRUMENT, count, count_margin, tuple(things))
