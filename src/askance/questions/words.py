"""Small facts about English text that several stages need."""

import re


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
_IRREGULAR = {"person": "people", "man": "men", "woman": "women", "child": "children"}
_IRREGULAR |= {"foot": "feet", "tooth": "teeth", "mouse": "mice", "goose": "geese"}
_IRREGULAR |= {"knife": "knives", "leaf": "leaves", "shelf": "shelves", "loaf": "loaves"}
_IRREGULAR |= {"bus": "buses", "tomato": "tomatoes", "potato": "potatoes", "ski": "skis"}
_IRREGULAR |= {"cookie": "cookies", "sheep": "sheep", "fish": "fish", "deer": "deer"}
_SINGULARS = {many: one for one, many in _IRREGULAR.items()}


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


def singular(name: str) -> str:
    rest, space, last = name.rpartition(" ")
    if last in _SINGULARS:
        last = _SINGULARS[last]
    elif len(last) > 4 and last.endswith("ies"):
        last = last[:-3] + "y"
    elif last.endswith(("sses", "ches", "shes", "xes")):
        last = last[:-2]
    elif len(last) > 2 and not last.endswith(("ss", "us", "is")):
        last = last.removesuffix("s")
    return rest + space + last


def plural(name: str) -> str:
    rest, space, last = singular(name).rpartition(" ")
    if last in _IRREGULAR:
        last = _IRREGULAR[last]
    elif re.search("[^aeiou]y$", last):
        last = last[:-1] + "ies"
    else:
        last += "es" if last.endswith(("s", "ch", "sh", "x")) else "s"
    return rest + space + last


def indefinite(name: str) -> str:
    return f"{'an' if re.match('[aeio]|u[^nst]', name) else 'a'} {name}"
