"""The lessons of a finished run, from its files as review or edits by hand have left them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, suppress
from itertools import chain
from pathlib import Path
from typing import Any

from askance.errors import UnreadableImage, UserError
from askance.images.views import View
from askance.inputs.anchors import DIGEST, Anchors
from askance.inputs.benchmarks import fields
from askance.inputs.pairs import Pair
from askance.inputs.reviews import Reviews, row_id
from askance.inputs.rows import DRILLS, run_files
from askance.inputs.summaries import read_summary
from askance.inputs.tables import read_table
from askance.progress import say
from askance.prompts import Prompts
from askance.recipes.recipe import BY_GROUNDING
from askance.recipes.records import Asked
from askance.recipes.select import COMMON, OVER_QUOTA
from askance.results import Summary
from askance.runs.files import MIRROR_OF
from askance.runs.findings import read_findings
from askance.runs.reviewed import amended, doubts_of
from askance.runs.store import NAME, Store
from askance.settings import Settings
from askance.training.curriculum import Lesson
from askance.training.drills import CUT_FROM, Doubts, drills_of, upheld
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
    if "prompts" in unset and own["prompts"] and not Path(own["prompts"]).is_dir():
        raise UserError(
            f"{source} was made with the prompts in {own['prompts']}, which is not here. "
            "Name their folder as `prompts` in a --config file."
        )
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
    known, reviews, examples = {pair.view.digest: pair.view for pair in pairs}, Reviews(source), []
    with closing(Store(source)) as store:
        drills = {file: _drills(file, known, store, settings, prompts) for file in files}
        doubts = _doubts(source, pairs, [*chain(*drills.values())], store, reviews)
    for file in files:
        standing = upheld([*amended(drills[file], reviews)], rows[file], doubts)
        examples += Lesson(rows[file], standing).examples(settings.formats, prompts)
    return examples + to_examples(added, settings.formats, prompts)


def _settings_of(run: Path) -> dict[str, Any]:
    return dict(read_summary(run, Summary).get("settings", {}))


def _table(file: Path) -> Iterator[dict[str, Any]]:
    if file.exists() and file.stat().st_size:
        yield from (row for _, row in read_table(file, ()))


def _drills(
    questions: Path, known: Mapping[str, View], store: Store, settings: Settings, prompts: Prompts
) -> list[Pair]:
    """Those of the round that has this file of `questions`. The `known` images have rows."""
    file = questions.with_name(DRILLS)
    if store.format == 1 and not file.exists():
        return _never_written(questions.parent, known, store, prompts)
    rows = list(_table(file))
    if not all(row.get(MIRROR_OF) or (row.get(DIGEST) and row.get("image")) for row in rows):
        raise UserError(f"{file} has a row that askance did not write. Move it to {questions}.")
    collages = [r for r in rows if CUT_FROM in r and known.keys() >= {*r[CUT_FROM].values()}]
    views = _located(collages if settings.limit else rows, file, settings.image_root) | {**known}
    # The saved mirror is for people and other tools. The original has more pixels, and is cached.
    return [
        Pair(view.mirror() if MIRROR_OF in row else view, row=row, **fields(row))
        for row in rows
        if (view := views.get(row.get(MIRROR_OF) or row[DIGEST]))
    ]


def _located(rows: Sequence[dict[str, Any]], file: Path, root: str | None) -> dict[str, View]:
    named = {row[DIGEST]: (file.parent / row["image"], row) for row in rows if DIGEST in row}
    anchors, views = Anchors(named.values(), file.parent, root), {}
    for digest, (path, _) in named.items():
        with suppress(UnreadableImage):
            views[digest] = View(anchors.image(path, digest).resolve(), digest)
    if gone := len(named) - len(views):
        say(f"Leaving out the drills of {gone} images that are gone or changed: {file}.", "yellow")
    return views


def _never_written(
    folder: Path, views: Mapping[str, View], store: Store, prompts: Prompts
) -> list[Pair]:
    """Format 1 has no file of drills."""
    number, seed = _number(folder), _settings_of(folder.parent).get("seed")
    drills = []
    for digest, view in views.items():
        for stored in store.findings_of(digest, number)[-1:]:
            found = read_findings(stored, store)
            asked = Asked(view, False, found.scene, found.candidates)
            drills += drills_of(asked, seed or 0, number, prompts, {})
    return drills


def _doubts(
    run: Path, rows: Sequence[Pair], drills: Sequence[Pair], store: Store, reviews: Reviews
) -> Doubts:
    """A row that was kept and no longer stands was dropped or corrected, in review or by hand."""
    standing = {(row.view.digest, row.question, row.answer) for row in rows}
    gone, rounds = {}, _number(run_files(run)[-1].parent)
    sources = {digest for drill in drills for digest in (drill.row.get(CUT_FROM) or {}).values()}
    for digest in sources | {drill.view.digest for drill in drills}:
        for stored in store.findings_of(digest, rounds):
            for row in read_findings(stored, store).candidates:
                if not (row.reason or (digest, row.question, row.answer) in standing):
                    gone[row_id(digest, row.question)] = digest, row
    for file in run_files(run, "rejected.jsonl") if gone else ():
        for rejected in _table(file):
            if rejected.get("reason") in (COMMON, OVER_QUOTA):  # After it was stored.
                gone.pop(str(rejected.get("id")), None)
    doubts: dict[str, list[str]] = defaultdict(list)
    for digest, row in gone.values():
        doubts[digest] += [row.question, *row.grounds]
    for digest, doubted in doubts_of(drills, reviews).items():
        doubts[digest] += doubted
    return doubts


def _number(round: Path) -> int:
    return int(round.name.removeprefix("round-"))
