"""Uniform subsets in bulk, as rows of booleans."""

from functools import lru_cache
from itertools import combinations
from math import comb

import numpy as np
from numpy.typing import NDArray

Masks = NDArray[np.bool_]

_TABLE_ENTRIES = 1 << 17


@lru_cache(maxsize=16)
def _table(n: int, m: int) -> Masks:
    table = np.zeros((comb(n, m), n), dtype=bool)
    np.put_along_axis(table, np.array(list(combinations(range(n), m))), True, axis=1)
    return table


def subsets(rng: np.random.Generator, size: int, n: int, m: int) -> Masks:
    """`size` rows, each with exactly m of its n entries set, exactly uniform."""
    if m in (0, n):
        return np.full((size, n), m == n)
    if n <= 64 and comb(n, m) * n <= _TABLE_ENTRIES:
        table = _table(n, m)
        return table.take(rng.integers(len(table), size=size, dtype=np.uint16), axis=0)
    return _smallest_keys(rng, size, n, m, None)


def subsets_given(rng: np.random.Generator, n: int, m: int, place: NDArray[np.intp], state: Masks) -> Masks:
    """As `subsets`, conditioned on row i being `state[i]` at `place[i]`; 0 < m < n."""
    return _smallest_keys(rng, len(place), n, m, (place, state))


def _smallest_keys(
    rng: np.random.Generator, size: int, n: int, m: int, given: tuple[NDArray[np.intp], Masks] | None
) -> Masks:
    # 16-bit keys are quicker to draw, but NumPy partitions them seven times slower without AVX-512.
    words = rng.integers(1 << 64, size=-(-size * n // 2), dtype=np.uint64)
    keys = words.view(np.uint32)[: size * n].reshape(size, n)
    if given is not None:
        keys[np.arange(size), given[0]] = np.where(given[1], 0, 2**32 - 1)
    masks: Masks = keys <= np.partition(keys, m - 1, axis=1)[:, m - 1 : m]
    if np.count_nonzero(masks) > size * m:
        # A tie at the threshold is an event symmetric in the indices, so redrawing keeps the law uniform.
        tied = masks.sum(axis=1) > m
        masks[tied] = _smallest_keys(rng, int(tied.sum()), n, m, given and (given[0][tied], given[1][tied]))
    return masks
