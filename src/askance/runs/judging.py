"""Where rubric ratings come from: a judge that has passed its exam, a file, or nowhere."""

from collections.abc import Sequence
from pathlib import Path

from askance.errors import UserError
from askance.evaluation.exam import PASS_MARK
from askance.images.views import View
from askance.inputs.ratings import read_ratings
from askance.inputs.reviews import row_id
from askance.progress import say
from askance.results import Judgement
from askance.runs.raw import Examiner, Sets
from askance.runs.roles import RoleHosts, release
from askance.settings import Settings

ADVICE = (
    "Name a capable model with --judge MODEL, adding --judge-server URL if it is served. Or have "
    "sheet.jsonl rated, in `askance review` or elsewhere, and pass the result as --ratings FILE."
)


class Judging:
    """Made before any work, so that a wrong address or file stops the command at once."""

    def __init__(
        self, settings: Settings, roles: RoleHosts, ratings: str | Path | None, out: Path
    ) -> None:
        self._file = str(ratings) if ratings else None
        self._imported = read_ratings(ratings, out) if ratings else {}
        self._judge = roles.role("judge") if "judge" in settings.roles and not ratings else None

    def rate(
        self, examiner: Examiner, views: Sequence[View], sets: Sets
    ) -> tuple[Judgement, dict[str, dict[str, float]]]:
        """The ratings by the questions' ids."""
        ids = [[row_id(v.digest, q) for q in some] for v, some in zip(views, sets, strict=True)]
        wanted = {id for some in ids for id in some}
        if self._file:
            rated = len(wanted & set(self._imported))
            if not rated:
                raise UserError(f"{self._file} rates none of these questions. See sheet.jsonl.")
            gap = f"{self._file} rates only {rated} of the {len(wanted)} different questions."
            return Judgement(self._file, None, gap if rated < len(wanted) else None), self._imported
        if not (judge := self._judge):
            return Judgement(None, None, f"No rubric scores, since no judge is named. {ADVICE}"), {}
        exam, found = examiner.exam(judge), dict[str, dict[str, float]]()
        marks = ", ".join(f"{line} {mark:.2f}" for line, mark in exam.marks.items())
        said = f"its exam ({marks}; the pass mark is {PASS_MARK})"
        if exam.passed:
            say(f"The judge {judge.name} passed {said}.")
            for some, ratings in zip(ids, examiner.ratings(judge, views, sets), strict=True):
                found |= {id: dict(r) for id, r in zip(some, ratings, strict=True) if r}
        release(judge)
        note = f"{judge.name} gave a rating for only {len(found)} of {len(wanted)} questions."
        if not exam.passed:
            note = f"No rubric scores: the judge {judge.name} failed {said}. {ADVICE}"
        return Judgement(judge.name, exam, note if len(found) < len(wanted) else None), found
