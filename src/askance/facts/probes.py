"""Simple questions about one image, each put to the checker once.

A small model that is asked outright which of two things is on the left is right half the time.
Asked only whether each is in this or that part of the picture, it tells far more.
"""

import asyncio
import math
import re
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import Any, Concatenate

from askance.engines.base import Attentive, Choice, Engine, Head, Maps, Prompt, Reply, Sampling
from askance.engines.replies import Unusable
from askance.english.words import content_words, indefinite, is_plural, plural
from askance.images.read import upright_size
from askance.images.views import Box, View, flipped
from askance.prompts import Prompts
from askance.results import Thresholds

# Halves overlap, so that a thing in the middle is in both and gets no side.
LEFT: Box = (0, 0, 0.55, 1)
RIGHT: Box = (0.45, 0, 1, 1)
TOP: Box = (0, 0, 1, 0.55)
BOTTOM: Box = (0, 0.45, 1, 1)
HALVES = LEFT, RIGHT, TOP, BOTTOM
TRIMMED: Box = (0.02, 0.02, 0.99, 0.99)
YES_NO = ("yes", "no")
DIGITS = tuple("0123456789")
LEAST_MASS = 0.3
ANSWER_TOKENS = 16
PAGE_TOKENS = 96


@dataclass(frozen=True)
class Checker:
    """The model that measures, and how to read it."""

    engine: Engine
    prompts: Prompts
    thresholds: Thresholds
    image_tokens: int


def _kept[**P, T](
    read: Callable[Concatenate["Probes", P], Coroutine[Any, Any, T]],
) -> Callable[Concatenate["Probes", P], Awaitable[T]]:
    """Most readings are wanted many times. All but the first get the same future."""

    def kept(probes: "Probes", /, *args: P.args, **kwargs: P.kwargs) -> Awaitable[T]:
        key = read, args, *kwargs.items()
        if (reading := probes._taken.get(key)) is None:
            reading = probes._taken[key] = asyncio.ensure_future(read(probes, *args, **kwargs))
        elif reading.get_loop() is not asyncio.get_running_loop():  # The self-test has several.
            reading = probes._taken[key] = asyncio.ensure_future(_outcome(reading))
        return reading

    return kept


async def _outcome[T](reading: asyncio.Future[T]) -> T:
    return reading.result()


class Probes:
    """The checker's readings of one image, each taken once. Log-odds are in thresholds' units."""

    def __init__(self, view: View, checker: Checker) -> None:
        self.view = view
        self.checker = checker
        self._taken: dict[object, asyncio.Future[Any]] = {}

    @cached_property
    def size(self) -> tuple[int, int]:
        return upright_size(self.view.path)

    @property
    def aspect(self) -> float:
        return round(self.size[0] / self.size[1], 3)

    def part(self, box: Box) -> View:
        """A part of the image as it is shown, so that on a mirror LEFT is the mirror's left."""
        return self.view.crop(flipped(box) if self.view.mirrored else box)

    def without(self, box: Box) -> View:
        return self.view.cover(flipped(box) if self.view.mirrored else box)

    @_kept
    async def choose(self, view: View | None, text: str, labels: tuple[str, ...]) -> Choice:
        # Some models spend their first token on Markdown, or on a label for the answer.
        for opening in ("", "Answer:", "**"):
            prompt = Prompt(text, (view,) if view else (), opening)
            choice = await self.checker.engine.choose(prompt, labels)
            if choice.mass >= LEAST_MASS:
                return choice
        raise Unusable("would not choose", f"{choice.mass:.0%} on {', '.join(labels)}: {text}")

    @_kept
    async def said(self, view: View | None, text: str, tokens: int, opening: str = "") -> Reply:
        prompt = Prompt(text, (view,) if view else (), opening)
        return await self.checker.engine.generate(prompt, Sampling(tokens, scored=True))

    async def reply(self, view: View | None, question: str) -> Reply:
        """The plain greedy answer."""
        return await self.said(view, self.checker.prompts.answering(question), ANSWER_TOKENS)

    async def written_words(self) -> set[str]:
        """What the model reads on a page, from the whole of it and from its enlarged halves."""
        text, views = self.checker.prompts.fill("look-text"), map(self.part, (TOP, BOTTOM))
        read = await asyncio.gather(*(self.said(v, text, PAGE_TOKENS) for v in (self.view, *views)))
        return content_words(" ".join(reply.text for reply in read))

    async def raw_odds(self, view: View | None, question: str) -> float:
        text = self.checker.prompts.fill("probe-claim", question=question)
        return (await self.choose(view, text, YES_NO)).log_odds("yes")

    async def holds(self, view: View | None, question: str) -> float:
        """How far the model leans to yes."""
        thresholds = self.checker.thresholds
        return (await self.raw_odds(view, question) - thresholds.centre) / thresholds.unit

    async def seen(self, view: View, name: str) -> float:
        return await self.holds(view, is_there(name))

    async def seen_in(self, boxes: Sequence[Box], name: str) -> list[float]:
        return await asyncio.gather(*(self.seen(self.part(box), name) for box in boxes))

    async def presence(self, name: str) -> float:
        """The whole image gives context, and the better half gives detail."""
        whole, halves = await asyncio.gather(
            self.seen(self.view, name), self.seen_in((LEFT, RIGHT), name)
        )
        return (whole + max(halves)) / 2

    async def tally(self, view: View, question: str) -> Choice:
        text = self.checker.prompts.fill("probe-count", question=question)
        return await self.choose(view, text, DIGITS)

    async def once(self, name: str) -> float:
        """Log-odds that there is exactly one."""
        views = self.view, self.view.mirror()
        counts = await asyncio.gather(*(self.tally(view, how_many(name)) for view in views))
        odds = fmean(count.log_odds("1") for count in counts) / self.checker.thresholds.unit
        return (
            -abs(odds) - 2 if odds > 0 and await self.runs_on(self.view, how_many(name)) else odds
        )

    async def runs_on(self, view: View, question: str) -> bool:
        """A tally reads only the first digit, so 1 may be the start of 12 or of 1.5."""
        text = self.checker.prompts.fill("probe-count", question=question)
        return bool(re.search(r"\d[.,]?\d", (await self.said(view, text, 4)).text))

    @_kept
    async def attention(self, view: View, name: str, heads: tuple[Head, ...] | None) -> Maps:
        """From the name's last token, in the prompt that confirms it. Empty if it is not shown."""
        if not isinstance(engine := self.checker.engine, Attentive):
            return {}
        text = self.checker.prompts.fill("probe-claim", question=is_there(name))
        return await engine.attend(Prompt(text[: text.rindex(_WHERE)], (view,)), heads)


_WHERE = " in the image?"


def is_there(name: str) -> str:
    if not is_plural(name):
        return f"Is there {indefinite(name)}{_WHERE}"
    return f"Are there any {name}{_WHERE}"


def how_many(name: str) -> str:
    return f"How many {plural(name)} are there?"


def logit(probability: float) -> float:
    return math.log((probability + 1e-9) / (max(0.0, 1 - probability) + 1e-9))
