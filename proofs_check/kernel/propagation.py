"""Means after many steps of a linear iteration, without visiting every path.

If the state moves by an affine map that fresh draws choose, its moments up to degree d evolve by
themselves. They are carried as signed weights on the lattice points with coordinate sum at most d, on
which polynomials of that degree are determined. A step evaluates the user's own recurrence at each point
and each outcome of that step's draws, so no formula for a law is assumed. The tables check the degrees and
the independence as they go, and raise `NotLinear` if either fails.
"""

from collections import Counter
from collections.abc import Callable
from functools import lru_cache
from itertools import combinations_with_replacement
from math import comb, inf

from flint import fmpq

from proofs_check.kernel.failures import Failure
from proofs_check.kernel.numbers import UNITY, ZERO, Value, bits, cost, entries, is_matrix, matrix
from proofs_check.kernel.run import Cut, Earlier, Run
from proofs_check.kernel.tables import Axis, NotLinear, Table, spread, weights

_MAX_POINTS = 400
_MAX_LAG = 3
Slots = tuple[tuple[str, int], ...]  # The state: families, each at a lag.
Family = Callable[[str, int], Value]


@lru_cache(maxsize=64)
def _lattice(length: int, degree: int) -> list[list[tuple[int, int]]]:
    """Each point's non-zero coordinates. One more coordinate, the last, makes them add up to `degree`."""
    return [
        list(Counter(picks).items()) for picks in combinations_with_replacement(range(length + 1), degree)
    ]


def _interpolate(point: list[Value], degree: int, weight: Value, into: list[Value]) -> None:
    """Add `weight` times each Lagrange polynomial of the lattice, at the point."""
    binomials = []
    for x in [*point, degree - sum(point, ZERO)]:
        row = [UNITY, x]
        for k in range(2, degree + 1):
            row.append(row[-1] * (x - (k - 1)) / k)
        binomials.append(row)
    for place, coordinates in enumerate(_lattice(len(point), degree)):
        term = weight
        for i, k in coordinates:
            term *= binomials[i][k]
        into[place] += term


class _Chain:
    """The weights of one state at successive times."""

    def __init__(self, run: Run, family: Family, cut: Cut, slots: Slots, degree: int) -> None:
        self.run, self.family, self.slots, self.degree = run, family, slots, degree
        self.families, self.floor = cut.families, cut.floor
        self.start = cut.floor + max(lag for _, lag in slots)
        state = run.under(None, lambda: self._state(self.start))
        axes = run.tables.union(state)
        columns = [spread(value, axes) for value in state]
        points = self._points(columns)
        self.length = len(points[0])
        if comb(self.length + degree, degree) > _MAX_POINTS:
            raise NotLinear
        self.lattice_values = self._lattice_values([column[0] for column in columns])
        self.weights = [self._rows(points, weights(axes))]
        self.drawn_at = dict.fromkeys(axes, self.start)
        self.last: tuple[Value, Value] = (None, None)

    def _state(self, time: int) -> list[Value]:
        return [self.family(name, time - lag) for name, lag in self.slots]

    def _points(self, columns: list[list[Value]]) -> list[list[Value]]:
        if any(isinstance(value, Failure) for column in columns for value in column):
            raise NotLinear
        return [[x for value in row for x in entries(value)] for row in zip(*columns, strict=True)]

    def _lattice_values(self, samples: list[Value]) -> list[list[Value]]:
        columns: list[list[Value]] = [[] for _ in samples]
        for coordinates in _lattice(self.length, self.degree):
            point = [fmpq(dict(coordinates).get(i, 0)) for i in range(self.length)]
            for column, sample in zip(columns, samples, strict=True):
                count = len(entries(sample))
                own, point = point[:count], point[count:]
                column.append(matrix(sample.nrows(), sample.ncols(), own) if is_matrix(sample) else own[0])
        return columns

    def _rows(self, points: list[list[Value]], probabilities: list[Value]) -> Value:
        """A row of lattice weights for each run of points, one point to a probability."""
        count = len(self.lattice_values[0])
        self.run.budget.spend(len(points) * (count + self.length) * 1.5 * cost(ZERO, bits(points[-1][0])))
        rows = []
        for first in range(0, len(points), len(probabilities)):
            row = [ZERO] * count
            for offset, probability in enumerate(probabilities):
                _interpolate(points[first + offset], self.degree, probability, row)
            rows += row
        return matrix(len(rows) // count, count, rows)

    def _cut(self, time: int, probabilities: list[Value], absorbs: frozenset[Axis]) -> tuple[Cut, Axis]:
        axis = Axis("", -1, probabilities, probabilities, absorbs=absorbs)
        held = zip(self.slots, self.lattice_values, strict=True)
        tables = {(name, time - lag): Table((axis,), values, degree=1) for (name, lag), values in held}
        return Cut(self.families, self.floor, time, tables), axis

    def cut_at(self, time: int) -> Cut:
        while self.start + len(self.weights) <= time:
            self._advance(self.start + len(self.weights))
        absorbs = frozenset(axis for axis, when in self.drawn_at.items() if when <= time)
        return self._cut(time, self.weights[time - self.start].entries(), absorbs)[0]

    def _advance(self, time: int) -> None:
        cut, own = self._cut(time - 1, [UNITY] * len(self.lattice_values[0]), frozenset())
        try:
            state = self.run.under(cut, lambda: self._state(time))
        except Earlier as earlier:
            raise _Lagging(earlier.name, time - 1 - earlier.time) from None
        axes = self.run.tables.union([*state, Table((own,), [])])
        if any(type(value) is Table and value.degree > 1 for value in state) or self.drawn_at.keys() & axes:
            raise NotLinear
        step = [spread(value, axes) for value in state], weights(axes[1:])
        if step != self.last[0]:  # Most iterations take the same step every time.
            self.last = step, self._rows(self._points(step[0]), step[1])
        length = bits(self.weights[-1])
        self.run.budget.spend(40 + cost(self.last[1], length))
        self.weights.append(self.weights[-1] * self.last[1])
        self.drawn_at |= dict.fromkeys(axes[1:], time)


class _Lagging(Exception):
    def __init__(self, name: str, lag: int) -> None:
        self.name, self.lag = name, lag


def mean_by_moments(
    run: Run, body: Callable[[], Value], family: Family, families: frozenset[str], floor: int
) -> Value:
    """The mean of `body`, where `families` are the random recurrences, with base cases up to `floor`."""
    cut = Cut(families, floor, inf)
    slots: set[tuple[str, int]] = set()
    degree, time = 2, 0
    for _ in range(30):
        try:
            if slots:
                key = ("chain", families, tuple(sorted(slots)), degree)
                if key not in run.fixed:
                    run.fixed[key] = _Chain(run, family, cut, key[2], degree)
                if time < run.fixed[key].start:
                    break
                cut = run.fixed[key].cut_at(time)
            value = run.under(cut, body)
            if type(value) is not Table or value.degree <= degree:
                return run.tables.mean(value)
            degree = value.degree
        except Earlier as earlier:
            if not slots or time - earlier.time > _MAX_LAG:
                time = earlier.time
            slots |= {(earlier.name, lag) for lag in range(time - earlier.time + 1)}
        except _Lagging as lagging:
            if lagging.lag > _MAX_LAG:
                break
            slots |= {(lagging.name, lag) for lag in range(lagging.lag + 1)}
        except Failure:
            # The state may hold a value that no path would have asked for.
            break
    raise NotLinear
