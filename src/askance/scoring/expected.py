"""What a row leads one to expect: the answers that could be named, and the question's words."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import dropwhile, pairwise, permutations, takewhile
from string import ascii_lowercase

from askance.scoring.markup import plain
from askance.scoring.terms import EXACT_TIME, PUNCTUATION, Term, Value, singular, terms
from askance.scoring.vocabulary import (
    ALIKE,
    ASKING,
    AUXILIARIES,
    BE,
    CURRENCIES,
    DESCRIPTIONS,
    FRAME,
    IMPLIED,
    KNOWN,
    LINKS,
    NO,
    PLACES,
    SCALES,
    UNITS,
    YES,
)

_INSTRUCTION = re.compile(r"(?is)(?<=[?.])\s+(?:please )?(?:answer|reply|respond|give|use)\b.*")
_LITERAL = re.compile(
    r"(?i)\b(who|name|surname|says?|written|words?|title|brand|company|version|section)\b"
)
_ORDERED = re.compile(r"(?i)\b(order|sequence|rank\w*|first|respectively|then|from \w+ to)\b")
_ENDING = re.compile(r"(?<=\w{3})(?:(?:(?<=([bdgmnprt]))\1)?(?:ing|ed)|e|s)$")
"""With the consonant that it doubles, as in "topped"."""
_SHARES = {"share", "rate", "proportion", "margin"}
_MOST_ITEMS = 4


@dataclass(frozen=True)
class Named:
    """A stretch of a reply that names a possible answer."""

    texts: frozenset[str]
    """The row's own texts that it equals. Votes may spell one answer in several ways."""
    words: tuple[Term, ...]


type Token = Term | Named


def root(term: Token) -> Token:
    """Enough of a word to know it again where a reply restates the question."""
    if not isinstance(term, str) or (term in KNOWN and not term.endswith("ed")):
        return term
    word = singular(ALIKE.get(term) or ALIKE.get(singular(term), term))
    # "Leaves" may come from "leaf" or from "leave".
    return re.sub("f$", "v", _ENDING.sub("", word))


def is_frame(term: Token) -> bool:
    return term in FRAME or (
        isinstance(term, str) and term[3:] != "" and term.removesuffix("s") in FRAME
    )


def polarity(text: str) -> bool | None:
    """True for "yes" and False for "no", however they are spelled."""
    word = text.casefold().strip(" .!")
    return {"yes": True, "true": True, "no": False, "false": False}.get(word)


class Expected:
    """`answers` has the row's answer first, which sets the kind: yes or no, a number, or open."""

    def __init__(self, question: str, answers: Sequence[str], choices: Sequence[str] = ()) -> None:
        question = _INSTRUCTION.sub("", question)
        self.literal = bool(_LITERAL.search(question))
        self._ordered = self.literal or bool(choices) or bool(_ORDERED.search(question))
        asked = terms(question, self.literal)
        scale = re.search(r"\bin (thousand|million|billion)", question.casefold())
        self._scale = SCALES[scale[1]] if scale else 1
        self.question = [term for term in asked if term not in PUNCTUATION]
        self.choices = choices
        self.texts = list(dict.fromkeys(choices or answers))
        self.polar = all(polarity(text) is not None for text in choices or answers[:1])
        if choices and not self.polar:
            self.polar = {True, False} <= set(map(polarity, choices))
        self.given = {root(term) for term in self.question} - {"or", "not", "no"}
        if not {"total", "amount", "sum", "many", "much", "number"}.isdisjoint(self.question):
            self.given |= {"total"} | ({"due"} if "number" not in self.question else set())
        self.given |= {root(word) for cue in IMPLIED if cue in asked for word in IMPLIED[cue]}
        if self.question[-1:] == ["with"] and "who" not in asked:
            self.given |= {root("using"), root("uses")}
        self.topic = [
            root(term)
            for term in self.question
            if not (is_frame(term) or term in ASKING or term == "total")
            and (term not in UNITS or "many" in self.question)
        ]
        """The question's words that say what it is about."""
        self._phrases = [
            (self._key(phrase), phrase, text)
            for text in self.texts
            if not (self.polar and polarity(text) is not None)
            for phrase in self._wordings(text)
        ]
        own = [phrase for _, phrase, text in self._phrases if text == self.texts[0]]
        self.words = {term for _, phrase, _ in self._phrases for term in phrase}
        self.numeric = not choices and any(len(p) == 1 and isinstance(p[0], Value) for p in own)
        self.counts = self.numeric and "many" in self.question
        self._offered_roots: dict[Token, frozenset[str]] = {}
        offered = [] if choices or self.polar else list(self._offered(asked))
        if set(map(root, offered)).isdisjoint(map(root, self.words)):
            offered = []
        for term in offered:
            self._add_alternative(term)
        self.closed = bool(choices or offered) or self.polar or self.numeric
        """Whether every rival answer can be told from other words."""
        self._echoes = set() if "or" in asked else set(pairwise(map(root, self.question)))

    def _add_alternative(self, term: Term) -> None:
        """One that the question offers is a rival answer, and no part of its topic."""
        same = frozenset(text for _, p, text in self._phrases if [*map(root, p)] == [root(term)])
        if root(term) not in map(root, self.words):
            same = frozenset([f"or {term}"])
            self._phrases.append((self._key([term]), (term,), f"or {term}"))
        self._offered_roots[root(term)] = same
        self.topic = [word for word in self.topic if word not in (root(term), "or")]

    def head(self) -> set[Token]:
        """What is asked about, apart from what only locates it: not the desk of "the cup on the
        desk". In "the sales of bikes", either word stands for the figure."""
        ends = PLACES | {"of", "with", "that"}
        if self.numeric and not self.counts:
            ends -= {"of", "in"}
        words = dropwhile(lambda term: root(term) not in self.topic or term in ends, self.question)
        return set(map(root, takewhile(lambda term: term not in ends, words))) & set(self.topic)

    def side(self, truth: bool) -> frozenset[str]:
        """What a yes, or a no, names."""
        own = frozenset(text for text in self.texts if polarity(text) is truth)
        return own or frozenset(["yes" if truth else "no"])

    def _offered(self, asked: Sequence[Term]) -> Iterator[Term]:
        """A word of each alternative in "Is it red, green or blue?"."""
        if "or" not in asked[1:-1]:
            return
        at = asked.index("or", 1)
        commas = [index for index in range(1, at) if asked[index] in (",", ":")]
        for end in (*commas[asked[0] in ASKING :], at):
            shared = end > 1 and asked[end - 1] in asked[at:]  # "A red car or a blue car"
            if asked[end - 1 - shared] not in PUNCTUATION:
                yield asked[end - 1 - shared]
        after = [term for term in asked[at + 1 :] if term not in PUNCTUATION]
        yield from [term for term in after if term not in LINKS][:1] or after[:1]

    def _wordings(self, text: str) -> set[tuple[Term, ...]]:
        whole = terms(plain(text), self.literal)
        words = [term for term in whole if term not in PUNCTUATION]
        found = [words]
        # An answer may itself restate the question: "The dogs are gray", "Two dogs".
        verb = next((at for at, term in enumerate(words) if term in BE), 0)
        lead = [root(term) for term in words[:verb]]
        # Options may differ in just that part: "The cat is larger", "The dog is larger".
        needed = self.choices and any(term in self.topic for term in lead)
        if lead and not needed and all(is_frame(term) or term in self.given for term in lead):
            found.append(words := words[verb + 1 :])
        if not self.choices:
            if words[1:] and root(words[-1]) in self.asked_for():
                found.append(words[:-1])
            match words:
                case [Value(amount=Decimal() as amount) as value] if self._scale > 1:
                    small = abs(amount) < self._scale
                    other = amount * self._scale if small else amount / self._scale
                    found.append([replace(value, amount=other.normalize())])
        if "and" in whole or "," in whole:
            items: list[list[Term]] = [[]]
            for term in whole:
                if term in ("and", ","):
                    items.append([])
                elif term not in PUNCTUATION:
                    items[-1].append(term)
            items = [item for item in items if item]
            numbers = "and" not in whole and any(isinstance(term, Value) for term in whole)
            # In "black and white dog" the last word belongs to both.
            shared = len(items) > 1 and len(items[0]) == 1 < len(items[-1]) and items[0][0] in KNOWN
            free = not (self._ordered or numbers or shared) and len(items) <= _MOST_ITEMS
            for order in permutations(items) if free and items else [tuple(items)] * bool(items):
                start = [term for item in order[:-1] for term in item]
                found += [[*start, *order[-1]], [*start, "and", *order[-1]]]
        return {tuple(phrase) for phrase in found if phrase}

    def asked_for(self) -> set[Token]:
        """The X of "how many X", "which X" and "what kind of X"."""
        cues = ("many", "which", "what")
        words = [term for term in self.question if term not in ("kind", "type", "of")]
        return {root(b) for a, b in pairwise(words) if a in cues and b not in AUXILIARIES}

    def _key(self, phrase: Sequence[Term]) -> str:
        """Without spaces, so that a hot dog is a hotdog. Units are compared apart."""
        return "".join(
            f"\0{term.amount}\0"
            if isinstance(term, Value)
            else term
            if self.literal
            else singular(term)
            for term in phrase
        )

    def _same_units(self, said: Sequence[Term], phrase: Sequence[Term]) -> bool:
        ours, theirs = ([t.unit for t in some if isinstance(t, Value)] for some in (said, phrase))
        return all(a == b or self._may_differ(a, b) for a, b in zip(ours, theirs, strict=False))

    def _may_differ(self, said: str, expected: str) -> bool:
        """A unit can be left out on one side, where that leaves no doubt."""
        if said and expected:
            return False
        asked = {UNITS[term] for term in self.question if term in UNITS and isinstance(term, str)}
        if _SHARES & set(self.question):
            asked.add("%")
        if (unit := said or expected) in asked:
            return True
        if asked - {"yr", "month", "week", "day"} or "many" in self.question:
            return False
        return unit in CURRENCIES or (unit == said and unit not in ("%", "¢")) or said == EXACT_TIME

    def mark(self, said: Sequence[Term]) -> list[Token]:
        """The terms, with each stretch that names a possible answer joined into one."""
        marked: list[Token] = []
        at = 0
        while at < len(said):
            stop, texts = self._longest(said, at)
            after = said[stop] if stop < len(said) else "."
            words = tuple(term for term in said[at:stop] if term not in PUNCTUATION)
            # "The orange cat" repeats the question, and "on the desk" is not the "on" of a switch.
            if texts and after not in PUNCTUATION and len(words) == 1:
                echo = after not in KNOWN and (root(words[0]), root(after)) in self._echoes
                adverb = words[0] == "right" and after in PLACES and said[at - 1 : at] != ["on"]
                adverb = adverb or (words[0], after) == ("up", "to")
                # "Above or below the shelf?" "Above the shelf."
                offered = root(words[0]) in self._offered_roots and root(after) in self.given
                link = words[0] in LINKS | AUXILIARIES and after not in KNOWN - FRAME
                if echo or adverb or (link and not offered):
                    texts = frozenset()
            if not texts or (self.choices and stop == at + 1 and self._letter(said[at])):
                stop, words, texts = (
                    at + 1,
                    (said[at],),
                    self._single(said[at], said[at + 1 : at + 2]),
                )
            marked.append(Named(texts, words) if texts else said[at])
            at = stop
        return marked

    def _longest(self, said: Sequence[Term], start: int) -> tuple[int, frozenset[str]]:
        best = start + 1, frozenset[str]()
        words: list[Term] = []
        key, phrases = "", self._phrases
        for at in range(start, len(said)):
            if said[at] in PUNCTUATION:
                if not words:
                    break
                continue
            described = said[at] in DESCRIPTIONS and said[at] not in self.words
            if described and PLACES.intersection(words[-1:]) and not (self.literal or self.choices):
                continue  # "On the wooden desk" is on the desk.
            words.append(said[at])
            key += self._key(words[-1:])
            if not (phrases := [entry for entry in phrases if entry[0].startswith(key)]):
                break
            found = [(p, text) for k, p, text in phrases if k == key and self._same_units(words, p)]
            if self.choices:  # Options may differ by no more than a plural or a unit.
                found = [(p, text) for p, text in found if p == tuple(words)] or found
            if found:
                best = at + 1, frozenset(text for _, text in found)
        return best

    def _letter(self, term: Term) -> str | None:
        return dict[Term, str](zip(ascii_lowercase, self.choices, strict=False)).get(term)

    def _single(self, term: Term, after: Sequence[Term]) -> frozenset[str]:
        """An option's letter, a yes or a no, or a number that is not the row's."""
        alone = not after or after[0] in PUNCTUATION or after[0] in ("or", "and", "/", "because")
        if (choice := self._letter(term)) and (term != "i" or alone):
            return frozenset([choice])
        if self.polar and term in YES | NO and (alone or term == "yes"):
            return self.side(term in YES)
        if isinstance(term, str) and term.endswith(("ed", "ing")):  # "Rise or fall?" "Falling."
            return self._offered_roots.get(root(term), frozenset())
        if self.numeric and isinstance(term, Value) and term not in self.given:
            return frozenset([repr(term)])
        return frozenset()
