"""Draw shelves of bottles, cans, boxes and jars, with a COCO file of what is on them."""

import argparse
from pathlib import Path
from random import Random
from typing import Any

from coco_boxes import write_coco
from PIL import Image, ImageDraw

WIDTH, HEIGHT, BOARD = 768, 640, 16
COLOURS = {"red": "#d62222", "green": "#24993a", "blue": "#2155d6", "yellow": "#f7d716"}
COLOURS |= {"orange": "#f7861b", "purple": "#8633b8"}
SHAPES = {"bottle": (0.27, 0.9), "can": (0.32, 0.5), "box": (0.56, 0.72), "jar": (0.44, 0.54)}
"""Width and height, as shares of a row's height."""
INK, METAL, PAPER, WOOD = "#2b2b2b", "#c4c8cc", "#fbfaf5", "#8a6240"


def draw_shelves(folder: Path, count: int, seed: int) -> Path:
    """Return the path of the COCO file."""
    folder.mkdir(parents=True, exist_ok=True)
    labels = {}
    for number in range(count):
        image, objects = _shelf(Random(f"{seed}/{number}"))
        image.save(folder / (name := f"shelf-{number:04}.png"))
        labels[name] = {"width": WIDTH, "height": HEIGHT, "objects": objects}
    return write_coco(labels, folder / "boxes.json")


def _shelf(random: Random) -> tuple[Image.Image, list[dict[str, Any]]]:
    image = Image.new("RGB", (WIDTH, HEIGHT), "#ece6da")
    pen, objects = ImageDraw.Draw(image), []
    pen.rectangle((0, 0, WIDTH, HEIGHT), outline=WOOD, width=BOARD)
    rows = random.randint(2, 4)
    pitch = (HEIGHT - BOARD) // rows
    unit = min(pitch - BOARD, 210)
    kinds = random.sample(sorted(SHAPES), random.randint(2, 4))
    colours = random.sample(sorted(COLOURS), random.randint(3, 5))
    for row in range(1, rows + 1):
        floor = row * pitch
        pen.rectangle((0, floor, WIDTH, floor + BOARD), WOOD)
        x = BOARD + random.randint(10, 150)
        for _ in range(random.randint(2, 6)):
            kind, colour = random.choice(kinds), random.choice(colours)
            width, height = (round(share * unit) for share in SHAPES[kind])
            if x + width > WIDTH - BOARD - 10:
                break
            box = [x, floor - height, width, height]
            _thing(pen, kind, COLOURS[colour], box)
            thing = {"category": kind, "box": box, "area": width * height, "crowd": False}
            objects.append(thing | {"attributes": {"colour": colour}})
            x += width + random.choice((16, 24, 40, 110))
    return image, objects


def _thing(pen: ImageDraw.ImageDraw, kind: str, colour: str, box: list[int]) -> None:
    x, y, width, height = box

    def at(*shares: float) -> list[tuple[float, float]]:
        pairs = zip(shares[::2], shares[1::2], strict=True)
        return [(x + across * width, y + down * height) for across, down in pairs]

    if kind == "bottle":
        neck = at(0, 0.42, 0.1, 0.33, 0.33, 0.24, 0.33, 0.05, 0.67, 0.05, 0.67, 0.24, 0.9, 0.33)
        pen.polygon(neck + at(1, 0.42, 1, 0.97, 0.9, 1, 0.1, 1, 0, 0.97), colour, INK, 2)
        pen.rectangle(at(0.29, 0, 0.71, 0.06), METAL, INK, 2)
        pen.rectangle(at(0, 0.6, 1, 0.76), PAPER, INK, 2)
    elif kind == "can":
        pen.ellipse(at(0, 0.84, 1, 1), METAL, INK, 2)
        pen.ellipse(at(0, 0.78, 1, 0.94), colour, INK, 2)
        pen.rectangle(at(0, 0.09, 1, 0.86), colour)
        for side in (0, 1):
            pen.line(at(side, 0.09, side, 0.92), INK, 2)
        pen.line(at(0.04, 0.62, 0.35, 0.48, 0.65, 0.58, 0.96, 0.44), PAPER, 5, "curve")
        pen.ellipse(at(0, 0, 1, 0.18), METAL, INK, 2)
        pen.ellipse(at(0.36, 0.05, 0.64, 0.13), None, INK, 2)
    elif kind == "box":
        pen.polygon(at(0, 0.1, 0.2, 0, 1, 0, 0.8, 0.1), colour, INK, 2)
        pen.polygon(at(0.8, 0.1, 1, 0, 1, 0.9, 0.8, 1), colour, INK, 2)
        pen.rectangle(at(0, 0.1, 0.8, 1), colour, INK, 2)
        pen.rectangle(at(0.12, 0.26, 0.68, 0.44), PAPER, INK)
    else:
        pen.rounded_rectangle(at(0, 0.17, 1, 1), width * 0.22, colour, INK, 2)
        pen.rounded_rectangle(at(0.12, 0, 0.88, 0.18), 3, METAL, INK, 2)
        for ridge in range(2, 9):
            pen.line(at(ridge / 10, 0.04, ridge / 10, 0.14), INK)
        pen.ellipse(at(0.24, 0.45, 0.76, 0.73), PAPER, INK)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--count", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    print(draw_shelves(**vars(parser.parse_args())))
