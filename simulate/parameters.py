"""Checks that refuse an impossible parameter by its name."""

import math
from collections.abc import Collection
from numbers import Real

from moments.errors import InvalidParameter, TooLarge

MEMORY_LIMIT = 4e9


def real(name: str, value: object, low: float, high: float = math.inf, *, above: bool = False) -> float:
    """A finite number from `low` to `high`; with `above`, `low` itself is refused."""
    number = float(value) if isinstance(value, Real) and not isinstance(value, bool) else math.nan
    if not (math.isfinite(number) and low <= number <= high) or (above and number == low):
        span = f" above {low:g}" if above else f" of at least {low:g}" * (low > -math.inf)
        span += "" if high == math.inf else f" and at most {high:g}"
        raise InvalidParameter(f"{name} must be a finite number{span}, not {value!r}")
    return number


def choice(name: str, value: object, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise InvalidParameter(f"{name} must be one of {', '.join(choices)}, not {value!r}")
    return value


def fits(what: str, size: float, advice: str) -> None:
    """Refuse, before any of it is allocated, work that needs `size` bytes."""
    if size > MEMORY_LIMIT:
        need = f"about {size / 10**9:,.1f} GB" if size < 10**18 else "over a billion GB"
        raise TooLarge(f"{what} would need {need}, and the limit is {MEMORY_LIMIT / 1e9:g} GB; {advice}")
