"""Plans children that are a parent with one subtree replaced by another."""

from fastgp_kernels.bytecode import Floats, Indices
from fastgp_kernels.jit import helper, kernel
from fastgp_kernels.trees import Shapes

# Where the new subtree comes from: anywhere in the donor, the whole donor, or inside the subtree
# that is cut out. Any other method copies the parent.
CROSSOVER, SUBTREE_MUTATION, HOIST_MUTATION = range(3)

_FUNCTION_SHARE = 0.9  # of cut points, after Koza


@helper
def _pick(sizes: Indices, root: int, draw: float) -> int:
    """A random node of a subtree. One uniform draw decides its kind, and then which one."""
    first, functions = root + 1 - sizes[root], 0
    for size in sizes[first : root + 1]:
        functions += size > 1
    wants_function = functions > 0 and draw < _FUNCTION_SHARE
    if wants_function:
        skipped = min(int(draw / _FUNCTION_SHARE * functions), functions - 1)
    else:
        leaves = sizes[root] - functions
        skipped = min(int((1 - draw) / (1 - _FUNCTION_SHARE) * leaves), leaves - 1)
    node = first - 1
    while skipped >= 0:
        node += 1
        skipped -= (sizes[node] > 1) == wants_function
    return int(node)


@helper
def _level(sizes: Indices, root: int, node: int) -> int:
    level = 0
    while root != node:
        root, level = root - 1, level + 1
        while root - sizes[root] >= node:
            root -= sizes[root]
    return level


@kernel
def plan(
    shapes: Shapes,
    methods: Indices,
    parent_roots: Indices,
    donor_roots: Indices,
    draws: Floats,
    max_depth: int,
    max_size: int,
    starts: Indices,
    ends: Indices,
) -> None:
    """Give each child three runs of nodes. One that would be over a limit is its parent."""
    sizes, heights = shapes
    for child in range(len(methods)):
        root = parent_roots[child]
        cut = graft = _pick(sizes, root, draws[child, 0])
        if methods[child] == SUBTREE_MUTATION:
            graft = donor_roots[child]
        elif methods[child] == CROSSOVER or methods[child] == HOIST_MUTATION:
            source = donor_roots[child] if methods[child] == CROSSOVER else cut
            graft = _pick(sizes, source, draws[child, 1])
        too_large = sizes[root] - sizes[cut] + sizes[graft] > max_size
        may_be_too_deep = heights[root] - heights[cut] + heights[graft] > max_depth
        if too_large or (may_be_too_deep and _level(sizes, root, cut) + heights[graft] > max_depth):
            graft = cut
        starts[child, 0], ends[child, 0] = root + 1 - sizes[root], cut + 1 - sizes[cut]
        starts[child, 1], ends[child, 1] = graft + 1 - sizes[graft], graft + 1
        starts[child, 2], ends[child, 2] = cut + 1, root + 1
