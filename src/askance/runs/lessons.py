"""The lessons of a finished run, from its files as review or edits by hand have left them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from askance.images.views import View
from askance.inputs.anchors import DIGEST
from askance.inputs.pairs import Pair, read_rows, sound
from askance.inputs.reviews import Reviews, row_id
from askance.inputs.rows import run_files
from askance.inputs.summaries import read_summary
from askance.inputs.tables import read_table
from askance.progress import say
from askance.prompts import Prompts
from askance.recipes.recipe import BY_GROUNDING
from askance.recipes.records import Asked
from askance.recipes.select import COMMON, OVER_QUOTA
from askance.results import Summary
from askance.runs.files import DRILLS, MIRROR_OF
from askance.runs.findings import read_findings
from askance.runs.store import NAME, Store
from askance.settings import Settings
from askance.training.curriculum import Lesson
from askance.training.drills import Doubts, drills_of, upheld
from askance.training.examples import Example, to_examples


def has_drills(source: Path) -> bool:
    """Whether it is a run of a recipe that drills, with the store that shows what was edited."""
    if not (run_files(source) and (source / NAME).exists()):
        return False
    with closing(Store(source)) as store:
        recipe = BY_GROUNDING.get((store.note("work") or {}).get("grounding", ""))
    return bool(recipe and recipe.drills)


def as_taught(source: Path, settings: Settings) -> Settings:
    """With a run's own formats and prompts, unless the user names others."""
    own = _settings_of(source) if has_drills(source) else {}
    unset = ({"formats", "prompts"} & set(own)) - settings.model_fields_set
    return settings.model_copy(update={name: own[name] for name in unset})


def examples_from(
    source: Path, pairs: Sequence[Pair], settings: Settings, prompts: Prompts
) -> list[Example]:
    """Of `pairs`, which are the source's rows. A run's are taught as `evolve` taught them."""
    if not has_drills(source):
        return to_examples(pairs, settings.formats, prompts)
    files = run_files(source)
    round_of = {row.get("id"): file for file in files for row in _table(file) if row.get("id")}
    rows: dict[Path | None, list[Pair]] = defaultdict(list)
    for pair in pairs:
        rows[round_of.get(pair.row.get("id"))].append(pair)
    if added := rows[None]:
        say(f"{len(added)} rows get no drills: they were added to {source} by hand.")
    with closing(Store(source)) as store:
        drills = {file: _drills(file, rows[file], store, settings, prompts) for file in files}
        images = {drill.view.digest for some in drills.values() for drill in some}
        doubts = _doubts(source, pairs, images, store)
    lessons = (Lesson(rows[file], upheld(drills[file], rows[file], doubts)) for file in files)
    examples = [one for lesson in lessons for one in lesson.examples(settings.formats, prompts)]
    return examples + to_examples(added, settings.formats, prompts)


def _settings_of(run: Path) -> dict[str, Any]:
    return dict(read_summary(run, Summary).get("settings", {}))


def _table(file: Path) -> Iterator[dict[str, Any]]:
    if file.exists() and file.stat().st_size:
        yield from (row for _, row in read_table(file, ()))


def _drills(
    questions: Path, rows: Sequence[Pair], store: Store, settings: Settings, prompts: Prompts
) -> list[Pair]:
    """Those of the round that has this file of `questions`."""
    file, views = questions.with_name(DRILLS), {row.view.digest: row.view for row in rows}
    if store.format == 1 and not file.exists():
        return _never_written(questions.parent, views, store, prompts)
    if not any(_table(file)):
        return []
    read = read_rows(file, file.parent, None, settings.image_root)
    drills = sound(read) if any(isinstance(one, Pair) for one in read) else []
    if not settings.limit:
        views |= {d.view.digest: d.view for d in drills if MIRROR_OF not in d.row}
    # The saved mirror is for people and other tools. The original has more pixels, and is cached.
    return [
        replace(drill, view=view.mirror()) if MIRROR_OF in drill.row else drill
        for drill in drills
        if (view := views.get(drill.row.get(MIRROR_OF) or drill.view.digest))
    ]


def _never_written(
    folder: Path, views: dict[str, View], store: Store, prompts: Prompts
) -> list[Pair]:
    """Format 1 has no file of drills."""
    number, seed = int(folder.name.removeprefix("round-")), _settings_of(folder.parent).get("seed")
    drills = []
    for digest, view in views.items():
        for stored in store.findings_of(digest, number)[-1:]:
            found = read_findings(stored, store)
            asked = Asked(view, False, found.scene, found.candidates)
            drills += drills_of(asked, seed or 0, number, prompts)
    return drills


def _doubts(run: Path, rows: Sequence[Pair], images: set[str], store: Store) -> Doubts:
    """A row that was kept and no longer stands was dropped or corrected, in review or by hand."""
    doubts, reviews, rounds = defaultdict(list), Reviews(run), len(run_files(run))
    standing = {(row.view.digest, row.question, row.answer) for row in rows}
    gone = {}
    for digest in images:
        for stored in store.findings_of(digest, rounds):
            for row in read_findings(stored, store).candidates:
                if not (row.reason or (digest, row.question, row.answer) in standing):
                    gone[row_id(digest, row.question)] = digest, row.question
    for file in run_files(run, "rejected.jsonl") if gone else ():
        for rejected in _table(file):
            if rejected.get("reason") in (COMMON, OVER_QUOTA):  # After it was stored.
                gone.pop(str(rejected.get("id")), None)
    for digest, question in gone.values():
        doubts[digest].append(question)
    for file in run_files(run, DRILLS) if reviews.by_row else ():
        for drill in _table(file):
            said = str(drill.get("question")), str(drill.get("answer"))
            if reviews.amend(drill.get("id"), *said) != said:
                doubts[str(drill.get(MIRROR_OF) or drill.get(DIGEST))].append(said[0])
    return doubts
