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


def row_weights(pairs: Sequence[Pair]) -> list[float]:
    """They sum to 1."""
    sizes = Counter(pair.stratum for pair in pairs)
    parts = {stratum: CV_BENCH_WEIGHTS.get(stratum, 1) for stratum in sizes}
    total = sum(parts.values())
    return [parts[pair.stratum] / total / sizes[pair.stratum] for pair in pairs]


def score(
    pairs: Sequence[Pair], runs: Runs, first: Runs | None, weights: Sequence[float] | None = None
) -> Score:
    images, weights = [pair.view.digest for pair in pairs], weights or row_weights(pairs)
    own, theirs = (
        [fmean(mark.score for mark in row) for row in zip(*some, strict=True)]
        for some in (runs, first or ())
    )
    return Score(
        rows=len(pairs),
        accuracy=estimate(own, images, weights=weights),
        unparsed=sum(not mark.parsed for marks in runs for mark in marks),
        against_first=compare(theirs, own, images, weights) if first else None,
        runs=[fmean([mark.score for mark in marks], weights) for marks in runs],
    )


def by_kind(pairs: Sequence[Pair], runs: Runs, first: Runs | None) -> dict[str, Score]:
    kinds = defaultdict(list)
    for index, pair in enumerate(pairs):
        names = (pair.row.get(column) for column in ("kind", "task", "category"))
        kind = next((name for name in names if name and isinstance(name, str)), "")
        for name in {kind, pair.stratum} - {""}:
            kinds[name].append(index)

    def part(some: Runs | None, rows: list[int]) -> Runs:
        return [[marks[row] for row in rows] for marks in some or ()]

    return {
        kind: score([pairs[row] for row in rows], part(runs, rows), part(first, rows))
        for kind, rows in kinds.items()
    }
