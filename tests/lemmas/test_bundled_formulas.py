"""Each formula in `moments` equals the one in the bundled claims, evaluated by the kernel."""

from functools import cache

from flint import fmpq, fmpq_mat
from hypothesis import given, settings
from hypothesis import strategies as st

from moments import Problem, bounds, eta, mask_of, omegas, sharper
from moments.strategies import power_settings
from proofs_check.kernel.failures import Budget
from proofs_check.kernel.instance import Spectral
from proofs_check.kernel.judge import EXACT, Kernel
from proofs_check.kernel.run import Run
from proofs_check.language.tree import walk
from proofs_check.loading import Loader, paper_files

LOADER = Loader()
DELTA, CUT = fmpq(1, 5), fmpq(2, 3)


@cache
def written(expression, library):
    claim = LOADER.text(f"use {library}\nclaim formula\n  show {expression} = 0").claims[0]
    return claim, claim.ends.args[0]


def stated(identifier):
    """The right side of a bundled claim."""
    claim = next(c for path in paper_files() for c in LOADER.file(path).claims if c.id == identifier)
    return claim, claim.ends.args[1]


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(power_settings(), st.integers(0, 3))
def test_moments_agrees_with_the_bundled_formulas(s, t):
    frame = fmpq_mat([v.entries() for v in s.v]).transpose()
    instance = {"A": Spectral(frame, s.lam), "v0": s.v0, "delta": DELTA, "cut": CUT}
    instance |= {"n": fmpq(s.n), "m": fmpq(s.m), "t": fmpq(t), "i": fmpq(2)}

    def value(claim, node):
        return Kernel(claim).evaluator.value(node, Run(instance, EXACT, Budget(1e7)))

    def let(expression, library="theorem"):
        return value(*written(expression, library))

    facts, mask, scale = Problem(s.A, s.v0).view().facts, mask_of(s.law, s.n), s.lam[0] ** (2 * t)
    rows = range(1, s.n + 1)
    assert list(omegas(s.n, s.m)) == [let(name) for name in ("omega0", "omegal", "omega1", "omega2")]
    assert facts.ratios == [let(f"D[{i}]") for i in rows]
    assert (facts.overlap, facts.peak(), facts.delta_sq) == (let("alpha1^2"), let("vstar_sq"), let("Delta^2"))
    assert eta.coefficients(facts.ratios, s.m) == [let(f"c[{i}]") for i in rows]
    assert eta.eta(facts.ratios, s.m, t)[t][1:] == [let(f"eta[{i}, t]") for i in rows[1:]]
    assert eta.lemma7(facts.ratios, s.m, t, printed=True)[t] == value(*stated("lemma-7"))
    assert eta.lemma7(facts.ratios, s.m, t)[t] == value(*stated("lemma-7-sharp"))
    assert bounds.contraction(facts, mask) == let("ratebar") == let("rate/lam[1]^2")
    assert bounds.kappa(facts, mask) == let("kappa", "sharper")
    assert bounds.variance_bound(facts, mask) == let("K*(1 - alpha1^2)")
    assert bounds.lemma1(facts, mask, t)[t] * scale == value(*stated("lemma-1"))
    assert bounds.lemma2(facts, mask) * scale == value(*stated("lemma-2"))
    assert sharper.gap_free_variance(facts, mask) == let("kappa/(2 - ell + ell*kappa)*v0'*L*v0", "sharper")
    if s.m < s.n:
        assert eta.lemma6(s.n, s.m, facts.delta_sq) == value(*stated("lemma-6"))
    if s.m > 0:
        assert bounds.start_limit(facts, mask, DELTA, CUT) == value(*stated("eq-40"))
    if facts.overlap:
        theorem, _ = stated("theorem-1")
        event = next(node for node in walk(theorem.ends.args[0]) if node.op == "<=")
        assert bounds.tangent(facts) == let("tansq0")
        assert bounds.theorem1(facts, mask, t, DELTA, CUT)[t] == value(theorem, event.args[1].args[0])
