"""How served weights are known: by what they say to a few fixed prompts, since a name can be
given to any weights."""

import math
from statistics import fmean
from typing import TypedDict

from PIL import Image

from askance.engines.base import Sampling
from askance.engines.hosts import TOKEN_PIXELS
from askance.engines.server.endpoint import RIVALS, Endpoint
from askance.engines.server.pictures import data_url

NOISE = 0.35
"""Rounding in bfloat16 moves a log-probability by 0.125 or 0.25, with what else is in the batch."""
_LIKELY = math.log(0.02)
_SHOWN = ("Ask one question about this image.", "Is the dark part on the left or on the right?")
_PROMPTS = (*_SHOWN, "Write one line about anything.")
RETAKES = 3
"""Hosted models do not always repeat themselves, even at temperature 0."""


class Mark(TypedDict):
    """The start of one reply."""

    text: str
    tokens: list[str]
    rivals: list[dict[str, float]]
    """For each token in turn, the likeliest ones."""


Signature = list[Mark | None]
"""None where the model does not say the same thing twice."""


async def take(endpoint: Endpoint, tokens: int) -> list[Mark]:
    """The picture has the run's full size, so a context that is too small shows here."""
    side = math.isqrt(pixels := tokens * TOKEN_PIXELS)
    ramp = Image.linear_gradient("L").resize((side, side))
    picture = data_url(Image.merge("RGB", (ramp, ramp.rotate(90), ramp.rotate(180))), pixels)

    async def mark(text: str) -> Mark:
        shown = [picture] if text in _SHOWN else []
        reply = await endpoint.complete(text, shown, Sampling(8), rivals=RIVALS)
        scored = [token for token in reply.tokens or () if token.rivals]
        return Mark(
            text=" ".join(reply.text.split()[:6]),
            tokens=[token.text for token in scored],
            rivals=[dict(token.rivals) for token in scored],
        )

    return [await mark(text) for text in _PROMPTS]


async def sign(endpoint: Endpoint, tokens: int, first: list[Mark]) -> Signature:
    again = await take(endpoint, tokens)
    return [mark if _alike(mark, other) else None for mark, other in zip(first, again, strict=True)]


async def bears(endpoint: Endpoint, tokens: int, takes: list[list[Mark]], known: Signature) -> bool:
    """Whether the served weights are the known ones. Further `takes` are added as needed."""

    def seen() -> bool:
        return all(
            mark is None or any(_alike(mark, marks[index]) for marks in takes)
            for index, mark in enumerate(known)
        )

    while len(takes) < RETAKES and not (takes and seen()):
        takes.append(await take(endpoint, tokens))
    return seen()


def _alike(first: Mark, second: Mark) -> bool:
    if first["rivals"] == second["rivals"] or not (first["rivals"] and second["rivals"]):
        return first["text"] == second["text"]
    for at, (before, after) in enumerate(zip(first["rivals"], second["rivals"], strict=False)):
        likely = {t for one in (before, after) for t in one if one[t] > _LIKELY} or set(before)
        floor = min(*before.values(), *after.values(), 2 * _LIKELY)
        if fmean(abs(before.get(t, floor) - after.get(t, floor)) for t in likely) > NOISE:
            return False
        if first["tokens"][at] != second["tokens"][at]:
            break  # A near tie went the other way, and the rest follows from it.
    return True
