"""Makes programs by putting a filled-in template in place of a subtree."""

from fastgp_kernels import bytecode as bc
from fastgp_kernels.bytecode import Floats, Indices, Packed
from fastgp_kernels.jit import helper, kernel

# A template's variables: the subtree that it replaces, another subtree, and then constants.
REPLACED, DONATED, FIRST_VALUE = range(3)


@helper
def _copy(source: Packed, start: int, end: int, out: Packed, at: int) -> int:
    for node in range(start, end):
        out.opcodes[at], out.operands[at] = source.opcodes[node], source.operands[node]
        at += 1
    return at


@kernel
def splice(
    pool: Packed, sizes: Indices, templates: Packed, edits: Indices, values: Floats, out: Packed
) -> None:
    """Each row of `edits` is a template, then the nodes of the root, the site and the donor."""
    at = 0
    for child in range(len(edits)):
        template, root, site = edits[child, 0], edits[child, 1], edits[child, 2]
        at = _copy(pool, root + 1 - sizes[root], site + 1 - sizes[site], out, at)
        for node in range(templates.offsets[template], templates.offsets[template + 1]):
            if templates.opcodes[node] != bc.VARIABLE:
                at = _copy(templates, node, node + 1, out, at)
            elif templates.operands[node] < FIRST_VALUE:
                end = edits[child, 2 + int(templates.operands[node])] + 1
                at = _copy(pool, end - sizes[end - 1], end, out, at)
            else:
                out.opcodes[at] = bc.CONSTANT
                out.operands[at] = values[child, int(templates.operands[node]) - FIRST_VALUE]
                at += 1
        at = out.offsets[child + 1] = _copy(pool, site + 1, root + 1, out, at)
