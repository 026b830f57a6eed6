"""The credit that a reply earns."""

from collections.abc import Sequence, Set
from typing import Literal

from askance.scoring.clauses import standing
from askance.scoring.commitment import committed
from askance.scoring.expected import Expected
from askance.scoring.markup import final_text, is_cut_off
from askance.scoring.measurements import METRICS
from askance.scoring.terms import PUNCTUATION, Value, singular, terms

VOTERS = 10
"""As many `answers` as this are people's votes, as in VQAv2."""
VOTES_NEEDED = 3


def score(
    reply: str,
    question: str,
    answer: str,
    choices: Sequence[str] = (),
    answers: Sequence[str] = (),
    metric: Literal["match", "number", "motion"] = "match",
) -> float | None:
    """From 0 to 1. None if the reply commits to no answer, or to several."""
    if is_cut_off(reply) or not (text := final_text(reply)):
        return None
    if metric != "match":
        return METRICS[metric](text, answer, question)
    if choices:
        choice = chosen(text, choices, question)
        return None if choice is None else credit({choice}, answer, answers)
    accepted = [answer, *answers]
    exact = {one for one in accepted if _folded(one) == _folded(text)}
    if credit(exact, answer, answers) == 1:
        return 1.0
    meant = committed(text, Expected(question, accepted))
    if meant is None and not exact:
        return None
    return credit(exact.union(meant or ()), answer, answers)


def credit(matched: Set[str], answer: str, answers: Sequence[str]) -> float:
    """What a reply earns by equalling those of a row's texts."""
    if len(answers) == VOTERS:
        return min(1.0, sum(vote in matched for vote in answers) / VOTES_NEEDED)
    return float(not matched.isdisjoint([answer, *answers]))


def _folded(text: str) -> str:
    return text.strip().casefold().removesuffix(".")


def chosen(reply: str, choices: Sequence[str], question: str = "") -> str | None:
    """The choice that a reply picks, by its letter or its words."""
    said = _folded(reply)
    if len(said) == 1 and 0 <= (index := ord(said) - ord("a")) < min(26, len(choices)):
        return choices[index]
    if reply in choices:
        return reply
    meant = committed(reply, Expected(question, (), choices)) or ()
    return next((choice for choice in choices if choice in meant), None)


def same_answer(first: str, second: str, question: str = "") -> bool:
    """Whether two answers say the same, where either may be the wordier."""
    return score(first, question, second) == 1 or score(second, question, first) == 1


def yes_or_no(reply: str) -> str | None:
    """Which of the two a reply says, if either."""
    meant = committed(reply, Expected("", ["yes", "no"]))
    return min(meant) if meant else None


def is_refusal(reply: str) -> bool:
    return any(clause.refuses for clause in standing(reply, Expected("", ["yes"])))


def canonical(answer: str) -> str:
    """One spelling for the ways to write a short answer, to group answers by."""
    return " ".join(
        f"{term.amount}{term.unit}" if isinstance(term, Value) else singular(term)
        for term in terms(answer)
        if term not in PUNCTUATION
    )
