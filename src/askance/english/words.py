"""Small facts about English text that several stages need."""

import re
from functools import cache, lru_cache
from typing import Any


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


FUNCTION_WORDS = word_set(
    """a an the this that these those some any each every all both no another other others its
    his her their your my our it they he she them him you we i one ones there here is are was were
    be been being am do does did has have had can could will would may might shall should must of
    in on at to from by with without for as into onto over under above below beneath underneath
    behind beside besides between among near nearer nearest next against along across around
    through inside outside within toward towards up down off out about than and or but if so not
    nor what which who whom whose where when why how many much more most less least very also too
    while whether because during like such only just either"""
)
NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
PAIRS = word_set(
    """jeans pants trousers shorts leggings pajamas overalls scissors pliers tongs tweezers
    binoculars goggles sunglasses eyeglasses headphones"""
)
"""Nouns without a singular."""
_UNCOUNTED = word_set(
    """grass water sand snow rice bread milk juice coffee tea soup sauce cheese meat broccoli
    lettuce pasta food furniture luggage hair hay dirt gravel smoke ice foliage clothing clothes"""
)
# What inflect gets wrong, in one direction or the other.
_PLURALS = {noun: noun for noun in (*PAIRS, "clothes")} | {"ski": "skis", "taxi": "taxis"}
_PLURALS |= {noun: noun + "es" for noun in ("lens", "gas", "canvas", "iris", "bus", "cactus")}
_PLURALS |= {noun: noun + "s" for noun in ("menu", "emu", "kiwi", "bikini", "chili", "tv", "axe")}
_SINGULARS = {many: one for one, many in _PLURALS.items()} | {"cacti": "cactus"}


def words(text: str) -> list[str]:
    return re.findall(r"\w+(?:['’-]\w+)*", text.casefold())


def normal(text: str) -> str:
    """The same for two texts that differ only in letter case, spacing or punctuation."""
    return " ".join(words(text))


def content_words(text: str) -> set[str]:
    return {singular(word) for word in words(text) if word not in FUNCTION_WORDS}


def overlap(first: str, second: str) -> float:
    """The share of the two texts' words that both have."""
    one, other = set(words(first)), set(words(second))
    return len(one & other) / max(1, len(one | other))


@cache
def inflector() -> Any:
    import inflect  # It takes a second, which a command that needs no plural should not wait for.

    return inflect.engine()


def _head(name: str) -> tuple[str, str, str]:
    """The word that takes the number, with what is before and after it."""
    first, of, after = name.partition(" of ")
    before, space, head = first.rpartition(" ")
    return before + space, head, of + after


@lru_cache(maxsize=2**14)
def singular(name: str) -> str:
    before, head, after = _head(name)
    if head in _SINGULARS:
        head = _SINGULARS[head]
    # inflect takes whatever ends in "s" for a plural.
    elif head[2:] and head not in _PLURALS and not head.endswith(("ss", "us", "is")):
        head = inflector().singular_noun(head) or head
    return before + head + after


def is_plural(name: str) -> bool:
    return singular(name) != name


@lru_cache(maxsize=2**14)
def plural(name: str) -> str:
    before, head, after = _head(singular(name))
    if len(head) == 1:
        return f"{before}{head}s{after}"
    return before + (head and (_PLURALS.get(head) or inflector().plural_noun(head))) + after


@lru_cache(maxsize=2**14)
def indefinite(name: str) -> str:
    head = _head(name)[1]
    if head in PAIRS:
        return f"a pair of {name}"
    return f"some {name}" if head in _UNCOUNTED else str(inflector().a(name))


def plain_name(name: str) -> str:
    """Singular, in lower case and with spaces, apart from part codes and short abbreviations."""
    parts = re.split(r"[\s_]+|(?<=\w\w)-(?!\d)|(?<=[a-z]{2})(?=[A-Z][a-z])", name)
    code = re.compile(r".*\d.*|[A-Z]{1,3}")
    return singular(" ".join(p if code.fullmatch(p) else p.lower() for p in parts if p))


def mentions(text: str, name: str) -> bool:
    return set(map(singular, words(name))) <= set(map(singular, words(text)))
