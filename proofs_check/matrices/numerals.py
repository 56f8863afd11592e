"""Numbers as people write them: decimal commas, grouped thousands, fractions, typographic signs."""

import math
import re
from fractions import Fraction

_PLAIN_FORMS = str.maketrans("−–\u00a0\u202f\u2009’⁄dD", "--   '/ee")
_NOT_FINITE = re.compile(r"[+-]?(nan|inf|infinity|∞)|na|n/a|null|#[a-z/0]+[!?]?", re.IGNORECASE)
_FRACTION = re.compile(r"[+-]?[0-9]+ ?/ ?[0-9]+")
_LONGEST = 4000


def _pattern(mark: str, group: str) -> re.Pattern[str]:
    whole = rf"[1-9]\d{{0,2}}(?P<group>[{group} '])\d{{3}}(?:(?P=group)\d{{3}})*|\d+"
    tail = r"\d*" if mark == "." else r"\d+"
    return re.compile(
        rf"[+-]?(?:(?:{whole})(?:[{mark}]{tail})?|[{mark}]\d+)(?:[eE][+-]?\d{{1,4}})?", re.ASCII
    )


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}


def plain(cell: str, mark: str) -> str | None:
    """The cell as Python writes numbers, if it is one when `mark` is the decimal mark.

    >>> plain("−1.234,5", ","), plain("1,5", "."), plain("2 / 3", ".")
    ('-1234.5', None, '2/3')
    """
    text = cell.translate(_PLAIN_FORMS).strip()
    if len(text) > _LONGEST:
        return None
    if _FRACTION.fullmatch(text):
        return text.replace(" ", "")
    match = _PATTERNS[mark].fullmatch(text)
    if not match:
        return None
    return (text.replace(match["group"], "") if match["group"] else text).replace(",", ".")


def is_number(cell: str) -> bool:
    """Whether the cell is data and no label. NaN and its like are data, to be refused later."""
    return bool(plain(cell, ".") or plain(cell, ",") or _NOT_FINITE.fullmatch(cell))


def value(cell: str, mark: str) -> float:
    """The nearest float. A ValueError says why there is none."""
    numeral, shown = plain(cell, mark), repr(cell if len(cell) <= 40 else cell[:40] + "…")
    if not cell:
        raise ValueError("this cell is empty; write 0 if it is zero")
    if _NOT_FINITE.fullmatch(cell):
        raise ValueError(f"{shown} is not a finite number")
    if numeral is None and is_number(cell):
        raise ValueError(f"{shown} does not use the decimal mark {mark!r} of the other entries; use one mark")
    if numeral is None:
        raise ValueError(f"{shown} is not a number; write it like 0.25, 2.5e-1 or 1/4")
    if (group := "," if mark == "." else ".") in cell and (decimal := plain(cell, group)):
        raise ValueError(f"{shown} may mean {numeral} or {decimal}; write it without a thousands separator")
    try:
        number = float(Fraction(numeral) if "/" in numeral else numeral)
    except ZeroDivisionError:
        raise ValueError(f"{shown} divides by zero") from None
    except OverflowError:
        number = math.inf
    if math.isinf(number) or (number == 0 and Fraction(numeral) != 0):
        raise ValueError(f"{shown} is outside the range of floats, 1e-308 to 1e308; rescale the entries")
    return number
