from collections import Counter
from fractions import Fraction
from itertools import product
from math import prod

import numpy as np
import pytest
from flint import arb, fmpq
from scipy.special import chdtrc

from moments import Bernoulli, Blocks, Index, Permutation, Signs, Subset, mask_of, mean, omegas
from moments.errors import InvalidParameter, TooLarge
from moments.sampling import subsets, subsets_given

DIAGONAL = [
    Subset(4, 2),
    Subset(3, 0),
    Subset(3, 3),
    Blocks(6, 3, 2),
    Bernoulli(3, Fraction(1, 3)),
    Bernoulli(4, [0, fmpq(1, 4), 1, fmpq(1, 2)]),
    Signs(3),
]
LAWS = [*DIAGONAL, Permutation(3), Index(4), Index([fmpq(1, 4), 0, fmpq(3, 4)])]


def fits(counts, probabilities):
    """Pearson's test, at a level that a seeded run passes and a 5% bias fails."""
    total = sum(counts.values())
    statistic = sum((counts[key] - total * p) ** 2 / (total * p) for key, p in probabilities.items())
    return set(counts) <= set(probabilities) and chdtrc(max(len(probabilities) - 1, 1), statistic) > 1e-4


@pytest.mark.parametrize("law", LAWS)
def test_outcomes_are_distinct_counted_and_sampled_alike(law):
    probabilities = {outcome: p for p, outcome in law.outcomes()}
    assert len(probabilities) == law.count
    assert sum(probabilities.values()) == 1 and all(p > 0 for p in probabilities.values())
    draws = law.sample(np.random.default_rng(0), 30_000).astype(int).tolist()
    counts = Counter(tuple(draw) if isinstance(draw, list) else draw for draw in draws)
    assert fits(counts, {outcome: float(p) for outcome, p in probabilities.items()})


def test_the_fit_notices_a_biased_sampler():
    counts = Counter(Index([0.525, 0.475]).sample(np.random.default_rng(0), 30_000).tolist())
    assert not fits(counts, {1: 0.5, 2: 0.5})


@pytest.mark.parametrize("law", DIAGONAL)
def test_joint_moments_are_means_over_outcomes(law):
    for indices in product(range(law.n), repeat=3):
        assert law.moment(indices) == mean(lambda P, at=indices: prod(P[i, i] for i in at), law)


def test_joint_moments_of_a_permutation():
    law = Permutation(3)
    for places in product(product(range(3), repeat=2), repeat=2):
        assert law.moment(places) == mean(lambda P, at=places: prod(P[place] for place in at), law)


@pytest.mark.parametrize("law", [Subset(5, 2), Blocks(6, 3, 1), Blocks(4, 1, 1), Bernoulli(3, fmpq(1, 5))])
def test_the_mask_has_the_laws_covariance(law):
    mask = mask_of(law, law.n)
    for i, j in product(range(law.n), repeat=2):
        covariance = law.moment([i, j]) - (1 - mask.gamma) ** 2
        assert covariance == mask.w * int(i // mask.width == j // mask.width) - mask.u


def test_omegas_are_moments_of_a_subset():
    for n, m in [(2, 1), (5, 0), (5, 3), (7, 7)]:
        omega, law = omegas(n, m), Subset(n, m)
        assert (omega.linear, omega.two, omega.one) == (
            law.moment([0]),
            law.moment([0, 1]),
            mask_of(law, n).w,
        )


class CoarseKeys:
    """Two random bits a key, so that most rows tie at the threshold."""

    def __init__(self):
        self.rng = np.random.default_rng(0)

    def integers(self, *arguments, **options):
        return self.rng.integers(*arguments, **options) & np.uint64(3 << 32 | 3)


@pytest.mark.parametrize("rng", [np.random.default_rng(0), CoarseKeys()])
@pytest.mark.parametrize("state", [True, False])
def test_conditioned_subsets_are_uniform_even_with_ties(rng, state):
    draws = subsets_given(rng, 5, 2, np.full(20_000, 1), np.full(20_000, state))
    allowed = [outcome for _, outcome in Subset(5, 2).outcomes() if outcome[1] == state]
    assert fits(Counter(map(tuple, draws.astype(int).tolist())), dict.fromkeys(allowed, 1 / len(allowed)))


def test_large_subsets_have_the_right_size_and_favour_no_row():
    draws = subsets(np.random.default_rng(0), 4000, 101, 30)
    assert (draws.sum(axis=1) == 30).all()
    assert fits(Counter(np.nonzero(draws)[1].tolist()), dict.fromkeys(range(101), 1 / 101))


def test_other_number_types_go_through_sign():
    tested = []

    def sign(x):
        tested.append(x)
        return int(x > 0) - int(x < 0)

    half = arb(2).sqrt() / 2
    assert sum(p for p, _ in Bernoulli(2, half, sign=sign).outcomes()).contains(1)
    assert Index([half, 1 - half, arb(0)], sign=sign).count == 2
    assert tested


def test_mean_of_independent_draws():
    assert mean(lambda P, i: P[i - 1, i - 1] * i, Subset(3, 1), Index(3)) == fmpq(2, 3)
    with pytest.raises(TooLarge):
        mean(lambda P: P, Subset(60, 30))


@pytest.mark.parametrize(
    "build",
    [
        lambda: Subset(3, 4),
        lambda: Subset(0, 0),
        lambda: Subset(3, 1.5),
        lambda: Subset("3", 1),
        lambda: Blocks(5, 2, 1),
        lambda: Bernoulli(2, fmpq(3, 2)),
        lambda: Bernoulli(2, float("nan")),
        lambda: Bernoulli(2, "half"),
        lambda: Bernoulli(2, [0]),
        lambda: Index([fmpq(1, 2)]),
        lambda: Index([]),
        lambda: Subset(3, 1).moment([3]),
        lambda: mask_of(Signs(2), 2),
        lambda: mask_of(Subset(3, 1), 2),
        lambda: mask_of(Bernoulli(2, [0, 1]), 2),
        lambda: omegas(1, 1),
    ],
)
def test_laws_that_do_not_exist_are_refused(build):
    with pytest.raises(InvalidParameter):
        build()
