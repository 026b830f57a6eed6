"""COCO and YOLO files, as labelling tools and detectors write them."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import yaml
from pydantic import FiniteFloat, TypeAdapter, ValidationError

from askance.english.words import plain_name
from askance.errors import UserError
from askance.images.views import Box

_NAME_FILES = ("data.yaml", "data.yml", "dataset.yaml", "classes.txt", "obj.names")
_NO_LABELS = re.compile(r"(?i)\..*|readme.*|(classes|train|val|valid|validation|test)\.txt")


@dataclass(frozen=True, slots=True)
class Label:
    name: str
    box: Box
    """In the units of its entry's size."""
    score: float = 1.0
    crowd: bool = False
    colour: str = ""


@dataclass(frozen=True, slots=True)
class Entry:
    """What a file says of one image."""

    path: Path
    """Where the image would lie, going by the file alone."""
    size: tuple[float, float] | None
    labels: list[Label]


@dataclass(frozen=True)
class BoxFile:
    root: Path
    classes: list[str]
    entries: list[Entry]
    yolo: bool
    """Its boxes are fractions, and its paths end in .txt instead of the image's suffix."""


def read_box_file(source: str) -> BoxFile:
    path = Path(source).expanduser().resolve()
    try:
        if path.suffix.lower() == ".json" and not path.is_dir():
            return _coco(path)
        if path.is_dir() or path.suffix.lower() in (".yaml", ".yml"):
            return _yolo(path)
    except (OSError, UnicodeError, yaml.YAMLError) as error:
        reason = " ".join(str(error).split())
        raise UserError(f"--boxes {source} cannot be read ({reason}); check the file") from None
    raise UserError(f"--boxes {source}: give a COCO .json, a YOLO data.yaml or a folder of labels")


@dataclass(slots=True)
class _Image:
    id: int | str
    file_name: str
    width: FiniteFloat | None = None
    height: FiniteFloat | None = None


@dataclass(slots=True)
class _Annotation:
    image_id: int | str
    category_id: int | str
    bbox: tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat]
    iscrowd: bool | None = False
    score: FiniteFloat | None = None
    attributes: Any = None


@dataclass(slots=True)
class _Category:
    id: int | str
    name: str
    supercategory: str | None = None


@dataclass
class _Coco:
    images: list[_Image]
    categories: list[_Category]
    annotations: list[_Annotation] = field(default_factory=list)


def _coco(path: Path) -> BoxFile:
    try:
        coco = TypeAdapter(_Coco).validate_json(path.read_text(encoding="utf-8-sig"))
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"])) or "the file"
        raise UserError(
            f"{path} is not COCO ({where}: {first['msg']}); "
            "give one object with images, annotations and categories"
        ) from None
    # Roboflow lists the project itself as a category, the parent of the others.
    headings = {c.supercategory for c in coco.categories if c.supercategory != c.name}
    used = {str(annotation.category_id) for annotation in coco.annotations}
    names = {
        str(category.id): plain_name(category.name)
        for category in coco.categories
        if str(category.id) in used or category.name not in headings
    }
    entries = {
        str(image.id): Entry(
            # Label Studio names a local file by an address that ends in ?d=PATH.
            path.parent / re.sub(r".*\?d=(.*)", _unquoted, image.file_name).replace("\\", "/"),
            (image.width, image.height) if image.width and image.height else None,
            [],
        )
        for image in coco.images
    }
    if len(entries) < len(coco.images):
        raise UserError(f"{path}: two images have the same id; give each its own")
    for number, one in enumerate(coco.annotations):
        entry, name = entries.get(str(one.image_id)), names.get(str(one.category_id))
        if entry is None or not name:
            missing = f"category {one.category_id}" if entry else f"image {one.image_id}"
            raise UserError(f"{path}: annotations.{number} is of {missing}; add that to the file")
        x, y, width, height = one.bbox
        score = 1.0 if one.score is None else one.score
        box = x, y, x + width, y + height
        entry.labels.append(Label(name, box, score, bool(one.iscrowd), _colour(one.attributes)))
    return BoxFile(path.parent, list(names.values()), list(entries.values()), yolo=False)


def _unquoted(match: re.Match[str]) -> str:
    return unquote(match[1])


def _colour(attributes: object) -> str:
    """Only a word will do: tools also write "#ff0000", and "__undefined__" for a blank."""
    for key, value in attributes.items() if isinstance(attributes, dict) else ():
        said = value.strip().lower() if isinstance(value, str) else ""
        blank = said in ("none", "unknown", "undefined", "other")
        if key.lower() in ("color", "colour") and said[:1].isalpha() and not blank:
            return plain_name(said)
    return ""


def _yolo(source: Path) -> BoxFile:
    near = (folder / name for folder in (source, *source.parents[:2]) for name in _NAME_FILES)
    listing = next(filter(Path.is_file, near), None) if source.is_dir() else source
    if listing is None:
        raise UserError(f"{source} has no class names; put classes.txt or data.yaml in or above it")
    text = listing.read_text(encoding="utf-8-sig")
    config: Any = {"names": text.rstrip().splitlines()}
    if listing.suffix.lower() in (".yaml", ".yml"):
        config = yaml.load(text, yaml.BaseLoader)  # All is text, so a class "no" is not False.
    listed = config.get("names") if isinstance(config, dict) else None
    if not listed or isinstance(listed, str):
        raise UserError(f"{listing} has no class names; list them (in YAML, under `names`)")
    numbered = listed.items() if isinstance(listed, dict) else enumerate(listed)
    names = {str(number): plain_name(str(name)) for number, name in numbered}
    root = listing.parent / str(config.get("path", ""))
    root = root.resolve() if root.is_dir() else listing.parent
    folders = [source] if source.is_dir() else list(_label_folders(root, config)) or [root]
    found = {file for folder in folders for file in folder.rglob("*.txt")}
    files = sorted(file for file in found if not _NO_LABELS.fullmatch(file.name))
    files = [file for file in files if "labels" in file.parts] or files
    if not files:
        raise UserError(f"{folders[0]} has no label .txt files; give --boxes the folder of labels")
    keypoints = math.prod(int(n) for n in config.get("kpt_shape", "0") if str(n).isdecimal())
    entries = [
        Entry(_swapped(file, "labels", "images"), (1, 1), list(_labels(file, names, keypoints)))
        for file in files
    ]
    return BoxFile(root, list(filter(None, names.values())), entries, yolo=True)


def _label_folders(root: Path, config: dict[str, Any]) -> Iterator[Path]:
    for split in ("train", "val", "test"):
        places = config.get(split) or []
        for place in map(str, [places] if isinstance(places, str) else places):
            # Roboflow writes ../train/images for a folder that is beside the file.
            tried = (root / place.removeprefix("../"), root / place)
            folders = (_swapped(folder.resolve(), "images", "labels") for folder in tried)
            if place.endswith(".txt"):
                yield root
            elif folder := next(filter(Path.is_dir, folders), None):
                yield folder


def _swapped(path: Path, old: str, new: str) -> Path:
    """With its last folder of one name renamed, which is how YOLO pairs images with labels."""
    parts = list(reversed(path.parts))
    if old in parts:
        parts[parts.index(old)] = new
    return Path(*reversed(parts))


def _labels(file: Path, names: dict[str, str], keypoints: int) -> Iterator[Label]:
    rows = [line.split() for line in file.read_text(encoding="utf-8-sig").splitlines()]
    # A box with a confidence and a track has as many numbers as a triangle.
    tracked = all(len(row) == 7 and row[-1].isdecimal() and row[-1] != "0" for row in rows if row)
    for line, row in enumerate(rows, 1):
        if not row:
            continue
        name = names.get(row[0].removesuffix(".0"))
        if not name:
            raise UserError(f"{file}, line {line}: class {row[0]} has no name; add it to the names")
        try:
            box, score = _shape(row[1:5] + row[5 + keypoints :], tracked)
        except ValueError:
            raise UserError(
                f"{file}, line {line} is not a YOLO label; write the class, then the centre, "
                "width and height (or a polygon) as fractions of the image"
            ) from None
        yield Label(name, box, score)


def _shape(cells: list[str], tracked: bool) -> tuple[Box, float]:
    values = [float(cell) for cell in cells]
    if len(cells) > 4 and cells[-1].isdecimal() and (tracked or len(cells) % 2 or values[-1] > 1):
        values.pop()  # A track's number.
    if len(values) < 4 or not all(-0.5 <= value <= 1.5 for value in values):
        raise ValueError
    score = values.pop() if len(values) % 2 else 1.0
    if len(values) == 4:
        x, y, width, height = values
        return (x - width / 2, y - height / 2, x + width / 2, y + height / 2), score
    across, down = values[::2], values[1::2]
    return (min(across), min(down), max(across), max(down)), score
