"""`E`, `Var` and `Pr`: by summing over outcomes, or by moments where the paths are too many."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from proofs_check.kernel.failures import TooCostly
from proofs_check.kernel.numbers import UNITY, ZERO, Value
from proofs_check.kernel.propagation import mean_by_moments
from proofs_check.kernel.run import Run
from proofs_check.kernel.tables import MAX_OUTCOMES, NotLinear, Table
from proofs_check.language.tree import Expr, number, scalar

if TYPE_CHECKING:
    from proofs_check.kernel.evaluator import Code, Evaluator, Locals

# Up to this many paths, visiting them is cheaper than carrying moments.
FEW_PATHS = 100


def compile_mean(evaluator: Evaluator, node: Expr) -> Code:
    body, known = node.args[0], node.args[1:]
    if node.op == "Var":
        second, first = scalar("E", scalar("pow", body, number(2)), *known), scalar("E", body, *known)
        return evaluator.compile(scalar("sub", second, scalar("pow", first, number(2))))
    inner = evaluator.compile(body)

    def indicator(run: Run, local: Locals) -> Value:
        return run.tables.lift(lambda truth: UNITY if truth else ZERO, [inner(run, local)], None)

    value = indicator if node.op == "Pr" else inner
    if known:
        return _conditional(evaluator, value, known)
    code = (node.op == "E" and _by_linearity(evaluator, body)) or _total(evaluator, node, value)
    # A mean is a number whatever cut is in force around it.
    return lambda run, local: run.under(None, lambda: code(run, local)) if run.cut else code(run, local)


def _by_linearity(evaluator: Evaluator, body: Expr) -> Code | None:
    """The terms of a sum are averaged one by one, so their draws are never crossed."""

    def mean_of(part: Expr) -> Expr:
        return Expr("E", (part,), shape=part.shape)

    random = [evaluator.traits.is_random(arg) for arg in body.args]
    if not evaluator.traits.is_random(body):
        return evaluator.compile(body)
    if (
        body.op in ("add", "sub", "neg", "transpose")
        or (body.op == "mul" and not all(random))
        or (body.op in ("div", "sum") and not any(random[1:]))
    ):
        args = tuple(mean_of(arg) if varies else arg for arg, varies in zip(body.args, random, strict=True))
        return evaluator.compile(replace(body, args=args))
    if body.op == "let" and not body.args:
        return evaluator.compile(mean_of(evaluator.claim.lets[body.name].cases[0].body))
    return None


def _total(evaluator: Evaluator, node: Expr, value: Code) -> Code:
    lets = [evaluator.claim.lets.get(name) for name in sorted(evaluator.claim.reach(node))]
    recurrences = [let for let in lets if let and let.random and let.recursive]
    bases = {
        let.name: slot.offset
        for let in recurrences
        for case in let.cases
        for slot in case.slots
        if not slot.name
    }
    if node.op == "Pr" or not bases or any(len(let.cases[0].slots) > 1 for let in recurrences):
        return lambda run, local: run.tables.mean(value(run, local))
    floor = max(
        slot.offset for let in recurrences for case in let.cases for slot in case.slots if not slot.name
    )

    def code(run: Run, local: Locals) -> Value:
        def within(limit: int, compute: Callable[[], Value]) -> Value:
            outer, run.tables.limit = run.tables.limit, limit
            try:
                return compute()
            finally:
                run.tables.limit = outer

        def by_paths() -> Value:
            return run.tables.mean(value(run, local))

        def family(name: str, time: int) -> Value:
            return evaluator.family(name)(run, (time,))

        try:
            return within(FEW_PATHS, by_paths)
        except TooCostly:
            pass
        try:
            return within(
                MAX_OUTCOMES,
                lambda: mean_by_moments(run, lambda: value(run, local), family, frozenset(bases), floor),
            )
        except NotLinear:
            return within(MAX_OUTCOMES, by_paths)

    return code


def _conditional(evaluator: Evaluator, value: Code, known: tuple[Expr, ...]) -> Code:
    values = [evaluator.compile(part) for part in known if part.op != "draws"]
    ranges = [
        (part.name, [evaluator.compile(end) for end in part.args]) for part in known if part.op == "draws"
    ]

    def code(run: Run, local: Locals) -> Value:
        body = value(run, local)
        seen = [part(run, local) for part in values]
        # A draw that neither the body nor another condition depends on tells nothing.
        axes = run.tables.union([body, *seen])
        for name, limits in ranges:
            ends = [run.numbers.integer(limit(run, local), "the end of a range") for limit in limits]
            for axis in axes:
                if axis.source[0] == name and (not ends or ends[0] <= axis.source[1][0] <= ends[1]):
                    seen.append(Table((axis,), axis.values))
        return run.tables.conditional_mean(body, seen)

    return code
