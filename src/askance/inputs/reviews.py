"""What people said of rows in `askance review`, and what that makes of the rows.

The log only grows. Each line is one rater's whole opinion of one row, and the latest counts.
"""

import json
import os
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from askance import disk
from askance.errors import UserError
from askance.inputs.cells import MAX_CHARACTERS
from askance.inputs.tables import open_text
from askance.seeds import fingerprint

LOG = "review.jsonl"
Level = Annotated[int, Field(ge=0, le=5)] | None
Text = Annotated[str, Field(max_length=MAX_CHARACTERS)]


def row_id(digest: str, question: str) -> str:
    """It starts with a letter, so that no spreadsheet takes it for a number."""
    return f"q{fingerprint(digest, question)[:15]}"


class Opinion(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    id: str
    rater: Annotated[str, Field(min_length=1, max_length=80)]
    question: Text = ""
    answer: Text = ""
    """Both as they were shown."""
    search: Level = None
    coverage: Level = None
    context: Level = None
    spatial: Level = None
    verdict: Literal["accept", "correct", "drop"] | None = None
    new_question: Text = ""
    new_answer: Text = ""


class Reviews:
    def __init__(self, folder: Path) -> None:
        self.path = folder / LOG
        self.by_row: dict[str, dict[str, Opinion]] = defaultdict(dict)
        """By row and rater, the latest last."""
        for opinion in self._read() if self.path.exists() else ():
            self._take(opinion)

    @classmethod
    def of_file(cls, source: str | Path) -> "Reviews":
        """Those of the run that a file of rows lies in."""
        folder = Path(source).resolve().parent
        return cls(folder.parent if folder.name.startswith("round-") else folder)

    def _read(self) -> Iterator[Opinion]:
        """A line that cannot be read may be a drop, so it stops the command. The exception is one
        cut short by a full disk, where the same rater's whole opinion of that row comes later."""
        damaged: dict[str, str] = {}
        with open_text(self.path) as file:
            for number, line in enumerate((line.strip("\ufeff \r\n") for line in file), 1):
                try:
                    yield from map(Opinion.model_validate_json, filter(None, [line]))
                except ValidationError as error:
                    damaged[line] = f"line {number} is damaged ({error.errors()[0]['msg']})"
                else:
                    for start in [s for s in damaged if '"question"' in s and line.startswith(s)]:
                        del damaged[start]
        if damaged:
            raise UserError(
                f"{self.path}, {next(iter(damaged.values()))}. It may hold a drop or a correction: "
                "mend the line, or delete it and review that row again."
            )

    def _take(self, opinion: Opinion) -> None:
        self.by_row[opinion.id].pop(opinion.rater, None)
        self.by_row[opinion.id][opinion.rater] = opinion

    def add(self, opinion: Opinion) -> None:
        with disk.writing(self.path), self.path.open("ab+", buffering=0) as file:
            file.seek(max(0, (size := file.tell()) - 1))
            start = b"" if file.read() in (b"", b"\n") else b"\n"
            line = start + json.dumps(opinion.model_dump(exclude_defaults=True)).encode() + b"\n"
            if file.write(line) < len(line):
                file.truncate(size)
                raise OSError("only part of a line fitted")
            os.fsync(file.fileno())
        self._take(opinion)

    def changes(self) -> int:
        """How many rows were dropped or corrected."""
        verdicts = ({opinion.verdict for opinion in some.values()} for some in self.by_row.values())
        return sum(bool(some & {"drop", "correct"}) for some in verdicts)

    def amend(self, id: object, question: str, answer: str) -> tuple[str, str] | None:
        """None if anyone dropped the row; otherwise with the latest correction."""
        theirs = self.by_row.get(str(id), {}).values()
        theirs_of_this = [o for o in theirs if (o.question, o.answer) == (question, answer)]
        if any(opinion.verdict == "drop" for opinion in theirs_of_this):
            return None
        for opinion in reversed(theirs_of_this):
            if opinion.verdict == "correct":
                fixed = opinion.new_question.strip(), opinion.new_answer.strip()
                # Found wrong, and not put right.
                return fixed if all(fixed) and fixed != (question, answer) else None
        return question, answer
