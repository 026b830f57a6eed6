"""Which files under a folder are images, and what each of them is."""

import hashlib
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from askance.disk import LOCK
from askance.errors import UserError
from askance.images.likeness import likeness
from askance.images.read import read_image

SUFFIXES = {".jpg", ".jpeg", ".mpo", ".png", ".apng", ".webp", ".heic", ".heif", ".avif"}
SUFFIXES |= {".tif", ".tiff", ".gif", ".bmp"}


@dataclass(frozen=True)
class Identity:
    digest: str
    likeness: str


def find_images(root: Path) -> list[Path]:
    if not root.exists():
        raise UserError(f"{root} does not exist. Give a folder of images.")
    paths = [root.absolute()] if root.is_file() else sorted(_walk(root.resolve()))
    if not paths:
        raise UserError(
            f"{root} holds no images. Give a folder with files ending in "
            f"{', '.join(sorted(SUFFIXES))}; subfolders are searched too."
        )
    return paths


def _walk(root: Path) -> Iterator[Path]:
    seen = set()
    for folder, folders, names in os.walk(root, followlinks=True):
        real = os.path.realpath(folder)
        if real in seen:
            folders.clear()
            continue
        seen.add(real)
        thumbnails = "report" if LOCK in names else None
        folders[:] = sorted(name for name in folders if name[0] != "." and name != thumbnails)
        for name in names:
            if not name.startswith(".") and Path(name).suffix.lower() in SUFFIXES:
                yield Path(folder, name)


def identify(path: Path) -> Identity:
    """Decode the file, if only coarsely, so that a broken one is found before a model runs."""
    small = read_image(path, at_least=64)
    with path.open("rb") as file:
        return Identity(hashlib.file_digest(file, "sha256").hexdigest()[:32], likeness(small))
