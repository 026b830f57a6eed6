"""The words that a clause may add to its answer without changing it."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from askance.scoring.expected import Expected, Named, Token, is_frame, root
from askance.scoring.restating import (
    changes_subject,
    is_participle,
    left_out,
    new_words,
    relations,
)
from askance.scoring.terms import Value, terms
from askance.scoring.vocabulary import (
    ADDITIONS,
    AUXILIARIES,
    BE,
    COLORS,
    DESCRIPTIONS,
    EXTREMES,
    HEDGES,
    KNOWN,
    NEGATIONS,
    PLACES,
    QUALIFIERS,
    SUBJECTS,
)

_SHIFTS = NEGATIONS | HEDGES | QUALIFIERS | ADDITIONS


def without_details(tokens: Sequence[Token], expected: Expected) -> Iterator[Sequence[Token]]:
    """The clause without what it adds after the answer: "... sitting on a bench"."""
    first = next((at for at, token in enumerate(tokens) if isinstance(token, Named)), None)
    if first is None and (not expected.polar or not NEGATIONS.isdisjoint(tokens)):
        return
    placed = any(word in PLACES for word, _, _ in relations(expected.question))
    for at in range((first or 0) + 1, len(tokens) - 1):
        kept, rest = tokens[:at], tokens[at:]
        rival = expected.closed and any(isinstance(token, Named) for token in rest)
        shifted = not ((_SHIFTS | AUXILIARIES) - {"up", "down"}).isdisjoint(rest)
        # The question's own place may not be exchanged for another.
        moved = placed and PLACES.intersection(rest) and set(expected.topic) - set(map(root, kept))
        # Nor may its action pass to another: "A bear is watching a cat climbing".
        actions = {root(token) for token in rest[1:] if is_participle(token)}
        moved = moved or actions.intersection(expected.topic).difference(map(root, kept))
        if _begins_detail(kept, rest, expected) and not (rival or shifted or moved):
            yield kept


def _begins_detail(kept: Sequence[Token], rest: Sequence[Token], expected: Expected) -> bool:
    match rest[0]:
        case "left" | "right" | "top" | "bottom" | "front":
            return False
        case "down" | "through" | "into" | "from":
            return not expected.numeric
        case "and":  # "A green coat and carrying a bag"
            done = _describes(kept, len(kept) - 2, expected) and is_participle(rest[1])
            return done and set(expected.topic).isdisjoint(map(root, rest))
        case "to" if "and" in rest:
            return False
        case "of":
            return kept[-1] == "side"
        case "with" if isinstance(rest[1], Value) or is_frame(rest[1]):
            return True
        case "with" | "to" | "that" | "for":  # Outside a sentence, "tea with milk" is one name.
            return len(rest) > 2 and not AUXILIARIES.isdisjoint(kept)
        case word if kept[-1] in BE and is_participle(word) and left_out(kept, expected):
            return False  # "A tram is passing" does not say what is crossing.
        case word:
            return word in PLACES or (is_participle(word) and root(word) not in expected.given)


def _describes(tokens: Sequence[Token], at: int, expected: Expected) -> bool:
    """Whether an answer stands there, just before the thing that was asked about."""
    thing = [root(token) for token in tokens[at + 1 : at + 2]]
    return isinstance(tokens[at], Named) and thing == expected.topic[-1:] and not expected.numeric


def _is_number(token: Token) -> bool:
    """One that a hyphen joined to a word is still spelled out."""
    read = terms(token) if isinstance(token, str) else [token]
    return any(isinstance(term, Value) for term in read)


def _is_modifier(tokens: Sequence[Token], at: int, expected: Expected) -> bool:
    """Whether a word only parts two of the question's: "crossing a *two-lane* road"."""
    start, stop = at - _is_number(tokens[at - 1]), at + 1 + _is_number(tokens[at])
    if expected.numeric or expected.literal or stop >= len(tokens):
        return False
    before, noun = tokens[start - 1], root(tokens[stop])
    governs = before in PLACES or is_participle(before)
    asked = (root(before), noun) in pairwise(map(root, expected.question))
    return governs and asked and noun in expected.topic and tokens[stop - 1] not in KNOWN


def in_passing(tokens: Sequence[Token], expected: Expected) -> frozenset[str] | None:
    """An answer in a sentence that has all of the question, and details of its own."""
    if expected.polar or changes_subject(tokens, expected):
        return None
    new, missing = new_words(tokens, expected), left_out(tokens, expected)
    if missing or not _SHIFTS.isdisjoint(new):
        return None
    named = [(at, token) for at, token in enumerate(tokens) if isinstance(token, Named)]
    counting = [one for at, one in named if _counts(tokens[at + 1 : at + 4], expected)]
    if expected.counts and len(counting) == 1:
        # "Two brown dogs and a cat", but not "two dogs here and one there"
        others = [tokens[at + 1 : at + 2] for at, one in named if one is not counting[0]]
        once = list(map(root, tokens)).count(expected.topic[0]) == 1
        apart = all(after and after[0] not in KNOWN | DESCRIPTIONS for after in others)
        whole = set(expected.topic) <= set(map(root, tokens)) or DESCRIPTIONS.issuperset(new)
        return counting[0].texts if once and apart and whole else None
    if len(named) != 1:
        return None
    [(at, one)] = named
    for shorter in (tokens, *without_details(tokens, expected)):
        if _only_details(shorter, at, expected):
            return one.texts
    return None


def _only_details(tokens: Sequence[Token], answer: int, expected: Expected) -> bool:
    """Whether each new word describes a thing, or is in a phrase that does: "the van *parked on
    the street* is blue". Any other, as in "the van's *door*", changes the subject."""
    # A color may be part of the name that was asked for: "It is a red panda".
    naming = COLORS & expected.words or not set(expected.topic) - expected.asked_for()
    adjectives = DESCRIPTIONS - COLORS if naming else DESCRIPTIONS
    if AUXILIARIES.isdisjoint(tokens) and not any(root(t) in expected.topic for t in tokens):
        adjectives = frozenset()
    in_phrase = False
    for at, token in enumerate(tokens):
        is_new = bool(new_words([token], expected))
        if at == 0 and token in SUBJECTS and answer > 1:  # But not "the sign on the van"
            is_new = tokens[1] in PLACES | {"of"} and not is_frame(tokens[2])
        elif token in SUBJECTS and at < answer and tokens[at - 1] in EXTREMES:
            is_new = False
        elif at == 0 and answer > 1 and tokens[1] in ("has", "had", "reported", "recorded"):
            is_new = is_new and not expected.topic
        elif at > answer:
            is_new = is_new and not _is_modifier(tokens, at, expected)
        elif token in ("wearing", "wears", "holding", "carrying") and at == answer - 1:
            is_new = is_new and not _describes(tokens, answer, expected)
        if at == answer and in_phrase and new_words(tokens[at - 1 : at], expected):
            return False
        if at == answer or token in AUXILIARIES:
            in_phrase = False
        elif token in ("in", "on", "at", "of", "with") or (is_new and is_participle(token)):
            # Only the subject takes such a phrase here, or a share: "45% of adults".
            subject = at < answer and BE.isdisjoint(tokens[:at])
            in_phrase = subject or (token == "of" and expected.numeric)
            if is_new and not in_phrase:
                return False
        elif is_new and (token in PLACES or token == "and" or isinstance(token, Value)):
            return False
        elif is_new and not in_phrase:
            describes = token in adjectives and not (expected.numeric and at > answer)
            if expected.literal or not describes:
                return False
    return True


def _counts(after: Sequence[Token], expected: Expected) -> bool:
    for token in after:
        if root(token) in expected.topic:
            return True
        if token in KNOWN or not isinstance(token, str):
            break
    return False
