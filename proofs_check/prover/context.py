"""What is known at one point of a proof, and the work that is left."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from itertools import count
from typing import Any, TypeVar

from proofs_check.prover.errors import Exhausted, Stuck
from proofs_check.prover.facts import Condition, Fact, at_least, between
from proofs_check.prover.polynomials import spread
from proofs_check.prover.values import INDEX, ONE, PARAMETER, PARAMETERS, SUM, Atom, Head, Value, atom

T = TypeVar("T")


@dataclass(eq=False)
class Session:
    """What all the contexts of one claim share. The rules that need each other meet here."""

    decide: Callable[[Context, Condition], bool]  # By the scalar solver alone.
    search: Callable[[Context, Condition], bool]  # By every rule.
    work: int = 0  # What is left, in units of about ten microseconds.
    parameters: list[tuple[str, bool]] = field(default_factory=list)  # Each name, and if it is an integer.
    heads: dict[Hashable, Any] = field(default_factory=dict)
    small_sizes: dict[Value, int] = field(default_factory=dict)  # Sizes wanted to be at least so large.
    busy: set[Hashable] = field(default_factory=set)
    solver: Any = None
    serials: count[int] = field(default_factory=lambda: count(1))

    def scalar(self, name: str, integer: bool) -> Value:
        """The symbol of a scalar given. Beyond the coefficients' variables, it is an atom."""
        if (name, integer) not in self.parameters:
            self.parameters.append((name, integer))
        slot = self.parameters.index((name, integer))
        if slot < len(PARAMETERS):
            return PARAMETERS[slot].value
        head: Head = self.heads.setdefault(slot, Head("symbol", name, slot, integer=integer))
        return head()


class Context:
    """Facts only ever grow, so whatever a context has worked out holds in its children."""

    def __init__(self, session: Session, parent: Context | None = None) -> None:
        self.session, self.parent = session, parent
        self.facts: list[Fact] = list(parent.facts) if parent else []
        self.lazy: bool = parent.lazy if parent else False  # Whether outermost means stay unsummed.
        self.floors: dict[Hashable, int] = parent.floors if parent else {}  # See `unfolding`.
        self.memory: dict[Hashable, Any] = {}
        self.doubts: dict[Hashable, Any] = {}  # What failed, which a new fact may mend.

    def spend(self, units: int) -> None:
        self.session.work -= units
        if self.session.work < 0:
            raise Exhausted

    def index(self, high: Value | None, low: Value = ONE) -> Atom:
        """A new index. Without `high` it has no upper limit."""
        return self.ranging(low) if high is None else self.ranging(low, high)

    def ranging(self, *ends: Value) -> Atom:
        """A new index with a least and a greatest value, or only the first, or neither."""
        return atom(INDEX, ends, label=next(self.session.serials))

    def learn(self, fact: Fact) -> None:
        condition = fact.condition
        if condition.op == "and" and fact.is_ground:
            for part in condition.parts:
                self.learn(Fact(part, fact.source))
        elif not self.states(condition):
            self.facts.append(fact)
            self.doubts.clear()

    def states(self, condition: Condition) -> bool:
        """Whether a fact without variables or guards says just this."""
        return any(fact.condition == condition and fact.is_ground for fact in self.facts)

    def assuming(self, *conditions: Condition) -> Context:
        child = Context(self.session, self)
        for condition in conditions:
            # A fact holds on every outcome, so a case on one outcome cannot be stated.
            if any(value.random for value in condition.values()):
                raise Stuck("no rule splits cases on a random condition")
            child.learn(Fact(condition, "the case"))
        return child

    def recall(self, key: Hashable) -> Any:
        context: Context | None = self
        while context and key not in context.memory:
            context = context.parent
        return context.memory[key] if context else None

    def remember(self, key: Hashable, work: Callable[[], T]) -> T:
        found: T | None = self.recall(key)
        if found is None:
            found = self.memory[key] = work()
        return found

    def holds(self, condition: Condition) -> bool:
        """Whether the scalar solver proves it, for all its free indices in range."""
        return self._ask(self.session.decide, condition)

    def shows(self, condition: Condition) -> bool:
        """Whether any rule proves it."""
        if condition.op == "and":
            return all(map(self.shows, condition.parts))
        if self.holds(condition):
            return True
        found = self._ask(self.session.search, condition)
        if found:
            self.learn(Fact(condition, "a side condition"))
        return found

    def _ask(self, method: Callable[[Context, Condition], bool], condition: Condition) -> bool:
        if self.recall(condition):
            return True
        key = (method, condition)
        if key in self.doubts or key in self.session.busy:
            return False
        self.session.busy.add(key)
        try:
            found = method(self, condition)
        finally:
            self.session.busy.discard(key)
        (self.memory if found else self.doubts)[condition if found else key] = True
        return found

    def within(self, value: Value, high: Value) -> bool:
        """Whether an integer is proved to be in 1..high."""
        a = value.lone
        return bool(a and a.head is INDEX and a.args == (ONE, high)) or self.holds(between(ONE, value, high))

    def is_integer(self, value: Value) -> bool:
        terms = spread(value)
        return terms is not None and all(
            c.q == 1 and all(e > 0 and self.counts(a) for a, e in monomial) for monomial, c in terms.items()
        )

    def counts(self, a: Atom) -> bool:
        """Whether an atom is an integer."""
        if a.head is PARAMETER:
            return self.session.parameters[a.label][1]
        if a.head is SUM or a.head.kind in ("abs", "max", "greatest"):
            return all(map(self.is_integer, a.args))
        if a.head.kind == "power":
            return all(map(self.is_integer, a.args)) and self.holds(at_least(a.args[1]))
        return a.head.integer or a.head.idempotent


def limits(value: Value, low: Value | None = None, high: Value | None = None) -> list[Condition]:
    """That a value is within whichever limits are given, such as an index's arguments."""
    return [at_least(a, b) for a, b in ((value, low), (high, value)) if a is not None and b is not None]
