"""Run `askance evolve` for two rounds. Report its time, peak memory, yield and variety."""

import argparse
import json
import resource
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

from askance.questions.words import normal, words


def variety(folder: Path) -> str:
    """Of the kept questions in a round's folder, held-out ones included."""
    files = [*folder.glob("questions.jsonl"), *folder.glob("test.jsonl")]
    rows = [json.loads(line) for file in files for line in file.read_text().splitlines()]
    [(opening, opened)] = Counter(" ".join(words(row["question"])[:3]) for row in rows).most_common(
        1
    )
    [(kind, kinds)] = Counter(row["kind"] for row in rows).most_common(1)
    distinct = len({normal(row["question"]) for row in rows})
    free = sum(row.get("worded_by", "model") == "model" for row in rows)
    return (
        f'{distinct / len(rows):.0%} distinct; commonest opening "{opening}" '
        f"{opened / len(rows):.0%}; commonest kind {kind} {kinds / len(rows):.0%}; "
        f"{free / len(rows):.0%} worded by the model"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other flags go to askance.")
    parser.add_argument("photos")
    parser.add_argument("--out", type=Path, required=True)
    arguments, flags = parser.parse_known_args()
    if arguments.out.exists():
        parser.error(f"{arguments.out} exists, and a resumed run would not be a measurement")
    command = ["evolve", arguments.photos, "--rounds", "2", "--out", str(arguments.out), *flags]
    began = time.perf_counter()
    subprocess.run([sys.executable, "-m", "askance", *command], check=True)
    minutes = (time.perf_counter() - began) / 60
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    peak /= 2 ** (30 if sys.platform == "darwin" else 20)
    print(f"{minutes:.1f} minutes, peak memory {peak:.2f} GiB")
    for round in json.loads((arguments.out / "summary.json").read_text())["rounds"]:
        kept, folder = round["kept"] + round["test"], arguments.out / f"round-{round['number']}"
        print(
            f"round {round['number']}, proposed by {round['proposed_by']['name']}: "
            f"{kept / round['images']:.2f} kept an image, {60 * kept / round['seconds']:.0f} a "
            f"minute; {variety(folder)}"
        )


if __name__ == "__main__":
    main()
