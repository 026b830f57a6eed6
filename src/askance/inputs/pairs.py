"""Question-answer pairs: the rows that `train`, `check` and `eval answers` work on."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from askance.errors import UnreadableImage, UserError
from askance.images.find import identify
from askance.images.views import View
from askance.inputs import benchmarks, choices, exclusions, hub
from askance.inputs.anchors import DIGEST
from askance.inputs.exclusions import DROPPED
from askance.inputs.reviews import Reviews
from askance.inputs.rows import BEYOND_LIMIT, NO_IMAGE, Located, locate_rows, run_files
from askance.progress import say
from askance.seeds import fingerprint

MAX_CHOICES = 26
LEFT_OUT = (NO_IMAGE, *exclusions.REASONS)
"""The reasons for which a row is passed over, and the command goes on."""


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
    """As it was read, with `image` made absolute and its digest, to be written anywhere."""
    circle: str = field(default="", compare=False)
    """Shared by rows that are one question with its options rotated."""
    among: tuple[str, ...] = field(default=(), compare=False)
    """What a sensible reply could be, where the request itself lists no choices."""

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
    source: str | Path,
    out: Path,
    limit: int | None,
    root: str | None,
    part: str = "questions",
    *,
    recheck: bool = False,
) -> list[Pair | Fault]:
    """A run folder stands for that `part` of it, as `askance review` left it. Only the first
    `limit` images are opened; of a data set, which is often sorted by kind, a sample.
    With `recheck`, a row that the checks did not keep is a pair again."""
    sample = limit if hub.is_dataset(source) else None
    rounds = [str(file) for file in run_files(Path(source), f"{part}.jsonl") if file.stat().st_size]
    if run_files(Path(source)) and not rounds:
        raise UserError(f"{source} has no row in {part}.jsonl.")
    files = rounds or [str(source)]
    entries = [e for file in files for e in _entries(file, out, limit, root, sample, recheck)]
    views = open_views(entries)

    def convert(entry: Located) -> Pair | Fault:
        try:
            return _pair(entry, views, str(source))
        except ValueError as error:
            return Fault(entry.row, entry.place, str(error))

    return _reviewed(list(map(convert, entries)), source)


def _entries(
    file: str, out: Path, limit: int | None, root: str | None, sample: int | None, recheck: bool
) -> Iterator[Located]:
    entries = locate_rows(file, out, limit, root, sample=sample)
    try:
        rows = choices.without_indices([entry.row for entry in entries])
    except ValueError as error:
        raise UserError(f"{file}: {error}.") from None
    binary = exclusions.labels_are_binary(rows)
    for entry, row in zip(entries, rows, strict=True):
        try:
            reason = exclusions.exclusion(row, binary)
        except ValueError as error:
            raise UserError(f"{entry.place}: {error}.") from None
        if recheck and reason == exclusions.NOT_CONFIRMED:
            reason = None
        yield replace(entry, row=row, fault=reason or entry.fault)


def _pair(entry: Located, views: Mapping[str, View | str], source: str) -> Pair:
    shown = [entry.fault] if entry.fault else [views[name] for name in entry.files]
    for reason in (view for view in shown if isinstance(view, str)):
        raise ValueError(reason)
    first, *more = (view for view in shown if isinstance(view, View))
    row = entry.row if more else entry.row | {DIGEST: first.digest}
    pair = Pair(first, more=tuple(more), row=row, **benchmarks.fields(entry.row))
    if len(pair.choices) > MAX_CHOICES:
        raise ValueError(f"there are more than {MAX_CHOICES} `choices`")
    if number := benchmarks.circular_question(entry.row):
        return replace(pair, circle=fingerprint(source, number, first.digest, pair.question))
    return pair


def _reviewed(rows: Sequence[Pair | Fault], source: str | Path) -> list[Pair | Fault]:
    reviews = Reviews(Path(source)) if Path(source).is_dir() else Reviews.of_file(source)

    def amend(pair: Pair) -> Pair | Fault:
        # A rater saw the row as it is written, with any options still in its question.
        seen = str(pair.row.get("question")), str(pair.row.get("answer"))
        seen = seen if pair.prompt else (pair.question, pair.answer)
        said = reviews.amend(pair.row.get("id"), *seen)
        if said is None:
            return Fault(pair.row, str(source), DROPPED)
        if said == seen:
            return pair
        row = {**pair.row, "question": said[0], "answer": said[1], "corrected": True}
        row.pop("answers", None)  # They were of the row as it stood.
        try:
            return Pair(pair.view, more=pair.more, row=row, **benchmarks.fields(row))
        except ValueError as error:
            return Fault(row, str(source), str(error))

    amended = [amend(row) if isinstance(row, Pair) else row for row in rows]
    if count := sum(
        isinstance(new, Pair) and new is not old for new, old in zip(amended, rows, strict=True)
    ):
        say(f"Using {count} corrections from {reviews.path}.")
    return amended


def sound(rows: Sequence[Pair | Fault]) -> list[Pair]:
    """The rows as pairs. A fault stops the command, with its line, before a model is loaded."""
    faults = [row for row in rows if isinstance(row, Fault) and row.reason != BEYOND_LIMIT]
    if real := [fault for fault in faults if fault.reason not in LEFT_OUT]:
        more = f" {len(real) - 1} more rows have faults." if real[1:] else ""
        raise UserError(f"{real[0].place}: {real[0].reason}.{more}")
    counts = Counter(fault.reason for fault in faults)
    left_out = [f"Leaving out {count} rows {reason}." for reason, count in counts.items()]
    if not (pairs := [row for row in rows if isinstance(row, Pair)]):
        raise UserError(" ".join(["No row is left to use.", *left_out]))
    for line in left_out:
        say(line, "yellow")
    return pairs


def read_pairs(
    source: str | Path, out: Path, limit: int | None = None, root: str | None = None
) -> list[Pair]:
    """The pairs to test on."""
    return sound(read_rows(source, out, limit, root, "test"))


def read_training_pairs(
    source: str | Path, out: Path, limit: int | None = None, root: str | None = None
) -> list[Pair]:
    """The pairs to train on."""
    return sound(read_rows(source, out, limit, root))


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
