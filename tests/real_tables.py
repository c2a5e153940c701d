"""The bundled tables: each one's target, and the columns that must be left out."""

from pathlib import Path

import numpy as np

DATA = Path(__file__).parent.parent / "examples" / "data"
TABLES = {
    "airfoil_self_noise.csv": ("SealedSoundPressureLevel", []),
    "concrete.csv": ("Concrete compressive strength", []),
    "energy_efficiency.csv": ("y1", ["y2"]),
    "power_plant.csv": ("EP", []),
    "winequality-red.csv": ("quality", []),
    "yacht_hydrodynamics.csv": ("RR", []),
}


def linear_r2(rows, held_out):
    """The held-out R2 of linear regression, with the target in the last column."""
    design, y = np.column_stack([rows[:, :-1], np.ones(len(rows))]), rows[:, -1]
    line = design[held_out] @ np.linalg.lstsq(design[~held_out], y[~held_out])[0]
    return 1 - np.mean((line - y[held_out]) ** 2) / y[held_out].var()
