"""Running one async function over many items, a bounded number at a time."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from itertools import takewhile
from threading import Event


def run_each[Item, Result](
    work: Callable[[Item], Awaitable[Result]], items: Iterable[Item], width: int
) -> list[Result]:
    """The results in the items' order. The first failure stops the rest."""
    results: dict[int, Result] = {}

    async def keep(numbered: tuple[int, Item]) -> None:
        results[numbered[0]] = await work(numbered[1])

    for_each(keep, enumerate(items), width)
    return [results[index] for index in range(len(results))]


def run_one[Result](work: Callable[[], Awaitable[Result]]) -> Result:
    return run_each(lambda _: work(), [None], 1)[0]


def for_each[Item](
    work: Callable[[Item], Awaitable[None]], items: Iterable[Item], width: int
) -> None:
    """An item is drawn only when there is room for it."""
    queue, stopped = iter(items), Event()

    async def lane() -> None:
        for item in takewhile(lambda _: not stopped.is_set(), queue):
            await work(item)

    async def lanes() -> None:
        await asyncio.gather(*(lane() for _ in range(width)))

    if asyncio._get_running_loop() is None:
        asyncio.run(lanes())
    else:  # A notebook's own loop holds this thread.
        with ThreadPoolExecutor(1) as thread:
            try:
                thread.submit(copy_context().run, asyncio.run, lanes()).result()
            finally:
                stopped.set()  # On an interrupt, only the items in flight are finished.
