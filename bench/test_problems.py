"""Scoring truth tables, differential equations and dynamic models, on evolved programs."""

from functools import cache

import numba
import numpy as np
import pytest

import fastgp
from fastgp.evaluation.termination import score
from fastgp.programs.registry import registry
from fastgp.programs.rewriting import fold
from fastgp_kernels.bytecode import CONSTANT, VARIABLE

ADD, SUB, MUL, EXP = (registry[name].opcode for name in ("add", "sub", "mul", "exp"))


@cache
def evolved(name, generations=51):
    """The problem, and the programs of five runs that do not fail on it."""
    problem, programs = fastgp.problem(name, 1), None
    for seed in range(5):
        result = fastgp.evolve(problem, generations=generations, random_state=seed)
        programs = result.population[:100] + (programs or [])
    return problem, programs[np.isfinite(problem.score(programs).loss)]


@pytest.mark.parametrize("generations", [5, 51])
def test_multiplexer(side_by_side, report, generations):
    problem, programs = evolved("Mux11", generations)
    *columns, target = (np.packbits(column).view(np.uint64) for column in (*problem.X.T, problem.y))
    namespace = {f"x{i}": column for i, column in enumerate(columns)}
    namespace["where"] = lambda c, a, b: b ^ (c & (a ^ b))
    forms = {"and": "({} & {})", "or": "({} | {})", "not": "(~{})", "where": "where({}, {}, {})"}
    sources = [
        fold(program, lambda _, i: f"x{int(i)}", lambda entry, *a: forms[entry.name].format(*a))
        for program in programs
    ]
    functions = [eval(f"lambda: {source}", namespace) for source in sources]
    calls = {
        "fastgp": lambda: problem.score(programs).loss,
        "NumPy": lambda: np.bitwise_count(np.array([f() for f in functions]) ^ target).sum(axis=1),
    }
    np.testing.assert_array_equal(calls["fastgp"](), calls["NumPy"]())
    seconds = side_by_side(calls, rounds=31)
    report({"nodes": round(programs.sizes.mean()), "ratio": seconds["NumPy"] / seconds["fastgp"]})


@numba.njit(error_model="numpy")
def scalar_lake(opcodes, operands, offsets, drivers, observed):
    losses, stack = np.empty(len(offsets) - 1), np.empty(len(opcodes))
    variables = np.empty(drivers.shape[1] + 2)
    for model in range(len(losses)):
        variables[-2], variables[-1], total = 30, 1000, 0.0
        for step in range(len(observed)):
            for column in range(drivers.shape[1]):
                variables[column] = drivers[step, column]
            top = -1
            for node in range(offsets[model], offsets[model + 1]):
                opcode = opcodes[node]
                if opcode == VARIABLE:
                    top += 1
                    stack[top] = variables[int(operands[node])]
                elif opcode == CONSTANT:
                    top += 1
                    stack[top] = operands[node]
                elif opcode == EXP:
                    stack[top] = np.exp(stack[top])
                else:
                    top -= 1
                    a, b = stack[top], stack[top + 1]
                    if opcode == ADD:
                        stack[top] = a + b
                    elif opcode == SUB:
                        stack[top] = a - b
                    elif opcode == MUL:
                        stack[top] = a * b
                    else:
                        stack[top] = a / b if b else 1.0
            variables[-2] += stack[0]
            variables[-1] += stack[1]
            total += (variables[-2] - observed[step]) ** 2
        losses[model] = np.sqrt(total / len(observed))
    return losses


@pytest.mark.parametrize("generations", [5, 51])
def test_lake(side_by_side, report, generations):
    problem, programs = evolved("Lake", generations)
    system = problem.scorer(None).system
    series = np.column_stack(list(system.drivers.values())), system.observations["ba"]
    scorer = problem.scorer(None)
    scorer.reuses = False
    calls = {
        "fastgp": lambda: score(scorer, programs).loss,
        "scalar": lambda: scalar_lake(*programs.packed, *series),
    }
    # A chaotic model amplifies the last bit of exp.
    assert np.isclose(calls["fastgp"](), calls["scalar"](), rtol=1e-6).mean() > 0.9
    seconds = side_by_side(calls, rounds=7)
    report({"nodes": round(programs.sizes.mean()), "ratio": seconds["scalar"] / seconds["fastgp"]})


@pytest.mark.parametrize("name", ["Qrt", "E7P", "Mux11", "DE1", "Lake"])
def test_the_bound_where_nothing_stops(side_by_side, report, name):
    problem, programs = evolved(name)
    scorer = problem.scorer(None)
    scorer.reuses = False
    worst_first = programs[np.argsort(-score(scorer, programs).loss)]
    calls = {
        "rule": lambda: score(scorer, worst_first, fastgp.BestSoFar()),
        "full": lambda: score(scorer, worst_first),
    }
    assert calls["rule"]().exact.all()
    seconds = side_by_side(calls, rounds=21 if name == "Lake" else 201)
    report({"problem": name, "extra time": f"{seconds['rule'] / seconds['full'] - 1:+.1%}"})
