"""Projection AMP, from the slides of "OpAMP", with projections that do not commute.

    x_t = Π_t (Z f_t − Σ_{s<t} b_ts f_s) + (I − Π_t) x_{t−1},    f_t = tanh(x_{t−1})

Π_t projects each pair (x_i, x_{i+n/2}) on a line that turns from step to step.
"""

import numpy as np

from simulate.general import Projection, empirical_covariance
from simulate.noise import LazyGOE

lines = [(np.cos(angle), np.sin(angle)) for angle in np.radians([0, 30, 75, 45, 120])]
form = Projection([np.outer(line, line) for line in lines], lambda t, x: np.tanh(x))
predicted = form.state_evolution()

# This GOE matrix is drawn only where it is used, so n can be large.
Z = LazyGOE(100_000, np.random.default_rng(0), products=10)
x = form.run(Z, predicted.debiasing)
error = predicted.error(empirical_covariance(x))
undebiased = predicted.error(empirical_covariance(form.run(Z, 0 * predicted.debiasing)))

print("b_4s:", predicted.debiasing[4, :4].round(4))
print("variance of x_t, predicted:", predicted.variances.round(3))
print("variance of x_t, one run:  ", (x**2).mean(axis=(1, 2)).round(3))
print(f"relative error of the joint covariance: {error:.3f}; without debiasing: {undebiased:.3f}")
