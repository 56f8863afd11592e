"""Many numbers at once, by SciPy's Matrix Market reader.

That reader is several times faster than any other at hand, but it stops silently at a stray character,
and so takes 1,5 and 1.5D-3 for 1 and 1.5. It is given only lines that `odd_lines` has passed.
"""

import re
from io import BytesIO
from typing import Any

# Digits are written as 0. No number of this form leaves the range of floats.
NUMBER = r"-?(?:0{1,99}(?:\.0{0,99})?|\.0{1,99})(?:[eE][+-]?00?)?"

_ZEROS = bytes.maketrans(b"123456789", b"0" * 9)


def odd_lines(text: str, form: str = NUMBER) -> list[int]:
    r"""The lines, from 0, that are not of this form. Lines differ mostly in digits, so few are matched.

    >>> odd_lines("1.5\n1,5\n-2e-3\n1e999")
    [1, 3]
    """
    shapes, pattern = text.encode().translate(_ZEROS).split(b"\n"), re.compile(form.encode())
    odd = {shape for shape in set(shapes) if not pattern.fullmatch(shape)}
    return [k for k, shape in enumerate(shapes) if shape in odd] if odd else []


def read_lines(kind: str, sizes: tuple[int, ...], texts: list[str]) -> Any:
    """The array or sparse matrix of a file with these sizes and lines. `kind` ends its first line."""
    from scipy.io import mmread

    head = [f"%%MatrixMarket matrix {kind}", " ".join(map(str, sizes))]
    file = BytesIO()
    file.writelines(f"{text}\n".encode() for text in head + texts)  # SciPy can crash without the last break.
    file.seek(0)
    return mmread(file, spmatrix=False)
