"""The proof of a claim's steps: directly, by cases, and by induction over the chain."""

# Closures made in a loop here are called before the loop moves on.
# ruff: noqa: B023

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from proofs_check.language.model import Claim, Hint, Step
from proofs_check.language.printing import text
from proofs_check.language.tree import MEANS, Expr, conjuncts, names, walk
from proofs_check.prover.citations import cite, free_integers, instance, value_of
from proofs_check.prover.context import Session
from proofs_check.prover.display import leftover
from proofs_check.prover.equalities import Lines, is_zero
from proofs_check.prover.errors import Exhausted, Stuck
from proofs_check.prover.facts import Condition, Fact, at_least
from proofs_check.prover.functions import STEP
from proofs_check.prover.inequalities import MAX_FACTS, allowance, argue
from proofs_check.prover.invariants import conserved_sums
from proofs_check.prover.polynomials import vanishes
from proofs_check.prover.reading import Reader
from proofs_check.prover.scope import pinned
from proofs_check.prover.setting import READING_WORK, SEARCH_WORK, Setting
from proofs_check.prover.statements import definitions, goal
from proofs_check.prover.unfolding import aligned, clocks, floors
from proofs_check.prover.values import MEAN, Value
from proofs_check.results import Proof

BONUS = 4  # For an induction step, and for an author who gives hints and so expects a proof.
TOO_LARGE = "the work limit was reached before the two sides were in normal form"


class Chain:
    def __init__(self, claim: Claim, proved: Collection[str], session: Session) -> None:
        self.claim, self.proved, self.session = claim, proved, session
        self.setting = Setting(claim, session)
        self.steps = [*claim.steps, Step(claim.ends)]
        self.done: dict[int, Lines] = {}
        self.obstacles: dict[int, str] = {}
        self.cited: dict[int, dict[str, None]] = {}
        self.clocks: dict[int, set[Value]] = {}  # The symbols in the times of each step that was read.
        self.tried: set[Value] = set()  # For induction.
        self.unreadable: set[int] = set()

    def prove(self, places: Sequence[int]) -> None:
        """Cheap attempts come first, for every step."""

        def still_open() -> list[int]:
            return [place for place in places if place not in self.done and place not in self.unreadable]

        for place in still_open():
            if all(hint.kind != "induction" for hint in self.steps[place].hints):
                self.record(place, lambda: self.attempt(self.setting, place, 1))
        for time in self.times(still_open()):
            known = len(self.steps)
            self.steps += map(Step, conserved_sums(self.claim, time))
            self.induct(time, list(range(known, len(self.steps))))
            self.induct(
                time,
                [place for place in still_open() if time in self.claim.reach(self.steps[place].relation)],
            )
        for place in still_open():
            relation = self.steps[place].relation
            if self.steps[place].hints or (
                relation.op != "=" and not self.clocks.get(place, set()) & self.tried
            ):
                self.record(place, lambda: self.attempt(self.setting, place, MAX_FACTS))
            if place not in self.done and any(node.op in MEANS for node in self.claim.nodes(relation)):
                self.record(place, lambda: self.attempt(replace(self.setting, lazy=True), place, 1))

    def result(self, place: int) -> Proof:
        if place not in self.done:
            return Proof(False, obstacle=self.obstacles.get(place, "it was not tried"))
        rests_on = tuple(self.cited.get(place, ()))
        unnamed = [name for name in rests_on if not any(f"claim {name}" in line for line in self.done[place])]
        lines = [
            f"Citation: {name} applies, since its types and hypotheses are proved here." for name in unnamed
        ]
        if self.done[place][0].startswith("Induction"):
            invariants = (self.steps[other].relation for other in self.done if other > len(self.claim.steps))
            lines += [
                f"Invariant: `{text(relation)}` is proved first, by induction." for relation in invariants
            ]
        return Proof(True, (*lines, *self.done[place]), rests_on)

    def record(self, place: int, attempt: Callable[[], Lines]) -> None:
        if lines := self.guarded(place, attempt):
            self.done[place] = lines

    def guarded(self, place: int, attempt: Callable[[], Lines], where: str = "") -> Lines | None:
        first = place not in self.obstacles
        self.session.work = READING_WORK if first else READING_WORK // 4
        try:
            return attempt()
        except Stuck as fault:
            if first and not where and place not in self.clocks:
                self.unreadable.add(place)
            if first or where:
                self.obstacles[place] = f"{where}{fault}"
        except (Exhausted, RecursionError):
            if first:
                self.obstacles[place] = TOO_LARGE
                self.unreadable.add(place)
        return None

    def attempt(
        self, setting: Setting, place: int, facts: int, known: Callable[[Reader], list[Fact]] | None = None
    ) -> Lines:
        step, read = self.steps[place], setting.reader()
        cases = [hint.condition for hint in step.hints if hint.condition is not None]
        lines = [f"Cases: `{text(case)}` holds or it does not." for case in cases]
        for branch in _branches(read, cases):
            condition = goal(branch, step.relation)
            # A probability obeys no recurrence that the rules could use.
            events = STEP in condition.value.heads and MEAN in condition.value.heads
            self.clocks.setdefault(place, set() if events else clocks(condition.values()))
            if setting.has_small_sizes(branch.ctx, condition) and (sizes := setting.by_size()):
                with suppress(Stuck):
                    found = [line for case in sizes for line in self.attempt(case, place, facts, known)]
                    return list(
                        dict.fromkeys(["Cases: sizes below the degree are taken one by one.", *found])
                    )
            lines += self.conclude(setting, branch, place, condition, facts, known(branch) if known else [])
        return list(dict.fromkeys(lines))

    def conclude(
        self, setting: Setting, read: Reader, place: int, condition: Condition, facts: int, known: list[Fact]
    ) -> Lines:
        ctx, step = read.ctx, self.steps[place]
        trivial = condition.op in ("=", ">=") and vanishes(condition.value)
        cited, notes = ({}, {}) if trivial else self.citations(setting, read, step)
        known = known + [fact for found in cited.values() for fact in found]
        values = [
            *condition.values(),
            *(fact.condition.value for fact in (*ctx.facts, *known) if not fact.guards),
        ]
        ctx.floors = floors(values, [setting.scalar(setting.after[0])] if setting.after else [])
        for fact in (*ctx.facts, *known):
            moved = (
                fact
                if fact.guards
                else replace(fact, condition=fact.condition.mapped(lambda v: aligned(ctx, v)))
            )
            if fact in known or moved != fact:
                ctx.learn(moved)
        level = condition.mapped(lambda value: aligned(ctx, value))
        lines = ["Recurrence: unfold the later terms, so that both sides are at one time."] * (
            level != condition
        )
        if any(node.op in MEANS for node in self.claim.nodes(step.relation)) and not setting.lazy:
            lines.append("Moments: each draw that is independent of the rest is averaged exactly.")
        size = sum(map(len, level.values())) if level.op == "=" else 0
        effort = BONUS if facts >= 2 and (setting.after or (step.hints and not notes)) else 1
        with allowance(ctx, SEARCH_WORK * effort // (2 if place == len(self.claim.steps) else 1) + 50 * size):
            found = argue(ctx, level, facts, min(2, len({fact.source for fact in known})))
            if not found and level != condition and level.op == "=":
                shifted = aligned(ctx, condition.value, from_start=True)
                found = is_zero(ctx, shifted) if shifted != level.value else None
            if found:
                self.cited.setdefault(place, {}).update(dict.fromkeys(hint.name for hint in cited))
                return lines + found
        raise Stuck(leftover(read, step.relation) + "".join(f"; {note}" for note in notes.values()))

    def citations(
        self, setting: Setting, read: Reader, step: Step
    ) -> tuple[dict[Hint, list[Fact]], dict[Hint, str]]:
        """The facts from each cited claim, or why there are none. One may prove another's hypotheses."""
        found: dict[Hint, list[Fact]] = {}
        hints = [hint for hint in step.hints if hint.kind == "cite"]
        notes = {
            hint: f"{hint.name} is cited, but is not proved" for hint in hints if hint.name not in self.proved
        }
        for hint in sorted(hints, key=self.demands):
            if hint not in notes:
                inner = read.inside(read.ctx.assuming())
                if setting.after and not hint.bindings and _looks_ahead(self.claim.cited[hint.name]):
                    time = setting.after[0]
                    inner = Reader(inner.ctx, read.scope.rebound({time: setting.scalar(time)}))
                for fact in (fact for facts in found.values() for fact in facts):
                    inner.ctx.learn(fact)
                notes[hint] = f"the work limit was reached in applying {hint.name}"
                try:
                    with allowance(inner.ctx, 2 * SEARCH_WORK):
                        found[hint] = cite(inner, step.relation, hint)
                        del notes[hint]
                except Stuck as fault:
                    notes[hint] = str(fault)
        return found, notes

    def demands(self, hint: Hint) -> int:
        """How many of a cited claim's hypotheses compare matrices, which is when other citations help."""
        return sum(not node.args[0].is_scalar for node in conjuncts(self.claim.cited[hint.name].hypotheses))

    def times(self, places: list[int]) -> list[str]:
        """The integers to try induction on: those hinted, or else those that count steps."""
        claim = self.claim
        hinted = [
            hint.name for place in places for hint in self.steps[place].hints if hint.kind == "induction"
        ]
        defined = definitions(claim)
        barred = (
            claim.reach(*(size for given in claim.givens for size in given.sizes))
            | {*defined}
            | names(*defined.values())
        )
        loose = [g.name for g in claim.givens if g.type == "integer" and g.name not in pinned(claim)]
        clocks = {a for place in places for a in self.clocks.get(place, ())}
        unasked = [name for name in loose if self.setting.scalar(name) in clocks]
        return [name for name in dict.fromkeys(hinted or unasked[::-1][:2]) if name not in barred]

    def induct(self, time: str, places: list[int]) -> None:
        """All these steps together, each with all of them as its hypothesis. One that fails is dropped."""
        start = None
        with suppress(Stuck, Exhausted):
            self.session.work = SEARCH_WORK
            ctx, t = self.setting.reader().ctx, self.setting.scalar(time)
            start = next((k for k in range(4, -2, -1) if places and ctx.holds(at_least(t, k))), None)
        if start is None:
            return
        self.tried.add(self.setting.scalar(time))
        base, later = (
            replace(self.setting, fixed=((time, start),)),
            replace(self.setting, after=(time, start)),
        )
        where = f"by induction on {time}, "
        bases = {
            place: lines
            for place in places
            if (
                lines := self.guarded(
                    place, lambda: self.attempt(base, place, 2), f"{where}at {time} = {start}, "
                )
            )
        }
        while bases:
            group, found = list(bases), {}
            for place in group:

                def known(read: Reader) -> list[Fact]:
                    return self.hypothesis(read, time, group, self.steps[place].hints)

                stage = f"{where}from {time} to {time} + 1, "
                if lines := self.guarded(place, lambda: self.attempt(later, place, MAX_FACTS, known), stage):
                    found[place] = lines
            if len(found) == len(group):
                for place, lines in found.items():
                    self.done[place] = [
                        f"Induction on {time}{', over several steps together' * (len(group) > 1)}.",
                        *(f"At {time} = {start}. {line}" for line in bases[place]),
                        *(f"From {time} to {time} + 1. {line}" for line in lines),
                    ]
                    for other in group:
                        self.cited.setdefault(place, {}).update(self.cited.get(other, {}))
                return
            bases = {place: bases[place] for place in found}

    def hypothesis(self, read: Reader, time: str, group: list[int], hints: Sequence[Hint]) -> list[Fact]:
        """The group's steps, and those already proved, at the time before."""
        source = "the induction hypothesis"
        before = read.scope.rebound({time: self.setting.scalar(time)})
        relations = [self.steps[place].relation for place in (*group, *self.done)]
        found: list[Fact] = []
        variants: list[tuple[dict[str, Expr], list[str]]] = [
            ({name: value for name, value in hint.bindings if name != time}, [])
            for hint in hints
            if hint.kind == "induction" and hint.bindings
        ]
        if not variants:
            general = free_integers(self.claim, relations, [time, *definitions(self.claim)])
            variants = [({}, []), *[({}, general)] * bool(general)]
        for written, general in variants:
            with suppress(Stuck):
                values = {name: value_of(Reader(read.ctx, before), node) for name, node in written.items()}
                found += instance(
                    read.ctx, before.rebound(values), relations, source, general, [time, *written]
                )
        return found


def _looks_ahead(claim: Claim) -> bool:
    """Whether it names a term such as x[t+1], and so serves an induction step at the time before."""
    times = (index for node in walk(claim.ends) if node.op == "let" for index in node.args)
    return any(time.op == "add" and {arg.op for arg in time.args} == {"given", "number"} for time in times)


def _branches(read: Reader, cases: list[Expr]) -> Iterator[Reader]:
    if not cases:
        yield read
        return
    condition = read.condition(cases[0])
    for case in (condition, ~condition):
        if not read.ctx.holds(~case):
            yield from _branches(read.inside(read.ctx.assuming(case)), cases[1:])
