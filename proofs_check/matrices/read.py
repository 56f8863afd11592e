"""Read a matrix or a start vector. Nothing is symmetrised, rescaled or filled in."""

import os
from dataclasses import replace
from pathlib import Path

from moments.parameters import whole
from proofs_check.errors import BadInput, Position
from proofs_check.files import read_text
from proofs_check.matrices.binary import read_binary
from proofs_check.matrices.delimited import read_delimited
from proofs_check.matrices.entries import MAX_CHARACTERS, Entries

_NOT_READ = {".xlsx", ".xls", ".ods", ".mat", ".pkl", ".pickle", ".pt", ".h5", ".parquet", ".gz", ".zip"}


def read_entries(source: Path | str, *, vector: bool = False, exact: bool = False) -> Entries:
    """A file's numbers as a table of any shape. `archive.npz:NAME` picks one array."""
    if not isinstance(source, str | os.PathLike):
        raise BadInput(f"expected the name of a file, not {type(source).__name__}")
    stem, named, name = str(source).rpartition(".npz:")
    path = Path(stem + ".npz" if named else source)
    suffix = path.suffix.lower()
    if suffix in (".npy", ".npz"):
        return read_binary(path, name if named else None, vector=vector, exact=exact)
    if suffix in _NOT_READ:
        raise BadInput(f"cannot read {path}: save it as .npy, .npz, Matrix Market or CSV, uncompressed")
    if os.path.isfile(path) and path.stat().st_size > MAX_CHARACTERS:
        raise BadInput(f"text is limited to {MAX_CHARACTERS:,} bytes; save it as .npy", Position(str(path)))
    text = read_text(path, MAX_CHARACTERS)
    if suffix in (".mtx", ".mm") or "matrixmarket" in text[:100].lower():
        from proofs_check.matrices.market import read_market

        return read_market(str(path), text, exact=exact)
    return read_delimited(str(path), text, vector=vector, exact=exact)


def _wrong_shape(cause: str, entries: Entries, source: Path | str) -> BadInput:
    notes = f" ({'; '.join(entries.notes[:5])})" if entries.notes else ""
    return BadInput(cause + notes, Position(str(source)))


def read_matrix(source: Path | str, *, exact: bool = False) -> Entries:
    """A square matrix of finite numbers."""
    entries = read_entries(source, exact=exact)
    rows, columns = entries.values.shape
    if rows != columns:
        advice = "; if a row or column holds labels, delete it" if abs(rows - columns) == 1 else ""
        cause = f"the matrix is not square: it has {rows} rows and {columns} columns{advice}"
        raise _wrong_shape(cause, entries, source)
    return entries


def read_vector(source: Path | str, n: int | None = None, *, exact: bool = False) -> Entries:
    """One row or one column that is not all zero, of length `n` if that is given."""
    entries = read_entries(source, vector=True, exact=exact)
    rows, columns = entries.values.shape
    if min(rows, columns) > 1:
        raise _wrong_shape(f"expected one row or one column, not {rows}×{columns} entries", entries, source)
    if n is not None and rows * columns != whole("n", n):
        cause = f"the vector has {rows * columns} entries, but the matrix has {n} rows"
        raise _wrong_shape(cause, entries, source)
    values = entries.dense().ravel()
    if not values.any():
        raise BadInput("the vector is zero, so it has no direction", Position(str(source)))
    column = entries.exact.transpose() if entries.exact is not None and columns > 1 else entries.exact
    return replace(entries, values=values, exact=column)
