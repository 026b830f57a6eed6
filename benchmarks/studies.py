"""The six studies at a scale that two cores can do, on COCO photos."""

import argparse
from pathlib import Path
from random import Random

import coco

import askance
from askance import disk
from askance.engines.embedded.hardware import SMALL_MODEL
from askance.studies.designs import DESIGNS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog=coco.__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--out", type=Path, default=Path("results/studies"))
    parser.add_argument("--ratings", type=Path)
    parser.add_argument("--only", nargs="+", default=list(DESIGNS))
    arguments, random = parser.parse_args(), Random(1)
    data, inputs = arguments.data, arguments.out / "inputs"

    train, test = coco.photos(data, "train")[:40], coco.photos(data, "test")[:40]
    for name, photos in (("labelled", train), ("coco", test)):
        rows = [row for photo in photos for row in coco.true_pairs(photo, random)]
        disk.write_rows(inputs / f"{name}.jsonl", rows)
    for name in arguments.only:
        askance.study(
            name,
            [photo.path for photo in train],
            arguments.out,
            model=SMALL_MODEL,
            teacher=SMALL_MODEL,
            eval_images=[photo.path for photo in test[:20]],
            benchmark=[inputs / "coco.jsonl", data / "human/vqav2.jsonl"],
            labelled=inputs / "labelled.jsonl",
            ratings=arguments.ratings,
        )


if __name__ == "__main__":
    main()
