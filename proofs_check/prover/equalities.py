"""Proving that a value is zero: by its normal form, modulo the equations that are known."""

# Closures made in a loop here are called before the loop moves on.
# ruff: noqa: B023

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial, reduce

from proofs_check.prover.context import Context
from proofs_check.prover.errors import Stuck
from proofs_check.prover.facts import Fact, equal
from proofs_check.prover.functions import POWER, STEP, delta, split_power, step
from proofs_check.prover.matching import admits, diagram, embeddings, weight
from proofs_check.prover.means import inside_mean, unsummed
from proofs_check.prover.polynomials import cleared, vanishes
from proofs_check.prover.ratios import Ratio, reciprocal
from proofs_check.prover.rewriting import rewrite, substitute
from proofs_check.prover.spectral import MATRIX_POWER, commutation, expanded
from proofs_check.prover.sums import summed, unrolled
from proofs_check.prover.tensors import symmetric_in, type_of
from proofs_check.prover.unfolding import aligned
from proofs_check.prover.values import MEAN, SUM, Atom, Monomial, Value, collect, constant, descendants

MAX_RELATIONS = 150
MAX_LITERAL_SIZE = 8
SPLIT_POWERS = "Powers: a power of a product is the product of the powers."
WRITTEN_OUT = "Fixed size: write out every entry."
Lines = list[str]
Change = Callable[[Value], Value]


def is_zero(ctx: Context, value: Value) -> Lines | None:
    lines: Lines = []
    changes: list[Change] = []
    for line, change in _views(ctx, value):
        value, before = change(value), value
        if line and value == before:
            continue
        lines += [line] * bool(line)
        changes.append(change)
        if vanishes(value):
            return [*lines, "Normal form: the two sides have the same terms, with equal coefficients."]
        rest, sources = modulo_equations(ctx, value, lambda v: reduce(lambda x, f: f(x), changes, v))
        used = [f"Substitution: rewrite with {source}." for source in sources]
        if vanishes(rest):
            return [*lines, *used, "Normal form: every term then cancels."]
        if _coefficients_vanish(ctx, rest):
            return [
                *lines,
                *used,
                "Arithmetic: under the hypotheses, every coefficient that is left is zero.",
            ]
    return None


def _views(ctx: Context, value: Value) -> Iterator[tuple[str, Change]]:
    """Ways to make a value ever more explicit, each with the name of its rule."""
    yield "", lambda v: v
    yield SPLIT_POWERS, partial(split_powers, ctx)
    named = [m for m in symmetric_in(value) if not value.heads.isdisjoint((m.eigenvalues, m.eigenvectors))]
    line = f"Spectral theorem: write {', '.join(m.name for m in named)} in orthonormal eigenvectors."
    yield line, lambda v: expanded(ctx, v, named)
    yield WRITTEN_OUT, partial(written_out, ctx)


def split_powers(ctx: Context, value: Value) -> Value:
    def change(a: Atom) -> Value | None:
        return split_power(ctx, *a.args) if a.head is POWER and ctx.is_integer(a.args[1]) else None

    return rewrite(ctx, value, lambda a: POWER in a.heads, change)


def written_out(ctx: Context, value: Value) -> Value:
    def short(a: Atom) -> bool:
        return a.head is SUM and any((b.args[1].whole or 99) <= MAX_LITERAL_SIZE for b in a.bound)

    def change(a: Atom) -> Value | None:
        return unrolled(ctx, a, MAX_LITERAL_SIZE) if short(a) else None

    while any(map(short, descendants(value))):
        value, before = rewrite(ctx, value, lambda a: SUM in a.heads, change), value
        if value == before:
            break
    return value


def is_scalar_atom(a: Atom) -> bool:
    """Whether it is best seen as part of a coefficient."""
    return a.head not in (SUM, MEAN) and (
        a.head.kind not in ("entry", "draw") or type_of(a.head) == "eigenvalues"
    )


def _coefficients_vanish(ctx: Context, value: Value) -> bool:
    groups = collect(value, lambda a: not is_scalar_atom(a))
    if all(ctx.holds(equal(coefficient)) for coefficient in groups.values()):
        return True
    return 1 < len(groups) <= 12 and ctx.holds(equal(value))


def _equations(ctx: Context, value: Value) -> list[Fact]:
    facts = [
        f for f in ctx.facts if f.condition.op == "=" and f.condition.value.atoms and f.applies_to(value)
    ]
    for matrix, exponent in {a.args[:2]: None for a in descendants(value) if a.head is MATRIX_POWER}:
        if not (matrix.free or exponent.free):
            facts.append(commutation(ctx, matrix.atoms[0], exponent))
    for a in descendants(value) if STEP in value.heads else ():
        if (
            a.head is STEP
            and len(a.indices) == 2
            and all(index.args == a.indices[0].args for index in a.indices)
        ):
            i, j = (ctx.index(a.indices[0].args[1]) for _ in range(2))
            gap = i.value - j.value
            either = step(ctx, gap) + step(ctx, -gap) - delta(ctx, gap)
            return [*facts, Fact(equal(either, 1), "the order of two indices", (i, j))]
    return facts


def modulo_equations(ctx: Context, value: Value, view: Change | None = None) -> tuple[Value, list[str]]:
    """Gaussian elimination against every multiple of a known equation that shares a term with the value.

    With a `view` the result is only zero where the value is; without one, it is equal to the value.
    """
    facts = _equations(ctx, value)
    if not facts:
        return value, []
    value = cleared(value)[0] if view else value
    pivots: list[tuple[Monomial, Value, frozenset[str]]] = []

    def eliminate(row: Value, sources: frozenset[str]) -> tuple[Value, frozenset[str]]:
        for monomial, other, more in pivots:
            if monomial in row.terms:
                ctx.spend(len(other) * 2)
                row, sources = row - other.scaled(row.terms[monomial]), sources | more
        return row, sources

    pending, seen, tried = list(value.terms), set(value.terms), set()
    rest, used = value, frozenset[str]()
    heaviest = max(map(weight, value.terms)) + 1
    for monomial in pending:
        for fact, found in _multiples(ctx, monomial, facts):
            multiple = view(found) if view else found
            if multiple in tried or not multiple:
                continue
            tried.add(multiple)
            pending += [m for m in multiple.terms if m not in seen and weight(m) <= heaviest]
            seen.update(multiple.terms)
            row, sources = eliminate(multiple, frozenset([fact.source]))
            for lead in sorted(row.terms, key=lambda m: (-weight(m), isinstance(row.terms[m], Ratio))):
                if ctx.holds(~equal(constant(row.terms[lead]))):
                    pivots.append((lead, row.scaled(reciprocal(row.terms[lead])), sources))
                    break
            rest, used = eliminate(rest, used)
        if not rest or len(tried) > MAX_RELATIONS:
            break
    return rest, sorted(used)


def _multiples(ctx: Context, monomial: Monomial, facts: list[Fact]) -> Iterator[tuple[Fact, Value]]:
    target = diagram(ctx, monomial)
    for fact in facts:
        equation = ctx.remember(("cleared", fact), lambda: cleared(fact.condition.value)[0])
        for part in equation.terms:
            if not any(a.head.kind not in ("delta", "index") for a, _ in part):
                continue
            for values, indices, rest in embeddings(ctx, diagram(ctx, part), fact.variables, target):
                with suppress(Stuck):
                    if admits(ctx, fact, values):
                        yield (
                            fact,
                            summed(ctx, indices, rest * aligned(ctx, substitute(ctx, equation, values))),
                        )
        if equation.random:
            yield from ((fact, multiple) for multiple in _under_mean(ctx, monomial, fact))


def _under_mean(ctx: Context, monomial: Monomial, fact: Fact) -> Iterator[Value]:
    """An equation that holds on every outcome may be used inside a mean."""
    for inside, _ in inside_mean(ctx, monomial) or ():
        yield from (unsummed(ctx, multiple) for _, multiple in _multiples(ctx, inside, [fact]))
