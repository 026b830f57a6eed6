"""The lesson of a run in progress: its findings, with what `askance review` changed."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from askance.inputs.pairs import Pair
from askance.inputs.reviews import Reviews, row_id
from askance.recipes.records import Asked
from askance.runs.asking import Results
from askance.training.curriculum import Lesson
from askance.training.drills import upheld

Drilling = Callable[[Asked, int], list[Pair]]
"""From an image's findings and their round to its drills."""


def reviewed(
    results: Iterable[tuple[int, Asked]],
    rounds: Sequence[Results],
    drilling: Drilling,
    reviews: Reviews,
) -> Lesson:
    """What a rater changed of an image in any of the `rounds` is doubted in this one too."""

    def doubted(asked: Asked) -> list[str]:
        every = ((n, one) for n, some in enumerate(rounds, 1) if (one := some.get(asked.view)))
        pairs = (pair for n, one in every for pair in (*_rows(one), *drilling(one, n)))
        return [text for pair in pairs for text in doubts_of(pair, reviews)]

    rows, drills, doubts = list[Pair](), list[Pair](), dict[str, list[str]]()
    for number, asked in results:
        rows += amended(_rows(asked), reviews)
        drills += amended(drilling(asked, number), reviews)
        if reviews.by_row:
            doubts[asked.view.digest] = doubted(asked)
    return Lesson(rows, upheld(drills, rows, doubts))


def amended(pairs: Iterable[Pair], reviews: Reviews) -> Iterator[Pair]:
    for pair in pairs:
        now = reviews.amend(pair.row.get("id"), pair.question, pair.answer)
        if now == (pair.question, pair.answer):
            yield pair
        elif now:
            row = {**pair.row, "corrected": True}
            yield replace(pair, question=now[0], answer=now[1], row=row)


def doubts_of(pair: Pair, reviews: Reviews) -> list[str]:
    """Empty unless a rater has dropped or corrected it."""
    stands = list(amended([pair], reviews)) == [pair]
    return [] if stands else [pair.question, *(pair.row.get("things") or ())]


def _rows(asked: Asked) -> Iterator[Pair]:
    for kept in asked.kept:
        id = row_id(asked.view.digest, kept.question)
        row: dict[str, object] = {"id": id, "kind": kept.kind, "figures": kept.figures}
        row |= {"things": kept.program.names} if kept.program else {}
        yield Pair(asked.view, kept.question, kept.answer, row=row)
