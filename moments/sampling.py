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
    # 16-bit keys are quicker to draw, but NumPy partitions them seven times slower without AVX-512.
    words = rng.integers(1 << 64, size=-(-size * n // 2), dtype=np.uint64)
    keys = words.view(np.uint32)[: size * n].reshape(size, n)
    parted = np.partition(keys, m - 1, axis=1)
    threshold = parted[:, m - 1]
    masks: Masks = keys <= threshold[:, None]
    # A tie at the threshold is an event symmetric in the indices, so redrawing keeps the law uniform.
    tied = np.flatnonzero(parted[:, m:].min(axis=1) == threshold)
    if len(tied):
        masks[tied] = subsets(rng, len(tied), n, m)
    return masks
