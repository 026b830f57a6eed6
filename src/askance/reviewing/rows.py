"""The rows of a folder, in the order in which every rater sees them."""

from dataclasses import dataclass
from pathlib import Path

from askance.errors import UserError
from askance.inputs.anchors import DIGEST, Anchors
from askance.inputs.rows import DRILLS, run_files
from askance.inputs.tables import read_table


@dataclass(frozen=True, slots=True)
class Item:
    id: str
    image: Path
    question: str
    answer: str
    """Empty for a raw question, which can be rated and nothing else."""
    rating: dict[str, float] | None
    digest: str | None
    anchors: Anchors

    def path(self) -> Path:
        """Where the picture is now. It is looked for only when it is wanted."""
        return self.anchors.image(self.image, self.digest)


def read_items(run: Path, drills: bool = False) -> list[Item]:
    """By id, which is a shuffle: no round or model shows, and the raters' rows overlap."""
    files = [*run_files(run), *run_files(run, "test.jsonl")] or list(run.glob("questions.jsonl"))
    files += run_files(run, DRILLS) if drills else []
    rows = {}
    for file in files:
        for where, row in read_table(file, ()):
            if lacking := {"id", "image", "question"} - set(row):
                raise UserError(
                    f"{file}, {where}: no {min(lacking)!r}, so askance did not write it."
                )
            rows[row["id"]] = file.parent / row["image"], row
    if not rows:
        raise UserError(f"{run} holds no rows of `ask`, `evolve` or `eval questions` to review.")
    anchors = Anchors(rows.values(), run, None)
    return [
        Item(id, path, r["question"], r.get("answer", ""), r.get("rating"), r.get(DIGEST), anchors)
        for id, (path, r) in sorted(rows.items())
    ]
