"""The iterations of "The Power Method with Row Erasures" and of "OpAMP", a step function each.

A step takes the state, the product A·estimate and the mask δ of updated rows, and returns the next x.
"""

import math

import numpy as np

from moments.arrays import Floats, direction, real_array
from moments.errors import InvalidParameter
from moments.parameters import choice, fits, real
from simulate.driver import Mask, Method, State, Step, iterate
from simulate.operators import Matrix, multiplier, square

OJA_READINGS = ("zero-filled", "rescaled", "oracle")


def power(state: State, product: Floats, updated: Mask) -> Floats:
    """The erasure-free power method (2). It does not look at the mask."""
    return product


def ignore(state: State, product: Floats, updated: Mask) -> Floats:
    """Zero in the erased rows."""
    product *= updated
    return product


def reuse(state: State, product: Floats, updated: Mask) -> Floats:
    """The old x in the erased rows: the paper's reuse-norm update (4), and the slides' one-step memory."""
    return np.where(updated, product, state.x)


def oracle(top: float) -> Step:
    """Update (6): λ₁ times the estimate in the erased rows."""
    top = real("top", top, 0, above=True)
    return lambda state, product, updated: np.where(
        updated, product, state.estimate if top == 1 else top * state.estimate
    )


def oja(reading: str, *, top: float, gap: float, gamma: float) -> Step:
    """x = v + η_t Â v, with η_t = ln n / (gap·(1 + t)) for t from 1, and gap = λ₁ − λ₂.

    The paper leaves Â open: A with its erased rows zero-filled; that, rescaled by the updated
    fraction `gamma`; or the oracle's matrix.
    """
    sample = oracle(top) if choice("reading", reading, OJA_READINGS) == "oracle" else ignore
    gain = 1 / real("gap", gap, 0, above=True)
    if reading == "rescaled":
        gain /= real("gamma", gamma, 0, 1) or 1  # With no row updated there is nothing to rescale.

    def step(state: State, product: Floats, updated: Mask) -> Floats:
        x = sample(state, product, updated)
        x *= gain * math.log(x.shape[1]) / (2 + state.t)
        x += state.estimate
        return x

    return step


def amp(state: State, product: Floats, updated: Mask) -> Floats:
    """Subtract the mean slope times the estimate one step older. It does not look at the mask."""
    return np.asarray(product - state.slope.mean(axis=1, keepdims=True) * state.previous)


def naive_amp(state: State, product: Floats, updated: Mask) -> Floats:
    """AMP's correction, unchanged, in the updated rows."""
    return reuse(state, amp(state, product, updated), updated)


def opamp(state: State, product: Floats, updated: Mask) -> Floats:
    """OpAMP for any masks and denoiser: subtract Σ_s b_ts·(estimate s).

    b_ts is the slope summed over the rows last updated at step s, over n. An estimate is kept only
    while some row still dates from it. Slot 0 stands for "never updated", and holds zero.
    """
    trials, n = product.shape
    if state.t == 0:
        state.memory.update(slots=np.zeros((trials, n), np.intp), kept=np.zeros((trials, 2, n)), used=1)
    slots, kept, used = state.memory["slots"], state.memory["kept"], state.memory["used"]
    slopes = np.broadcast_to(state.slope, slots.shape)
    b = np.array([np.bincount(*pair, used) for pair in zip(slots, slopes, strict=True)]) / n
    product -= (b[:, None] @ kept[:, :used])[:, 0]

    slots *= ~updated
    slot = 1 + int(np.bincount(slots.ravel(), minlength=used + 1)[1:].argmin())
    if slot == kept.shape[1]:
        fits("OpAMP's memory of estimates", 3 * kept.nbytes, "lower n or steps, or update more rows")
        kept = np.concatenate([kept, np.zeros_like(kept)], axis=1)
    slots += slot * updated
    kept[:, slot] = state.estimate
    state.memory.update(kept=kept, used=max(used, slot + 1))
    return reuse(state, product, updated)


def rolling_opamp(state: State, product: Floats, updated: Mask) -> Floats:
    """OpAMP on the sphere in O(n) a step, for masks that forget each old row with the same chance."""
    if state.t == 0:
        state.memory["h"] = np.zeros_like(product)
    h = state.memory["h"]
    product -= state.slope * h
    h += updated.mean(axis=1, keepdims=True) * (state.estimate - h)
    return reuse(state, product, updated)


def shifted(step: Step, scale: float, shift: float = 0.0) -> Step:
    """The same step on scale·(A − shift·I). OpAMP converges only if scale·(λ₁ − shift) is at least 2."""
    scale, shift = real("scale", scale, 0, above=True), real("shift", shift, -math.inf)

    def on_shifted(state: State, product: Floats, updated: Mask) -> Floats:
        if shift:
            product -= shift * state.estimate
        product *= scale
        return step(state, product, updated)

    return on_shifted


class Breakdown(ArithmeticError):
    """The iterate became zero, or left the range of floats."""


def run(matrix: Matrix, method: Step | Method, start: object, updated: object) -> Floats:
    """One trial's estimates for t = 0..T, given T masks that are true on the updated rows.

    >>> run([[2, 0], [0, 1]], oracle(top=2), [3, 8], [[False, True]])[1].round(9).tolist()
    [0.6, 0.8]
    """
    matrix, masks = square(matrix), real_array("updated", updated)
    n = matrix.shape[0]
    if masks.ndim != 2 or masks.shape[1] != n or not np.isin(masks, (0, 1)).all():
        raise InvalidParameter(f"updated must hold a row of {n} zeros and ones for each step")
    if not isinstance(method, Method) and not callable(method):
        raise InvalidParameter(f"method must be a step function, such as `reuse`, not {method!r}")
    methods = [method if isinstance(method, Method) else Method(method)]
    first, estimates = direction("start", start, n)[None], []
    for (state,) in iterate(multiplier(matrix), methods, first, masks[:, None] == 1, len(masks)):
        if state.failures:
            raise Breakdown("{1} at step {0}".format(*state.failures[0]))
        estimates.append(state.estimate[0])
    return np.array(estimates)
