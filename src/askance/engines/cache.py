"""An engine that asks its model nothing twice, across the self-test, rounds and a study's arms."""

import json
import shutil
import sqlite3
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import asdict, astuple, dataclass
from pathlib import Path
from typing import Any

from askance import disk
from askance.engines.base import Attentive, Choice, Engine, Head, Maps, Prompt, Reply, Sampling
from askance.engines.hosts import Host
from askance.seeds import fingerprint

FILE = ".askance.replies"
MOST_BYTES = 4 * 2**30
"""And at most a tenth of the free space, which the run itself needs."""


class ReplyCache:
    """Only a cache: what a crash loses, or finds no room in it, is asked again."""

    def __init__(self, folder: Path, samples: bool = True) -> None:
        self.samples = samples
        """Whether to keep sampled replies too. Within one run, no seed comes twice."""
        path = folder / FILE
        with disk.writing(path):
            if not _is_sound(path):
                disk.remove(path)
            self._db = sqlite3.connect(path, check_same_thread=False)
            self._db.execute("CREATE TABLE IF NOT EXISTS replies (key PRIMARY KEY, value)")
            room = min(MOST_BYTES, shutil.disk_usage(folder).free // 10)
            [page] = self._db.execute("PRAGMA page_size").fetchone()
            self._db.execute(f"PRAGMA max_page_count = {room // page + 1}")
        self._unsaved = 0

    async def recall(self, key: str, ask: Callable[[], Awaitable[Any]]) -> dict[str, Any]:
        if found := self._db.execute("SELECT value FROM replies WHERE key = ?", (key,)).fetchone():
            return dict(json.loads(found[0]))
        result = asdict(await ask())
        with suppress(sqlite3.OperationalError):
            self._db.execute("REPLACE INTO replies VALUES (?, ?)", (key, json.dumps(result)))
            self._unsaved = (self._unsaved + 1) % 1000
            if not self._unsaved:
                self._db.commit()
        return result

    def close(self) -> None:
        with suppress(sqlite3.OperationalError):
            self._db.commit()
        self._db.close()


def _is_sound(path: Path) -> bool:
    with suppress(sqlite3.DatabaseError), closing(sqlite3.connect(path)) as cache:
        return bool(cache.execute("PRAGMA quick_check").fetchone() == ("ok",))
    return False


@contextmanager
def passing_cache(folder: Path) -> Iterator[ReplyCache]:
    """For one invocation. It is removed afterwards, and so is what a killed one left."""
    disk.remove(folder / FILE)
    try:
        with closing(ReplyCache(folder, samples=False)) as memory:
            yield memory
    finally:
        disk.remove(folder / FILE)


@dataclass(eq=False)
class Cached:
    """Stands in for a host."""

    host: Host
    memory: ReplyCache

    def __post_init__(self) -> None:
        self.name, self.identity = self.host.name, self.host.identity
        self.max_image_tokens = self.host.max_image_tokens

    def engine(self) -> Engine:
        return _CachedEngine(
            self.host.engine(), self.memory, (self.identity, self.max_image_tokens)
        )


@dataclass(frozen=True)
class _CachedEngine:
    engine: Engine
    memory: ReplyCache
    model: object

    @property
    def width(self) -> int:
        return self.engine.width

    async def generate(self, prompt: Prompt, sampling: Sampling) -> Reply:
        if sampling.temperature and not self.memory.samples:
            return await self.engine.generate(prompt, sampling)
        key = self._key(prompt, astuple(sampling))
        return Reply(
            **await self.memory.recall(key, lambda: self.engine.generate(prompt, sampling))
        )

    async def choose(self, prompt: Prompt, labels: Sequence[str]) -> Choice:
        key = self._key(prompt, labels)
        return Choice(**await self.memory.recall(key, lambda: self.engine.choose(prompt, labels)))

    async def attend(self, prompt: Prompt, heads: Sequence[Head] | None) -> Maps:
        return await self.engine.attend(prompt, heads) if isinstance(self.engine, Attentive) else {}

    def _key(self, prompt: Prompt, how: object) -> str:
        """An image's keys begin alike, so that they lie together in the file."""
        views = [view.key for view in prompt.views]
        image = views[0][0][:8] if views else ""
        return image + fingerprint(self.model, views, prompt.text, prompt.opening, how)
