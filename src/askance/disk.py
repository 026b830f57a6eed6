"""Writing that survives a kill or a full disk, and one writer for each output folder."""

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

LOCK = ".askance.lock"
OWN = ".askance.images"
"""Marks a folder of thumbnails or copies, so that they are never taken for new images."""


@contextmanager
def writing(path: Path, *also: type[Exception]) -> Iterator[None]:
    """Report a failure to write as such. `also` is what a library raises in place of OSError."""
    failures: tuple[type[Exception], ...] = (OSError, sqlite3.OperationalError, *also)
    try:
        yield
    except StorageError:
        raise
    except failures as error:
        raise StorageError(
            f"Could not write {path}: {error}. Is the disk full? Finished work is safe: make "
            "room, then run the same command again."
        ) from error


@contextmanager
def replacing(path: Path, *also: type[Exception]) -> Iterator[Path]:
    """Yield a scratch path, to become `path` (a file or a folder) only once it is whole."""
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


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    path.unlink(missing_ok=True)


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
def owning(folder: Path, outputs: Iterable[str]) -> Iterator[None]:
    """Hold `folder` for this process. Refuse one where the `outputs` patterns match others' files.

    The operating system releases the lock when the process dies, so none is ever stale.
    """
    marker = folder / LOCK
    theirs = [] if marker.exists() else [path for name in outputs for path in folder.glob(name)]
    if theirs:
        raise UserError(f"{theirs[0]} would be overwritten. Choose another --out, or move it.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except (FileExistsError, NotADirectoryError, PermissionError) as error:
        raise UserError(f"{folder} cannot be a folder for results: {error.strerror}.") from None
    lock = filelock.FileLock(folder / f"{LOCK}.held", blocking=False)
    with writing(marker):
        try:
            lock.acquire()
        except filelock.Timeout:
            holder = marker.read_text() if marker.exists() else "another process"
            raise UserError(
                f"{folder} is in use by {holder}. Wait for it to end, or choose another --out."
            ) from None
    try:
        with writing(marker):
            marker.write_text(f"process {os.getpid()}")
        yield
    finally:
        lock.release()
