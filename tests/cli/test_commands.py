import csv
import json
import signal
import subprocess
import sys

import numpy as np
import pytest

import fastgp
from tests.real_tables import DATA

QUICK = ["--population-size", "200", "--generations", "5"]
BRIEF = ["--max-evaluations", "3000"]


@pytest.fixture
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [f"row {i};{i},5;{i % 7};{2 * i + 4}" for i in range(50)]
    rows[3], rows[9] = "row 3;;3;10", "row 9;9,5;;22"
    (tmp_path / "data.csv").write_text("\n".join(["name;Age (day);other;y", *rows]))
    return "data.csv"


def test_fit_then_predict(command, data):
    status, out, _ = command("fit", data, "--target", "y", "-o", "model.json", "--json", *BRIEF)
    fit = json.loads(out)
    assert (status, fit["formula"], fit["size"]) == (0, "2*`Age (day)` + 3", 5)
    assert (fit["rows"], fit["held_out_rows"], fit["incomplete_rows"]) == (38, 10, 2)
    assert (fit["loss"], fit["held_out_loss"], fit["held_out_r2"]) == (0, 0, 1)
    assert fit["columns_left_out"] == ["name"]
    assert fastgp.load("model.json").formula_ == fit["formula"]

    header, *rows = csv.reader(command("predict", "model.json", data)[1].splitlines())
    assert header == ["prediction"]
    assert rows == [["" if i == 3 else f"{2.0 * i + 4}"] for i in range(50)]


def test_fit_reports_in_words(command, data):
    out = command("fit", data, "--target", "Y", "--exclude", "other", *BRIEF)[1]
    assert "\ny = 2*`Age (day)` + 3\n" in out
    assert "Rows left out for an empty cell: 1." in out


def test_a_text_column_as_indicators(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    metals = ["steel", "Brass", "brass ", ""]
    rows = [f"{metals[i % 4]},{i},{i + 10 * (i % 4 in (1, 2))}" for i in range(60)]
    (tmp_path / "parts.csv").write_text("\n".join(["metal,$x^,y", *rows]))
    out = command("fit", "parts.csv", "--target", "y", "-o", "m.json", "--plot", "p.png")[1]
    assert "y = `$x^` + 10*`metal=Brass`\n" in out or "y = 10*`metal=Brass` + `$x^`\n" in out
    assert (tmp_path / "p.png").read_bytes()[1:4] == b"PNG"
    (tmp_path / "new.csv").write_text("$x^,metal\n1,BRASS\n2,steel")
    assert command("predict", "m.json", "new.csv")[1].split() == ["prediction", "11.0", "2.0"]
    (tmp_path / "new.csv").write_text("$x^,metal\n1,bras")
    assert "unknown value 'bras'" in command("predict", "m.json", "new.csv")[2]


def test_chosen_columns_and_no_holdout(command, data):
    options = ["--columns", "other", "--holdout", "0", "--json", *BRIEF]
    fit = json.loads(command("fit", data, "--target", "y", *options)[1])
    assert (fit["columns"], fit["rows"], fit["held_out_r2"]) == (["other"], 49, None)


def test_run_is_the_library_call(command):
    run = json.loads(command("run", "Trg1", "--seed", 3, "--json")[1])
    result = fastgp.evolve(fastgp.problem("Trg1", random_state=3), random_state=3)
    assert (run["formula"], run["loss"], run["generations"]) == (str(result.best), result.loss, 51)
    assert command("run", "Trg1", "--seed", 3)[1].startswith(f"y = {result.best}\n")


def test_run_prints_an_equation_for_each_state(command):
    algae, zooplankton, _, loss, _ = command("run", "Lake", *QUICK)[1].splitlines()
    rates = f"{algae.removeprefix('dba/dt = ')}; {zooplankton.removeprefix('dbz/dt = ')}"
    assert loss == f"RMSE {fastgp.problem('Lake', 0).score(rates).loss[0]:.6g} on 2424 cases."


def test_run_with_a_grammar_file(command, tmp_path):
    (path := tmp_path / "horner.bnf").write_text("<p> ::= x0 | x0*(1 + <p>)")
    run = json.loads(command("run", "Qrt", "--grammar", path, "--json", *QUICK)[1])
    assert run["formula"] == "x0*(1 + x0*(1 + x0*(1 + x0)))"


def test_compare_on_a_table(command, data, tmp_path):
    options = ["--target", "y", "--runs", 6, "--n-jobs", 1, "--json", *QUICK]
    found = json.loads(command("compare", data, *options, "--plot", tmp_path / "errors.png")[1])
    assert found["held_out"]
    assert list(found["rules"]) == ["none", "best-so-far"]
    assert (tmp_path / "errors.png").read_bytes()[1:4] == b"PNG"
    assert "Error: no difference shown" in found["verdicts"]["best-so-far"]


def test_speed(command):
    results = json.loads(command("speed", "--rows", 100, "--json")[1])["results"]
    assert [result["functions"] for result in results] == ["arithmetic", "transcendental"]
    assert {"fastgp float32", "NumPy float64"} <= results[0]["speeds"].keys()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("fit data.csv --target othre", "did you mean 'other'"),
        ("fit data.csv --target name", "column 'name' has 'row 0' in data row 1"),
        ("fit data.csv --target y --columns y", "cannot also be an input"),
        ("fit data.csv --target y --holdout 1", "held-out share"),
        ("fit data.csv --target y --max-size 0", "max_size must be"),
        ("fit data.csv --target y -o data.csv", "overwrite the table"),
        ("fit data.csv --target y -o nowhere/model.json", "folder that exists"),
        ("fit missing.csv --target y", "No such file"),
        ("predict data.csv data.csv", "not valid JSON"),
        ("predict model.json data.csv", "unknown column 'weight'"),
        ("run Qtr", "did you mean 'Qrt'"),
        ("run Qrt --grammar data.csv", "data.csv: line 1: expected a rule"),
        ("compare data.csv", "with --target"),
        ("compare Qrt --runs 3", "fewer than 6 runs"),
        ("reproduce early-termination --problems Qtr", "did you mean 'Qrt'"),
    ],
)
def test_errors_are_short(command, data, arguments, message):
    fastgp.Model(fastgp.parse("weight", ["weight"])).save("model.json")
    status, out, err = command(*arguments.split())
    assert (status, out) == (1, "")
    assert message in err.splitlines()[-1]


def test_ctrl_c_keeps_the_formula(tmp_path):
    arguments = ["fit", DATA / "power_plant.csv", "--target", "EP", "--max-evaluations", "1e9"]
    arguments += ["--json", "-o", tmp_path / "model.json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-m", "fastgp", *arguments], **pipes) as process:
        next(line for line in process.stderr if "formula/s" in line and "?" not in line)
        process.send_signal(signal.SIGINT)
        fit = json.loads(process.communicate(timeout=60)[0])
    assert (process.returncode, fit["stop_reason"]) == (0, "interrupted")
    assert fastgp.load(tmp_path / "model.json").formula_ == fit["formula"]
    assert np.isfinite(fit["held_out_loss"])
