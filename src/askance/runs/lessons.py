"""What a round's model is taught, and what it is examined on."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from random import Random
from statistics import median

from askance.engines.base import Prompt
from askance.inputs.pairs import DROPPED, Pair, by_image
from askance.inputs.reviews import Reviews, row_id
from askance.inputs.rows import run_files
from askance.questions.answer import APART, ONE_SIDE
from askance.questions.compose import worded
from askance.questions.prompts import Prompts
from askance.questions.reading import read
from askance.questions.records import Candidate
from askance.questions.select import REPEAT
from askance.runs.asking import FINDINGS, Asked
from askance.runs.store import NAME, Store
from askance.settings import Settings
from askance.training.examples import Example, to_examples

DRILLS = 4
"""For each image: at most this many things, and as many pairs, each in two wordings."""


def reviewed(results: Iterable[Asked], reviews: Reviews) -> list[Asked]:
    def amend(asked: Asked) -> Asked:
        rows, doubted = [], set()
        for row in asked.candidates:
            said = reviews.amend(row_id(asked.view.digest, row.question), row.question, row.answer)
            if said != (row.question, row.answer):
                doubted.add(row.question)
                row = (
                    replace(row, question=said[0], answer=said[1])
                    if said
                    else row.rejected(DROPPED)
                )
            rows.append(row)
        # The same question may be a proposal too, and be taught as that with its old answer.
        rows = [
            replace(row, proposal_answer="") if row.proposal in doubted else row for row in rows
        ]
        # And drills would put a rater's doubted row in other words.
        suspect = {name for question in doubted for name in read(question).things}
        places = {name: at for name, at in asked.scene.places.items() if name not in suspect}
        return replace(asked, candidates=rows, scene=replace(asked.scene, places=places))

    return list(map(amend, results) if reviews.by_row else results)


def with_findings(pairs: Sequence[Pair], run: Path) -> list[Asked] | None:
    """A run's rows beside all else that its rounds found in their images.

    None unless `run` is the folder of a grounded run, and every row is of that run.
    """
    if not (run_files(run) and (run / NAME).exists()):
        return None
    reviews, results = Reviews(run), []
    with closing(Store(run)) as store:
        if store.note("work")["grounding"] != "measured":
            return None
        for indices in by_image(pairs):
            rows = [pairs[index] for index in indices]
            found = list(map(FINDINGS.validate_json, store.findings_of(rows[0].view.digest)))
            if not found or any(pair.choices or pair.more for pair in rows):
                return None
            tried = [candidate for one in found for candidate in one.candidates]
            [asked] = reviewed([Asked(rows[0].view, False, found[0].scene, tried)], reviews)
            kept = [Candidate(p.question, p.answer, figures=p.row.get("figures", {})) for p in rows]
            proposals = [c.rejected(REPEAT) for c in asked.candidates]  # For `easy_pairs` alone.
            results.append(replace(asked, candidates=kept + proposals))
    return results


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
