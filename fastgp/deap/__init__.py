"""Evaluates DEAP's trees."""

from fastgp.deap.compiled import compile
from fastgp.deap.evaluate import Evaluate, register

__all__ = ["Evaluate", "compile", "register"]
