"""Finding an image by its content, after files were moved or renamed."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path

from askance.images.find import images_under
from askance.images.formats import is_image_name
from askance.written import file_digest


class Whereabouts:
    """Each file is read at most once, and other files only if an image is not in its place."""

    def __init__(self, named: Iterable[Path], near: Path, root: str | None = None) -> None:
        """The `named` images are those of a table in the folder `near`. They may have moved with
        it, taken each other's names, or gone to anywhere under `root`."""
        self._folders = list(dict.fromkeys(path.parent for path in named))
        self._above, self._root = [near.resolve(), *near.resolve().parents], root
        self._digest, self._places = cache(_digest), cache(self._places_of)

    def find(self, path: Path, digest: str) -> Path | None:
        return self._by_name(path, digest.__eq__) or self._elsewhere.get(digest)

    def search(self, path: Path, fits: Callable[[str], bool]) -> Path | None:
        """For an image whose digest is not known, but can be recognised."""
        return self._by_name(path, fits) or next(
            (other for digest, other in self._elsewhere.items() if fits(digest)), None
        )

    def _by_name(self, path: Path, fits: Callable[[str], bool]) -> Path | None:
        named = (place / path.name for place in self._places(path.parent))
        return next((one for one in named if (digest := self._digest(one)) and fits(digest)), None)

    def _places_of(self, folder: Path) -> list[Path]:
        """The folder itself, and wherever the end of its path now exists near the table."""
        starts = [*map(Path, filter(None, [self._root])), *self._above]
        ends = [folder.parts[cut:] for cut in range(1, len(folder.parts))]
        moved = [start.joinpath(*end) for end in ends for start in starts]
        places = dict.fromkeys([folder, *moved, *self._above])
        return [place.resolve() for place in places if os.path.isdir(place)]  # noqa: PTH112

    @cached_property
    def _elsewhere(self) -> dict[str, Path]:
        return {digest: path for path in self._others() if (digest := self._digest(path))}

    def _others(self) -> Iterator[Path]:
        places = dict.fromkeys(p for folder in self._folders for p in self._places(folder))
        # What merely lies above the table is tried by name, and is not searched.
        for place in (p for p in places if p not in self._above or p in self._folders):
            with suppress(OSError):
                yield from sorted(path for path in place.iterdir() if is_image_name(path.name))
        if self._root:
            yield from images_under(Path(self._root))


def _digest(path: Path) -> str | None:
    with suppress(OSError):
        return file_digest(path) if path.is_file() else None
    return None
