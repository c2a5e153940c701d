"""Damaged and oversized input. STRESS=100 in the environment makes 100 times as many trials."""

import json
import os
import re
from contextlib import suppress

import numpy as np
import pytest

import fastgp
import fastgp.grape
from tests import reference
from tests.adapters.test_grape import member
from tests.estimators.test_model import VERSION_1

SCALE = int(os.environ.get("STRESS", 1))
JUNK = [*"()[]{}<>|,;:=`'\"\\#\n\0-é", "::=", "1e999", "null", "-1", "IF", "AT 3:", "[]", "<e>"]
X = np.random.default_rng(0).uniform(1, 2, (8, 2))
GRAMMAR = "<e> ::= (<e><op><e>) | sin(<e>) | <v>\n<op> ::= + | '*'\n<v> ::= x0 | R | GE_RANGE:3"


def damaged(text, count):
    """With a few of its tokens dropped, repeated or replaced."""
    rng, tokens = np.random.default_rng(0), re.findall(r"[\w.]+|\W", text)
    for _ in range(count * SCALE):
        changed = list(tokens)
        for place in rng.integers(len(tokens), size=rng.integers(1, 4)):
            pool = [
                "",
                changed[place] * 2,
                tokens[rng.integers(len(tokens))],
                JUNK[place % 9 + rng.integers(len(JUNK) - 9)],
            ]
            changed[place] = pool[rng.integers(4)]
        yield "".join(changed)


def accepted(texts, use, refusals=(ValueError,)):
    """The share that is not refused."""
    outcomes = []
    for text in texts:
        outcomes.append(False)
        with suppress(*refusals):
            use(text)
            outcomes[-1] = True
    return np.mean(outcomes)


def test_formulas():
    def use(text):
        program = fastgp.parse(text)
        assert fastgp.parse(str(program)) == program

    assert 0 < accepted(damaged("where(x0 <= -2.5e3, sin(x1)**2, (x0 + 1)/x1)", 1000), use) < 1


def test_phenotypes():
    fitness, points = fastgp.grape.Fitness("mae"), [X.T, np.zeros(len(X))]

    def use(text):
        (loss,) = fitness(member(text), points)
        if np.isfinite(loss) and not re.search(r"\b0\d", text):  # Python refuses 03
            with np.errstate(all="ignore"):
                assert loss == pytest.approx(
                    np.abs(eval(text.strip(), {"x": X.T, "np": np})).mean()
                )

    texts = damaged("np.sin(x[0]*2.5) - (x[1] + 3)/x[0]", 1000)
    assert 0 < accepted(texts, use, (ValueError, TypeError)) < 1  # GRAPE raises that for 2.5 | x


@pytest.mark.parametrize("dialect", ["ponyge2", "grape", "libge"])
def test_grammars(dialect):
    def use(text):
        options = {"population_size": 8, "generations": 2, "random_state": 0, "genome": "codons"}
        fastgp.evolve(
            fastgp.Regression(X, X[:, 0]), grammar=fastgp.Grammar(text, dialect), **options
        )

    text = GRAMMAR if dialect == "ponyge2" else GRAMMAR.replace("'", "").replace("GE_RANGE:", "")
    assert 0 < accepted(damaged(text, 200), use) < 1


def test_rules():
    def use(text):
        policy = fastgp.StopPolicy.parse(text)
        assert fastgp.StopPolicy.parse(str(policy)) == policy

    text = "AT 5:\nIF 0.1 < BF <= 4e-1 AND `STALL` = 2 THEN no; # why\nIF <empty> THEN yes;"
    assert 0 < accepted(damaged(text, 1000), use) < 1


def test_model_files(tmp_path):
    def use(text):
        (tmp_path / "model.json").write_text(text, encoding="utf-8")
        assert fastgp.load(tmp_path / "model.json").predict([[1, 2, 1]]).shape == (1,)

    text = json.dumps(VERSION_1).replace("stored_half", "damaged_half")
    assert 0 < accepted(damaged(text, 1000), use) < 1


def test_random_programs_against_the_reference():
    table = reference.awkward_table(16, 3)
    for seed in range(SCALE):
        programs = reference.random_programs(
            10_000, reference.EXACT_FUNCTIONS, seed=seed, depths=(1, 4)
        )
        expected = [reference.predict(program, table) for program in programs]
        same = np.isclose(fastgp.Evaluator(table).predict(programs), expected, 0, 0, True)
        # NumPy leaves open which of 0 and -0 is the smaller, and a division shows the choice.
        others = programs[~same.all(axis=1)]
        assert len(others) < 10
        assert all(re.search(r"min|max", str(one)) and "/" in str(one) for one in others)


def test_limits_are_refused_quickly_in_little_memory(new_process, tmp_path):
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(10**10)
    (tmp_path / "wide.csv").write_text("a," * 30_000 + "a\n" + "1," * 30_000 + "1\n")
    code = """
import resource, time, fastgp
from fastgp.tables.table import Table
fastgp.primitive("long", "+".join(f"a*{i}" for i in range(2000)))
fastgp.parse("1")
for refused in [
    lambda: fastgp.parse("(" * 10**8),
    lambda: fastgp.parse("long(" * 2000 + "1" + ")" * 2000),
    lambda: fastgp.Grammar("<a> ::= " + "b|" * 10**7),
    lambda: fastgp.Grammar("".join(f"<a{i}> ::= <a{i + 1}>\\n" for i in range(10**4))),
    lambda: fastgp.Grammar("<a> ::= " + "GE_RANGE:99999|" * 1000),
    lambda: fastgp.Grammar.read("huge"),
    lambda: fastgp.load("huge"),
    lambda: fastgp.RuleList.read("huge"),
    lambda: fastgp.StopPolicy.read("huge"),
    lambda: Table("huge"),
    lambda: Table("wide.csv"),
]:
    try:
        refused()
    except ValueError as error:
        print("limit" in str(error))
usage = resource.getrusage(resource.RUSAGE_SELF)
peak = next(int(line.split()[1]) for line in open("/proc/self/status") if "VmHWM" in line)
print(usage.ru_utime < 30, peak < 10**6)
"""
    assert new_process(code, cwd=tmp_path).split() == ["True"] * 13
