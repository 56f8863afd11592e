"""OpAMP on the spiked model, with a denoiser and a schedule of our own, beside its state evolution."""

import numpy as np

from simulate.denoisers import Separable
from simulate.schedules import Explicit
from simulate.spiked import Model, Variant, spiked_trials, state_evolution

model = Model(n=21_000, snr=1.6, overlap=0.3)
# Three blocks of rows; the first is updated twice as often as each of the others.
schedule = Explicit([[1, 1, 0], [1, 0, 1]])
variant = Variant("opamp", schedule, Separable(lambda x: np.clip(x, -1, 1)), steps=10)

predicted = state_evolution(model, variant)
(curves,) = spiked_trials(model, [variant], trials=10)
error = abs(curves.mean - predicted).max()
(memory,) = spiked_trials(model, [Variant("memory", schedule, variant.denoiser, steps=10)], trials=10)
undebiased = abs(memory.mean - predicted).max()

print("R_t, predicted:", predicted.round(3))
print("R_t, simulated:", curves.mean.round(3))
print(f"largest gap: {error:.3f}; without the correction: {undebiased:.3f}")
