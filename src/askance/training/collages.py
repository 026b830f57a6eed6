"""Pictures put together from cut-outs and shapes. Their facts are exact, and cost no model call."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import sqrt
from random import Random

from PIL import Image

from askance.facts.records import SURE, Facts, Group, Thing
from askance.images import pasting
from askance.images.views import Box, View, shared
from askance.programs.geometry import MIDDLE, lead
from askance.training.cutouts import Cutout

SHAPES_ALONE = 0.2
"""The share of collages without a cut-out."""
COPIES = (1, 1, 1, 2, 2, 3, 3, 4)
"""Of the one thing that is there to be counted."""
SIDES, COPY_SIDES = (0.24, 0.5), (0.22, 0.32)
SHAPE_SCALE = 0.7
"""A shape is plain to see at a smaller size than a cut-out."""
GAP = 0.01
INSTRUMENT = "collage"


@dataclass(frozen=True)
class Piece:
    cutout: Cutout
    box: Box


@dataclass(frozen=True)
class Collage:
    seed: int
    pieces: tuple[Piece, ...]

    @property
    def sources(self) -> dict[str, str]:
        """By name, the image that each cut-out is from."""
        return {p.cutout.name: p.cutout.digest for p in self.pieces if p.cutout.digest}

    @property
    def facts(self) -> Facts:
        things = defaultdict(list)
        # Shapes are drawn smaller, so against a cut-out their size could be guessed.
        of_photos = any(p.cutout.digest and p.cutout.sized for p in self.pieces)
        for piece in sorted(self.pieces, key=lambda piece: piece.box):
            name, sized = piece.cutout.name, piece.cutout.sized
            sized &= bool(piece.cutout.digest) == of_photos
            things[name].append(Thing(name, piece.box, SURE, INSTRUMENT, sized))
        groups = (Group(n, SURE, INSTRUMENT, len(t), SURE, tuple(t)) for n, t in things.items())
        return Facts(tuple(groups))

    def pixels(self, views: Mapping[str, View]) -> Image.Image:
        canvas = pasting.wash(random := Random(self.seed))
        for piece in self.pieces:
            if (cutout := piece.cutout).digest:
                part = views[cutout.digest].crop(cutout.box)
                pasting.paste(canvas, part.pixels(pasting.SIDE**2 // 4), piece.box)
            else:
                pasting.draw_shape(canvas, cutout.name, piece.box, random.choice(pasting.INKS))
        return canvas


def arrange(cutouts: Sequence[Cutout], seed: int) -> Collage:
    random, chosen = Random(seed), list[Cutout]()
    copies = random.choice(COPIES)
    some = random.sample(cutouts, min(len(cutouts), 32) * (random.random() >= SHAPES_ALONE))
    shapes = map(Cutout, random.sample(sorted(pasting.SHAPES), len(pasting.SHAPES)))
    for cutout in (*some, *shapes):
        if len(chosen) < (4 if copies < 4 else 3) and not any(map(cutout.clashes, chosen)):
            chosen.append(cutout)
    random.shuffle(chosen)
    wanted = [(cutout, random.uniform(*SIDES), False) for cutout in chosen[copies > 1 :]]
    wanted += [(chosen[0], random.uniform(*COPY_SIDES), True) for _ in range(copies * (copies > 1))]
    scale = 1.0
    while not (pieces := _laid_out(wanted, scale, random)):
        scale *= 0.98
    return Collage(seed, pieces)


def _laid_out(
    wanted: Sequence[tuple[Cutout, float, bool]], scale: float, random: Random
) -> tuple[Piece, ...]:
    """Empty unless they all fit. A copy lies clearly in one half, so that halves can be counted."""
    pieces: list[Piece] = []
    for cutout, side, is_copy in wanted:
        side *= scale if cutout.digest else scale * SHAPE_SCALE
        width, height = side * sqrt(cutout.aspect), side / sqrt(cutout.aspect)
        for _ in range(60):
            x, y = random.uniform(0, 1 - width), random.uniform(0, 1 - height)
            box = round(x, 3), round(y, 3), round(x + width, 3), round(y + height, 3)
            room = x - GAP, y - GAP, x + width + GAP, y + height + GAP
            aside = not is_copy or abs(lead(Thing("", box, 0, ""), MIDDLE, "left")) >= 1
            if aside and not any(shared(room, piece.box) for piece in pieces):
                pieces.append(Piece(cutout, box))
                break
        else:
            return ()
    return tuple(pieces)
