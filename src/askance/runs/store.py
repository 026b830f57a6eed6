"""The run's one source of truth. Every other file in a run folder, bar the models, is a view."""

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from askance import disk
from askance.errors import UserError

NAME = "run.sqlite"
FORMAT = 2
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
        self._db.text_factory = bytes.decode  # Or garbled text would pass for a failure to write.
        try:
            [(found,)] = self._read("PRAGMA user_version")
            self.format: int = found or FORMAT
            if found == 0:
                if self._read("SELECT 1 FROM sqlite_schema"):
                    raise UserError(f"{self.path} is not askance's. Choose another --out.")
                with self._intact():
                    self._db.executescript(_SCHEMA)
            if found > FORMAT:
                raise UserError(
                    f"{folder} has run format {found} and this askance reads up to {FORMAT}. "
                    "Upgrade askance."
                )
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._db.close()

    def damaged(self, cause: object) -> UserError:
        return UserError(
            f"{self.path} is damaged ({cause}). Put back a copy of it, or choose another --out. "
            "The rows in round-*/questions.jsonl can still be given to `train` and `export`."
        )

    @contextmanager
    def _intact(self) -> Iterator[None]:
        """A damaged page shows only when it is read, which may be at any query."""
        try:
            with disk.writing(self.path):
                yield
        except (sqlite3.DatabaseError, UnicodeDecodeError, json.JSONDecodeError) as error:
            raise self.damaged(error) from None

    def _read(self, query: str, *values: object) -> list[Any]:
        with self._intact():
            return self._db.execute(query, values).fetchall()

    def _write(self, statement: str, rows: Iterable[tuple[Any, ...]]) -> None:
        with self._intact(), self._db:
            self._db.executemany(statement, rows)

    def note(self, key: str) -> Any:
        found = self._read("SELECT value FROM notes WHERE key = ?", key)
        with self._intact():
            return json.loads(found[0][0]) if found else None

    def set_note(self, key: str, value: Any) -> None:
        self.set_notes({key: value})

    def set_notes(self, notes: Mapping[str, Any]) -> None:
        rows = ((key, json.dumps(value)) for key, value in notes.items())
        self._write("REPLACE INTO notes VALUES (?, ?)", rows)

    def files(self) -> dict[str, tuple[str, Any]]:
        """The stamp and the identity, by path."""
        rows = self._read("SELECT * FROM files")
        with self._intact():
            return {os.fsdecode(path): (stamp, json.loads(value)) for path, stamp, value in rows}

    def add_files(self, files: Mapping[tuple[str, str], Any]) -> None:
        rows = ((os.fsencode(p), stamp, json.dumps(value)) for (p, stamp), value in files.items())
        self._write("REPLACE INTO files VALUES (?, ?, ?)", rows)

    def images(self) -> list[tuple[str, bool, str, str]]:
        """Digest, whether held out, likeness and subfolder, in the run's order."""
        rows = self._read("SELECT * FROM images ORDER BY position")
        return [(digest, bool(held), like, folder) for _, digest, held, like, folder in rows]

    def add_images(self, images: Iterable[tuple[str, bool, str, str]]) -> None:
        self._write("INSERT INTO images VALUES (NULL, ?, ?, ?, ?)", images)

    def findings(self, round: int, digest: str, proposer: str) -> str | None:
        query = "SELECT findings FROM work WHERE round = ? AND digest = ? AND proposer = ?"
        found = self._read(query, round, digest, proposer)
        return found[0][0] if found else None

    def findings_of(self, digest: str, rounds: int) -> list[str]:
        """Of the first so many rounds, in order."""
        query = "SELECT findings FROM work WHERE round = ? AND digest = ? ORDER BY rowid"
        return [row[0] for n in range(rounds) for row in self._read(query, n + 1, digest)]

    def finished(self, round: int, proposer: str) -> set[str]:
        query = "SELECT digest FROM work WHERE round = ? AND proposer = ?"
        return {digest for (digest,) in self._read(query, round, proposer)}

    def asked_about(self) -> set[str]:
        return {digest for (digest,) in self._read("SELECT DISTINCT digest FROM work")}

    def add_findings(
        self, round: int, digest: str, proposer: str, findings: str, seconds: float
    ) -> None:
        row = round, digest, proposer, findings, seconds
        self._write("INSERT INTO work VALUES (?, ?, ?, ?, ?)", [row])

    def last_round(self) -> int:
        """The latest round with any finished image; 0 in a new run."""
        return int(self._read("SELECT coalesce(max(round), 0) FROM work")[0][0])

    def seconds(self, round: int) -> float:
        query = "SELECT total(seconds) FROM work WHERE round = ?"
        return float(self._read(query, round)[0][0])

    def is_blank(self) -> bool:
        """Whether no model has done anything yet. These notes hold no results."""
        query = """SELECT 1 FROM notes
            WHERE key NOT IN ('work', 'training', 'served', 'method', 'boxes')
            AND key NOT LIKE 'failed %' AND value != 'null' LIMIT 1"""
        return not self.last_round() and not self._read(query)

    def reset(self) -> None:
        """Forget the choices of a start that came to nothing."""
        with self._intact():
            self._db.executescript("BEGIN; DELETE FROM notes; DELETE FROM images; COMMIT;")
