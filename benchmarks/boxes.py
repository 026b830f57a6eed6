"""Audit `--boxes` at 12 rows an image, on COCO's labels or on drawn shelves. See audit.py."""

import argparse
import subprocess
import sys
from pathlib import Path

from coco_boxes import coco_boxes
from shelves import draw_shelves

WORK = Path("results")

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for the sheet")
    parser.add_argument("--data", type=Path, help="as coco.py describes; without it, shelves")
    parser.add_argument("--split", default="test")
    parser.add_argument("--images", type=int, default=12)
    arguments, flags = parser.parse_known_args()
    if arguments.data:
        photos = arguments.data / "photos" / arguments.split
        boxes = coco_boxes(arguments.data, arguments.split, WORK / "coco.json")
    else:
        boxes = draw_shelves(photos := WORK / "drawn-shelves", arguments.images, seed=1)
    audit = [sys.executable, Path(__file__).with_name("audit.py"), "kept", photos, arguments.folder]
    flags += ["--boxes", boxes, "--complete", "all", "--per-image", "12"]
    subprocess.run([*audit, "--images", str(arguments.images), *flags], check=True)
