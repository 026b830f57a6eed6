"""The pixels of a collage: cut-outs and plain shapes on a wash of colour."""

import math
from collections.abc import Sequence
from random import Random

from PIL import Image, ImageDraw, ImageFilter

from askance.images.views import Box

SIDE = 768
"""Of a collage, in pixels."""
Outline = Sequence[tuple[float, float]]


def _around(radii: Sequence[float]) -> Outline:
    turns = (2 * math.pi * at / len(radii) for at in range(len(radii)))
    return [(r * math.sin(turn), -r * math.cos(turn)) for r, turn in zip(radii, turns, strict=True)]


_CROSS = [(-1, -3), (1, -3), (1, -1), (3, -1), (3, 1), (1, 1)]
SHAPES: dict[str, Outline] = {
    "circle": _around([1] * 60),
    "square": [(0, 0), (1, 0), (1, 1), (0, 1)],
    "triangle": _around([1] * 3),
    "star": _around([1, 0.45] * 5),
    "cross": [*_CROSS, *((-x, -y) for x, y in _CROSS)],
    "heart": [(x, y - 0.9 * math.sqrt(abs(x))) for x, y in _around([1] * 120)],
}
INKS = ("#d62222", "#24993a", "#2155d6", "#f7d716", "#f7861b", "#8633b8")


def wash(random: Random) -> Image.Image:
    tone = random.randint(70, 200)
    colours = bytes(tone + random.randint(-25, 25) for _ in range(4 * 4 * 3))
    return Image.frombytes("RGB", (4, 4), colours).resize((SIDE, SIDE), Image.Resampling.BICUBIC)


def draw_shape(canvas: Image.Image, name: str, box: Box, ink: str) -> None:
    """It fills the box."""
    axes = [
        [SIDE * (start + (end - start) * (at - min(own)) / (max(own) - min(own))) for at in own]
        for own, start, end in zip(zip(*SHAPES[name], strict=True), box[:2], box[2:], strict=True)
    ]
    ImageDraw.Draw(canvas).polygon(list(zip(*axes, strict=True)), ink, "#222222", 3)


def paste(canvas: Image.Image, cutout: Image.Image, box: Box) -> None:
    """With soft edges, or a model could find things by their frames."""
    left, top, right, bottom = (round(SIDE * at) for at in box)
    mask = Image.new("L", size := (right - left, bottom - top))
    ImageDraw.Draw(mask).rounded_rectangle((6, 6, size[0] - 6, size[1] - 6), 16, 255)
    soft = mask.filter(ImageFilter.GaussianBlur(4))
    canvas.paste(cutout.resize(size, Image.Resampling.LANCZOS), (left, top), soft)
