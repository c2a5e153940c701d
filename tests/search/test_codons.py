import numpy as np
import pytest
from grape import grape

import fastgp
from fastgp.search.codon_breeding import as_genomes
from fastgp.search.evolution import Search
from fastgp.search.selection import linearly_scaled
from tests.adapters.test_grape import grammar_from

GRAMMAR = """
<e> ::= <e><op><e> | (<e>) | sin(<w>) | <v> | <v> | <c>.<c>
<w> ::= <e>
<op> ::= + | - | *
<v> ::= x0 | x1
<c> ::= 1 | 2 | 3
"""
X = np.random.default_rng(0).uniform(-2, 2, (40, 2))
PROBLEM = fastgp.Regression(X, X[:, 0] * X[:, 1] + 1)


def breeder(text=GRAMMAR, dialect="ponyge2", **settings):
    grammar = fastgp.Grammar(text, dialect)
    return Search(PROBLEM, random_state=0, grammar=grammar, genome="codons", **settings).breeder


def packed(*genomes):
    return as_genomes(np.concatenate(genomes), np.array(list(map(len, genomes))))


@pytest.mark.parametrize("use", ["lazy", "eager"])
def test_10000_genomes_map_as_in_grape(tmp_path, use):
    rng, grammar = np.random.default_rng(0), grammar_from(GRAMMAR, tmp_path)
    genomes = [rng.integers(256, size=rng.integers(1, 40)).tolist() for _ in range(10_000)]
    theirs = [grape.Individual(genome, grammar, 1000, use) for genome in genomes]
    ours = breeder(dialect="grape", codon_use=use, max_wraps=0, max_depth=None, max_size=None)
    _, valid, used = ours.derivations(packed(*genomes))
    assert valid.tolist() == [index for index, one in enumerate(theirs) if not one.invalid]
    assert 3000 < len(valid) < 9900
    assert used[valid].tolist() == [theirs[index].used_codons for index in valid]
    expected = fastgp.Population(theirs[index].phenotype for index in valid)
    assert list(ours.express(packed(*genomes))) == list(expected)


def test_wrapping_by_hand():
    text = "<e> ::= <v> + <v> | <e>*<e>\n<v> ::= x0 | x1"
    genomes = packed([0, 1], [1], [2, 3, 5, 9], [])
    assert list(map(str, breeder(text, max_wraps=1).express(genomes))) == ["x1 + x0", "x1 + x1"]
    assert breeder(text, max_wraps=1).derivations(genomes)[2].tolist() == [3, 2, 3, 0]
    assert list(map(str, breeder(text, max_wraps=0).express(genomes))) == ["x1 + x1"]


def test_sensible_initialisation_gives_only_valid_genomes():
    brood = breeder(init_depth=(1, 4)).first(300)
    assert len(brood.programs) == 300
    assert (brood.cohort.used < np.diff(brood.cohort.genomes.offsets)).all()


def test_mutation_changes_the_share_of_codons_that_it_should():
    mutating = breeder(p_crossover=0, init_method="random codons")
    parents = mutating.first(2000).cohort
    children = mutating.children(parents, 2000, np.arange).cohort
    changed = parents.genomes.opcodes != children.genomes.opcodes
    assert changed.mean() == pytest.approx(1 - 0.99**8, rel=0.06)


def test_linear_scaling_by_hand():
    assert linearly_scaled(np.array([1.0, 2, 3])) == pytest.approx([1.6, 2, 2.4])
    assert linearly_scaled(np.array([1.0] + [10] * 9)) == pytest.approx([0] + [91 / 9] * 9)


@pytest.mark.parametrize("price", [0, 0.001])
@pytest.mark.parametrize("name", ["f1", "f4"])
def test_the_steady_state_bound_changes_nothing_but_the_work(name, price):
    bounded, full = (
        fastgp.evolve(
            fastgp.problem(name), termination=rule, parsimony_coefficient=price, random_state=1
        )
        for rule in ("best-so-far", "none")
    )
    assert list(bounded.population) == list(full.population)
    assert [r.best_loss for r in bounded.history] == [r.best_loss for r in full.history]
    assert bounded.work < 0.9 * full.work


@pytest.mark.parametrize("replacement", ["generational", "steady state"])
def test_a_population_of_invalid_genomes(replacement):
    settings = {"init_codons": (1, 1), "max_codons": 1, "max_wraps": 0, "generations": 3}
    result = fastgp.evolve(fastgp.problem("f1"), replacement=replacement, **settings)
    assert (result.loss, len(result.population), len(result.history)) == (np.inf, 0, 3)
