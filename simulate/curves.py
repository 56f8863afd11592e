"""A metric over trials and steps, with its failed trials kept apart."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from moments.arrays import Floats
from simulate.driver import State


@dataclass(frozen=True, eq=False)
class Curves:
    """`values[trial, t]`, which is NaN from the step at which `failures` says that the trial failed."""

    values: Floats
    failures: dict[int, tuple[int, str]]

    @classmethod
    def of(cls, values: Floats, state: State) -> "Curves":
        for row, (step, _) in state.failures.items():
            values[row, step:] = np.nan
        return cls(values, state.failures)

    @classmethod
    def join(cls, parts: Sequence["Curves"]) -> "Curves":
        failures, first = dict[int, tuple[int, str]](), 0
        for part in parts:
            failures |= {first + row: failure for row, failure in part.failures.items()}
            first += len(part.values)
        # One memory order, since the order of a sum, and so its rounding, follows it.
        return cls(np.ascontiguousarray(np.concatenate([part.values for part in parts])), failures)

    @property
    def alive(self) -> np.typing.NDArray[np.intp]:
        return np.asarray(np.count_nonzero(~np.isnan(self.values), axis=0))

    @property
    def mean(self) -> Floats:
        """Over the trials still alive; NaN if there is none."""
        with np.errstate(invalid="ignore"):
            return np.asarray(np.nansum(self.values, axis=0) / self.alive)

    @property
    def standard_error(self) -> Floats:
        """NaN with fewer than two trials alive."""
        alive = self.alive
        with np.errstate(invalid="ignore"):
            return np.asarray(
                np.sqrt(np.nansum((self.values - self.mean) ** 2, axis=0) / (alive * (alive - 1)))
            )

    @property
    def median(self) -> Floats:
        ordered, alive = np.sort(self.values, axis=0), self.alive
        return np.asarray(
            np.take_along_axis(ordered, np.array([(alive - 1) // 2, alive // 2]), 0).mean(axis=0)
        )

    def first_step(self, reached: np.typing.NDArray[np.bool_]) -> Floats:
        """Each trial's first step at which `reached` holds; infinite if there is none."""
        return np.where(reached.any(axis=1), reached.argmax(axis=1), np.inf)
