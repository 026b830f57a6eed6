"""`ask --preview`."""

import time
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from askance.images.views import View
from askance.inputs.images import list_images
from askance.options import Images
from askance.progress import progress, say
from askance.prompts import Prompts
from askance.recipes.pipeline import ask_about
from askance.recipes.recipe import recipe_of
from askance.recipes.records import Context, Findings, Task
from askance.recipes.select import quotas
from askance.results import Preview
from askance.runs.calibration import read_examples
from askance.runs.labels import labels_of
from askance.runs.roles import RoleHosts
from askance.runs.scan import Scan
from askance.settings import Settings
from askance.workers.base import Here

IMAGES = 6


def preview(images: Images, settings: Settings) -> Preview:
    """Nothing is written. The model is calibrated, but no errors are planted. It runs in
    this process, so with Ray the estimate is for one worker."""
    with TemporaryDirectory() as scratch:
        return _preview(images, settings, Path(scratch))


def _preview(images: Images, settings: Settings, scratch: Path) -> Preview:
    paths = list_images(images, scratch, settings.limit, settings.image_root).images
    prompts, examples = Prompts(settings.prompts), read_examples(settings)
    count = min(len(paths), settings.limit or len(paths))
    shares = [n for n in quotas(count, settings.pairs, settings.per_image) if n]
    here = Here(RoleHosts(settings).stages())
    # A GPU needs a full load for its rate to mean anything.
    tried = min(len(shares), IMAGES if here.width <= 8 else here.width)
    with Scan(Random(settings.seed).sample(paths, tried), settings.seed, scratch, None) as scan:
        views = [found.view for found in scan.first()][:tried]
    labels = labels_of(settings, views)
    context = Context(here.engines, settings, prompts, examples=examples)
    context = replace(context, thresholds=recipe_of(settings).calibrate(views[:IMAGES], context))

    results: dict[View, Findings] = {}

    def done(task: Task, findings: Findings) -> None:
        results[task.view] = findings
        advance()

    def failed(task: Task, reason: str) -> None:
        say(f"Skipped {task.view.path}: {reason}.", "yellow")

    began, tasks = time.monotonic(), [Task(v, 1, shares[0], labels=labels(v)) for v in views]
    with progress("preview", len(views), "images") as advance:
        here.each(lambda _, task: ask_about(task, context), tasks, done, failed)
    seconds = (time.monotonic() - began) / len(views) * len(shares)
    rows = [
        {"image": str(view.path), "question": c.question, "answer": c.answer}
        for view in views
        if view in results
        for c in results[view].candidates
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
