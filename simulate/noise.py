"""Symmetric noise matrices, with entries of variance 1/n."""

import math

import numpy as np

from moments.arrays import Floats
from moments.errors import InvalidParameter
from moments.parameters import choice, fits, typed, whole

NOISES = ("goe", "rademacher")


def wigner(kind: str, n: int, rng: np.random.Generator) -> Floats:
    """GOE(n), or independent signs over √n. It is built in strips, so the peak is one matrix."""
    gaussian = choice("noise", kind, NOISES) == "goe"
    fits(f"a noise matrix with n = {n}", 8 * whole("n", n, 1) ** 2, "lower n")
    typed("rng", rng, np.random.Generator)
    Z = np.empty((n, n))
    for first in range(0, n, 128):
        size = min(128, n - first)
        shape = (size, n - first)
        strip = rng.standard_normal(shape) if gaussian else rng.integers(2, size=shape, dtype=bool) * 2.0 - 1
        strip /= math.sqrt(n)
        corner = strip[:, :size]
        corner[:] = (corner + corner.T) / math.sqrt(2) if gaussian else np.triu(corner) + np.triu(corner, 1).T
        Z[first : first + size, first:], Z[first:, first : first + size] = strip, strip.T
    return Z


class Span:
    """An orthonormal basis of the vectors seen so far, as rows."""

    def __init__(self, capacity: int, n: int) -> None:
        self._rows = np.empty((capacity, n))
        self.rank = 0

    @property
    def basis(self) -> Floats:
        return self._rows[: self.rank]

    def add(self, vector: Floats) -> Floats:
        """Extend the basis if the vector lies outside it; return the vector's coordinates."""
        coordinates, rest = np.zeros(self.rank), vector
        for _ in range(2):  # Once is not enough for a vector that is nearly inside.
            part = self.basis @ rest
            coordinates, rest = coordinates + part, rest - part @ self.basis
        length = np.linalg.norm(rest)
        if not length > 1e-13 * np.linalg.norm(vector):
            return coordinates
        if self.rank == len(self._rows):
            raise InvalidParameter(f"there is room for {self.rank} independent vectors; raise `products`")
        self._rows[self.rank] = rest / length
        self.rank += 1
        return np.append(coordinates, length)


class LazyGOE:
    """A GOE(n) matrix that is drawn only along the directions that it is applied to.

    GOE is invariant under rotation, so given its action on a subspace, the rest is a smaller, independent
    GOE. The products therefore have exactly the law that a whole matrix gives, at every n and for any
    algorithm, and T of them cost O(nT²) time and O(nT) memory.
    """

    dtype = np.float64

    def __init__(self, n: int, rng: np.random.Generator, products: int) -> None:
        n, products = whole("n", n, 1), min(whole("products", products), n)
        fits(f"{products} products of GOE({n})", 16 * n * products, "lower n or products")
        self.shape, self._rng = (n, n), rng
        self._span, self._images = Span(products, n), np.empty((products, n))

    def matvec(self, vector: Floats) -> Floats:
        known = self._span.rank
        coordinates = self._span.add(vector)
        if self._span.rank > known:
            Q, q = self._span.basis[:known], self._span.basis[known]
            g = self._rng.standard_normal(len(q)) / math.sqrt(len(q))
            # Symmetry fixes the part inside the old span; the diagonal of GOE has twice the variance.
            inside = (self._images[:known] @ q - Q @ g) @ Q
            self._images[known] = g + inside + (math.sqrt(2) - 1) * (g @ q) * q
        return coordinates @ self._images[: self._span.rank]

    def __matmul__(self, columns: Floats) -> Floats:
        return np.array([self.matvec(column) for column in columns.T]).T
