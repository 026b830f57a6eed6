"""A view is an image as a model is shown it: whole, cropped, mirrored or partly covered."""

from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from PIL import Image, ImageOps

from askance.images.read import read_image

Box = tuple[float, float, float, float]
"""Left, top, right and bottom, as fractions of the upright original."""
WHOLE: Box = (0, 0, 1, 1)


def middle(box: Box) -> tuple[float, float]:
    left, top, right, bottom = box
    return (left + right) / 2, (top + bottom) / 2


def area(box: Box) -> float:
    left, top, right, bottom = box
    return max(0, right - left) * max(0, bottom - top)


def shared(one: Box, other: Box) -> float:
    """The area that they have in common."""
    left, top = map(max, one[:2], other[:2])
    right, bottom = map(min, one[2:], other[2:])
    return area((left, top, right, bottom))


def flipped(box: Box) -> Box:
    """Where it is in the mirror image."""
    left, top, right, bottom = box
    return 1 - right, top, 1 - left, bottom


# An image's views are encoded together, so a few decoded originals serve all of them.
_recent = lru_cache(maxsize=4)(lambda path, digest, area: read_image(path, area))


@dataclass(frozen=True)
class View:
    path: Path
    digest: str
    """Of the file's bytes: what the image is known by, wherever it lies."""
    box: Box = WHOLE
    mirrored: bool = False
    covered: Box | None = None
    """A part that is painted over."""

    @property
    def key(self) -> tuple[Any, ...]:
        return self.digest, self.box, self.mirrored, *filter(None, [self.covered])

    def mirror(self) -> "View":
        return replace(self, mirrored=not self.mirrored)

    def crop(self, box: Box) -> "View":
        return replace(self, box=box)

    def cover(self, box: Box) -> "View":
        return replace(self, covered=box)

    def pixels(self, area: int | None = None) -> Image.Image:
        """With `area`, it may be smaller than the original, but has at least that many pixels."""
        left, top, right, bottom = self.box
        share = min(0.5, (right - left) * (bottom - top))  # The whole and its halves then share.
        image: Image.Image = _recent(self.path, self.digest, area and area / share)
        if self.covered:
            image = image.copy()
            x0, y0, x1, y1 = (
                round(a * n) for a, n in zip(self.covered, image.size * 2, strict=True)
            )
            image.paste("grey", (x0, y0, x1, y1))
        if self.box != WHOLE:
            width, height = image.size
            image = image.crop((left * width, top * height, right * width, bottom * height))
        return ImageOps.mirror(image) if self.mirrored else image
