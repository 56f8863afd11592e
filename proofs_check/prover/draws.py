"""Draws as atoms, and the joint moments of each law as sums over partitions."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from math import comb, factorial, prod
from typing import TypeVar

from flint import fmpq_poly, fmpz

from proofs_check.prover.context import Context
from proofs_check.prover.facts import at_least
from proofs_check.prover.polynomials import inverse
from proofs_check.prover.values import ONE, ZERO, Head, Value, product, total

T = TypeVar("T")
Partition = tuple[tuple[int, ...], ...]
# Of (n, k): one over n(n-1)...(n-k+1) if n >= k, and 0 otherwise.
ARRANGEMENTS = Head("arrangements")


@dataclass(frozen=True)
class Law:
    """The parameters of one draw, proved valid. For `blocks` the size counts blocks."""

    size: Value
    chosen: Value = ZERO
    width: Value = ONE
    chance: Callable[[Context, Value], Value] | None = None  # Of each row, for `bernoulli` and `index(p)`.


class Source(Head):
    """A family of independent draws. An atom's arguments are the draw's number, then the entry's place."""

    random = True

    def __init__(
        self, ctx: Context, name: str, law: str, arity: int, at: Callable[[Context, tuple[Value, ...]], Law]
    ) -> None:
        super().__init__("draw", name, next(ctx.session.serials))
        self.law, self.arity, self._at = law, arity, at
        self.idempotent, self.integer = law not in ("signs", "index"), True
        if law == "signs":
            self.square = lambda _: ONE

    def at(self, ctx: Context, number: tuple[Value, ...]) -> Law:
        return ctx.remember((self, number), lambda: self._at(ctx, number))


@cache
def partitions(k: int) -> tuple[Partition, ...]:
    if k == 0:
        return ((),)
    return tuple(
        (*blocks[:place], (*block, k - 1), *blocks[place + 1 :])
        for blocks in partitions(k - 1)
        for place, block in enumerate((*blocks, ()))
    )


def falling(x: Value, k: int) -> Value:
    return product(x - j for j in range(k))


def per_arrangement(ctx: Context, n: Value, k: int) -> Value:
    """It weighs k distinct indices in 1..n, of which there are none if n < k."""
    if ctx.holds(at_least(n, k)):
        return inverse(falling(n, k))
    if n.number is not None:
        return ZERO
    wanted = ctx.session.small_sizes
    wanted[n] = max(wanted.get(n, 0), k)
    return ARRANGEMENTS(n, ONE * k)


def _moebius(blocks: int) -> int:
    return (-1 if blocks % 2 == 0 else 1) * factorial(blocks - 1)


@cache
def _splittings(size: int) -> fmpq_poly:
    """The Moebius weights of the ways to split a block, by their numbers of parts."""
    return fmpq_poly([0, *(fmpz.stirling_s2(size, j) * _moebius(j) for j in range(1, size + 1))])


@cache
def _sign_cumulant(size: int) -> int:
    lower = sum(comb(size - 1, k - 1) * _sign_cumulant(k) for k in range(1, size) if (size - k) % 2 == 0)
    return (size % 2 == 0) - lower


def moments(
    ctx: Context, source: Source, law: Law, places: Sequence[tuple[Value, ...]]
) -> Iterator[tuple[Value, tuple[Partition, ...]]]:
    """The mean product of these entries, as weights times the indicators that rows coincide within
    the blocks of a partition, and for a permutation that columns do within those of a second."""
    k = len(places)
    ctx.spend(int(fmpz.bell_number(min(k, 30))) ** (2 if source.law == "permutation" else 1) * 2)
    if source.law == "permutation":
        yield from _permutation_moments(ctx, law.size, k)
        return
    weights: dict[object, Value] = {}
    chances = [law.chance(ctx, place[0]) for place in places] if law.chance else []
    for blocks in partitions(k):
        sizes = tuple(sorted(map(len, blocks)))
        key = tuple((len(block), chances[block[0]]) for block in blocks) if chances else sizes
        if key not in weights:
            if source.law == "signs":
                weights[key] = ONE * prod(map(_sign_cumulant, sizes))
            elif chances:
                weights[key] = product(_cumulant(len(block), chances[block[0]]) for block in blocks)
            else:
                counts = prod(map(_splittings, sizes), start=fmpq_poly([1])).coeffs()
                weights[key] = total(
                    (falling(law.chosen, j) * per_arrangement(ctx, law.size, j)).scaled(c)
                    for j, c in enumerate(counts)
                    if c
                )
        if weights[key]:
            yield weights[key], (blocks,)


def _cumulant(size: int, p: Value) -> Value:
    return total((p**j).scaled(c) for j, c in enumerate(_splittings(size).coeffs()))


def _permutation_moments(ctx: Context, n: Value, k: int) -> Iterator[tuple[Value, tuple[Partition, ...]]]:
    counts: dict[tuple[Partition, ...], Counter[int]] = {}
    for exact in partitions(k):
        coarser = [
            (
                tuple(sorted(tuple(sorted(i for part in group for i in exact[part])) for group in groups)),
                prod(_moebius(len(group)) for group in groups),
            )
            for groups in partitions(len(exact))
        ]
        for rows, a in coarser:
            for columns, b in coarser:
                counts.setdefault((rows, columns), Counter())[len(exact)] += a * b
    weights = [per_arrangement(ctx, n, j) for j in range(k + 1)]
    for pair, by_size in counts.items():
        yield total(weights[j] * c for j, c in by_size.items()), pair
