"""The one evaluator. It turns each tree into a closure once, and runs those at many instances."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from functools import partial

from flint import arb, fmpq, fmpq_mat

from moments.instances import identity
from proofs_check.kernel import functions
from proofs_check.kernel.failures import Undefined
from proofs_check.kernel.functions import FUNCTIONS, LINEAR, SQUARES, WEIGHTS, transpose
from proofs_check.kernel.instance import Spectral
from proofs_check.kernel.means import compile_mean
from proofs_check.kernel.numbers import UNITY, ZERO, Exact, Value, check_size, is_matrix, matrix, times
from proofs_check.kernel.run import Call, Indices, Run
from proofs_check.kernel.tables import Degree, Table
from proofs_check.language.model import Claim
from proofs_check.language.tree import FOLDS, MEANS, RELATIONS, SCALAR, Expr

Locals = dict[str, Value]
Code = Callable[[Run, Locals], Value]


def _in_first(degrees: list[int]) -> int | None:
    return None if any(degrees[1:]) else degrees[0]


# Each operation that needs no decision, and how it acts on degrees.
_PLAIN: dict[str, tuple[Callable[..., Value], Degree | None]] = {
    "add": (operator.add, max),
    "sub": (operator.sub, max),
    "neg": (operator.neg, max),
    "transpose": (transpose, max),
    "mul": (times, sum),
    "hadamard": (functions.hadamard, sum),
    "not": (operator.not_, None),
}
_DECIDING: dict[str, Callable[..., Value]] = {
    "div": Exact.divide,
    "entry": functions.entry,
    "column": functions.column_of,
    "row": lambda numbers, value, index: functions.column_of(numbers, transpose(value), index).transpose(),
}


def _to_scalar(function: Callable[..., Value]) -> Callable[..., Value]:
    def collapsed(*operands: Value) -> Value:
        value = function(*operands)
        return value[0, 0] if is_matrix(value) else value

    return collapsed


class Evaluator:
    def __init__(self, claim: Claim) -> None:
        self.claim = claim
        self._codes: dict[tuple[Expr, bool], Code] = {}
        self._free: dict[Expr, frozenset[str]] = {}
        self._random: dict[Expr, bool] = {}
        self._families: dict[tuple[str, bool], Callable[[Run, Indices], Value]] = {}

    def value(self, node: Expr, run: Run) -> Value:
        return self.compile(node)(run, {})

    def free(self, node: Expr) -> frozenset[str]:
        """The local indices that the tree needs."""
        if node not in self._free:
            parts = node.dimensions if node.op in ("identity", "zero") else node.args
            found = frozenset([node.name] if node.op == "local" else ()).union(*map(self.free, parts))
            if node.op in FOLDS:
                found = found - {node.name} | self.free(node.args[1]) | self.free(node.args[2])
            self._free[node] = found
        return self._free[node]

    def is_random(self, node: Expr) -> bool:
        if node not in self._random:
            own = node.op in ("draw", "draws") or (node.op == "let" and self.claim.lets[node.name].random)
            self._random[node] = own or any(map(self.is_random, node.args[node.op in MEANS :]))
        return self._random[node]

    def compile(self, node: Expr, squared: bool = False) -> Code:
        """Code for the value, or for its square, which stays rational where the value is a length."""
        if (node, squared) not in self._codes:
            code = self._square(node) if squared else self._build(node)
            if node.op not in ("number", "local", "let") and not self.free(node):
                code = self._remembered(code, self.is_random(node))
            self._codes[node, squared] = code
        return self._codes[node, squared]

    @staticmethod
    def _remembered(code: Code, random: bool) -> Code:
        def remembered(run: Run, local: Locals) -> Value:
            memo = run.random if random else run.fixed
            if code not in memo:
                memo[code] = code(run, local)
            return memo[code]

        return remembered

    def _build(self, node: Expr) -> Code:
        op, name = node.op, node.name
        if op in _PLAIN:
            function, degree = _PLAIN[op]
            return self._lifted(node, function, degree)
        if op in _DECIDING:
            return self._lifted(node, _DECIDING[op], _in_first, decides=True)
        if op in RELATIONS:
            weight = 1 if op in ("=", "!=") or node.args[0].is_scalar else 8
            return self._lifted(node, lambda numbers, a, b: numbers.compare(op, a, b), None, True, weight)
        if op in FOLDS:
            return self._fold(node)
        if op in MEANS:
            return compile_mean(self, node)
        match op:
            case "number":
                constant = fmpq(node.value.numerator, node.value.denominator)
                return lambda run, local: constant
            case "pi":
                return lambda run, local: arb.pi()
            case "local":
                return lambda run, local: local[name]
            case "identity" | "zero":
                return self.constant_matrix(node, unit=op == "identity")
            case "given" | "eigenvalues" | "eigenvector":
                return self._given(node)
            case "let":
                return self._member(node, squared=False)
            case "draw":
                return self._draw(node)
            case "call":
                degree_rule = max if name in LINEAR else None
                return self._lifted(node, FUNCTIONS[name], degree_rule, True, WEIGHTS.get(name, 1))
            case "matrix":
                rows = int(node.value)
                return self._lifted(node, lambda *items: matrix(rows, len(items) // rows, list(items)), max)
            case "pow":
                return self._power(node)
        return self._connective(node)

    def _lifted(
        self,
        node: Expr,
        function: Callable[..., Value],
        degree: Degree | None,
        decides: bool = False,
        weight: float = 1,
        operands: Sequence[Code] | None = None,
    ) -> Code:
        codes = [self.compile(arg) for arg in node.args] if operands is None else operands
        if node.is_scalar and (
            node.op in ("call", "hadamard", "row", "column") or (node.args[1:] and not node.args[1].is_scalar)
        ):
            function = _to_scalar(function)

        def code(run: Run, local: Locals) -> Value:
            values = [operand(run, local) for operand in codes]
            return run.tables.lift(
                partial(function, run.numbers) if decides else function, values, degree, weight
            )

        return code

    def constant_matrix(self, node: Expr, unit: bool) -> Code:
        """The identity or the zero of the node's shape."""
        if node.shape == SCALAR:
            return lambda run, local: UNITY if unit else ZERO
        sizes = [self.compile(size) for size in node.dimensions]

        def code(run: Run, local: Locals) -> Value:
            rows, columns = (functions.size(run.numbers, size(run, local)) for size in sizes)
            check_size(rows, columns)
            run.budget.spend(3 + rows)
            return identity(rows) if unit else fmpq_mat(rows, columns)

        return code

    def _given(self, node: Expr) -> Code:
        owner = self.claim.owners[node.name].name
        shaped = _to_scalar if node.is_scalar else lambda function: function
        if node.op == "eigenvector":
            index, vector = self.compile(node.args[0]), shaped(Run.eigenvector)
            return lambda run, local: run.tables.lift(partial(vector, run, owner), [index(run, local)], None)

        def whole(run: Run, _: Locals) -> Value:
            value = run.instance[owner]
            if node.op == "eigenvalues":
                return run.eigenvalues(owner)
            return value.matrix if isinstance(value, Spectral) else value

        return shaped(whole)

    def _indexed(self, node: Expr, member: Callable[[Run, Indices], Value]) -> Code:
        codes = [self.compile(arg) for arg in node.args]
        what = f"an index of `{node.name}`"

        def code(run: Run, local: Locals) -> Value:
            integer = run.numbers.integer
            indices = [index(run, local) for index in codes]
            if Table not in map(type, indices):
                return member(run, tuple([integer(index, what) for index in indices]))
            whole = [run.tables.lift(lambda index: integer(index, what), [index], None) for index in indices]
            return run.tables.choose(whole, lambda *chosen: member(run, chosen))

        return code

    def family(self, name: str, squared: bool = False) -> Callable[[Run, Indices], Value]:
        if (name, squared) not in self._families:
            let = self.claim.lets[name]
            bodies: list[Code] = []

            def compute(run: Run, indices: Indices) -> Value:
                for case, body in zip(let.cases, bodies, strict=True):
                    pairs = list(zip(case.slots, indices, strict=True))
                    if all(slot.name or slot.offset == index for slot, index in pairs):
                        return body(run, {slot.name: fmpq(index - slot.offset) for slot, index in pairs})
                raise Undefined(f"no case defines `{name}[{', '.join(map(str, indices))}]`")

            self._families[name, squared] = lambda run, indices: run.family(
                Call(let, indices, (name, squared, indices), compute)
            )
            bodies += [self.compile(case.body, squared) for case in let.cases]
        return self._families[name, squared]

    def _member(self, node: Expr, squared: bool) -> Code:
        return self._indexed(node, self.family(node.name, squared))

    def _draw(self, node: Expr) -> Code:
        draw = self.claim.draws[node.name]
        parameters = [self.compile(parameter) for parameter in draw.parameters]
        varies = any(map(self.free, draw.parameters))

        def law(run: Run, indices: Indices) -> tuple[list[Value], list[Value]]:
            key = ("law", draw.name, indices if varies else ())
            if key not in run.fixed:
                local = dict(zip(draw.indices, map(fmpq, indices), strict=True))
                probabilities, values = run.outcomes(draw.law, [code(run, local) for code in parameters])
                collapse = draw.shape == SCALAR and draw.law != "index"
                run.fixed[key] = probabilities, [value[0, 0] for value in values] if collapse else values
            listing: tuple[list[Value], list[Value]] = run.fixed[key]
            return listing

        return self._indexed(
            node, lambda run, indices: run.draw(draw.name, indices, lambda: law(run, indices))
        )

    def is_root(self, node: Expr) -> bool:
        """Whether the scalar's square is more often rational, or a polynomial, than it is."""
        if not node.is_scalar:
            return False
        if node.op == "let":
            let = self.claim.lets[node.name]
            return not let.recursive and any(self.is_root(case.body) for case in let.cases)
        if node.op in ("mul", "div", "neg"):
            return any(map(self.is_root, node.args)) and all(arg.is_scalar for arg in node.args)
        if node.op == "pow":
            return (
                node.args[1].op == "number"
                and node.args[1].value.denominator == 1
                and self.is_root(node.args[0])
            )
        return node.op == "call" and (node.name in SQUARES or node.name == "abs")

    def _square(self, node: Expr) -> Code:
        if not self.is_root(node):
            return self._lifted(node, lambda x: x * x, lambda d: 2 * d[0], operands=[self.compile(node)])
        if node.op == "let":
            return self._member(node, squared=True)
        if node.op == "neg" or node.name == "abs":
            return self.compile(node.args[0], squared=True)
        if node.op == "call":
            rule: Degree | None = (lambda d: 2 * d[0]) if node.name in ("norm", "fro") else None
            return self._lifted(node, SQUARES[node.name], rule, True, WEIGHTS.get(node.name, 1))
        squares = [
            self.compile(arg, squared=place == 0 or node.op != "pow") for place, arg in enumerate(node.args)
        ]
        if node.op == "pow":
            return lambda run, local: _raise(run, *(code(run, local) for code in squares))
        if node.op == "mul":
            return self._lifted(node, times, sum, operands=squares)
        return self._lifted(node, _DECIDING["div"], _in_first, True, operands=squares)

    def _power(self, node: Expr) -> Code:
        base, exponent = map(self.compile, node.args)
        square = self.compile(node.args[0], squared=True) if self.is_root(node.args[0]) else None

        def code(run: Run, local: Locals) -> Value:
            power = exponent(run, local)
            if square and type(power) is fmpq and power.q == 1 and power.p % 2 == 0:
                return _raise(run, square(run, local), power / 2)
            return _raise(run, base(run, local), power)

        return code

    def _connective(self, node: Expr) -> Code:
        first, *others = map(self.compile, node.args)
        decisive = node.op == "or"

        def code(run: Run, local: Locals) -> Value:
            truth = first(run, local)
            for operand in others:
                truth = _unless(run, truth, decisive, decisive, partial(operand, run, local))
            return truth

        return code

    def _fold(self, node: Expr) -> Code:
        op = node.op
        body = self.compile(node.args[0])
        start = self.constant_matrix(node, unit=op == "prod") if op in ("sum", "prod") else None

        def join(run: Run, total: Value, local: Locals) -> Value:
            if op == "all":
                return _unless(run, total, False, False, partial(body, run, local))
            if start:
                function, degree = _PLAIN["add" if op == "sum" else "mul"]
                return run.tables.lift(function, [total, body(run, local)], degree)
            pick = partial(FUNCTIONS[op], run.numbers)
            return run.tables.lift(
                lambda a, b: b if a is None else pick(a, b), [total, body(run, local)], None
            )

        def not_empty(value: Value) -> Value:
            if value is None:
                raise Undefined(f"`{op}` over an empty range")
            return value

        loop = self.loop(node, start or (lambda run, local: True if op == "all" else None), join)
        return (
            loop
            if op in ("sum", "prod", "all")
            else lambda run, local: run.tables.lift(not_empty, [loop(run, local)], None)
        )

    def loop(self, node: Expr, start: Code, join: Callable[[Run, Value, Locals], Value]) -> Code:
        """Code that joins a term to the total at each index of a fold."""
        limits = [self.compile(limit) for limit in node.args[1:3]]
        conditions = [self.compile(condition) for condition in node.args[3:]]

        def over(run: Run, local: Locals, first: int, last: int) -> Value:
            run.budget.spend(2 + 2 * min(max(0, last - first), 10**15))
            total = start(run, local)
            for index in range(first, last + 1):
                inner = {**local, node.name: fmpq(index)}
                wanted = conditions[0](run, inner) if conditions else True
                total = _unless(run, wanted, False, total, partial(join, run, total, inner))
                if total is False:
                    break
            return total

        def code(run: Run, local: Locals) -> Value:
            integer = partial(run.numbers.integer, what="the end of a range")
            ends = [run.tables.lift(integer, [limit(run, local)], None) for limit in limits]
            return run.tables.choose(ends, partial(over, run, local))

        return code


def _unless(run: Run, truth: Value, stop: bool, result: Value, otherwise: Callable[[], Value]) -> Value:
    """`result` on the outcomes where `truth` is `stop`; only the others evaluate `otherwise`."""
    return run.tables.choose([truth], lambda value: result if value == stop else otherwise())


def _raise(run: Run, base: Value, exponent: Value) -> Value:
    def degree(degrees: list[int]) -> int | None:
        whole = type(exponent) is fmpq and exponent.q == 1 and 0 <= exponent <= 12
        return degrees[0] * max(1, int(exponent.p)) if whole else None

    return run.tables.lift(run.numbers.power, [base, exponent], degree, weight=3)
