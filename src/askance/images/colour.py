"""From any depth, colour profile and transparency to the 8-bit sRGB that a viewer shows."""

import io
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageCms

SLIVER = 2**14
"""A 16-bit colour image within this many levels is a scan or a sensor's, and is stretched."""
STRAY = 1e-5
"""The share of pixels at each end that may be a sensor's dead or hot ones."""
_PHOTOMETRIC, _WHITE_IS_ZERO, _PLANAR = 262, 0, 284


def as_shown(image: Image.Image) -> Image.Image:
    profile = image.info.get("icc_profile")
    if image.mode.startswith(("I", "F")):
        # Deep scans often use a sliver of their range, and Pillow would clip them to white.
        levels = _stretch(np.asarray(image))
        inverted = getattr(image, "tag_v2", {}).get(_PHOTOMETRIC) == _WHITE_IS_ZERO
        image = Image.fromarray(255 - levels if inverted else levels)
    if image.has_transparency_data:
        white = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(white, image.convert("RGBA")).convert("RGB")
    if profile and image.mode in ("RGB", "CMYK") and (to_srgb := _transform(profile, image.mode)):
        return to_srgb.apply(image)
    return image.convert("RGB")


def is_deep_colour(file: Any) -> bool:
    """Pillow reads only the upper 8 bits of these."""
    return file.mode in ("RGB", "RGBA") and any(";16" in str(tile.args) for tile in file.tile[:1])


def stretched_colour(file: Any, path: Path, frame: int) -> Image.Image | None:
    """None if the upper bits show it well."""
    import imagecodecs

    if file.format == "PNG":
        levels = imagecodecs.png_decode(path.read_bytes())
    elif file.format == "TIFF" and file.tag_v2.get(_PLANAR, 1) == 1:
        levels = imagecodecs.tiff_decode(path.read_bytes(), index=frame)
    else:
        return None
    colour, alpha = np.split(levels, [3 if levels.shape[2] >= 3 else 1], axis=2)
    if not 0 < np.ptp(colour) < SLIVER:
        return None
    image = Image.fromarray(np.dstack([_stretch(colour), (alpha[..., :1] >> 8).astype(np.uint8)]))
    image.info["exif"] = file.getexif().tobytes()
    return image


def _stretch(values: NDArray[Any]) -> NDArray[np.uint8]:
    levels = values.astype(np.float32)
    known = levels[np.isfinite(levels)]
    ends = np.quantile(known, [0, STRAY, 1 - STRAY, 1], method="nearest") if known.size else [0] * 4
    low, high = ends[1:3] if ends[1] < ends[2] else ends[::3]
    if low == high:  # A blank page is as light as its bits say.
        low, high = 0, max(high, 1 if values.dtype.kind == "f" else 2**16 - 1)
    scaled = (np.nan_to_num(levels, nan=high) - low) * (255 / (high - low))
    return np.asarray(scaled.clip(0, 255).round(), dtype=np.uint8)


@lru_cache(maxsize=16)
def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None for sRGB itself, and for a profile that does not fit, which viewers ignore too."""
    try:
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        if "sRGB" in ImageCms.getProfileDescription(source):
            return None
        flags = ImageCms.Flags.NOCACHE  # Or threads could not share it.
        return ImageCms.buildTransform(
            source, ImageCms.createProfile("sRGB"), mode, "RGB", flags=flags
        )
    except (OSError, ImageCms.PyCMSError):
        return None
