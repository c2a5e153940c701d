"""gplearn's estimators, on fastgp's search loop. The modules have gplearn's names too."""

from fastgp.gplearn.fitness import make_fitness
from fastgp.gplearn.functions import make_function
from fastgp.gplearn.genetic import SymbolicClassifier, SymbolicRegressor, SymbolicTransformer
from fastgp.gplearn.programs import to_program

__all__ = [
    "SymbolicClassifier",
    "SymbolicRegressor",
    "SymbolicTransformer",
    "make_fitness",
    "make_function",
    "to_program",
]
