import json
import os

import numpy as np
import pandas as pd
import pytest

import fastgp

VERSION_1 = {
    "format": "fastgp-model",
    "version": 1,
    "target": "strength",
    "columns": ["water", "Age (day)", "mix=wet"],
    "categories": {"mix": ["dry", "wet"]},
    "formula": "stored_half(`Age (day)`) - 0.25*water",
    "front": [
        {"formula": "7*`mix=wet`", "loss": 2.5},
        {"formula": "stored_half(`Age (day)`) - 0.25*water", "loss": 1.5},
    ],
    "primitives": [{"name": "stored_half", "formula": "a/2", "arguments": ["a"]}],
}


def test_version_1_loads_and_is_what_is_saved(tmp_path):
    (tmp_path / "old.json").write_text(json.dumps(VERSION_1))
    model = fastgp.load(tmp_path / "old.json")
    assert model.predict([[4, 10, 1]]).tolist() == [4]
    assert model.predict(pd.DataFrame({"mix": ["Wet", "dry", None]}), 0).tolist() == [7, 0, 0]
    assert model.predict(
        pd.DataFrame({"Age (day)": [10], "water": [4], "note": ["x"]})
    ).tolist() == [4]
    model.save(tmp_path / "new.json")
    assert json.loads((tmp_path / "new.json").read_text()) == VERSION_1


def test_predicts_the_same_in_a_new_process(tmp_path, new_process):
    """Need: a saved model loads in a new process and predicts exactly the same values."""
    fastgp.primitive("bump", "exp(-a*a)")
    model = fastgp.Model(fastgp.parse(f"bump(x0*{np.pi})/3 + sin(x1)"))
    model.save(tmp_path / "model.json")
    code = "import fastgp, sys; print(fastgp.load(sys.argv[1]).predict([[0.1, 2]]).item())"
    assert float(new_process(code, tmp_path / "model.json")) == model.predict([[0.1, 2]])


def test_a_failed_save_leaves_the_earlier_file(tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    fastgp.Model(fastgp.parse("1")).save(path := tmp_path / "model.json")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        fastgp.Model(fastgp.parse("2")).save(path)
    assert (fastgp.load(path).formula_, list(tmp_path.iterdir())) == ("1", [path])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"format": "fastgp-mo', "not valid JSON"),
        ("[]", "not a fastgp model"),
        ('{"format": "fastgp-model", "version": 1}', "has no 'front'"),
        (json.dumps(VERSION_1 | {"version": 2}), "version 2"),
        (json.dumps(VERSION_1 | {"formula": "__import__('os')"}), "unknown function"),
        (json.dumps(VERSION_1 | {"formula": 3}), "cannot load"),
        (json.dumps(VERSION_1 | {"primitives": [{"name": 1, "formula": "a"}]}), "cannot load"),
    ],
)
def test_damaged_files(tmp_path, text, message):
    (tmp_path / "model.json").write_text(text)
    with pytest.raises(ValueError, match=message):
        fastgp.load(tmp_path / "model.json")
