"""What one clause gives as the answer.

A clause gives an answer only if its other words are accounted for: they are the question's own,
or merely carry an answer, or add where the thing is. An unknown word is never passed over.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from enum import IntEnum
from itertools import pairwise

from askance.scoring.clauses import Clause
from askance.scoring.details import in_passing, without_details
from askance.scoring.expected import Expected, Named, Token, is_frame, root
from askance.scoring.restating import changes_subject, is_turned, new_words, restates, with_agent
from askance.scoring.terms import Value
from askance.scoring.vocabulary import AUXILIARIES, CONCLUSIONS, NEGATIONS, PRONOUNS

_LONGEST = 60
"""Terms in a clause. One that runs on is no plain answer, and would take long to read."""
_SHORT_ANSWER = PRONOUNS | AUXILIARIES | {"any", "see", "really", "think", "definitely"}
_SHORT_ANSWER |= {"absolutely", "certainly", "course", "of", "indeed", "probably"}


class Force(IntEnum):
    """How firmly a clause gives its answer."""

    IN_PASSING = 1
    """Among words of its own: "Two dogs lie on the left"."""
    OUTRIGHT = 2
    RESTATED = 3
    """A figure with the whole question: "The values are 12 and 88. *The highest is 88*"."""
    CONCLUDED = 4
    DERIVED = 5
    """Concluded and restated: "The total is 8, *so the change is 2*"."""
    STATED = 6
    FINAL = 7


@dataclass(frozen=True)
class Claim:
    texts: frozenset[str]
    force: Force


def claim(clause: Clause, expected: Expected) -> Claim | None:
    tokens = clause.tokens
    if len(tokens) > _LONGEST or clause.supposed or clause.refuses:
        return None
    if "than" in tokens[1:] and not expected.polar and not expected.numeric:
        tokens = tokens[: tokens.index("than", 1)]
    if texts := _outright(tokens, expected):
        return Claim(texts, force(clause, expected))
    for shorter in without_details(tokens, expected):
        if texts := _outright(shorter, expected):
            stated = force(clause, expected)
            return Claim(texts, stated if stated > Force.RESTATED else Force.IN_PASSING)
    texts = in_passing(tokens, expected)
    return Claim(texts, Force.IN_PASSING) if texts else None


def force(clause: Clause, expected: Expected) -> Force:
    words = set(clause.tokens)
    if "answer" in words or clause.tokens[-2:] == ("is", "correct"):
        return Force.FINAL if "final" in words else Force.STATED
    summed = expected.numeric and words & {"total", "altogether"} - set(expected.question)
    # "There are three cows, but only two are standing."
    narrowed = expected.counts and clause.opener == "but" and "only" in words
    whole = expected.topic and set(expected.topic) <= set(map(root, words))
    restated = whole and expected.numeric and not expected.counts
    if clause.opener in CONCLUSIONS:
        return Force.DERIVED if restated else Force.CONCLUDED
    if summed or (narrowed and restates(clause, expected)):
        return Force.CONCLUDED
    return Force.RESTATED if restated else Force.OUTRIGHT


def _outright(tokens: Sequence[Token], expected: Expected) -> frozenset[str] | None:
    tokens = with_agent(tokens, expected)
    named = [token.texts for token in tokens if isinstance(token, Named)]
    new = new_words(tokens, expected)
    if not named:
        return (_restated if expected.polar else _zero)(tokens, new, expected)
    # "Which is not red?" "The cup is not red."
    repeated = set(pairwise(tokens)) & set(pairwise(expected.question))
    if new == ["not"] and any(first == "not" for first, _ in repeated):
        new = []
    several = len(named if expected.numeric else set(named)) > 1
    return None if new or several or changes_subject(tokens, expected) else named[0]


def _restated(
    tokens: Sequence[Token], new: Sequence[Token], expected: Expected
) -> frozenset[str] | None:
    """Yes or no, from the question said back: "There is no dog", "It is"."""
    if new not in ([], ["no"], ["not"], ["none"]) or not NEGATIONS.isdisjoint(expected.question):
        return None
    said = [root(token) for token in tokens if not is_frame(token) and token not in new]
    if not said:
        short = all(token in _SHORT_ANSWER or token in new for token in tokens)
        whole = short and (bool(new) or (tokens[-1] in AUXILIARIES and len(tokens) > 1))
        whole = whole or (tokens[0] in ("it", "they") and [tokens[-1]] == expected.question[-1:])
    elif new and "there" in expected.question and set(said) == expected.head():
        whole = True  # Without clouds, there are none in the sky either.
    elif new == ["no"] and said == expected.topic[-1:]:
        whole = said[0] in expected.head()
    else:
        by_pronoun = tokens[0] in ("it", "they", "he", "she") and said == expected.topic[1:]
        whole = (said == expected.topic or by_pronoun) and not is_turned(tokens, expected)
        # Some words that merely carry an answer elsewhere may be the very thing asked.
        needed = {"sitting", "standing", "lying", "looking", "reading", "only", "good", "correct"}
        needed |= {"on"} if expected.question[-1:] == ["on"] else set()
        whole = whole and needed & set(expected.question) <= set(tokens)
    return expected.side(not new) if whole else None


def _zero(
    tokens: Sequence[Token], new: Sequence[Token], expected: Expected
) -> frozenset[str] | None:
    counted = any(root(token) in expected.topic for token in tokens)
    nothing = new == ["none"] or (new == ["no"] and counted) or (new == ["not"] and "any" in tokens)
    if not (expected.numeric and nothing):
        return None
    [zero] = expected.mark([Value(Decimal(0))])
    return zero.texts if isinstance(zero, Named) else None
