"""The one answer that a reply commits to."""

from itertools import pairwise

from askance.scoring.claims import Force, claim
from askance.scoring.clauses import Clause, standing
from askance.scoring.expected import Expected
from askance.scoring.markup import plain
from askance.scoring.objections import is_impression, is_other_answer, takes_back, unsettles
from askance.scoring.restating import new_words
from askance.scoring.vocabulary import HEDGES, REASONS

OTHER = frozenset[str]()
"""An open answer that is none of the row's."""


def committed(reply: str, expected: Expected) -> frozenset[str] | None:
    """The row's texts that the reply's answer equals. None if it has no answer, or several."""
    said = standing(plain(reply), expected)
    clauses = [c for c, after in pairwise(said) if not is_impression(c, after, expected)] + said[
        -1:
    ]
    claims = [None if c.opener in REASONS else claim(c, expected) for c in clauses]
    if not any(claims):
        return OTHER if _is_plainly_other(clauses, expected) else None
    firmest = max(one.force for one in claims if one)
    at, best = next((at, one) for at, one in enumerate(claims) if one and one.force == firmest)
    if expected.choices and len(best.texts) > 1:
        return None
    if firmest < Force.CONCLUDED:
        if any(unsettles(clause, clauses[at], expected) for clause in clauses[:at]):
            return None
        if not expected.numeric and any(one and one.texts != best.texts for one in claims[:at]):
            return None
    if any(takes_back(later, clauses[at], best, expected) for later in clauses[at + 1 :]):
        return None
    # "B. elephant", where B is a dog
    if expected.choices and not expected.polar and len(clauses) == at + 2:
        last = clauses[-1]
        bare = len(new_words(last.tokens, expected)) == len(last.tokens) <= 2 and not last.opener
        if bare and is_other_answer(last, expected):
            return None
    return best.texts


def _is_plainly_other(clauses: list[Clause], expected: Expected) -> bool:
    """Whether a reply that gives none of the row's answers is wrong, as against unclear."""
    unclear = any(c.refuses or c.supposed or HEDGES.intersection(c.tokens) for c in clauses)
    return not (expected.closed or unclear) and any(new_words(c.tokens, expected) for c in clauses)
