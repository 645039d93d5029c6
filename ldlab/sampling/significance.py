"""Is the gap between two sampled values more than noise?

The gap is a sum of TD errors, each times a coefficient that depends on the steps before it. If the
observations are Markov, those steps say nothing about the error, and the sum is near a normal
variable with mean 0. Its variance can be estimated in two ways:

- observed: from how much the episodes' own terms differ. This is too small for an entry that a rare
  reward happened never to follow.
- expected: from how much the TD errors vary at each entry, pooled over all episodes. This is too
  small for a rare entry that a rare reward happened to follow.

One third of the first and two thirds of the second cancels the leading effect of skewed errors.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ldlab._support.limits import check_room
from ldlab._support.validation import ModelError
from ldlab.sampling.lstd import Fit, Steps

GROUPS = 200  # more episodes than this are pooled, which bounds the test's time and memory
_ROUNDING = 1e-10  # a gap that varies by less than this share of the values is rounding error


class Comparison(NamedTuple):
    """The second λ's values minus the first's, for the entries tried, in multiples of `unit`.

    `shares[group,entry,k]` sum to `gap[entry,k]`. `variance[entry]` is summed over k.
    """

    gap: np.ndarray
    shares: np.ndarray
    variance: np.ndarray
    unit: float


def _pooled_variance(groups: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """For each step, the variance of the errors in its group, summed over k."""
    visits = np.bincount(groups)
    means = Steps.sum_by(groups, len(visits), 1 / visits[groups]) @ errors
    squares = ((errors - means[groups]) ** 2).sum(axis=1)
    return (np.bincount(groups, squares) / np.maximum(visits - 1, 1))[groups]


def _coefficients(steps: Steps, first: Fit, second: Fit) -> Iterator[np.ndarray]:
    """`[t,entry]`, a block of entries at a time: how much of each TD error is in the gap."""
    return (second.influence(block) - first.influence(block) for block in steps.blocks())


def _expected_variance(steps: Steps, first: Fit, second: Fit, errors: np.ndarray) -> np.ndarray:
    variance = _pooled_variance(steps.here, errors)
    return np.concatenate([variance @ block**2 for block in _coefficients(steps, first, second)])


def _with_estimated_policy(
    steps: Steps,
    first: Fit,
    second: Fit,
    values: np.ndarray,
    errors: np.ndarray,
    groups: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The expected variance, and what to add to the shares, if final observations lack an action.

    An action's advantage, Q(o, a) - V(o), is noise that then reaches the gap in two ways: as part
    of the TD error of the step before, and through the policy by which V(o) is estimated.
    """
    assert steps.arrivals is not None
    views, count = steps.views[steps.here], steps.arrivals.shape[0]
    advantages = values[steps.here] - (steps.policy @ values)[views]
    onward, part = steps.onward[:, None], 1 / np.bincount(views)[views]
    of_moves = _pooled_variance(steps.here, errors - onward * np.roll(advantages, -1, axis=0))
    of_actions = _pooled_variance(views, advantages)
    variances, of_views = [], []
    for block in _coefficients(steps, first, second):
        of_views.append(steps.arrivals @ block)
        by_action = np.roll(onward * block, 1, axis=0) + part[:, None] * of_views[-1][views]
        variances.append(of_moves @ block**2 + of_actions @ by_action**2)
    drift = steps.sum_by(groups * count + views, (groups.max() + 1) * count, part) @ advantages
    shares = np.hstack(of_views).T @ drift.reshape(-1, count, values.shape[1])
    return np.concatenate(variances), shares


def compare(steps: Steps, lams: tuple[float, float]) -> Comparison:
    """The gap between TD(λ) at two λ, with the variance that it would have were nothing hidden."""
    if len(steps.tried) == 0:
        raise ModelError("these episodes hold no complete step")
    owners, groups = np.unique(steps.episode, return_inverse=True)
    count, size = min(len(owners), GROUPS), len(steps.tried) * steps.rewards.shape[1]
    check_room(8 * 4 * count * size, f"the tests of {size:,} values")
    first, second = Fit(steps, lams[0]), Fit(steps, lams[1])
    largest = np.maximum(abs(first.values), abs(second.values)).max(axis=0)
    unit = float(largest.max()) or 1.0  # so that squares neither overflow nor vanish

    # The errors of the smaller λ are the less noisy.
    values = (first if lams[0] < lams[1] else second).values
    errors, groups = steps.errors(values) / unit, groups % count
    shares = second.shares(errors, groups, count) - first.shares(errors, groups, count)
    has_choices = len(np.unique(steps.views)) < len(steps.tried)
    if steps.arrivals is not None and has_choices:
        expected, more = _with_estimated_policy(steps, first, second, values / unit, errors, groups)
        shares += more
    else:
        expected = _expected_variance(steps, first, second, errors)
    # Where both values are the same sum, as just before the end, only rounding tells them apart.
    varies = np.linalg.norm(shares, axis=0) > _ROUNDING * largest / unit
    shares *= varies
    observed = (shares**2).sum(axis=(0, 2))
    expected *= varies.any(axis=1)
    gap = varies * (second.values - first.values) / unit
    return Comparison(gap, shares, observed / 3 + 2 * expected / 3, unit)


def p_value(found: Comparison, draws: int, rng: np.random.Generator) -> float:
    """The chance that noise gives so large a sum over entries of gap² / variance.

    The entries are correlated, as their shares are. To imitate noise, multiply each group's shares
    by a standard normal number. The sum is then a mixture of squared normals, drawn here directly.
    """
    check_room(8 * 3 * draws, f"{draws:,} flips")
    spread = np.linalg.norm(found.shares, axis=(0, 2))
    varies = spread > 0
    statistic = ((found.gap[varies] ** 2).sum(axis=1) / found.variance[varies]).sum()
    scaled = (found.shares[:, varies] / spread[varies, None]).reshape(len(found.shares), -1)
    if scaled.shape[1] < len(scaled):
        scaled = scaled.T  # the same eigenvalues, from a smaller matrix
    noise = np.zeros(draws)
    for weight in np.linalg.eigvalsh(scaled @ scaled.T)[::-1]:
        noise += weight * rng.standard_normal(draws) ** 2
    return (1 + int((noise >= statistic).sum())) / (1 + draws)
