"""Grows random derivation trees. A plain GP tree is one whose grammar has a single rule."""

from typing import NamedTuple

from fastgp_kernels.bytecode import Floats, Indices, Opcodes
from fastgp_kernels.jit import kernel


class Productions(NamedTuple):
    """A grammar's productions. Non-terminals are numbered, and called kinds."""

    arities: Indices
    labels: Indices  # as in `trees.Shapes`
    children: Indices  # productions x the kinds of their children
    growths: Indices  # the fewest nodes that it needs beyond what its kind's simplest does
    by_label: Indices  # all productions, in order of label and then of least depth
    label_starts: Indices  # in that order
    fitting: Indices  # labels x depths: how many can finish within that depth
    simplest: Indices  # by kind: the shallowest production, and of those the smallest
    least_sizes: Indices  # by kind, using those


@kernel
def grow(
    rules: Productions,
    kinds: Indices,
    depths: Indices,
    full_depths: Indices,
    max_size: int,
    inner_share: float,
    draws: Floats,
    waiting: Indices,
    nodes: Opcodes,
    offsets: Indices,
) -> int:
    """Write a tree of each kind in postfix order, using one uniform draw a node.

    All productions that can finish within the tree's depth are equally likely, but above its full
    depth only those that add depth are used. Below it they have `inner_share` of the chances, if
    that is not negative. Returns the number of nodes, or -1 if the draws or the rows of `waiting`
    ran out.
    """
    at = offsets[0] = 0
    for tree in range(len(kinds)):
        start, top, size = at, 0, rules.least_sizes[kinds[tree]]
        waiting[0, 0], waiting[0, 1] = kinds[tree], 0
        while top >= 0:
            if at == len(draws) or top + rules.children.shape[1] >= len(waiting):
                return -1
            kind, level = waiting[top, 0], waiting[top, 1]
            room = max(0, min(depths[tree] - level, rules.fitting.shape[1] - 1))
            outer, inner = rules.fitting[2 * kind, room], rules.fitting[2 * kind + 1, room]
            if inner and level < full_depths[tree]:
                outer = 0
            production = rules.simplest[kind]
            if inner + outer:
                choice = int(draws[at] * (inner + outer))
                if inner and outer and inner_share >= 0:
                    if draws[at] < inner_share:
                        choice = outer + min(int(draws[at] / inner_share * inner), inner - 1)
                    else:
                        rest = (draws[at] - inner_share) / (1 - inner_share)
                        choice = min(int(rest * outer), outer - 1)
                label, choice = (
                    (2 * kind, choice) if choice < outer else (2 * kind + 1, choice - outer)
                )
                chosen = rules.by_label[rules.label_starts[label] + choice]
                if size + rules.growths[chosen] <= max_size:
                    production, size = chosen, size + rules.growths[chosen]
            nodes[at], at, top = production, at + 1, top - 1
            for child in range(rules.arities[production]):
                top += 1
                waiting[top, 0] = rules.children[production, child]
                waiting[top, 1] = level + (rules.labels[production] & 1)
        # The last child was always grown first, so the reverse is postfix order.
        for i in range((at - start) // 2):
            nodes[start + i], nodes[at - 1 - i] = nodes[at - 1 - i], nodes[start + i]
        offsets[tree + 1] = at
    return at
