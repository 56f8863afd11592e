"""The rule of facts: subtract from the goal a multiple of a fact, chosen so that some term cancels.

The multiplier is only a guess. It is sound because it is then proved not negative (for a fact in the
Loewner order, semidefinite), and because what is subtracted is computed afresh from it.
"""

# Closures made in a loop here are called before the loop moves on.
# ruff: noqa: B023

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from flint import fmpq

from proofs_check.prover.axioms import members
from proofs_check.prover.context import Context
from proofs_check.prover.display import phrase
from proofs_check.prover.errors import Stuck
from proofs_check.prover.facts import Fact, at_least, equal
from proofs_check.prover.families import Family
from proofs_check.prover.functions import DELTA, GREATEST, delta
from proofs_check.prover.matching import admits, diagram, embeddings, instances_at, weight
from proofs_check.prover.means import unsummed
from proofs_check.prover.moves import Goal, Move, choose
from proofs_check.prover.polynomials import quotient, raised, reduced
from proofs_check.prover.rewriting import substitute
from proofs_check.prover.spectral import definite
from proofs_check.prover.sums import summed
from proofs_check.prover.support import is_total
from proofs_check.prover.tensors import Tensor, symmetric_in, type_of
from proofs_check.prover.unfolding import aligned
from proofs_check.prover.values import (
    BRACKET,
    INDEX,
    ONE,
    ZERO,
    Atom,
    Head,
    Monomial,
    Value,
    collect,
    descendants,
    term,
    total,
)

MAX_PIVOTS = 2


def is_heavy(a: Atom) -> bool:
    return a.head not in (BRACKET, INDEX) and type_of(a.head) != "eigenvalues"


def plain_facts(goal: Goal) -> list[Move]:
    """Facts about scalars, and those in the Loewner order at the goal's own vectors."""
    return _ranked(goal, goal.ctx.facts, _plain_uses)


def matched_facts(goal: Goal) -> list[Move]:
    return _ranked(goal, [fact for fact in goal.ctx.facts if not fact.is_ground], _matched_uses)


def standard_facts(goal: Goal) -> list[Move]:
    """Bounds by a maximum, and by extreme eigenvalues."""
    facts = list(_standard_facts(goal))
    return _ranked(goal, [f for f in facts if not f.order], _plain_uses) + _ranked(goal, facts, _matched_uses)


def _ranked(goal: Goal, facts: Sequence[Fact], uses: Callable[[Goal, Fact], Iterator[Move]]) -> list[Move]:
    """The most promising first: those that leave the fewest unknowns."""
    moves: dict[Value, Move] = {}
    for fact in list(facts):
        if (
            fact.applies_to(goal.value)
            and fact.condition.op in (">=", ">", "=")
            and fact.condition.value.heads & goal.value.heads
        ):
            with suppress(Stuck):
                for move in uses(goal, fact):
                    moves.setdefault(move.goals[0].value, move)
    moves.pop(goal.value, None)
    return [moves[left] for left in sorted(moves, key=unknowns)]


def unknowns(value: Value) -> int:
    return weight(tuple((a, 1) for a in value.atoms if is_heavy(a)))


def _standard_facts(goal: Goal) -> Iterator[Fact]:
    ctx = goal.ctx
    for matrix in symmetric_in(goal.value):
        n, name = matrix.sizes[0], matrix.name
        i, j = ctx.index(n), ctx.index(n)
        entry, unit = matrix(i.value, j.value), delta(ctx, i.value, j.value)
        yield Fact(
            at_least(matrix.eigenvalues(ONE) * unit, entry), f"`{name} <= lmax({name})*I`", order=(i, j)
        )
        if matrix.type != "symmetric":
            yield Fact(at_least(entry), f"`{name} >= 0`", order=(i, j))
        yield Fact(at_least(entry, matrix.eigenvalues(n) * unit), f"`{name} >= lmin({name})*I`", order=(i, j))
    yield from (members(ctx, a) for a in goal.value.atoms if a.head is GREATEST)


def _plain_uses(goal: Goal, fact: Fact) -> Iterator[Move]:
    ctx, value = goal.ctx, fact.condition.value
    if fact.is_ground:
        yield from _ground(
            goal, fact, value if goal.value.random or not value.random else unsummed(ctx, value)
        )
    elif not fact.order:
        for condition in (c for a in goal.value.atoms for c in instances_at(ctx, fact, a)):
            yield from _ground(goal, fact, aligned(ctx, condition.value))
    elif not (fact.variables or fact.guards or value.random):
        (i, j), weak = fact.order, replace(fact, condition=at_least(value))
        for head, before, after in _vectors(goal, i.args[1]):
            tested = summed(
                ctx, (i, j), value * head(*before, i.value, *after) * head(*before, j.value, *after)
            )
            yield from _ground(goal, weak, tested if goal.value.random else unsummed(ctx, tested))


def _vectors(goal: Goal, size: Value) -> list[tuple[Head, tuple[Value, ...], tuple[Value, ...]]]:
    """Each vector of this size in the goal: its head, and the arguments before and after the row."""
    found: dict[tuple[Head, tuple[Value, ...], tuple[Value, ...]], None] = {}
    for a in descendants(goal.value):
        head = a.head
        if isinstance(head, Tensor) and head.type in ("vector", "unit") and head.sizes == (size,):
            found[head, (), ()] = None
        elif isinstance(head, Family) and not any(arg.free for arg in a.args[:-2]):
            sizes = head.read.inside(goal.ctx).sizes(head.let.cases[0].body)
            found.update({(head, a.args[:-2], (ONE,)): None} if sizes == (size, ONE) else {})
    return list(found)


def _matched_uses(goal: Goal, fact: Fact) -> Iterator[Move]:
    return _loewner(goal, fact) if fact.order else _under_sums(goal, fact)


def _divided(ctx: Context, top: Value, bottom: Value) -> Value | None:
    if bottom.number is not None:
        return top.scaled(1 / bottom.number)
    ctx.spend(10 + 3 * (len(top) + len(bottom)))
    result, risky = quotient(top, bottom)
    return result if all(ctx.holds(~equal(factor)) for factor in risky) else None


def _move(goal: Goal, fact: Fact, removed: Value, sign: Goal, how: str) -> Move:
    checks = () if fact.condition.op == "=" else (sign,)
    rest = Goal(goal.ctx, reduced(goal.value - removed), goal.strict)
    return Move(f"Known fact: use {fact.source}{how}.", (rest,), checks)


def _ground(goal: Goal, fact: Fact, value: Value) -> Iterator[Move]:
    ctx, seen = goal.ctx, set[Value]()
    for a in value.atoms:
        if is_heavy(a) and a in goal.value.atoms:
            own, wanted = (collect(side, lambda b: b is a) for side in (value, goal.value))
            (degree, c), (power, d) = (
                max(((m[0][1], c) for m, c in side.items() if m), key=lambda p: p[0])
                for side in (own, wanted)
            )
            factor = _divided(ctx, d * raised(a.value, power - degree), c) if power >= degree > 0 else None
            if factor and factor not in seen:
                seen.add(factor)
                how = "" if factor == ONE else f", times {phrase(ctx, factor, 'a factor')}"
                how += ", which is not negative" * (factor.number is None and fact.condition.op != "=")
                move = _move(goal, fact, factor * value, Goal(ctx, factor), how)
                yield move
                if goal.strict and fact.condition.op == ">":
                    yield Move(move.line, (Goal(ctx, move.goals[0].value),), (Goal(ctx, factor, True),))


def _pivots(value: Value, variables: frozenset[Atom]) -> list[tuple[Monomial, Value]]:
    groups = collect(value, lambda a: a.free & variables)
    found = [(m, c) for m, c in groups.items() if any(a.head not in (DELTA, INDEX) for a, _ in m)]
    return sorted(found, key=lambda pivot: -weight(pivot[0]))[: MAX_PIVOTS if len(found) < 5 else 1]


def _terms(goal: Goal) -> dict[Monomial, Value]:
    return collect(goal.value, lambda a: a.head.kind in ("sum", "mean", "entry", "family") and is_heavy(a))


def _under_sums(goal: Goal, fact: Fact) -> Iterator[Move]:
    """A fact about each index, summed with weights that are not negative."""
    ctx, stand_ins = goal.ctx, dict[tuple[int, Value], Atom]()
    for pivot, c in _pivots(fact.condition.value, frozenset(fact.variables)):
        weights: dict[tuple[tuple[Atom, ...], tuple[Value, ...]], dict[Monomial, Value]] = {}
        for monomial, outside in _terms(goal).items():
            for values, indices, rest in embeddings(
                ctx, diagram(ctx, pivot), fact.variables, diagram(ctx, monomial)
            ):
                moving = list({i: None for value in values.values() for i in value.atoms if i in indices})
                if moving and len(values) == len(fact.variables) and all(len(i.free) == 1 for i in indices):
                    new = tuple(
                        stand_ins.setdefault((k, i.args[1]), ctx.index(i.args[1]))
                        for k, i in enumerate(moving)
                    )
                    names = {old: index.value for old, index in zip(moving, new, strict=True)}
                    at = tuple(substitute(ctx, values[v], names) for v in fact.variables)
                    left = summed(ctx, [i for i in indices if i not in moving], substitute(ctx, rest, names))
                    weights.setdefault((new, at), {}).setdefault(monomial, left * outside)
        for (new, at), parts in weights.items():
            factor = _divided(ctx, total(parts.values()), c)
            if factor and all(value.free <= goal.value.free | set(new) for value in at):
                yield from _summed_fact(goal, fact, new, dict(zip(fact.variables, at, strict=True)), factor)


def _summed_fact(
    goal: Goal, fact: Fact, new: tuple[Atom, ...], at: dict[Atom, Value], factor: Value
) -> Iterator[Move]:
    ctx = goal.ctx
    if admits(ctx, fact, at):
        instance = aligned(ctx, substitute(ctx, fact.condition.value, at))
        yield _move(
            goal, fact, summed(ctx, new, factor * instance), Goal(ctx, factor), " in each term of a sum"
        )
        return
    # It may still hold from the second index on.
    u = new[0]
    later = {u: ctx.index(u.args[1], ONE * 2).value}
    if (
        len(new) == 1
        and ctx.within(ONE, u.args[1])
        and admits(ctx, fact, {v: substitute(ctx, x, later) for v, x in at.items()})
    ):
        instance = substitute(ctx.assuming(), fact.condition.value, at)
        if is_total(ctx, instance, u):
            removed = summed(ctx, new, factor * instance) - substitute(ctx, factor * instance, {u: ONE})
            yield _move(
                goal, fact, removed, Goal(ctx, substitute(ctx, factor, later)), " in each term but the first"
            )


def _loewner(goal: Goal, fact: Fact) -> Iterator[Move]:
    """If M and R are semidefinite then tr(MR) >= 0. That covers congruence, diagonals and Schur products."""
    ctx, (i, j) = goal.ctx, fact.order
    n, unknown = i.args[1], (*fact.order, *fact.variables)
    u, w = ctx.index(n), ctx.index(n)
    seen: set[object] = set()
    for pivot, c in _pivots(fact.condition.value, frozenset(unknown)):
        diagonal = delta(ctx, i.value, j.value).atoms[0] if n != ONE else None
        if any(a is diagonal for a, _ in pivot):
            pivot = next(
                iter(substitute(ctx, term(f for f in pivot if f[0] is not diagonal), {j: i.value}).terms), ()
            )
        options: dict[tuple[Value, ...], dict[Monomial, list[Value]]] = {}
        for monomial, outside in _terms(goal).items():
            for values, indices, rest in embeddings(
                ctx, diagram(ctx, pivot), unknown, diagram(ctx, monomial)
            ):
                at = tuple(values.get(v, ZERO) for v in fact.variables)
                if (i in values or j in values) and all(value.free <= goal.value.free for value in at):
                    row, column = values.get(i, values.get(j, ONE)), values.get(j, values.get(i, ONE))
                    half = summed(ctx, indices, rest * delta(ctx, u.value, row) * delta(ctx, w.value, column))
                    both = (half + substitute(ctx, half, {u: w.value, w: u.value})).scaled(
                        fmpq(1, 2)
                    ) * outside
                    found = options.setdefault(at, {}).setdefault(monomial, [])
                    found += [both] * (both not in found)
        for at, by_term in options.items():
            values = dict(zip(fact.variables, at, strict=True))
            if not admits(ctx, fact, values):
                continue
            matrix = aligned(ctx, substitute(ctx, fact.condition.value, values | {i: u.value, j: w.value}))
            for guess in _multipliers(list(by_term.values()), (u, w)):
                factor = _divided(ctx, guess, c)
                if factor and (at, factor) not in seen:
                    seen.add((at, factor))
                    positive = definite(
                        ctx, n, lambda a, b: substitute(ctx, factor, {u: a, w: b}), strict=False
                    )
                    removed = summed(ctx, (u, w), factor * matrix)
                    yield _move(
                        goal, fact, removed, Goal(ctx, positive.value), ", paired with a semidefinite matrix"
                    )


def _multipliers(options: list[list[Value]], pair: tuple[Atom, Atom]) -> Iterator[Value]:
    def moving(a: Atom) -> bool:
        return not a.free.isdisjoint(pair)

    # A product that is its own transpose has a single term.
    squares = [[option for option in found if len(collect(option, moving)) == 1] for found in options]
    seeds = [found[0] for found in squares if found]
    chosen = choose([own or found for own, found in zip(squares, options, strict=True)], moving, seeds)
    yield total(chosen)
    if len(options) > 1:
        yield from seeds[:4]
        known = {a for seed in seeds for a in seed.atoms}
        yield total(option for option in chosen if known.issuperset(a for a in option.atoms if moving(a)))
