"""The one loop that runs every method, on many trials at once.

Trials are the rows of an array, so a step of all methods and trials is one matrix product.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from moments.arrays import Floats

Mask = NDArray[np.bool_]
Multiply = Callable[[Floats], Floats]


@dataclass
class State:
    """Where one method stands after `t` steps, with a row for each trial."""

    estimate: Floats  # What the next step multiplies.
    x: Floats  # The last iterate, before the denoiser.
    previous: Floats  # The estimate one step earlier.
    slope: Floats  # The denoiser's derivative at x: one column if all coordinates share it.
    t: int = 0
    memory: dict[str, Any] = field(default_factory=dict)  # Whatever else a method carries.
    failures: dict[int, tuple[int, str]] = field(default_factory=dict)  # Row: its step and cause.


# (state, A·estimate, True on the rows that were updated) -> the next x. It may overwrite the product.
Step = Callable[[State, Floats, Mask], Floats]
# (state with the new x, the updated rows) -> the next estimate, and the slope.
Denoiser = Callable[[State, Mask], tuple[Floats, Floats]]


def sphere(state: State, updated: Mask) -> tuple[Floats, Floats]:
    """Scale to length 1. The slope is 1/‖x‖."""
    x = state.x
    length = np.sqrt(np.vecdot(x, x))
    for row in np.flatnonzero(~((length > 1e-140) & (length < 1e140))):  # The squares left the range.
        length[row] = np.hypot.reduce(x[row])
    slope = 1 / length[:, None]
    return x * slope, slope


def unscaled(state: State, updated: Mask) -> tuple[Floats, Floats]:
    """Leave x as it is, for a linear iteration."""
    return state.x, state.slope


@dataclass(frozen=True)
class Method:
    step: Step
    denoise: Denoiser = sphere
    kappa: float = 1.0  # Before the first step, x is κ times the start.
    watched: bool = True  # Whether to look for zero and diverged trials.


def _retire(state: State) -> None:
    """Record trials that have just lost their direction, and keep all failed rows at zero."""
    size = np.vecdot(state.estimate, state.estimate)
    for row in map(int, np.flatnonzero(~np.isfinite(size) | (size == 0))):
        state.failures.setdefault(row, (state.t, "diverged" if state.x[row].any() else "zero iterate"))
    if state.failures:
        failed = list(state.failures)
        state.estimate[failed] = state.x[failed] = state.slope[failed] = 0


def iterate(
    multiply: Multiply, methods: Sequence[Method], start: Floats, updates: Iterable[Mask], steps: int
) -> Iterator[list[State]]:
    """Yield the methods' states at t = 0..steps. All share the start and the masks.

    `multiply` maps rows v to rows Av, in a new array. A mask is taken after its product, so it may tell
    which rows of that product arrived. The states are live: copy what you keep, and what you change
    (by deflating or resampling, say) goes into the next step.

    >>> halve = Method(lambda state, product, updated: product, unscaled)
    >>> run = iterate(lambda rows: rows / 2, [halve], np.ones((1, 1)), [np.ones((1, 1), bool)] * 2, 2)
    >>> [states[0].estimate.item() for states in run]
    [1.0, 0.5, 0.25]
    """
    trials, masks = len(start), iter(updates)
    states = [
        State(start.copy(), method.kappa * start, np.zeros_like(start), np.zeros((trials, 1)))
        for method in methods
    ]
    yield states
    for _ in range(steps):
        with np.errstate(all="ignore"):  # `_retire` reports what these warnings would.
            rows = [state.estimate for state in states]
            products = multiply(rows[0] if len(rows) == 1 else np.concatenate(rows))
            updated = next(masks)
            for k, (method, state) in enumerate(zip(methods, states, strict=True)):
                state.x = method.step(state, products[k * trials : (k + 1) * trials], updated)
                state.previous = state.estimate
                state.estimate, state.slope = method.denoise(state, updated)
                state.t += 1
                if method.watched:
                    _retire(state)
        yield states
