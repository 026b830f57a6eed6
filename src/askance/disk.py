"""Writing that survives a kill or a full disk, and that replaces nothing of the user's."""

import errno
import json
import os
import shutil
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import filelock

from askance.errors import StorageError, UserError
from askance.progress import say
from askance.written import OWN, SET_ASIDE, Written

LOCK = ".askance.lock"
_READ_ONLY = {errno.EACCES, errno.EPERM, errno.EROFS, "SQLITE_READONLY", "SQLITE_CANTOPEN"}
_records: dict[Path, Written] = {}
"""Of the output folders that are open."""


@contextmanager
def writing(path: Path, *also: type[Exception]) -> Iterator[None]:
    """Report a failure to write as such. `also` is what a library raises in place of OSError."""
    failures: tuple[type[Exception], ...] = (OSError, sqlite3.OperationalError, *also)
    try:
        yield
    except StorageError:
        raise
    except failures as error:
        sqlite_code = "_".join(getattr(error, "sqlite_errorname", "").split("_")[:2])
        if {getattr(error, "errno", None), sqlite_code} & _READ_ONLY:
            raise UserError(
                f"{path} cannot be written: it or its folder is read-only. Allow writing there, "
                "or work on a copy."
            ) from error
        raise StorageError(
            f"Could not write {path}: {error}. Is the disk full? Finished work is safe: make "
            "room, then run the same command again."
        ) from error


@contextmanager
def creating(path: Path, *also: type[Exception]) -> Iterator[Path]:
    """Yield a scratch path, to become `path` (a file or a folder) only once it is whole.

    For names that no user would choose, such as a digest. All others go through `replacing`.
    """
    scratch = path.with_name(f".{path.name}.partial")
    with writing(path, *also):
        path.parent.mkdir(parents=True, exist_ok=True)
        remove(scratch)
        try:
            yield scratch
            if path.is_dir():
                remove(path)
            scratch.replace(path)
        finally:
            remove(scratch)


@contextmanager
def replacing(path: Path, *also: type[Exception]) -> Iterator[Path]:
    """As `creating`, provided that what is at `path` is as askance wrote it."""
    require_own(path)
    with creating(path, *also) as scratch:
        yield scratch
        _make_way(path, scratch)


@contextmanager
def filling(folder: Path, last: str, *also: type[Exception]) -> Iterator[Path]:
    """Yield a scratch folder whose files then join `folder`. One that has `last` has them all."""
    scratch = folder / ".askance.partial"
    with writing(folder, *also):
        remove(scratch)
        scratch.mkdir(parents=True)
        try:
            yield scratch
            files = sorted(scratch.iterdir(), key=lambda file: file.name == last)
            for file in files:
                require_own(folder / file.name)
            discard(folder / last)
            for file in files:
                with replacing(folder / file.name) as target:
                    file.rename(target)
        finally:
            remove(scratch)


def discard(path: Path) -> None:
    """Remove an output that is out of date, provided that it is as askance wrote it."""
    with writing(path):
        _make_way(path)
        remove(path)


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    path.unlink(missing_ok=True)


def may_replace(path: Path) -> bool:
    record = _record_of(path)
    return not record or record.may_replace(path.absolute())


def require_own(path: Path) -> None:
    if record := _record_of(path):
        record.require_own(path.absolute())


def _make_way(path: Path, successor: Path | None = None) -> None:
    if record := _record_of(path):
        if record.give_up(path.absolute(), successor):
            say(f"The earlier {path} may hold edits, so it is kept in {record.folder / SET_ASIDE}.")
        if successor:
            record.add(successor, path.absolute())


def _record_of(path: Path) -> Written | None:
    return next(filter(None, map(_records.get, path.absolute().parents)), None)


def make_own(folder: Path) -> None:
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        (folder / OWN).touch()


def write_text(path: Path, parts: Iterable[str]) -> None:
    # A file name that is not UTF-8 holds lone surrogates. Escaped, they are still valid JSON.
    with (
        replacing(path) as scratch,
        scratch.open("w", encoding="utf-8", errors="backslashreplace") as file,
    ):
        file.writelines(parts)


def write_json(path: Path, value: Mapping[str, Any]) -> None:
    write_text(path, [json.dumps(value, indent=2, ensure_ascii=False), "\n"])


def write_rows(path: Path, rows: Iterable[Mapping[str, Any]]) -> None:
    write_text(path, (json.dumps(row, ensure_ascii=False, default=str) + "\n" for row in rows))


@contextmanager
def recording(folder: Path, outputs: Iterable[str], resumes: bool) -> Iterator[None]:
    """Within, nothing of the user's in `folder` is replaced. Where one of the `outputs` patterns
    would come to that, it is refused at once."""
    record = Written(folder.absolute(), resumes)
    for pattern in outputs:
        for path in record.folder.glob(pattern):
            record.require_own(path)
    with writing(folder):
        record.save()
    _records[record.folder] = record
    try:
        yield
    finally:
        del _records[record.folder]


@contextmanager
def owning(folder: Path, outputs: Iterable[str], resumes: bool = False) -> Iterator[None]:
    """Hold `folder` for this process, and record what it writes there.

    The operating system releases the lock when the process dies, so none is ever stale.
    """
    marker = folder / LOCK
    with writing(folder):
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except (FileExistsError, NotADirectoryError) as error:
            raise UserError(f"{folder} cannot be a folder for results: {error.strerror}.") from None
        lock = filelock.FileLock(folder / f"{LOCK}.held", blocking=False)
        try:
            lock.acquire()
        except filelock.Timeout:
            holder = marker.read_text() if marker.exists() else "another process"
            raise UserError(
                f"{folder} is in use by {holder}. Wait for it to end, or choose another --out."
            ) from None
    try:
        with writing(folder):
            marker.write_text(f"process {os.getpid()}")
        with recording(folder, outputs, resumes):
            yield
    finally:
        lock.release()
