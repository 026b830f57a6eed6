"""Two models on one exam, compared so that neither a habit of reply nor luck passes for a gain."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from askance.evaluation.accuracy import by_question, credit, kind_of, row_weights
from askance.evaluation.answers import Marked
from askance.evaluation.intervals import compare, fell
from askance.inputs.pairs import Pair
from askance.results import Comparison

MOST_OPTIONS = 4
"""Past that, as with counts, a guess is among the answers that the exam really has."""
Figures = NDArray[np.float64]


@dataclass(frozen=True)
class Replies:
    """One model's marks on one row."""

    free: Marked
    held: Marked
    """To the row's options, if it has any and the free reply strayed from them."""


def gain(pairs: Sequence[Pair], before: Sequence[Replies], after: Sequence[Replies]) -> Comparison:
    """Of what the models know. A loss of their free replies is a loss too."""
    questions, shares = by_question(pairs), row_weights(pairs)
    asked = [pairs[turns[0]] for turns in questions]
    images = [pair.view.digest for pair in asked]

    def credits(marks: Sequence[Marked]) -> Figures:
        return np.array([credit([marks[n] for n in turns]) for turns in questions])

    old, new = (credits([one.held for one in some]) for some in (before, after))
    free = (credits([one.free for one in some]).tolist() for some in (before, after))
    is_read = np.array([all(before[n].held.parsed for n in turns) for turns in questions])
    own = np.array([sum(shares[n] for n in turns) for turns in questions])
    evening, chance = _evened(asked)
    even = own * evening / (own @ evening)
    # A benchmark keeps its authors' weights, so there a new bias goes into the allowance.
    weights = even if any(pair.among for pair in asked) else own
    by_bias = max(0.0, (weights - even) @ (new - old))
    by_format = weights @ (new * ~is_read)
    short: dict[str, float] = defaultdict(float)
    for pair, gap in zip(asked, even * (chance - old) * is_read * (chance > 0), strict=True):
        short[kind_of(pair)] += gap
    by_luck = sum(max(0.0, gap) for gap in short.values())
    columns = old.tolist(), new.tolist(), images, weights.tolist()
    lost = fell(*columns) or fell(next(free), next(free), *columns[2:])
    return replace(compare(*columns), fell=lost, allowance=float(by_bias + by_format + by_luck))


def _evened(pairs: Sequence[Pair]) -> tuple[Figures, Figures]:
    """What makes every answer weigh the same among like rows, and the chance of guessing each."""
    sorts, answers = list(map(_sort, pairs)), defaultdict[object, Counter[str]](Counter)
    for pair, (options, answer) in zip(pairs, sorts, strict=True):
        answers[options, pair.row.get("depth") == 1][answer] += 1
    factors, chances = [], []
    for pair, (options, answer) in zip(pairs, sorts, strict=True):
        seen = answers[options, pair.row.get("depth") == 1]
        ways = max(2, len(seen)) if len(options) > MOST_OPTIONS else len(options)
        factors.append(seen.total() / len(seen) / seen[answer] if options else 1)
        chances.append(1 / ways if options else 0)
    return np.array(factors, float), np.array(chances, float)


def _sort(pair: Pair) -> tuple[tuple[str, ...], str]:
    """Its options, as a model that ignored the picture would tell them apart, and the right one."""
    if pair.choices and not pair.circle:
        return tuple(map(str, range(len(pair.choices)))), str(pair.choices.index(pair.answer))
    answer = pair.answer.casefold()
    return pair.among or ("no", "yes") * (answer in ("no", "yes")), answer
