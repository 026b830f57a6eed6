"""Two models on one exam, compared so that neither a habit of reply nor luck passes for a gain."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from askance.evaluation.accuracy import by_question, credit, row_weights
from askance.evaluation.answers import Marked
from askance.evaluation.intervals import compare, fell
from askance.inputs.pairs import Pair
from askance.results import Comparison

MOST_OPTIONS = 4
"""Past that, as with counts, a guess is among the answers that the exam really has."""


def gain(pairs: Sequence[Pair], before: Sequence[Marked], after: Sequence[Marked]) -> Comparison:
    weights, chances = _balanced(pairs)
    rows, luck, unread = [], [], []
    for turns in by_question(pairs):
        old, new = ([marks[n] for n in turns] for marks in (before, after))
        weight = sum(weights[n] for n in turns)
        rows.append((credit(old), credit(new), pairs[turns[0]].view.digest, weight))
        is_read = all(mark.parsed for mark in old)
        luck.append((chances[turns[0]] - credit(old)) * bool(is_read and chances[turns[0]]))
        unread.append(credit(new) * (not is_read))
    columns = list(zip(*rows, strict=True))
    by_luck, by_format = (float(np.average(part, weights=columns[3])) for part in (luck, unread))
    allowance = max(0.0, by_luck) + by_format
    return replace(compare(*columns), fell=fell(*columns), allowance=allowance)


def _balanced(pairs: Sequence[Pair]) -> tuple[list[float], list[float]]:
    """Each row's weight, and the chance of guessing it. Among rows with the same options, every
    answer weighs the same, so a model gains nothing by coming to favour one."""
    answers: dict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
    for pair in pairs:
        answers[pair.among][pair.answer] += 1
    weights, chances = row_weights(pairs), []
    for at, pair in enumerate(pairs):
        seen, options = answers[pair.among], len(pair.among or pair.choices)
        if pair.among:
            weights[at] *= seen.total() / len(seen) / seen[pair.answer]
            options = max(2, len(seen)) if options > MOST_OPTIONS else options
        chances.append(1 / options if options and not pair.circle else 0.0)
    return weights, chances
