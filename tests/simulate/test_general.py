"""The general forms, on two examples with reference values."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.sparse.linalg import aslinearoperator

from moments.errors import InvalidParameter
from simulate.general import FullMemory, Projection, empirical_covariance
from simulate.methods import Breakdown
from simulate.noise import LazyGOE, wigner


def rotation(a):
    return np.array([[np.cos(a), -np.sin(a)], [np.sin(a), np.cos(a)]])


LEFT = np.array([[[[1, 0.5], [0, 0.5]], rotation(0.6 * (t + 1)) * [0.6, 0.2]] for t in range(5)])
RIGHT = np.array([[rotation(0.3 * t), [[0.5, 0], [0.5, -0.5]]] for t in range(5)])
PROJECTIONS = np.array(
    [np.outer(u, u) for u in (rotation(a)[:, 0] for a in np.radians([0, 30, 75, 45, 120]))]
)


def same(x):
    return x


def example(name, phi):
    if name == "B":
        return Projection(PROJECTIONS, lambda t, x: phi(x))
    return FullMemory(LEFT, RIGHT, lambda t, x: phi(x[-1] + (0.5 * x[-2] if t > 1 else 0)))


def error(form, debiasing, covariance, n=2000, trials=28):
    rng = np.random.default_rng(1)
    runs = [empirical_covariance(form.run(LazyGOE(n, rng, 10), debiasing)) for _ in range(trials)]
    return np.linalg.norm(np.mean(runs, axis=0) - covariance) / np.linalg.norm(covariance)


@pytest.mark.parametrize(
    ("name", "phi", "variances", "tolerance"),
    [
        ("A", same, [0.905318, 0.812560, 0.731841, 0.793023, 0.880852], 1e-6),
        ("B", same, [0.5, 0.375, 0.375, 0.347937, 0.361225], 1e-6),
        ("A", np.tanh, [0.905, 0.290, 0.184, 0.146, 0.115], 1e-3),
        ("B", np.tanh, [0.500, 0.224, 0.192, 0.160, 0.137], 1e-3),
    ],
)
def test_evolution_and_simulation(name, phi, variances, tolerance):
    form = example(name, phi)
    found = form.state_evolution()
    B = found.debiasing
    assert found.variances == pytest.approx(variances, abs=tolerance)
    assert error(form, B, found.covariance) < 0.05
    wrong = [0 * B]
    if name == "A":
        wrong += [B.swapaxes(2, 3), np.einsum("tsaa,bc->tsbc", B, np.eye(2) / 2)]
    else:
        wrong.append(np.roll(B, -1, axis=1))
    assert min(error(form, twin, found.covariance) for twin in wrong) > 0.05


def test_reference_matrices():
    a, b = example("A", same).state_evolution(), example("B", same).state_evolution()
    assert a.debiasing[1, 0].ravel() == pytest.approx([1.032061, 0.291489, 0.219118, 0.349180], abs=1e-6)
    assert a.covariance[4, 4].ravel() == pytest.approx([1.462369, 0.325135, 0.325135, 0.299336], abs=1e-6)
    assert b.debiasing[4, :4] == pytest.approx([0.108253, 0.079247, 0.125, 0.5], abs=1e-6)
    # This entry tells the order of the projections' product.
    assert b.covariance[3, 4].ravel() == pytest.approx([0.275963, 0.162602, 0.119946, 0.180779], abs=1e-6)


@pytest.mark.parametrize("wrap", [same, csr_array, aslinearoperator])
def test_the_lifted_recursion_is_an_identity(wrap):
    form, Z = example("A", np.tanh), wigner("goe", 6, np.random.default_rng(0))
    found = form.state_evolution(samples=256)
    direct = form.run(Z, found.debiasing)
    assert abs(form.run_lifted(wrap(Z), found.lifted) - direct).max() < 1e-13
    assert abs(form.run_lifted(wrap(Z), found.lifted.swapaxes(1, 3)) - direct).max() > 1e-3


def test_a_denoiser_that_mixes_rows():
    """Its Jacobian is no multiple of I, so the order of every product matters."""
    mix = np.array([[0.3, 1.0], [-0.8, 0.2]])
    for form in (
        Projection(PROJECTIONS, lambda t, x: np.sin(mix @ x)),
        example("A", lambda x: np.tanh(mix @ x)),
    ):
        found = form.state_evolution()
        assert error(form, found.debiasing, found.covariance, n=8000) < 0.02


def test_operators_without_structure():
    n, rng = 120, np.random.default_rng(0)
    halves = [np.linalg.qr(rng.standard_normal((n, n // 2)))[0] for _ in range(3)]
    form = Projection([Q @ Q.T for Q in halves], lambda t, x: np.tanh(x + np.roll(x, 1, axis=0) / 2))
    found = form.state_evolution()

    def simulated(b):
        return np.mean([(form.run(LazyGOE(n, rng, 3), b) ** 2).mean(axis=(1, 2)) for _ in range(200)], axis=0)

    assert simulated(found.debiasing) == pytest.approx(found.variances, rel=0.05)
    assert simulated(0 * found.debiasing) != pytest.approx(found.variances, rel=0.05)


@pytest.mark.parametrize(
    ("work", "message"),
    [
        (lambda: Projection([[[1, 1], [0, 0]]], same), "orthogonal projection"),
        (lambda: Projection([], same), "projections must have the shape"),
        (lambda: Projection(PROJECTIONS, None), "denoiser must be a function"),
        (lambda: FullMemory(LEFT, RIGHT[:2], same), "right must have the shape"),
        (lambda: FullMemory(LEFT * np.nan, RIGHT, same), "left must be"),
        (lambda: example("B", lambda x: x - x.mean()).state_evolution(), "each column alone"),
        (lambda: example("B", lambda x: x[0]).state_evolution(), "denoiser must return"),
        (lambda: example("B", same).run(np.eye(5), np.zeros((5, 5))), "must divide"),
    ],
)
def test_refusals(work, message):
    with pytest.raises(InvalidParameter, match=message):
        work()


def test_divergence_is_named():
    with pytest.raises(Breakdown, match="diverged at step"):
        example("B", lambda x: 1e100 * x).run(np.eye(4), np.zeros((5, 5)))


@pytest.mark.parametrize("name", ["full_memory_opamp", "projection_amp", "opamp_own_denoiser"])
def test_the_examples(name):
    found = runpy.run_path(str(Path(__file__).parents[2] / "examples" / f"{name}.py"))
    assert found["error"] < 0.1 and found["undebiased"] > 4 * found["error"]
