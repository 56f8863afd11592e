"""The declarations in force at one point of a file."""

from __future__ import annotations

from dataclasses import replace

from proofs_check.errors import BadInput, Position
from proofs_check.language.checker import BUILT_IN, Checker, Symbol, local_indices
from proofs_check.language.families import check_families
from proofs_check.language.model import Assume, Case, Declaration, Draw, Example, Function, Given, Let, parts
from proofs_check.language.shapes import FUNCTIONS, need, settle, sized
from proofs_check.language.sizes import describe, is_vector, length
from proofs_check.language.tokens import suggestion
from proofs_check.language.tree import FOLDS, ONE, SCALAR, Expr, Shape, names


class Scope:
    def __init__(self, outer: Scope | None = None) -> None:
        if outer:
            outer.close_families()
        self.symbols: dict[str, Symbol] = dict(outer.symbols) if outer else {}
        self.declarations: list[Declaration] = list(outer.declarations) if outer else []
        self.checker = Checker(self.symbols)
        self.pending: list[Case] = []  # The run of family cases that is not yet checked.
        self._reopenable: dict[str, list[Case]] = {}
        if outer:
            outer._reopenable = {}

    def declare(self, statement: Given | Assume | Draw | Case | Function | Example) -> None:
        if isinstance(statement, Case) and statement.slots:
            self._add_case(statement)
            return
        self.close_families()
        self.checker.visited = 0
        match statement:
            case Given():
                self.adopt(self._given(statement))
            case Assume():
                condition = self.checker.condition(statement.condition, {})
                self.adopt(replace(statement, condition=self._not_random(condition, "a hypothesis")))
            case Draw():
                self.adopt(self._draw(statement))
            case Case():
                body = self.value(statement.body)
                case, random = replace(statement, body=body), self.checker.is_random(body)
                self.adopt(Let(case.name, (case,), body.dimensions, random, position=case.position))
            case Function():
                self._function(statement)
                self.adopt(statement)
            case Example():
                self.adopt(self._example(statement))

    def value(self, node: Expr) -> Expr:
        """Check an expression against these declarations."""
        self.close_families()
        self.checker.visited = 0
        return sized(self.checker.value(node, {}))

    def adopt(self, declaration: Declaration) -> None:
        """Add a declaration that is already checked."""
        if not isinstance(declaration, Assume | Example):
            eigenpairs = declaration.eigenpairs if isinstance(declaration, Given) else ()
            for name in (declaration.name, *eigenpairs):
                self._claim_name(name, declaration.position)
                self.symbols[name] = declaration
        # A family takes further cases only until something has used it.
        if isinstance(declaration, Function | Example):
            self._reopenable = {}
        else:
            for name in names(
                *((declaration.condition,) if isinstance(declaration, Assume) else parts(declaration))
            ):
                self._reopenable.pop(name, None)
        self.declarations.append(declaration)

    def close_families(self) -> None:
        written, self.pending = self.pending, []
        if not written:
            return
        lets = check_families(written, self.checker)
        self.declarations += lets
        self._reopenable |= {let.name: [case for case in written if case.name == let.name] for let in lets}
        for let in lets:
            for name in names(*parts(let)) - {let.name}:
                self._reopenable.pop(name, None)

    def _add_case(self, case: Case) -> None:
        if case.name in self._reopenable:
            earlier = self.symbols.pop(case.name)
            self.declarations = [other for other in self.declarations if other is not earlier]
            self.pending += self._reopenable.pop(case.name)
        self._claim_name(case.name, case.position)
        self.pending.append(case)

    def _claim_name(self, name: str, position: Position) -> None:
        if name in BUILT_IN:
            raise BadInput(f"`{name}` is built in; choose another name", position)
        if earlier := self.symbols.get(name):
            where = earlier.position
            place = f"line {where.line}" + (f" of {where.file}" if where.file != position.file else "")
            raise BadInput(f"`{name}` is already defined at {place}; choose another name", position)

    def _not_random(self, node: Expr, what: str) -> Expr:
        if self.checker.is_random(node):
            raise BadInput(f"{what} may name a draw only inside `E`, `Var` or `Pr`", node.position)
        return node

    def _given(self, given: Given) -> Given:
        sizes = tuple(self.checker.size(size, {}) for size in given.sizes)
        if not sizes:
            return given
        columns = ONE if given.type in ("vector", "unit") else sizes[-1]
        return replace(given, sizes=sizes, shape=Shape(sizes[0], columns))

    def _draw(self, draw: Draw) -> Draw:
        local = local_indices(draw.indices)
        if len(local) < len(draw.indices):
            raise BadInput(f"an index of `{draw.name}` is named twice; give each its own name", draw.position)
        values = [sized(self.checker.value(parameter, local)) for parameter in draw.parameters]
        for value in values:
            self._not_random(value, "a law's parameter")
        if draw.law == "index":
            return replace(draw, parameters=(need("vector", values[0], "`index`"),))
        n = self.checker.size(draw.parameters[0], local)
        for value in values[1:]:
            weights = (
                draw.law == "bernoulli" and is_vector(value.dimensions) and length(value.dimensions) == n
            )
            if not (weights or value.is_scalar):
                wanted = "a scalar, or a vector of its size" if draw.law == "bernoulli" else "a scalar"
                raise BadInput(f"`{draw.law}` needs {wanted} here, but {describe(value)}", value.position)
        return replace(draw, parameters=(n, *values[1:]), shape=Shape(n, n))

    def _function(self, function: Function) -> None:
        """Shapes wait for the calls, but names are settled now."""
        if function.name in FUNCTIONS or function.name in FOLDS:
            raise BadInput(f"`{function.name}` is built in; choose another name", function.position)
        if len(set(function.parameters)) < len(function.parameters):
            raise BadInput("a parameter is named twice; give each its own name", function.position)

        def visit(node: Expr, local: frozenset[str]) -> None:
            known = {*local, *self.symbols, *BUILT_IN, *(FUNCTIONS if node.op == "call" else ())}
            if node.op in ("name", "call") and node.name not in known:
                hint = suggestion(node.name, known) or "; define it before this function"
                raise BadInput(f"unknown name `{node.name}`{hint}", node.position)
            for place, arg in enumerate(node.args):
                visit(arg, local | {node.name} if node.op in FOLDS and place not in (1, 2) else local)

        visit(function.body, frozenset(function.parameters))

    def _example(self, example: Example) -> Example:
        values: dict[str, Expr] = {}
        givens = {name: symbol for name, symbol in self.symbols.items() if isinstance(symbol, Given)}
        for name, written in example.values:
            if name not in givens or name in values:
                fault = "is set twice" if name in values else f"is not a `given`{suggestion(name, givens)}"
                raise BadInput(f"`{name}` {fault}", written.position)
            value = self._not_random(self.checker.value(written, {}), "an example")
            values[name] = sized(settle(value, givens[name].shape))
            if not givens[name].sizes and value.shape != SCALAR:
                raise BadInput(f"`{name}` is a scalar, but {describe(value)}", written.position)
        return replace(example, values=tuple(values.items()))
