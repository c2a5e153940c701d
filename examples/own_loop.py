"""A GP loop of your own, on prefix lists, with fastgp as its evaluator."""

import random

import numpy as np

import fastgp

ARITIES = {"add": 2, "sub": 2, "mul": 2, "sin": 1}
random.seed(0)


def grow(depth):
    if depth == 0 or random.random() < 0.2:
        return [random.choice(["x0", "x1", random.uniform(-1, 1)])]
    name = random.choice(list(ARITIES))
    return [name, *(token for _ in range(ARITIES[name]) for token in grow(depth - 1))]


def subtree(tree):
    start = end = random.randrange(len(tree))
    while sum(ARITIES.get(token, 0) - 1 for token in tree[start:end]) >= 0:
        end += 1
    return slice(start, end)


def child(parent, donor):
    cut = subtree(parent)
    grafted = parent[: cut.start] + donor[subtree(donor)] + parent[cut.stop :]
    return grafted if len(grafted) <= 40 else parent


X = np.random.default_rng(0).uniform(-2, 2, (10_000, 2))
evaluator, rule = fastgp.Evaluator(X, X[:, 0] ** 2 + np.sin(X[:, 1])), fastgp.BestSoFar()
trees = [grow(4) for _ in range(300)]
for _ in range(20):
    losses = evaluator.score(fastgp.Population.from_tokens(trees), termination=rule).loss
    winners = [trees[min(random.sample(range(300), 5), key=losses.item)] for _ in range(598)]
    trees = [trees[losses.argmin()], *map(child, winners[::2], winners[1::2])]
print(fastgp.Population.from_tokens(trees)[0], rule.bound)
