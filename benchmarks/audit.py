"""Blind audits of questions against their images: make a sheet, have it labelled, score it.

    audit.py kept PHOTOS DIR [FLAGS]  the rows of `askance ask`, among planted errors
    audit.py raw PHOTOS DIR --run R   raw questions of a run's base and tuned models
    audit.py score DIR...             the figures; several folders of one sort are pooled

The labeller gets DIR/sheet.jsonl, the photos and labelling.md, never DIR/key.json, and writes
DIR/labels*.jsonl. Another, who sees no photo, gets DIR/blind.jsonl and writes DIR/guesses.jsonl.
"""

import argparse
import json
from collections import Counter, defaultdict
from pathlib import Path
from random import Random
from statistics import fmean

from rows import Row, counted, kept_rows, of, read_rows

import askance
from askance import cli, disk
from askance.english.form import offered
from askance.evaluation.intervals import estimate
from askance.inputs.tables import RUBRIC
from askance.scoring.score import score as credit

WORK = Path("results")
RELEASE = Path(__file__).with_name("audits") / "release.jsonl"
"""What version 0.1 kept on the test photos."""


def kept(arguments: argparse.Namespace, random: Random) -> tuple[list[Row], Row]:
    out = WORK / arguments.folder.name
    command = ["ask", str(arguments.photos), "--out", str(out), "--limit", str(arguments.images)]
    if status := cli.main([*command, *arguments.flags]):
        raise SystemExit(status)
    ours = [row | {"source": "kept"} for row in kept_rows(out / "round-1")]
    facts = counted(out / "round-1")
    if arguments.unaided:
        facts["the base model is right, replies outside the options aside"] = unaided(ours, out)
    ours = random.sample(ours, min(len(ours), arguments.rows))
    # Spoiled rows are drawn from all kinds alike, so that the rest stay a fair sample.
    for row in random.sample([row for row in ours if "wrong_options" in row], len(ours) // 12):
        row |= {"answer": row["wrong_options"][0], "source": "planted"}
    blind = ({"question": row["question"]} for row in ours if row["source"] == "kept")
    disk.write_rows(arguments.folder / "blind.jsonl", blind)
    theirs = random.sample(read_rows(RELEASE), arguments.release)
    return ours + [row | {"source": "release"} for row in theirs], {"kept": facts}


def unaided(rows: list[Row], run: Path) -> str:
    disk.write_rows(file := run.with_name(f"{run.name}-rows.jsonl"), rows)
    model = json.loads((run / "summary.json").read_text())["model"]["name"]
    askance.eval_answers(file, out := run.with_name(f"{run.name}-answers"), model=model)
    replies = read_rows(out / "answers.jsonl")
    wrong = sum(
        any(credit(row["reply"], row["question"], other) for other in row.get("wrong_options", ()))
        for row in replies
        if not row["correct"]
    )
    right = sum(row["correct"] for row in replies)
    return f"{of(right, right + wrong)}; of all rows, {of(right, len(rows))}"


def guessed(folder: Path, rows: list[Row]) -> list[tuple[float, float]]:
    """The blind reader's credit for each row, and chance, which is 0 for an open question."""
    guesses = {row["question"]: row["guess"] for row in read_rows(folder / "guesses.jsonl")}

    def chance(row: Row) -> float:
        options = 2 if row["answer"] in ("yes", "no") else len(offered(row["question"]))
        three = row["question"].startswith("Of ") and "which" in row["question"]
        options = options or three * (row["question"].partition(", which")[0].count(",") + 2)
        return 1 / options if options else 0

    return [
        (credit(guesses[row["question"]], row["question"], row["answer"]) or 0, chance(row))
        for row in rows
    ]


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
    key = [f"{row['source']}/{row.get('depth', '')}/{row.get('kind', '')}" for row in rows]
    disk.write_json(folder / "key.json", {"facts": facts, "rows": key})


def score(folders: list[Path]) -> None:
    groups, facts = defaultdict(list), {}
    for folder in folders:
        key = json.loads((folder / "key.json").read_text())
        labels = {label["id"]: label for label in read_rows(*folder.glob("labels*.jsonl"))}
        facts |= key["facts"]
        for row, entry in zip(read_rows(folder / "sheet.jsonl"), key["rows"], strict=True):
            source, depth, kind = entry.split("/")
            parts = [f"kept, depth {depth}", f"kept, {kind}"] if source == "kept" else []
            for name in (source, *parts):
                groups[name].append(row | labels[row["id"]])

    def share(rows: list[Row], values: list[float]) -> str:
        found = estimate(values, [row["image"] for row in rows])
        return f"{found.mean:.0%} ({found.low:.0%} to {found.high:.0%})"

    for name, rows in sorted(groups.items()):
        if "verdict" in rows[0]:
            good = share(rows, [row["verdict"] == "good" for row in rows])
            faults = dict(Counter(row["verdict"] for row in rows if row["verdict"] != "good"))
            worth = share(rows, [row["verdict"] == "good" and row["worth"] for row in rows])
            print(f"{name}: {len(rows)} rows, good {good}, worth having {worth}, {faults}")
            for measure, figure in facts.get(name, {}).items():
                print(f"    {measure}: {figure}")
            if name == "kept" and (folders[0] / "guesses.jsonl").exists():
                right, chance = map(fmean, zip(*guessed(folders[0], rows), strict=True))
                print(f"    a reader without the image: {right:.0%}, where chance is {chance:.0%}")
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
    for maker, images in zip(makers.values(), (130, 24), strict=True):
        maker.add_argument("photos", type=Path)
        maker.add_argument("folder", type=Path)
        maker.add_argument("--images", type=int, default=images)
    makers["kept"].add_argument("--rows", type=int, default=220, help="the most to audit")
    makers["kept"].add_argument("--release", type=int, default=0, help="rows of 0.1 to mix in")
    makers["kept"].add_argument("--unaided", action="store_true", help="test the base model")
    makers["raw"].add_argument("--run", type=Path, required=True)
    (arguments, flags), random = parser.parse_known_args(), Random(0)
    arguments.flags = flags
    if arguments.command == "score":
        score(arguments.folders)
    else:
        rows, facts = (kept if arguments.command == "kept" else raw)(arguments, random)
        write_sheet(arguments.folder, rows, facts, random)


if __name__ == "__main__":
    main()
