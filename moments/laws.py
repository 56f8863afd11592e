"""The six laws of a random draw, and the exact mean of a function over their outcomes.

Probabilities are `fmpq` when the parameters are rational. `Bernoulli` and `Index` also take any
number type with + - *, such as floats or balls; every test on such a number goes through `sign`.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from itertools import combinations, permutations, product
from math import comb, factorial, perm, prod
from numbers import Integral
from typing import TYPE_CHECKING, Any, Generic, TypeGuard, TypeVar

from flint import fmpq, fmpq_mat, fmpz

from moments.errors import InvalidParameter, TooLarge
from moments.instances import diagonal
from moments.parameters import fits
from moments.parameters import whole as whole

if TYPE_CHECKING:
    from numpy.random import Generator
    from numpy.typing import NDArray

Outcome = TypeVar("Outcome")
Sign = Callable[[Any], int]
Diagonal = tuple[int, ...]

MOST_OUTCOMES = 10**7


def exact_sign(number: Any) -> int:
    if number > 0:
        return 1
    if number < 0:
        return -1
    if number == 0:
        return 0
    raise InvalidParameter(f"the sign of {number} is not known; give a finite number")


def _is_list(value: object) -> TypeGuard[Iterable[Any]]:
    return isinstance(value, Iterable) and not isinstance(value, str) and getattr(value, "ndim", 1) == 1


def _probability(p: Any, sign: Sign) -> Any:
    if isinstance(p, Fraction | Integral | fmpz):
        p = fmpq(int(p.numerator), int(p.denominator))
    try:
        valid = not getattr(p, "ndim", 0) and sign(p) >= 0 and sign(1 - p) >= 0
    except (TypeError, ValueError):
        valid = False
    if not valid:
        raise InvalidParameter(f"a probability must be a number from 0 to 1, not {p!r}")
    return p


class Law(ABC, Generic[Outcome]):
    n: int

    @property
    @abstractmethod
    def count(self) -> int:
        """The number of outcomes of positive probability."""

    @abstractmethod
    def outcomes(self) -> Iterator[tuple[Any, Outcome]]:
        """Each (probability, outcome) of positive probability, lazily."""

    @abstractmethod
    def value(self, outcome: Outcome) -> Any:
        """The matrix or integer that an outcome stands for."""

    @abstractmethod
    def sample(self, rng: Generator, size: int) -> NDArray[Any]:
        """`size` independent outcomes, along the first axis."""


class DiagonalLaw(Law[Diagonal]):
    """A random diagonal matrix; an outcome is its diagonal."""

    def value(self, outcome: Diagonal) -> fmpq_mat:
        return diagonal(outcome)

    @abstractmethod
    def moment(self, indices: Iterable[int]) -> Any:
        """The mean product of the diagonal entries at these 0-based indices, repeats allowed."""

    def _indices(self, indices: Iterable[int]) -> list[int]:
        return [whole("an index", i, 0, self.n - 1) for i in indices]


class Blocks(DiagonalLaw):
    """Ones on j of J equal consecutive blocks, chosen uniformly."""

    def __init__(self, n: int, J: int, j: int) -> None:
        self.n = whole("the size n", n, 1)
        self.J = whole("the number of blocks", J, 1, self.n)
        self.j = whole("the number of chosen blocks", j, 0, self.J)
        self.width, rest = divmod(self.n, self.J)
        if rest:
            raise InvalidParameter(f"{n} rows do not split into {J} equal blocks; choose a divisor of {n}")

    @property
    def count(self) -> int:
        return comb(self.J, self.j)

    def outcomes(self) -> Iterator[tuple[fmpq, Diagonal]]:
        probability = fmpq(1, self.count)
        ones = [1] * self.width
        for chosen in combinations(range(0, self.n, self.width), self.j):
            entries = [0] * self.n
            for start in chosen:
                entries[start : start + self.width] = ones
            yield probability, tuple(entries)

    def moment(self, indices: Iterable[int]) -> fmpq:
        k = len({i // self.width for i in self._indices(indices)})
        return fmpq(perm(self.j, k), perm(self.J, k))

    def sample(self, rng: Generator, size: int) -> NDArray[Any]:
        from moments.sampling import subsets

        chosen = subsets(rng, size, self.J, self.j)
        return chosen if self.width == 1 else chosen.repeat(self.width, axis=1)


class Subset(Blocks):
    """Exactly m ones, placed uniformly.

    >>> Subset(4, 2).moment([0, 1])
    1/6
    """

    def __init__(self, n: int, m: int) -> None:
        self.m = whole("the number m of chosen rows", m, 0, whole("the size n", n, 1))
        super().__init__(n, n, m)


class Bernoulli(DiagonalLaw):
    """Independent entries, each 1 with probability p, or p[i]. `.p` always holds n values."""

    def __init__(self, n: int, p: Any, *, sign: Sign = exact_sign) -> None:
        self.n = whole("the size n", n, 1)
        fits("the probabilities", 16 * self.n, "lower n")
        listed = _is_list(p)
        given = [_probability(q, sign) for q in (p if listed else [p])]
        if listed and len(given) != self.n:
            raise InvalidParameter(f"{len(given)} probabilities were given for {n} rows; give one or {n}")
        choices = [[(q, bit) for q, bit in ((1 - r, 0), (r, 1)) if sign(q) > 0] for r in given]
        repeats = 1 if listed else self.n
        self.p: tuple[Any, ...] = tuple(given) * repeats
        self._choices = choices * repeats

    @property
    def count(self) -> int:
        return 1 << sum(len(choice) - 1 for choice in self._choices)

    def outcomes(self) -> Iterator[tuple[Any, Diagonal]]:
        for picks in product(*self._choices):
            probabilities, entries = zip(*picks, strict=True)
            yield prod(probabilities[1:], start=probabilities[0]), entries

    def moment(self, indices: Iterable[int]) -> Any:
        factors = [self.p[i] for i in sorted(set(self._indices(indices)))]
        return prod(factors[1:], start=factors[0]) if factors else fmpq(1)

    def sample(self, rng: Generator, size: int) -> NDArray[Any]:
        if not hasattr(self, "_floats"):
            import numpy as np

            self._floats = np.array([float(q) for q in self.p])
        return rng.random((size, self.n)) < self._floats


class Signs(DiagonalLaw):
    """Independent fair signs."""

    def __init__(self, n: int) -> None:
        self.n = whole("the size n", n, 1)

    @property
    def count(self) -> int:
        return 1 << self.n

    def outcomes(self) -> Iterator[tuple[fmpq, Diagonal]]:
        probability = fmpq(1, self.count)
        return ((probability, signs) for signs in product((1, -1), repeat=self.n))

    def moment(self, indices: Iterable[int]) -> fmpq:
        listed = self._indices(indices)
        return fmpq(int(all(listed.count(i) % 2 == 0 for i in listed)))

    def sample(self, rng: Generator, size: int) -> NDArray[Any]:
        return 1 - 2 * rng.integers(2, size=(size, self.n), dtype="int8")


class Permutation(Law[tuple[int, ...]]):
    """A uniform permutation matrix. An outcome lists 0-based images: P e_j = e_outcome[j]."""

    def __init__(self, n: int) -> None:
        self.n = whole("the size n", n, 1)

    @property
    def count(self) -> int:
        return factorial(self.n)

    def outcomes(self) -> Iterator[tuple[fmpq, tuple[int, ...]]]:
        probability = fmpq(1, self.count)
        return ((probability, images) for images in permutations(range(self.n)))

    def value(self, outcome: tuple[int, ...]) -> fmpq_mat:
        matrix = fmpq_mat(self.n, self.n)
        for j, image in enumerate(outcome):
            matrix[image, j] = 1
        return matrix

    def moment(self, entries: Iterable[tuple[int, int]]) -> fmpq:
        """The mean product of the entries at these 0-based (row, column) places."""
        places = {tuple(whole("an index", i, 0, self.n - 1) for i in place) for place in entries}
        if any(len({place[axis] for place in places}) < len(places) for axis in (0, 1)):
            return fmpq(0)
        return fmpq(1, perm(self.n, len(places)))

    def sample(self, rng: Generator, size: int) -> NDArray[Any]:
        import numpy as np

        return rng.permuted(np.tile(np.arange(self.n), (size, 1)), axis=1)


class Index(Law[int]):
    """An integer in 1..n: uniform, or with the given probabilities (`.p`, None if uniform)."""

    def __init__(self, n: int | Iterable[Any], *, sign: Sign = exact_sign) -> None:
        self.p: tuple[Any, ...] | None = None
        self._support: range | list[int]
        if not _is_list(n):
            self.n = whole("the size n", n, 1)
            self._support = range(1, self.n + 1)
            return
        self.p = tuple(_probability(q, sign) for q in n)
        self.n = len(self.p)
        if not self.p or sign(1 - sum(self.p[1:], self.p[0])) != 0:
            raise InvalidParameter("the probabilities of an index must add up to 1")
        self._support = [i for i, q in enumerate(self.p, 1) if sign(q) > 0]

    @property
    def count(self) -> int:
        return self.n if self.p is None else len(self._support)

    def probability(self, i: int) -> Any:
        i = whole("an index", i, 1, self.n)
        return fmpq(1, self.n) if self.p is None else self.p[i - 1]

    def outcomes(self) -> Iterator[tuple[Any, int]]:
        return ((self.probability(i), i) for i in self._support)

    def value(self, outcome: int) -> int:
        return outcome

    def sample(self, rng: Generator, size: int) -> NDArray[Any]:
        return 1 + rng.choice(self.n, size, p=None if self.p is None else [float(q) for q in self.p])


def mean(function: Callable[..., Any], *laws: Law[Any], limit: int = MOST_OUTCOMES) -> Any:
    """The exact mean of `function` of one independent draw from each law, outcome by outcome.

    >>> mean(lambda P: P, Subset(2, 1)).entries()
    [1/2, 0, 0, 1/2]
    """
    if not callable(function) or not laws or not all(isinstance(law, Law) for law in laws):
        raise InvalidParameter("give the function, then one law for each of its arguments")
    if prod(law.count for law in laws) > whole("limit", limit):
        raise TooLarge(f"the mean has more than {limit:,} outcomes; use smaller laws or raise `limit`")

    def given(drawn: tuple[Any, ...]) -> Any:
        if len(drawn) == len(laws):
            result = function(*drawn)
            if isinstance(result, Fraction | int):
                return fmpq(int(result.numerator), result.denominator)
            return result
        law = laws[len(drawn)]
        terms = (given((*drawn, law.value(outcome))) * p for p, outcome in law.outcomes())
        return sum(terms, next(terms))

    return given(())
