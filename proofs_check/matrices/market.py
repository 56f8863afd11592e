"""Matrix Market files.

SciPy's reader gives floats only, and adds up repeated entries without a word, so it is not used here.
"""

import re

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from proofs_check.errors import BadInput, Position
from proofs_check.matrices.entries import Entries, check_size, precision, rationals
from proofs_check.matrices.numerals import plain, plain_values, value

_BANNER = re.compile(
    r"\s*%+\s*MatrixMarket\s+matrix\s+(coordinate|array)\s+(real|double|integer|pattern)"
    r"\s+(general|symmetric|hermitian)\b",
    re.IGNORECASE,
)
_CHUNK = 50_000


def _fields(file: str, lines: list[tuple[int, str]], width: int) -> NDArray[np.float64]:
    """The numbers on lines that must hold `width` each."""
    numbers = plain_values("\n".join(line for _, line in lines), " ")
    if numbers is not None and numbers.shape[1] == width:
        return numbers
    numbers = np.empty((len(lines), width))
    for k, (number, line) in enumerate(lines):
        row = line.split()
        if len(row) != width:
            raise BadInput(f"expected {width} numbers on this line, not {len(row)}", Position(file, number))
        for index, cell in enumerate(row):
            try:
                if "," in cell:
                    raise ValueError(f"{cell!r} has a comma; Matrix Market takes decimal points only")
                numbers[k, index] = value(cell, ".")
            except ValueError as error:
                raise BadInput(str(error), Position(file, number, line.rfind(cell) + 1)) from None
    return numbers


def _places(
    file: str,
    lines: list[tuple[int, str]],
    indices: NDArray[np.float64],
    shape: tuple[int, int],
    mirrored: bool,
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Rows and columns from 0, each inside the matrix and given once."""
    outside = ((indices < 1) | (indices > shape) | (indices != indices.round())).any(axis=1)
    if outside.any():
        cause = f"this entry is outside the {shape[0]}×{shape[1]} matrix; indices are whole and start at 1"
        raise BadInput(cause, Position(file, lines[outside.argmax()][0]))
    i, j = (indices.astype(np.intp) - 1).T
    keys = np.maximum(i, j) * shape[1] + np.minimum(i, j) if mirrored else i * shape[1] + j
    order = np.argsort(keys, kind="stable")
    repeats = np.flatnonzero(np.diff(keys[order]) == 0)
    if repeats.size:
        first, second = (lines[k][0] for k in order[repeats[0] : repeats[0] + 2])
        advice = "a symmetric file lists one triangle" if mirrored else "give each entry once"
        raise BadInput(f"line {first} already gives this entry; {advice}", Position(file, second))
    return i, j


def read_market(file: str, text: str, *, exact: bool) -> Entries:
    banner = _BANNER.match(text)
    if not banner:
        expected = "%%MatrixMarket matrix coordinate|array real|integer|pattern general|symmetric"
        raise BadInput(f"only real matrices are read; the first line must be {expected}", Position(file))
    layout, kind, symmetry = map(str.lower, banner.groups())
    sparse, mirrored, pattern = layout == "coordinate", symmetry != "general", kind == "pattern"
    lines = [pair for pair in enumerate(text.split("\n"), 1) if pair[1].lstrip()[:1] not in ("", "%")]
    where = Position(file, lines[0][0] if lines else 1)
    sizes = lines.pop(0)[1].split() if lines else []
    if len(sizes) != 2 + sparse or not all(re.fullmatch(r"[0-9]{1,18}", size) for size in sizes):
        raise BadInput("expected the numbers of rows and columns" + " and entries" * sparse, where)
    rows, columns = shape = int(sizes[0]), int(sizes[1])
    count = int(sizes[2]) if sparse else rows * (rows + 1) // 2 if mirrored else rows * columns
    check_size(shape, where, stored=count if sparse else None, exact=exact)
    if (mirrored and rows != columns) or (pattern and not sparse):
        raise BadInput(f"a {rows}×{columns} {layout} cannot be {kind} {symmetry}", where)
    if len(lines) != count:
        raise BadInput(f"this line promises {count:,} entries, but {len(lines):,} follow", where)

    width = 2 * sparse + (not pattern)
    chunks = [_fields(file, lines[k : k + _CHUNK], width) for k in range(0, count, _CHUNK)]
    fields = np.concatenate([np.empty((0, width)), *chunks])
    data = np.ones(count) if pattern else fields[:, -1]
    if sparse:
        i, j = _places(file, lines, fields[:, :2], shape, mirrored)
    else:  # Column by column.
        j, i = np.triu_indices(rows) if mirrored else np.divmod(np.arange(count), rows)
    source = np.arange(count)
    if mirrored:
        off = np.flatnonzero(i != j)
        i, j, source = np.append(i, j[off]), np.append(j, i[off]), np.append(source, off)
    values = csr_array((data[source], (i, j)), shape=shape)

    def numeral(k: int) -> str:
        return "1" if pattern else plain(lines[k][1].split()[-1], ".") or ""

    digits, rounding = precision(map(numeral, range(0, count, count // 10_000 + 1)), abs(data).max(initial=0))
    matrix = rationals(shape, zip(i, j, map(numeral, source.tolist()), strict=True)) if exact else None
    return Entries(values if sparse else values.toarray(), matrix, digits, float(rounding))
