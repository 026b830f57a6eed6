"""How many wrong replies get credit, and how many right ones: python benchmarks/replies.py FILE

Each line of FILE has `question`, `answer`, `reply` and `right`, and may have `choices`, `answers`
and `metric`. A right reply needs full credit. A wrong one may have none, except for the third
that a dissenting vote earns.
"""

import argparse
import json
from pathlib import Path

from askance.scoring.score import VOTERS, score


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    lines = parser.parse_args().file.read_text(encoding="utf-8").split("\n")
    credited: dict[bool, list[bool]] = {True: [], False: []}
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        row = json.loads(line)
        more = {key: row[key] for key in ("choices", "answers", "metric") if row.get(key)}
        earned = score(row["reply"], row["question"], row["answer"], **more)
        needs_all = row["right"] or len(row.get("answers") or ()) == VOTERS
        credited[row["right"]].append(earned == 1 if needs_all else bool(earned))
        if credited[row["right"]][-1] != row["right"]:
            print(f"line {number}, {'unparsed' if earned is None else f'{earned:.2f}'}: {line}")
    for right, name in ((False, "Wrong"), (True, "Right")):
        count, total = sum(credited[right]), len(credited[right])
        print(f"{name} replies with credit: {count} of {total} ({count / max(1, total):.1%})")


if __name__ == "__main__":
    main()
