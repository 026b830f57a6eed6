"""After training: is the new model better, worse or undecided against the one it came from?"""

from collections.abc import Mapping, Sequence
from typing import Literal

from askance.engines.hosts import Host
from askance.evaluation.answers import Marked
from askance.evaluation.intervals import compare
from askance.pairs import Pair
from askance.questions.prompts import Prompts
from askance.reports.progress import say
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
    comparisons = {}
    for name, pairs in exams.items():
        marks = [
            stored_marks(host, team, pairs, prompts, store, f"{name} of {host.name}")
            for host in (before, after)
        ]
        rows = [
            (old.correct, new.correct, pair.view.digest)
            for old, new, pair in zip(*marks, pairs, strict=True)
            if isinstance(old, Marked) and isinstance(new, Marked)
        ]
        if len(rows) < len(pairs):
            say(f"The gate leaves out {len(pairs) - len(rows)} rows that got no reply.", "yellow")
        if rows:
            comparisons[name] = compare(*zip(*rows, strict=True))
    return comparisons


def verdict(comparisons: Mapping[str, Comparison]) -> Literal["better", "worse", "undecided"]:
    """Worse on any exam is worse. Where there are labels from outside, only they can say better."""
    if any(result.verdict == "worse" for result in comparisons.values()):
        return "worse"
    deciding = comparisons.get("benchmark") or comparisons.get("agreement")
    return deciding.verdict if deciding else "undecided"
