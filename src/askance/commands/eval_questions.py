"""`eval questions`."""

import asyncio
from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

from askance import disk
from askance.commands.session import session
from askance.engines.base import Engine, Prompt
from askance.engines.hosts import Host, Roles
from askance.errors import UserError
from askance.evaluation.diversity import diversities, load_embedder
from askance.evaluation.intervals import compare, estimate
from askance.evaluation.judge import TOP, Rating, rate
from askance.images.find import find_images
from askance.images.views import View
from askance.questions.form import flaw
from askance.questions.prompts import Prompts
from askance.questions.propose import write_question
from askance.questions.words import normal
from askance.reports.pages import write_pages
from askance.reports.progress import say
from askance.results import Estimate, QuestionScores
from askance.runs.batch import RowWork, store_each
from askance.runs.pool import seeded_order, survey
from askance.runs.store import Store
from askance.runs.team import Team, recognise
from askance.seeds import derive_seed, fingerprint
from askance.settings import Settings

SAMPLES = 5
OUTPUTS = ("questions.jsonl", "summary.json", "report.html", "report")


Row = tuple[View, Any]


async def _sample(
    text: str, temperature: float, models: Roles[Engine], rows: list[Row]
) -> list[str]:
    """Raw questions: the same prompt, decoding and seeds for every model, and nothing forced."""
    asked = (write_question(models.proposer, Prompt(text, (v,)), temperature, s) for v, s in rows)
    return await asyncio.gather(*asked)


async def _rate(prompts: Prompts, models: Roles[Engine], rows: list[Row]) -> list[Any]:
    ratings = await asyncio.gather(*(rate(models.checker, v, q, prompts) for v, q in rows))
    return [rating or {} for rating in ratings]


def _stored(
    host: Host, work: RowWork[Row], how: object, images: list[list[Row]], team: Team, store: Store
) -> list[list[Any]]:
    """The result of each row. `how` is whatever else decides it."""
    recognise(host, store)
    model = host.identity, host.max_image_tokens
    keys = [
        [fingerprint(model, how, view.digest, value) for view, value in rows] for rows in images
    ]
    missing = (
        {key: row for key, row in zip(*image, strict=True) if store.note(key) is None}
        for image in zip(keys, images, strict=True)
    )
    todo = list(filter(None, missing))
    with team.workers(Roles.solo(host)) as workers:
        for key, reason in store_each(workers, work, todo, store, host.name).items():
            view = next(rows[key][0] for rows in todo if key in rows)
            raise UserError(f"{host.name} gave no reply about {view.path}: {reason}.")
    return [[store.note(key) for key in image] for image in keys]


def _rubric(ratings: list[list[dict[str, int]]]) -> dict[str, Estimate] | None:
    """Means by image, then over images. A rating that could not be read is left out."""
    rated = list(filter(None, (list(filter(None, image)) for image in ratings)))
    if not rated:
        return None
    return {
        line: estimate([fmean(r[line] for r in image) / TOP for image in rated], range(len(rated)))
        for line in Rating.model_fields
    }


def _score(
    name: str,
    sets: list[list[str]],
    spread: list[float],
    ratings: list[list[Any]],
    first: list[float],
) -> QuestionScores:
    images = range(len(sets))
    formed = [sum(flaw(question) is None for question in some) / SAMPLES for some in sets]
    distinct = len({normal(question) for some in sets for question in some}) / (SAMPLES * len(sets))
    paired = None if spread is first else compare(first, spread, images)
    return QuestionScores(
        name, estimate(formed, images), distinct, estimate(spread, images), paired, _rubric(ratings)
    )


def eval_questions(
    images: Path, out: Path, settings: Settings, models: Sequence[str | None]
) -> list[QuestionScores]:
    paths, prompts, team = find_images(images), Prompts(settings.prompts), Team(settings)
    waiting = team.contenders(models)
    judge = team.role("judge") if "judge" in settings.roles else None
    names, embedder = [host.name for host in waiting], load_embedder(settings.embedder)
    with session(out, OUTPUTS, {"the command": "eval questions"}) as store:
        found, skipped = survey(paths, store)
        order = seeded_order(set(found), settings.seed)[: settings.limit]
        views = [View(found[digest][0], digest) for digest in order]
        seeds = [
            [(view, derive_seed(settings.seed, view.digest, "raw", n)) for n in range(SAMPLES)]
            for view in views
        ]
        how = prompts.fill("ask"), settings.temperature
        # Each model is let go before the next is loaded.
        asked = [
            _stored(waiting.pop(0), partial(_sample, *how), how, seeds, team, store) for _ in names
        ]
        ratings: list[list[list[Any]]] = [[[None] * SAMPLES] * len(views)] * len(names)
        if judge:
            rubric, work = prompts.fill("judge", question=""), partial(_rate, prompts)
            for model, sets in enumerate(asked):
                rows = [[(view, q) for q in some] for view, some in zip(views, sets, strict=True)]
                ratings[model] = _stored(judge, work, rubric, rows, team, store)
        spreads = [diversities(embedder, sets) for sets in asked]
        scores = [
            _score(*model, spreads[0]) for model in zip(names, asked, spreads, ratings, strict=True)
        ]
        lines = (
            {"image": str(view.path), "question": question, "model": name}
            | ({"rating": rating or None} if judge else {})
            for name, sets, rated in zip(names, asked, ratings, strict=True)
            for view, *some in zip(views, sets, rated, strict=True)
            for question, rating in zip(*some, strict=True)
        )
        disk.write_rows(out / "questions.jsonl", lines)
        summary = {
            "images_used": len(views),
            "skipped": [asdict(entry) for entry in skipped],
            "embedder": settings.embedder,
            "judge": judge and judge.name,
            "models": [asdict(score) for score in scores],
        }
        disk.write_json(out / "summary.json", summary)
        shown = {view: {"sets": [sets[i] for sets in asked]} for i, view in enumerate(views)}
        write_pages(out, "questions.html.jinja", views, shown.__getitem__, summary=summary)
    for entry in skipped[:20]:
        say(f"Skipped {entry.path}: {entry.reason}.", "yellow")
    for score in scores:
        spread = score.diversity
        say(f"\n{score.model}", "bold")
        say(f"  {score.well_formed.mean:.0%} well-formed, {score.distinct:.0%} distinct")
        say(f"  diversity {spread.mean:.2f} (95% interval {spread.low:.2f} to {spread.high:.2f})")
        if score.rubric:
            say(
                "  " + ", ".join(f"{line} {value.mean:.2f}" for line, value in score.rubric.items())
            )
        elif judge:
            say(f"  None of {judge.name}'s ratings could be read. Name a better judge.", "yellow")
    say(f"\nReport: {out / 'report.html'}", "bold")
    return scores
