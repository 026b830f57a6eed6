"""`eval questions`."""

import asyncio
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from askance import disk
from askance.commands.session import contenders, session
from askance.engines.base import Prompt
from askance.engines.concurrency import run_each
from askance.engines.embedded.local import Local
from askance.evaluation.diversity import diversities, load_embedder
from askance.evaluation.intervals import compare, estimate
from askance.images.find import find_images
from askance.images.views import View
from askance.questions.form import flaw
from askance.questions.prompts import Prompts
from askance.questions.propose import write_question
from askance.questions.words import normal
from askance.reports.pages import write_pages
from askance.reports.progress import progress, say
from askance.results import QuestionScores
from askance.runs.pool import seeded_order, survey
from askance.runs.store import Store
from askance.seeds import derive_seed, fingerprint
from askance.settings import Settings

SAMPLES = 5
OUTPUTS = ("questions.jsonl", "summary.json", "report.html", "report")


def _sample(
    local: Local, views: Sequence[View], text: str, settings: Settings, store: Store
) -> list[list[str]]:
    """Raw questions: the same prompt, decoding and seeds for every model, and nothing forced."""
    how = local.source.identity, local.max_image_tokens, text, settings.seed, settings.temperature
    keys = {view: f"questions {fingerprint(how, view.digest)}" for view in views}
    if todo := [view for view in views if store.note(keys[view]) is None]:
        engine = local.engine()

        async def ask(view: View) -> None:
            seeds = (derive_seed(settings.seed, view.digest, "raw", n) for n in range(SAMPLES))
            asked = (
                write_question(engine, Prompt(text, (view,)), settings.temperature, s)
                for s in seeds
            )
            store.set_note(keys[view], await asyncio.gather(*asked))
            advance()

        with progress("asking", len(views), "images", len(views) - len(todo)) as advance:
            run_each(ask, todo, engine.width)
    return [store.note(keys[view]) for view in views]


def _score(
    name: str, sets: list[list[str]], spread: list[float], first: list[float]
) -> QuestionScores:
    images = range(len(sets))
    formed = [sum(flaw(question) is None for question in some) / SAMPLES for some in sets]
    distinct = len({normal(question) for some in sets for question in some}) / (SAMPLES * len(sets))
    paired = None if spread is first else compare(first, spread, images)
    return QuestionScores(
        name, estimate(formed, images), distinct, estimate(spread, images), paired
    )


def eval_questions(
    images: Path, out: Path, settings: Settings, models: Sequence[str | None]
) -> list[QuestionScores]:
    paths, text = find_images(images), Prompts(settings.prompts).fill("ask")
    waiting = contenders(models, settings)
    names, embedder = [local.source.name for local in waiting], load_embedder(settings.embedder)
    with session(out, OUTPUTS, {"the command": "eval questions"}) as store:
        found, skipped = survey(paths, store)
        order = seeded_order(set(found), settings.seed)[: settings.limit]
        views = [View(found[digest][0], digest) for digest in order]
        # Each model is let go before the next is loaded.
        asked = [_sample(waiting.pop(0), views, text, settings, store) for _ in names]
        spreads = [diversities(embedder, sets) for sets in asked]
        scores = [_score(*model, spreads[0]) for model in zip(names, asked, spreads, strict=True)]
        rows = (
            {"image": str(view.path), "question": question, "model": name}
            for name, sets in zip(names, asked, strict=True)
            for view, some in zip(views, sets, strict=True)
            for question in some
        )
        disk.write_rows(out / "questions.jsonl", rows)
        summary = {
            "images_used": len(views),
            "skipped": [asdict(entry) for entry in skipped],
            "embedder": settings.embedder,
            "models": [asdict(score) for score in scores],
        }
        disk.write_json(out / "summary.json", summary)
        entries = [(view, {"sets": [sets[i] for sets in asked]}) for i, view in enumerate(views)]
        write_pages(out, "questions.html.jinja", entries, summary=summary)
    for entry in skipped[:20]:
        say(f"Skipped {entry.path}: {entry.reason}.", "yellow")
    for score in scores:
        spread = score.diversity
        say(f"\n{score.model}", "bold")
        say(f"  {score.well_formed.mean:.0%} well-formed, {score.distinct:.0%} distinct")
        say(f"  diversity {spread.mean:.2f} (95% interval {spread.low:.2f} to {spread.high:.2f})")
    say(f"\nReport: {out / 'report.html'}", "bold")
    return scores
