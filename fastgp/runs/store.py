"""Finished runs, kept in an SQLite file so that an interrupted job loses none."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

APPLICATION_ID, VERSION = int.from_bytes(b"FsGP"), 1
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS studies (name TEXT PRIMARY KEY, settings TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS runs (
    study TEXT NOT NULL REFERENCES studies,
    problem TEXT NOT NULL,
    arm TEXT NOT NULL,
    seed INTEGER NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (study, problem, arm, seed)
);
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {VERSION};
COMMIT;
"""

Record: TypeAlias = dict[str, Any]


class RunKey(NamedTuple):
    problem: str
    arm: str
    seed: int


class Store:
    """The runs of one study. Runs made under other settings are never mixed in."""

    def __init__(self, path: Path, study: str, settings: dict[str, Any]) -> None:
        self.path, self.study = path, study
        text = json.dumps(settings, sort_keys=True)
        with self._transaction() as database:
            self._check_format(database)
            database.execute("INSERT OR IGNORE INTO studies VALUES (?, ?)", (study, text))
            query = database.execute("SELECT settings FROM studies WHERE name = ?", (study,))
            if query.fetchone() != (text,):
                raise ValueError(
                    f"{path} holds runs that were made with other settings; use another"
                )

    def _check_format(self, database: sqlite3.Connection) -> None:
        application, version, tables = database.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_master) "
            "FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        if not tables:
            database.executescript(_SCHEMA)
        elif application != APPLICATION_ID:
            raise ValueError(f"{self.path} is not a store of fastgp runs")
        elif version != VERSION:
            raise ValueError(f"{self.path} is a store of version {version}; upgrade fastgp")

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.path, timeout=60)) as database, database:
                yield database
        except sqlite3.Error as error:
            raise ValueError(f"cannot use {self.path} as a store of runs: {error}") from None

    def records(self, keys: Iterable[RunKey]) -> dict[RunKey, Record]:
        """Those of the keys that are stored."""
        query = "SELECT record FROM runs WHERE study = ? AND problem = ? AND arm = ? AND seed = ?"
        with self._transaction() as database:
            return {
                key: json.loads(record)
                for key in keys
                for (record,) in database.execute(query, (self.study, *key))
            }

    def add(self, key: RunKey, record: Record) -> None:
        with self._transaction() as database:
            values = (self.study, *key, json.dumps(record))
            database.execute("INSERT OR IGNORE INTO runs VALUES (?, ?, ?, ?, ?)", values)
