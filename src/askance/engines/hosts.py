"""Where a model is to be had, here or on a server, and which model plays which part."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Protocol

from askance.engines.base import Engine

DEFAULT_IMAGE_TOKENS = 1024
BENCHMARK_IMAGE_TOKENS = 16384
"""The most that VLMEvalKit shows Qwen's models, which is also their processors' own limit."""
TOKEN_PIXELS = 32**2
"""What a token covers where a model's processor is not at hand, or does not say."""


class Host(Protocol):
    """Cheap to hold, and to send to another process. Only `engine` loads anything."""

    name: str
    identity: str
    """Of the weights."""
    max_image_tokens: int

    def engine(self) -> Engine: ...


@dataclass(frozen=True)
class Roles[T]:
    proposer: T
    rewriter: T
    answerer: T
    checker: T

    @staticmethod
    def solo[U](model: U) -> "Roles[U]":
        return Roles(model, model, model, model)

    def __iter__(self) -> Iterator[T]:
        return iter((self.proposer, self.rewriter, self.answerer, self.checker))

    def map[U](self, change: Callable[[T], U]) -> "Roles[U]":
        """Roles that share a model share what it becomes."""
        return Roles(*map(cache(change), self))
