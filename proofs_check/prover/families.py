"""`let` families. A recurrence's term at a symbolic time is an atom, once it is proved to exist."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field, replace
from graphlib import CycleError, TopologicalSorter
from typing import TYPE_CHECKING

from proofs_check.language import tree
from proofs_check.language.model import Case, Let, Slot
from proofs_check.language.printing import text
from proofs_check.language.tree import Expr
from proofs_check.prover.context import Context
from proofs_check.prover.draws import Source
from proofs_check.prover.errors import Exhausted, Stuck
from proofs_check.prover.facts import Condition, at_least, equal
from proofs_check.prover.functions import indicator
from proofs_check.prover.means import Span, spans
from proofs_check.prover.rewriting import substitute
from proofs_check.prover.scope import Scope, cycle
from proofs_check.prover.values import INDEX, ONE, ZERO, Atom, Head, Value

if TYPE_CHECKING:
    from proofs_check.prover.reading import Reader

MAX_UNROLLED = 10
MAX_NESTING = 60
MAX_DOMAINS = 8
Args = tuple[Value, ...]


class Family(Head):
    """A recurrence with base cases. An atom's arguments are its indices, then the row and the column."""

    def __init__(self, read: Reader, let: Let, clock: int) -> None:
        super().__init__("family", let.name, next(read.ctx.session.serials))
        self.read, self.let, self.clock = replace(read, local=(), held=()), let, clock
        self.random, self.arity = let.random, len(let.cases[0].slots)
        self.bases = sorted(case.slots[clock].offset for case in let.cases if not case.slots[clock].name)
        self.cycle = cycle(read.scope.claim, let)
        # For each family of draws and each of its numbers: how far below 0, then past the time, it can be.
        self.horizon: dict[Source, list[int | None]] = {}
        self.restates = False  # Whether its general case only names other families at the same time.

    def spans(self, ctx: Context, a: Atom) -> Iterator[Span]:
        check = ctx.session.heads.get("check")
        if check and check.covers(self):
            if not check.measuring:
                raise Stuck(f"no rule reads a mean of `{self.name}` inside its own recurrence")
        else:
            for source, leads in self.horizon.items():
                lows = (None if lead is None else ONE * -lead for lead in leads[::2])
                highs = (None if lead is None else a.args[self.clock] + lead for lead in leads[1::2])
                yield Span(source, tuple(zip(lows, highs, strict=True)))

    def unfolded(self, ctx: Context, a: Atom, held: tuple[object, ...] = ()) -> Value:
        return _by_cases(
            replace(self.read, ctx=ctx, held=held),
            self.let,
            a.args[: self.arity],
            a.args[-2],
            a.args[-1],
            mix=False,
        )


def reference(read: Reader, node: Expr, i: Value, j: Value) -> Value:
    let = read.scope.claim.lets[node.name]
    return _term(read, let, tuple(map(read.integer, node.args)), i, j)


def family(read: Reader, let: Let) -> Family | None:
    """None for a family that is simply written out wherever it is used."""
    clocks = {place for case in let.cases for place, slot in enumerate(case.slots) if not slot.name}
    if not let.recursive or not clocks:
        return None
    if len(clocks) > 1:
        raise Stuck(f"no rule reads `{let.name}`, which has base cases in two indices")
    key = ("family", read.scope.identity(let.name, *(case.body for case in let.cases)), let)
    heads = read.ctx.session.heads
    if key not in heads:
        heads[key] = Family(read, let, clocks.pop())
    found: Family = heads[key]
    return found


def _term(read: Reader, let: Let, args: Args, i: Value, j: Value) -> Value:
    if let.random and any(arg.random for arg in args):
        raise Stuck(f"no rule reads the random `{let.name}` at a random index")
    head = family(read, let)
    if head is None:
        return _by_cases(read, let, args, i, j, mix=True)
    time = args[head.clock]
    read.require(at_least(time, head.bases[0]), f"the index of `{let.name}` is not below its base case")
    if (
        time.whole is not None
        and time.whole <= head.bases[-1] + MAX_UNROLLED
        and (head, args) not in read.held
    ):
        return _by_cases(read, let, args, i, j, mix=False)
    _certify(read.ctx, head, args)
    return head(*args, i, j)


def _by_cases(read: Reader, let: Let, args: Args, i: Value, j: Value, mix: bool, start: int = 0) -> Value:
    ctx = read.ctx
    for place, case in enumerate(let.cases[start:], start):
        fixed = tuple(
            equal(arg, slot.offset) for arg, slot in zip(args, case.slots, strict=True) if not slot.name
        )
        applies = Condition("and", parts=fixed)
        if not fixed or ctx.holds(applies):
            return _body(read, case, args, i, j)
        if not ctx.holds(~applies):
            if not mix or let.recursive:
                raise Stuck(f"could not tell which case of `{let.name}` applies")
            chosen = indicator(ctx, applies)
            return chosen * _body(read, case, args, i, j) + (1 - chosen) * _by_cases(
                read, let, args, i, j, mix, place + 1
            )
    raise Stuck(f"no case of `{let.name}` applies")


def _body(read: Reader, case: Case, args: Args, i: Value, j: Value) -> Value:
    local = tuple(
        (slot.name, arg - slot.offset) for arg, slot in zip(args, case.slots, strict=True) if slot.name
    )
    inner, ctx = replace(read, local=local), read.ctx

    def work() -> tuple[Atom, Atom, Value]:
        heads = ctx.session.heads
        heads["nesting"] = heads.get("nesting", 0) + 1
        try:
            if heads["nesting"] > MAX_NESTING:
                raise Exhausted
            row, column = map(ctx.index, inner.sizes(case.body))
            return row, column, inner.entry(case.body, row.value, column.value)
        finally:
            heads["nesting"] -= 1

    row, column, value = ctx.remember(inner.key("case", case.body, case.body.shape), work)
    return substitute(ctx, value, {row: i, column: j})


@dataclass
class _Check:
    """An induction that every term in some domains exists: each step refers only to earlier terms in them."""

    ctx: Context
    first: Family
    last: Value | None  # The latest time that is claimed.
    start: int  # Indices with later labels belong to this check.
    domains: dict[Hashable, None] = field(default_factory=dict)
    stack: list[tuple[Family, Value]] = field(default_factory=list)
    ties: dict[str, set[str]] = field(default_factory=dict)  # References that do not go back in time.
    members: dict[Family, bool] = field(default_factory=dict)  # And whether each goes back in time.
    horizon: dict[Source, list[int | None]] = field(default_factory=dict)
    measuring: bool = False  # Whether the horizon is being found, to which earlier terms add nothing.

    def covers(self, head: Family) -> bool:
        return head.name in self.first.cycle and bool(self.stack)

    def refer(self, ctx: Context, head: Family, args: Args) -> None:
        if self.stack:
            user, now = self.stack[-1]
            if ctx.holds(at_least(now - 1, args[head.clock])):
                self.members[user] = True
            elif ctx.holds(at_least(now, args[head.clock])):
                self.ties.setdefault(user.name, set()).add(head.name)
            else:
                raise Stuck(f"could not prove that the recurrence `{head.name}` ends")
        domain = tuple(None if place == head.clock else self.widened(arg) for place, arg in enumerate(args))
        if (head, domain) not in self.domains:
            if len(self.domains) == MAX_DOMAINS:
                raise Stuck(f"could not prove that the recurrence `{head.name}` stays in its range")
            self.domains[head, domain] = None
            self.examine(head, domain)

    def widened(self, arg: Value) -> Value | tuple[Value, ...]:
        """The index itself, or the limits of a range that holds it."""
        if all(0 < index.label < self.start for index in arg.free) and not arg.random:
            return arg
        rest = [a for a in arg.atoms if a.head is INDEX and len(a.free) == 1]
        shift = arg - rest[0].value if len(rest) == 1 else arg
        return tuple(end + shift for end in rest[0].args) if shift.whole is not None else ()

    def examine(self, head: Family, domain: tuple[Value | tuple[Value, ...] | None, ...]) -> None:
        ctx = self.ctx
        self.members.setdefault(head, False)
        others = [ctx.ranging(*part).value if isinstance(part, tuple) else part for part in domain]
        early = range(head.bases[0], min(head.bases[-1], head.bases[0] + MAX_UNROLLED) + 1)
        if early[-1] != head.bases[-1]:
            raise Stuck(f"the base cases of `{head.name}` are too far apart")
        read = head.read.inside(ctx)
        for time in (*(ONE * k for k in early), ctx.index(self.last, ONE + head.bases[-1]).value):
            args = tuple(time if part is None else part for part in others)
            self.stack.append((head, time))
            row, column = (ctx.index(size).value for size in read.sizes(head.let.cases[0].body))
            body = _by_cases(read, head.let, args, row, column, mix=False)
            self.measuring = True
            found = list(spans(ctx, body))
            self.measuring = False
            for span, _ in found:
                pairs = (((None if low is None else -low, ZERO), (high, time)) for low, high in span.limits)
                leads = [_lead(ctx, *end) for pair in pairs for end in pair]
                self.horizon[span.source] = _later(self.horizon.get(span.source, leads), leads)
            self.stack.pop()


def _lead(ctx: Context, number: Value | None, time: Value) -> int | None:
    return next(
        (k for k in range(-1, 3) if number is not None and ctx.holds(at_least(time + k, number))), None
    )


def _later(first: list[int | None], second: list[int | None]) -> list[int | None]:
    return [None if a is None or b is None else max(a, b) for a, b in zip(first, second, strict=True)]


def _certify(ctx: Context, head: Family, args: Args) -> None:
    heads = ctx.session.heads
    outer = heads.get("check")
    if outer and outer.covers(head):
        outer.refer(ctx, head, args)
        return
    time, others = args[head.clock], args[: head.clock] + args[head.clock + 1 :]
    for last in (None, time):
        if ctx.recall(("exists", head, others, last)):
            return
    for last in (None, time):
        # A context of its own: nothing in it is known to exist until the whole check has passed.
        heads["check"] = check = _Check(ctx.assuming(), head, last, next(ctx.session.serials))
        check.ctx.lazy = False
        try:
            check.refer(check.ctx, head, args)
            TopologicalSorter(check.ties).prepare()
        except CycleError:
            raise Stuck(f"could not prove that the recurrence `{head.name}` ends") from None
        except Stuck:
            if last is None and not time.random:
                continue
            raise
        finally:
            heads["check"] = outer
        for member, steps_back in check.members.items():
            member.restates = not steps_back
            for source, leads in check.horizon.items():
                member.horizon[source] = _later(member.horizon.get(source, leads), leads)
        ctx.memory["exists", head, others, last] = True
        return


def product(read: Reader, node: Expr, count: Value, i: Value, j: Value) -> Value:
    """A `prod` is the recurrence that multiplies by one more factor on the right."""
    body, first, shape = node.args[0], node.args[1], node.dimensions
    used = {part.name for part in tree.walk(body, first, *shape) if part.op == "local"}
    outer = {name: value for name, value in read.local if name in used and name != node.name}
    if any(part.op == "local" and part.name == node.name for part in tree.walk(first)):
        raise Stuck(f"no rule reads `{text(node)}`")
    time = tree.scalar("local", name="#")
    before = tree.scalar("sub", time, tree.ONE)
    factor = tree.substitute(body, {tree.scalar("local", name=node.name): tree.scalar("add", first, before)})
    name = f"prod({text(factor)})"
    earlier = Expr("let", (*(tree.scalar("local", name=other) for other in outer), before), name, shape=shape)
    slots = tuple(Slot(other) for other in outer)
    unit = tree.ONE if node.is_scalar else Expr("identity", shape=shape)
    cases = (
        Case(name, (*slots, Slot("")), unit),
        Case(name, (*slots, Slot("#")), Expr("mul", (earlier, factor), shape=shape)),
    )
    claim = read.scope.claim
    if any(
        claim.lets[other].recursive and claim.lets[other] in _being_checked(read)
        for other in claim.reach(body) & claim.lets.keys()
    ):
        raise Stuck("no rule reads a product inside its own recurrence")
    let = Let(name, cases, shape, bool(claim.reach(body) & claim.draws.keys()), recursive=True)
    scope = read.ctx.session.heads.setdefault(
        (read.scope, let), Scope(replace(claim, lets=claim.lets | {name: let}), read.scope.bindings)
    )
    return _term(replace(read, scope=scope), let, (*outer.values(), count), i, j)


def _being_checked(read: Reader) -> list[Let]:
    check = read.ctx.session.heads.get("check")
    return [read.scope.claim.lets.get(name) for name in check.first.cycle] if check else []  # type: ignore[misc]
