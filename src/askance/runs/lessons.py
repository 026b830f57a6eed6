"""What a round's model is taught, and what it is examined on."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from random import Random
from statistics import median

from askance.engines.base import Prompt
from askance.images.views import View
from askance.inputs.exclusions import DROPPED
from askance.inputs.pairs import Pair, by_image
from askance.inputs.reviews import Reviews, row_id
from askance.inputs.rows import run_files
from askance.questions.answer import APART, ONE_SIDE
from askance.questions.compose import worded
from askance.questions.prompts import Prompts
from askance.questions.reading import read
from askance.questions.records import Candidate, Findings
from askance.questions.select import REPEAT
from askance.reports.progress import say
from askance.runs.asking import Asked, Results, read_findings
from askance.runs.store import NAME, Store
from askance.seeds import derive_seed
from askance.settings import Settings
from askance.training.examples import Example, to_examples

DRILLS = 4
"""For each image: at most this many things, and as many pairs, each in two wordings."""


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
        doubted = {c.question for some in every for c in some.candidates if amend(view, c) != c}
        rows = [amend(view, row) for row in asked.candidates]
        return _doubting(replace(asked, candidates=rows), doubted)

    return list(map(amended, results) if reviews.by_row else results)


def _doubting(asked: Asked, questions: set[str]) -> Asked:
    """So that they are not taught after all, as easy proposals or in a drill's words."""
    things = {name for question in questions for name in read(question).things}
    places = {name: at for name, at in asked.scene.places.items() if name not in things}
    rows = [
        replace(c, proposal_answer="") if c.proposal in questions else c for c in asked.candidates
    ]
    return replace(asked, candidates=rows, scene=replace(asked.scene, places=places))


def lessons_from(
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
    practised = lessons(results, settings, prompts, derive_seed(settings.seed, 1))
    return practised + to_examples(alone, settings.formats, prompts)


def has_drills(source: Path) -> bool:
    """Whether it is a run whose store holds the measurements that drills are made from."""
    if not (run_files(source) and (source / NAME).exists()):
        return False
    with closing(Store(source)) as store:
        return (store.note("work") or {}).get("grounding") == "measured"


def _beside(rows: Sequence[Pair], found: Sequence[Findings]) -> Asked:
    """A row that was kept and no longer stands was dropped or corrected, in review or by hand."""
    tried = [candidate for findings in found for candidate in findings.candidates]
    standing = {(pair.question, pair.answer) for pair in rows}
    doubted = {c.question for c in tried if not (c.reason or (c.question, c.answer) in standing)}
    kept = [Candidate(p.question, p.answer, figures=p.row.get("figures") or {}) for p in rows]
    proposals = [c.rejected(REPEAT) for c in tried]  # For `easy_pairs` alone.
    return _doubting(Asked(rows[0].view, False, found[0].scene, kept + proposals), doubted)


def kept_pairs(results: Iterable[Asked]) -> list[Pair]:
    return [Pair(asked.view, c.question, c.answer) for asked in results for c in asked.kept]


def easy_pairs(results: Iterable[Asked]) -> list[Pair]:
    """Answered proposals that were rewritten. In the grounded recipe they passed the checks."""
    pairs = (
        Pair(asked.view, c.proposal, c.proposal_answer)
        for asked in results
        for c in asked.candidates
        if c.proposal_answer and c.proposal not in {kept.question for kept in asked.kept}
    )
    return list(dict.fromkeys(pairs))


def lessons(results: list[Asked], settings: Settings, prompts: Prompts, seed: int) -> list[Example]:
    if settings.grounding == "stated":
        return to_examples(kept_pairs(results), settings.formats, prompts)
    examples = []
    drilled = [
        p for asked in results for p in _drills(asked, Random(f"{seed} {asked.view.digest}"))
    ]
    if settings.formats != "answering":
        two_things = [pair for pair in drilled if read(pair.question).kind == "order"]
        examples += to_examples([*_harder_half(results), *two_things], "asking", prompts)
    if settings.formats != "asking":
        photos = kept_pairs(asked for asked in results if asked.scene.medium == "photo")
        practice = [*drilled, *_mirrored([*photos, *drilled]), *easy_pairs(results)]
        examples += to_examples([*kept_pairs(results), *practice], "answering", prompts)
        # M0's own sentences, so that short answers do not become the only way the model talks.
        caption = prompts.fill("look-caption")
        examples += [
            Example(Prompt(caption, (asked.view,)), asked.scene.caption)
            for asked in results
            if asked.scene.caption and asked.kept
        ]
    return examples


def _harder_half(results: list[Asked]) -> list[Pair]:
    """A model learns to ask what it is shown, and the easy questions are the quickest learned."""
    rows = [(asked, c, c.figures.get("difficulty", 0)) for asked in results for c in asked.kept]
    middle = median(level for *_, level in rows) if rows else 0
    return [Pair(asked.view, c.question, c.answer) for asked, c, level in rows if level >= middle]


def _drills(asked: Asked, random: Random) -> Iterator[Pair]:
    """More left-or-right questions on what was measured anyway, too alike to be kept as rows."""
    at = asked.scene.places
    singles = [[name] for name in at if abs(at[name]) >= ONE_SIDE]
    pairs = [[a, b] for a, b in combinations(at, 2) if abs(at[a] - at[b]) >= APART]
    for wording, options in (("side", singles), ("order", pairs)):
        for names in random.sample(options, min(DRILLS, len(options))) * 2:
            question = worded(wording, names, random)
            reading = read(question)
            if reading.kind == wording and set(reading.things) == set(names):
                first, *second = (at[name] for name in reading.things)
                yield Pair(asked.view, question, reading.answer_at(first - sum(second)))


def _mirrored(pairs: Iterable[Pair]) -> Iterator[Pair]:
    """The same words with the other answer, so that only looking can get both right."""
    for pair in pairs:
        reading = read(pair.question)
        if reading.axis == "side" and pair.answer in reading.options:
            for other in (option for option in reading.options if option != pair.answer):
                yield Pair(pair.view.mirror(), pair.question, other)
