"""Question-answer pairs: the rows that `train`, `check` and `eval answers` work on."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from askance.errors import UnreadableImage, UserError
from askance.images.find import identify
from askance.images.views import View
from askance.inputs import benchmarks, hub
from askance.inputs.reviews import Reviews
from askance.inputs.rows import BEYOND_LIMIT, NO_IMAGE, Located, locate_rows, run_files
from askance.reports.progress import say
from askance.seeds import fingerprint

MAX_CHOICES = 26
DROPPED = "dropped in review"


@dataclass(frozen=True)
class Pair:
    view: View
    question: str
    answer: str
    choices: tuple[str, ...] = ()
    answers: tuple[str, ...] = ()
    """Accepted alternatives."""
    more: tuple[View, ...] = ()
    """The other images of a row that has several."""
    prompt: str = ""
    """A benchmark's own wording of the whole request."""
    metric: Literal["match", "number", "motion"] = "match"
    stratum: str = ""
    """The part of a benchmark whose accuracy is taken apart, before the mean of the parts."""
    row: Mapping[str, Any] = field(default_factory=dict, compare=False)
    """As it was read, with `image` made absolute so that it can be written anywhere."""

    @property
    def views(self) -> tuple[View, ...]:
        return self.view, *self.more


@dataclass(frozen=True)
class Fault:
    """A row that could be read, but is no usable pair."""

    row: Mapping[str, Any]
    place: str
    reason: str


def open_views(entries: Iterable[Located]) -> dict[str, View | str]:
    """Each file's view, or why there is none."""

    def view(name: str) -> View | str:
        try:
            found = identify(Path(name))
        except UnreadableImage as error:
            advice = " (--image-root sets where paths start)" * (error.reason == "no such file")
            return f"{error}{advice}"
        if found.pages > 1:
            return f"{name} has {found.pages} pages; save the one that is meant as a file"
        return View(Path(name), found.digest)

    names = list(dict.fromkeys(name for e in entries if not e.fault for name in e.files))
    with ThreadPoolExecutor(4) as threads:
        return dict(zip(names, threads.map(view, names), strict=True))


def read_rows(
    source: str | Path, out: Path, limit: int | None, root: str | None, part: str = "questions"
) -> list[Pair | Fault]:
    """A run folder stands for that `part` of it, as `askance review` left it. Only the first
    `limit` images are opened; of a data set, which is often sorted by kind, a sample."""
    sample = limit if hub.is_dataset(source) else None
    rounds = [str(file) for file in run_files(Path(source), f"{part}.jsonl") if file.stat().st_size]
    if run_files(Path(source)) and not rounds:
        raise UserError(f"{source} has no row in {part}.jsonl.")
    files = rounds or [str(source)]
    entries = [e for file in files for e in locate_rows(file, out, limit, root, sample=sample)]
    views = open_views(entries)

    def convert(entry: Located) -> Pair | Fault:
        try:
            return _pair(entry, views)
        except ValueError as error:
            return Fault(entry.row, entry.place, str(error))

    return _reviewed(list(map(convert, entries)), source)


def _pair(entry: Located, views: Mapping[str, View | str]) -> Pair:
    shown = [entry.fault] if entry.fault else [views[name] for name in entry.files]
    for reason in (view for view in shown if isinstance(view, str)):
        raise ValueError(reason)
    first, *more = (view for view in shown if isinstance(view, View))
    pair = Pair(first, more=tuple(more), row=entry.row, **benchmarks.fields(entry.row))
    if len(pair.choices) > MAX_CHOICES:
        raise ValueError(f"there are more than {MAX_CHOICES} `choices`")
    return pair


def _reviewed(rows: Sequence[Pair | Fault], source: str | Path) -> list[Pair | Fault]:
    reviews = Reviews(Path(source)) if Path(source).is_dir() else Reviews.of_file(source)

    def amend(pair: Pair) -> Pair | Fault:
        said = reviews.amend(pair.row.get("id"), pair.question, pair.answer)
        if said is None:
            return Fault(pair.row, str(source), DROPPED)
        if said == (pair.question, pair.answer):
            return pair
        row = {**pair.row, "question": said[0], "answer": said[1], "corrected": True}
        return replace(pair, question=said[0], answer=said[1], row=row)

    amended = [amend(row) if isinstance(row, Pair) else row for row in rows]
    if count := sum(
        isinstance(new, Pair) and new is not old for new, old in zip(amended, rows, strict=True)
    ):
        say(f"Using {count} corrections from {reviews.path}.")
    return amended


def sound(rows: Sequence[Pair | Fault]) -> list[Pair]:
    """The rows as pairs. A fault stops the command, with its line, before a model is loaded."""
    faults = [row for row in rows if isinstance(row, Fault) and row.reason != BEYOND_LIMIT]
    if real := [fault for fault in faults if fault.reason not in (NO_IMAGE, DROPPED)]:
        more = f" {len(real) - 1} more rows have faults." if real[1:] else ""
        raise UserError(f"{real[0].place}: {real[0].reason}.{more}")
    for reason, count in Counter(fault.reason for fault in faults).items():
        say(f"Leaving out {count} rows {reason}.", "yellow")
    if not (pairs := [row for row in rows if isinstance(row, Pair)]):
        raise UserError("No row is left to use.")
    return pairs


def read_pairs(
    source: str | Path, out: Path, limit: int | None = None, root: str | None = None
) -> list[Pair]:
    """The pairs to test on."""
    return sound(read_rows(source, out, limit, root, "test"))


def read_lessons(
    source: str | Path, out: Path, limit: int | None = None, root: str | None = None
) -> list[Pair]:
    """The pairs to train on, which are not those that `check` rejected."""
    rows = read_rows(source, out, limit, root)
    wanted = [row for row in rows if str(row.row.get("kept")).strip().lower() != "false"]
    if not wanted:
        raise UserError(f"`check` kept no row of {source}, so there is nothing to train on.")
    if len(wanted) < len(rows):
        say(f"Leaving out {len(rows) - len(wanted)} rows that `check` did not keep.")
    return sound(wanted)


def by_image(pairs: Sequence[Pair]) -> list[list[int]]:
    """The pairs' indices, grouped by image in order of first appearance."""
    groups = defaultdict(list)
    for index, pair in enumerate(pairs):
        groups[pair.view.digest].append(index)
    return list(groups.values())


def identity(pairs: Sequence[Pair]) -> str:
    return fingerprint(
        [([v.key for v in p.views], p.question, p.answer, p.choices, p.answers) for p in pairs]
    )
