import math
import sqlite3
from contextlib import closing

import pytest

from fastgp.runs.batch import run_all
from fastgp.runs.store import RunKey, Store

KEYS = [RunKey("it's", "arm", seed) for seed in range(5)]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "runs.sqlite"


def execute(path, script):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(script)


def test_an_interrupted_job_resumes_from_its_finished_runs(path):
    made = []

    def run(key):
        made.append(key.seed)
        if len(made) == 4:
            raise KeyboardInterrupt
        return {"loss": math.inf if key.seed else 0.1}

    with pytest.raises(KeyboardInterrupt):
        run_all(run, KEYS, 1, Store(path, "study", {}))
    records = run_all(run, KEYS, 1, Store(path, "study", {}))
    assert made == [0, 1, 2, 3, 3, 4]
    assert [record["loss"] for record in records.values()] == [0.1] + [math.inf] * 4


def test_studies_share_a_file_but_not_their_runs(path):
    Store(path, "one", {"size": 1}).add(KEYS[0], {})
    assert Store(path, "two", {"size": 2}).records(KEYS) == {}
    with pytest.raises(ValueError, match="other settings"):
        Store(path, "one", {"size": 2})
    assert Store(path, "one", {"size": 1}).records(KEYS) == {KEYS[0]: {}}


def test_version_1_opens(path):
    execute(
        path,
        """
        CREATE TABLE studies (name TEXT PRIMARY KEY, settings TEXT NOT NULL);
        CREATE TABLE runs (study, problem, arm, seed, record);
        INSERT INTO studies VALUES ('s', '{"a": 1}');
        INSERT INTO runs VALUES ('s', 'Qrt', 'full', 7, '{"loss": Infinity}');
        PRAGMA application_id = 1181960016;
        PRAGMA user_version = 1;
        """,
    )
    assert Store(path, "s", {"a": 1}).records([RunKey("Qrt", "full", 7)]) == {
        ("Qrt", "full", 7): {"loss": math.inf}
    }


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda path: path.write_text("notes " * 100), "not a database"),
        (lambda path: execute(path, "CREATE TABLE mine (x)"), "not a store of fastgp runs"),
        (lambda p: (Store(p, "s", {}), execute(p, "PRAGMA user_version = 9")), "version 9"),
    ],
)
def test_other_files_are_refused_and_left_as_they_are(path, write, message):
    write(path)
    before = path.read_bytes()
    with pytest.raises(ValueError, match=message):
        Store(path, "s", {})
    assert path.read_bytes() == before
