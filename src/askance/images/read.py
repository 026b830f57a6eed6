"""The one way from a file to pixels: upright, 8-bit RGB, on white, without metadata."""

import warnings
from pathlib import Path

import numpy as np
import pillow_heif
from PIL import Image, ImageOps, UnidentifiedImageError

from askance.errors import UnreadableImage

pillow_heif.register_heif_opener()

MAX_ASPECT = 100
"""Qwen's processors refuse 200:1, and a crop can double an image's ratio."""
MIN_SIDE = 8


def read_image(path: Path, at_least: int | None = None) -> Image.Image:
    """Return what a viewer shows.

    With `at_least`, a JPEG may be decoded at a reduced size whose sides are no shorter than that.
    """
    try:
        with warnings.catch_warnings():
            # Pillow warns from half of the size that it refuses, and phones reach that half.
            warnings.simplefilter("ignore", Image.DecompressionBombWarning)
            with Image.open(path) as file:
                _check_shape(path, *file.size)
                if at_least:
                    file.draft(None, (at_least, at_least))
                image = _to_rgb(ImageOps.exif_transpose(file))
    except FileNotFoundError:
        raise UnreadableImage(path, "no such file") from None
    except UnidentifiedImageError:
        raise UnreadableImage(path, "empty, or not in an image format") from None
    except Image.DecompressionBombError:
        raise UnreadableImage(path, "over 178 megapixels; scale it down") from None
    except (OSError, SyntaxError, ValueError, EOFError) as error:
        raise UnreadableImage(path, f"damaged or unreadable ({error})") from None
    image.info.clear()
    return image


def _check_shape(path: Path, width: int, height: int) -> None:
    short, long = sorted((width, height))
    if short < MIN_SIDE:
        raise UnreadableImage(path, f"{width}x{height} has a side under {MIN_SIDE} pixels")
    if long >= short * MAX_ASPECT:
        raise UnreadableImage(path, f"{width}x{height} is {MAX_ASPECT}:1 or thinner; cut it up")


def _to_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")):
        # Deep scans often use a sliver of their range, and Pillow would clip them to white.
        levels = np.asarray(image, dtype=np.float32)
        stretched = (levels - levels.min()) * (255 / (np.ptp(levels) or 1))
        image = Image.fromarray(stretched.round().astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")
