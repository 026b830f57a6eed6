"""Work on single images, with models that are loaded once wherever it runs."""

from collections.abc import Awaitable, Callable, Iterable
from functools import cached_property
from typing import Protocol, Self, TypeVar

from askance.engines.base import Engine, Refused
from askance.engines.concurrency import for_each
from askance.engines.hosts import Host, Roles
from askance.errors import UserError

Item = TypeVar("Item")
Result = TypeVar("Result")
Work = Callable[[Roles[Engine], Item], Awaitable[Result]]
"""It may be sent to another process, so it holds no engine and no store."""
MOST_IN_A_ROW = 32
"""After this many failures and no success, the fault is not the images'."""


class Workers(Protocol):
    def each(
        self,
        work: Work[Item, Result],
        items: Iterable[Item],
        done: Callable[[Item, Result], None],
        failed: Callable[[Item, str], None],
    ) -> None:
        """Call `done` or `failed` once for each item, in this process, as soon as it ends."""

    def once(self, work: Callable[[Roles[Engine]], Result]) -> Result:
        """Raises `Refused` if it fails as an item may."""


class Streak:
    """Stops a run in which nothing succeeds any more."""

    def __init__(self) -> None:
        self._length = 0

    def note(self, failure: str | None) -> None:
        self._length = self._length + 1 if failure else 0
        if self._length >= MOST_IN_A_ROW:
            raise UserError(
                f"{self._length} images in a row failed: {failure}. Finished work is safe."
            )


class Here:
    def __init__(self, hosts: Roles[Host]) -> None:
        self._hosts = hosts

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.__dict__.pop("engines", None)  # Their attention caches are large.

    @cached_property
    def engines(self) -> Roles[Engine]:
        return self._hosts.map(lambda host: host.engine())

    @property
    def width(self) -> int:
        return min(engine.width for engine in self.engines)

    def each(
        self,
        work: Work[Item, Result],
        items: Iterable[Item],
        done: Callable[[Item, Result], None],
        failed: Callable[[Item, str], None],
    ) -> None:
        streak = Streak()

        async def attempt(item: Item) -> None:
            try:
                result = await work(self.engines, item)
            except Refused as error:
                streak.note(str(error))
                failed(item, str(error))
            else:
                streak.note(None)
                done(item, result)

        for_each(attempt, items, self.width)

    def once(self, work: Callable[[Roles[Engine]], Result]) -> Result:
        return work(self.engines)
