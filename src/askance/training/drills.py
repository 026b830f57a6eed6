"""What a round teaches besides its rows: easier questions, on photos and on collages."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from random import Random
from typing import Any

from askance.english.words import mentions
from askance.facts.records import Facts
from askance.images.views import View
from askance.inputs.pairs import Pair
from askance.inputs.reviews import row_id
from askance.programs.elementary import elementary
from askance.programs.evaluation import NoAnswer, Result, evaluate
from askance.programs.steps import PROGRAM, Program
from askance.programs.wording import word
from askance.prompts import Prompts
from askance.recipes.records import MASTERED, Asked
from askance.seeds import derive_seed
from askance.training.collages import Collage

ON_PHOTOS = {"side": 3, "order": 4}
ON_OUTLINES = ON_PHOTOS | {"height": 3, "larger": 2, "nearest": 2, "extreme": 2, "count": 2}
ON_COLLAGES = {"order": 2, "height": 2, "larger": 2, "nearest": 2, "extreme": 3, "count": 3}
"""The most drills for one picture, by skill. As for rows, regions give only left and right."""
FIRST = {"order": 3, "height": 5, "extreme": 2, "count": 2}
READY = 0.75
"""Until a model has so much of `order` and of `height`, it gets the FIRST drills, on two things."""
CAPTION, COLLAGE, CUT_FROM = "caption", "collage", "cut_from"
COUNTS = tuple(map(str, range(16)))
Scores = Mapping[str, float]
"""By skill, the share that the model gets right. What it has mastered is not drilled."""
Doubts = Mapping[str, Sequence[str]]
"""By image, the questions that someone has dropped or corrected, and their things' names."""


def drills_of(
    asked: Asked, seed: int, round: int, prompts: Prompts, scores: Scores, captioned: bool = False
) -> list[Pair]:
    """Each has its `id`, its `source` and the `things` that it names in `row`. A later round drills
    only the images that gave it a row, and so does any caption unless the image is `captioned`."""
    random = Random(f"{derive_seed(seed, round)} {asked.view.digest}")
    is_new = round == 1 or asked.kept
    drills = [*_computed(asked, random, scores), *_proposed(asked)] if is_new else []
    if asked.scene.caption and (asked.kept or captioned):
        # M0's own sentences, so that short answers do not become the only way the model talks.
        question, caption = prompts.fill("look-caption"), asked.scene.caption
        drills.append(_drill(asked.view, question, caption, CAPTION, _named(asked, caption)))
    rows = {row_id(asked.view.digest, row.question) for row in asked.kept}
    return [drill for id, drill in {d.row["id"]: d for d in drills}.items() if id not in rows]


def collage_drills(
    collage: Collage, picture: Callable[[], View], scores: Scores, at_first: Scores | None = None
) -> list[Pair]:
    """The picture is made only if there is something to ask about it. A skill that was weak
    `at_first` is rehearsed once it is mastered: a round without it would undo the learning."""
    facts, random, sources = collage.facts, Random(collage.seed), collage.sources
    is_ready = all(scores.get(skill, 1) >= READY for skill in ("order", "height"))
    most, things = (ON_COLLAGES, 4) if is_ready else (FIRST, 2)
    programs = list(_elementary(most, facts, random, scores, things))
    learned = {skill: 1 for skill in most if not _is_weak(skill, scores)}
    programs += _elementary(learned, facts, random, at_first or scores, things)
    if not programs:
        return []
    view, drills = picture(), {}
    for program in programs:
        result = evaluate(program, facts, strict=False)
        drill = _of_program(view, word(program, random), program, result)
        cut_from = {name: sources[name] for name in sorted(program.names) if name in sources}
        row = {**drill.row, "source": COLLAGE, CUT_FROM: cut_from}
        drills[drill.question] = replace(drill, row=row)
    return list(drills.values())


def options(answer: str, wrong: Iterable[str]) -> tuple[str, ...]:
    """What a sensible reply could be, in an order that does not give the answer away."""
    return COUNTS if answer in COUNTS else tuple(sorted({answer, *wrong}))


def upheld(drills: Sequence[Pair], rows: Sequence[Pair], doubts: Doubts) -> list[Pair]:
    """So that what was dropped is not taught after all, in a drill's words. An image with doubts
    and no row left loses them all, and a mirror goes with its original."""
    standing = {row.view.digest for row in rows}
    answers = {(pair.view.key, pair.question): pair.answer for pair in (*drills, *rows)}

    def stands(drill: Pair) -> bool:
        if drill.row.get("corrected"):
            return True
        original = drill.view.mirror().key, drill.question
        if drill.view.mirrored and answers.get(original, drill.answer) == drill.answer:
            return False
        for name, digest in (drill.row.get(CUT_FROM) or {}).items():
            if any(mentions(question, name) for question in doubts.get(digest, ())):
                return False
        if not (doubted := doubts.get(drill.view.digest)):
            return True
        things = drill.row.get("things") or ()
        named = any(mentions(question, name) for question in doubted for name in things)
        return drill.view.digest in standing and not named and drill.question not in doubted

    return list(filter(stands, drills))


def _drill(
    view: View, question: str, answer: str, source: str, things: Iterable[str], **more: Any
) -> Pair:
    id = row_id(view.digest + " mirrored" * view.mirrored, question)
    row = {"id": id, "source": source, "things": sorted(things), **more}
    return Pair(view, question, answer, row=row)


def _of_program(view: View, question: str, program: Program, result: Result) -> Pair:
    drill = _drill(
        view,
        question,
        result.answer,
        "mirror" if view.mirrored else "fact",
        program.names,
        kind=program.skill,
        depth=result.depth,
        program=PROGRAM.dump_python(program, mode="json"),
    )
    return replace(drill, among=options(result.answer, result.wrong))


def _is_weak(skill: str, scores: Scores) -> bool:
    """One that was not tested counts as mastered only if all the others are."""
    return scores.get(skill, min(scores.values(), default=0)) < MASTERED


def _elementary(
    most: Mapping[str, int], facts: Facts, random: Random, scores: Scores, things: int = 4
) -> Iterator[Program]:
    for skill, count in most.items():
        if _is_weak(skill, scores):
            programs = (p for p in elementary(skill, facts, random) if len(p.things) <= things)
            yield from islice(programs, count)


def _computed(asked: Asked, random: Random, scores: Scores) -> Iterator[Pair]:
    facts = asked.scene.measured
    for row in asked.kept:
        if row.program and _is_weak(row.kind, scores):
            yield from _mirrored(asked, row.program, row.question, row.answer)
    most = ON_OUTLINES if all(thing.sized for thing in facts.things) else ON_PHOTOS
    for program in _elementary(most, facts, random, scores) if facts.things else ():
        question, result = word(program, random), evaluate(program, facts, strict=False)
        yield _of_program(asked.view, question, program, result)
        yield from _mirrored(asked, program, question, result.answer)


def _mirrored(asked: Asked, program: Program, question: str, answer: str) -> Iterator[Pair]:
    """The same words with another answer, so that only looking can get both right."""
    with suppress(NoAnswer):
        result = evaluate(program, asked.scene.measured.mirror(), strict=False)
        if result.margin >= 1 and result.answer != answer:
            yield _of_program(asked.view.mirror(), question, program, result)


def _proposed(asked: Asked) -> Iterator[Pair]:
    """Proposals that were answered, and then rewritten."""
    for row in asked.candidates:
        if row.proposal_answer:
            things = _named(asked, row.proposal)
            yield _drill(asked.view, row.proposal, row.proposal_answer, "proposal", things)


def _named(asked: Asked, text: str) -> list[str]:
    return [group.name for group in asked.scene.measured.groups if mentions(text, group.name)]
