"""The one way from a file to pixels: upright, 8-bit sRGB, on white, without metadata."""

import math
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pillow_heif
from PIL import ExifTags, Image, ImageOps, ImageSequence, UnidentifiedImageError

from askance.errors import UnreadableImage
from askance.images.colour import as_shown, is_deep_colour, stretched_colour
from askance.images.formats import why_not_read

pillow_heif.register_heif_opener()
# Pillow warns from half of the size that it refuses, and phones reach that half.
warnings.simplefilter("ignore", Image.DecompressionBombWarning)

FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF", "GIF", "BMP")
"""Whatever a file is named, no other decoder is tried: some run outside programs."""
MAX_ASPECT = 100
"""Qwen's processors refuse 200:1, and a crop can double an image's ratio."""
MIN_SIDE = 8
MAX_PAGES = 2000
_SUBFILE_TYPE, _NO_PAGE = 254, 0b101


def read_image(path: Path, area: float | None = None, frame: int | None = None) -> Image.Image:
    """Return what a viewer shows.

    With `area`, a JPEG may be decoded at a reduced size that still has that many pixels.
    """
    with _opened(path) as file:
        if frame is None:
            frame = page_frames(path)[0] if file.format == "TIFF" else 0
        if frame:
            file.seek(frame)
        _check_shape(path, *file.size)
        if area and (scale := math.sqrt(area / (file.width * file.height))) < 1:
            file.draft(None, (math.ceil(file.width * scale), math.ceil(file.height * scale)))
        deep = is_deep_colour(file) and stretched_colour(file, path, frame)
        image = deep or file
        ImageOps.exif_transpose(image, in_place=True)
        shown = as_shown(image)
    shown.info.clear()
    return shown


def upright_size(path: Path) -> tuple[int, int]:
    """Without decoding the pixels."""
    with _opened(path) as file:
        turned = "exif" in file.info and file.getexif().get(ExifTags.Base.Orientation, 1) > 4
        return (file.height, file.width) if turned else file.size


def page_frames(path: Path) -> list[int]:
    """A TIFF's pages, without its previews and masks. Any other file is one picture."""
    with _opened(path) as file:
        if file.format != "TIFF":
            return [0]
        frames: list[int] = []
        for frame, _ in enumerate(ImageSequence.Iterator(file)):
            if not file.tag_v2.get(_SUBFILE_TYPE, 0) & _NO_PAGE:
                frames.append(frame)
            if frame >= MAX_PAGES:
                raise UnreadableImage(path, f"over {MAX_PAGES:,} pages; split it")
    return frames or [0]


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    if reason := why_not_read(path.name):
        raise UnreadableImage(path, reason)
    try:
        with Image.open(path, formats=FORMATS) as file:
            yield file
    except FileNotFoundError:
        raise UnreadableImage(path, "no such file") from None
    except UnidentifiedImageError:
        raise UnreadableImage(path, "empty, or not in an image format") from None
    except Image.DecompressionBombError:
        raise UnreadableImage(path, "over 178 megapixels; scale it down") from None
    except (
        OSError,
        SyntaxError,
        ValueError,
        EOFError,
        TypeError,
        KeyError,
        RuntimeError,
        struct.error,
    ) as error:
        raise UnreadableImage(path, f"damaged or unreadable ({error})") from None


def _check_shape(path: Path, width: int, height: int) -> None:
    short, long = sorted((width, height))
    if short < MIN_SIDE:
        raise UnreadableImage(path, f"{width}x{height} has a side under {MIN_SIDE} pixels")
    if long >= short * MAX_ASPECT:
        raise UnreadableImage(path, f"{width}x{height} is {MAX_ASPECT}:1 or thinner; cut it up")
