"""Fits programs' constants by Levenberg and Marquardt's method, with linear scaling."""

import math
from typing import Any, NamedTuple

from fastgp_kernels.bytecode import Floats, Indices, Packed
from fastgp_kernels.execution import Blocks, address
from fastgp_kernels.gradients import (
    CENTRE,
    FIRST_CONSTANT,
    FIRST_WANTED,
    OF_OFFSET,
    OF_SCALE,
    OFFSET,
    SCALE,
    SMOOTHING,
    Objective,
    find_parameters,
    prepare_gradient,
    run_written,
    set_parameters,
)
from fastgp_kernels.graphs import NOTHING, Bench, Calculus
from fastgp_kernels.jit import helper, kernel
from fastgp_kernels.least_squares import PANEL, add_products, factorise, solve, variance
from fastgp_kernels.machines import FLOAT64

TILE_ROWS = 256
STRIDE_ROWS = TILE_ROWS + FLOAT64.block_rows  # so that columns do not compete in the cache
_FIRST_ROWS = 64
_HOPE = 1.5  # a first step that promises no better than this times the bound is not taken
_CANCELLATION = 1e-10  # a smaller share of a sum of squares is lost in rounding


class Task(NamedTuple):
    wanted: Indices  # by node
    bounds: Floats  # on each program's total
    is_scaled: bool
    iterations: int
    tolerance: float  # the smallest share of the total that is worth another step
    middle: float  # of the target: the first offset
    spread: float  # of the target: the first smoothing length


class Fits(NamedTuple):
    totals: Floats  # infinite for a program that was abandoned
    operands: Floats
    variances: Floats  # by node: a constant that moves by d adds about d^2/variance to the total
    scalings: Floats  # programs x (centre, scale, offset, smoothing)
    rows: Indices  # that each program was run on, in all its steps


@helper
def _sum_up(
    bench: Bench, blocks: Blocks, code_end: int, listed: int, free: int, last: int, count: int,
    hope: float,
) -> int:  # fmt: skip
    """The products of the columns, under the trial parameters. Returns the rows that it used."""
    products, factor, trial = bench.squares[0], bench.squares[2], bench.squares[3, 0]
    start, may_centre = 0, not free and not trial[CENTRE]
    while start < blocks.rows:
        if start == 0:
            set_parameters(bench, code_end, listed, trial)
            for column in range(count + PANEL):
                products[column][: count + PANEL] = 0
        is_short = start == 0 and hope < math.inf
        stop = min(start + (_FIRST_ROWS if is_short else TILE_ROWS), blocks.rows)
        run_written(bench, blocks, start, stop, address(bench.columns))
        add_products(bench.columns, count, stop - start, products)
        if may_centre:  # sums of squares are only accurate about the mean
            mean, may_centre = products[OF_SCALE, OF_OFFSET] / products[OF_OFFSET, OF_OFFSET], False
            if mean * products[OF_SCALE, OF_OFFSET] > 0.9999 * products[OF_SCALE, OF_SCALE]:
                trial[CENTRE] = mean
                continue
        # What least squares leaves on the rows so far, it will leave on them all.
        if is_short:
            explained = factorise(products, free, last, last, 0.0, factor)
            if not products[last, last] * (1 - _CANCELLATION) - explained <= hope:
                return stop
        start = stop
    return blocks.rows


@kernel
def fit(
    programs: Packed, _: Any, first: int, end: int, bench: Bench, blocks: Blocks,
    calculus: Calculus, objective: Objective, task: Task, fits: Fits,
) -> None:  # fmt: skip
    stride, is_squared = STRIDE_ROWS // blocks.block_rows, objective.error == NOTHING
    free = 0 if task.is_scaled else FIRST_WANTED
    products, kept, factor = bench.squares[0], bench.squares[1], bench.squares[2]
    trial, best, step = bench.squares[3, 0], bench.squares[3, 1], bench.squares[3, 2]
    for program in range(first, end):
        last, code_end = prepare_gradient(
            programs, program, task.wanted, calculus, objective, stride, bench
        )
        listed, count = find_parameters(bench, code_end), last + 2 - is_squared
        nodes = range(programs.offsets[program], programs.offsets[program + 1])
        trial[CENTRE], trial[SCALE] = 0, not task.is_scaled
        trial[OFFSET], trial[SMOOTHING], index = (
            task.middle * task.is_scaled,
            task.spread,
            FIRST_CONSTANT,
        )
        for node in nodes:
            if task.wanted[node]:
                trial[index], index = programs.operands[node], index + 1
        lowest, damping, reach, bound = math.inf, 1e-7, 1.0, task.bounds[program]

        for iteration in range(task.iterations + 1):
            hope = _HOPE * bound if iteration == 0 and is_squared else math.inf
            rows = _sum_up(bench, blocks, code_end, listed, free, last, count, hope)
            fits.rows[program] += rows
            size, is_precise = 0.0, True
            for column in range(count):
                size += products[column, column]
            total = products[count - 1, count - 1]
            if is_squared and task.is_scaled:
                left = total - factorise(products, 0, FIRST_WANTED, last, 0.0, factor)
                total, is_precise = max(left, _CANCELLATION * total), left >= _CANCELLATION * total
            if rows == blocks.rows and size < math.inf and (total < lowest or not is_precise):
                lowest, damping, reach = total, damping / 10, min(1, 2 * reach)
                for column in range(last + 2):
                    best[column] = trial[column]
                    for other in range(column + 1):
                        kept[column, other] = products[column, other]
                whole = kept[last, last]
                left = max(whole - factorise(kept, free, last, last, 0.0, factor), 0)
                promise = left if is_squared else total * (left / whole) ** 2
                if promise > (_HOPE if iteration == 0 else 1) * bound and (is_squared or iteration):
                    break
                if (
                    is_precise
                    and (is_squared or iteration)
                    and not promise < total * (1 - task.tolerance)
                ):
                    break
            elif iteration == 0:
                break
            else:
                damping, reach = max(100 * damping, 1e-3), reach if is_squared else reach / 3

            # Under another loss, the weights are of little use until the scale is right.
            moving = last if is_squared or iteration else FIRST_WANTED
            factorise(kept, free, moving, last, damping, factor)
            solve(factor, free, moving, last, step)
            for column in range(last):
                step[column] *= reach
            trial[SCALE] = best[SCALE] + step[OF_SCALE]
            for column in range(FIRST_WANTED, last):
                index = FIRST_CONSTANT + column - FIRST_WANTED
                trial[index] = best[index] + step[column] / trial[SCALE]
            shift = task.is_scaled * kept[OF_SCALE, OF_OFFSET] / kept[OF_OFFSET, OF_OFFSET]
            trial[CENTRE] = best[CENTRE] + shift
            trial[OFFSET] = best[OFFSET] + step[OF_OFFSET] + trial[SCALE] * shift
            typical = math.sqrt(kept[last, last] / kept[OF_OFFSET, OF_OFFSET])
            trial[SMOOTHING] = min(0.02 * typical, best[SMOOTHING] / 3) + 1e-15 * task.spread

        fits.totals[program] = lowest if lowest <= bound else math.inf
        if fits.totals[program] < math.inf:
            _report(programs, program, task, is_squared, last, best, kept, factor, step, fits)


@helper
def _report(
    programs: Packed, program: int, task: Task, is_squared: bool, last: int, best: Floats,
    products: Floats, factor: Floats, step: Floats, fits: Fits,
) -> None:  # fmt: skip
    if is_squared and task.is_scaled:
        factorise(products, 0, FIRST_WANTED, last, 0.0, factor)
        solve(factor, 0, FIRST_WANTED, last, step)
        best[SCALE], best[OFFSET] = best[SCALE] + step[OF_SCALE], best[OFFSET] + step[OF_OFFSET]
    for index in range(FIRST_CONSTANT):
        fits.scalings[program, index] = best[index]
    factorise(products, 0 if task.is_scaled else FIRST_WANTED, last, last, 0.0, factor)
    column = FIRST_WANTED
    for node in range(programs.offsets[program], programs.offsets[program + 1]):
        if task.wanted[node]:
            fits.operands[node] = best[FIRST_CONSTANT + column - FIRST_WANTED]
            fits.variances[node] = variance(factor, column, last, step) / best[SCALE] ** 2
            column += 1


@kernel
def linearise(
    programs: Packed, program: int, wanted: Indices, scaling: Floats, bench: Bench, blocks: Blocks,
    calculus: Calculus, objective: Objective, out: Floats,
) -> None:  # fmt: skip
    """Write every row of the columns that `fit` sums up. `out` has a spare one."""
    stride = out.shape[1] // blocks.block_rows
    _, code_end = prepare_gradient(programs, program, wanted, calculus, objective, stride, bench)
    parameters, index = bench.squares[3, 0], FIRST_CONSTANT
    for place in range(FIRST_CONSTANT):
        parameters[place] = scaling[place]
    for node in range(programs.offsets[program], programs.offsets[program + 1]):
        if wanted[node]:
            parameters[index], index = programs.operands[node], index + 1
    set_parameters(bench, code_end, find_parameters(bench, code_end), parameters)
    run_written(bench, blocks, 0, blocks.rows, address(out))
