"""A question as a program, if every word of it is accounted for."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import cache

from askance.english.colours import colour_named
from askance.english.words import FUNCTION_WORDS, NUMBERS, plural, singular, word_set
from askance.programs.phrases import ORDINALS
from askance.programs.picking import DIRECTIONS, FRAMES, WAYS
from askance.programs.skills import SKILLS
from askance.programs.skills.skill import SLOT, Form
from askance.programs.steps import (
    Among,
    Beside,
    Coloured,
    Find,
    InRow,
    Nearest,
    Program,
    Ranked,
    Related,
    Step,
    walk,
)

_FRAME = rf"(?:the|this|that) (?:{'|'.join(FRAMES)})\b(?! frame)"
_AT = "(?:to|on|at|in|towards?)"
_SIDE = r"(?:[- ]hand)?(?: (?:side|half|part))?"
# Questions and the skills' wordings both go through these, which leave one way to say each thing.
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r'[,:;"]', " "),
        (r"\s+", " "),
        (r"^ ?(?:please |(?:can|could) you tell me )?", ""),
        (r"\bwhat['’]s\b", "what is"),
        (r"\bcolour", "color"),
        (r"\b(side|half|towards? the left or (?:the )?right) of the frame\b", r"\1"),
        (rf"\b(side|half|part|(?:on|at) the (?:left|right|top|bottom)) of {_FRAME}", r"\1"),
        (rf"\b(?:in|within|looking at) {_FRAME}|\bfrom the viewer's (?:perspective|view)", ""),
        (rf"^does {_FRAME} (?:contain|show|have|include)\b", "is there"),
        (r"\b(?:visible|present|shown|pictured|located|positioned|placed|situated)\b", ""),
        (r"\b(?:in total|altogether|here|pairs? of|yes or no)\b", ""),
        (r"\s+", " "),
        (r"^ | $", ""),
        (r"^(?:are there|(?:can|do) you (?:see|spot|find))\b", "is there"),
        (r"^(how many .+?) (?:are|is|appear|can be seen|(?:can|do) you (?:see|count))\b", r"\1"),
        (r"^(how many .+?) there\b", r"\1"),
        (r"\bare\b", "is"),
        (r"\bwhich (?:one|object|thing|item|of these|of the following)\b", "which"),
        (r"\b(?:furthest|farthest|farther)\b", "further"),
        (r"\b(?:closest|nearest|nearer)\b", "closer"),
        (r"\b(?:largest|biggest|bigger)\b", "larger"),
        (r"\bsmallest\b", "smaller"),
        (r"\b(?:highest|topmost|higher)(?: up)?\b", "higher"),
        (r"\b(?:lowest|bottommost|lower)(?: down)?\b", "lower"),
        (r"\bupper(?= half| or)", "top"),
        (r"\blower(?= half)", "bottom"),
        (rf"\b{_AT} the (top|bottom)(?: half)?\b(?! row| of)", r"on-\1"),
        (rf"\b{_AT} the (left|right){_SIDE}\b", r"on-\1"),
        (rf"\b(?:on-)?(?:left|right) or (?:the |on-)?(?:left|right){_SIDE}", "left-or-right"),
        (rf"\bleft-or-right of {_FRAME}", "left-or-right"),
        (r"^does (.+?) (?:sit|stand|lie) left-or-right\b", r"is \1 left-or-right"),
        (r"\bon-(?:top|bottom) or (?:the |on-)?(?:top|bottom)(?: half)?", "top-or-bottom"),
        (r"\b(?:immediately|just) (?=on-|left of|right of|above|below|beneath|under)", "directly "),
        (r"\bdirectly (?:beneath|under(?:neath)?)\b", "directly below"),
        (r"\bbelow or above\b", "above or below"),
        (r"\bon-(left|right) of\b", r"\1 of"),
        (r"\b(?:further|more) (?:on-)?(left|right)\b", r"further \1"),
    )
]
_INSTRUCTION = re.compile(
    r"\W*(?:(?:please|just|only|briefly) )*"
    r"(?:(?:answer|reply|respond|give|use|say|output|be|keep)\b[^?]*|yes or no\W*)?"
)
_MOST_WORDS = 45
_NO_NAME = (FUNCTION_WORDS - {"can"}) | {*NUMBERS, *ORDINALS, *FRAMES}
_NO_NAME |= word_set(
    """left right leftmost rightmost further far closer close higher lower larger smaller middle
    center front color colors colored side same different kind kinds type types number thing
    things object objects item items something anything anyone someone anywhere nearby still now
    again really dark bright pale fewer several multiple times"""
)
_ANY = word_set("thing object item")
_NOUNS = word_set("building painting ceiling railing awning clothing dressing frosting butterfly")
_STATES = word_set("asleep awake alive alone open shut empty full lit broken hidden upright")
_LIGHTS = word_set("traffic street stop tail head brake ceiling wall night")
_NO_COLOUR = ("orange juice", "orange slice", "orange tree", "green bean", "green onion")
_ENDS = ("leftmost", "rightmost", "higher", "lower", "larger", "smaller")
_RANKS = dict(zip(_ENDS, WAYS, strict=True))
_RELATIONS = dict(zip(("left of", "right of", "above", "below"), DIRECTIONS, strict=False))
_ARTICLES = {"": ("the", "this", "that"), "an": ("a", "an", "any", "some", "the"), "s": ("the",)}

type Words = tuple[str, ...]
type Reading = tuple[Step, int]
"""A step, and the cost of the guesses behind it. The cheapest reading of a question wins."""


def parse(question: str, names: Collection[str] = ()) -> Program | None:
    """`names` are those of known things, and win over a guess at where a name ends."""
    text, *rest = re.split(r"[?.!\n]", question.strip().casefold(), maxsplit=1)
    if len(text.split()) > _MOST_WORDS or not _INSTRUCTION.fullmatch("".join(rest).strip()):
        return None
    known = {_plain(form.casefold()): name for name in names for form in (plural(name), name)}
    words = tuple(_plain(text).split())
    if re.search(r"closer to the (?:camera|viewer)\b", " ".join(words)):
        return None  # That is depth, which boxes do not show.
    found = list(_programs(words, _Reader(known)))
    for end in range(6, len(words)) if words[:1] == ("of",) else ():
        for pattern in ("of {a} and {b}", "of {a} {b} and {c}"):
            for slots, cost in _Reader(known).match(_pieces(pattern), words[:end]):
                among = Among(tuple(step for step in slots.values() if not isinstance(step, str)))
                found += [
                    (program, cost + more)
                    for program, more in _programs(_again(words[end:]), _Reader(known, among))
                    if among in walk(*program.things)
                ]
    return min(found, key=lambda reading: reading[1])[0] if found else None


def _plain(text: str) -> str:
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    return text


def _again(words: Words) -> Words:
    """For the rewrites that hold only at the start of a question."""
    return tuple(_plain(" ".join(words)).split())


@cache
def _pieces(pattern: str) -> tuple[str, ...]:
    """A regular expression, a slot's letter, its style, another expression, and so on."""
    return tuple((piece or "").strip() for piece in SLOT.split(pattern))


@cache
def _patterns() -> list[tuple[str, Form, tuple[str, ...]]]:
    return [
        (name, form, _pieces(pattern))
        for name, skill in SKILLS.items()
        for form in skill.forms
        for pattern in dict.fromkeys((*map(_pattern, form.wordings), *form.heard))
    ]


def _pattern(wording: str) -> str:
    text = wording.casefold().rstrip("?.").replace(":are}", ":s}")
    return _plain(re.sub(r":(?=\w+\})", "~", text)).replace("~", ":")


def _programs(words: Words, reader: "_Reader") -> Iterator[tuple[Program, int]]:
    for skill, form, pieces in _patterns():
        for slots, cost in reader.match(pieces, words):
            values = [slots[letter] for letter in sorted(slots)]
            things = tuple(value for value in values if not isinstance(value, str))
            colours = [value for value in values if isinstance(value, str)]
            yield Program(skill, things, " or ".join(colours) or form.way), cost


@dataclass
class _Reader:
    known: dict[str, str]
    among: Among | None = None
    read: dict[tuple[Words, bool, bool], Reading | None] = field(default_factory=dict)

    def match(
        self, pieces: tuple[str, ...], words: Words
    ) -> Iterator[tuple[dict[str, Step | str], int]]:
        if len(pieces) == 1:
            if re.fullmatch(pieces[0], " ".join(words)):
                yield {}, 0
            return
        for start in range(min(len(words), 10)):
            if not re.fullmatch(pieces[0], " ".join(words[:start])):
                continue
            for end in range(start + 1, len(words) + 1):
                if slot := self.slot(pieces[1], pieces[2], words[start:end]):
                    for slots, cost in self.match(pieces[3:], words[end:]):
                        yield {pieces[1]: slot[0], **slots}, slot[1] + cost

    def slot(self, letter: str, style: str, words: Words) -> tuple[Step | str, int] | None:
        if letter in "xy":
            colour = colour_named(" ".join(words))
            return (colour, 2 * len(words)) if colour else None  # "Light" may end a name.
        if style == "where":
            return self.phrase(("thing", *words), False)
        many = style == "s"
        if words[0] in _ARTICLES[style]:
            return self.phrase(words[1:], many)
        reading = self.phrase(words, many) if style else None
        return reading and (reading[0], reading[1] + (not many) * 3)

    def phrase(self, words: Words, many: bool, short: bool = False) -> Reading | None:
        if (key := (words, many, short)) not in self.read:
            readings = self._phrases(words, many, short) if words else ()
            self.read[key] = min(readings, key=lambda reading: reading[1], default=None)
        return self.read[key]

    def _phrases(self, words: Words, many: bool, short: bool) -> Iterator[Reading]:
        """A `short` phrase has no relation after its noun, which keeps anchors apart."""
        text = " ".join(words)
        if text in self.known:
            yield Find(self.known[text]), -2
        elif text == "one" and self.among:
            yield self.among, 0
        elif words[0] in _ANY and not (many or short):
            where = re.sub("^((that|which) is )?(directly )?", "", " ".join(words[1:]))
            for relation, way in _RELATIONS.items():
                if anchor := self._anchor(where, relation):
                    yield Beside(way, anchor[0]), anchor[1]
            return
        elif (colour := colour_named(words[0])) and words[1:] and singular(text) not in _NO_COLOUR:
            if inner := self.phrase(words[1:], many, True):
                yield Coloured(inner[0], colour), inner[1]
        elif _is_name(words) and (not many or plural(text) == text):
            yield Find(singular(text)), len(words) - 1
        nth = ORDINALS.index(words[0]) + 1 if words[0] in ORDINALS else 0
        rest = words[bool(nth) :]
        if rest and rest[0] in _RANKS and (inner := self.phrase(rest[1:], many, short)):
            yield Ranked(inner[0], _RANKS[rest[0]], nth or 1), inner[1]
        for way in DIRECTIONS if nth else ():
            for at in range(1, len(rest)):
                counted = rest[at : at + 3] == ("from", "the", way) and rest[at - 1] != "row"
                if counted and (inner := self.phrase(rest[:at] + rest[at + 3 :], many, short)):
                    yield Ranked(inner[0], way, nth), inner[1]
        last = colour_named(words[-1]) if many else None  # "How many cars are red?"
        if last and (inner := self.phrase(words[:-1], many, True)):
            yield Coloured(inner[0], last), inner[1]
        for at in () if short or nth or words[0] in _RANKS else range(1, len(words)):
            if head := self.phrase(words[:at], many):
                for step, cost in self._after(head[0], " ".join(words[at:])):
                    yield step, head[1] + cost

    def _after(self, of: Step, text: str) -> Iterator[Reading]:
        bare = re.sub("^(?:that|which) is ", "", text)
        cost = int(bare == text)
        for relation, way in _RELATIONS.items():
            if bare == f"on-{way}":
                yield Ranked(of, way) if isinstance(of, Among) else Related(of, way), cost
            elif bare == f"further {way}":
                yield Ranked(of, way), cost
            elif anchor := self._anchor(bare, relation):
                yield Related(of, way, anchor[0]), cost + anchor[1]
        if anchor := self._anchor(bare, "closer to"):
            yield Nearest(of, anchor[0]), cost + anchor[1]
        row = re.fullmatch(r"[io]n the (?:(\w+) row from the )?(top|bottom)(?(1)| row)", bare)
        if row and (ordinal := row[1] or "first") in ORDINALS:
            nth = ORDINALS.index(ordinal) + 1
            yield InRow(of, nth if row[2] == "top" else -nth), cost

    def _anchor(self, text: str, relation: str) -> Reading | None:
        before, found, rest = text.partition(f"{relation} the ")
        return self.phrase(tuple(rest.split()), False, True) if found and not before else None


def _is_name(words: Words) -> bool:
    if len(words) > 3 or any(w in _NO_NAME or not w.replace("-", "").isalpha() for w in words):
        return False
    if any(re.match("on-|left-|top-or", word) for word in words):
        return False
    if words[1:] and words[-1] == "light" and words[-2] not in _LIGHTS:
        return False  # "Is the bear light brown?"
    if any(singular(word) != word != "sports" for word in words[:-1]):
        return False  # "How many people wear hats?"
    # After the noun, a participle, an adverb or a colour says something more about it.
    return not any(
        (re.search("[aeiouy].*(?:ing|[^e]ed|[^l]ly)$", word) and word not in _NOUNS)
        or colour_named(word)
        or word in _STATES
        for word in words[1:]
    )
