"""Lemmas 3 and 9 in tensorgrad. It runs in tensorgrad's own environment and prints their seconds as JSON."""

import json
import time

import tensorgrad.functions as F
from sympy import symbols
from tensorgrad import Delta, Ones, Variable
from tensorgrad.extras.expectation import Expectation


def mean(tensor, d, n):
    """Only the mask's first two moments matter here, and they are given as unknown scalars."""
    share = Variable("share")
    mu = share * Delta(n, "k")
    own, pair = Variable("own"), Variable("pair")
    covariance = own * Delta(n, "k", "l") + pair * Ones(k=n, l=n)
    return Expectation(tensor, d, mu, covariance.simplify(), {"k": "l"}).full_simplify()


def lemma_9():
    n = symbols("n")
    d, Q = Variable("d", k=n), Variable("Q", i=n, j=n)
    return mean(d.rename(k="i") * Q * d.rename(k="j"), d, n)


def lemma_3():
    n = symbols("n")
    d, Q, top = Variable("d", k=n), Variable("Q", i=n, j=n), Variable("top")
    A = Variable("A", i=n, j=n).with_symmetries("i j")
    update = A + d.rename(k="i") * (top * Delta(n, "i", "j") - A)
    product = F.sum(update.rename(i="a", j="i") * Q.rename(i="a", j="b") * update.rename(i="b"), ["a", "b"])
    return mean(product, d, n)


def seconds(work):
    times = []
    for _ in range(3):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


if __name__ == "__main__":
    print(json.dumps({"lemma-3": seconds(lemma_3), "lemma-9": seconds(lemma_9)}))
