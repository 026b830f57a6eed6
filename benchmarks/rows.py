"""What can be counted of a round's kept rows without a labeller: rows.py RUN/round-1"""

import json
import sys
from collections import Counter, defaultdict
from pathlib import Path
from statistics import fmean
from typing import Any

from askance.english.words import mentions
from askance.programs.steps import PROGRAM

Row = dict[str, Any]
PAIRS = ("yes", "no"), ("left", "right"), ("higher", "lower"), ("above", "below")


def read_rows(*paths: Path) -> list[Row]:
    return [json.loads(line) for path in paths for line in path.read_text().splitlines() if line]


def kept_rows(folder: Path) -> list[Row]:
    return read_rows(*folder.glob("questions.jsonl"), *folder.glob("test.jsonl"))


def of(part: int, whole: int) -> str:
    return f"{part / max(1, whole):.0%} of {whole}"


def counted(folder: Path) -> dict[str, str]:
    rows, images = kept_rows(folder), read_rows(folder / "facts.jsonl")
    programs = {
        row["id"]: PROGRAM.validate_python(row["program"]) for row in rows if "program" in row
    }
    deep = [programs[row["id"]] for row in rows if row["depth"] >= 3]
    [(kind, commonest)] = Counter(row["kind"] for row in rows).most_common(1)
    answers, confirmed = Counter(row["answer"] for row in rows), defaultdict(set)
    for image in images:
        confirmed[image["image"]] = {g["name"] for g in image["groups"] if g["there"] >= 1}

    def named(row: Row, text: str) -> set[str]:
        return {n for n in confirmed[row["image"]] if mentions(text, n)}

    steered = [row for row in rows if named(row, row["proposal"])]
    followed = sum(bool(named(r, r["proposal"]) & named(r, r["question"])) for r in steered)
    return {
        "rows an image": f"{len(rows) / len(images):.2f} on {len(images)}",
        "images with a row": of(len({row["image"] for row in rows}), len(images)),
        "mean depth": f"{fmean(row['depth'] for row in rows):.2f}",
        "depth 3 or more": of(len(deep), len(rows)),
        "chains among those": of(sum(program.is_chain for program in deep), len(deep)),
        "commonest kind": f"{kind}, {of(commonest, len(rows))}",
        **{f'"{a}" and not "{b}"': of(answers[a], answers[a] + answers[b]) for a, b in PAIRS},
        "about what the proposal named": of(followed, len(steered)),
    }


if __name__ == "__main__":
    for name, figure in counted(Path(sys.argv[1])).items():
        print(f"{name}: {figure}")


def novelty(later: Path, first: Path) -> Row:
    """A row is new unless one of the first round, on its image, has all its facts."""
    old, new = (read_rows(folder / "questions.jsonl") for folder in (first, later))
    asked = defaultdict(list)
    for row in old:
        asked[row["image"]].append(set(row.get("facts", [row["question"]])))
    known = {r["image"]: {g["name"] for g in r["groups"]} for r in read_rows(first / "facts.jsonl")}
    fresh = measured = 0
    for row in new:
        facts = set(row.get("facts", [row["question"]]))
        fresh += not any(facts <= earlier for earlier in asked[row["image"]])
        names = PROGRAM.validate_python(row["program"]).names if "program" in row else set()
        measured += not names <= known[row["image"]]
    depths = " to ".join(f"{fmean(row['depth'] for row in rows):.1f}" for rows in (old, new))
    shares = {"new": of(fresh, len(new)), "on a newly measured thing": of(measured, len(new))}
    return shares | {"mean depth": depths}
