"""Lake: a plankton model whose algae series is the target.

The paper's drivers were measurements of a river, which are not available. These are synthetic,
so errors here cannot be compared with the paper's. Only ratios can.
"""

from itertools import accumulate

import numpy as np

from fastgp.grammars.grammar import Grammar
from fastgp.problems.dynamic import DynamicModel
from fastgp_kernels.bytecode import Floats

STEPS, DAYS_PER_STEP = 2424, 1.5
START = {"ba": 30.0, "bz": 1000.0}  # algae and zooplankton
_GRAZING = "(0.0123*ba/(ba + 42.949)*exp(-0.0057*square(tmp - 20)))"
TRUE_RATES = f"ph - 0.126*ba - bz*{_GRAZING}; bz*(3.35*{_GRAZING} - 0.01)"
GRAMMAR = """
<model> ::= <exp> ; <exp>
<exp>   ::= (<exp><op><exp>) | exp(<exp>) | <var>
<op>    ::= + | - | * | /
<var>   ::= ba | bz | alk | si | tb | cd | do | lgt | n | p | ph | sd | tmp | R
"""

# Drivers that do not enter the target: each one's typical size, and the day of its yearly low.
_DISTRACTORS = {
    "alk": (50, 200),
    "si": (4, 100),
    "tb": (15, 10),
    "cd": (300, 220),
    "do": (10, 205),
    "lgt": (12, 355),
    "n": (3, 240),
    "p": (0.1, 60),
    "sd": (0.8, 190),
}
_MEMORY = 0.9  # the autoregression coefficient of the noise


def drivers(rng: np.random.Generator) -> dict[str, Floats]:
    days = DAYS_PER_STEP * np.arange(STEPS + 1)

    def season(lowest_day: float) -> Floats:
        return -np.cos(2 * np.pi * (days - lowest_day) / 365.25)

    def noise() -> Floats:
        shocks = rng.normal(size=len(days)).tolist()
        share = (1 - _MEMORY**2) ** 0.5  # keeps the deviation at 1
        return np.array(list(accumulate(shocks, lambda last, new: _MEMORY * last + share * new)))

    return {
        "tmp": 16 + 11 * season(25) + 1.5 * noise(),
        "ph": 8 + 0.4 * season(25) + 0.4 * noise(),
        **{
            name: size * np.exp(0.3 * season(lowest_day) + 0.2 * noise())
            for name, (size, lowest_day) in _DISTRACTORS.items()
        },
    }


def lake(rng: np.random.Generator) -> DynamicModel:
    table = drivers(rng)
    algae = DynamicModel(table | {"ba": np.zeros(STEPS + 1)}, START).simulate(TRUE_RATES)["ba"]
    settings = {"grammar": Grammar(GRAMMAR, protected=True), "const_range": (-1, 1)}
    return DynamicModel(table | {"ba": algae}, START, settings=settings)
