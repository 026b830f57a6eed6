"""Reading image files to know what they are: each once, in the background, as far as needed."""

import hashlib
import os
from collections import Counter
from collections.abc import Iterator, Sequence, Set
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any, Self

from askance.errors import StorageError, UnreadableImage, UserError
from askance.images.find import Identity, identify
from askance.images.formats import why_not_read
from askance.images.read import page_frames
from askance.images.unpack import unpack_page
from askance.images.views import View
from askance.progress import progress
from askance.results import Skipped
from askance.runs.store import Store
from askance.seeds import fingerprint

SMALL = 500
"""So many files are all read at once, and put in order by their content. More go by their names."""
LOT = 8
SAVE_EVERY = 512


@dataclass(frozen=True, slots=True)
class Found:
    view: View
    likeness: str
    origin: Path
    """The file that the user gave, which is not the view's if this is one page of it."""
    document: str
    """The digest of that file."""


class Scan:
    """Use it in a `with` block. Pages of documents are unpacked into `out`."""

    def __init__(
        self,
        paths: Sequence[Path],
        seed: int,
        out: Path,
        store: Store | None,
        limit: int | None = None,
    ) -> None:
        # Named whatever the limit is, and without a place in the order.
        self.skipped = [
            Skipped(path=str(p), reason=why) for p in paths if (why := why_not_read(p.name))
        ]
        paths = [path for path in paths if not why_not_read(path.name)]
        self.large = len(paths) > SMALL
        self.found: dict[str, Found] = {}
        self._seed, self._out, self._store = seed, out, store
        self._cached = store.files() if store else {}
        self._new: list[tuple[tuple[str, str], Any]] = []
        self._paths = list(paths)
        if self.large:
            copies = Counter[str]()
            self._paths.sort(key=lambda path: _rank(seed, path, copies))
        self.unread = sum(str(path) not in self._cached for path in paths)
        self._taken = 0
        self._threads = ThreadPoolExecutor(min(16, os.cpu_count() or 1))
        self._results = self._read(limit or len(paths))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._threads.shutdown(cancel_futures=True)

    def first(self, count: int | None = None, including: Set[str] = frozenset()) -> list[Found]:
        """At least `count` usable images, or all, in the seeded order."""
        missing, wanted = set(including) - set(self.found), count if self.large else None
        with ExitStack() as stack:
            advance = None
            if wanted is None and self.unread:
                bar = progress("reading", len(self._paths), "files", self._taken)
                advance = stack.enter_context(bar)
            while self._taken < len(self._paths) and (
                missing or wanted is None or len(self.found) < wanted
            ):
                for result in next(self._results):
                    self._take(result)
                    missing.discard(result.view.digest if isinstance(result, Found) else "")
                self._taken += 1
                if advance:
                    advance()
                if len(self._new) >= SAVE_EVERY:
                    self._save()
        self._save()
        if not self.found:
            raise UserError(
                f"None of the {len(self.skipped)} image files can be used. The first is "
                f"{self.skipped[0].path}: {self.skipped[0].reason}. Replace them, or give others."
            )
        if self.large:
            return list(self.found.values())
        return [self.found[d] for d in sorted(self.found, key=lambda d: fingerprint(self._seed, d))]

    def _take(self, result: Found | Skipped) -> None:
        if isinstance(result, Skipped):
            self.skipped.append(result)
        elif (first := self.found.setdefault(result.view.digest, result)) is not result:
            self.skipped.append(
                Skipped(path=str(result.view.path), reason=f"a copy of {first.view.path}")
            )

    def _save(self) -> None:
        count = len(self._new)  # The threads go on adding to it.
        if self._store and count:
            self._store.add_files(dict(self._new[:count]))
        del self._new[:count]

    def _read(self, batch: int) -> Iterator[list[Found | Skipped]]:
        """A further `batch` is begun only if the one before was not enough."""
        if self.unread <= LOT:  # Threads would only slow the looking up.
            yield from map(self._examine, self._paths)
            return
        for start in range(0, len(self._paths), batch):
            paths = self._paths[start : start + batch]
            lots = (paths[at : at + LOT] for at in range(0, len(paths), LOT))
            for results in self._threads.map(lambda lot: list(map(self._examine, lot)), lots):
                yield from results

    def _identify(self, path: Path) -> Identity:
        status = path.stat()
        stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
        known_stamp, known = self._cached.get(str(path), ("", ()))
        if stamp == known_stamp:
            return Identity(*known)
        identity = identify(path)
        self._new.append(((str(path), stamp), astuple(identity)))
        return identity

    def _examine(self, path: Path) -> list[Found | Skipped]:
        try:
            whole = self._identify(path)
            if whole.pages == 1:
                return [Found(View(path, whole.digest), whole.likeness, path, whole.digest)]
            frames = enumerate(page_frames(path), 1)
            return [self._page(path, whole.digest, *page) for page in frames]
        except UnreadableImage as error:
            return [Skipped(path=str(path), reason=error.reason)]
        except StorageError:
            raise
        except OSError as error:
            return [Skipped(path=str(path), reason=f"cannot be opened ({error.strerror})")]

    def _page(self, path: Path, digest: str, number: int, frame: int) -> Found | Skipped:
        try:
            page = unpack_page(path, digest, frame, number, self._out)
            own = self._identify(page)
        except UnreadableImage as error:
            return Skipped(path=str(path), reason=f"page {number}: {error.reason}")
        return Found(View(page, own.digest), own.likeness, path, digest)


def _rank(seed: int, path: Path, copies: Counter[str]) -> bytes:
    """A shuffle that moving the folder leaves as it is. `copies` tells like names apart."""
    copies[path.name] += 1
    return hashlib.sha256(os.fsencode(f"{seed} {copies[path.name]} {path.name}")).digest()
