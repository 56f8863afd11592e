"""The search for a proof of a condition: a few moves deep, with the scalar solver at the leaves."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import tee

from proofs_check.prover.applying import matched_facts, plain_facts, standard_facts, unknowns
from proofs_check.prover.context import Context
from proofs_check.prover.equalities import (
    SPLIT_POWERS,
    WRITTEN_OUT,
    Lines,
    is_zero,
    modulo_equations,
    split_powers,
    written_out,
)
from proofs_check.prover.errors import Exhausted, Stuck
from proofs_check.prover.facts import Condition, above, at_least, equal
from proofs_check.prover.moves import Goal, Move, definition, outcome, witness
from proofs_check.prover.polynomials import factored, vanishes
from proofs_check.prover.solver import sign
from proofs_check.prover.spectral import ARBITRARY
from proofs_check.prover.summands import summands
from proofs_check.prover.values import MEAN, SUM, Value, product

MAX_FACTS = 4  # Along one branch.
MAX_MOVES = 9
SIDE_WORK = 8_000
ARITHMETIC = "Arithmetic: what is left follows from the hypotheses and the signs of its factors."


@contextmanager
def allowance(ctx: Context, units: int) -> Iterator[None]:
    """Run the block with at most so much work. If that runs out, the block just ends."""
    session = ctx.session
    reserve = max(0, session.work - units)
    session.work -= reserve
    try:
        yield
    except Exhausted:
        pass
    finally:
        session.work = max(session.work, 0) + reserve


def side_condition(ctx: Context, condition: Condition) -> bool:
    if condition.op == "=" and is_zero(ctx, condition.value):
        return True
    if any(
        a.head in (SUM, MEAN) or (a.args and a.head.kind != "entry")
        for v in condition.values()
        for a in v.atoms
    ):
        with allowance(ctx, SIDE_WORK), suppress(Stuck):
            return argue(ctx, condition, 1) is not None
    return False


def argue(ctx: Context, condition: Condition, facts: int, fewest: int = 0) -> Lines | None:
    value, search = condition.value, Search(fewest)
    match condition.op:
        case "and":
            parts = [argue(ctx, part, facts) for part in condition.parts]
            return None if None in parts else [line for lines in parts for line in lines or ()]
        case "or":
            if ctx.holds(condition):
                return [ARITHMETIC]
            return next(filter(None, (argue(ctx, part, facts) for part in condition.parts)), None)
        case "!=":
            return argue(ctx, above(value) | above(-value), facts)
        case "=":
            if lines := is_zero(ctx, value):
                return lines
            if all(head.name != ARBITRARY for head in value.heads):
                with allowance(ctx, SIDE_WORK):
                    lower = search.run(Goal(ctx, value), min(facts, 1))
                    if lower and (upper := search.run(Goal(ctx, -value), min(facts, 1))):
                        return ["Antisymmetry: each side is at most the other.", *lower, *upper]
            return None
    return search.run(Goal(ctx, value, condition.op == ">"), facts)


def _other_forms(goal: Goal) -> Iterator[Move]:
    for line, change in ((SPLIT_POWERS, split_powers), (WRITTEN_OUT, written_out)):
        if (value := change(goal.ctx, goal.value)) != goal.value:
            yield Move(line, (Goal(goal.ctx, value, goal.strict),))


def _substituted(goal: Goal) -> Iterator[Move]:
    """Equations that hold on every outcome, such as a conserved sum, used inside the goal's means."""
    if any(fact.condition.op == "=" and fact.condition.value.random for fact in goal.ctx.facts):
        value, sources = modulo_equations(goal.ctx, goal.value)
        if len(value) < len(goal.value):
            yield Move(
                f"Substitution: rewrite with {', '.join(sources)}.", (Goal(goal.ctx, value, goal.strict),)
            )


# In the order in which they are tried, each with the number of facts that it uses.
_RULES: tuple[tuple[Callable[[Goal], Iterable[Move]], int], ...] = (
    (definition, 0),
    (_substituted, 0),
    (plain_facts, 1),
    (outcome, 0),
    (matched_facts, 1),
    (standard_facts, 1),
    (summands, 0),
    (witness, 0),
)


class Search:
    def __init__(self, fewest: int) -> None:
        self.fewest = fewest  # How many facts the proof is likely to need.
        self.proved: dict[Goal, Lines] = {}
        self.failed: dict[Goal, int] = {}  # With how many facts allowed.
        self.options: dict[tuple[Goal, object], Iterator[Move]] = {}

    def run(self, goal: Goal, facts: int) -> Lines | None:
        # A deep search follows a shallow one, or else has facts that it is likely to need.
        first = self.fewest or 2
        levels = (first, first + 2) if facts == MAX_FACTS else tuple(range(facts + 1))
        for allowed in levels:
            # No one level may use up the work of those after it.
            share = 1 if allowed == levels[-1] else 2
            with allowance(goal.ctx, goal.ctx.session.work // share):
                if lines := self.prove(goal, allowed, MAX_MOVES):
                    return [*dict.fromkeys(line for line in lines if line != ARITHMETIC), ARITHMETIC]
        return None

    def moves(self, goal: Goal, rule: Callable[[Goal], Iterable[Move]]) -> Iterator[Move]:
        """Each move is worked out once, and only when it is reached."""
        if (goal, rule) not in self.options:
            self.options[goal, rule] = self._safely(goal, rule)
        self.options[goal, rule], copy = tee(self.options[goal, rule])
        return copy

    @staticmethod
    def _safely(goal: Goal, rule: Callable[[Goal], Iterable[Move]]) -> Iterator[Move]:
        with suppress(Stuck):
            yield from rule(goal)

    def prove(self, goal: Goal, facts: int, depth: int) -> Lines | None:
        if goal not in self.proved and self.failed.get(goal, -1) < facts:
            self.failed[goal] = facts
            goal.ctx.spend(5 + len(goal.value))
            if lines := self._prove(goal, facts, depth):
                self.proved[goal] = lines
        return self.proved.get(goal)

    def _prove(self, goal: Goal, facts: int, depth: int) -> Lines | None:
        ctx = goal.ctx
        if vanishes(goal.value):
            return None if goal.strict else [ARITHMETIC]
        core = ctx.remember(("core", goal.value, goal.strict), lambda: [_core(goal)])[0]
        if core != goal.value:
            # A fact may share a factor that can be zero, and then it no longer divides the core.
            for move in self.moves(goal, plain_facts) if facts and depth == MAX_MOVES else ():
                if vanishes(move.goals[0].value) and (lines := self.follow(move, 0, depth - 1)):
                    return lines
            return self.prove(Goal(ctx, core, goal.strict), facts, depth)
        if ctx.holds((above if goal.strict else at_least)(core)):
            return [ARITHMETIC]
        if not depth or not core.atoms:
            return None
        for move, left in self.candidates(goal, facts, depth):
            # A move that leads nowhere must leave work for the next.
            with allowance(ctx, ctx.session.work * (2 if depth > MAX_MOVES - 3 else 3) // 3):
                if lines := self.follow(move, left, depth - 1):
                    return lines
            ctx.spend(1)
        return None

    def candidates(self, goal: Goal, facts: int, depth: int) -> Iterator[tuple[Move, int]]:
        """Each move with the facts left after it. A fact that simplifies nothing waits until last."""
        waiting = []
        for rule, cost in (*_RULES, *[(_other_forms, 0)] * (depth >= MAX_MOVES - 1)):
            for move in self.moves(goal, rule) if cost <= facts else ():
                if cost and unknowns(move.goals[0].value) >= unknowns(goal.value):
                    waiting.append((move, facts - cost))
                else:
                    yield move, facts - cost
        yield from waiting

    def follow(self, move: Move, facts: int, depth: int) -> Lines | None:
        if not all(self.prove(check, 0, depth) for check in move.checks):
            return None
        lines: Lines = []
        for part in move.goals:
            if not (found := self.prove(part, facts, depth)):
                return None
            lines += found
        return [move.line, *lines]


def _core(goal: Goal) -> Value:
    """The goal without the factors whose signs are known."""
    ctx = goal.ctx
    if len(goal.value.atoms) > 60:
        return goal.value
    ctx.spend(20 + 6 * len(goal.value))
    number, factors = factored(goal.value)
    if len(factors) == 1 and factors[0][1] == 1:
        return factors[0][0] * (1 if number > 0 else -1)
    factors.sort(key=lambda factor: (len(factor[0].atoms), len(factor[0]), factor[1]))
    kept = [Value({(): number / abs(number)})]
    for place, (factor, e) in enumerate(factors):
        if e % 2 == 0:
            kept += [factor * factor] * (goal.strict and e > 0 and not ctx.holds(~equal(factor)))
        elif place == len(factors) - 1 and len(kept) == 1 and e > 0:
            kept.append(factor)
        else:
            known = sign(ctx, factor, goal.strict and e > 0)
            kept[0] *= known or 1
            kept += [factor] * (not known)
    return product(kept)
