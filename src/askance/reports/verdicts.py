"""What a report says first: better or not, by how much, and how surely."""

from dataclasses import dataclass

from askance.reports.tables import change
from askance.reports.terminal import MEASURES, describe
from askance.results import QuestionSummary, Summary, overall

_WORDS = {"better": "Better", "worse": "Worse", "undecided": "No clear change"}


@dataclass(frozen=True)
class Verdict:
    tone: str
    headline: str
    details: list[str]


def of_run(summary: Summary) -> Verdict:
    trained = [round.trained for round in summary.rounds if round.trained]
    if not trained:
        kept = sum(round.kept + round.test for round in summary.rounds)
        headline = f"{kept:,} checked questions from {summary.images_used:,} images"
        return Verdict("", headline, ["No model was trained."])
    best = next((one for one in trained if one.model == summary.best), None)
    results = (best or trained[-1]).against_base
    details = [f"{MEASURES[name].capitalize()}: {describe(r)}." for name, r in results.items()]
    if not best:
        return Verdict("worse", "Worse: training was set aside, and the base model stays", details)
    if not results:
        return Verdict("", "Trained, but untested", [])
    tone = overall(results)
    name = next(n for n in reversed(results) if tone != "worse" or results[n].verdict == tone)
    if name == "collages" and tone != "worse":
        return Verdict("", "Trained, but tested only on collages", details)
    if "benchmark" not in results:
        details.append(
            "Only labels from outside show that it is right more often: see --benchmark."
        )
    points = 100 * (results[name].difference.mean - results[name].unearned)
    return Verdict(tone, f"{_WORDS[tone]}: {points:+.1f} points against the base model", details)


def of_questions(summary: QuestionSummary) -> Verdict:
    first, last = summary.models[0], summary.models[-1]
    figures = {"average": "the five-way average", "passes": "the share that passes the checks"}
    for figure, words in figures.items():
        if result := last.against_first.get(figure):
            said = f"{last.model} against {first.model}: {result.before:.2f} to {result.after:.2f}"
            headline = f"{_WORDS[result.verdict]} on {words}"
            return Verdict(result.verdict, headline, [f"{said}, a change of {change(result)}."])
    count = sum(model.questions for model in summary.models)
    return Verdict("", f"{count:,} raw questions", ["None of them was rewritten or filtered."])
