"""Least-squares TD(λ) (Boyan 2002): the fixed point of TD(λ) on a fixed set of episodes.

Each step belongs to an entry, such as its (o, a), and k numbers the kinds of reward. With TD errors
δ_t = r_t + g_t v[entry_{t+1}] - v[entry_t], the values v make the weighted sum of

    λ-return_t - v[entry_t] = δ_t + λ g_t δ_{t+1} + λ² g_t g_{t+1} δ_{t+2} + ...

vanish over the steps of each entry. That is one linear system.
"""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
from scipy.linalg import lapack
from scipy.sparse import csc_array

from ldlab._support.limits import check_room
from ldlab._support.validation import ModelError
from ldlab.sampling.episodes import Episodes, Settled, complete_steps, last_steps

_BLOCK = 2**22  # numbers in a block of steps × entries: more are faster, but take more memory
_SINGULAR = 1e13  # a condition number at which only three digits of a value are left


class Steps:
    """The complete steps of some episodes. Step t counts γᵗ, or 1 if not `weighted`.

    `tried` lists the entries that occur, and `here[t]` is a position in that list. `episode[t]`
    says whose step it is, and `weights[t]` sum to 1 over each entry.

    The episodes are `settled`. A view is what the agent knows, o or (o, m). If entries are
    (view, action) pairs, `actions` says how many a view has. No action follows a final observation,
    so its value is the mean over the actions taken, by `policy[view,entry]`. `arrivals[view,t]` is
    the discount of a step that leads to a final observation; it is None if no step does.
    """

    def __init__(
        self,
        episodes: Episodes,
        entries: np.ndarray,
        rewards: np.ndarray,
        discounts: np.ndarray,
        weighted: bool = True,
        actions: int = 1,
    ) -> None:
        weights = (episodes.gamma if weighted else 1.0) ** episodes.times
        kept, last = complete_steps(episodes) & (weights > 0), last_steps(episodes)
        self.tried, self.here = np.unique(entries[kept], return_inverse=True)
        self.episode = np.arange(len(episodes)).repeat(episodes.lengths)[kept]
        self.rewards, n = rewards[kept], len(self.tried)
        check_room(8 * 6 * n**2, f"the values of {n:,} entries", "use fewer, wider observations")
        self.weights = weights[kept] / np.bincount(self.here, weights[kept])[self.here]
        self.mean = self.sum_by(self.here, n, self.weights)

        # The end of an episode has the value 0, and so has an entry that was never tried.
        following = np.roll(entries, -1)
        added = episodes.added if isinstance(episodes, Settled) else np.zeros_like(last)
        before_final = np.roll(added, -1)
        known = (~last & ~before_final & np.isin(following, self.tried))[kept]
        ahead = np.where(known, self.tried.searchsorted(following[kept]), 0)
        backup = self.sum_by(ahead, n, discounts[kept] * known)
        self.views, self.arrivals = self.tried // actions, None
        if before_final.any():
            count, visits = entries.max() // actions + 1, np.bincount(self.here, minlength=n)
            shares = visits / np.bincount(self.views, visits)[self.views]
            self.policy = self.sum_by(self.views, count, shares)
            final_views = following[kept] // actions
            self.arrivals = self.sum_by(final_views, count, (discounts * before_final)[kept])
            self.arrivals.eliminate_zeros()
            backup = backup + self.policy.T @ self.arrivals
        self.differences = (self.sum_by(self.here, n, np.ones(len(ahead))) - backup).T.tocsc()
        self.onward = (discounts * (~last & np.roll(kept, -1)))[kept]

    @staticmethod
    def sum_by(groups: np.ndarray, count: int, weights: np.ndarray) -> csc_array:
        """The matrix that takes a weighted sum over the steps of each group."""
        return csc_array(
            (weights, groups, np.arange(len(groups) + 1)), (count, len(groups)), copy=True
        )

    def blocks(self) -> Iterator[slice]:
        """The entries, few enough at a time to hold a number for each of them at every step."""
        width = max(1, _BLOCK // max(1, len(self.here)))
        return (slice(first, first + width) for first in range(0, len(self.tried), width))

    def errors(self, values: np.ndarray) -> np.ndarray:
        """δ[t,k]."""
        return self.rewards - self.differences @ values

    def accumulate(self, x: np.ndarray, lam: float, backwards: bool) -> np.ndarray:
        """y_t = x_t + λ g_t y_{t+1} within each episode, or forwards, x_t + λ g_{t-1} y_{t-1}."""
        if lam == 0:
            return x
        # The recurrence is a bidiagonal system, which LAPACK solves in one pass.
        band = np.stack([np.ones(len(x)), -lam * self.onward])
        return lapack.dtbtrs(band, x, uplo="L", trans="T" if backwards else "N", diag="U")[0]


def _inverse(system: np.ndarray) -> np.ndarray:
    with suppress(np.linalg.LinAlgError):
        inverse = np.linalg.inv(system)
        if np.linalg.norm(system, 1) * np.linalg.norm(inverse, 1) < _SINGULAR:
            return inverse
    raise ModelError("these episodes do not determine the values: too few of them end")


class Fit:
    """`values[entry,k]` of TD(λ), and how they depend on each step's TD error."""

    def __init__(self, steps: Steps, lam: float) -> None:
        self._steps, self._lam = steps, lam
        if lam == 0:
            system = (steps.mean @ steps.differences).toarray()
        else:
            columns = (steps.differences[:, block].toarray("F") for block in steps.blocks())
            system = np.hstack([steps.mean @ steps.accumulate(x, lam, True) for x in columns])
        self._inverse = _inverse(system)
        self.values = self._inverse @ (steps.mean @ steps.accumulate(steps.rewards, lam, True))

    def influence(self, block: slice) -> np.ndarray:
        """`[t,entry]`: how far an entry's value moves for each unit added to step t's reward."""
        direct = self._inverse[block].take(self._steps.here, axis=1) * self._steps.weights
        return self._steps.accumulate(direct.T, self._lam, False)

    def shares(self, errors: np.ndarray, groups: np.ndarray, count: int) -> np.ndarray:
        """`[group,entry,k]`: how far the values move if a group's rewards rise by `errors`."""
        steps, n = self._steps, len(self._inverse)
        by_group = steps.sum_by(groups * n + steps.here, count * n, steps.weights)
        sums = by_group @ steps.accumulate(errors, self._lam, True)
        return self._inverse @ sums.reshape(count, n, -1)
