"""The rows of a folder, in the order in which every rater sees them."""

from dataclasses import dataclass
from pathlib import Path

from askance.errors import UserError
from askance.inputs.rows import run_files
from askance.inputs.tables import read_table


@dataclass(frozen=True, slots=True)
class Item:
    id: str
    image: Path
    question: str
    answer: str
    """Empty for a raw question, which can be rated and nothing else."""
    rating: dict[str, float] | None


def read_items(run: Path) -> list[Item]:
    """By id, which is a shuffle: no round or model shows, and the raters' rows overlap."""
    files = [*run_files(run), *run_files(run, "test.jsonl")] or list(run.glob("questions.jsonl"))
    items = {}
    for file in files:
        for where, row in read_table(file, ()):
            try:
                said = row["question"], row.get("answer", ""), row.get("rating")
                items[row["id"]] = Item(row["id"], file.parent / row["image"], *said)
            except KeyError as error:
                raise UserError(
                    f"{file}, {where}: no {error}, so askance did not write it."
                ) from None
    if not items:
        raise UserError(f"{run} holds no rows of `ask`, `evolve` or `eval questions` to review.")
    return [items[id] for id in sorted(items)]
