"""Blind audits of questions against their images: make a sheet, have it labelled, score it.

    audit.py kept PHOTOS DIR          kept rows, shuffled with the paper recipe's and planted errors
    audit.py raw PHOTOS DIR --run R   raw questions of a run's base and tuned models
    audit.py score DIR...             the figures; several folders of one sort are pooled

The labeller gets DIR/sheet.jsonl, the photos and labelling.md, never DIR/key.json, and writes
DIR/labels*.jsonl.
"""

import argparse
import json
from collections import Counter, defaultdict
from pathlib import Path
from random import Random
from statistics import fmean
from typing import Any

import loop

import askance
from askance import disk
from askance.evaluation.intervals import estimate
from askance.inputs.tables import RUBRIC
from askance.questions.reading import read
from askance.questions.words import singular

Row = dict[str, Any]
WORK = Path("results")


def read_rows(*paths: Path) -> list[Row]:
    return [json.loads(line) for path in paths for line in path.read_text().splitlines() if line]


def kept_by(recipe: str, arguments: argparse.Namespace, images: int) -> tuple[list[Row], str]:
    out = WORK / arguments.folder.name / recipe
    summary = askance.ask(arguments.photos, out, recipe=recipe, limit=images, model=arguments.model)
    rows = read_rows(out / "round-1/questions.jsonl", out / "round-1/test.jsonl")
    facts = f"{len(rows) / summary.images_used:.2f} kept an image on {summary.images_used}"
    facts += f"; {loop.variety(out / 'round-1')}" if rows else ""
    return [row | {"source": recipe} for row in rows], facts


def kept(arguments: argparse.Namespace, random: Random) -> tuple[list[Row], Row]:
    ours, our_facts = kept_by("grounded", arguments, arguments.images)
    theirs, their_facts = kept_by("paper", arguments, arguments.images // 6)
    if not theirs:  # Its filter let nothing through, so its rewrites are shown as they came.
        rewrites = read_rows(WORK / arguments.folder.name / "paper/round-1/rejected.jsonl")
        rewrites = [row | {"source": "paper, unfiltered"} for row in rewrites if row["answer"]]
        theirs = random.sample(rewrites, min(24, len(rewrites)))
    # Spoiled rows are drawn from all kinds alike, so that the rest stay a fair sample.
    for row in random.sample(ours, len(ours) // 7):
        answer = row["answer"]
        rivals = [
            o for o in read(row["question"]).options if singular(o) != singular(answer.lower())
        ]
        if answer.isdigit():
            rivals = [str(int(answer) + 2)]
        free = [r["answer"] for r in ours if r["answer"].istitle() and r["answer"] != answer]
        row |= {"answer": random.choice(rivals or free), "source": "planted"}
    return ours + theirs, {"grounded": our_facts, "paper": their_facts}


def raw(arguments: argparse.Namespace, random: Random) -> tuple[list[Row], Row]:
    base = json.loads((arguments.run / "summary.json").read_text())["model"]["name"]
    out, models = WORK / arguments.folder.name, [base, arguments.run / "model"]
    scores = askance.eval_questions(arguments.photos, out, model=models, limit=arguments.images)
    rows = read_rows(out / "questions.jsonl")
    rows = [row | {"source": "base" if row["model"] == base else "tuned"} for row in rows]
    return rows, {name: s.diversity.mean for name, s in zip(("base", "tuned"), scores, strict=True)}


def write_sheet(folder: Path, rows: list[Row], facts: Row, random: Random) -> None:
    random.shuffle(rows)
    rows.sort(key=lambda row: row["image"])
    sheet = (
        {"id": id, "image": Path(row["image"]).name}
        | {key: row[key] for key in ("question", "answer") if key in row}
        for id, row in enumerate(rows)
    )
    disk.write_rows(folder / "sheet.jsonl", sheet)
    key = [f"{row['source']}/{row.get('worded_by', 'model')}/{row.get('kind', '')}" for row in rows]
    disk.write_json(folder / "key.json", {"facts": facts, "rows": key})


def score(folders: list[Path]) -> None:
    groups, facts = defaultdict(list), {}
    for folder in folders:
        key = json.loads((folder / "key.json").read_text())
        labels = {label["id"]: label for label in read_rows(*folder.glob("labels*.jsonl"))}
        facts |= key["facts"]
        for row, entry in zip(read_rows(folder / "sheet.jsonl"), key["rows"], strict=True):
            source, worded_by, kind = entry.split("/")
            names = [
                source,
                *[f"grounded, worded by {worded_by}", f"grounded, {kind}"] * (source == "grounded"),
            ]
            for name in names:
                groups[name].append(row | labels[row["id"]])

    def share(rows: list[Row], values: list[float]) -> str:
        found = estimate(values, [row["image"] for row in rows])
        return f"{found.mean:.0%} ({found.low:.0%} to {found.high:.0%})"

    for name, rows in sorted(groups.items()):
        if "verdict" in rows[0]:
            good = share(rows, [row["verdict"] == "good" for row in rows])
            faults = dict(Counter(row["verdict"] for row in rows if row["verdict"] != "good"))
            hard = share(rows, [row["hard"] for row in rows])
            print(f"{name}: {len(rows)} rows, good {good}, hard {hard}, {faults}")
            if name in facts:
                print(f"    {facts[name]}")
        else:
            lines = {line: fmean(row[line] for row in rows) / 5 for line in RUBRIC}
            lines["diversity"] = facts[name]
            said = ", ".join(f"{line} {value:.2f}" for line, value in lines.items())
            posed = share(rows, [row["well_posed"] for row in rows])
            print(f"{name}: {len(rows)} questions, well-posed {posed}")
            print(f"    {said}; average {fmean(lines.values()):.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("score").add_argument("folders", type=Path, nargs="+")
    makers = {"kept": commands.add_parser("kept"), "raw": commands.add_parser("raw")}
    for maker, images in zip(makers.values(), (56, 24), strict=True):
        maker.add_argument("photos", type=Path)
        maker.add_argument("folder", type=Path)
        maker.add_argument("--images", type=int, default=images)
    makers["kept"].add_argument("--model", default="HuggingFaceTB/SmolVLM-500M-Instruct")
    makers["raw"].add_argument("--run", type=Path, required=True)
    arguments, random = parser.parse_args(), Random(0)
    if arguments.command == "score":
        score(arguments.folders)
    else:
        rows, facts = (kept if arguments.command == "kept" else raw)(arguments, random)
        write_sheet(arguments.folder, rows, facts, random)


if __name__ == "__main__":
    main()
