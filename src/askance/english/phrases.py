"""Noun phrases, found from English's closed word classes, for the image to confirm or refute."""

import re
from dataclasses import dataclass

from askance.english.colours import COLOURS
from askance.english.words import FUNCTION_WORDS, NUMBERS, singular, word_set

DEFINITE = word_set("the this that these those his her its their 's")
_OPENERS = DEFINITE | word_set("a an any some many several few both") | set(NUMBERS[2:])
_NOUNS_LIKE_VERBS = word_set(
    """building ceiling painting railing clothing awning drawing icing frosting topping dressing
    pudding dumpling earring string swing spring wing ring king thing crossing heading rating
    bed shed sled seed speed"""
)
_ENDERS = word_set(
    """left right front top bottom side half next close closer closest far farther further farthest
    furthest higher lower larger bigger smaller taller shorter visible present shown seen made
    written worn held open empty full say says show shows read reads appear appears look looks
    sit sits stand stands lie lies hold holds wear wears contain contains include includes exist
    exists belong belongs seem seems see somewhere anywhere relative compared altogether now"""
)
PICTURE = word_set("image picture photo photograph scene frame shot view snapshot")
ABSTRACT = PICTURE | word_set(
    """background foreground left right top bottom side half middle center centre front back edge
    corner part area color colour kind type sort number amount count total shape size name time
    group pair set piece lot variety couple row bunch stack object item thing something purpose
    position location direction material pattern one same other viewer perspective day
    weather activity action setting detail surface game event pose jump motion reflection
    word"""
)
"""Words that name nothing to look for."""
STUFF = word_set(
    """sky ground floor wall ceiling grass water snow sand dirt road street sidewalk pavement
    field ocean sea beach land air light sunlight shadow cloud foliage vegetation greenery food
    meat rice cheese bread sauce hair skin clothing furniture equipment luggage text writing wood
    metal glass paper plastic concrete gravel hay room kitchen bathroom bedroom city park forest
    mountain hill lawn hand arm leg foot head face mouth nose neck smile
    landscape court traffic trash bedding
    sunglass scissor pant jean short glassware wine
    ice soil mud wool fabric cloth
    flooring wallpaper chocolate cream fruit lettuce broccoli pasta smoke"""
)
"""Stuff, settings and parts of the body, which have no one place."""
_ALSO_THINGS = word_set("glass paper light")
SIZES = word_set("small large big little tall long young old dark bright light")
PEOPLE = word_set(
    """person man woman boy girl child kid baby toddler lady guy adult player rider skier surfer
    skater skateboarder snowboarder worker driver chef umpire batter"""
)
_TOWARD = word_set("to from toward towards at facing of")


@dataclass(frozen=True)
class Phrase:
    name: str
    opener: str
    """The determiner before it; empty for a bare noun."""
    start: int
    """With `stop`, its place among the tokens, opener included."""
    stop: int

    @property
    def head(self) -> str:
        return singular(self.name.rpartition(" ")[2])

    @property
    def is_plural(self) -> bool:
        return not self.name.endswith(self.head)


def is_stuff(name: str) -> bool:
    """A tennis court is, and a wine glass is not."""
    name = singular(name)
    return name in STUFF or name.rpartition(" ")[2] in STUFF - _ALSO_THINGS


def tokens(text: str) -> list[str]:
    return re.findall(r"\w+(?:-\w+)*|'s\b|[^\w\s]", text.casefold().replace("’", "'"))


def noun_phrases(text: str, bare_after: frozenset[str] = frozenset()) -> list[Phrase]:
    """Phrases after a determiner, and those without one that follow a token in `bare_after`."""
    parts, found, at = tokens(text), [], 0
    while at < len(parts):
        opens = parts[at] in _OPENERS or parts[at].isdigit()
        stop = _end(parts, at + 1) if opens or parts[at] in bare_after else at + 1
        if stop > at + 1:
            name = " ".join(parts[at + 1 : stop])
            found.append(Phrase(name, parts[at] if opens else "", at + (not opens), stop))
        at = stop
    return found


def _end(parts: list[str], start: int) -> int:
    at = start
    while at < len(parts) and at - start < 4:
        word, following = parts[at], parts[at + 1] if at + 1 < len(parts) else ""
        ends = word in FUNCTION_WORDS or word in _OPENERS or word in _ENDERS
        if not word[0].isalpha() or (ends and word not in ("can", "stand")):
            break
        if at > start and word in COLOURS and parts[at - 1] not in {*COLOURS, *SIZES}:
            break  # "Is the bear black?"
        verb_like = word.endswith(("ing", "ed")) and word not in {*_NOUNS_LIKE_VERBS, *COLOURS}
        takes_object = word.endswith("s") and following in {"a", "an", "the"}
        if at > start and (verb_like or takes_object):
            break
        at += 1
        if singular(word) != word:  # Only the last word of a phrase is ever plural.
            break
    return at


def things_in(text: str) -> list[Phrase]:
    """The phrases that name something to look for."""
    found = noun_phrases(text, frozenset({"of"}))
    parts = tokens(text)

    def is_viewpoint(phrase: Phrase) -> bool:
        return phrase.name == "camera" and parts[phrase.start - 1] in _TOWARD

    return [p for p in found if p.head not in ABSTRACT and not is_viewpoint(p)]


def assumed_in(text: str) -> list[Phrase]:
    """Those that it takes to be there."""
    return [phrase for phrase in things_in(text) if phrase.opener in DEFINITE]
