"""The report of `ask` and `evolve`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from askance.images.views import View
from askance.reports.pages import write_pages
from askance.reports.terminal import MEASURES
from askance.results import Summary
from askance.runs.asking import Results


def write_report(out: Path, summary: Summary, rounds: Sequence[Results]) -> None:
    def entry(view: View) -> dict[str, Any]:
        shown: dict[str, Any] = {"kept": [], "rejected": []}
        for number, results in enumerate(rounds, 1):
            if asked := results.get(view):
                shown |= {"held_out": asked.held_out, "facts": asked.scene.facts}
                for candidate in asked.candidates:
                    shown["rejected" if candidate.reason else "kept"].append((number, candidate))
        return shown

    views = list(dict.fromkeys(view for results in rounds for view in results.views))
    kept = sum(round.kept + round.test for round in summary.rounds)
    write_pages(
        out, "report.html.jinja", views, entry, summary=summary, kept=kept, measures=MEASURES
    )
