"""How a clause repeats the question, and whether it is then still about the same thing."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile

from askance.scoring.clauses import Clause
from askance.scoring.expected import Expected, Named, Token, is_frame, root
from askance.scoring.terms import Value
from askance.scoring.vocabulary import (
    AUXILIARIES,
    BE,
    GENDERS,
    LINKS,
    PLACES,
    SPECIFIC,
)

_LIKENESSES = {(noun, "of") for noun in ("picture", "photo", "photograph", "image")}
_LOOSE = ("in", "on", "at")


def new_words(tokens: Sequence[Token], expected: Expected) -> list[Token]:
    return [
        token
        for token in tokens
        if not (isinstance(token, Named) or is_frame(token) or root(token) in expected.given)
    ]


def restates(clause: Clause, expected: Expected) -> bool:
    asked = {*expected.topic, *SPECIFIC.intersection(expected.question)} - {"color", "name"}
    return any(root(token) in asked for token in clause.tokens)


def left_out(tokens: Sequence[Token], expected: Expected) -> set[Token]:
    """The question's words that the clause neither repeats nor stands in for."""
    missing = set(expected.topic) - set(map(root, tokens))
    if not expected.counts:
        missing -= expected.asked_for()
    if tokens[0] in ("he", "she", "it", "they", "this", "person", "people"):
        missing -= set(expected.topic[:1])
    return missing & expected.head() if PLACES.isdisjoint(tokens) else missing


def with_agent(tokens: Sequence[Token], expected: Expected) -> Sequence[Token]:
    """A passive in the question's terms: "covered with" is "covered by", and "written by" names
    the author."""
    match tokens:
        case [*start, noun, be, str(verb), "with", Named() as agent] if be in BE:
            asked = (root(verb), root(noun)) in pairwise(map(root, expected.question))
            if asked and verb.endswith("ed"):
                return (*start, noun, be, verb, "by", agent)
        case [*work, be, "written" | "authored", "by", Named() as agent] if be in BE:
            restated = ("author", "of", *work, be, agent)
            if "author" in expected.topic and set(expected.topic) <= set(map(root, restated)):
                return restated
    return tokens


def is_participle(token: Token) -> bool:
    return isinstance(token, str) and len(token) > 5 and token.endswith(("ing", "ed"))


def changes_subject(tokens: Sequence[Token], expected: Expected) -> bool:
    roots = [root(token) for token in tokens]
    # "The desk is red", where the cup on it was asked about
    lasts = (token.words[-1] if isinstance(token, Named) else token for token in tokens)
    subject = map(root, takewhile(lambda token: token not in PLACES | LINKS, lasts))
    quotes = not {"says", "reads"}.isdisjoint(tokens)
    if (
        set(expected.topic).intersection(subject)
        and expected.head().isdisjoint(roots)
        and not quotes
    ):
        return True
    # "He" cannot stand for the woman.
    pronouns = {one for one, nouns in GENDERS.items() if not nouns.isdisjoint(expected.topic[:1])}
    if pronouns and tokens[0] in GENDERS.keys() - pronouns:
        return True
    # "It is a picture of a dog" is a dog, and "she holds a picture of a dog" is none.
    for at, pair in enumerate(pairwise(tokens)):
        if pair in _LIKENESSES and not set(expected.topic).isdisjoint(roots[:at]):
            return True
    # "To whom was it sent?" "By Ann."
    roles = {"to", "by", "from"}
    said = {word for word, after in pairwise(tokens) if word in roles and isinstance(after, Named)}
    if "whom" in expected.question or "who" in expected.question:
        asked = roles.intersection(expected.question)
        if said and said.isdisjoint(asked) and (asked or said != {"by"}):
            return True
    return _displaces(tokens, expected) or is_turned(tokens, expected)


def _displaces(tokens: Sequence[Token], expected: Expected) -> bool:
    """Whether it speaks of "the total" where the tax was asked, or "sitting" for "standing"."""
    asked = SPECIFIC.intersection(expected.question) - {"total", "color", "name"}
    own = {token for token in tokens if token in SPECIFIC and root(token) not in expected.given}
    own |= {"total"}.intersection(tokens).difference(expected.question)
    if expected.counts or "much" in expected.question:
        own -= {"total"}
    return bool(own and (left_out(tokens, expected) or asked.difference(tokens)))


def relations(tokens: Sequence[Token]) -> Iterator[tuple[Token, Token, int]]:
    """Each word of place or action, what it governs, and where it stands."""
    for at, token in enumerate(tokens):
        word = token.words[-1] if isinstance(token, Named) else token
        if word in PLACES or word == "to" or (is_participle(word) and not is_frame(word)):
            rest = (t for t in tokens[at + 1 :] if t not in PLACES | LINKS | {"or", "side"})
            if (target := next(rest, None)) and not is_frame(target):
                yield word, root(target), at


def is_turned(tokens: Sequence[Token], expected: Expected) -> bool:
    """Whether the question's words come back in another relation."""
    asked = {(word, target) for word, target, _ in relations(expected.question)}
    said = list(relations(tokens))
    for word, target, at in said:
        before = set(map(root, tokens[:at]))
        if isinstance(target, Named):
            # "What is left of the dog?" "The dog is left of the cat."
            swapped = any((word, one) in asked for one in before) and tokens[at + 1] != "by"
            if swapped and (word not in _LOOSE or before & AUXILIARIES):
                return True
        elif target in expected.topic and (word, target) not in asked:
            # "What is on the desk?" "A cat is under the desk."
            places = {w for w, t in asked if t == target and w in PLACES}
            moved = word in PLACES and places and places.isdisjoint(w for w, _, _ in said)
            if moved and not isinstance(tokens[at], Named) and not isinstance(target, Value):
                return True
            # "Is the cat left or right of the dog?" "The dog is left of the cat."
            later = expected.topic[expected.topic.index(target) + 1 :]
            if word not in _LOOSE and before.intersection(later):
                return True
            # "What is the cat on?" "The mat is on the cat."
            if expected.question[-1] == word and isinstance(tokens[0], Named):
                return True
    return False
