import pytest
from flint import fmpq_mat
from hypothesis import find, given, settings
from hypothesis import strategies as st

from moments import strategies as exact
from moments.errors import InvalidParameter
from moments.instances import identity

QUICK = settings(max_examples=40, derandomize=True, deadline=None, database=None)


@QUICK
@given(exact.psd_matrices(st.integers(2, 6), gap=True), exact.psd_matrices(definite=True))
def test_eigenpairs_are_exact(system, definite):
    A, lam, v = system
    V = fmpq_mat([vector.entries() for vector in v])
    assert V * V.transpose() == identity(len(v)) and A.transpose() == A
    assert all(A * vector == vector * value for value, vector in zip(lam, v, strict=True))
    assert lam == sorted(lam, reverse=True) and lam[0] > lam[1] and lam[-1] >= 0
    assert definite.matrix.det() > 0


@QUICK
@given(exact.unit_vectors(), exact.orthogonal_matrices(), exact.erasure_masks(5, 2), exact.matrices(2, 3))
def test_values_have_their_types(u, Q, P, X):
    assert u.transpose() * u == identity(1) and Q.transpose() * Q == identity(Q.nrows())
    assert sorted(P.entries()) == [0] * 23 + [1, 1] and P * P == P
    assert (X.nrows(), X.ncols()) == (2, 3)


def test_failures_shrink_to_small_instances():
    def smallest(strategy, fails):
        return find(strategy, fails, settings=settings(QUICK, max_examples=500))

    A = smallest(exact.psd_matrices(), lambda s: s.matrix.nrows() > 1 and s.matrix[0, 1] != 0).matrix
    assert A.nrows() == 2 and max(entry.q for entry in A.entries()) <= 25
    assert smallest(exact.symmetric_matrices(), lambda s: s.values[-1] < 0).matrix == fmpq_mat([[-1]])
    assert smallest(exact.erasure_sets(6), lambda rows: len(rows) > 1) == {0, 1}
    assert smallest(exact.orthogonal_matrices(), lambda Q: Q.det() < 0) == fmpq_mat([[-1]])


@pytest.mark.parametrize(
    "call",
    [
        lambda: exact.psd_matrices(0),
        lambda: exact.unit_vectors(2.5),
        lambda: exact.matrices(10**6),
        lambda: exact.erasure_sets(3, 4),
        lambda: exact.power_settings(1),
    ],
)
def test_bad_sizes_are_refused(call):
    with pytest.raises(InvalidParameter):
        call()
