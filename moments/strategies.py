"""Hypothesis strategies for exact instances. Entries are `fmpq`, matrices and columns `fmpq_mat`.

A size is an integer or a strategy for one. Nothing is filtered: each value has its property by
construction, and shrinks towards the identity, the first axis and small integers.
"""

from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from flint import fmpq, fmpq_mat
from hypothesis import strategies as st

from moments import instances
from moments.errors import InvalidParameter
from moments.laws import Subset, whole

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
    return _sizes(n).flatmap(lambda n: _lists(_SMALL, n)).map(instances.unit_vector)


def orthogonal_matrices(n: Size = _SIZES) -> st.SearchStrategy[fmpq_mat]:
    """Products of up to n reflections, of either determinant."""

    def sized(n: int) -> st.SearchStrategy[fmpq_mat]:
        return st.lists(_lists(_SMALL, n), max_size=n).map(lambda normals: instances.orthogonal(n, normals))

    return _sizes(n).flatmap(sized)


def _eigensystems(
    sizes: st.SearchStrategy[int], values: st.SearchStrategy[fmpq], gap: bool
) -> st.SearchStrategy[Eigensystem]:
    def build(frame: fmpq_mat, drawn: list[fmpq], lift: fmpq) -> Eigensystem:
        lam = sorted(drawn, reverse=True)
        if lam[1:2] == lam[:1]:
            lam[0] += lift
        columns = [instances.column(entries) for entries in frame.transpose().tolist()]
        return Eigensystem(instances.with_spectrum(frame, lam), lam, columns)

    lifts = rationals(signed=False, zero=False) if gap else st.just(fmpq(0))
    return sizes.flatmap(lambda n: st.builds(build, orthogonal_matrices(n), _lists(values, n), lifts))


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

    def sized(n: int) -> st.SearchStrategy[Setting]:
        parts = _erased_counts(n, m), psd_matrices(n, gap=True), unit_vectors(n)
        return st.builds(
            lambda m, system, v0: Setting(n, m, system.matrix, system.values, system.vectors, v0), *parts
        )

    least = 2 if m is None or isinstance(m, st.SearchStrategy) else max(2, whole("m", m, 0, MOST_ROWS))
    if n is None:
        n = st.integers(least, max(4, least))
    elif isinstance(n, int) and n < least:
        raise InvalidParameter(f"the setting needs n of at least 2 and at least m, not n = {n}")
    return _sizes(n, least).flatmap(sized)
