"""Work on single images, with models that are loaded once wherever it runs."""

from collections.abc import Awaitable, Callable, Iterable
from functools import cached_property
from typing import Protocol, Self, TypeVar

from askance.engines.base import Engine, Refused
from askance.engines.concurrency import for_each
from askance.engines.hosts import Host, Roles

Item = TypeVar("Item")
Result = TypeVar("Result")
Work = Callable[[Roles[Engine], Item], Awaitable[Result]]
"""It may be sent to another process, so it holds no engine and no store."""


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
        return self.engines.checker.width  # It gets most of the requests.

    def each(
        self,
        work: Work[Item, Result],
        items: Iterable[Item],
        done: Callable[[Item, Result], None],
        failed: Callable[[Item, str], None],
    ) -> None:
        async def attempt(item: Item) -> None:
            try:
                result = await work(self.engines, item)
            except Refused as error:
                failed(item, str(error))
            else:
                done(item, result)

        for_each(attempt, items, self.width)

    def once(self, work: Callable[[Roles[Engine]], Result]) -> Result:
        return work(self.engines)
