"""Scores as tables of text, for the terminal, Markdown and the pages alike."""

import re
from collections.abc import Sequence

import rich.box
import rich.table
from rich.text import Text

from askance.inputs.tables import RUBRIC
from askance.reports.console import console, printable
from askance.results import Comparison, Estimate, QuestionScores, Study

Table = list[list[str]]
"""The first row is the header, and the first column names the rows."""
NONE = "-"


def level(value: Estimate | None, interval: bool = True) -> str:
    if value is None:
        return NONE
    return f"{value.mean:.2f}" + f" ({value.low:.2f} to {value.high:.2f})" * interval


def share(value: Estimate | None, interval: bool = True) -> str:
    if value is None:
        return NONE
    return f"{value.mean:.0%}" + f" ({value.low:.0%} to {value.high:.0%})" * interval


def change(result: Comparison | None, scale: int = 1) -> str:
    if result is None:
        return NONE
    found, digits = result.difference, 2 if scale == 1 else 1
    mean, low, high = (f"{scale * x:+.{digits}f}" for x in (found.mean, found.low, found.high))
    return f"{mean} ({low} to {high})"


def _rubric_cells(scores: QuestionScores, intervals: bool) -> dict[str, str]:
    lines = {
        line.capitalize(): level((scores.rubric or {}).get(line), intervals) for line in RUBRIC
    }
    return lines | {
        "Diversity": level(scores.diversity, intervals),
        "QG average": level(scores.average),
        "QG against the first": change(scores.against_first.get("average")),
    }


def _measure_cells(scores: QuestionScores, intervals: bool) -> dict[str, str]:
    return {
        "Well-formed": share(scores.well_formed, intervals),
        "Passes the checks": share(scores.passes),
        "Needs the image": share(scores.needs_image, intervals),
        "Solve rate": share(scores.solved, intervals),
        "Distinct": f"{scores.distinct:.0%}",
    }


def _table(corner: str, rows: Sequence[tuple[str, dict[str, str]]]) -> Table:
    """Without the columns that have no value."""
    every = dict.fromkeys(name for _, cells in rows for name in cells)
    names = [name for name in every if any(cells.get(name, NONE) != NONE for _, cells in rows)]
    return [[corner, *names], *([row, *(cells.get(n, NONE) for n in names)] for row, cells in rows)]


def question_table(models: Sequence[QuestionScores]) -> Table:
    """A column for each model."""
    rows = [(m.model, _rubric_cells(m, True) | _measure_cells(m, True)) for m in models]
    return [list(column) for column in zip(*_table("", rows), strict=True)]


def study_tables(study: Study) -> dict[str, Table]:
    asking, checks, answering = [], [], []
    for arm in study.arms:
        pairs = {"Pairs": str(arm.pairs or NONE)}
        asked = arm.questions
        asking.append((arm.name, pairs | (_rubric_cells(asked, False) if asked else {})))
        checks.append((arm.name, _measure_cells(asked, False) if asked else {}))
        cells = {name: f"{100 * score.accuracy.mean:.1f}" for name, score in arm.benchmarks.items()}
        if mean := arm.answers:
            cells["QA average"] = f"{100 * mean.accuracy.mean:.1f}"
            cells["QA against the first"] = change(mean.against_first, 100)
        answering.append((arm.name, cells))
    parts = {"Questions": asking, "Without a judge": checks, "Answers": answering}
    tables = {title: _table("Arm", rows) for title, rows in parts.items()}
    return {title: table for title, table in tables.items() if table[0][1:]}


def as_text(text: str) -> str:
    """For Markdown."""
    return re.sub(r"([\\`*_\[\]<>|&#!~])", r"\\\1", " ".join(text.split()))


def markdown(table: Table) -> str:
    header, *rows = (f"| {' | '.join(map(as_text, row))} |" for row in table)
    return "\n".join([header, "|" + "---|" * len(table[0]), *rows])


def say_table(table: Table, title: str | None = None) -> None:
    header, *rows = ([Text(printable(cell), overflow="fold") for cell in row] for row in table)
    shown = rich.table.Table(title=title, title_justify="left", box=rich.box.SIMPLE_HEAD)
    for cell in header:
        shown.add_column(cell, overflow="fold")
    for row in rows:
        shown.add_row(*row)
    console.print(shown, soft_wrap=False)
