"""Which things to look for: what the model names in the image, and in enlarged parts of it."""

import asyncio
import re
from collections import Counter
from collections.abc import Iterable
from typing import get_args

from askance.english.colours import COLOURS
from askance.english.phrases import ABSTRACT, SIZES, STUFF, noun_phrases
from askance.english.words import singular, word_set
from askance.facts.probes import LEFT, RIGHT, Probes
from askance.facts.records import Medium
from askance.images.views import Box, View
from askance.scoring.markup import final_text

QUARTERS: list[Box] = [(x, y, x + 0.56, y + 0.56) for y in (0, 0.44) for x in (0, 0.44)]
LIST_TOKENS = 28
SURELY_A_PHOTO = 3.5
_MEDIA = ("a photograph", "a chart or diagram", "a page of text", "a screenshot of software")
_QUALITIES = SIZES.union(COLOURS)
_OPENING = "Objects:\n-"


async def medium_of(probes: Probes) -> Medium:
    """A photo, unless the model doubts that and affirms something else."""
    photo = await probes.holds(probes.view, f"Is this {_MEDIA[0]}?")
    if photo > SURELY_A_PHOTO:
        return "photo"
    others = await asyncio.gather(*(probes.holds(probes.view, f"Is this {m}?") for m in _MEDIA[1:]))
    best = max(others)
    medium: Medium = get_args(Medium)[1 + others.index(best) if best > max(photo, 0) else 0]
    return medium


async def listed(probes: Probes, view: View) -> str:
    reply = await probes.said(view, probes.checker.prompts.fill("look-list"), LIST_TOKENS, _OPENING)
    return reply.text.rpartition("\n")[0] if reply.ended == "length" else reply.text


async def named_things(probes: Probes, caption: str = "") -> dict[str, int]:
    """Unconfirmed, with how many views name each. The whole image hides what is small."""
    views = probes.view, *map(probes.part, (LEFT, RIGHT, *QUARTERS))
    return names_in([caption, *await asyncio.gather(*(listed(probes, view) for view in views))])


def names_listed(text: str) -> list[str]:
    """The things in a user's own words, such as "bottles, cans and price labels"."""
    return list(names_in(["- " + re.sub(r",| and | or ", "\n- ", text)]))[:5]


def names_in(texts: Iterable[str]) -> dict[str, int]:
    """Each name with how many texts have it, the most mentioned first. Names that end alike count
    for each other, and the commonest stands for them."""
    mentions: Counter[str] = Counter()
    spellings: dict[str, Counter[str]] = {}
    for text in texts:
        text = re.sub(r"(?m)^\s*(?:[-*•]|\d+\.)\s+", "• ", final_text(text).replace("**", ""))
        heads = {}
        for phrase in noun_phrases(text.replace("\n", " . "), word_set("• of")):
            said = [word for word in phrase.name.split()[:-1] if word not in _QUALITIES]
            name, head = singular(" ".join([*said, phrase.name.split()[-1]])), phrase.head
            junk = head in (_QUALITIES | ABSTRACT) - {"orange", "light"} or name in STUFF
            if not junk and len(said) < 2 and re.fullmatch(r"[^\d_]{2,}", name):
                heads[head] = name
        mentions.update(list(heads))
        for head, name in heads.items():
            spellings.setdefault(head, Counter())[name] += 1
    return {spellings[head].most_common(1)[0][0]: n for head, n in mentions.most_common()}
