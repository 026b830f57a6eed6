"""Which files under a folder are images, and what each of them is."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from askance.errors import UserError
from askance.images.formats import holds_pictures, is_image_name
from askance.images.likeness import likeness
from askance.images.read import page_frames, read_image
from askance.written import OWN, file_digest


@dataclass(frozen=True)
class Identity:
    digest: str
    likeness: str
    pages: int = 1


LITTER = {
    "__MACOSX",
    "@eaDir",
    "$RECYCLE.BIN",
    "System Volume Information",
    "#recycle",
    "lost+found",
}


def pictures_under(root: Path) -> list[Path]:
    """The images, and the files that a user may take for images though they are not read."""
    return [Path(name) for name in sorted(_walk(str(root.resolve())))]


def images_under(root: Path) -> list[Path]:
    return [path for path in pictures_under(root) if is_image_name(path.name)]


def _walk(root: str) -> Iterator[str]:
    def refuse(error: OSError) -> None:
        raise UserError(f"{error.filename} cannot be searched: {error.strerror}.")

    seen = set()
    for folder, folders, names in os.walk(root, onerror=refuse, followlinks=True):
        real = os.path.realpath(folder)
        # A link to a folder above would loop, by way of everything else that is in it.
        above = folder != root and Path(root).is_relative_to(real)
        if real in seen or above or (OWN in names and folder != root):
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if name[0] != "." and name not in LITTER)
        yield from (f"{folder}{os.sep}{name}" for name in names if holds_pictures(name))


def identify(path: Path) -> Identity:
    """Decode the file, if only coarsely, so that a broken one is found before a model runs."""
    frames = page_frames(path)
    small = read_image(path, 64 * 64, frames[0])
    return Identity(file_digest(path), likeness(small), len(frames))
