"""The answering columns of a study's table."""

from collections.abc import Mapping, Sequence

from askance.engines.hosts import Host
from askance.evaluation.accuracy import Runs, row_weights, score
from askance.inputs.pairs import Pair
from askance.results import Score
from askance.runs.raw import Examiner
from askance.runs.scores import every_score


def answer_scores(
    hosts: Sequence[Host], benchmarks: Mapping[str, Sequence[Pair]], examiner: Examiner
) -> list[tuple[dict[str, Score], Score | None]]:
    """For each model: on each benchmark, and the mean over them. All against the first model."""
    rest = examiner.prompts, examiner.store, examiner.settings.runs
    marks = [
        {
            name: every_score(host, examiner.roles, pairs, *rest)
            for name, pairs in benchmarks.items()
        }
        for host in hosts
    ]
    pooled = [pair for pairs in benchmarks.values() for pair in pairs]
    weights = [weight for pairs in benchmarks.values() for weight in row_weights(pairs)]

    def joined(own: Mapping[str, Runs]) -> Runs:
        return [[mark for part in run for mark in part] for run in zip(*own.values(), strict=True)]

    found = []
    for own in marks:
        first = {} if own is marks[0] else marks[0]
        each = {
            name: score(pairs, own[name], first.get(name)) for name, pairs in benchmarks.items()
        }
        found.append((each, score(pooled, joined(own), joined(first), weights) if pooled else None))
    return found
