"""Figures over the rounds, laid out for a drawing of 220 by 130."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from askance.results import Estimate, Round

_TITLES = {"benchmark": "Benchmark accuracy", "agreement": "Held-out agreement"}
_TITLES |= {"collages": "Held-out collages"}


@dataclass(frozen=True)
class Point:
    label: str
    text: str
    x: float
    y: float
    low: float
    high: float


@dataclass(frozen=True)
class Curve:
    title: str
    points: list[Point]


def curves(rounds: Sequence[Round]) -> Iterator[Curve]:
    """A model's bar is the interval of its difference from M0."""
    for exam, title in _TITLES.items():
        values = {}
        for round in rounds:
            if result := round.trained and round.trained.against_base.get(exam):
                change = result.difference
                ends = max(0, result.before + change.low), min(1, result.before + change.high)
                values["M0"] = Estimate(result.before, result.before, result.before)
                values[f"M{round.number}"] = Estimate(result.after, *ends)
        if values:
            yield _curve(title, values, ".0%")
    figures: dict[tuple[str, str], list[float | None]] = {
        ("Kept an image", ".1f"): [(r.kept + r.test) / max(1, r.images) for r in rounds],
        ("Proposals kept", ".0%"): [(r.kept + r.test) / max(1, r.proposed) for r in rounds],
        ("Difficulty", ".2f"): [r.difficulty for r in rounds],
    }
    for (title, form), some in figures.items():
        values = {f"R{n}": Estimate(x, x, x) for n, x in enumerate(some, 1) if x is not None}
        if len(values) > 1:
            yield _curve(title, values, form, from_zero=True)


def _curve(title: str, values: dict[str, Estimate], form: str, from_zero: bool = False) -> Curve:
    bottom = 0 if from_zero else min(value.low for value in values.values())
    span = max(value.high for value in values.values()) - bottom or 1

    def height(value: float) -> float:
        return round(106 - 84 * (value - bottom) / span, 1)

    points = [
        Point(
            label,
            format(value.mean, form),
            round(220 * (index + 0.5) / len(values), 1),
            *map(height, (value.mean, value.low, value.high)),
        )
        for index, (label, value) in enumerate(values.items())
    ]
    return Curve(title, points)
