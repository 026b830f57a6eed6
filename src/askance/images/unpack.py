"""Images inside other files get files of their own, so that rows can name them."""

import hashlib
import io
from pathlib import Path
from threading import Lock

from PIL import Image

from askance import disk
from askance.images.read import FORMATS, read_image

FOLDER = "unpacked"
_LOCKS = [Lock() for _ in range(64)]
"""Two threads may meet copies of one document at once."""


def unpack(data: bytes, out: Path, write: bool = True) -> Path:
    """Named by content. Bytes that are no image are written too, and found out like any file."""
    try:
        with Image.open(io.BytesIO(data), formats=FORMATS) as image:
            suffix = (image.format or "").lower().replace("jpeg", "jpg").replace("mpo", "jpg")
    except (OSError, ValueError, Image.DecompressionBombError):
        suffix = "bin"
    path = out.resolve() / FOLDER / f"{hashlib.sha256(data).hexdigest()[:32]}.{suffix}"
    if write and not path.exists():
        disk.make_own(path.parent)
        with disk.creating(path) as scratch:
            scratch.write_bytes(data)
    return path


def unpack_page(path: Path, digest: str, frame: int, number: int, out: Path) -> Path:
    page = out.resolve() / FOLDER / f"{path.stem[:40]}-{digest[:12]}-page-{number}.png"
    with _LOCKS[hash(digest) % len(_LOCKS)]:
        if not page.exists():
            image = read_image(path, frame=frame)
            disk.make_own(page.parent)
            with disk.creating(page) as scratch:
                image.save(scratch, "PNG", compress_level=1)
    return page
