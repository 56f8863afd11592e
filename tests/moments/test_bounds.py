import random
from itertools import pairwise

import numpy as np
import pytest
from flint import arb, fmpq

from moments import (
    Bernoulli,
    Blocks,
    Problem,
    Subset,
    bounds,
    eta,
    exact_moments,
    exact_variance_limit,
    mask_of,
    sharper,
    slack,
)
from moments.errors import InvalidParameter
from moments.instances import orthogonal, with_spectrum
from moments.numbers import rational_matrix


def psd_case(seed):
    rng = random.Random(seed)
    n = rng.choice([2, 3, 4, 6])
    V = orthogonal(n, [[rng.randint(-2, 2) for _ in range(n)] for _ in range(2)])
    values = [1, *sorted((fmpq(rng.randrange(8), 8) for _ in range(n - 1)), reverse=True)]
    parts = rational_matrix([rng.randint(1, 4) for _ in range(n)])
    weights = [a * a / sum(b * b for b in parts.entries()) for a in parts.entries()]
    return Problem(with_spectrum(V, values), V * parts), weights, rng.randint(0, n)


@pytest.mark.parametrize("seed", range(40))
def test_each_bound_is_above_the_last_for_every_law(seed):
    problem, _, m = psd_case(seed)
    n, facts = problem.n, problem.view().facts
    for law in (Subset(n, m), Bernoulli(n, fmpq(m, n)), Blocks(n, 2 + n % 2, 1)):
        mask, found = mask_of(law, n), exact_moments(problem, law, 6)
        assert all(a <= b for a, b in zip(found.Y2, bounds.lemma1(facts, mask, 6), strict=True))
        rising = [
            found.variance[-1],
            exact_variance_limit(problem, law),
            sharper.gap_free_variance(facts, mask),
            bounds.variance_bound(facts, mask),
        ]
        assert rising == sorted(rising)


@pytest.mark.parametrize("seed", range(20))
def test_the_slack_chain_rises(seed):
    problem, weights, m = psd_case(seed)
    law = Subset(problem.n, min(m, problem.n - 1))
    found = exact_moments(problem, law, 6)
    rows = [
        sum(a * b for a, b in zip(weights, row, strict=True)) for row in eta.eta(found.facts.ratios, law.m, 6)
    ]
    chain = slack.chain(found, mask_of(law, law.n), [sum(rows[:t]) for t in range(7)])
    assert all(a <= b for below, above in pairwise(chain) for a, b in zip(below, above, strict=True))
    assert chain[1][1] == chain[2][1]  # Lemma 4 is first used at t = 2.


def test_the_gap_free_bound_is_attained():
    problem, law = Problem([[1] * 4] * 4, [1, 0, 0, 0]), Subset(4, 2)
    facts, mask = problem.view().facts, mask_of(law, 4)
    assert sharper.gap_free_variance(facts, mask) == exact_variance_limit(problem, law) == fmpq(3, 28)
    assert bounds.variance_bound(facts, mask) == fmpq(1, 8)


def test_the_random_start_bound_holds_and_is_nearly_attained():
    n, failure = 60, fmpq(1, 10)
    facts = Problem(np.diag([2] + [1] * (n - 1)), [1] * n).view().facts
    mask, starts = mask_of(Subset(n, 0), n), np.random.default_rng(0).normal(size=(40_000, n))
    tangents = (starts[:, 1:] ** 2).sum(axis=1) / starts[:, 0] ** 2 / 4**3
    level = sharper.random_start_bound(facts, mask, 3, failure)[3]
    assert 0.093 < np.mean(tangents > float(level)) < 0.104
    assert 0.099 < sharper.random_start_tail(facts, mask, 3, level) < 0.1
    assert np.mean(tangents / (1 + tangents)) < sharper.random_start_mean(facts, mask, 3)[3]


@pytest.mark.parametrize(
    ("bound", "exact", "expected"),
    [
        (fmpq(11, 10), fmpq(1), "tight"),
        (fmpq(11, 10) + fmpq(1, 10**30), fmpq(1), "between"),
        (2 - fmpq(1, 10**30), fmpq(1), "between"),
        (1 - fmpq(1, 10**30), fmpq(1), "violated"),
        (fmpq(1), fmpq(0), "loose"),
        (arb(1, 1e-12), arb(1 + 1e-13, 1e-12), "tight"),
        (arb(1.1, 1e-12), fmpq(1), None),
        (arb(0, 1e-30), arb(0, 1e-30), None),
    ],
)
def test_flags_at_their_thresholds(bound, exact, expected):
    assert bounds.flag(bound, exact) == expected


def test_steps_until_is_the_least():
    for value, rate in [(fmpq(1000), fmpq(1, 10)), (fmpq(1001), fmpq(1, 10)), (fmpq(77, 3), fmpq(99, 100))]:
        t = bounds.steps_until(value, rate, fmpq(1))
        assert value * rate**t <= 1 < value * rate ** (t - 1)
    assert bounds.steps_until(fmpq(2), fmpq(1), fmpq(1)) is None


@pytest.mark.parametrize(("delta", "c"), [(0, 0.5), (0.5, 0.5), (0.1, 0), (0.1, 4), ("x", 1)])
def test_theorem_1_is_refused_where_it_is_false_or_empty(delta, c):
    with pytest.raises(InvalidParameter):
        bounds.confidence(delta, c)
