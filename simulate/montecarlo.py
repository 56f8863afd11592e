"""Monte Carlo estimates of E[Ȳ_t²], E[W̄_t²] and Theorem 1's probability, with 95% intervals.

At small n, rare slow paths carry E[Ȳ_t²], and a plain mean is too low with too narrow an interval.
The default therefore tilts the masks towards those paths. Where even that leaves the mean to a few
trials, there is no interval.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaincinv, stdtrit

from moments.eigenbasis import EPSILON, Eigenbasis
from moments.errors import TooLarge
from moments.laws import whole
from moments.masks import Erasures
from moments.numbers import Progress, quiet
from moments.recursion import MOST_STEPS
from simulate.driver import Floats
from simulate.montecarlo_paths import Sampler
from simulate.parameters import choice
from simulate.streams import stream

ESTIMATORS = ("auto", "tilted", "plain")
SINGLE_PRECISION = 2.0**-22  # The rounding of one product in float32, beside the vector's length.
MOST_SECONDS = 3600

_QUANTILE = 0.9875  # Above 0.975, as a margin for what the skew correction misses.
_PILOT = 2000
_PLAIN_FROM = 20_000


@dataclass(frozen=True)
class Estimate:
    """Natural logarithms over t. `low` and `high` are NaN where the trials cannot resolve the mean."""

    mean: Floats
    low: Floats
    high: Floats


@dataclass(frozen=True)
class Sampled:
    Y2: Estimate
    W2: Estimate
    estimator: str
    trials: int


class _Sums:
    """For each t, the logarithms of the sums of the first three powers of a non-negative sample."""

    def __init__(self, steps: int) -> None:
        self.logs = np.full((3, steps + 1), -math.inf)
        self._batch, self._scales = np.zeros((3, steps + 1)), np.zeros(steps + 1)

    def add(self, t: int, values: Floats, scale: float = 0.0) -> None:
        """The values are in units of exp(scale). The last t closes a batch."""
        if not 1e-60 < (top := float(values.max())) < 1e60 and top:
            values, scale = values / top, scale + math.log(top)
        squares = values * values
        self._batch[:, t], self._scales[t] = (values.sum(), squares.sum(), squares @ values), scale
        if t == len(self._scales) - 1:
            with np.errstate(divide="ignore"):
                self.logs = np.logaddexp(self.logs, np.log(self._batch) + np.outer([1, 2, 3], self._scales))

    def shape(self, trials: int) -> tuple[Floats, Floats, Floats]:
        """The logarithm of the mean, and the second and third central moments over its powers."""
        first, second, third = self.logs - math.log(trials)
        unit = np.where(first > -math.inf, first, 0)
        spread = np.where(first > -math.inf, np.expm1(second - 2 * unit), 0).clip(0)
        return first, spread, np.where(spread > 1e-6, np.exp(third - 3 * unit) - 3 * spread - 1, 0)

    def estimate(self, trials: int, random_from: int) -> Estimate:
        """A t interval for the logarithm of the mean, stretched on the side to which the sample leans."""
        mean, spread, lean = self.shape(trials)
        varies = np.arange(len(mean)) >= random_from
        # Outcomes of probability about 1/trials may not have been seen at all.
        error = np.sqrt((spread + 1 / trials) / max(trials - 1, 1)) * varies
        quantile = stdtrit(max(trials - 1, 1), _QUANTILE)
        skew = (2 * quantile**2 + 1) / 6 * lean / (spread + 1e-6) ** 1.5 / math.sqrt(trials)
        low, high = mean - error * (quantile - skew.clip(max=0)), mean + error * (quantile + skew.clip(0))
        return _only(Estimate(mean, low, high), ~varies | _enough(trials, spread))


def _enough(trials: int, spread: Floats) -> NDArray[np.bool_]:
    """Whether the mean rests on enough trials, given one trial's variance over the squared mean."""
    return trials >= 10 + 25 * spread * np.sqrt(1 + spread)


def _only(estimate: Estimate, resolved: NDArray[np.bool_]) -> Estimate:
    return Estimate(
        estimate.mean, *(np.where(resolved, end, math.nan) for end in (estimate.low, estimate.high))
    )


def _widened(estimate: Estimate, rounding: Floats) -> Estimate:
    margin = 2 * (rounding + 8 * EPSILON * np.abs(estimate.mean).clip(max=1e12))
    return _only(Estimate(estimate.mean, estimate.low - margin, estimate.high + margin), rounding < 0.1)


def check_size(n: int, steps: int, trials: int) -> None:
    whole("steps", steps, 0, MOST_STEPS)
    seconds = min(whole("trials", trials), 10**30) * (steps + 1) * (5e-8 + 8e-9 * n + 3e-11 * n**2)
    if seconds > MOST_SECONDS:
        raise TooLarge(
            f"{trials:,} trials of {steps:,} steps at n = {n:,} would take about {seconds / 3600:,.1f} "
            "hours, and the limit is one; lower the trials or the steps"
        )


def _batches(
    sampler: Sampler, trials: int, seed: int, first: int = 0
) -> Iterator[tuple[int, np.random.Generator, int]]:
    """(trials done, a stream, its trials). Streams 3k + `first` keep the three kinds of run independent."""
    for k, done in enumerate(range(0, trials, sampler.batch)):
        yield done, stream(seed, "masks", 3 * k + first), min(sampler.batch, trials - done)


def _tilted(
    sampler: Sampler, steps: int, trials: int, seed: int, progress: Progress
) -> tuple[Sampled, Floats]:
    """The estimates, and the variance that one plain trial of Ȳ_t² would have, over the squared mean."""
    Y2, variance, fourth = _Sums(steps), _Sums(steps), _Sums(steps)
    for done, rng, size in _batches(sampler, trials, seed):
        for t, (weight, scale, gained, own) in enumerate(sampler.tilted(rng, size, steps)):
            progress("Monte Carlo", done * steps + size * t, trials * steps)
            Y2.add(t, weight, scale)
            variance.add(t, gained)
            fourth.add(t, weight * np.exp(own - own.max()), scale + own.max())
    # The first step is averaged exactly, so only later ones are random.
    off, added = Y2.estimate(trials, 2), variance.estimate(trials, 2)
    with np.errstate(divide="ignore", invalid="ignore"):
        overlap = 2 * np.log(abs(sampler.alpha))
        W2 = Estimate(*(np.logaddexp(overlap, end) for end in (added.mean, added.low, added.high)))
        spread = np.nan_to_num(np.expm1((fourth.shape(trials)[0] - 2 * off.mean).clip(0, 400)))
    return Sampled(off, W2, "tilted", trials), np.where(np.isnan(off.low), 1e200, spread)


def _plain(sampler: Sampler, steps: int, trials: int, seed: int, progress: Progress) -> Sampled:
    Y2, W2 = _Sums(steps), _Sums(steps)
    for done, rng, size in _batches(sampler, trials, seed, 1):
        for t, (Y, scale, W) in enumerate(sampler.plain(rng, size, steps)):
            progress("Monte Carlo", done * steps + size * t, trials * steps)
            Y2.add(t, Y * Y, 2 * scale)
            W2.add(t, W * W)
    random_from = 1 if sampler.mask.w else steps + 1
    return Sampled(Y2.estimate(trials, random_from), W2.estimate(trials, random_from), "plain", trials)


def sample_moments(
    basis: Eigenbasis,
    law: Erasures,
    steps: int,
    trials: int,
    *,
    seed: int = 0,
    estimator: str = "auto",
    single: bool = False,
    rounding: Floats | None = None,
    progress: Progress = quiet,
) -> Sampled:
    """Estimates for t = 0..steps, divided by λ₁²ᵗ.

    A tilted run also shows how many plain trials the mean needs. Plain trials are cheaper, so "auto"
    uses them when there are very many, and ten times as many as needed. `rounding` bounds the relative
    error of a path's Ȳ_t² and W̄_t² (see `Curves.sensitivity`), and widens the intervals.
    """
    check_size(basis.n, steps, whole("trials", trials, 1))
    choice("estimator", estimator, ESTIMATORS)
    sampler = Sampler(basis, law, single)
    if not sampler.mask.w:  # Every path is the same.
        found = _plain(sampler, steps, 1, seed, progress)
    elif estimator == "tilted" or (estimator == "auto" and trials < _PLAIN_FROM):
        found = _tilted(sampler, steps, trials, seed, progress)[0]
    else:
        spread = _tilted(sampler, steps, min(max(trials, 50), _PILOT), seed, progress)[1]
        if estimator == "auto" and not _enough(trials // 10, spread).all():
            found = _tilted(sampler, steps, trials, seed, progress)[0]
        else:
            found, seen = _plain(sampler, steps, trials, seed, progress), _enough(trials, spread)
            found = Sampled(_only(found.Y2, seen), found.W2, "plain", trials)
    if rounding is None:
        rounding = np.full((2, steps + 1), SINGLE_PRECISION if single else basis.noise).cumsum(axis=1)
    return Sampled(_widened(found.Y2, rounding[0]), _widened(found.W2, rounding[1]), found.estimator, trials)


@dataclass(frozen=True)
class Successes:
    """Over t, how many trials met the level, and how many were too near it for floats to tell."""

    met: list[int]
    near: list[int]
    met_so_far: list[int]  # With tan²θ in place of sin²θ, at every step up to t.
    trials: int

    def interval(self, t: int) -> tuple[float, float]:
        """Clopper and Pearson's 95% interval; a trial too near the level counts against each end."""
        low, high, trials = self.met[t], self.met[t] + self.near[t], self.trials
        return (
            float(betaincinv(low, trials - low + 1, 0.025)) if low else 0.0,
            float(betaincinv(high + 1, trials - high, 0.975)) if high < trials else 1.0,
        )


def sample_successes(
    basis: Eigenbasis,
    law: Erasures,
    log_levels: Sequence[float],
    trials: int,
    *,
    seed: int = 0,
    single: bool = False,
    rounding: Floats | None = None,
    progress: Progress = quiet,
) -> Successes:
    """How often sin²θ_t ≤ exp(log_levels[t]) on plain paths. A path at x_t = 0 has no angle, and fails.

    `rounding` is as in `sample_moments`.
    """
    steps = len(log_levels) - 1
    check_size(basis.n, steps, whole("trials", trials, 1))
    sampler, counts = Sampler(basis, law, single), np.zeros((3, steps + 1), dtype=int)
    noise = SINGLE_PRECISION if single else basis.noise
    errors = np.zeros(steps + 1) if rounding is None else 2 * rounding.sum(axis=0)
    for done, rng, size in _batches(sampler, trials, seed, 2):
        so_far = np.ones(size, dtype=bool)
        for t, (Y, scale, W) in enumerate(sampler.plain(rng, size, steps)):
            progress("Theorem 1's probability", done * steps + size * t, trials * steps)
            blur = 8 * noise * (t + 1)
            with np.errstate(divide="ignore", invalid="ignore"):
                off, along = 2 * (np.log(Y) + scale), 2 * np.log(np.abs(W))
                length = np.logaddexp(off, along)
                excess = np.where(Y == 0, -math.inf, off - length - log_levels[t])
                so_far &= (Y == 0) | (off - along <= log_levels[t])
            error = blur + errors[t]
            near = (excess >= -math.log1p(error)) & (
                excess <= (-math.log1p(-error) if error < 1 else math.inf)
            )
            near &= log_levels[t] <= error
            near |= length < 2 * math.log(blur * (sampler.length or 1e-300))  # x_t may be 0.
            counts[:, t] += ((excess < 0) & ~near).sum(), near.sum(), so_far.sum()
    met, near_counts, met_so_far = counts.tolist()
    return Successes(met, near_counts, met_so_far, trials)
