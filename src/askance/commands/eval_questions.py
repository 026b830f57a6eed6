"""`eval questions`."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from random import Random
from typing import Any

from askance import disk
from askance.commands.session import session
from askance.engines.hosts import Host
from askance.engines.server.served import Served
from askance.errors import UserError
from askance.evaluation import diversity
from askance.evaluation.questioning import Entrant, score_questions
from askance.images.views import View
from askance.inputs.images import list_images
from askance.inputs.questions import holds_questions, read_questions
from askance.inputs.reviews import row_id
from askance.inputs.tables import RUBRIC
from askance.options import Images, each
from askance.progress import say
from askance.prompts import Prompts
from askance.reports import pages
from askance.reports.tables import question_table, say_table
from askance.reports.verdicts import of_questions
from askance.results import QuestionScores, QuestionSummary, Skipped
from askance.runs.judging import Judging
from askance.runs.raw import Examiner, Sets
from askance.runs.roles import RoleHosts, in_turn, release
from askance.runs.scan import Scan
from askance.runs.split import say_skipped
from askance.settings import Settings

OUTPUTS = ("questions.jsonl", "summary.json", *pages.OUTPUTS)


def eval_questions(
    images: Images,
    out: Path,
    settings: Settings,
    models: Sequence[str],
    files: Sequence[str | Path],
    ratings: str | Path | None,
) -> list[QuestionScores]:
    listing = list_images(images, out, settings.limit, settings.image_root)
    theirs: dict[str, dict[str, list[str]]] = {}
    for file in dict.fromkeys([*filter(holds_questions, each(images)), *files]):
        for name, asked in read_questions(file, out, settings.image_root).items():
            theirs[f"{name} in {file}" if name in theirs else name] = asked
    prompts, roles = Prompts(settings.prompts), RoleHosts(settings)
    hosts = roles.contenders([*models] or [settings.model] * (not theirs))
    checker = roles.referee(hosts)
    judging = Judging(settings, roles, ratings, out)

    with session(out, OUTPUTS, {"the command": "eval questions"}) as store:
        wanted = None if theirs else settings.limit
        with Scan(listing.paths, settings.seed, out, store, wanted) as scan:
            found = [entry.view for entry in scan.first(wanted)]
        say_skipped(scan.skipped)
        views = [v for v in found if all(v.digest in asked for asked in theirs.values())]
        if not (views := views[: settings.limit]):
            raise UserError("No image is both in IMAGES and in every file of questions.")
        examiner = Examiner(settings, prompts, roles, store)
        entries: list[tuple[str, Sets]] = [
            (name, [asked[view.digest] for view in views]) for name, asked in theirs.items()
        ]
        own = [(host.name, examiner.questions(host, views)) for host in in_turn(hosts, checker)]
        summary = assess(out, examiner, views, [*own, *entries], checker, judging, scan.skipped)
    say_table(question_table(summary.models))
    for note in summary.notes:
        say(f"\n{note}", "yellow")
    say(f"\nReport: {out / 'report.html'}", "bold")
    return summary.models


def assess(
    out: Path,
    examiner: Examiner,
    views: Sequence[View],
    entries: Sequence[tuple[str, Sets]],
    checker: Host,
    judging: Judging,
    skipped: Sequence[Skipped] = (),
) -> QuestionSummary:
    """Measure and rate each system's questions, and write the results into `out`."""
    pooled = [sorted({q for _, sets in entries for q in sets[i]}) for i in range(len(views))]
    measured, notes = dict[str, dict[str, Any]](), []
    if isinstance(checker, Served) and not checker.abilities.probabilities:
        notes.append(
            f"{checker.name} gives no log-probabilities, so the questions were not checked. Name "
            "a model that does under [roles.checker] in the --config file."
        )
    else:
        for view, *some in zip(
            views, pooled, examiner.measures(checker, views, pooled), strict=True
        ):
            measured |= {row_id(view.digest, q): found for q, found in zip(*some, strict=True)}
        release(checker)
    judgement, ratings = judging.rate(examiner, views, pooled)

    def row(name: str, view: View, question: str) -> dict[str, Any]:
        id = row_id(view.digest, question)
        said = {"image": str(view.path), "question": question, "id": id, "model": name}
        said["image_digest"] = view.digest
        return said | {"rating": ratings.get(id)} | measured.get(id, {})

    name = examiner.settings.embedder or diversity.default_embedder()
    embedder = diversity.load_embedder(name)
    entrants = [
        Entrant(
            system,
            [[row(system, view, q) for q in some] for view, some in zip(views, sets, strict=True)],
            diversity.diversities(embedder, sets),
        )
        for system, sets in entries
    ]
    summary = QuestionSummary(
        images_used=len(views),
        skipped=list(skipped),
        embedder=name,
        checker=checker.name,
        judge=judgement,
        models=score_questions(entrants),
        notes=[*filter(None, [judgement.note]), *notes],
    )
    _write(out, views, entrants, summary)
    return summary


def _write(
    out: Path, views: Sequence[View], entrants: Sequence[Entrant], summary: QuestionSummary
) -> None:
    rows = [row for entrant in entrants for some in entrant.rows for row in some]
    disk.write_rows(out / "questions.jsonl", rows)
    disk.write_json(out / "summary.json", asdict(summary))
    blind = {
        row["id"]: {key: row[key] for key in ("id", "image", "image_digest", "question")}
        for row in rows
    }
    # A sheet that someone has begun to fill in is theirs.
    sheet = out / "sheet.jsonl"
    text = sheet.read_text("utf-8", "replace") if sheet.exists() else ""
    if not disk.may_replace(sheet) or any(f'"{line}"' in text for line in RUBRIC):
        say(f"{sheet} has been edited, so it stays as it is.")
    else:
        disk.write_rows(sheet, Random(0).sample([blind[id] for id in sorted(blind)], len(blind)))
    place = {view: index for index, view in enumerate(views)}

    def entry(view: View) -> Mapping[str, Any]:
        return {"sets": [(entrant.name, entrant.rows[place[view]]) for entrant in entrants]}

    outcomes = sorted({row.get("reason") or "passes" for row in rows})
    pages.write_pages(
        out,
        "questions",
        views,
        entry,
        summary=summary,
        verdict=of_questions(summary),
        table=question_table(summary.models),
        filters={"model": [entrant.name for entrant in entrants], "outcome": outcomes},
    )
