"""`review`."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path

from aiohttp import web

from askance import disk
from askance.commands.session import session
from askance.images.find import identify
from askance.images.views import View
from askance.inputs.ratings import read_ratings
from askance.inputs.reviews import LOG, Reviews
from askance.inputs.rows import run_files
from askance.inputs.summaries import read_summary
from askance.progress import say
from askance.prompts import Prompts
from askance.reports.tables import share
from askance.results import QuestionSummary, Review
from askance.reviewing.agreement import Ratings, sum_up
from askance.reviewing.rows import Item, read_items
from askance.reviewing.server import Page, listen
from askance.runs.judging import Judging
from askance.runs.raw import Examiner
from askance.runs.roles import RoleHosts
from askance.settings import Settings

SAMPLE = 100
"""The first rows, which the judge rates before anyone has. It is the size of the paper's sample."""


def review(
    run: Path, settings: Settings, port: int | None, ratings: str | Path | None, drills: bool
) -> Review:
    items, reviews = read_items(run, drills), Reviews(run)
    judged: Ratings = {item.id: item.rating for item in items if item.rating}
    summary = {} if run_files(run) else read_summary(run, QuestionSummary)
    if Path(summary.get("judge", {}).get("name") or "").name == LOG:
        judged = {}  # Those ratings are the raters' own.
    if ratings:
        judged = read_ratings(ratings, run)
    elif "judge" in settings.roles:
        wanted = [i for n, i in enumerate(items) if n < SAMPLE or i.id in reviews.by_row]
        judged = _judge(wanted, run / "judged", settings)
    if port is not None:
        page = Page(items, reviews, partial(sum_up, items, reviews, judged))
        with listen(port) as socket:
            say(f"Open http://127.0.0.1:{socket.getsockname()[1]}/?key={page.key}", "bold")
            say(f"Each keystroke is saved in {reviews.path}. Press Ctrl-C when you are done.")
            web.run_app(page.app(), sock=socket, print=None, access_log=None, shutdown_timeout=1)
    result = sum_up(items, Reviews(run), judged)  # Read again: others may have served it too.
    _say(result, bool(judged))
    with disk.recording(run, (), resumes=True):
        disk.write_json(run / "review-summary.json", asdict(result))
    return result


def _judge(items: Sequence[Item], out: Path, settings: Settings) -> Ratings:
    roles, questions = RoleHosts(settings), defaultdict(list)
    judging = Judging(settings, roles, None, out)
    for item in items:
        questions[item.path()].append(item.question)
    views = [View(path, identify(path).digest) for path in questions]
    with session(out, (), {"the command": "review"}) as store:
        examiner = Examiner(settings, Prompts(settings.prompts), roles, store)
        judgement, ratings = judging.rate(examiner, views, list(questions.values()))
    if judgement.note:
        say(judgement.note, "yellow")
    return ratings


def _say(result: Review, has_judge: bool) -> None:
    seen = ", ".join(f"{name} {count}" for name, count in result.raters.items()) or "none"
    say(f"\nRows reviewed, of {result.rows:,}: {seen}.", "bold")
    if result.right:
        verdicts = ", ".join(f"{verdict} {count}" for verdict, count in result.verdicts.items())
        say(f"Found right: {share(result.right)}. Verdicts: {verdicts}.")
    for line, found in result.judge.items() if has_judge else ():
        value = "undefined" if found.spearman is None else f"{found.spearman:.2f}"
        say(f"Spearman with the judge, {line}: {value} on {found.questions} questions.")
    if not has_judge:
        say("To compare the ratings with a judge's, add --judge MODEL or --ratings FILE.")
