"""The report of `ask` and `evolve`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from askance.images.views import View
from askance.reports.pages import write_pages
from askance.reports.terminal import MEASURES
from askance.results import Summary
from askance.runs.asking import Asked


def write_report(out: Path, summary: Summary, rounds: Sequence[Sequence[Asked]]) -> None:
    images: dict[View, dict[str, Any]] = {}
    for number, results in enumerate(rounds, 1):
        for asked in results:
            blank = {"held_out": asked.held_out, "kept": [], "rejected": []}
            entry = images.setdefault(asked.view, blank)
            entry["facts"] = asked.scene.facts
            for candidate in asked.candidates:
                entry["rejected" if candidate.reason else "kept"].append((number, candidate))
    kept = sum(round.kept + round.test for round in summary.rounds)
    entries = list(images.items())
    write_pages(out, "report.html.jinja", entries, summary=summary, kept=kept, measures=MEASURES)
