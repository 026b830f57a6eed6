"""Multiple choice from open questions, with wrong options that are known to be wrong."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from random import Random

from askance.engines.replies import Unusable
from askance.english.colours import COLOURS
from askance.english.form import asks_whether, offered
from askance.english.words import content_words, words
from askance.facts.probes import TRIMMED, Probes
from askance.inputs.pairs import Pair
from askance.scoring.score import canonical, chosen, same_answer, yes_or_no

WRONG = 3
RIVALS = 10
DENIED = -1.0
"""The most that the checker may lean to a wrong option, in any view, in the thresholds' units."""
CLEAR_LEAD = 2.0
"""Of the right answer over it."""


def excluded(pair: Pair) -> list[str] | None:
    """The options that the right answer itself rules out. None if that takes a look."""
    options = _others(pair)
    return options and [o for o in options if not any(same_answer(o, a) for a in pair.answers)]


def _others(pair: Pair) -> list[str] | None:
    if pair.choices:
        return [choice for choice in pair.choices if choice != pair.answer]
    random, own = Random(pair.question), pair.row.get("wrong_options")
    if asks_whether(pair.question) and pair.answer.lower() == yes_or_no(pair.answer):
        other = "no" if pair.answer.lower() == "yes" else "yes"
        return [other.capitalize() if pair.answer.istitle() else other]
    if "many" in words(pair.question) and pair.answer.isdecimal():
        lowest = max(0, int(pair.answer) - random.randint(0, WRONG))  # So it is not the middle one.
        return [str(n) for n in range(lowest, lowest + WRONG + 1) if n != int(pair.answer)]
    # A rater may have corrected the answer to one of them, and then they are of no use.
    if isinstance(own, list) and all(isinstance(o, str) for o in own) and pair.answer not in own:
        return own or None
    options = offered(pair.question)
    if right := options and chosen(pair.answer, options, pair.question):
        return [option for option in options if option != right] or None
    return None


class Rivals:
    """Answers to other questions of the same sort, which are as plausible as they are wrong."""

    def __init__(self, pairs: Sequence[Pair]) -> None:
        self._by_sort: dict[object, Counter[str]] = defaultdict(Counter)
        self._by_sort["colour"].update(sorted(COLOURS))
        for pair in pairs:
            if _others(pair) is None:
                self._by_sort[_sort(pair)][pair.answer.lower()] += 1

    def of(self, pair: Pair) -> list[str]:
        known = [answer for answer, _ in self._by_sort[_sort(pair)].most_common(5 * RIVALS)]
        taken = content_words(" ".join([pair.question, pair.answer, *pair.answers]))
        found: list[str] = []
        for rival in Random(pair.question).sample(known, len(known)):
            if not (
                content_words(rival) & taken
                or any(same_answer(rival, a) for a in (pair.answer, *found))
            ):
                found.append(rival)
        # In the right answer's letter case, or that would give it away.
        return [r.capitalize() if pair.answer[0].isupper() else r for r in found[:RIVALS]]


def _sort(pair: Pair) -> object:
    if set(canonical(pair.answer).split()) <= {*COLOURS, "grey", "and"}:
        return "colour"
    return tuple(words(pair.question)[:1]), any(c.isdigit() for c in pair.answer)


async def denied(probes: Probes, pair: Pair, rivals: Sequence[str]) -> list[str]:
    """The rivals that the checker denies in two views, and puts far below the right answer."""

    async def leans(answer: str) -> list[float]:
        claim = f'{pair.question} Is it "{answer}"?'
        return await asyncio.gather(
            *(probes.holds(v, claim) for v in (probes.view, probes.part(TRIMMED)))
        )

    try:
        right, *others = await asyncio.gather(*map(leans, (pair.answer, *rivals)))
    except Unusable:
        return []
    bar = min(DENIED, min(right) - CLEAR_LEAD)
    return [rival for rival, own in zip(rivals, others, strict=True) if max(own) <= bar][:WRONG]


def balanced(pairs: Sequence[Pair], wrong: Sequence[Sequence[str]], seed: int) -> list[Pair]:
    """The pairs with wrong options. Among those with as many, each place is as often right."""
    random, turns, made = Random(seed), Counter[int](), {}
    order = random.sample(range(len(pairs)), len(pairs))
    # Like answers take turns too, so that "yes" is not mostly A.
    for index in sorted(order, key=lambda index: pairs[index].answer.lower()):
        if options := random.sample(wrong[index], len(wrong[index])):
            size = len(options) + 1
            options.insert(turns[size] % size, pairs[index].answer)
            turns[size] += 1
            made[index] = replace(pairs[index], choices=tuple(options))
    return [made[index] for index in sorted(made)]
