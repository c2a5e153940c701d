"""DEAP's primitive sets and trees, as a library and its tokens."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from deap import gp

from fastgp.hosts.library import Library, Path, Tokens
from fastgp.messages import unknown
from fastgp.programs.tokens import as_they_are, in_postfix, token
from fastgp.programs.validation import MAX_NODES
from fastgp.translation.kinds import Form, Kind, Type, kind_of
from fastgp_kernels import tokens as tk
from fastgp_kernels.bytecode import CONSTANT, PICK, SLIDE, VARIABLE

_ADF = 1 << tk.SYMBOL_BITS  # the symbol of a call to the first tree
_WRONG_KIND: tuple[type[Exception], ...] = (TypeError, AttributeError, IndexError, NameError)


class PrimitiveSet(NamedTuple):
    """What evaluation needs of one. Unlike a whole one, it can always be pickled."""

    name: str
    ins: Sequence[type]
    arguments: list[str]
    context: dict[str, Any]
    signatures: dict[str, Sequence[type]]


def primitive_sets(pset: Any) -> list[PrimitiveSet]:
    """The main set, and then those of any ADFs."""
    sets = pset if isinstance(pset, list | tuple) else [pset]
    if not sets or not all(isinstance(one, gp.PrimitiveSetTyped) for one in sets):
        raise TypeError("pset must be a DEAP primitive set or, with ADFs, the list of them")
    return [
        PrimitiveSet(
            one.name,
            one.ins,
            one.arguments,
            one.context,
            {name: p.args for name, p in one.mapping.items() if isinstance(p, gp.Primitive)},
        )
        for one in sets
    ]


def _refusal(function: Callable[..., Any], kind: Kind, arity: int) -> Exception | None:
    """Why it cannot be given values of this kind."""
    refusals = (*_WRONG_KIND, ValueError) if kind.form == Form.ARRAY else _WRONG_KIND
    with np.errstate(all="ignore"):
        try:
            if function(*(kind.example() for _ in range(arity))) is None:
                return TypeError("it returns None")
        except Exception as error:  # any other is about the value, not its kind
            return error if isinstance(error, refusals) else None
    return None


class TreeReader:
    def __init__(self, sets: list[PrimitiveSet], inputs: str) -> None:
        if inputs not in ("rows", "arrays"):
            raise ValueError(unknown("inputs", inputs, ("rows", "arrays")))
        self.sets, self.library = sets, Library(on_rows=inputs == "rows")
        self._form = Form.PYTHON if inputs == "rows" else Form.ARRAY
        self._known: list[dict[str, bytes]] = [{} for _ in sets]  # by node name
        self.paths: dict[str, Path] = {}
        self.need_truths: list[str] = []  # primitives of an untyped set that refuse floats
        for number, one in enumerate(sets):
            for name, types in one.signatures.items():
                self._add_primitive(number, name, types)
            for name, value in one.context.items():
                is_terminal = name not in one.signatures and name not in [s.name for s in sets]
                if is_terminal and callable(value) and set(one.ins) <= {object}:
                    raise ValueError(f"cannot evaluate terminal {name!r}: it is not a value")

    def _add_primitive(self, number: int, name: str, types: Sequence[type]) -> bytes:
        later = [one.name for one in self.sets[number + 1 :]]
        if name in later:
            symbol = _ADF + number + 1 + later.index(name)
        elif name in self.sets[number].context:
            symbol = self.library.add(self.sets[number].context[name])
            self._examine(name, symbol, types)
        else:
            raise ValueError(
                f"{name!r} is not in the primitive set; for an ADF, pass the list of all sets"
            )
        self._known[number][name] = token(symbol, len(types))
        return self._known[number][name]

    def _examine(self, name: str, symbol: int, types: Sequence[type]) -> None:
        function, arity = self.library.functions[symbol], len(types)
        kinds = [Kind(self._form, Type.BOOL if t is bool else Type.NUMBER) for t in types]
        refusal = set(types) <= {object, float} and _refusal(function, Kind(self._form), arity)
        if refusal:
            if self.library.on_rows and not _refusal(function, Kind(Form.ARRAY), arity):
                self.library.wants_columns.add(symbol)
            elif not _refusal(function, Kind(self._form, Type.BOOL), arity):
                self.need_truths.append(name)
                kinds = [Kind(self._form, Type.BOOL)] * arity
            else:
                given = "numbers or columns" if self.library.on_rows else "columns"
                on_rows = not _refusal(function, Kind(Form.PYTHON), arity)
                raise ValueError(
                    f"cannot evaluate primitive {name!r}: it does not accept {given} ({refusal})"
                    + '; leave out inputs="arrays"' * on_rows
                )
        self.paths[name] = self.library.path(symbol, kinds)

    def prefix(self, number: int, trees: Sequence[Any], objects: list[Any]) -> list[bytes]:
        known, pset = self._known[number], self.sets[number]

        def look_up(node: Any) -> bytes:
            value = getattr(node, "value", node)
            if type(value) is float:
                return token(CONSTANT, value)
            if value is node:
                return self._add_primitive(number, node.name, node.args)
            if type(value) is str and node.conv_fct is str:
                if value in pset.arguments:
                    known[node.name] = token(VARIABLE, pset.arguments.index(value))
                    return known[node.name]
                if value not in pset.context:
                    raise ValueError(f"a tree has an {unknown('terminal', value, pset.arguments)}")
                value = pset.context[value]
            if (kind := kind_of(value)) is None:
                objects.append(value)
                return token(tk.OBJECT, len(objects) - 1)
            is_whole = tk.BOOLEAN if kind.type == Type.BOOL else tk.INTEGER
            return token(CONSTANT if isinstance(value, float) else is_whole, value)

        get = known.get
        try:
            return [get(node.name) or look_up(node) for tree in trees for node in tree]
        except AttributeError:
            raise TypeError("an individual must be a gp.PrimitiveTree") from None

    def read(self, individuals: Sequence[Any]) -> Tokens:
        objects: list[Any] = []
        if len(self.sets) == 1:
            prefix = self.prefix(0, individuals, objects)
            return Tokens(
                in_postfix(prefix, list(map(len, individuals)), tk.FIRST_FUNCTION), objects
            )
        programs = [self._with_adfs(individual, objects) for individual in individuals]
        nodes = [node for program in programs for node in program]
        return Tokens(as_they_are(nodes, list(map(len, programs))), objects)

    def _with_adfs(self, individual: Sequence[Any], objects: list[Any]) -> list[bytes]:
        """An ADF's body finds its arguments on the stack, so each is computed once."""
        if len(individual) != len(self.sets):
            raise ValueError(
                f"an individual must have a tree for each of the {len(self.sets)} sets"
            )
        bodies: dict[int, list[bytes]] = {}
        for number, tree in reversed(list(enumerate(individual))):
            body = bodies[_ADF + number] = []
            depth = len(self.sets[number].ins)
            for symbol, operand in self._postfix(number, tree, objects):
                if symbol >= _ADF:
                    body += [*bodies[symbol], token(SLIDE, operand)]
                elif symbol == VARIABLE and number:
                    body.append(token(PICK, depth - 1 - operand))
                else:
                    body.append(token(symbol, operand))
                depth += 1 - int(operand if symbol >= tk.FIRST_FUNCTION else 0)
                if len(body) > MAX_NODES:
                    return [token(CONSTANT, np.nan)]
        return bodies[_ADF]

    def _postfix(self, number: int, tree: Any, objects: list[Any]) -> Iterator[tuple[int, float]]:
        packed = in_postfix(self.prefix(number, [tree], objects), [len(tree)], tk.FIRST_FUNCTION)
        return zip(packed.opcodes.tolist(), packed.operands.tolist(), strict=True)
