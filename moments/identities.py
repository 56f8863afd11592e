"""Both sides of Lemmas 3, 8 and 9: the left from a tally of all erasure sets, the right as stated.

The entries may be rationals or polynomials. With P the erased rows and D = λ₁I - A, the update is
A + PD, so each left side is a sum of terms of degree at most 2 in P, which the tally averages.
"""

from collections.abc import Callable
from functools import reduce
from operator import matmul, mul
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq, fmpq_mat

from moments.masks import omegas
from moments.numbers import Matrix
from moments.tally import Tally


class Sides(NamedTuple):
    left: list[list[Any]]
    right: list[list[Any]]

    @property
    def equal(self) -> bool:
        return self.left == self.right


class Lemmas:
    """Matrices are `fmpq_mat`, or, if `symbolic`, NumPy arrays of polynomials."""

    def __init__(self, counts: Tally, m: int, *, symbolic: bool = False) -> None:
        self.n, self.symbolic = len(counts.pairs), symbolic
        self.omega = omegas(self.n, m)
        self.share = [[fmpq(count, counts.sets) for count in row] for row in counts.pairs]
        self.I = self._build(lambda i, j: fmpq(int(i == j)))
        self.mean_P = self._masked(self.I)

    def _build(self, entry: Callable[[int, int], Any]) -> Matrix:
        rows = [[entry(i, j) for j in range(self.n)] for i in range(self.n)]
        return np.array(rows, dtype=object) if self.symbolic else fmpq_mat(rows)

    def _product(self, *factors: Matrix) -> Matrix:
        return reduce(matmul if self.symbolic else mul, factors)

    def _masked(self, Q: Matrix) -> Matrix:
        """The mean of PQP over the sets visited."""
        return self._build(lambda i, j: Q[i, j] * self.share[i][j])

    def _diagonal(self, Q: Matrix) -> Matrix:
        return self._build(lambda i, j: Q[i, j] * int(i == j))

    def lemma8(self) -> Sides:
        return Sides(self.mean_P.tolist(), (self.I * self.omega.linear).tolist())

    def lemma9(self, Q: Matrix) -> Sides:
        right = self._diagonal(Q) * self.omega.one + Q * self.omega.two
        return Sides(self._masked(Q).tolist(), right.tolist())

    def lemma3(self, A: Matrix, Q: Matrix, top: Any) -> tuple[Sides, Sides]:
        """With E[A_tᵀQA_t] on the left, and as printed, with E[A_tQA_t].

        The right side has AQ + QA for 2AQ: the same if they commute, and true for every Q.
        """
        times, omega, P = self._product, self.omega, self.mean_P
        D = self.I * top - A
        AQ, QA = times(A, Q), times(Q, A)
        AQA = times(AQ, A)
        right = (
            AQA * omega.zero
            + (AQ + QA) * (top * omega.linear)
            + times(D, Q, D) * omega.two
            + times(D, self._diagonal(Q), D) * omega.one
        ).tolist()
        shared = AQA + times(AQ, P, D)
        repaired = shared + times(D, P, QA) + times(D, self._masked(Q), D)
        printed = shared + times(P, D, QA) + times(self._masked(times(D, Q)), D)
        return Sides(repaired.tolist(), right), Sides(printed.tolist(), right)
