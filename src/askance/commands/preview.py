"""`ask --preview`."""

import time
from datetime import timedelta
from pathlib import Path
from random import Random

from askance.engines.concurrency import run_each
from askance.engines.embedded.local import Local
from askance.images.find import find_images
from askance.images.views import View
from askance.questions.bank import Bank
from askance.questions.pipeline import ask_about
from askance.questions.prompts import Prompts
from askance.questions.records import Context, Findings, Task
from askance.questions.select import quotas
from askance.reports.progress import progress, say
from askance.results import Preview
from askance.runs.context import read_examples
from askance.runs.pool import survey
from askance.settings import Settings

IMAGES = 6


def preview(images: Path, settings: Settings) -> Preview:
    """Nothing is written. The self-test is left out, so the default thresholds apply."""
    paths = find_images(images)
    prompts, examples = Prompts(settings.prompts), read_examples(settings)
    count = min(len(paths), settings.limit or len(paths))
    shares = [n for n in quotas(count, settings.pairs, settings.per_image) if n]
    engine = Local(settings.model, settings.max_image_tokens).engine()
    # A GPU needs a full load for its rate to mean anything.
    tried = min(len(shares), IMAGES if engine.width <= 8 else engine.width)
    found, _ = survey(Random(settings.seed).sample(paths, tried))
    views = [View(path, digest) for digest, (path, _) in found.items()]
    context = Context(engine, engine, settings, prompts, examples=examples)

    async def ask(view: View) -> Findings:
        findings = await ask_about(Task(view, 1, shares[0], None, Bank(), lambda _: None), context)
        advance()
        return findings

    began = time.monotonic()
    with progress("preview", len(views), "images") as advance:
        results = run_each(ask, views, engine.width)
    seconds = (time.monotonic() - began) / len(views) * len(shares)
    rows = [
        {"image": str(view.path), "question": c.question, "answer": c.answer}
        for view, findings in zip(views, results, strict=True)
        for c in findings.candidates
        if c.reason is None
    ]
    for row in rows[:30]:
        say(f"{Path(row['image']).name}: {row['question']}  {row['answer']}", "green")
    say(
        f"\nKept {len(rows)} questions on {len(views)} images. At this rate, {len(shares):,} "
        f"images take about {timedelta(seconds=round(seconds))} after the self-test, and "
        f"give up to {round(len(rows) / len(views) * len(shares)):,} questions.",
        "bold",
    )
    return Preview(rows, len(shares), seconds)
