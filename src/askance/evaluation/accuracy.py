"""From marked replies to accuracies, each benchmark's parts weighed as its authors do."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import fmean

from askance.evaluation.answers import Marked
from askance.evaluation.intervals import compare, estimate
from askance.inputs.benchmarks import CV_BENCH_WEIGHTS
from askance.inputs.pairs import Pair
from askance.results import Score

Runs = Sequence[Sequence[Marked]]
"""One model's marks, by run and row."""


def by_question(pairs: Sequence[Pair]) -> list[list[int]]:
    """The pairs' indices. A question has several if it is asked with its options rotated."""
    groups = defaultdict(list)
    for index, pair in enumerate(pairs):
        groups[pair.circle or index].append(index)
    return list(groups.values())


def credit(marks: Sequence[Marked]) -> float:
    """Of one question, which is right only if it is right in every rotation."""
    return min(mark.score for mark in marks)


def row_weights(pairs: Sequence[Pair]) -> list[float]:
    """They sum to 1. A question's rotations share its weight."""
    questions = by_question(pairs)
    sizes = Counter(pairs[rows[0]].stratum for rows in questions)
    parts = {stratum: CV_BENCH_WEIGHTS.get(stratum, 1) for stratum in sizes}
    total, turns = sum(parts.values()), {row: len(rows) for rows in questions for row in rows}
    return [parts[p.stratum] / total / sizes[p.stratum] / turns[n] for n, p in enumerate(pairs)]


def score(
    pairs: Sequence[Pair], runs: Runs, first: Runs | None, weights: Sequence[float] | None = None
) -> Score:
    questions, by_row = by_question(pairs), weights or row_weights(pairs)
    images = [pairs[rows[0]].view.digest for rows in questions]
    weights = [sum(by_row[row] for row in rows) for rows in questions]

    def credits(some: Runs) -> list[list[float]]:
        return [[credit([marks[row] for row in rows]) for rows in questions] for marks in some]

    own, theirs = (list(map(fmean, zip(*credits(s), strict=True))) for s in (runs, first or ()))
    return Score(
        rows=len(questions),
        accuracy=estimate(own, images, weights=weights),
        unparsed=sum(not all(m[row].parsed for row in rows) for m in runs for rows in questions),
        against_first=compare(theirs, own, images, weights) if first else None,
        runs=[fmean(run, weights) for run in credits(runs)],
    )


def kind_of(pair: Pair) -> str:
    names = (pair.row.get(column) for column in ("kind", "task", "category"))
    return next((name for name in names if name and isinstance(name, str)), "")


def by_kind(pairs: Sequence[Pair], runs: Runs, first: Runs | None) -> dict[str, Score]:
    kinds = defaultdict(list)
    for index, pair in enumerate(pairs):
        for name in {kind_of(pair), pair.stratum} - {""}:
            kinds[name].append(index)

    def part(some: Runs | None, rows: list[int]) -> Runs:
        return [[marks[row] for row in rows] for marks in some or ()]

    return {
        kind: score([pairs[row] for row in rows], part(runs, rows), part(first, rows))
        for kind, rows in kinds.items()
    }
