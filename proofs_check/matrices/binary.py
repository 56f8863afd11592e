"""NumPy's .npy and .npz, and SciPy's sparse .npz. Nothing is ever unpickled."""

import zlib
from pathlib import Path
from typing import IO, Any
from zipfile import BadZipFile, ZipFile

import numpy as np
from numpy.lib import format as npy

from proofs_check.errors import BadInput, Position
from proofs_check.matrices.entries import Entries, check_size, rationals

_DAMAGE = (ValueError, EOFError, KeyError, TypeError, SyntaxError, BadZipFile, zlib.error, RuntimeError)


def _header(file: IO[bytes]) -> tuple[tuple[int, ...], np.dtype[Any]]:
    reader = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    shape, _, dtype = reader(file)
    return shape, dtype


def _array(file: IO[bytes], where: Position, exact: bool) -> Any:
    shape, dtype = _header(file)
    _check_real(dtype, where)
    if len(shape) not in (1, 2):
        raise BadInput(f"the array has {len(shape)} dimensions; save a matrix or a vector", where)
    check_size(shape, where, exact=exact)
    file.seek(0)
    array = npy.read_array(file, allow_pickle=False)
    return array.reshape(len(array), -1)


def _check_real(dtype: np.dtype[Any], where: Position) -> None:
    if dtype.kind not in "biuf":
        held = "Python objects, which are never unpickled" if dtype.hasobject else f"{dtype} values"
        raise BadInput(f"the array holds {held}; save real numbers", where)


def _sparse(path: Path, shapes: dict[str, tuple[int, ...]], where: Position, exact: bool) -> Any:
    from scipy.sparse import csr_array, load_npz

    stored = max(int(np.prod(shape, dtype=object)) for shape in shapes.values())
    check_size((1, 1), where, stored=stored)
    matrix: Any = load_npz(path)
    _check_real(matrix.dtype, where)
    check_size(matrix.shape, where, stored=stored, exact=exact)
    if hasattr(matrix, "check_format"):  # SciPy's kernels trust the indices.
        matrix.check_format(full_check=True)
    matrix = csr_array(matrix.reshape(matrix.shape[0], -1))
    matrix.sum_duplicates()
    return matrix


def _from_archive(path: Path, name: str | None, where: Position, vector: bool, exact: bool) -> Any:
    with ZipFile(path) as archive:
        shapes = {}
        for member in archive.namelist():
            with archive.open(member) as file:
                shapes[member.removesuffix(".npy")] = _header(file)[0]
        if {"format", "shape", "data"} <= shapes.keys():
            return _sparse(path, shapes, where, exact)
        suited = [key for key, shape in shapes.items() if sum(side > 1 for side in shape) == 2 - vector]
        names = [name] if name else list(shapes) if len(shapes) == 1 else suited
        if len(names) != 1 or names[0] not in shapes:
            held = ", ".join(f"{key} {shape}" for key, shape in shapes.items()) or "nothing"
            raise BadInput(f"the archive holds {held}; name one array, as in {path.name}:NAME", where)
        with archive.open(names[0] + ".npy") as file:
            return _array(file, where, exact)


def read_binary(path: Path, name: str | None, *, vector: bool, exact: bool) -> Entries:
    """`name` picks an array of an archive; it is needed only if several have the right shape."""
    where = Position(str(path))
    try:
        if path.suffix.lower() == ".npz":
            array = _from_archive(path, name, where, vector, exact)
        else:
            with path.open("rb") as file:
                array = _array(file, where, exact)
    except BadInput:
        raise
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror or error}") from error
    except _DAMAGE as error:
        raise BadInput(f"this is not a whole {path.suffix} file ({error}); save it again", where) from error
    return _entries(array, where, exact)


def _entries(array: Any, where: Position, exact: bool) -> Entries:
    if array.dtype.kind == "b":
        array = array.astype(np.int8)
    with np.errstate(over="ignore"):
        values = array.astype(np.float64, copy=False)
    stored = values if isinstance(values, np.ndarray) else values.data
    if not np.isfinite(stored).all():
        i, j = next((i, j) for i, j in zip(*values.nonzero(), strict=True) if not np.isfinite(values[i, j]))
        raise BadInput(
            f"the entry in row {i + 1}, column {j + 1} is {values[i, j]}, not a finite number", where
        )
    matrix = None
    if exact:
        dense = array if isinstance(array, np.ndarray) else array.toarray()
        matrix = rationals(dense.shape, ((i, j, str(dense[i, j])) for i, j in np.argwhere(dense)))
    if array.dtype.kind != "f":
        return Entries(values, matrix)
    kind = np.finfo(array.dtype if array.dtype.itemsize < 8 else np.float64)
    notes = ("each float is read as the shortest decimal that rounds to it",) if exact else ()
    rounding = float(kind.eps) / 2 * float(abs(stored).max(initial=0))
    return Entries(values, matrix, kind.precision + 1, rounding, notes)
