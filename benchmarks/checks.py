"""Run `askance check` on true pairs, wrong answers and false premises built from COCO's labels."""

import argparse
from collections import defaultdict
from pathlib import Path
from random import Random
from statistics import fmean

import coco

import askance
from askance import disk


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog=coco.__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--split", default="test")
    parser.add_argument("--images", type=int)
    parser.add_argument("--model", default="HuggingFaceTB/SmolVLM-500M-Instruct")
    parser.add_argument("--out", type=Path, default=Path("results/checks"))
    arguments = parser.parse_args()

    random, rows = Random(0), []
    for photo in coco.photos(arguments.data, arguments.split)[: arguments.images]:
        for row in coco.true_pairs(photo, random):
            rows += [row | {"lot": "true"}, row | {"lot": "wrong answer", "answer": row["wrong"]}]
        rows += [row | {"lot": "false premise"} for row in coco.false_premises(photo, random)]
    disk.write_rows(arguments.out / "pairs.jsonl", rows)

    kept = defaultdict(list)
    for row in askance.check(arguments.out / "pairs.jsonl", arguments.out, model=arguments.model):
        for kind in ("all", row["kind"]):
            kept[row["lot"], kind].append(row["kept"])
    for (lot, kind), verdicts in sorted(kept.items()):
        print(f"{lot:14} {kind:9} {fmean(verdicts):6.1%} of {len(verdicts)} kept")


if __name__ == "__main__":
    main()
