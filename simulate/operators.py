"""One way to multiply by a NumPy array, a SciPy sparse matrix or a `LinearOperator`."""

from typing import Any

import numpy as np

from moments.errors import InvalidParameter
from simulate.driver import Floats, Multiply

Matrix = Any  # Anything with `shape` and `@`.


def finite(name: str, values: object) -> Floats:
    """`values` as an array of floats, refused unless all are real and finite."""
    try:
        array = np.asarray(values)
        if array.dtype.kind in "biufO":
            array = array.astype(np.float64, copy=False)
    except (TypeError, ValueError):
        array = np.array(np.nan)
    if array.dtype != np.float64 or not np.isfinite(array).all():
        raise InvalidParameter(f"{name} must be an array of real, finite numbers")
    return array


def square(matrix: object) -> Matrix:
    """The matrix, checked. A sparse matrix stays sparse, and an operator stays an operator."""
    checked: Matrix = matrix
    if hasattr(checked, "tocsr"):
        checked = checked.tocsr()
        finite("the matrix", checked.data)
        checked = checked.astype(np.float64, copy=False)
    elif hasattr(checked, "matvec"):
        if np.dtype(checked.dtype).kind == "c":
            raise InvalidParameter("the matrix must be real, not complex")
    else:
        checked = finite("the matrix", matrix)
    if len(checked.shape) != 2 or checked.shape[0] != checked.shape[1] or checked.shape[0] < 2:
        raise InvalidParameter(
            f"the matrix must be square and at least 2×2, but its shape is {checked.shape}"
        )
    return checked


def asymmetry(matrix: Matrix, rounding: float = 0.0) -> tuple[str, bool] | None:
    """The pair of entries that differ most, if any do, and whether errors of `rounding` explain it."""
    with np.errstate(over="ignore"):
        difference = abs(matrix - matrix.T)
    if (worst := float(difference.max())) == 0:
        return None
    i, j = divmod(int(difference.argmax()), matrix.shape[0])
    where = f"A[{i + 1},{j + 1}] = {float(matrix[i, j])!r} but A[{j + 1},{i + 1}] = {float(matrix[j, i])!r}"
    noise = (4 + matrix.shape[0] ** 0.5) * 2.0**-52 * float(abs(matrix).max())
    return where, worst <= 2 * rounding + noise


def multiplier(matrix: Matrix) -> Multiply:
    """The map from rows v to rows Av."""
    if isinstance(matrix, np.ndarray):
        transposed = np.require(matrix, requirements="A").T  # Or NumPy would align it at every product.
        return lambda rows: rows @ transposed
    return lambda rows: np.array((matrix @ rows.T).T, dtype=np.float64, order="C")


def direction(name: str, vector: object, n: int) -> Floats:
    """The vector, scaled to length 1."""
    values = finite(name, vector)
    if values.size != n or values.squeeze().ndim != 1:
        raise InvalidParameter(f"{name} must have {n} entries, but its shape is {values.shape}")
    if not values.any():
        raise InvalidParameter(f"{name} is zero, so it has no direction")
    values = values.ravel() / abs(values).max()
    return np.asarray(values / np.linalg.norm(values))
