"""A run's findings as they now stand, after review or edits by hand."""

from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from askance.english.words import mentions
from askance.images.views import View
from askance.inputs.exclusions import DROPPED
from askance.inputs.pairs import Pair, by_image
from askance.inputs.reviews import Reviews, row_id
from askance.inputs.rows import run_files
from askance.progress import say
from askance.prompts import Prompts
from askance.recipes.recipe import BY_GROUNDING
from askance.recipes.records import Asked, Candidate, Findings
from askance.recipes.select import REPEAT
from askance.runs.asking import Results
from askance.runs.findings import read_findings
from askance.runs.store import NAME, Store
from askance.seeds import derive_seed
from askance.settings import Settings
from askance.training.curriculum import curriculum
from askance.training.examples import Example, to_examples


def reviewed(
    results: Iterable[Asked], reviews: Reviews, rounds: Sequence[Results] = ()
) -> list[Asked]:
    """What a rater changed of an image in any of the `rounds` is doubted in this one too."""

    def amend(view: View, row: Candidate) -> Candidate:
        said = reviews.amend(row_id(view.digest, row.question), row.question, row.answer)
        return replace(row, question=said[0], answer=said[1]) if said else row.rejected(DROPPED)

    def amended(asked: Asked) -> Asked:
        view = asked.view
        every = filter(None, (other.get(view) for other in rounds)) if rounds else [asked]
        doubted = [c for some in every for c in some.candidates if amend(view, c) != c]
        rows = [amend(view, row) for row in asked.candidates]
        return _doubting(replace(asked, candidates=rows), doubted)

    return list(map(amended, results) if reviews.by_row else results)


def _doubting(asked: Asked, doubted: Sequence[Candidate]) -> Asked:
    """So that they are not taught after all, as easy proposals or in a drill's words."""
    facts, questions = asked.scene.measured, {row.question for row in doubted}
    named = {name for row in doubted if row.program for name in row.program.names}
    named |= {g.name for g in facts.groups if any(mentions(one, g.name) for one in questions)}
    rows = [
        replace(c, proposal_answer="")
        if c.proposal in questions or any(mentions(c.proposal, name) for name in named)
        else c
        for c in asked.candidates
    ]
    scene = replace(asked.scene, measured=facts.without(named))
    return replace(asked, candidates=rows, scene=scene)


def examples_from(
    source: Path, pairs: Sequence[Pair], settings: Settings, prompts: Prompts
) -> list[Example]:
    """The rows as they now stand, and if they are a run's, the practice that its findings allow."""
    if not has_drills(source):
        return to_examples(pairs, settings.formats, prompts)
    results, alone, rounds = list[Asked](), list[Pair](), len(run_files(source))
    with closing(Store(source)) as store:
        for indices in by_image(pairs):
            rows = [pairs[index] for index in indices]
            found = store.findings_of(rows[0].view.digest, rounds)
            if found and not any(pair.choices or pair.more for pair in rows):
                results.append(_beside(rows, [read_findings(one, store) for one in found]))
            else:
                alone += rows
    if alone:
        say(f"{len(alone)} rows get no drills: {source / NAME} knows nothing of their images.")
    practised = curriculum(results, settings, prompts, derive_seed(settings.seed, 1))
    return practised + to_examples(alone, settings.formats, prompts)


def has_drills(source: Path) -> bool:
    """Whether it is a run whose store holds the measurements that drills are made from."""
    if not (run_files(source) and (source / NAME).exists()):
        return False
    with closing(Store(source)) as store:
        recipe = BY_GROUNDING.get((store.note("work") or {}).get("grounding", ""))
    return bool(recipe and recipe.drills)


def _beside(rows: Sequence[Pair], found: Sequence[Findings]) -> Asked:
    """A row that was kept and no longer stands was dropped or corrected, in review or by hand."""
    tried = [candidate for findings in found for candidate in findings.candidates]
    standing = {(pair.question, pair.answer) for pair in rows}
    doubted = [c for c in tried if not (c.reason or (c.question, c.answer) in standing)]
    programs = {(c.question, c.answer): c.program for c in tried if not c.reason}
    kept = [
        Candidate(*said, figures=pair.row.get("figures") or {}, program=programs.get(said))
        for pair in rows
        for said in [(pair.question, pair.answer)]
    ]
    proposals = [c.rejected(REPEAT) for c in tried]  # For `answered_pairs` alone.
    return _doubting(Asked(rows[0].view, False, found[-1].scene, kept + proposals), doubted)
