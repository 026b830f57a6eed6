"""After training: is the new model better, worse or undecided against the one it came from?"""

from collections.abc import Mapping, Sequence
from typing import Literal

from askance.engines.hosts import Host
from askance.evaluation.intervals import compare
from askance.pairs import Pair
from askance.questions.prompts import Prompts
from askance.results import Comparison
from askance.runs.marks import stored_marks
from askance.runs.store import Store
from askance.runs.team import Team


def compare_models(
    before: Host,
    after: Host,
    exams: Mapping[str, Sequence[Pair]],
    team: Team,
    prompts: Prompts,
    store: Store,
) -> dict[str, Comparison]:
    def scores(host: Host, name: str) -> list[bool]:
        marks = stored_marks(host, team, exams[name], prompts, store, f"{name} of {host.name}")
        return [mark.correct for mark in marks]

    return {
        name: compare(scores(before, name), scores(after, name), [p.view.digest for p in pairs])
        for name, pairs in exams.items()
        if pairs
    }


def verdict(comparisons: Mapping[str, Comparison]) -> Literal["better", "worse", "undecided"]:
    """Worse on any exam is worse. Where there are labels from outside, only they can say better."""
    if any(result.verdict == "worse" for result in comparisons.values()):
        return "worse"
    deciding = comparisons.get("benchmark") or comparisons.get("agreement")
    return deciding.verdict if deciding else "undecided"
