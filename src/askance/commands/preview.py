"""`ask --preview`."""

import time
from datetime import timedelta
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from askance.images.views import View
from askance.inputs.images import list_images
from askance.options import Images
from askance.questions.pipeline import ask_about
from askance.questions.prompts import Prompts
from askance.questions.records import Context, Findings, Task
from askance.questions.select import quotas
from askance.reports.progress import progress, say
from askance.results import Preview
from askance.runs.context import read_examples
from askance.runs.survey import Survey
from askance.runs.team import Team
from askance.settings import Settings
from askance.workers.base import Here

IMAGES = 6


def preview(images: Images, settings: Settings) -> Preview:
    """Nothing is written. The self-test is left out, so the default thresholds apply. It runs in
    this process, so with Ray the estimate is for one worker."""
    with TemporaryDirectory() as scratch:
        return _preview(images, settings, Path(scratch))


def _preview(images: Images, settings: Settings, scratch: Path) -> Preview:
    paths = list_images(images, scratch, settings.limit, settings.image_root).images
    prompts, examples = Prompts(settings.prompts), read_examples(settings)
    count = min(len(paths), settings.limit or len(paths))
    shares = [n for n in quotas(count, settings.pairs, settings.per_image) if n]
    here = Here(Team(settings).stages())
    # A GPU needs a full load for its rate to mean anything.
    tried = min(len(shares), IMAGES if here.width <= 8 else here.width)
    with Survey(Random(settings.seed).sample(paths, tried), settings.seed, scratch, None) as survey:
        views = [found.view for found in survey.first()][:tried]
    context = Context(here.engines, settings, prompts, examples=examples)

    results: dict[View, Findings] = {}

    def done(task: Task, findings: Findings) -> None:
        results[task.view] = findings
        advance()

    def failed(task: Task, reason: str) -> None:
        say(f"Skipped {task.view.path}: {reason}.", "yellow")

    began, tasks = time.monotonic(), [Task(view, 1, shares[0]) for view in views]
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
