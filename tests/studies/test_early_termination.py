import csv
import json
import re

import numpy as np
import pytest

import fastgp
from fastgp.studies.early_termination import experiment
from fastgp.studies.early_termination.order import distances, selection_chances
from fastgp.studies.early_termination.paper import TABLE_IV, effect


def test_a_reversed_order_is_one_and_a_half_away():
    losses = np.array([4.0, 3, 2, 1])
    chances = selection_chances(losses, 3)
    assert (64 * chances).tolist() == [1, 7, 19, 37]
    distance, there, back, both = distances(chances, selection_chances(-losses, 3))
    divergence = (36 * np.log(37) + 12 * np.log(19 / 7)) / 64
    assert [distance, there, back, both] == pytest.approx([1.5, *divergence * np.array([1, 1, 2])])


def test_tied_programs_share_their_chances():
    assert (64 * selection_chances(np.array([1, np.inf, np.inf, 2]), 3)).tolist() == [37, 4, 4, 19]


@pytest.mark.parametrize(
    ("label", "names"),
    [
        ("not faster, similar", "E5P E6P E7P"),
        ("faster, worse", "Lake Root 2vQrt"),
        ("faster, similar", "DE1 Trg2 2vFrac"),
        ("faster, better", "DE2 Qrt Trg1 2vTrg1 2vTrg2"),
    ],
)
def test_our_cut_offs_give_the_paper_s_table_v(label, names):
    rows = [TABLE_IV[name] for name in names.split()]
    assert {effect(row.fitness_ratio, row.time_ratio) for row in rows} == {label}


def test_reproduce(command, tmp_path, monkeypatch):
    arguments = ["reproduce", "early-termination", "--problems", "Qrt,E5P", "--runs", 2]
    arguments += ["--out", tmp_path, "--n-jobs", 1, "--json"]
    found = json.loads(command(*arguments)[1])

    full, early = (
        sum(
            fastgp.evolve(fastgp.problem("Qrt", seed), termination=rule, random_state=seed).work
            for seed in (1, 2)
        )
        for rule in ("none", "best-so-far")
    )
    with (tmp_path / "table_iv_cost.csv").open(encoding="utf-8") as file:
        qrt, _ = csv.DictReader(file)
    assert (float(qrt["work ratio"]), qrt["paper's time ratio"]) == (full / early, "4.17")
    assert [row["problem"] for row in found["generalisation"]] == ["Qrt"]

    pictures = re.findall(r"\((\w+\.png)\)", (tmp_path / "report.md").read_text(encoding="utf-8"))
    assert [(tmp_path / name).read_bytes()[1:4] for name in pictures] == [b"PNG"] * 4

    monkeypatch.setattr(experiment, "run_one", lambda key: pytest.fail(f"{key} ran again"))
    assert json.loads(command(*arguments)[1]) == found
