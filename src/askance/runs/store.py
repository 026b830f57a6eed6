"""The run's one source of truth. Every other file in a run folder, bar the models, is a view."""

import json
import os
import sqlite3
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from askance import disk
from askance.errors import UserError

NAME = "run.sqlite"
FORMAT = 1
_SCHEMA = f"""
BEGIN;
-- Settings, the self-test, each round's lineage, and single rows' results, as JSON.
CREATE TABLE notes (key TEXT PRIMARY KEY, value TEXT NOT NULL);
-- Saves reading an unchanged file again. No result is keyed by path.
CREATE TABLE files (path BLOB PRIMARY KEY, stamp TEXT NOT NULL, identity TEXT NOT NULL);
-- An image's place in the order and its side of the split, both for the life of the run.
CREATE TABLE images (
    position INTEGER PRIMARY KEY, digest TEXT UNIQUE NOT NULL, held_out INTEGER NOT NULL,
    likeness TEXT NOT NULL, subfolder TEXT NOT NULL
);
CREATE TABLE work (
    round INTEGER, digest TEXT, proposer TEXT, findings TEXT NOT NULL, seconds REAL NOT NULL,
    PRIMARY KEY (round, digest, proposer)
);
PRAGMA user_version = {FORMAT};
COMMIT;
"""


class Store:
    def __init__(self, folder: Path) -> None:
        self.path = folder / NAME
        with disk.writing(self.path):
            self._db = sqlite3.connect(self.path, check_same_thread=False)
        try:
            with disk.writing(self.path):
                found = self._db.execute("PRAGMA user_version").fetchone()[0]
                if found == 0:
                    self._db.executescript(_SCHEMA)
            if found > FORMAT:
                raise UserError(
                    f"{folder} has run format {found} and this askance reads up to {FORMAT}. "
                    "Upgrade askance."
                )
        except BaseException as error:
            self.close()
            if isinstance(error, sqlite3.DatabaseError):
                raise UserError(
                    f"{self.path} is damaged ({error}). Choose another --out."
                ) from None
            raise

    def close(self) -> None:
        self._db.close()

    def _write(self, statement: str, rows: Iterable[tuple[Any, ...]]) -> None:
        with disk.writing(self.path), self._db:
            self._db.executemany(statement, rows)

    def note(self, key: str) -> Any:
        found = self._db.execute("SELECT value FROM notes WHERE key = ?", (key,)).fetchone()
        return json.loads(found[0]) if found else None

    def set_note(self, key: str, value: Any) -> None:
        self.set_notes({key: value})

    def set_notes(self, notes: Mapping[str, Any]) -> None:
        rows = ((key, json.dumps(value)) for key, value in notes.items())
        self._write("REPLACE INTO notes VALUES (?, ?)", rows)

    def files(self) -> dict[str, tuple[str, Any]]:
        """The stamp and the identity, by path."""
        rows = self._db.execute("SELECT * FROM files")
        return {os.fsdecode(path): (stamp, json.loads(value)) for path, stamp, value in rows}

    def add_files(self, files: Mapping[tuple[str, str], Any]) -> None:
        rows = ((os.fsencode(p), stamp, json.dumps(value)) for (p, stamp), value in files.items())
        self._write("REPLACE INTO files VALUES (?, ?, ?)", rows)

    def images(self) -> list[tuple[str, bool, str, str]]:
        """Digest, whether held out, likeness and subfolder, in the run's order."""
        rows = self._db.execute("SELECT * FROM images ORDER BY position")
        return [(digest, bool(held), like, folder) for _, digest, held, like, folder in rows]

    def add_images(self, images: Iterable[tuple[str, bool, str, str]]) -> None:
        self._write("INSERT INTO images VALUES (NULL, ?, ?, ?, ?)", images)

    def findings(self, round: int, digest: str, proposer: str) -> str | None:
        query = "SELECT findings FROM work WHERE round = ? AND digest = ? AND proposer = ?"
        found = self._db.execute(query, (round, digest, proposer)).fetchone()
        return found[0] if found else None

    def findings_of(self, digest: str, rounds: int) -> list[str]:
        """Of the first so many rounds, in order."""
        query = "SELECT findings FROM work WHERE round = ? AND digest = ? ORDER BY rowid"
        return [row[0] for n in range(rounds) for row in self._db.execute(query, (n + 1, digest))]

    def finished(self, round: int, proposer: str) -> set[str]:
        query = "SELECT digest FROM work WHERE round = ? AND proposer = ?"
        return {digest for (digest,) in self._db.execute(query, (round, proposer))}

    def add_findings(
        self, round: int, digest: str, proposer: str, findings: str, seconds: float
    ) -> None:
        row = round, digest, proposer, findings, seconds
        self._write("INSERT INTO work VALUES (?, ?, ?, ?, ?)", [row])

    def last_round(self) -> int:
        """The latest round with any finished image; 0 in a new run."""
        return int(self._db.execute("SELECT coalesce(max(round), 0) FROM work").fetchone()[0])

    def seconds(self, round: int) -> float:
        query = "SELECT total(seconds) FROM work WHERE round = ?"
        return float(self._db.execute(query, (round,)).fetchone()[0])

    def is_blank(self) -> bool:
        """Whether no model has done anything yet. These notes hold no results."""
        query = """SELECT 1 FROM notes
            WHERE key NOT IN ('work', 'training', 'served') AND key NOT LIKE 'failed %' LIMIT 1"""
        return not self.last_round() and not self._db.execute(query).fetchone()

    def reset(self) -> None:
        """Forget the choices of a start that came to nothing."""
        with disk.writing(self.path):
            self._db.executescript("BEGIN; DELETE FROM notes; DELETE FROM images; COMMIT;")
