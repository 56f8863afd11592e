"""One way to multiply by a NumPy array, a SciPy sparse matrix or a `LinearOperator`."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from moments.arrays import Floats, real_array, side
from moments.errors import InvalidParameter
from simulate.driver import Mask, Multiply

Matrix = Any  # Anything with `shape` and `@`.


def square(matrix: object) -> Matrix:
    """The matrix, checked. A sparse matrix stays sparse, and an operator stays an operator."""
    checked: Matrix = matrix
    if hasattr(checked, "tocsr"):
        checked = checked.tocsr()
        real_array("the matrix", checked.data)
        checked = checked.astype(np.float64, copy=False)
    elif hasattr(checked, "matvec"):
        if np.dtype(checked.dtype).kind == "c":
            raise InvalidParameter("the matrix must be real, not complex")
    else:
        checked = real_array("the matrix", matrix)
    side(checked.shape)
    return checked


def multiplier(matrix: Matrix) -> Multiply:
    """The map from rows v to rows Av."""
    if isinstance(matrix, np.ndarray):
        transposed = np.require(matrix, requirements="A").T  # Or NumPy would align it at every product.
        return lambda rows: rows @ transposed
    return lambda rows: np.array((matrix @ rows.T).T, dtype=np.float64, order="C")


def surviving_products(matrix: Matrix, rows: Floats, updated: Mask, whole: Sequence[bool]) -> Floats:
    """Av for a sparse A, at the updated rows and 0 elsewhere, but at all rows for the `whole` methods.

    `rows` holds each method's trials in turn. The methods share a trial's mask, and so its rows of A.
    """
    vectors = rows.reshape(len(whole), len(updated), -1)
    products, partial = np.zeros_like(vectors), np.flatnonzero(np.logical_not(whole))
    for k in np.flatnonzero(whole):
        products[k] = (matrix @ vectors[k].T).T
    for trial, mask in enumerate(updated if len(partial) else ()):
        kept = np.flatnonzero(mask)
        for k, product in zip(partial, (matrix[kept] @ vectors[partial, trial].T).T, strict=True):
            products[k, trial][kept] = product
    return products.reshape(rows.shape)
