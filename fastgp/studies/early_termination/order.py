"""How far the order of a population by estimated fitness is from its true order."""

import numpy as np
from scipy.special import rel_entr

from fastgp.evaluation.termination import score
from fastgp.runs.store import Record
from fastgp.search.evolution import Search
from fastgp_kernels.bytecode import Floats

MEASURES = ("order distance", "KL(estimated, final)", "KL(final, estimated)", "symmetric KL")


def selection_chances(losses: Floats, tournament_size: int) -> Floats:
    """Each program's chance to win a tournament. Tied programs share their ranks' chances."""
    _, tie, counts = np.unique(-losses, return_inverse=True, return_counts=True)
    reached = (counts.cumsum() / len(losses)) ** tournament_size
    chances: Floats = (np.diff(reached, prepend=0) / counts)[tie]
    return chances


def distances(estimated: Floats, final: Floats) -> list[float]:
    """The `MEASURES`, between two sets of chances."""
    there, back = rel_entr(estimated, final).sum(), rel_entr(final, estimated).sum()
    return [np.abs(estimated - final).sum(), there, back, there + back]


def order_record(search: Search) -> Record:
    """Run a search, and measure each generation after 1, 2, 4, ... cases, short of all."""
    rows, size = search.scorer.rows, search.settings.tournament_size
    stages = [2**power for power in range((rows - 1).bit_length())]
    scorers = [search.scorer, *map(search.scorer.first_cases, stages)]
    table = []
    for _ in search:
        population = search.population()
        final, *estimates = (selection_chances(score(s, population).loss, size) for s in scorers)
        table.append([distances(estimated, final) for estimated in estimates])
    return {
        "shares": [cases / rows for cases in stages],
        "by_generation": dict(zip(MEASURES, np.mean(table, axis=1).T.tolist(), strict=True)),
        "by_stage": dict(zip(MEASURES, np.mean(table, axis=0).T.tolist(), strict=True)),
    }
