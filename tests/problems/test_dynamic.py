import datetime

import numpy as np
import pandas as pd
import pytest

import fastgp
from fastgp.problems import lake
from tests import reference


@np.errstate(all="ignore")
def euler(program, drivers, start, step):
    """Steps x states."""
    states = [np.array(start, float)]
    for row in drivers[:-1]:
        rates = reference.outputs(program, np.append(row, states[-1])[None])
        states.append(states[-1] + step * np.ravel(rates))
    return np.array(states[1:])


@pytest.mark.parametrize(("rows", "step"), [(4, 1), (33, 0.5), (65, 1), (66, 0.125), (150, 0.25)])
@pytest.mark.parametrize("loss", ["rmse", "mae"])
def test_stops_at_the_case_that_a_plain_loop_does(rows, step, loss):
    u, v, observed = np.random.default_rng(rows).normal(size=(3, rows))
    table = {"t": step * np.arange(rows), "u": u, "v": v, "a": observed}
    problem = fastgp.DynamicModel(table, {"a": 0.5, "b": -1}, time="t", loss=loss)
    functions = ["add", "sub", "mul", "pdiv", "neg", "where", "min"]
    programs = reference.random_programs(
        40, functions, columns=4, names=problem.names, outputs=2, depths=(1, 4)
    )
    paths = [euler(program, np.column_stack([u, v]), [0.5, -1], step) for program in programs]
    errors = [np.where(np.isfinite(p[:, 1]), p[:, 0] - observed[1:], np.nan) for p in paths]
    reference.assert_follows_the_rule(problem, programs, errors, loss)


def test_one_step_of_lake_worked_out_independently():
    problem = fastgp.DynamicModel({"tmp": [15, 0], "ph": [8, 0], "ba": [0, 0]}, lake.START)
    path = problem.simulate(lake.TRUE_RATES)
    assert path["ba"] == pytest.approx([30, 29.833481], abs=1e-6)
    assert path["bz"] == pytest.approx([1000, 1004.694840], abs=1e-6)


def test_lake_s_series():
    problem = fastgp.problem("Lake", 1)
    algae = problem.simulate(lake.TRUE_RATES)["ba"]
    assert (len(algae), problem.score(lake.TRUE_RATES).loss[0]) == (2425, 0)
    assert [algae.min(), algae.max(), algae.std()] == pytest.approx([15, 50, 8], rel=0.2)


def test_known_rates_are_held_fixed():
    table = {"t": [0, 2, 4], "position": [0, 2, 9]}
    states = {"position": 0, "speed": 1}
    problem = fastgp.DynamicModel(table, states, "t", known={"position": "speed"}, loss="sae")
    assert problem.simulate("1")["position"].tolist() == [0, 2, 8]
    assert problem.score("1").loss[0] == 1
    assert {k: str(v) for k, v in problem.equations("-speed").items()} == {
        "position": "speed",
        "speed": "-speed",
    }


def test_the_errors_of_several_observed_states_are_averaged():
    problem = fastgp.DynamicModel({"a": [0, 1], "b": [0, 1]}, {"a": 0, "b": 0}, loss="mse")
    assert problem.score("2; 4").loss[0] == (1 + 9) / 2


def test_dates_count_in_days():
    table = pd.DataFrame({"day": pd.date_range("2020-01-01", periods=3, freq="12h"), "a": 0.0})
    assert fastgp.DynamicModel(table, {"a": 0}, "day").simulate("2")["a"].tolist() == [0, 1, 2]


@pytest.mark.parametrize("rates", ["a*a; 0", "0; b*b"])
def test_a_blow_up_gets_the_worst_loss(rates):
    problem = fastgp.DynamicModel({"a": np.ones(100)}, {"a": 2, "b": 2})
    scores = problem.score([rates, "0; 0"])
    assert (scores.loss.tolist(), scores.exact.all()) == ([np.inf, 1], True)
    assert np.isnan(problem.simulate(rates)["a"][-1])


def test_the_held_out_steps_are_the_last():
    early, late = fastgp.DynamicModel({"a": np.arange(11)}, {"a": 0}, loss="sae").split(0)
    assert (early.score("0").loss[0], late.score("0").loss[0]) == (sum(range(9)), 9 + 10)


def test_a_search_finds_the_rate():
    rain = np.random.default_rng(0).random(200)
    level = fastgp.DynamicModel({"rain": rain, "h": rain}, {"h": 1}).simulate("rain - h*rain*h")
    problem = fastgp.DynamicModel({"rain": rain, **level}, {"h": 1})
    assert fastgp.evolve(problem, const_range=None, random_state=0).loss < 1e-12


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({"t": [0, 1, 3, 4]}, {}, "gap.*row 1 is at 1 and row 2 is at 3"),
        ({"t": [0, 2, 1, 3]}, {}, "out of order.*row 1 is at 2"),
        ({"t": [0, 1, 1, 2]}, {}, "out of order"),
        ({"a": [0, np.nan, 1, 1]}, {}, "column 'a' has NaN at row 1"),
        ({"b": [1, 2]}, {}, "'t' has more rows than the 2"),
        ({"t": ["May", "June", "July", "August"]}, {}, "dates as in"),
        ({"B ": [1, 2, 3, 4]}, {"states": {"a": 1, "b": 1}}, "'b' is spelt 'B '"),
        ({}, {"time": "T"}, "did you mean 't'"),
        ({}, {"states": {"z": 0}}, "no column named z"),
        ({}, {"known": {"A": "1"}}, "did you mean 'a'"),
        ({}, {"known": {"a": "1"}}, "nothing to search for"),
    ],
)
def test_bad_input(changes, options, message):
    table = {"t": [0, 1, 2, 3], "a": [1, 2, 3, 4]} | changes
    with pytest.raises(ValueError, match=message):
        fastgp.DynamicModel(table, **{"states": {"a": 1}, "time": "t"} | options)


@pytest.mark.parametrize(
    ("times", "days"),
    [
        (["2020-01-01", "2020-01-03", "2020-01-05"], 4),
        ([datetime.date(2021, month, 1) for month in (1, 2, 3)], 59),
        (pd.date_range("2020-01-01", periods=3, freq="12h", tz="Europe/Rome"), 1),
    ],
)
def test_dates_in_other_forms(times, days):
    problem = fastgp.DynamicModel({"t": times, "a": [0, 0, 0]}, {"a": 0}, time="t")
    assert problem.simulate("1")["a"][-1] == days
