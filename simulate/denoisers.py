"""Denoisers that act on each coordinate alone. The sphere is `simulate.driver.sphere`."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from moments.arrays import Floats, real_array
from moments.errors import InvalidParameter
from simulate.driver import Mask, State


@dataclass(frozen=True)
class Separable:
    """estimate = function(x), entry by entry. The run starts from `start_scale` times θ̂₀.

    Without a `derivative`, the slope comes from central differences.
    """

    function: Callable[[Floats], Floats]
    derivative: Callable[[Floats], Floats] | None = None
    start_scale: float = 1.0

    def __post_init__(self) -> None:
        probe = np.linspace(-2, 2, 6).reshape(2, 3)
        real_array("start_scale", self.start_scale)
        for name, given in (("function", self.function), ("derivative", self.derivative or self.function)):
            values = real_array(
                f"the denoiser's {name} on [-2, 2]", given(probe) if callable(given) else None
            )
            if values.shape != probe.shape or not np.allclose(given(probe[:1, :2]), values[:1, :2]):
                raise InvalidParameter(f"the denoiser's {name} must act on each entry of an array alone")

    def slope(self, x: Floats) -> Floats:
        if self.derivative:
            return self.derivative(x)
        h = 1e-5 * (1 + abs(x))
        return np.asarray((self.function(x + h) - self.function(x - h)) / (2 * h))

    def __call__(self, state: State, updated: Mask) -> tuple[Floats, Floats]:
        """Rows that no step has updated yet keep their start."""
        seen = state.memory["seen"] = updated | state.memory.get("seen", False)
        return np.where(seen, self.function(state.x), state.estimate), self.slope(state.x) * seen


def bayes(snr: float, overlap: float) -> Separable:
    """The posterior mean of a ±1 spike. From the start ρ₀θ̂₀ it is tanh(λx), whatever a row's age."""
    return Separable(lambda x: np.tanh(snr * x), lambda x: snr * (1 - np.tanh(snr * x) ** 2), overlap)
