"""Scalar conditions by z3. It sees each atom as a real unknown, polynomials only, and no clock."""

# Closures made in a loop here are called before the loop moves on.
# ruff: noqa: B023

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from proofs_check.prover.axioms import about, between_atoms
from proofs_check.prover.context import Context
from proofs_check.prover.facts import Condition, above, at_least, equal
from proofs_check.prover.linear import follows
from proofs_check.prover.matching import instances
from proofs_check.prover.polynomials import cleared, factored, spread
from proofs_check.prover.values import PARAMETER, SUM, Atom, Value

RESOURCE_LIMIT = 200_000
RESOURCES_PER_UNIT = 25
MAX_SYMBOLS = 45
MAX_TERMS = 600
ROUNDS = 3


@dataclass(frozen=True)
class Formula:
    text: str
    symbols: tuple[Atom, ...]
    terms: int
    linear: bool


def decide(ctx: Context, condition: Condition) -> bool:
    if condition.op == "and":
        return all(map(ctx.holds, condition.parts))
    ctx.spend(4)
    if ctx.states(condition) or follows(ctx, condition):
        return True
    if condition.op != "or":
        if condition.value.number is not None:
            return condition.op == "!=" and bool(condition.value)
        ctx.spend(10 + 3 * len(condition.value))
        verdict = _by_factors(ctx, condition)
        if verdict is not None:
            return verdict
    return unsatisfiable(ctx, [~condition])


def sign(ctx: Context, value: Value, strict: bool) -> int:
    """1 or -1 if the value, or its negative, is proved positive (or not negative); else 0."""
    return next((s for s in (1, -1) if ctx.holds((above if strict else at_least)(value * s))), 0)


def _by_factors(ctx: Context, condition: Condition) -> bool | None:
    number, factors = factored(condition.value)
    if not number:
        return condition.op in (">=", "=")
    if [e for _, e in factors] == [1] or condition.op == "=":
        return None
    if condition.op == "!=":
        # Factor by factor, so that no index's range vouches for a factor without that index.
        return all(ctx.holds(~equal(factor)) for factor, e in factors if e > 0)
    strict, whole = condition.op == ">", 1 if number > 0 else -1
    for factor, e in sorted(factors, key=lambda f: len(f[0])):
        if e % 2:
            whole *= sign(ctx, factor, strict and e > 0)
        elif strict and e > 0 and not ctx.holds(~equal(factor)):
            return False
        if not whole:
            return None
    return True if whole > 0 else None


def _name(ctx: Context, a: Atom) -> str:
    names: dict[Atom, str] = ctx.session.heads.setdefault("names", {})
    return names.setdefault(a, f"x{len(names)}")


def _joined(op: str, parts: list[Formula]) -> Formula:
    text = f"({op} {'true' if op == 'and' else 'false'} {' '.join(part.text for part in parts)})"
    symbols = tuple({a: None for part in parts for a in part.symbols})
    return Formula(text, symbols, sum(part.terms for part in parts), all(part.linear for part in parts))


def _relation(ctx: Context, op: str, polynomial: Value) -> Formula:
    if op in (">", "!=") and ctx.is_integer(polynomial):
        sides = (polynomial,) if op == ">" else (polynomial, -polynomial)
        return _joined("or", [_relation(ctx, ">=", side - 1) for side in sides])
    terms = spread(polynomial) or {}
    ctx.spend(1 + len(terms))
    products = []
    for monomial, c in terms.items():
        number = f"(/ {abs(c.p)}.0 {c.q}.0)"
        names = " ".join(_name(ctx, a) for a, e in monomial for _ in range(e))
        products.append(f"(* {number if c > 0 else f'(- {number})'} {names or '1.0'})")
    text = f"({'distinct' if op == '!=' else op} (+ 0.0 0.0 {' '.join(products)}) 0.0)"
    degree = max((sum(e for _, e in monomial) for monomial in terms), default=0)
    return Formula(text, tuple({a: None for m in terms for a, _ in m}), len(terms), degree < 2)


def formula(ctx: Context, condition: Condition) -> Formula:
    def work() -> Formula:
        if condition.op in ("and", "or"):
            return _joined(condition.op, [formula(ctx, part) for part in condition.parts])
        top, bottom = cleared(condition.value)
        nonzero = []
        for factor, e in bottom:
            known = sign(ctx, factor, strict=True)
            if not known:
                nonzero.append(_relation(ctx, "!=", factor))
            if e % 2 and condition.op in (">", ">="):
                top *= known or factor
        main = _relation(ctx, condition.op, top)
        return _joined("and", [main, *nonzero]) if nonzero else main

    return ctx.remember(("formula", condition), work)


class Query:
    """Some conditions, with the axioms and facts that bear on their atoms."""

    def __init__(self, ctx: Context, conditions: list[Condition]) -> None:
        self.ctx = ctx
        self.formulas: dict[Condition, Formula] = {}
        self.symbols: dict[Atom, None] = {}
        # The range of any other index may be empty, and would then prove everything.
        self.free = frozenset[Atom]().union(*(condition.free for condition in conditions))
        self.examined = 0
        for condition in conditions:
            self.add(condition)
        for _ in range(ROUNDS):
            self.grow()
        self.axioms()

    def add(self, condition: Condition) -> None:
        if condition not in self.formulas and condition.free <= self.free:
            found = formula(self.ctx, condition)
            if not self.formulas or len(self.symbols.keys() | found.symbols) <= MAX_SYMBOLS:
                self.formulas[condition] = found
                self.symbols |= dict.fromkeys(found.symbols)

    def axioms(self) -> None:
        while self.examined < len(self.symbols):
            self.examined += 1
            for axiom in about(self.ctx, list(self.symbols)[self.examined - 1]):
                self.add(axiom)

    def grow(self) -> None:
        ctx, before = self.ctx, len(self.formulas)
        self.axioms()
        for fact in ctx.facts:
            if fact.is_ground and fact.condition not in self.formulas and self.bears(fact.condition):
                self.add(fact.condition)
        atoms = [a for a in self.symbols if a.head is not PARAMETER]
        for condition in (*instances(ctx, atoms), *between_atoms(ctx, atoms)):
            self.add(condition)
        ctx.spend(len(ctx.facts) + len(self.formulas) - before)

    def bears(self, condition: Condition) -> bool:
        """Sizes are in nearly every fact, so they alone bring in only the facts on integers."""
        symbols = self.ctx.remember(("symbols", condition), lambda: _symbols(condition))
        reals = [a for a in symbols if not self.ctx.counts(a) or (a.args and not a.head.integer)]
        if len(symbols) == 1 and symbols[0].head is SUM and condition.op in ("!=", ">"):
            # An inner product that is not zero says that neither vector is.
            return any(a.head is SUM and a.heads <= symbols[0].heads for a in self.symbols)
        reals += [inner for a in reals if a.head.square for arg in a.args for inner in arg.atoms]
        return any(a in self.symbols for a in reals or symbols) or not symbols

    def text(self) -> str:
        ctx = self.ctx
        lines = [f"(declare-const {_name(ctx, a)} Real)" for a in self.symbols]
        lines += [f"(assert {found.text})" for found in self.formulas.values()]
        gaps = [(a.value, k) for a in self.symbols if ctx.counts(a) for k in range(-1, 3)]
        for condition, found in self.formulas.items():
            if condition.op == ">=" and len(found.symbols) > 1 and found.linear:
                gaps += [(condition.value, 0)] * ctx.is_integer(condition.value)
        for value, k in gaps:
            gap = ctx.remember(("gap", value, k), lambda: _gap(ctx, value, k))
            lines.append(f"(assert {gap})")
        return "\n".join(lines)


def _gap(ctx: Context, value: Value, k: int) -> str:
    return _relation(ctx, "!=", value - k).text.replace(
        "(or false", f"(or {_relation(ctx, '=', value - k).text}"
    )


def _symbols(condition: Condition) -> list[Atom]:
    parts = (
        part
        for value in condition.values()
        for top, bottom in [cleared(value)]
        for part in (top, *dict(bottom))
    )
    return list({a: None for part in parts for monomial in spread(part) or () for a, _ in monomial})


def unsatisfiable(ctx: Context, conditions: list[Condition]) -> bool:
    """True only on z3's `unsat`; `unknown` is no proof."""
    if len(conditions) == 1 and len(_symbols(conditions[0])) > MAX_SYMBOLS:
        return False
    query = Query(ctx, conditions)
    if sum(found.terms for found in query.formulas.values()) > MAX_TERMS:
        return False
    return _check(ctx, query.text())


def _check(ctx: Context, text: str) -> bool:
    import z3

    session = ctx.session
    answers: dict[str, bool] = session.heads.setdefault("answers", {})
    if text not in answers:
        if session.solver is None:
            # A context of its own, since z3's choices depend on the terms that it has seen.
            session.solver = [z3.Then("simplify", "tseitin-cnf", "nlsat", ctx=z3.Context()), 0]
        solver: Any = session.solver[0].solver()
        solver.set("rlimit", RESOURCE_LIMIT)
        solver.from_string(text)
        answers[text] = solver.check() == z3.unsat
        used = solver.statistics().get_key_value("rlimit count")
        cost, session.solver[1] = used - session.solver[1], used
        ctx.spend(70 + cost // RESOURCES_PER_UNIT)
    return answers[text]
