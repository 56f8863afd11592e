"""Hypothesis strategies for exact instances. Entries are `fmpq`, matrices and columns `fmpq_mat`.

A size is an integer or a strategy for one. Nothing is filtered: each value has its property by
construction, and shrinks towards the identity, the first axis and small integers.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

from flint import fmpq, fmpq_mat
from hypothesis import strategies as st

from moments import instances
from moments.errors import InvalidParameter
from moments.laws import Subset
from moments.parameters import whole

Size: TypeAlias = int | st.SearchStrategy[int]
MOST_ROWS = 40  # Hypothesis gives up on an example that takes many thousands of choices.
_SIZES = st.integers(1, 4)
_SMALL = st.integers(-6, 6)
_DENOMINATORS = st.sampled_from((1, 1, 2, 3, 4, 10, 1000))


class Eigensystem(NamedTuple):
    """A symmetric matrix, its eigenvalues in falling order, and orthonormal eigenvectors as columns."""

    matrix: fmpq_mat
    values: list[fmpq]
    vectors: list[fmpq_mat]


@dataclass(frozen=True)
class Setting:
    """An instance of "The Power Method with Row Erasures". Lists start at 0: `lam[0]` is λ₁."""

    n: int
    m: int
    A: fmpq_mat
    lam: list[fmpq]
    v: list[fmpq_mat]
    v0: fmpq_mat

    @property
    def law(self) -> Subset:
        return Subset(self.n, self.m)


def _sizes(n: Size, least: int = 1) -> st.SearchStrategy[int]:
    def checked(size: object) -> int:
        return whole("a size", size, least, MOST_ROWS)

    return n.map(checked) if isinstance(n, st.SearchStrategy) else st.just(checked(n))


def _lists(entries: st.SearchStrategy[fmpq], n: int) -> st.SearchStrategy[list[fmpq]]:
    return st.lists(entries, min_size=n, max_size=n)


def _spread(entries: Sequence[int]) -> list[int]:
    """Every other entry is doubled: the simplest normal in a plane would otherwise only swap the axes."""
    return [x * (1 + i % 2) for i, x in enumerate(entries)]


def _rows(n: int, *parts: st.SearchStrategy[Any]) -> st.SearchStrategy[list[tuple[Any, ...]]]:
    """For each row, a normal that reaches down to it and one of each part; returned part by part.

    Drawn in this order, an instance less its last row is an instance, so that sizes shrink too.
    """
    rows = (st.tuples(_lists(_SMALL, i + 1), *parts) for i in range(n))
    return st.tuples(*rows).map(lambda drawn: list(zip(*drawn, strict=True)))


def _frame(normals: Sequence[Sequence[int]]) -> fmpq_mat:
    n = len(normals)
    return instances.orthogonal(n, (_spread(normal) + [0] * (n - len(normal)) for normal in normals[::-1]))


def _eigensystem(lift: fmpq, normals: Sequence[Sequence[int]], values: Sequence[fmpq]) -> Eigensystem:
    """`lift` is added to a largest eigenvalue that is repeated."""
    columns = _frame(normals).transpose().tolist()
    order = sorted(range(len(values)), key=lambda i: -values[i])
    lam, v = [values[i] for i in order], [columns[i] for i in order]
    if lam[1:2] == lam[:1]:
        lam[0] += lift
    return Eigensystem(
        instances.with_spectrum(fmpq_mat(v).transpose(), lam), lam, list(map(instances.column, v))
    )


def rationals(*, signed: bool = True, zero: bool = True) -> st.SearchStrategy[fmpq]:
    """Fractions with small numerators, so that ties and zeros are common."""
    numerators = st.integers(-12 if signed else 0, 12)
    return st.builds(fmpq, numerators if zero else numerators.map(lambda p: p + (p >= 0)), _DENOMINATORS)


def matrices(rows: Size = _SIZES, columns: Size | None = None) -> st.SearchStrategy[fmpq_mat]:
    """Square, unless `columns` is given."""
    shapes = (
        _sizes(rows).map(lambda n: (n, n)) if columns is None else st.tuples(*map(_sizes, (rows, columns)))
    )
    return shapes.flatmap(lambda rc: _lists(rationals(), rc[0] * rc[1]).map(lambda xs: fmpq_mat(*rc, xs)))


def vectors(n: Size = _SIZES) -> st.SearchStrategy[fmpq_mat]:
    return matrices(n, 1)


def unit_vectors(n: Size = _SIZES) -> st.SearchStrategy[fmpq_mat]:
    return _sizes(n).flatmap(lambda n: _lists(_SMALL, n)).map(_spread).map(instances.unit_vector)


def orthogonal_matrices(n: Size = _SIZES) -> st.SearchStrategy[fmpq_mat]:
    """Products of up to n reflections, of either determinant."""
    return _sizes(n).flatmap(_rows).map(lambda parts: _frame(*parts))


def _eigensystems(
    sizes: st.SearchStrategy[int], values: st.SearchStrategy[fmpq], gap: bool
) -> st.SearchStrategy[Eigensystem]:
    lifts = rationals(signed=False, zero=False) if gap else st.just(fmpq(0))
    return st.builds(
        lambda lift, parts: _eigensystem(lift, *parts), lifts, sizes.flatmap(lambda n: _rows(n, values))
    )


def symmetric_matrices(n: Size = _SIZES, *, gap: bool = False) -> st.SearchStrategy[Eigensystem]:
    """With `gap`, the largest eigenvalue is not repeated."""
    return _eigensystems(_sizes(n), rationals(), gap)


def psd_matrices(
    n: Size = _SIZES, *, gap: bool = False, definite: bool = False
) -> st.SearchStrategy[Eigensystem]:
    """With `gap`, the largest eigenvalue is not repeated; with `definite`, none is zero."""
    return _eigensystems(_sizes(n), rationals(signed=False, zero=not definite), gap)


def _erased_counts(n: int, m: Size | None) -> st.SearchStrategy[int]:
    def checked(count: object) -> int:
        return whole("the number m of erased rows", count, 0, n)

    if m is None:
        return st.integers(0, n)
    return m.map(checked) if isinstance(m, st.SearchStrategy) else st.just(checked(m))


def erasure_sets(n: int, m: Size | None = None) -> st.SearchStrategy[frozenset[int]]:
    """Sets of m of the rows 0..n-1; of any number of them, if m is not given."""
    n = whole("the size n", n, 1, MOST_ROWS)
    return st.builds(
        lambda count, rows: frozenset(rows[:count]), _erased_counts(n, m), st.permutations(range(n))
    )


def erasure_masks(n: int, m: Size | None = None) -> st.SearchStrategy[fmpq_mat]:
    """The same sets as diagonal matrices, with ones on the erased rows."""
    return erasure_sets(n, m).map(lambda rows: instances.diagonal([int(i in rows) for i in range(n)]))


def power_settings(n: Size | None = None, m: Size | None = None) -> st.SearchStrategy[Setting]:
    """A PSD matrix with an eigengap, a unit start and a number of erased rows. By default n is 2 to 4."""

    def build(m: int, lift: fmpq, parts: list[tuple[Any, ...]]) -> Setting:
        normals, values, start = parts
        A, lam, v = _eigensystem(lift, normals, values)
        return Setting(len(lam), m, A, lam, v, instances.unit_vector(_spread(start)))

    def sized(n: int) -> st.SearchStrategy[Setting]:
        rows = _rows(n, rationals(signed=False), _SMALL)
        return st.builds(build, _erased_counts(n, m), rationals(signed=False, zero=False), rows)

    least = 2 if m is None or isinstance(m, st.SearchStrategy) else max(2, whole("m", m, 0, MOST_ROWS))
    if n is None:
        n = st.integers(least, max(4, least))
    elif isinstance(n, int) and n < least:
        raise InvalidParameter(f"the setting needs n of at least 2 and at least m, not n = {n}")
    return _sizes(n, least).flatmap(sized)
