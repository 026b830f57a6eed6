"""Section 2.3: from single questions' ratings and measures to a model's scores."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from askance.english.form import flaw
from askance.english.words import normal
from askance.evaluation.intervals import compare, estimate
from askance.evaluation.judge import TOP
from askance.evaluation.measures import MEASURES
from askance.inputs.tables import RUBRIC
from askance.results import Comparison, Estimate, QuestionScores

ByImage = dict[int, float]
"""For the images where there is a value."""


@dataclass(frozen=True)
class Entrant:
    name: str
    rows: list[list[dict[str, Any]]]
    """By image: each with its `question`, and any `rating` and measures."""
    diversity: Sequence[float | None]

    def by_image(self) -> dict[str, ByImage]:
        """Means by image, so that each image counts the same however many questions it has."""
        values: dict[str, dict[int, list[float]]] = {}
        for image, rows in enumerate(self.rows):
            for row in rows:
                found = {line: level / TOP for line, level in (row.get("rating") or {}).items()}
                found |= {name: row[name] for name in MEASURES if name in row}
                found["well_formed"] = flaw(row["question"]) is None
                for name, value in found.items():
                    values.setdefault(name, {}).setdefault(image, []).append(value)
        means = {name: {i: fmean(v) for i, v in some.items()} for name, some in values.items()}
        means["diversity"] = {
            i: value for i, value in enumerate(self.diversity) if value is not None
        }
        five = [means.get(name, {}) for name in (*RUBRIC, "diversity")]
        whole = sorted(set(five[0]).intersection(*five))
        means["average"] = {image: fmean(part[image] for part in five) for image in whole}
        return {name: some for name, some in means.items() if some}


def score_questions(entrants: Sequence[Entrant]) -> list[QuestionScores]:
    means = [entrant.by_image() for entrant in entrants]
    return [
        _scores(entrant, own, {} if own is means[0] else means[0])
        for entrant, own in zip(entrants, means, strict=True)
    ]


def _scores(
    entrant: Entrant, own: Mapping[str, ByImage], first: Mapping[str, ByImage]
) -> QuestionScores:
    rows = [row for some in entrant.rows for row in some]
    found: dict[str, Estimate] = {
        name: estimate(list(some.values()), list(some)) for name, some in own.items()
    }
    paired: dict[str, Comparison] = {}
    for name, some in own.items():
        if both := [image for image in some if image in first.get(name, {})]:
            paired[name] = compare([first[name][i] for i in both], [some[i] for i in both], both)
    return QuestionScores(
        model=entrant.name,
        questions=len(rows),
        rated=sum(bool(row.get("rating")) for row in rows),
        rubric={line: found[line] for line in RUBRIC if line in found} or None,
        diversity=found.get("diversity"),
        average=found.get("average"),
        well_formed=found["well_formed"],
        passes=found.get("passes"),
        needs_image=found.get("needs_image"),
        solved=found.get("solved"),
        distinct=len({normal(row["question"]) for row in rows}) / len(rows),
        against_first=paired,
    )
