"""The report of `ask` and `evolve`."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from askance.images.views import View
from askance.reports.curves import curves
from askance.reports.pages import pictured, write_pages
from askance.reports.tables import change
from askance.reports.terminal import MEASURES
from askance.reports.verdicts import of_run
from askance.results import Summary, Tokens
from askance.runs.asking import Results


def write_report(
    out: Path,
    summary: Summary,
    rounds: Sequence[Results],
    raw: Mapping[View, Mapping[str, list[str]]],
) -> None:
    def entry(view: View) -> dict[str, Any]:
        shown: dict[str, Any] = {"kept": [], "rejected": []}
        for number, results in enumerate(rounds, 1):
            if asked := results.get(view):
                shown |= {"held_out": asked.held_out, "facts": asked.scene.facts}
                for candidate in asked.candidates:
                    shown["rejected" if candidate.reason else "kept"].append((number, candidate))
        return shown

    kinds = sum((Counter(round.kinds) for round in summary.rounds), Counter[str]())
    reasons = sum((Counter(round.rejected) for round in summary.rounds), Counter[str]())
    write_pages(
        out,
        "run",
        list(dict.fromkeys(view for results in rounds for view in results.views)),
        entry,
        summary=summary,
        verdict=of_run(summary),
        curves=list(curves(summary.rounds)),
        measures=MEASURES,
        change=change,
        kept=kinds.total(),
        kinds=dict(kinds.most_common()),
        stages=_stages(summary),
        beside=[pictured(out, view) | {"models": models} for view, models in raw.items()],
        filters={
            "outcome": ["kept", *dict(reasons.most_common())],
            "kind": sorted(kinds),
            "round": [round.number for round in summary.rounds],
        },
    )


def _stages(summary: Summary) -> dict[str, Tokens]:
    stages: dict[str, Tokens] = defaultdict(Tokens)
    if summary.self_test:
        stages["self-test"].seconds = summary.self_test.seconds
    for round in summary.rounds:
        for stage, used in round.tokens.items():
            stages[stage].add(used)
        for stage, seconds in round.trained.seconds.items() if round.trained else ():
            stages[stage].seconds += seconds
    return stages
