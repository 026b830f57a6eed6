"""What a round teaches besides its rows: easier questions on what was measured anyway."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from random import Random
from typing import Any

from askance.english.words import mentions
from askance.images.views import View
from askance.inputs.pairs import Pair
from askance.inputs.reviews import row_id
from askance.programs.drawing import draw
from askance.programs.evaluation import NoAnswer, Result, evaluate
from askance.programs.steps import PROGRAM, Program
from askance.programs.wording import word
from askance.prompts import Prompts
from askance.recipes.records import Asked
from askance.seeds import derive_seed

MOST = {"side": 3, "order": 4, "height": 3}
"""For each image, by skill."""
CAPTION = "caption"
Doubts = Mapping[str, Sequence[str]]
"""By image, the questions that someone has dropped or corrected, and their things' names."""


def drills_of(asked: Asked, seed: int, round: int, prompts: Prompts) -> list[Pair]:
    """Each has its `id`, its `source` and the `things` that it names in `row`."""
    random = Random(f"{derive_seed(seed, round)} {asked.view.digest}")
    drills = [*_computed(asked, random), *_proposed(asked)]
    if asked.scene.caption and asked.kept:
        # M0's own sentences, so that short answers do not become the only way the model talks.
        question, caption = prompts.fill("look-caption"), asked.scene.caption
        drills.append(_drill(asked.view, question, caption, CAPTION, _named(asked, caption)))
    rows = {row_id(asked.view.digest, row.question) for row in asked.kept}
    return [drill for id, drill in {d.row["id"]: d for d in drills}.items() if id not in rows]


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
    return _drill(
        view,
        question,
        result.answer,
        "mirror" if view.mirrored else "fact",
        program.names,
        kind=program.skill,
        depth=result.depth,
        program=PROGRAM.dump_python(program, mode="json"),
    )


def _computed(asked: Asked, random: Random) -> Iterator[Pair]:
    facts = asked.scene.measured
    for row in asked.kept:
        if row.program:
            yield from _mirrored(asked, row.program, row.question, row.answer)
    outlined = all(thing.sized for thing in facts.things)
    for skill, most in MOST.items() if facts.things else ():
        if skill == "height" and not outlined:  # As for rows: a region's height is too often wrong.
            continue
        simple = (program for program in draw(skill, facts, random) if not program.is_chain)
        for program in islice(simple, most):
            question, result = word(program, random), evaluate(program, facts)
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
