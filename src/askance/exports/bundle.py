"""What is exported, and its images as a viewer shows them."""

import io
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from askance import disk
from askance.images.formats import SUFFIXES
from askance.images.views import View
from askance.inputs.pairs import Pair
from askance.progress import progress
from askance.prompts import Prompts
from askance.training.examples import Example

_PHOTOS = SUFFIXES - {".png", ".apng", ".tif", ".tiff", ".gif", ".bmp", ".dib"}
_NAME = re.compile(r"[0-9a-f]{32}(-mirrored)?\.(jpg|png)")


@dataclass(frozen=True)
class Bundle:
    splits: Mapping[str, Sequence[Pair]]
    """`train` and `test`, where they have rows."""
    examples: Callable[[str], Sequence[Example]]
    """A split as a trainer is to be given it."""
    prompts: Prompts
    summary: Mapping[str, Any]
    """The run's, or empty."""


def file_name(view: View) -> str:
    """By content, so that no name of the user's travels, and none collides."""
    suffix = ".jpg" if view.path.suffix.lower() in _PHOTOS else ".png"
    return view.digest + "-mirrored" * view.mirrored + suffix


def encoded(view: View) -> bytes:
    """At full size, upright, and without any tag."""
    image, file = view.pixels(), io.BytesIO()
    if file_name(view).endswith(".jpg") and max(image.size) <= 65500:
        image.save(file, "JPEG", quality=95, subsampling="4:4:4")
    else:
        image.save(file, "PNG", compress_level=3)
    return file.getvalue()


def save_images(shown: Iterable[View], folder: Path) -> None:
    """Those of an earlier export that no row uses any more are removed, unless they were edited."""
    views = {file_name(view): view for view in shown}
    disk.make_own(folder)
    there = {path.name for path in folder.iterdir() if _NAME.fullmatch(path.name)}
    for name in there - set(views):
        if disk.may_replace(folder / name):
            disk.discard(folder / name)

    def save(name: str) -> None:
        with disk.replacing(folder / name) as scratch:
            scratch.write_bytes(encoded(views[name]))

    missing = sorted(set(views) - there)
    with ThreadPoolExecutor(4) as threads, progress("images", len(missing), "files") as advance:
        for _ in threads.map(save, missing):
            advance()
