"""Plans children that are a parent with one subtree replaced by another of the same kind."""

from fastgp_kernels.bytecode import Floats, Indices
from fastgp_kernels.jit import helper, kernel
from fastgp_kernels.trees import Shapes

# Where the new subtree comes from: anywhere in the donor, a random tree, or inside the subtree
# that is cut out. Under the other two methods the parent is copied.
CROSSOVER, SUBTREE_MUTATION, HOIST_MUTATION, POINT_MUTATION, COPY = range(5)

_INNER_SHARE = 0.9  # of cut points that are nodes which add depth, after Koza
_ANY_KIND, _NONE = -1, -1


@helper
def _pick(shapes: Shapes, root: int, kind: int, by_node: bool, draw: float) -> int:
    """A random node of this kind in a subtree. One uniform draw decides whether it is an inner
    node, and then which one."""
    first = root + 1 - shapes.sizes[root]
    labels = shapes.labels[first : root + 1]
    mask, label = (1, 0) if kind == _ANY_KIND else (-1, 2 * kind)
    inner, outer = 0, 0
    for i in range(len(labels)):
        inner += labels[i] & mask == label + 1
        outer += labels[i] & mask == label
    share = _INNER_SHARE if inner and outer else min(inner, 1.0)
    if by_node and inner and outer:
        share = share * inner / (share * inner + (1 - share) * outer)
    if draw < share:
        label, skipped = label + 1, min(int(draw / share * inner), inner - 1)
    else:
        skipped = min(int((draw - share) / (1 - share) * outer), outer - 1)
    for i in range(len(labels) if skipped >= 0 else 0):
        skipped -= labels[i] & mask == label
        if skipped < 0:
            return int(first + i)
    return _NONE


@helper
def _level(shapes: Shapes, root: int, node: int) -> int:
    level = 0
    while root != node:
        root, level = root - 1, level + (shapes.labels[root] & 1)
        while root - shapes.sizes[root] >= node:
            root -= shapes.sizes[root]
    return level


@kernel
def plan(
    shapes: Shapes,
    methods: Indices,
    parent_roots: Indices,
    donor_roots: Indices,
    draws: Floats,
    by_node: bool,
    max_depth: int,
    max_size: int,
    starts: Indices,
    ends: Indices,
) -> None:
    """Give each child three runs of nodes. One that would be over a limit is its parent.

    The donor of a subtree mutation is the last of a row of random trees, one of each kind.
    With `by_node`, the share of inner nodes is each one's weight, and not that of them all.
    """
    sizes, heights, labels = shapes
    for child in range(len(methods)):
        root = parent_roots[child]
        cut = graft = _pick(shapes, root, _ANY_KIND, by_node, draws[child, 0])
        kind = labels[cut] >> 1
        if methods[child] == SUBTREE_MUTATION:
            graft = donor_roots[child]
            while labels[graft] >> 1 != kind:
                graft -= sizes[graft]
        elif methods[child] == CROSSOVER or methods[child] == HOIST_MUTATION:
            source = donor_roots[child] if methods[child] == CROSSOVER else cut
            graft = _pick(shapes, source, kind, by_node, draws[child, 1])
            graft = cut if graft == _NONE else graft
        too_large = sizes[root] - sizes[cut] + sizes[graft] > max_size
        may_be_too_deep = heights[root] - heights[cut] + heights[graft] > max_depth
        if too_large or (
            may_be_too_deep and _level(shapes, root, cut) + heights[graft] > max_depth
        ):
            graft = cut
        starts[child, 0], ends[child, 0] = root + 1 - sizes[root], cut + 1 - sizes[cut]
        starts[child, 1], ends[child, 1] = graft + 1 - sizes[graft], graft + 1
        starts[child, 2], ends[child, 2] = cut + 1, root + 1
