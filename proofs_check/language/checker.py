"""Resolves the names in an expression and gives every node its shape."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import reduce

from proofs_check.errors import BadInput
from proofs_check.language import shapes
from proofs_check.language.model import Draw, Function, Given, Let, parts
from proofs_check.language.printing import text
from proofs_check.language.shapes import FUNCTIONS, need, sized
from proofs_check.language.sizes import normal_size
from proofs_check.language.tokens import suggestion
from proofs_check.language.tree import (
    CONNECTIVES,
    FOLDS,
    MAX_DEPTH,
    MAX_NODES,
    MEANS,
    ONE,
    RELATIONS,
    SCALAR,
    Expr,
    Shape,
    fresh,
    scalar,
    substitute,
    walk,
)

Symbol = Given | Draw | Let | Function
Locals = Mapping[str, Expr]
BUILT_IN = ("I", "pi", *MEANS)


def local_indices(indices: Iterable[str]) -> dict[str, Expr]:
    return {name: scalar("local", name=name) for name in indices if name}


class Checker:
    def __init__(self, symbols: dict[str, Symbol]) -> None:
        self.symbols = symbols
        self.visited = 0

    def condition(self, node: Expr, local: Locals) -> Expr:
        if node.op in RELATIONS:
            return shapes.relation(node, self.value(node.args[0], local), self.value(node.args[1], local))
        if node.op in CONNECTIVES:
            return replace(node, args=tuple(self.condition(arg, local) for arg in node.args))
        if node.op == "all":
            return self._fold(node, local)
        raise BadInput(f"a condition is needed here, such as `{text(node)} > 0`", node.position)

    def value(self, node: Expr, local: Locals) -> Expr:
        """The checked tree. Its shape is None if it is an `I` that waits for its size."""
        self.visited += 1
        checked = self._value(node, local)
        if max(checked.size, self.visited) > MAX_NODES or checked.depth > 2 * MAX_DEPTH:
            cause = "this expression is too large once its functions are expanded; name a part with `let`"
            raise BadInput(cause, node.position)
        return checked

    def size(self, node: Expr, local: Locals) -> Expr:
        checked = need("scalar", self.value(node, local), "a size")
        size = self._normal(checked)
        literal_fault = size.op == "number" and (size.value < 1 or size.value.denominator > 1)
        if literal_fault or not self._counts(checked, set()):
            cause = f"a size is an integer expression, at least 1, and `{text(node)}` is not"
            raise BadInput(cause, node.position)
        return size

    def is_random(self, node: Expr) -> bool:
        """Whether the value can differ between outcomes."""
        symbol = self.symbols.get(node.name) if node.op == "let" else None
        if node.op in ("draw", "draws") or (isinstance(symbol, Let) and symbol.random):
            return True
        if node.op in MEANS:
            return any(map(self.is_random, node.args[1:]))
        return any(map(self.is_random, node.args))

    def _counts(self, node: Expr, seen: set[str]) -> bool:
        """Whether the value depends on integers alone."""
        for part in walk(node):
            symbol = self.symbols.get(part.name) if part.op in ("given", "let") else None
            if part.op in ("draw", "eigenvalues", "eigenvector"):
                return False
            if isinstance(symbol, Given) and symbol.type != "integer":
                return False
            if isinstance(symbol, Let) and symbol.name not in seen:
                seen.add(symbol.name)
                if not all(self._counts(body, seen) for body in parts(symbol)):
                    return False
        return True

    def _normal(self, size: Expr) -> Expr:
        def expand(node: Expr) -> Expr | None:
            symbol = self.symbols.get(node.name) if node.op == "let" and not node.args else None
            self.visited += 1
            return symbol.cases[0].body if isinstance(symbol, Let) and self.visited < MAX_NODES else None

        return normal_size(size, expand)

    def _value(self, node: Expr, local: Locals) -> Expr:
        op = node.op
        if op == "number":
            return replace(node, shape=SCALAR)
        if op == "name":
            return self._named(node, (), local)
        if op == "index":
            return self._indexed(node, local)
        if op == "call":
            return self._call(node, local)
        if node.is_condition:
            raise BadInput("a condition is not a value; its probability is `Pr[...]`", node.position)
        if op in FOLDS:
            return self._fold(node, local)
        if op in MEANS:
            return self._mean(node, local)
        if op in ("range", "colon"):
            cause = "a range of draws goes after `|`, and `:` stands for a row or a column of a matrix"
            raise BadInput(cause, node.position)
        args = [self.value(arg, local) for arg in node.args]
        if op == "matrix":
            entries = tuple(need("scalar", arg, "an entry") for arg in args)
            shape = Shape(*(replace(ONE, value=size) for size in (node.value, len(args) / node.value)))
            return entries[0] if len(entries) == 1 else replace(node, args=entries, shape=shape)
        return shapes.operation(node, args)

    def _index(self, node: Expr, local: Locals) -> Expr:
        return need("scalar", self.value(node, local), "an index")

    def index_names(self, name: str) -> tuple[str, ...]:
        """The indices that a declared name takes; a literal one has an empty name."""
        symbol = self.symbols.get(name)
        if isinstance(symbol, Let):
            return tuple(slot.name for slot in symbol.cases[-1].slots)
        if isinstance(symbol, Draw):
            return symbol.indices
        return ("i",) if isinstance(symbol, Given) and name in symbol.eigenpairs[1:] else ()

    def _named(self, node: Expr, indices: tuple[Expr, ...], local: Locals) -> Expr:
        name, position = node.name, node.position
        if name in local:
            return replace(local[name], position=position)
        if name in ("I", "pi"):
            return (
                Expr("pi", shape=SCALAR, position=position)
                if name == "pi"
                else Expr("identity", position=position)
            )
        symbol = self.symbols.get(name)
        if isinstance(symbol, Function) or (symbol is None and name in FUNCTIONS):
            raise BadInput(f"`{name}` is a function; call it as in `{name}(...)`", position)
        if symbol is None:
            raise self._unknown(node, [*local, *self.symbols])
        wanted = self.index_names(name)
        if len(wanted) != len(indices):
            form = ", ".join(index or "0" for index in wanted)
            raise BadInput(f"`{name}` takes {len(wanted)} index(es), as in `{name}[{form}]`", position)
        args = tuple(self._index(index, local) for index in indices)
        if isinstance(symbol, Given):
            if name == symbol.name:
                return Expr("given", name=name, shape=symbol.shape, position=position)
            op = "eigenvector" if args else "eigenvalues"
            return Expr(op, args, name, shape=Shape(symbol.shape.rows, ONE), position=position)
        shape = symbol.shape
        if args and any(part.op == "local" for part in walk(*shape)):
            if any(map(self.is_random, args)):
                raise BadInput(f"the size of `{name}` depends on its index, which cannot be random", position)
            actual = {scalar("local", name=index): arg for index, arg in zip(wanted, args, strict=True)}
            shape = Shape(*(self._normal(substitute(size, actual)) for size in shape))
        return Expr("let" if isinstance(symbol, Let) else "draw", args, name, shape=shape, position=position)

    def _unknown(self, node: Expr, known: Iterable[str]) -> BadInput:
        hint = suggestion(node.name, known) or "; declare it first with `given`, `let` or `random`"
        if node.name == "T":
            hint = "; the transpose is written `A'`"
        return BadInput(f"unknown name `{node.name}`{hint}", node.position)

    def _indexed(self, node: Expr, local: Locals) -> Expr:
        head, *indices = node.args
        if head.op == "name" and head.name not in local and self.index_names(head.name):
            return self._named(head, tuple(indices), local)
        base = self.value(head, local)
        symbol = self.symbols.get(base.name) if base.op == "given" else None
        if base.op in ("number", "local") or (isinstance(symbol, Given) and not symbol.sizes):
            raise BadInput(f"`{text(base)}` is a scalar and takes no index", node.position)
        return shapes.subscript(
            node, base, [i if i.op == "colon" else self._index(i, local) for i in indices]
        )

    def _call(self, node: Expr, local: Locals) -> Expr:
        name, symbol = node.name, self.symbols.get(node.name)
        if isinstance(symbol, Function):
            self._count_arguments(node, len(symbol.parameters))
            actual = tuple(self.value(arg, local) for arg in node.args)
            body = self.value(symbol.body, dict(zip(symbol.parameters, actual, strict=True)))
            return replace(body, written=replace(node, args=actual), position=node.position)
        if name in ("sum", "prod"):
            raise BadInput(f"write `{name}(x[i] for i in 1..n)`", node.position)
        if name not in FUNCTIONS and (symbol or name in local):
            raise BadInput(
                f"`{name}` is not a function; write `{name}*(...)` or `{name}[...]`", node.position
            )
        if name not in FUNCTIONS:
            functions = [s.name for s in self.symbols.values() if isinstance(s, Function)]
            hint = suggestion(name, [*FUNCTIONS, *functions]) or "; define it first with `let`"
            raise BadInput(f"unknown function `{name}`{hint}", node.position)
        if name in ("max", "min") and len(node.args) > 2:
            return self.value(reduce(lambda a, b: replace(node, args=(a, b)), node.args), local)
        self._count_arguments(node, len(FUNCTIONS[name]))
        kinds = zip(FUNCTIONS[name], node.args, strict=True)
        return shapes.call(node, [(self.size if k == "size" else self.value)(arg, local) for k, arg in kinds])

    def _count_arguments(self, node: Expr, wanted: int) -> None:
        if len(node.args) != wanted:
            raise BadInput(f"`{node.name}` takes {wanted} argument(s), not {len(node.args)}", node.position)

    def _fold(self, node: Expr, local: Locals) -> Expr:
        # A function's argument may hold an index of the same name.
        name = fresh(node.name, (part.name for part in walk(*local.values()) if part.op == "local"))
        bound = scalar("local", name=name)
        inner = {**local, node.name: bound}
        body = (self.condition if node.op == "all" else self.value)(node.args[0], inner)
        if node.op in ("max", "min"):
            need("scalar", body, f"`{node.op}`")
        if node.op == "prod" and body.shape:
            need("square", body, "`prod`")
        if bound in walk(*(body.shape or ())):
            raise BadInput(f"the terms of this `{node.op}` differ in size", node.position)
        limits = [self._index(limit, local) for limit in node.args[1:3]]
        conditions = [self.condition(condition, inner) for condition in node.args[3:]]
        return replace(node, args=(body, *limits, *conditions), name=name, shape=body.shape)

    def _mean(self, node: Expr, local: Locals) -> Expr:
        body = (self.condition if node.op == "Pr" else self.value)(node.args[0], local)
        if node.op == "Var":
            need("scalar", body, "`Var`")
        known = [self._known(arg, local) for arg in node.args[1:]]
        return replace(node, args=(body, *known), shape=body.shape if node.op == "E" else SCALAR)

    def _known(self, node: Expr, local: Locals) -> Expr:
        """What a mean is conditioned on."""
        head, indices = (node.args[0], node.args[1:]) if node.op == "index" else (node, ())
        symbol = self.symbols.get(head.name) if head.op == "name" and head.name not in local else None
        if isinstance(symbol, Draw) and symbol.indices:
            if not indices:
                return Expr("draws", name=symbol.name, position=node.position)
            if len(indices) == len(symbol.indices) == 1 and indices[0].op == "range":
                limits = tuple(self._index(limit, local) for limit in indices[0].args)
                if any(map(self.is_random, limits)):
                    raise BadInput("a range of draws cannot have random ends", node.position)
                return Expr("draws", limits, symbol.name, position=node.position)
        if node.is_condition:
            cause = "a mean is conditioned on draws or a value, not on an event; divide by `Pr[...]` instead"
            raise BadInput(cause, node.position)
        return sized(self.value(node, local))
