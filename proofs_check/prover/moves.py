"""One step of a proof that a value is not negative. Every move is valid however it was chosen."""

# Closures made in a loop here are called before the loop moves on.
# ruff: noqa: B023

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from proofs_check.prover.context import Context
from proofs_check.prover.errors import Stuck
from proofs_check.prover.facts import at_least, equal
from proofs_check.prover.families import Family
from proofs_check.prover.functions import EXP, GREATEST, LOG, attained
from proofs_check.prover.polynomials import inverse
from proofs_check.prover.rewriting import mapped
from proofs_check.prover.sums import flattened, summed
from proofs_check.prover.unfolding import aligned, unfolded
from proofs_check.prover.values import MEAN, ONE, Atom, Value, collect, term, total


@dataclass(frozen=True)
class Goal:
    """That the value is at least 0, or above it, on every outcome and for its free indices in range."""

    ctx: Context
    value: Value
    strict: bool = False


@dataclass(frozen=True)
class Move:
    line: str
    goals: tuple[Goal, ...]  # Together they imply the goal that the move was made on.
    checks: tuple[Goal, ...] = ()  # More of them, too plain to be worth a search or a line.


def outcome(goal: Goal) -> Iterator[Move]:
    """A mean is monotone: find a random value whose mean is the goal, and bound it on each outcome."""
    if (
        MEAN in goal.value.heads
        and not goal.value.random
        and (new := _pointwise(goal.ctx, goal.value)).random
    ):
        line = "Monotonicity of the mean: compare the two sides outcome by outcome."
        yield Move(line, (Goal(goal.ctx, new, goal.strict),))


def _pointwise(ctx: Context, value: Value) -> Value:
    """The tangent of a function of means has that function as its mean; this gives Jensen's inequality."""
    parts = [value]
    for monomial, outside in collect(value, lambda a: MEAN in a.heads).items():
        indices, body = flattened(ctx, monomial)
        for factors, c in body:
            for a, e in factors:
                if e > 0 and MEAN in a.heads and a.head in (MEAN, EXP, LOG):
                    inner = a.args[0]
                    noise = inner - a.value if a.head is MEAN else _pointwise(ctx, inner) - inner
                    slope = a.value if a.head is EXP else inverse(inner) if a.head is LOG else ONE
                    parts.append(
                        outside * summed(ctx, indices, term((*factors, (a, -1)), c * e) * slope * noise)
                    )
    return total(parts)


def definition(goal: Goal) -> Iterator[Move]:
    """Open a family that only names others, such as a maximum at each time, by cases on its start."""
    ctx = goal.ctx
    for a in goal.value.atoms:
        if isinstance(a.head, Family) and a.head.restates:
            name, time, last = a.head.name, a.args[a.head.clock], a.head.bases[-1]
            cases = [equal(time, k) for k in range(a.head.bases[0], last + 1)] + [at_least(time, last + 1)]
            with suppress(Stuck):
                goals = []
                for case in (case for case in cases if not ctx.holds(~case)):
                    inner = ctx.assuming(case)
                    value = unfolded(inner, goal.value, lambda b, _: b is a)
                    goals.append(Goal(inner, value, goal.strict))
                if all(a not in new.value.atoms for new in goals):
                    yield Move(
                        f"Definition of {name}: take its base case and its general case in turn.",
                        tuple(goals),
                    )
            return


def witness(goal: Goal) -> Iterator[Move]:
    peaks = [a for a in goal.value.atoms if a.head is GREATEST]
    for peak in peaks:
        value = mapped(goal.value, lambda a: attained(goal.ctx, a) if a is peak else a.value)
        yield Move(
            "A maximum is attained: work at an index that attains it.",
            (Goal(goal.ctx, aligned(goal.ctx, value), goal.strict),),
        )


def choose(
    options: Sequence[Sequence[Value]], moving: Callable[[Atom], object], seeds: Sequence[Value]
) -> list[Value]:
    """One option from each list, reusing atoms already seen, so that squares complete."""
    known = {a for seed in seeds for a in seed.atoms if moving(a)}
    chosen: dict[int, Value] = {}

    def novelty(option: Value) -> int:
        return sum(bool(moving(a)) and a not in known for a in option.atoms)

    for place in sorted(range(len(options)), key=lambda k: (min(map(novelty, options[k])), len(options[k]))):
        chosen[place] = min(options[place], key=novelty)
        known.update(chosen[place].atoms)
    return [chosen[place] for place in range(len(options))]
