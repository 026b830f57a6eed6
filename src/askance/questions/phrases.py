"""Noun phrases, found from English's closed word classes, for the image to confirm or refute."""

import re
from dataclasses import dataclass

from askance.questions.words import FUNCTION_WORDS, NUMBERS, singular, word_set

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
    position location direction material pattern one same other camera viewer perspective day
    weather activity action setting detail surface game event pose jump motion reflection
    word"""
)
"""Words that name nothing to look for. `camera` is far more often the viewpoint than a thing."""
UNCOUNTED = word_set(
    """sky ground floor wall ceiling grass water snow sand dirt road street sidewalk pavement
    field ocean sea beach land air light sunlight shadow cloud foliage vegetation greenery food
    meat rice cheese bread sauce hair skin clothing furniture equipment luggage text writing wood
    metal glass paper plastic concrete gravel hay room kitchen bathroom bedroom city park forest
    landscape court traffic trash bedding
    sunglass scissor pant jean short glassware wine
    ice soil mud wool fabric cloth
    flooring wallpaper chocolate cream fruit lettuce broccoli pasta smoke"""
)
"""Stuff and settings: they may be asked about, but not counted or put in order."""
LAYOUT = word_set(
    """title heading header subtitle caption footer label legend key axis x-axis y-axis x y unit
    value date year month line bar slice curve point box arrow node column row cell table chart
    graph plot diagram figure page document section chapter paragraph sentence word text list
    author total percentage button menu tab icon window screen screenshot app application website
    option file logo field first second third last highest lowest largest smallest main written
    shown displayed listed mentioned selected represented represent show say read"""
)
"""How one talks about any chart, page or screen."""
COLOURS = word_set(
    "white black grey gray red orange yellow green blue purple pink brown beige silver gold tan"
)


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
        if not word[0].isalpha() or word in FUNCTION_WORDS or word in _OPENERS or word in _ENDERS:
            break
        verb_like = word.endswith(("ing", "ed")) and word not in _NOUNS_LIKE_VERBS | COLOURS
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
    return [phrase for phrase in found if phrase.head not in ABSTRACT]
