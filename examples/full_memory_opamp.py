"""Full-memory OpAMP, from the slides of "OpAMP", with matrix debiasing and a denoiser of our own.

    x_t = Σ_k L_tk Z R_tk f_t − Σ_{s<t} B_ts f_s,    f_t = tanh(x_{t−1} + x_{t−2}/2)

Each operator is a 2×2 matrix that mixes the two halves of a vector.
"""

import numpy as np

from simulate.general import FullMemory, empirical_covariance
from simulate.noise import wigner


def rotation(angle):
    return np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])


def denoiser(t, history):
    return np.tanh(history[-1] + (history[-2] / 2 if t > 1 else 0))


left = [[[[1, 0.5], [0, 0.5]], rotation(0.6 * (t + 1)) @ np.diag([0.6, 0.2])] for t in range(5)]
right = [[rotation(0.3 * t), [[0.5, 0], [0.5, -0.5]]] for t in range(5)]
form = FullMemory(left, right, denoiser)
predicted = form.state_evolution()

Z = wigner("goe", 3000, np.random.default_rng(0))
x = form.run(Z, predicted.debiasing)
error = predicted.error(empirical_covariance(x))
undebiased = predicted.error(empirical_covariance(form.run(Z, 0 * predicted.debiasing)))
lifted = abs(form.run_lifted(Z, predicted.lifted) - x).max()

print("variance of x_t, predicted:", predicted.variances.round(3))
print("variance of x_t, one run:  ", (x**2).mean(axis=(1, 2)).round(3))
print(f"relative error of the joint covariance: {error:.3f}; without debiasing: {undebiased:.3f}")
print(f"the lifted recursion differs by {lifted:.0e}")
