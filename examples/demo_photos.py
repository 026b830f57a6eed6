"""Copy the photos that come with scikit-image into a folder: python demo_photos.py FOLDER."""

import sys
from importlib.resources import files
from pathlib import Path

from PIL import Image, ImageOps

# Public domain or CC0, as scikit-image's documentation states for each.
NAMES = ("astronaut.png", "camera.png", "chelsea.png", "coffee.png", "rocket.jpg")


def save(folder: Path, longest_side: int | None = None) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    for name in NAMES:
        with (files("skimage") / "data" / name).open("rb") as file:
            image = Image.open(file).convert("RGB")
        if longest_side:
            image = ImageOps.contain(image, (longest_side, longest_side))
        image.save(folder / f"{Path(name).stem}.jpg", quality=95)
    return folder


if __name__ == "__main__":
    save(Path(sys.argv[1]))
