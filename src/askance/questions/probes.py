"""Simple questions about one image, compared across its views.

A small model that is asked outright which of two things is on the left is right half the time.
Asked only whether each is in the left half and in the right half, it tells far more.
"""

import asyncio
import math
from collections.abc import Awaitable, Callable, Coroutine
from statistics import fmean
from typing import Any, Concatenate

from askance.engines.base import Choice, Prompt, Reply, Sampling
from askance.images.views import Box, View
from askance.questions.records import Context
from askance.questions.replies import Unusable
from askance.questions.words import content_words, indefinite, plural, singular

# Halves overlap, so that a thing in the middle is in both and gets no side.
LEFT: Box = (0, 0, 0.55, 1)
RIGHT: Box = (0.45, 0, 1, 1)
TOP: Box = (0, 0, 1, 0.55)
BOTTOM: Box = (0, 0.45, 1, 1)
HALVES = {"left": LEFT, "right": RIGHT, "top": TOP, "bottom": BOTTOM}
AXIS_OF = {"left": "side", "right": "side", "top": "height", "bottom": "height"}
TRIMMED: Box = (0.02, 0.02, 0.99, 0.99)
YES_NO = ("yes", "no")
SIDES = ("left", "right")
DIGITS = tuple("0123456789")
LEAST_MASS = 0.3
ANSWER_TOKENS = 16
PAGE_TOKENS = 96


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

    def __init__(self, view: View, context: Context) -> None:
        self.view = view
        self.context = context
        self._taken: dict[object, asyncio.Future[Any]] = {}

    def half(self, box: Box) -> View:
        """A part of the image as it is shown, so that on a mirror LEFT is the mirror's left."""
        left, top, right, bottom = box
        return self.view.crop((1 - right, top, 1 - left, bottom) if self.view.mirrored else box)

    @_kept
    async def choose(self, view: View | None, text: str, labels: tuple[str, ...]) -> Choice:
        # Some models spend their first token on Markdown, or on a label for the answer.
        for opening in ("", "Answer:", "**"):
            prompt = Prompt(text, (view,) if view else (), opening)
            choice = await self.context.models.checker.choose(prompt, labels)
            if choice.mass >= LEAST_MASS:
                return choice
        raise Unusable("would not choose", f"{choice.mass:.0%} on {', '.join(labels)}: {text}")

    @_kept
    async def reply(self, view: View | None, question: str) -> Reply:
        """The plain greedy answer."""
        prompt = Prompt(self.context.prompts.answering(question), (view,) if view else ())
        return await self.context.models.checker.generate(
            prompt, Sampling(ANSWER_TOKENS, scored=True)
        )

    @_kept
    async def written_words(self) -> set[str]:
        """What the model reads on a page, from the whole of it and from its enlarged halves."""
        text = self.context.prompts.fill("look-text")
        prompts = [Prompt(text, (view,)) for view in (self.view, self.half(TOP), self.half(BOTTOM))]
        readings = (self.context.models.checker.generate(p, Sampling(PAGE_TOKENS)) for p in prompts)
        return content_words(" ".join(reply.text for reply in await asyncio.gather(*readings)))

    async def raw_odds(self, view: View | None, question: str) -> float:
        text = self.context.prompts.fill("probe-claim", question=question)
        return (await self.choose(view, text, YES_NO)).log_odds("yes")

    async def holds(self, view: View | None, question: str) -> float:
        """How far the model leans to yes."""
        thresholds = self.context.thresholds
        return (await self.raw_odds(view, question) - thresholds.centre) / thresholds.unit

    @_kept
    async def seen(self, view: View, name: str) -> float:
        return await self.holds(view, is_there(name))

    @_kept
    async def presence(self, name: str) -> float:
        """The whole image gives context, and the better half gives detail."""
        views = self.view, self.half(LEFT), self.half(RIGHT)
        whole, *halves = await asyncio.gather(*(self.seen(view, name) for view in views))
        return (whole + max(halves)) / 2

    @_kept
    async def one_thing(self, first: str, second: str) -> bool:
        """Whether two names are for the same thing, as "the man" and "the batter" may be."""
        if any(a in b or b in a for a in first.split() for b in second.split()):
            return True
        claims = (f"Is the {a} {indefinite(b)}?" for a, b in ((first, second), (second, first)))
        return max(await asyncio.gather(*(self.holds(self.view, claim) for claim in claims))) > 2

    @_kept
    async def toward(self, axis: str, name: str) -> float:
        """How much more it is in the right half than the left, or the bottom than the top."""
        boxes = (LEFT, RIGHT) if axis == "side" else (TOP, BOTTOM)
        low, high = await asyncio.gather(*(self.seen(self.half(box), name) for box in boxes))
        return high - low

    @_kept
    async def rightward(self, first: str, second: str) -> float:
        """How far the model, asked outright, leans to the first being right of the second.

        It favours one word whatever it sees. That cancels against the same question with the
        things swapped, and against the mirror.
        """

        async def lean(view: View, a: str, b: str) -> float:
            question = f"Is the {a} to the left or to the right of the {b}?"
            choice = await self.choose(view, self.context.prompts.answering(question), SIDES)
            return choice.log_odds("right")

        views, orders = (self.view, self.view.mirror()), ((first, second), (second, first))
        asked, swapped, mirrored, both = await asyncio.gather(
            *(lean(view, *names) for view in views for names in orders)
        )
        return (asked - swapped - mirrored + both) / 2 / self.context.thresholds.unit

    async def tally(self, view: View, question: str) -> Choice:
        return await self.choose(
            view, self.context.prompts.fill("probe-count", question=question), DIGITS
        )

    @_kept
    async def once(self, name: str) -> float:
        """Log-odds that there is no second one."""
        views = self.view, self.view.mirror()
        counts = await asyncio.gather(*(self.tally(view, how_many(name)) for view in views))
        shares = [(c.probabilities["0"] + c.probabilities["1"]) / c.mass for c in counts]
        return fmean(map(logit, shares)) / self.context.thresholds.unit


def is_there(name: str) -> str:
    if name == singular(name):
        return f"Is there {indefinite(name)} in the image?"
    return f"Are there any {name} in the image?"


def how_many(name: str) -> str:
    return f"How many {plural(name)} are there?"


def logit(probability: float) -> float:
    return math.log((probability + 1e-9) / (max(0.0, 1 - probability) + 1e-9))
