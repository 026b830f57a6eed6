"""What a question asks, in terms that can be probed.

A question is of a closed kind only if every one of its words is accounted for. One with any
further condition is free-form, and takes the general checks.
"""

import re
from dataclasses import dataclass, replace
from typing import Literal

from askance.questions.phrases import ABSTRACT, DEFINITE, Phrase, noun_phrases, things_in, tokens
from askance.questions.words import singular, word_set

AXES = {
    "side": ("left leftmost left-hand", "right rightmost right-hand"),
    "height": ("above higher top upper", "below lower bottom"),
    "nearer": ("closer nearer closest nearest", "farther further farthest furthest"),
    "larger": ("smaller smallest", "larger bigger largest biggest"),
}
"""The words for each end of an axis. A score along it is positive toward the second."""
_FILLER = word_set(
    """the this that a an any in on at of to is are there here it does do can could you we i be
    image picture photo photograph scene frame shot snapshot view visible shown seen see pictured
    appear appears located positioned placed situated found somewhere anywhere from as viewer
    's perspective point s please tell me , ? . : - '"""
)
_PRESENCE = word_set(
    """contain contains show shows include includes have has feature features depict depicts spot
    find present exist exists some both and least one whether if"""
)
_COUNT = word_set(
    """how many what number count total altogether all contain contains show shows have has
    include includes present give state"""
)
_PLACE = word_set(
    """which what where side half part hand or more further farther than one object thing relative
    compared with respect toward towards sit sits lie lies stand stands up down camera us look
    looks and between"""
)
_INSTRUCTION = re.compile(r"(?is)(?<=[?.])\s+(?:please )?(?:answer|reply|respond|give|use)\b.*")
_LINKED = re.compile(r"(?i)(?:of|between) (the .+) and (the .+), (what colou?r is) the one (.+)\?")
_HALF = re.compile(r"(?i)in the (left|right|top|bottom) half of the (?:picture|image|photo)")
_NAME = r"([a-z-]+(?: [a-z-]+)?)"
_MORE = re.compile(
    rf"(?:are there|does the \w+ show) more {_NAME} (or|than) (?:more )?{_NAME}"
    r"(?: in the (?:picture|image|photo))?\?"
)
_FREE_KINDS = {
    "written": r"\b(written|says?|reads?|text|title|word|letters?|brand|label|name|number)\b",
    "attribute": r"\b(colou?rs?|made of|material|shape|pattern|kind of|type of)\b",
    "held or worn": r"\b(hold|holding|carrying|wear|wearing|worn)\b",
    "activity": r"\b(doing|playing|riding|eating|activity|sport|happening)\b",
    "place": r"^where\b|\b(on|in|under|behind|next to|beside|near)( the \w+( \w+)?)?\?",
}
CLOSED = (
    "presence",
    "region",
    "count",
    "more",
    "side",
    "order",
    "height",
    "nearer",
    "larger",
    "linked",
)


@dataclass(frozen=True)
class Reading:
    kind: str
    things: tuple[str, ...]
    """What it is about. In the singular for closed kinds."""
    form: Literal["yes-no", "thing", "end", "number", "open"]
    """What its answer is: `thing` is one of `things`, and `end` one of `ends`."""
    ends: tuple[str, ...] = ()
    """The words of an axis that it uses; for `region`, the half that it asks about."""
    assumed: tuple[Phrase, ...] = ()
    """The things that it takes for granted."""
    inner: "Reading | None" = None
    """For `linked`, the comparison that picks out the thing asked about."""

    @property
    def axis(self) -> str:
        return "side" if self.kind == "order" else self.kind

    @property
    def options(self) -> tuple[str, ...]:
        """The possible answers, if they are few."""
        return {"yes-no": ("yes", "no"), "end": self.ends, "thing": self.things}.get(self.form, ())

    def answer_at(self, score: float) -> str:
        """The answer when the first thing is that far along the axis."""
        return self.options[0 if self.sign(self.ends[0]) * score > 0 else 1]

    def sign(self, end: str) -> int:
        return 1 if end in AXES[self.axis][1].split() else -1


def bare_question(question: str) -> str:
    """Without an instruction on how to answer."""
    return _INSTRUCTION.sub("", question.strip())


def flipped(text: str) -> str:
    """What the text becomes in a mirror."""
    other = {"left": "right", "right": "left", "Left": "Right", "Right": "Left"}
    return re.sub(r"\b([Ll]eft|[Rr]ight)(?=\b|most\b)", lambda match: other[match[0]], text)


def read(question: str, closed: bool = True) -> Reading:
    """`closed` is off for charts and pages, whose "things" no probe for objects can find."""
    question = bare_question(question)
    if not closed:
        return _free(question)
    if linked := _LINKED.fullmatch(question):
        inner = _closed(f"Which is {linked[4]}, {linked[1]} or {linked[2]}?")
        if inner and inner.form == "thing":
            return Reading("linked", inner.things, "open", assumed=inner.assumed, inner=inner)
    return _closed(question) or _free(question)


def _closed(question: str) -> Reading | None:
    if more := _MORE.fullmatch(question.casefold()):
        return Reading(
            "more", (singular(more[1]), singular(more[3])), "thing" if more[2] == "or" else "yes-no"
        )
    if half := _HALF.search(question):
        anywhere = _closed(_HALF.sub("in the picture", question).removeprefix("in the picture, "))
        if anywhere and anywhere.kind == "presence":
            return replace(anywhere, kind="region", ends=(half[1].lower(),))
    parts = tokens(question)
    bare_after = word_set("of there are is see contain show include spot count")
    phrases = [p for p in noun_phrases(question, bare_after) if p.head not in ABSTRACT]
    phrases = [p for p in phrases if p.name not in _FILLER | _PRESENCE | _COUNT | _PLACE]
    phrases = [p for p in phrases if not any(p.name in " ".join(e).split() for e in AXES.values())]
    taken = {
        at for phrase in phrases for at in range(phrase.start + bool(phrase.opener), phrase.stop)
    }
    left = [part for at, part in enumerate(parts) if at not in taken]
    rest = set(left) - _FILLER
    things = tuple(singular(phrase.name) for phrase in phrases)
    if len(set(things)) != len(things) or len(things) not in (1, 2):
        return None
    # Between two things, "on" and "in" are a relation, not filler.
    related = len(things) == 2 and parts[phrases[1].start - 1] in word_set("in on at")

    if len(things) == 1 and rest <= _COUNT and rest & {"many", "number", "count"}:
        if "number" in rest and parts[phrases[0].start - 1] != "of":
            return None  # "What number is on the bus?"
        return Reading("count", things, "number")
    asks_whether = parts[0] in word_set("is are does do can could")
    if asks_whether and not any(p.opener in DEFINITE for p in phrases):
        says_seen = rest or set(left) & word_set("there see seen visible shown pictured appear in")
        if rest <= _PRESENCE and says_seen and (len(things) == 1 or "and" in rest) and not related:
            return Reading("presence", things, "yes-no")
    if len(things) == 2 and "which" in rest and not any(p.opener in DEFINITE for p in phrases):
        if rest <= _PRESENCE | {"which", "or", "these"} and "or" in rest:
            return Reading("presence", things, "thing")
        return None
    reading = None if related else _on_axis(left, rest, things, tuple(phrases))
    if reading is None or len(things) == 1 or reading.form == "thing":
        return reading
    # The landmark is the one after a preposition, and may come first: "Relative to B, is A ...".
    first, second = (parts[p.start - 1] in word_set("of to than with above below") for p in phrases)
    return replace(reading, things=things[::-1] if first else things) if first != second else None


def _on_axis(
    left: list[str], rest: set[str], things: tuple[str, ...], phrases: tuple[Phrase, ...]
) -> Reading | None:
    for axis, (low, high) in AXES.items():
        vocabulary = f"{low} {high}".split()
        ends = tuple(dict.fromkeys(word for word in left if word in vocabulary))
        if axis == "side" and not ends and {"side"} <= rest and rest & {"which", "what"}:
            ends = ("left", "right")
        if not ends or not rest <= _PLACE | set(vocabulary):
            continue
        if axis == "side" and rest & word_set("look looks up down"):
            return None  # Which way it faces.
        if re.search(r"(?<!viewer) 's ", " ".join(["", *left, ""])):
            return None  # "The man's left" is not the viewer's.
        if len(things) == 2 and rest & {"top", "bottom"} and "or" not in rest:
            return None  # "On top of" is contact, not height.
        if axis in ("nearer", "larger") and len(things) < 2:
            return None
        if axis == "nearer" and not set(left) & word_set("camera viewer us"):
            return None
        kind = "order" if axis == "side" and len(things) == 2 else axis
        if len(ends) == 2 and (ends[0] in low.split()) != (ends[1] in low.split()):
            return Reading(kind, things, "end", ends, phrases)
        if len(ends) == 1 and len(things) == 2 and "or" in rest:
            return Reading(kind, things, "thing", ends, phrases)
        if len(ends) == 1 and not rest & word_set("or which what where"):
            asks = set(left) & word_set("is are does do")
            return Reading(kind, things, "yes-no", ends, phrases) if asks else None
    return None


def _free(question: str) -> Reading:
    text, phrases = question.casefold(), things_in(question)
    things = tuple(dict.fromkeys(phrase.name for phrase in phrases))
    assumed = tuple(phrase for phrase in phrases if phrase.opener in DEFINITE)
    kind = next((kind for kind, cue in _FREE_KINDS.items() if re.search(cue, text)), "other")
    if re.match(r"(is|are|does|do|did|can|has|have|was|were)\b", text) and " or " not in text:
        return Reading("yes or no", things, "yes-no", assumed=assumed)
    if text.startswith("how many"):
        return Reading("count where", things, "number", assumed=assumed)
    return Reading(kind, things, "open", assumed=assumed)
