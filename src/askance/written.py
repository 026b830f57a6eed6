"""The record of what askance wrote in a folder. Whatever else is there is the user's."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from threading import Lock

from askance.errors import UserError

RECORD = ".askance.written"
SET_ASIDE = ".askance.replaced"
OWN = ".askance.images"
"""Marks a folder of thumbnails or copies, so that they are never taken for new images."""
_INHERITED = "inherited"
_LITTER = {OWN, ".DS_Store", "Thumbs.db", "desktop.ini"}


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def files_at(path: Path) -> Iterator[Path]:
    """The file, or those in the folder. A link counts as a file, and is not followed."""
    if path.is_dir() and not path.is_symlink():
        for entry in sorted(path.iterdir()):
            yield from files_at(entry)
    elif os.path.lexists(path) and path.name not in _LITTER:
        yield path


class Written:
    """A file's digest is added before the file takes its place, so no kill leaves one unknown."""

    def __init__(self, folder: Path, resumes: bool) -> None:
        """`resumes` says that the folder holds earlier work of the same command."""
        self.folder, self._path, self._lock = folder, folder / RECORD, Lock()
        self._digests: dict[str, set[str]] = defaultdict(set)
        known = self._path.exists()
        lines = self._path.read_text("utf-8", "replace").splitlines() if known else []
        self._inherited = _INHERITED in lines if known else resumes
        """Whether a release that kept no record began it. Its files may or may not be edited."""
        self._unsaved = [] if known else [_INHERITED * resumes]
        for line in lines:
            digest, _, name = line.partition(" ")
            self._digests[name].add(digest)

    def may_replace(self, path: Path) -> bool:
        return all(self._is_own(file) or self._is_inherited(file) for file in files_at(path))

    def require_own(self, path: Path) -> None:
        for file in files_at(path):
            if not self.may_replace(file):
                known = self._name(file) in self._digests
                why = "has changed since askance wrote it" if known else "is not askance's"
                raise UserError(
                    f"{file} {why}, and would be overwritten. Move it, delete it to have it "
                    "written anew, or choose another --out."
                )

    def give_up(self, path: Path, successor: Path | None = None) -> bool:
        """Clear the way at `path`. Return whether a file there had to be set aside."""
        self.require_own(path)
        doubtful = []
        for file in filter(self._is_inherited, files_at(path)):
            new = successor and successor / file.relative_to(path)
            if not (new and new.is_file() and file_digest(new) == file_digest(file)):
                doubtful.append(file)
        for file in doubtful:
            kept = self.folder / SET_ASIDE / self._name(file)
            while kept.exists():
                kept = kept.with_name(f"{kept.name}.later")
            kept.parent.mkdir(parents=True, exist_ok=True)
            file.replace(kept)
        return bool(doubtful)

    def add(self, scratch: Path, path: Path) -> None:
        """`scratch` is about to become `path`."""
        found = [
            (file_digest(f), self._name(path / f.relative_to(scratch))) for f in files_at(scratch)
        ]
        with self._lock:
            for digest, name in found:
                if digest not in self._digests[name]:
                    self._digests[name].add(digest)
                    self._unsaved.append(f"{digest} {name}")
            self.save()

    def save(self) -> None:
        if self._unsaved:
            with self._path.open("a", encoding="utf-8") as file:
                file.write("".join(f"\n{line}" for line in self._unsaved))  # Past any torn line.
            self._unsaved.clear()

    def _name(self, file: Path) -> str:
        return file.relative_to(self.folder).as_posix()

    def _is_own(self, file: Path) -> bool:
        digests = self._digests.get(self._name(file))
        return bool(digests and file.is_file() and file_digest(file) in digests)

    def _is_inherited(self, file: Path) -> bool:
        return self._inherited and self._name(file) not in self._digests and file.is_file()
