"""The hypotheses under which a step is read, and the session that all of a claim's readings share."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from proofs_check.language.model import Claim
from proofs_check.prover.context import Context, Session
from proofs_check.prover.draws import ARRANGEMENTS
from proofs_check.prover.facts import Condition, Fact, at_least, equal
from proofs_check.prover.inequalities import side_condition
from proofs_check.prover.reading import Reader
from proofs_check.prover.solver import decide
from proofs_check.prover.statements import own_scope, suppose
from proofs_check.prover.unfolding import aligned, floors
from proofs_check.prover.values import ONE, Value

READING_WORK = 450_000  # For one step, whose normal form may have thousands of terms.
SEARCH_WORK = 22_000  # For one attempt at it.


@contextmanager
def new_session(work: int = READING_WORK) -> Iterator[Session]:
    session = Session(decide, side_condition, work)
    try:
        yield session
    finally:
        session.solver = None  # Its megabytes are freed now, not when the collector finds the cycles.


@dataclass(frozen=True)
class Setting:
    """The claim's hypotheses, perhaps with some integers fixed or bounded below."""

    claim: Claim
    session: Session
    fixed: tuple[tuple[str, int], ...] = ()
    conditions: tuple[Condition, ...] = ()
    lazy: bool = False
    # In an induction step: the time, which stands for one more, and its start.
    after: tuple[str, int] | None = None

    def reader(self) -> Reader:
        if self not in self.session.heads:
            ctx = Context(self.session).assuming(*self.conditions)
            ctx.lazy = self.lazy
            scope = own_scope(ctx, self.claim, {name: ONE * value for name, value in self.fixed})
            if self.after:
                time = self.scalar(self.after[0])
                ctx.learn(Fact(at_least(time, self.after[1]), "the start of the induction"))
                scope = scope.rebound({self.after[0]: time + 1})
            self.session.heads[self] = suppose(ctx, scope)
        read: Reader = self.session.heads[self]
        return read.inside(read.ctx.assuming())

    def scalar(self, name: str) -> Value:
        return self.session.scalar(name, integer=True)

    def by_size(self) -> list[Setting]:
        """A law's moments have one formula once its size is at least their degree."""
        read = self.reader()
        for given in () if self.conditions else self.claim.givens:
            n = read.scope.bindings[given.name]
            if given.type == "integer" and n == self.scalar(given.name) and isinstance(n, Value):
                least = self.session.small_sizes.get(n, 0)
                if least and read.ctx.holds(at_least(n, 1)) and not read.ctx.holds(at_least(n, least)):
                    small = [k for k in range(1, least) if not read.ctx.holds(~equal(n, k))]
                    cases = [replace(self, conditions=(at_least(n, least),))]
                    return cases + [replace(self, fixed=(*self.fixed, (given.name, k))) for k in small]
        return []

    def has_small_sizes(self, ctx: Context, condition: Condition) -> bool:
        values = [*condition.values(), *(fact.condition.value for fact in ctx.facts)]
        if self.after and not self.conditions:
            # The latest draw is averaged only once the recurrence is unfolded.
            trial = ctx.assuming()
            trial.floors = floors([], [self.scalar(self.after[0])])
            values.append(aligned(trial, condition.value))
        return any(ARRANGEMENTS in value.heads for value in values)
