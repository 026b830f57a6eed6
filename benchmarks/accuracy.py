"""What training gains: seven skills and presence from COCO's boxes, and people's questions.

A gain is a model's score less the higher of chance and the base model held to the options. Every
answer of a kind weighs the same. The intervals are paired, and come from resampling the images.
"""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import Any

import coco
import coco_skills
import numpy as np
from coco_skills import SKILLS
from numpy.typing import NDArray

from askance import disk
from askance.engines.base import Engine
from askance.engines.concurrency import run_each
from askance.engines.embedded.local import Local
from askance.evaluation.answers import mark, reply_to
from askance.inputs.pairs import Pair, read_pairs
from askance.prompts import Prompts

RESAMPLES = 5000
type Scores = dict[str, NDArray[Any]]
"""By kind: on the images as they are, and then on each resample."""


def exam(data: Path, split: str, out: Path, each: int, guards: bool) -> list[Pair]:
    random, rows = Random(1), []
    for photo in coco.photos(data, split):
        rows += coco_skills.questions(photo, random, each)
        presence = [row for row in coco.true_pairs(photo, random) if row["kind"] == "presence"]
        rows += [row | {"among": ["yes", "no"]} for row in presence[: 2 * guards]]
    for file in sorted((data / "human").glob("*.jsonl")) if guards else ():  # Whatever the split.
        rows += [{**pair.row, "kind": "people's"} for pair in read_pairs(file, out)]
    disk.write_rows(out / "pairs.jsonl", rows)
    pairs = read_pairs(out / "pairs.jsonl", out)
    return [replace(pair, among=tuple(pair.row.get("among", ()))) for pair in pairs]


def marks(engine: Engine, pairs: Sequence[Pair], held: bool = False) -> NDArray[Any]:
    replies = run_each(lambda pair: reply_to(engine, pair, Prompts(), held=held), pairs, 64)
    return np.array([mark(pair, reply).score for pair, reply in zip(pairs, replies, strict=True)])


def scores(pairs: Sequence[Pair], credit: NDArray[Any]) -> Scores:
    images, image_of = np.unique([pair.view.digest for pair in pairs], return_inverse=True)
    even = np.full(len(images), 1 / len(images))
    draws = np.random.default_rng(0).multinomial(len(images), even, RESAMPLES)
    weights = np.vstack([np.ones(len(images)), draws])[:, image_of]
    kinds = np.array([pair.row["kind"] for pair in pairs])
    answers = np.array([pair.among.index(pair.answer) if pair.among else 0 for pair in pairs])
    found = {}
    for kind in dict.fromkeys(kinds):
        masks = [(kinds == kind) & (answers == at) for at in np.unique(answers[kinds == kind])]
        with np.errstate(invalid="ignore"):
            each = [weights[:, m] @ credit[m] / weights[:, m].sum(1) for m in masks]
        found[kind] = np.nanmean(each, axis=0)
    return found


def floor(pairs: Sequence[Pair], base: Scores) -> Scores:
    """Chance takes the place of a base model that does worse."""
    chance = {pair.row["kind"]: 1 / len(pair.among) if pair.among else 0 for pair in pairs}
    return {k: np.full_like(v, chance[k]) if v[0] < chance[k] else v for k, v in base.items()}


def report(pairs: Sequence[Pair], before: Scores, after: Scores) -> None:
    counts = {kind: sum(pair.row["kind"] == kind for pair in pairs) for kind in before}
    lines = {kind: (before[kind], after[kind]) for kind in (*SKILLS, *before)}
    lines["mean of seven"] = tuple(np.mean([lines[skill] for skill in SKILLS], axis=0))
    counts["mean of seven"] = sum(counts[skill] for skill in SKILLS)
    for kind, (old, new) in lines.items():
        low, high = 100 * np.percentile((new - old)[1:], [2.5, 97.5])
        print(
            f"  {kind:16} {old[0]:.0%} to {new[0]:.0%} on {counts[kind]:4} rows: "
            f"{100 * (new - old)[0]:+.1f} points ({low:+.1f} to {high:+.1f})",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog=coco.__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("models", type=Path, nargs="+", help="each is compared with the last too")
    parser.add_argument("--base", default="HuggingFaceTB/SmolVLM-500M-Instruct")
    parser.add_argument("--split", default="test")
    parser.add_argument("--each", type=int, default=6, help="questions of a skill on one photo")
    parser.add_argument("--skills-only", action="store_true", help="no presence, no people's")
    parser.add_argument("--out", type=Path, default=Path("results/accuracy"))
    options = parser.parse_args()

    pairs = exam(options.data, options.split, options.out, options.each, not options.skills_only)
    local, last = Local(options.base, None), None
    base = floor(pairs, scores(pairs, marks(local.engine(), pairs, held=True)))
    for folder in options.models:
        tuned = scores(pairs, marks(local.engine(folder), pairs))
        print(f"{folder}, against the base model or chance")
        report(pairs, base, tuned)
        if last:
            print(f"{folder}, against the model before it")
            report(pairs, last, tuned)
        last = tuned


if __name__ == "__main__":
    main()
