from dataclasses import replace
from itertools import combinations
from math import comb

import pytest
from flint import fmpq_mat

from moments import Subset, mean
from moments import tally as tallies
from moments.errors import TooLarge
from moments.identities import Lemmas
from moments.instances import identity
from moments.tally import tally


@pytest.mark.parametrize("table_bits", [64, 2000, 1 << 22])
@pytest.mark.parametrize(("n", "m"), [(2, 0), (2, 2), (9, 1), (9, 8), (12, 5)])
def test_pieces_hold_each_subset_once(n, m, table_bits, monkeypatch):
    monkeypatch.setattr(tallies, "_TABLE_BITS", table_bits)
    visited = [
        tuple(i for i in range(n) if int(piece[i, k // 64]) >> k % 64 & 1)
        for piece, count in tallies._pieces(n, m)
        for k in range(count)
    ]
    assert sorted(visited) == list(combinations(range(n), m))
    assert tally(n, m).pairs == [[sum({i, j} <= set(K) for K in visited) for j in range(n)] for i in range(n)]


@pytest.mark.parametrize(("n", "m"), [(23, 11), (70, 3), (70, 68)])
def test_large_tallies_match_the_binomials(n, m):
    found = tally(n, m)
    assert found.sets == comb(n, m)
    assert found.pairs == [
        [comb(n - 1, m - 1) if i == j else comb(n - 2, m - 2) for j in range(n)] for i in range(n)
    ]


@pytest.mark.parametrize("n", range(2, 9))
def test_left_sides_are_the_literal_sums(n):
    root = fmpq_mat(n, n, [(7 * k * k + k) % 11 - 5 for k in range(n * n)]) / 3
    A, Q = root * root.transpose(), root + identity(n)

    def update(P):
        return A + P * (identity(n) * 5 - A)

    for m in range(n + 1):
        lemmas, law = Lemmas(tally(n, m), m), Subset(n, m)
        repaired, printed = lemmas.lemma3(A, Q, 5)
        assert lemmas.lemma8().left == mean(lambda P: P, law).tolist()
        assert lemmas.lemma9(Q).left == mean(lambda P: P * Q * P, law).tolist()
        assert repaired.left == mean(lambda P: update(P).transpose() * Q * update(P), law).tolist()
        assert printed.left == mean(lambda P: update(P) * Q * update(P), law).tolist()
        assert repaired.equal and printed.equal == (m in (0, n))


def test_one_wrong_count_breaks_the_lemmas():
    counts, ones = tally(5, 2), fmpq_mat(5, 5, [1] * 25)
    pairs = [row.copy() for row in counts.pairs]
    pairs[3][3] += 1
    wrong = Lemmas(replace(counts, pairs=pairs), 2)
    assert not wrong.lemma8().equal and not wrong.lemma9(ones).equal
    assert not wrong.lemma3(ones, ones + identity(5), 5)[0].equal


def test_too_many_sets_are_refused():
    with pytest.raises(TooLarge, match="ways to erase"):
        tally(60, 30)
