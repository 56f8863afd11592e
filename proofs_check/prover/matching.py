"""Finding where a fact applies. Matches only propose: whoever uses one substitutes and checks for itself."""

# Closures made in a loop here are called before the loop moves on.
# ruff: noqa: B023

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, product

from proofs_check.prover.context import Context, limits
from proofs_check.prover.contraction import solved
from proofs_check.prover.errors import Stuck
from proofs_check.prover.facts import Condition, Fact
from proofs_check.prover.rewriting import substitute, substitute_atom
from proofs_check.prover.sums import flattened
from proofs_check.prover.values import INDEX, SUM, Atom, Monomial, Value, descendants, split, term

Assignment = dict[Atom, Value]
MAX_TRIALS = 40


def places(ctx: Context, atoms: Sequence[Atom]) -> list[Value]:
    """The integers that index something in these atoms."""
    free = frozenset[Atom]().union(*(a.free for a in atoms))
    inside = descendants(*(a.value for a in atoms))
    found = [arg for a in inside if a.head.kind in ("entry", "family", "draw") for arg in a.args]
    return list(dict.fromkeys(arg for arg in found if arg.free <= free))


def unify(
    ctx: Context, pattern: Atom, target: Atom, unknown: frozenset[Atom], known: Assignment
) -> Iterator[Assignment]:
    """The ways to extend an assignment so that the pattern becomes the target."""
    if pattern.head is not target.head:
        return
    ctx.spend(1)
    if unknown.isdisjoint(pattern.free):
        yield from [known] * (pattern is target)
    elif pattern.head.kind in ("entry", "family", "draw", "member"):
        for args in dict.fromkeys((target.args, target.args[::-1])[: 1 + pattern.head.symmetric]):
            found: Assignment | None = known
            for old, new in zip(pattern.args, args, strict=True):
                found = None if found is None else _unify_index(ctx, old, new, unknown, found)
            if found is not None:
                yield found
    elif pattern.heads - target.heads <= {INDEX} and len(pattern.bound) == len(target.bound):
        missing = [index for index in pattern.indices if index in unknown and index not in known]
        options = dict.fromkeys([*(index.value for index in target.indices), *places(ctx, [target])])
        for values in islice(product(options, repeat=len(missing)), MAX_TRIALS):
            trial = known | dict(zip(missing, values, strict=True))
            # Apart, since it may be out of range; and without the facts that would be matched again.
            apart = ctx.assuming()
            apart.facts = [fact for fact in ctx.facts if not fact.variables]
            try:
                image = substitute_atom(apart, pattern, trial)
            except Stuck:
                continue
            if image.atoms == (target,) and len(image) == 1:
                yield trial


def _unify_index(
    ctx: Context, old: Value, new: Value, unknown: frozenset[Atom], known: Assignment
) -> Assignment | None:
    if old.lone in known:
        return known if known[old.lone] == new else None
    if old.lone in unknown:
        return known | {old.lone: new}
    if any(a.head is not INDEX and a.free & unknown for a in old.atoms):
        return None
    difference = substitute(ctx, old, known) - new
    missing = [a for a in old.atoms if a in unknown and a not in known]
    if len(missing) != 1:
        return None if difference or missing else known
    value = solved(difference, missing[0])
    return None if value is None else known | {missing[0]: value}


def admits(ctx: Context, fact: Fact, values: Mapping[Atom, Value]) -> bool:
    """Whether these values of all the fact's variables are proved to meet its conditions."""
    for index in fact.variables:
        if index not in values or not ctx.is_integer(values[index]):
            return False
    for index in fact.variables:
        ends = [substitute(ctx, end, values) for end in index.args]
        if not all(map(ctx.holds, limits(values[index], *ends))):
            return False
    return all(ctx.holds(guard.mapped(lambda v: substitute(ctx, v, values))) for guard in fact.guards)


def instances(ctx: Context, atoms: Sequence[Atom]) -> Iterator[Condition]:
    """The universal facts, at the values for which they name one of these atoms."""
    for fact in ctx.facts:
        if fact.variables and not fact.order:
            for a in atoms:
                yield from instances_at(ctx, fact, a)


def instances_at(ctx: Context, fact: Fact, a: Atom) -> list[Condition]:
    key = ("instances", id(fact), a)
    if key not in ctx.doubts and not any(a.head in value.heads for value in fact.condition.values()):
        return []
    if key not in ctx.doubts:
        ctx.doubts[key] = fact, []  # Checking the guards must not ask for this again.
        ctx.doubts[key] = fact, list(_instances(ctx, fact, a))
    found: list[Condition] = ctx.doubts[key][1]
    return found


def _instances(ctx: Context, fact: Fact, target: Atom) -> Iterator[Condition]:
    unknown = frozenset(fact.variables)
    named = [a for value in fact.condition.values() for a in value.atoms]
    # A fact about a norm or an absolute value is also one about its square.
    named += [inner for a in named if a.head.square for arg in a.args for inner in arg.atoms]
    for pattern in dict.fromkeys(named):
        if unknown <= pattern.free and pattern.head is not INDEX:
            for values in unify(ctx, pattern, target, unknown, {}):
                try:
                    if admits(ctx, fact, values):
                        yield fact.condition.mapped(lambda v: substitute(ctx, v, values))
                except Stuck:
                    continue


@dataclass(frozen=True)
class Diagram:
    """A product with its sums opened."""

    indices: tuple[Atom, ...]
    factors: Monomial


def diagram(ctx: Context, monomial: Monomial) -> Diagram:
    def work() -> Diagram:
        indices, body = flattened(ctx, monomial)
        single = len(body) == 1 and next(iter(body))[1] == 1
        return Diagram(indices, next(iter(body.terms))) if single else Diagram((), monomial)

    return ctx.remember(("diagram", monomial), work)


def embeddings(
    ctx: Context, pattern: Diagram, variables: Sequence[Atom], target: Diagram
) -> Iterator[tuple[Assignment, tuple[Atom, ...], Value]]:
    """Each place of the pattern in the target: its variables' values, and the indices and product left."""
    unknown = frozenset((*pattern.indices, *variables))
    fixed, moving = split(pattern.factors, lambda a: unknown.isdisjoint(a.free))
    wanted = [(a, 1 if e > 0 else -1) for a, e in (*moving, *fixed) for _ in range(abs(e))]

    def extend(
        place: int, known: Assignment, left: dict[Atom, int]
    ) -> Iterator[tuple[Assignment, dict[Atom, int]]]:
        if place == len(wanted):
            yield known, left
            return
        a, e = wanted[place]
        for b, f in left.items():
            if f * e > 0:
                for more in unify(ctx, a, b, unknown, known):
                    yield from extend(place + 1, more, left | {b: f - e})

    seen = set()
    for known, left in islice(extend(0, {}, dict(target.factors)), 200):
        images = [known[index].lone if index in known else None for index in pattern.indices]
        rest, values = term(left.items()), {v: known[v] for v in variables if v in known}
        outside = rest.free.union(*(value.free for value in values.values()))
        private = len(set(images)) == len(images) and all(
            image and image in target.indices and image not in outside and image.args == index.args
            for image, index in zip(images, pattern.indices, strict=True)
        )
        if private and (key := (rest, *values.values())) not in seen:
            seen.add(key)
            yield values, tuple(index for index in target.indices if index not in images), rest


def weight(monomial: Monomial) -> int:
    """How many factors a product has, counting those inside its sums."""
    return sum(abs(e) * (weight(next(iter(a.args[0].terms))) if a.head is SUM else 1) for a, e in monomial)
