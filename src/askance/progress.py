"""Messages and progress, told to whichever reporter the caller has passed down."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import Protocol

Advance = Callable[[], None]


class Reporter(Protocol):
    def say(self, message: str, style: str | None) -> None: ...

    def progress(
        self, label: str, total: int, unit: str, done: int
    ) -> AbstractContextManager[Advance]: ...


_REPORTER: ContextVar[Reporter | None] = ContextVar("reporter", default=None)


@contextmanager
def reporting(reporter: Reporter | None) -> Iterator[None]:
    """For the work within, and its tasks. Without a reporter, nothing is said."""
    before = _REPORTER.set(reporter)
    try:
        yield
    finally:
        _REPORTER.reset(before)


def current() -> Reporter | None:
    """To hand on to another process."""
    return _REPORTER.get()


def say(message: str, style: str | None = None) -> None:
    if reporter := current():
        reporter.say(message, style)


def progress(label: str, total: int, unit: str, done: int = 0) -> AbstractContextManager[Advance]:
    """Gives a function to call once for each finished unit. `done` counts toward no rate."""
    reporter = current()
    return reporter.progress(label, total, unit, done) if reporter else nullcontext(lambda: None)
