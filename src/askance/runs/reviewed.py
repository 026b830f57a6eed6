"""The lesson of a run in progress: its findings, with what `askance review` changed."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from askance.inputs.pairs import Pair
from askance.inputs.reviews import Reviews, row_id
from askance.recipes.grounded.stages import TOO_EASY
from askance.recipes.grounded.verify import GUESSABLE
from askance.recipes.records import Asked
from askance.runs.drilling import Drilling
from askance.training.curriculum import Lesson
from askance.training.drills import CUT_FROM, Doubts, options, upheld


def reviewed(
    results: Iterable[tuple[int, Asked]],
    collages: Sequence[Pair],
    drilling: Drilling,
    reviews: Reviews,
    doubts: Doubts,
    easy: bool = False,
) -> Lesson:
    """With `easy`, it has the rows too that were rejected only because M0 knew their answers."""
    rows, drills = list[Pair](), list[Pair]()
    for number, asked in results:
        rows += amended(_rows(asked, easy), reviews)
        drills += amended(drilling.of_image(asked, number), reviews)
    drills += amended(collages, reviews)
    return Lesson(rows, upheld(drills, rows, doubts))


def run_doubts(drilling: Drilling, reviews: Reviews) -> Doubts:
    """What a rater changed in any round is doubted in all."""
    return doubts_of(_everything(drilling), reviews) if reviews.changes() else {}


def _everything(drilling: Drilling) -> Iterator[Pair]:
    for number, results in enumerate(drilling.rounds, 1):
        yield from drilling.of_collages(number)
        for asked in results:
            yield from (*_rows(asked), *drilling.of_image(asked, number))


def amended(pairs: Iterable[Pair], reviews: Reviews) -> Iterator[Pair]:
    for pair in pairs:
        now = reviews.amend(pair.row.get("id"), pair.question, pair.answer)
        if now == (pair.question, pair.answer):
            yield pair
        elif now:
            row = {**pair.row, "corrected": True}
            yield replace(pair, question=now[0], answer=now[1], row=row, among=())


def doubts_of(pairs: Iterable[Pair], reviews: Reviews) -> Doubts:
    """From those that a rater has dropped or corrected."""
    doubts: dict[str, list[str]] = defaultdict(list)
    for pair in pairs:
        if list(amended([pair], reviews)) != [pair]:
            doubts[pair.view.digest] += [pair.question, *(pair.row.get("things") or ())]
            for name, digest in (pair.row.get(CUT_FROM) or {}).items():
                doubts[digest].append(name)
    return dict(doubts)


def _rows(asked: Asked, easy: bool = False) -> Iterator[Pair]:
    for one in asked.candidates:
        if not one.reason or (easy and one.facts and one.reason in (TOO_EASY, GUESSABLE)):
            id = row_id(asked.view.digest, one.question)
            row: dict[str, object] = {"id": id, "kind": one.kind, "figures": one.figures}
            row |= {"things": one.grounds, "depth": one.depth} if one.program else {}
            among = options(one.answer, one.wrong) if one.wrong else ()
            yield Pair(asked.view, one.question, one.answer, row=row, among=among)
