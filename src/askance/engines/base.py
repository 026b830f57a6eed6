"""The two verbs that the method may ask of a model. Both are within what model servers can do."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Literal, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from askance.images.views import View
from askance.results import Tokens

_METER: ContextVar[Tokens | None] = ContextVar("meter", default=None)


@dataclass(frozen=True)
class Prompt:
    """One user turn: the views first, then the text."""

    text: str
    views: tuple[View, ...] = ()
    opening: str = ""
    """Words that the reply is made to start with."""


@dataclass(frozen=True)
class Sampling:
    """How to decode. Nothing is taken from a model's own generation config."""

    max_tokens: int
    temperature: float = 0.0
    top_p: float = 0.95
    top_k: int = 50
    seed: int = 0
    stop: tuple[str, ...] = ()
    useless: tuple[str, ...] = ()
    """A reply that begins with one of these will not be used, so an engine may cut it off."""
    schema: Mapping[str, Any] | None = None
    """A JSON schema that the reply is held to."""
    among: tuple[str, ...] = ()
    """Short answers, of which the reply must be one. Only the embedded engine holds to them."""
    scored: bool = False
    """Whether the reply's log-probability is needed. An engine that cannot give it must raise."""


@dataclass(frozen=True)
class Reply:
    text: str
    """With the opening, without the stop string."""
    ended: Literal["end", "stop", "length"]
    log_probability: float = 0.0
    """Of the tokens that the model chose, before temperature."""


@dataclass(frozen=True)
class Choice:
    """The next token's probability for each label, its spellings summed; not renormalised."""

    probabilities: Mapping[str, float]

    @property
    def mass(self) -> float:
        return sum(self.probabilities.values())

    @property
    def best(self) -> str:
        return max(self.probabilities, key=self.probabilities.__getitem__)

    def log_odds(self, label: str) -> float:
        """Of `label` against all the other labels."""
        rest = sum(p for other, p in self.probabilities.items() if other != label)
        return math.log((self.probabilities[label] + 1e-12) / (rest + 1e-12))


class Refused(Exception):
    """A request that an engine will not take, though it may take those about other images."""


class Engine(Protocol):
    @property
    def width(self) -> int:
        """How many images to keep in flight."""

    async def generate(self, prompt: Prompt, sampling: Sampling) -> Reply: ...

    async def choose(self, prompt: Prompt, labels: Sequence[str]) -> Choice:
        """Each label must be a single token: a short word, a letter or a digit."""


Head = tuple[int, int]
"""A layer of the decoder, and one of its attention heads."""
Maps = Mapping[Head, NDArray[np.float32]]
"""Each head's attention on an image, by row and column of its tokens."""


@runtime_checkable
class Attentive(Protocol):
    """What only an engine that runs the model itself can do."""

    async def attend(self, prompt: Prompt, heads: Sequence[Head] | None) -> Maps:
        """Where the last token of the text looks in the one view: in these heads, or in all.

        It is empty for a model whose attention cannot be read.
        """


@contextmanager
def metered(tokens: Tokens) -> Iterator[None]:
    """Add to `tokens` those of every request that starts within."""
    before = _METER.set(tokens)
    try:
        yield
    finally:
        _METER.reset(before)


def count_tokens(read: int, written: int, seconds: float) -> None:
    if meter := _METER.get():
        meter.add(Tokens(read, written, seconds))
