"""A row that askance wrote is about a picture, wherever that lies now, and not about a path."""

from collections import defaultdict
from collections.abc import Iterable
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
                    id[0] == "q" and len(id) == 16
                )
        self._whereabouts = Whereabouts(named, near, root)

    def image(self, path: Path, digest: object) -> Path:
        """Where the picture is of a row that names this path and digest."""
        if not is_blank(digest):
            found = self._whereabouts.find(path, str(digest).strip())
        elif ids := self._ids.get(path):
            found = self._whereabouts.search(path, lambda d: any(row_id(d, q) == i for q, i in ids))
        else:
            return path
        if found is None:
            raise UnreadableImage(path, CHANGED)
        return found
