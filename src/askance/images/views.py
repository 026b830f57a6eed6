"""A view is an image as a model is shown it: whole, cropped or mirrored."""

from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from PIL import Image, ImageOps

from askance.images.read import read_image

Box = tuple[float, float, float, float]
"""Left, top, right and bottom, as fractions of the upright original."""
WHOLE: Box = (0, 0, 1, 1)

# An image's views are encoded together, so a few decoded originals serve all of them.
_recent = lru_cache(maxsize=4)(lambda path, digest, area: read_image(path, area))


@dataclass(frozen=True)
class View:
    path: Path
    digest: str
    """Of the file's bytes: what the image is known by, wherever it lies."""
    box: Box = WHOLE
    mirrored: bool = False

    @property
    def key(self) -> tuple[str, Box, bool]:
        return self.digest, self.box, self.mirrored

    def mirror(self) -> "View":
        return replace(self, mirrored=not self.mirrored)

    def crop(self, box: Box) -> "View":
        return replace(self, box=box)

    def pixels(self, area: int | None = None) -> Image.Image:
        """With `area`, it may be smaller than the original, but has at least that many pixels."""
        left, top, right, bottom = self.box
        share = min(0.5, (right - left) * (bottom - top))  # The whole and its halves then share.
        image: Image.Image = _recent(self.path, self.digest, area and area / share)
        if self.box != WHOLE:
            width, height = image.size
            image = image.crop((left * width, top * height, right * width, bottom * height))
        return ImageOps.mirror(image) if self.mirrored else image
