import numpy as np
import pytest

import fastgp
from fastgp.prediction import schedules
from fastgp.prediction.learning import LEARNERS
from fastgp.prediction.online import Apprentice
from fastgp.prediction.policies import NO_STOPPING
from fastgp.prediction.traces import RunSet, decoded
from fastgp.runs.watched import watched
from fastgp.search.evolution import Search


def trace_of(losses):
    trace = fastgp.Trace()
    for loss in losses:
        trace.add([loss], [5])
    return trace


def telling_runs(count=200):
    """One in four is ahead from generation 5, and only those succeed, at generation 40."""
    good, bad = [9] * 5 + [1] * 35 + [0] * 21, [9] * 61
    return [trace_of(bad if run % 4 else good) for run in range(count)]


def test_features_by_hand():
    trace = fastgp.Trace()
    trace.add([7, 7], [1, 1])
    trace.add([3, np.nan], [10, 20], [30, 40])
    trace.add([1, 3], [20, 20], [5, 7], evaluations=1)
    runs = RunSet.of([decoded(trace.encoded())])
    assert {name: value.item() for name, value in runs.features(2).items()} == {
        **{"BFC": 0.25, "AFC": 0.25, "AALC": 5, "AELC": -29, "BF": 0.5, "AF": 0.375},
        **{"AAL": 20, "AEL": 6, "SPREAD": 0.125, "INVALID": 0, "DISTINCT": 1, "STALL": 0},
    }
    assert runs.spent_by(2) == 5


@pytest.mark.parametrize(
    ("method", "spent_on_four"),
    [("none", 41 + 3 * 61), ("cutoff", 4 * 41), ("staged", 41 + 3 * 7)]
    + [(method, 41 + 3 * 11) for method in ("threshold", "rule-list", "selected-rules")],
)
def test_each_learner_finds_the_best_policy_of_its_kind(method, spent_on_four):
    policy = fastgp.learn_policy(telling_runs(), 0, method)
    assert fastgp.StopPolicy.parse(str(policy)) == policy
    assert policy.replay(RunSet.of(telling_runs()), 0).rate() == pytest.approx(1 / spent_on_four)


def test_one_class_is_refused():
    with pytest.raises(ValueError, match="all of the 8 runs reach a loss of 9, so there is one"):
        fastgp.learn_policy(telling_runs(8), 9)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("AT 5:\nIF <empty> THEN yes;\nAT 9:\nIF BFX < 1 THEN no;", "line 4: unknown feature"),
        ("IF <empty> THEN stop;", "unknown class 'stop'"),
        ("IF <empty> THEN no;\nAT 10:\nIF <empty> THEN no;", "10 already has rules"),
    ],
)
def test_bad_policies(text, message):
    with pytest.raises(ValueError, match=message):
        fastgp.StopPolicy.parse(text)


@pytest.mark.parametrize("name", ["f1", "Qrt"])
def test_a_replay_is_what_happens_to_real_runs(name):
    def records(policy):
        problem = fastgp.problem(name, 0)
        searches = (Search(problem, random_state=seed, generations=15) for seed in range(6))
        return [watched(search, policy) for search in searches]

    plain = records(NO_STOPPING)
    runs = RunSet.of([decoded(record["trace"]) for record in plain])
    limit = np.median(runs.features(10)["AFC"])
    policy = fastgp.StopPolicy.parse(f"IF AFC < {limit} THEN no; IF <empty> THEN yes;")
    stopped = records(policy)
    assert [r["evaluations"] for r in stopped] == policy.replay(runs, -1).evaluations.tolist()
    kept = [a["trace"] == b["trace"] for a, b in zip(plain, stopped, strict=True)]
    assert kept == [r["stop_reason"] != "abandoned" for r in stopped] and sum(kept) == 3


def test_schedules_by_hand():
    runs = RunSet.of([trace_of([loss] * 121) for loss in [*range(1, 15), 0.5, 7.2]])
    assert schedules.luby_restarts(runs, 0)[:7].tolist() == [10, 10, 20, 10, 10, 20, 40]
    halved = [80, 40, 40, 20, 20, 20, 20] + [10] * 7 + [120, 10]
    assert schedules.successive_halving(runs, 0).tolist() == halved
    assert schedules.median_stopping(runs, 0).tolist() == [120] * 5 + [10] * 9 + [120, 10]


def test_an_audited_run_stands_for_ten_that_were_stopped():
    seen = []
    apprentice = Apprentice(lambda runs, _: seen.append(runs) or LEARNERS["staged"](runs, 0), 0)
    for count in (100, 4):
        for trace in telling_runs(count):
            apprentice.add(np.array(trace.rows))
        apprentice.refit()
    assert seen[1].weights[-5:].tolist() == [1, 1, 10, 10, 10]
    assert np.mean(list(map(apprentice.audits, range(2000)))) == pytest.approx(0.1, abs=0.02)


def test_one_lucky_run_does_not_carry_a_policy():
    runs = [*telling_runs(40), trace_of([0] * 61)]
    policy = fastgp.learn_policy(runs, 0)
    assert policy.replay(RunSet.of(telling_runs(4)), 0).success.sum() == 1
