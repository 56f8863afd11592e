"""One number for each trial, read off its curve. NaN means that the trial does not tell."""

import numpy as np

from moments.arrays import Floats
from simulate.curves import Curves

CORRELATION = 0.9
_FLOOR = 1e-18  # Well above the rounding of sin², which is near 1e-31.


def _late(curves: Curves) -> tuple[Floats, Floats, Floats]:
    """The last 3/8 of the steps before each trial nears rounding: their ends, and log(error ratio)."""
    usable = np.logical_and.accumulate(curves.values > _FLOOR, axis=1).sum(axis=1)
    last = np.maximum(usable - 1, 0)
    first, rows = last * 5 // 8, np.arange(len(last))
    with np.errstate(all="ignore"):
        fall = np.log(curves.values[rows, last] / curves.values[rows, first])
    fall[first < 1] = np.nan
    fall[list(curves.failures)] = np.nan
    return first.astype(float), last.astype(float), fall


def late_rate(curves: Curves) -> Floats:
    """The factor by which sin² falls in a late step."""
    first, last, fall = _late(curves)
    with np.errstate(all="ignore"):
        return np.asarray(np.exp(fall / (last - first)))


def late_exponent(curves: Curves) -> Floats:
    """The p of a late error that goes as tᵖ."""
    first, last, fall = _late(curves)
    with np.errstate(all="ignore"):
        return np.asarray(fall / np.log(last / first))


def cost_range(
    curves: Curves, reached: np.typing.NDArray[np.bool_], products: Floats
) -> tuple[Floats, Floats]:
    """Bounds on the products spent until `reached` first holds. They differ only if it never does."""
    step = curves.first_step(reached)
    low = products[np.minimum(step, len(products) - 1).astype(int)]
    return low, np.where(np.isfinite(step), low, np.inf)


def cost_of_correlation(curves: Curves, per_step: float) -> tuple[Floats, Floats]:
    return cost_range(
        curves, curves.values <= 1 - CORRELATION, per_step * np.arange(curves.values.shape[1], dtype=float)
    )


def typical(values: Floats) -> float:
    """The median over the trials that tell, if most do."""
    told = values[~np.isnan(values)]
    return float(np.median(told)) if 2 * len(told) > len(values) else np.nan
