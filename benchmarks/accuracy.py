"""Compare a run's models with its base on presence, count and side, and on people's questions.

Every answer of a kind weighs the same, so a model gains nothing by favouring one. The intervals
come from resampling the images.
"""

import argparse
import json
from pathlib import Path
from random import Random
from typing import Any

import coco
import numpy as np
from numpy.typing import NDArray

import askance
from askance import disk
from askance.inputs.pairs import read_pairs

KINDS = ("presence", "count", "side")
RESAMPLES = 5000


def balanced(
    rows: list[dict[str, Any]], scores: NDArray[Any], weights: NDArray[Any], kind: str
) -> Any:
    """For each row of `weights`, the mean over the kind's answers of the accuracy on each."""
    of_kind = np.array([row["kind"] == kind for row in rows])
    answers = np.array([row["answer"] for row in rows])
    masks = [of_kind & (answers == answer) for answer in np.unique(answers[of_kind])]
    with np.errstate(invalid="ignore"):
        return np.nanmean([weights[:, m] @ scores[m] / weights[:, m].sum(1) for m in masks], axis=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog=coco.__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("run", type=Path)
    parser.add_argument("--models", type=Path, nargs="+", help="by default, the run's own")
    parser.add_argument("--split", default="test")
    parser.add_argument("--out", type=Path, default=Path("results/accuracy"))
    arguments = parser.parse_args()

    random = Random(1)
    photos = coco.photos(arguments.data, arguments.split)
    rows = [row for photo in photos for row in coco.true_pairs(photo, random)]
    rows = [row for row in rows if row["answer"] != "4"]  # Too few to weigh as much as the others.
    if arguments.split == "test":
        for file in sorted((arguments.data / "human").glob("*.jsonl")):
            rows += [{**pair.row, "kind": "human"} for pair in read_pairs(file, arguments.out)]
    disk.write_rows(arguments.out / "pairs.jsonl", rows)

    base = json.loads((arguments.run / "summary.json").read_text())["model"]["name"]
    models = [base, *(arguments.models or [arguments.run / "model"])]
    askance.eval_answers(arguments.out / "pairs.jsonl", arguments.out, model=models)
    marked = map(json.loads, (arguments.out / "answers.jsonl").read_text().splitlines())
    correct = [[each["correct"] for each in (row, *row["others"])] for row in marked]
    before, *tuned = np.array(correct, float).T
    for model, after in zip(models[1:], tuned, strict=True):
        print(model)
        compare(rows, before, after)


def compare(rows: list[dict[str, Any]], before: NDArray[Any], after: NDArray[Any]) -> None:
    images, image_of = np.unique([row["image"] for row in rows], return_inverse=True)
    even = np.full(len(images), 1 / len(images))
    draws = np.random.default_rng(0).multinomial(len(images), even, RESAMPLES)
    weights = np.vstack([np.ones(len(images)), draws])[:, image_of]
    scores = {
        kind: np.array([balanced(rows, marks, weights, kind) for marks in (before, after)])
        for kind in KINDS
    }
    scores["mean"] = np.mean(list(scores.values()), axis=0)
    for kind, (old, new) in scores.items():
        low, high = 100 * np.percentile((new - old)[1:], [2.5, 97.5])
        count = sum(row["kind"] in (KINDS if kind == "mean" else [kind]) for row in rows)
        print(
            f"{kind:9} {old[0]:.1%} to {new[0]:.1%} on {count} rows: "
            f"{100 * (new - old)[0]:+.1f} points ({low:+.1f} to {high:+.1f})"
        )


if __name__ == "__main__":
    main()
