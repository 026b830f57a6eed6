"""Running one async function over many items, a bounded number at a time."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def run_each(
    work: Callable[[Item], Awaitable[Result]], items: Iterable[Item], width: int
) -> list[Result]:
    """The results in the items' order. The first failure stops the rest."""
    results: dict[int, Result] = {}
    queue = deque(enumerate(items))

    async def lane() -> None:
        while queue:
            index, item = queue.popleft()
            results[index] = await work(item)

    async def lanes() -> None:
        await asyncio.gather(*(lane() for _ in range(width)))

    if asyncio._get_running_loop() is None:
        asyncio.run(lanes())
    else:  # A notebook's own loop holds this thread.
        with ThreadPoolExecutor(1) as thread:
            try:
                thread.submit(asyncio.run, lanes()).result()
            finally:
                queue.clear()  # On an interrupt, only the items in flight are finished.
    return [results[index] for index in range(len(results))]
