"""After training: is the new model better, worse or undecided against the one it came from?"""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Literal

from askance.engines.base import Engine
from askance.engines.concurrency import run_each
from askance.evaluation.answers import Marked, mark, reply_to
from askance.evaluation.intervals import compare
from askance.pairs import Pair, by_image
from askance.questions.prompts import Prompts
from askance.reports.progress import progress
from askance.results import Comparison, Weights
from askance.runs.store import Store
from askance.seeds import fingerprint


def stored_marks(
    model: str,
    load: Callable[[], Engine],
    pairs: Sequence[Pair],
    prompts: Prompts,
    store: Store,
    label: str,
) -> list[Marked]:
    """A model answers a row once, however often it is compared. `model` identifies its weights."""
    keys = [
        f"reply {fingerprint(model, p.view.key, prompts.answering(p.question, p.choices))}"
        for p in pairs
    ]
    missing = {key: pair for key, pair in zip(keys, pairs, strict=True) if store.note(key) is None}
    if missing:
        engine, names, todo = load(), list(missing), list(missing.values())

        async def answer_image(indices: list[int]) -> None:
            replies = await asyncio.gather(*(reply_to(engine, todo[i], prompts) for i in indices))
            store.set_notes({names[i]: reply for i, reply in zip(indices, replies, strict=True)})
            advance()

        groups = by_image(todo)
        with progress(label, len(groups), "images") as advance:
            run_each(answer_image, groups, engine.width)
    return [mark(pair, store.note(key)) for pair, key in zip(pairs, keys, strict=True)]


def compare_models(
    before: Weights,
    after: Weights,
    exams: Mapping[str, Sequence[Pair]],
    engine: Callable[[Weights], Engine],
    prompts: Prompts,
    store: Store,
) -> dict[str, Comparison]:
    def scores(weights: Weights, name: str) -> list[bool]:
        load, label = partial(engine, weights), f"{name} of {weights.name}"
        marks = stored_marks(weights.identity, load, exams[name], prompts, store, label)
        return [mark.correct for mark in marks]

    return {
        name: compare(scores(before, name), scores(after, name), [p.view.digest for p in pairs])
        for name, pairs in exams.items()
        if pairs
    }


def verdict(comparisons: Mapping[str, Comparison]) -> Literal["better", "worse", "undecided"]:
    """Worse on any exam is worse. Where there are labels from outside, only they can say better."""
    if any(result.verdict == "worse" for result in comparisons.values()):
        return "worse"
    deciding = comparisons.get("benchmark") or comparisons.get("agreement")
    return deciding.verdict if deciding else "undecided"
