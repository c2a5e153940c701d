import json

import numpy as np
import pytest

from fastgp.prediction.policies import Outcomes
from fastgp.studies.run_prediction import classifiers, fair, stopping
from fastgp.studies.run_prediction.paper import PAPER


def test_the_paper_s_counts_give_its_tests_and_rates():
    tests = [stopping.errors(row.confusion)["Fisher's p"] for row in PAPER.values()]
    assert tests == pytest.approx([0.06, 0.19, 0.40, 0.08], abs=0.005)
    gains = [stopping.rates(PAPER[name].confusion)["gain"] for name in ("f1", "f2")]
    assert gains == pytest.approx([11.43, 19.52], abs=0.005)


def test_the_fair_measure_by_hand():
    def runs(cost):
        return Outcomes(np.ones(20, bool), np.full(20, cost))

    problems = [
        {fair.PLAIN: fair.Trial(runs(8)), "ours": fair.Trial(runs(cost), runs(8))}
        for cost in (1, 4)
    ]
    assert fair.ratio(problems, "ours").value == pytest.approx((8 * 2) ** 0.5)
    assert fair.ratio(problems[:1], "ours", charged=True).value == pytest.approx(8 / 9)
    assert fair.ratio(problems[:1], "ours", charged=True, credited=True)[0] == pytest.approx(16 / 9)


@pytest.mark.skipif(not classifiers.weka_jar(), reason="Weka is not installed")
def test_weka_s_accuracies_are_read():
    X = np.arange(40.0).repeat(4).reshape(40, 4)
    training = classifiers.Labelled(X, np.where(X[:, 0] < 10, "yes", "no"))
    test = classifiers.Labelled(X[8:12], training.y[8:12])
    jar = classifiers.weka_jar()
    assert classifiers._with_weka(jar, "ZeroR", training, test) == [0.75, 0.5]
    assert classifiers._with_weka(jar, "J48", training, test) == [1, 1]


def test_reproduce_without_weka(command, tmp_path, monkeypatch):
    monkeypatch.setenv("WEKA_JAR", str(tmp_path / "none.jar"))
    arguments = ["reproduce", "run-prediction", "--problems", "f1", "--runs", 20]
    found = json.loads(command(*arguments, "--out", tmp_path, "--n-jobs", 1, "--json")[1])
    (counts,) = found["table_1"]
    majority = next(row for row in found["table_3"] if row["learner"] == "ZeroR (stand-in)")
    assert majority["held-out %"] == pytest.approx(5 * max(counts["no"], counts["yes"]))
    assert (tmp_path / "f1.arff").read_text().count(",yes\n") == counts["yes"]
    assert "PART and JRip are left out" in (tmp_path / "report.md").read_text()
    assert (tmp_path / "figure_2.png").read_bytes()[1:4] == b"PNG"
