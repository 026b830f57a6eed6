"""A row that askance wrote is about a picture, wherever that lies now, and not about a path."""

import os
import sqlite3
from collections import defaultdict
from collections.abc import Iterable
from contextlib import closing, suppress
from functools import cache, cached_property
from pathlib import Path

from askance.errors import UnreadableImage
from askance.images.whereabouts import Whereabouts
from askance.inputs.cells import is_blank
from askance.inputs.reviews import row_id
from askance.inputs.tables import Row

DIGEST = "image_digest"
CHANGED = (
    "gone, or no longer the picture that this row is about. Put it back, or give the folder that "
    f"it is in now as --image-root. To use a changed picture, remove the rows' `{DIGEST}` and `id`"
)


class Anchors:
    def __init__(self, rows: Iterable[tuple[Path, Row]], near: Path, root: str | None) -> None:
        """The `rows`, each with the path that it names, are those of a file in `near`."""
        self._ids: dict[Path, list[tuple[str, str]]] = defaultdict(list)
        named: dict[Path, None] = {}
        for path, row in rows:
            named[path] = None
            # The first release wrote no digest, but an id follows from the image and the question.
            if is_blank(row.get(DIGEST)) and {"proposal_answer", "rating"} & set(row):
                id = str(row.get("id"))
                self._ids[path] += [(row.get("question", ""), id)] * (
                    id[:1] == "q" and len(id) == 16
                )
        self._whereabouts = Whereabouts(named, near, root)
        self._near, self._by_ids = near, cache(self._find_by_ids)

    def image(self, path: Path, digest: object) -> Path:
        """Where the picture is of a row that names this path and digest."""
        if not is_blank(digest):
            found = self._whereabouts.find(path, str(digest).strip())
        elif self._ids.get(path):
            found = self._by_ids(path)
        else:
            return path
        if found is None:
            raise UnreadableImage(path, CHANGED)
        return found

    def _find_by_ids(self, path: Path) -> Path | None:
        def fits(digest: str) -> bool:
            return any(row_id(digest, question) == id for question, id in self._ids[path])

        recorded = self._recorded.get(os.path.realpath(path))
        if not (recorded and fits(recorded)) and (found := self._whereabouts.search(path, fits)):
            return found
        return self._whereabouts.find(path, recorded) if recorded else None

    @cached_property
    def _recorded(self) -> dict[str, str]:
        """By path, what the store of the rows' run last saw. It needs no search, and holds for
        questions that were edited by hand."""
        folder = self._near.parent if self._near.name.startswith("round-") else self._near
        address = f"{(folder / 'run.sqlite').resolve().as_uri()}?mode=ro"
        with suppress(sqlite3.Error), closing(sqlite3.connect(address, uri=True)) as store:
            files = store.execute("SELECT path, json_extract(identity, '$[0]') FROM files")
            return {os.path.realpath(os.fsdecode(path)): digest for path, digest in files}
        return {}
