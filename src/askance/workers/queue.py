"""Who on a cluster holds which item, so that a death loses none and repeats none.

Ray runs a dead worker's task again but cannot say what killed it. Here every item that a worker
held when it died is a suspect, and is tried again alone.
"""

import asyncio
import time
from collections import Counter, deque
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from askance.errors import UserError

STRIKES = 3
"""Deaths that an item is allowed: one in company, and two alone."""
CRASHED = "it crashed its worker, each time that it was tried"
Outcome = tuple[int, bytes | None, str | None]
"""An item's number, and its result or why it has none."""


@dataclass
class _Shift:
    """One life of one worker."""

    worker: int
    heard: float = field(default_factory=time.monotonic)
    held: set[int] = field(default_factory=set)
    has_worked: bool = False


class WorkQueue:
    """A Ray actor beside the driver. Work and items are opaque bytes to it."""

    def __init__(self, silence: float) -> None:
        """A worker that is not heard from for `silence` seconds is dead. Ray may never restart
        it, if its machine is gone or another worker has taken its place."""
        self._silence = silence
        self._work = b""
        self._items: dict[int, bytes] = {}
        self._queue: deque[int] = deque()
        self._suspects: deque[int] = deque()
        self._strikes: Counter[int] = Counter()
        self._shifts: dict[int, _Shift] = {}
        self._started = 0
        self._false_starts: Counter[int] = Counter()
        self._outcomes: list[Outcome] = []
        self._error: Exception | None = None
        self._closed = False
        self._change = asyncio.Event()

    async def set_work(self, work: bytes) -> None:
        self._work = work

    async def work(self) -> bytes:
        return self._work

    async def exchange(self, items: Mapping[int, bytes]) -> list[Outcome] | Exception:
        """Take more items, and give what has ended, within a second."""
        self._items |= items
        self._queue += items
        long_ago = time.monotonic() - self._silence
        for number in [n for n, shift in self._shifts.items() if shift.heard < long_ago]:
            self._bury(number)
        self._changed()
        with suppress(TimeoutError):
            async with asyncio.timeout(1):
                while not (self._outcomes or self._error):
                    await self._change.wait()
        outcomes, self._outcomes = self._outcomes, []
        return outcomes or self._error or []

    async def is_staffed(self) -> bool:
        return bool(self._shifts)

    async def join(self, worker: int) -> int | None:
        """Start a shift, unless all is over. An earlier one of the same worker has died."""
        if self._closed:
            return None
        for number in [n for n, shift in self._shifts.items() if shift.worker == worker]:
            self._bury(number)
        self._started += 1
        self._shifts[self._started] = _Shift(worker)
        return self._started

    async def beat(self, worker: int) -> None:
        for shift in self._shifts.values():
            if shift.worker == worker:
                shift.heard = time.monotonic()

    async def take(self, number: int) -> tuple[int, bytes] | None:
        """Wait for an item. None ends the shift."""
        while not self._closed and (shift := self._shifts.get(number)):
            if self._suspects:
                source = deque() if shift.held else self._suspects
            else:
                source = deque() if any(self._strikes[n] for n in shift.held) else self._queue
            if source:
                shift.held.add(item := source.popleft())
                shift.has_worked = True
                return item, self._items[item]
            await self._change.wait()
        return None

    async def finish(self, number: int, outcome: Outcome) -> None:
        if shift := self._shifts.get(number):
            shift.held.remove(outcome[0])
            self._settle(outcome)

    async def fail(self, error: Exception) -> None:
        self._error = self._error or error
        self._changed()

    async def close(self) -> None:
        self._closed = True
        self._changed()

    def _bury(self, number: int) -> None:
        shift = self._shifts.pop(number)
        self._false_starts[shift.worker] += not shift.has_worked
        if self._false_starts[shift.worker] >= STRIKES:
            self._error = UserError("A worker keeps dying as it loads the model. Is memory short?")
        for item in sorted(shift.held):
            self._strikes[item] += 1
            if self._strikes[item] < STRIKES:
                self._suspects.append(item)
            else:
                self._settle((item, None, CRASHED))
        self._changed()

    def _settle(self, outcome: Outcome) -> None:
        del self._items[outcome[0]]
        self._outcomes.append(outcome)
        self._changed()

    def _changed(self) -> None:
        self._change.set()
        self._change = asyncio.Event()
