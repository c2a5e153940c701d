"""The race: a program gets only as many rows as its tournaments need to be decided."""

from collections.abc import Iterator

import numpy as np

from fastgp.evaluation.sampling import Sample
from fastgp.evaluation.scoring import Scorer, Scores
from fastgp.programs.identity import firsts_of, program_prints
from fastgp.programs.program import Population, Program
from fastgp.search.cohorts import Breeder, Brood
from fastgp.search.settings import Settings
from fastgp_kernels.bytecode import CONSTANT, Floats, Indices
from fastgp_kernels.racing import SHARES, eliminate

FEWEST_ROWS = 16_384  # a smaller table is scored in full, which is as fast
_MOST_SAMPLED = 1 << 15
_Z = 2.0
_TIE = 0.01  # a smaller share of the leader's loss is not worth finding
_LONGEST_USE = 16  # generations, of one sample


class Race:
    """After `score`, `winners` are the next parents and `elites` the members to keep."""

    def __init__(
        self, scorer: Scorer, breeder: Breeder, settings: Settings, rng: np.random.Generator
    ) -> None:
        self._scorer, self._breeder, self._settings, self._rng = scorer, breeder, settings, rng
        self._size = min(_MOST_SAMPLED, 1 << (scorer.rows // 8).bit_length() - 1)
        mean = np.average(scorer.targets.values[: scorer.rows], weights=scorer.weights)
        self._guides = {"flat": Program([CONSTANT], [mean], scorer.interface.names)}
        self._generation = self._next_draw = 0
        self._worst_surprise = 1 + 10 * _TIE
        self.winners = self.elites = np.empty(0, np.int64)

    def _draw_if_due(self) -> None:
        if self._generation >= self._next_draw:
            guides = Population(self._guides.values())
            self._sample = Sample(self._scorer, guides, self._size, self._rng)
            self._next_draw += min(2 + self._generation, _LONGEST_USE)
            self._worst_surprise = 1 + 10 * _TIE
        self._generation += 1

    def _stages(self) -> Iterator[tuple[int, int]]:
        """Stretches of the sample, each as long as all before it. The first is anywhere."""
        rows = SHARES * self._scorer.table.block_rows
        start = rows * int(self._rng.integers(self._size // rows))
        yield start, rows
        while rows < self._size:
            yield start ^ rows, rows
            start, rows = start & ~rows, 2 * rows

    def score(self, brood: Brood) -> Scores:
        """Of its fresh members. The losses of copies are estimated again too."""
        self._draw_if_due()
        cohort, settings, scorer = brood.cohort, self._settings, self._scorer
        programs, members = self._breeder.express(cohort.genomes), len(cohort.sizes)
        # Copies run as one, and every invalid member as the entry after the last.
        entries = np.full(members, len(programs))
        entries[cohort.sizes > 0] = firsts_of(program_prints(programs))
        contests = self._breeder.parents_per_child * members + 1, settings.tournament_size
        entrants = entries[self._rng.integers(members, size=contests)]
        losses, cases, finalists = self._run(programs, np.unique(entries), entrants)

        kept = np.arange(len(self.elites))  # the last elites come first, with exact losses
        is_new = np.zeros(len(losses), np.bool_)
        is_new[entries[brood.fresh]], is_new[entries[kept]] = True, False
        challengers = finalists[is_new[finalists]][: max(1, settings.elites)]
        exact = scorer.losses(programs.part(challengers))
        self._note_surprises(programs, challengers, exact, losses[challengers])
        is_exact = np.zeros(len(losses), np.bool_)
        for index, known in (challengers, exact), (entries[kept], cohort.losses[kept]):
            losses[index], cases[index], is_exact[index] = known, scorer.rows, True
        lowest = losses.min(initial=np.inf, where=is_exact)
        cohort.losses[:] = np.maximum(losses, lowest)[entries]  # no estimate passes for the best

        fitness = cohort.losses + settings.parsimony_coefficient * cohort.sizes
        ranked = np.lexsort((fitness, ~is_exact[entries]))
        self.elites = ranked[: min(settings.elites, np.count_nonzero(is_exact[entries]))]
        if lowest < np.inf:
            self._guides["elite"] = programs[int(entries[ranked[0]])]
        member_of = np.zeros(len(losses), np.int64)
        member_of[entries] = np.arange(members)
        self.winners = member_of[entrants[:, 0]]
        fresh = entries[brood.fresh]
        return Scores(cohort.losses[brood.fresh], cases[fresh], is_exact[fresh])

    @np.errstate(all="ignore")
    def _run(
        self, programs: Population, entries: Indices, entrants: Indices
    ) -> tuple[Floats, Indices, Indices]:
        """Leaves each contest's winner first. Returns estimates, their rows, and the best few."""
        scorer, count = self._scorer, len(programs)
        penalties = self._settings.parsimony_coefficient * np.append(programs.sizes, 0)
        sums, cases = np.zeros((count + 1, SHARES)), np.zeros(count + 1, np.int64)
        sums[count], counts = np.inf, np.full(len(entrants), entrants.shape[1])
        running = finalists = entries[entries < count]
        for start, rows in self._stages():
            sums[running] += self._sample.sums(programs.part(running), start, rows)
            cases[running] += rows
            totals = sums.sum(axis=1)
            losses = scorer.loss.from_total(totals / cases, scorer.weight)
            slopes = losses / (2 if scorer.loss.root else 1)
            deviations = (sums * (SHARES / totals)[:, None] - 1) * slopes[:, None]
            fitness, is_open = losses + penalties, np.zeros(count + 1, np.bool_)
            eliminate(fitness, deviations, _TIE * losses, _Z, entrants, counts, is_open)
            # Successive halving finds the elites.
            kept = max(len(finalists) // 3, 2 * self._settings.elites + 2)
            finalists = finalists[fitness[finalists].argsort(kind="stable")[:kept]]
            is_open[finalists] = True
            (running,) = np.nonzero(is_open)
        return losses, cases, finalists

    def _note_surprises(
        self, programs: Population, scored: Indices, exact: Floats, estimates: Floats
    ) -> None:
        """A program that is far worse than it looked errs on rows that the next sample needs."""
        for program, loss, estimate in zip(scored, exact, estimates, strict=True):
            if self._worst_surprise * estimate < loss < np.inf:
                self._guides["surprise"] = programs[int(program)]
                self._worst_surprise = loss / estimate if estimate else np.inf
