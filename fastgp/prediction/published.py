"""The rules that Chennupati, Azad and Ryan picked by hand (their Table 5).

They are tied to that paper's scale of fitness, which it does not give. It leaves open how f4's
combine, and here any one stops a run.
"""

from fastgp.prediction.policies import StopPolicy

_STOP_WHEN = {
    "f1": ["BFC <= 0.027"],
    "f2": ["BFC > 0.022 AND AFC > 0.087"],
    "f3": ["AALC > 5.97"],
    "f4": ["BFC <= 0.19 AND AELC > 3.84", "BFC > 0.035", "AALC < -17.79 AND AELC > -22.85"],
}
PAPER_POLICIES = {
    f"paper-{name}": StopPolicy.parse(
        "".join(f"IF {condition} THEN no;" for condition in conditions) + "IF <empty> THEN yes;"
    )
    for name, conditions in _STOP_WHEN.items()
}
