"""When one clause of a reply unsettles the answer that another gives."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import dropwhile, pairwise, takewhile

from askance.scoring.claims import Claim, Force, claim, force
from askance.scoring.clauses import Clause
from askance.scoring.expected import Expected, Named, Token, root
from askance.scoring.restating import (
    changes_subject,
    is_participle,
    new_words,
    restates,
)
from askance.scoring.terms import Value
from askance.scoring.vocabulary import (
    ADDITIONS,
    AUXILIARIES,
    BE,
    CONTRASTS,
    DESCRIPTIONS,
    HEDGES,
    KNOWN,
    NEGATIONS,
    OPPOSITES,
    PLACES,
    REASONS,
)

_SEEMING = re.compile(r"\b(?:(?:may|might) )?(?:look|seem|appear)(?:s|ed)?\b")


def is_impression(clause: Clause, after: Clause, expected: Expected) -> bool:
    """Whether the next clause sets it right: "*It looks red*, but it is actually blue"."""
    if not (after.opener == "but" and (seeming := _SEEMING.search(clause.text))):
        return False
    subject = clause.tokens[: len(clause.text[: seeming.start()].split())]
    if new_words(subject, expected) or changes_subject(clause.tokens, expected):
        return False
    firm = re.match(r"(?:it|they) (?:is|are) (?:actually|really) _$", after.text)
    return bool(firm) and not any(isinstance(token, Named) for token in subject)


def unsettles(earlier: Clause, answer: Clause, expected: Expected) -> bool:
    """Whether an earlier clause leaves the answer in doubt. "..., but I think" settles that."""
    if answer.opener in CONTRASTS and not _is_rival(earlier, answer, expected):
        return False
    if earlier.refuses or (HEDGES.intersection(earlier.tokens) and not earlier.supposed):
        return True
    if NEGATIONS.intersection(earlier.tokens) and not new_words(
        [token for token in earlier.tokens if token not in NEGATIONS], expected
    ):
        denied = {token.texts for token in earlier.tokens if isinstance(token, Named)}
        return any(isinstance(token, Named) and token.texts in denied for token in answer.tokens)
    # "This is a kitchen. The man holds a knife." sets the scene first.
    scene = len(earlier.tokens) > len(new_words(earlier.tokens, expected))
    if scene and restates(answer, expected) and not restates(earlier, expected):
        return False
    return _is_rival(earlier, answer, expected)


def takes_back(later: Clause, answer: Clause, best: Claim, expected: Expected) -> bool:
    """Whether a clause after the answer gives another, denies it or casts doubt on it."""
    own = claim(later, expected)
    if own and own.texts == best.texts:
        # "Two on the left, and two on the right" are parts of a count.
        return expected.counts and best.force == Force.IN_PASSING == own.force
    if later.refuses or (own and _competes(later, own, best, expected)):
        return True
    named = {token.texts for token in later.tokens if isinstance(token, Named)}
    new, rival = new_words(later.tokens, expected), bool(named - {best.texts})
    doubts = not HEDGES.isdisjoint(new)
    if NEGATIONS.intersection(new) and not expected.polar:
        # "Not A" leaves B standing. "It is not" and "B is wrong" do not.
        plainly = NEGATIONS.issuperset(new) or not {"wrong", "incorrect"}.isdisjoint(new)
        if plainly and not rival and (named or not restates(later, expected) or expected.numeric):
            return True
        listed = HEDGES.intersection(new) == {"or"} and new[0] == "not"  # "Not A or C"
        if (listed or not doubts) and later.opener not in CONTRASTS:
            return False
    if later.opener in REASONS and not doubts:
        return False
    firmness = Force.IN_PASSING if later.supposed else force(later, expected)
    if (new and firmness >= Force.STATED) or (rival and firmness >= Force.CONCLUDED):
        return True
    bare = (HEDGES | NEGATIONS | ADDITIONS).issuperset(new)
    if expected.polar:
        return rival or (doubts and bare) or _reverses(later, best, expected)
    if not expected.closed:
        asks = later.supposed and len(later.tokens) <= 4 and is_other_answer(later, expected)
        return doubts or rival or asks or _turns(later, new) or _is_rival(later, answer, expected)
    unsure = doubts or later.supposed or _turns(later, new) or (bare and bool(new))
    return (unsure and rival) or (doubts and bare) or _counts_on(later, answer, expected)


def _competes(later: Clause, own: Claim, best: Claim, expected: Expected) -> bool:
    """Whether another answer is put forward, and not just mentioned."""
    if expected.polar:
        return True
    if later.opener in REASONS or (expected.closed and _remarks(later, expected)):
        return False
    if not expected.numeric or own.force >= min(best.force, Force.OUTRIGHT):
        return True
    # A part of the whole is set apart somehow: "two white boats", "two boats at the back".
    return (
        expected.counts
        and (PLACES | DESCRIPTIONS).isdisjoint(later.tokens)
        and restates(later, expected)
    )


def _remarks(clause: Clause, expected: Expected) -> bool:
    """Whether it says something of a rival, and does not put it forward: "Two are sitting"."""
    tokens = clause.tokens
    about = len(tokens) > 2 and isinstance(tokens[0], Named) and tokens[1] in AUXILIARIES
    about = about or (expected.numeric and tokens[0] in ("at", "with"))
    plain = force(clause, expected) == Force.OUTRIGHT and clause.opener not in CONTRASTS
    return about and plain and not restates(clause, expected)


def _turns(later: Clause, new: Sequence[Token]) -> bool:
    """Whether the reply changes course, or adds to its answer."""
    if later.opener in ("although", "though") and later.tokens[0] in new:
        return AUXILIARIES.isdisjoint(later.tokens)  # "..., although the light is dim" does not.
    hesitates = not {"hmm", "actually"}.isdisjoint(later.tokens)
    return later.opener in CONTRASTS or hesitates or not ADDITIONS.isdisjoint(new)


def _reverses(later: Clause, best: Claim, expected: Expected) -> bool:
    """Whether what follows a yes or a no says the other: "Yes, the lights are off"."""
    new = new_words(later.tokens, expected)
    negated, yes = not NEGATIONS.isdisjoint(new), best.texts == expected.side(True)
    echoes = set(expected.topic) <= set(map(root, later.tokens))
    # "Yes, there are no cars or people" lists what is absent, which may not be the thing asked.
    denial = dropwhile(lambda token: token not in NEGATIONS, later.tokens)
    absent = set(map(root, takewhile(lambda token: token not in PLACES, denial)))
    listed = "or" in absent and absent & {"no", "any"} and absent.isdisjoint(expected.topic)
    hedges = HEDGES - {"or"} if listed and "there" not in expected.question else HEDGES
    if "wrong" in new or (yes and negated and not hedges.isdisjoint(new)):
        return True
    if later.opener in CONTRASTS:
        return echoes and negated == yes
    if not yes and not negated and echoes and later.tokens[0] == "there":
        return True
    opposed = len(new) == 1 and any((word, new[0]) in OPPOSITES for word in expected.question)
    # In the question's own order, the comparison would have been a yes.
    return yes and (opposed or (echoes and not new and "than" in later.tokens))


def _counts_on(later: Clause, answer: Clause, expected: Expected) -> bool:
    """Whether a count goes on to more. A smaller number may be a part of it."""
    if expected.numeric and not {"another", "more", "plus"}.isdisjoint(later.tokens):
        return True
    counted = max(_amounts(answer, expected), default=None)
    return (
        expected.counts
        and counted is not None
        and any(n > counted for n in _amounts(later, expected))
    )


def _amounts(clause: Clause, expected: Expected) -> Iterator[Decimal]:
    """The numbers in a clause, bar those that count something else."""
    for token, after in pairwise((*clause.tokens, "there")):
        match token:
            case Named(words=(Value(amount=Decimal() as amount, unit=""), *_)):
                if after in KNOWN or not new_words([after], expected):
                    yield amount


def _is_rival(clause: Clause, answer: Clause, expected: Expected) -> bool:
    if expected.closed or clause.opener in REASONS or clause.supposed or clause.refuses:
        return False
    # "This is a bathroom. There is a sink." gives evidence, and no second answer.
    if _points_out(clause) and not (_points_out(answer) or restates(clause, expected)):
        return False
    return is_other_answer(clause, expected) and HEDGES.isdisjoint(clause.tokens)


def _points_out(clause: Clause) -> bool:
    return not {"there", "see"}.isdisjoint(clause.tokens)


def is_other_answer(clause: Clause, expected: Expected) -> bool:
    """Whether a clause has the shape of an answer, though not of one that the row knows."""
    tokens = clause.tokens
    placing = not PLACES.isdisjoint(expected.words)
    new = [token for token in new_words(tokens, expected) if token != "and"]
    if not new or not NEGATIONS.isdisjoint(new) or any(isinstance(t, Named) for t in tokens):
        return False
    if all(isinstance(t, Value) for t in new) and not any(
        isinstance(t, Value) for t in expected.words
    ):
        return False
    start = tokens.index(new[0])
    if verb := next((at for at in range(start, len(tokens)) if tokens[at] in AUXILIARIES), None):
        fills = tokens[verb] in BE or restates(clause, expected)  # "Music has the lowest value"
        return fills and not new_words(tokens[verb:], expected)
    if tokens[start - 1 : start] in (("i",), ("we",)):
        return False
    if {"has", "have"} & set(tokens[:start]) - expected.given or "let" in tokens:
        return False
    if new[0] in ("next", "near", "beside"):
        return False
    if (tokens[0] in PLACES or new[0] in PLACES or tokens[0] == "with") and not placing:
        return False
    return not is_participle(new[0]) or any(str(w).endswith("ing") for w in expected.words)
