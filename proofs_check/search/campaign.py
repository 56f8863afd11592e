"""Shares a claim's effort among the strategies: small sizes, far sizes, then optimisation."""

from __future__ import annotations

import heapq
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from flint import ctx

from proofs_check.kernel.failures import Failure, TooCostly
from proofs_check.kernel.instance import Instance
from proofs_check.language.model import Claim, Example
from proofs_check.search.examples import try_example
from proofs_check.search.integers import Integers, Sizes
from proofs_check.search.ledger import Ledger, Visit
from proofs_check.search.optimising import optimised
from proofs_check.search.problem import Problem
from proofs_check.search.proposing import Proposer
from proofs_check.search.shrinking import Shrinker

WORK = 1_500_000  # At effort 1.
ENOUGH = 10  # Fewer decided instances mean nothing, unless there are no others.
_SMALL_SIZES = 70


@dataclass(eq=False)
class Cell:
    """Some of the integers, fixed, and the closest calls seen there."""

    sizes: Sizes
    weight: float
    further: Iterator[Cell] | None = None  # The cells beyond, opened one at a time while they are affordable.
    behind: Cell | None = None
    visits: int = 0
    stale: int = 0
    spent: float = 0.0
    last: Instance | None = None
    best: dict[int, tuple[float, Instance]] = field(default_factory=dict)
    nontrivial: bool = False


class Campaign:
    def __init__(self, claim: Claim, effort: float, seed: int) -> None:
        self.problem = problem = Problem(claim, seed)
        self.work = WORK * effort * min(4, 1 + (len(claim.steps) - 1) / 8)
        problem.allowance = max(self.work, WORK) / 8
        self.ledger = Ledger(problem)
        self.proposer = Proposer(problem)
        self.integers = Integers(problem)
        self.small: list[Sizes] = []
        self.near: list[Cell] = []
        self.cells: list[Cell] = []  # Every cell that was visited.
        self.remarks: list[str] = []
        self.starved = False  # Even the small sizes were too costly.

    def begin(self, remembered: Iterable[Example] = ()) -> None:
        """The examples and a first look, which is all that most errors need."""
        with ctx.workprec(128):
            self._try_examples(remembered)
            self.small = self.integers.smallest(_SMALL_SIZES) if self.ledger.open else []
            self.near = [Cell(sizes, 1 / (2 + place) ** 0.7) for place, sizes in enumerate(self.small)]
            self._explore(self.near, 0.03)

    def finish(self, part: float = 1) -> None:
        """The rest of the search, with this part of its work."""
        self.work *= part
        with ctx.workprec(128):
            self._explore(self.near, 0.1)
            self.starved = any(record.costly for record in self.ledger.records)
            self._persist()
            if self.small and self.ledger.open:
                self._explore(self._far_cells(), 0.38)
            self._explore(self.near, 0.1)
            self._optimise(0.4)
            self._shrink()

    def _try_examples(self, remembered: Iterable[Example]) -> None:
        state = self.problem.rng.getstate()
        for example in self.problem.claim.examples:
            if self.ledger.open and (cause := try_example(example, self.proposer, self.ledger)):
                self.remarks.append(f"an example was skipped: {cause}")
        # On a copy, so that an earlier counterexample that no longer works changes nothing at all.
        for example in remembered:
            trial = Campaign(self.problem.claim, 1, 0)
            try_example(example, trial.proposer, trial.ledger)
            for record, tried in zip(self.ledger.records, trial.ledger.records, strict=True):
                record.refuted = record.refuted or tried.refuted
        self.problem.rng.setstate(state)

    def _far_cells(self) -> list[Cell]:
        problem, cells = self.problem, []
        sizes = {name for given in problem.others for size in given.sizes for name in problem.mentions(size)}
        for draw in problem.claim.draws.values():
            sizes |= problem.mentions(draw.parameters[0])
        for name in problem.integers:
            if name in problem.relevant:
                for path in self.integers.far(name, self.small[0][name], name in sizes):
                    further = iter(
                        [
                            Cell({name: value}, (4 if name in sizes else 1) / (8 + k))
                            for k, value in enumerate(path)
                        ]
                    )
                    cells.append(next(further))
                    cells[-1].further = further
        return [*cells, Cell({}, 0.3)] if cells else [Cell(self.small[0], 1)]

    def _explore(self, cells: list[Cell], share: float) -> None:
        """Visit whichever cell has had the least of its share, until the work is used or all are stale."""
        problem = self.problem
        limit = problem.spent + share * self.work
        queue = [((cell.spent + 100) / cell.weight, place, cell) for place, cell in enumerate(cells)]
        heapq.heapify(queue)
        count = len(queue)
        while queue and self.ledger.open and problem.spent < limit:
            _, place, cell = heapq.heappop(queue)
            before = problem.spent
            visit = self._visit(cell)
            cell.spent += problem.spent - before
            if cell.visits == 1:
                self.cells.append(cell)
            cell.stale = 0 if visit and not visit.costly else cell.stale + (12 if visit else 1)
            if cell.stale < (25 if problem.free else 1 if len(cell.sizes) == len(problem.integers) else 6):
                heapq.heappush(queue, (cell.spent / cell.weight, place, cell))
            if cell.further and not (visit and visit.costly) and (beyond := next(cell.further, None)):
                beyond.further, beyond.behind, cell.further = cell.further, cell, None
                # Its first visit is priced like this one, so the frontier stops where it gets dear.
                heapq.heappush(queue, ((problem.spent - before) / beyond.weight, count := count + 1, beyond))

    def _visit(self, cell: Cell) -> Visit | None:
        cell.visits += 1
        self.problem.spent += 20
        try:
            instance = self._propose(cell)
        except Failure:
            return None
        except TooCostly as error:
            return self.ledger.refuse(error)
        if instance is None:
            return None
        visit = self.ledger.visit(instance)
        if visit and visit.admissible:
            self.proposer.remember(instance)
            if visit.nontrivial >= cell.nontrivial:
                cell.last, cell.nontrivial = instance, visit.nontrivial
            for place, gap in visit.gaps.items():
                if place not in cell.best or gap < cell.best[place][0]:
                    cell.best[place] = gap, instance
        return visit

    def _propose(self, cell: Cell) -> Instance | None:
        proposer, rng = self.proposer, self.problem.rng
        sizes = self.integers.around(cell.sizes)
        if sizes is None:
            return None
        proposer.values.generic = cell.visits == 2 or rng.random() < 0.12
        proposer.values.plain = not proposer.values.generic and rng.random() < 0.3
        roll, source = rng.random(), cell if cell.last and rng.random() < 0.7 else cell.behind or cell
        parents = [instance for place, (_, instance) in source.best.items() if place in self.ledger.open]
        if roll < 0.45 and source.last and cell.visits != 2:
            instance = rng.choice([*parents, *parents, source.last])
            if source is not cell or (len(cell.sizes) < len(sizes) and roll < 0.15):
                instance = proposer.resized(instance, sizes)
            else:
                instance = proposer.mutated(instance)
        else:
            instance = proposer.fresh(sizes)
        instance = proposer.admitted(instance)
        if proposer.edges and not proposer.values.generic and rng.random() < 0.25:
            instance = proposer.admitted(proposer.on_an_edge(instance))
        return instance

    def _persist(self) -> None:
        """Try harder at the smallest sizes before the claim is called unchecked or vacuous."""
        problem, ledger = self.problem, self.ledger
        usual, limit = problem.allowance, problem.spent + max(self.work, WORK) * (8 if self.starved else 1)
        problem.allowance *= 16 if self.starved else 1
        for turn in range(8):
            records = (ledger.records[place] for place in ledger.open)
            if problem.spent > limit or all(r.decided >= ENOUGH or r.undefined for r in records):
                break
            cells = [Cell(cell.sizes, cell.weight) for cell in self.near[:12]]
            self._explore(cells, (limit - problem.spent) / self.work / 10)
            if self.near and problem.free and not self.starved and not ledger.admissible:
                self.proposer.values.generic = True
                start = self.proposer.fresh(self.near[turn % len(self.near)].sizes)
                for instance in optimised(problem, None, start, WORK / 30):
                    ledger.visit(self.proposer.admitted(instance))
        problem.allowance = usual

    def _optimise(self, share: float) -> None:
        problem, ledger = self.problem, self.ledger
        limit = problem.spent + share * self.work
        for turn in range(int(200 * self.work / WORK)):
            places = [place for place in ledger.open if ledger.records[place].is_inequality]
            steps = [place for place in places if place < len(problem.claim.steps)]
            # The ends can fail only if a step does.
            places = steps if len(ledger.open) == len(ledger.records) else places
            if not places or not problem.free or problem.spent > limit:
                return
            place = places[turn % len(places)]
            start = self._start(place, turn // len(places))
            if start is None:
                continue
            work = min(limit - problem.spent + 1e4, max(self.work, WORK) * share / 6)
            for instance in optimised(problem, ledger.records[place].relation, start, work):
                ledger.visit(self.proposer.admitted(instance))
                if place not in ledger.open:
                    break

    def _start(self, place: int, turn: int) -> Instance | None:
        """By turns, the smallest sizes that are not trivial, and the closest calls at any size."""
        cells = [cell for cell in self.cells if place in cell.best and cell.last]
        cells = [cell for cell in cells if cell.nontrivial] or cells
        if not cells:
            return None
        if turn % 3 == 2:
            cells = sorted(cells, key=lambda cell: cell.best[place][0])
            return cells[turn // 3 % len(cells)].best[place][1]
        cell = cells[min(int(self.problem.rng.expovariate(1 / (0.5 + turn / 4))), len(cells) - 1)]
        if turn % 3 == 0:
            return cell.best[place][1]
        self.proposer.values.generic = True
        sizes = {name: int(cell.best[place][1][name].p) for name in self.problem.integers}
        return self.proposer.admitted(self.proposer.fresh(sizes))

    def _shrink(self) -> None:
        shrinker = Shrinker(self.proposer, self.ledger, self.integers, self.small)
        work = WORK / 5
        for record in self.ledger.records:
            if record.refuted:
                record.refuted = shrinker.shrink(record.relation, record.refuted, work)
            elif record.undefined:
                record.undefined = shrinker.shrink(record.relation, record.undefined, work)
            else:
                continue
            work *= 0.7  # The first failing step is the one that gets read.
