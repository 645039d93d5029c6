"""A memory replayed over episodes whose policy ignored it. Differentiable in the memory.

With b_0 at memory state 0, b_{t+1} = b_t μ[o_t, :, a_t, :] is the chance of each memory state,
given the episode so far. Step t then counts γᵗ b_t(m) towards the value of (o_t, m, a_t).

Axes: t steps; l lanes; m, n memory states; e entries without their memory state; k kinds of reward.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from ldlab._support.dice import Dice
from ldlab._support.limits import check_room
from ldlab.sampling.agents import with_memory
from ldlab.sampling.episodes import Episodes, Settled, complete_steps, last_steps, settled
from ldlab.sampling.questions import Question

_NEGLIGIBLE = 1e-100  # a smaller total weight would underflow in a derivative


class Lanes:
    """Whole episodes laid one after another in parallel lanes, so that little is padding."""

    def __init__(self, lengths: np.ndarray, width: int, padded: bool = False) -> None:
        """Lanes are `width` steps long. If `padded`, their number is a power of two."""
        starts, position = [], 0
        for length in lengths.tolist():
            if position % width + length > width:
                position += width - position % width
            starts.append(position)
            position += length
        offsets = np.array(starts) - (lengths.cumsum() - lengths)
        lane, time = np.divmod(np.arange(lengths.sum()) + offsets.repeat(lengths), width)
        self._index = time, lane
        last = int(lane[-1])
        count = 2 ** last.bit_length() if padded else last + 1
        self.shape = width, count

    def lay(self, column: np.ndarray) -> np.ndarray:
        """From a value for each step to `[t,l]`, padded with zeros."""
        laid = np.zeros(self.shape + column.shape[1:], column.dtype)
        laid[self._index] = column
        return laid

    def steps(self, laid: Any) -> Any:
        return laid[self._index]


def memory_chances(updates: Array, continues: Array) -> Array:
    """b[t,l,m], from each step's `updates[t,l,m,n]`. After a last step, memory returns to 0."""
    fresh = jnp.zeros(updates.shape[1:3]).at[:, 0].set(1)

    def advance(b: Array, step: tuple[Array, Array]) -> tuple[Array, Array]:
        update, goes_on = step
        return jnp.where(goes_on[:, None], (b[:, :, None] * update).sum(axis=1), fresh), b

    return lax.scan(advance, fresh, (updates, continues))[1]


def with_drawn_memory(episodes: Episodes, mu: np.ndarray, rng: np.random.Generator) -> Settled:
    """The episodes, `settled`, as if the agent had carried `mu[o,m,a,n]` and ignored it."""
    episodes = settled(episodes)
    lanes, remember = Lanes(episodes.lengths, episodes.lengths.max()), Dice(mu)
    o, a, last = map(lanes.lay, (episodes.observations, episodes.actions, last_steps(episodes)))
    m = np.zeros_like(o)
    for t in range(len(m) - 1):
        m[t + 1] = remember.roll(rng, o[t], m[t], a[t]) * ~last[t]
    axes = with_memory(episodes.axes, mu.shape[1])
    return replace(episodes, memories=lanes.steps(m), axes=axes)


class _Log(NamedTuple):
    """Each is `[t,l]`, but for `rewards[t,l,m,k]` and `discounts[t,l,m]`."""

    observations: Any
    actions: Any
    entries: Any
    added: Any  # holds a final observation, and no action
    real: Any  # False for those, and for padding
    weights: Any
    continues: Any
    complete: Any
    rewards: Any
    discounts: Any


class _Replayed(NamedTuple):
    """What the memory makes of a log."""

    updates: Array  # [t,l,m,n]
    shares: Array  # [t,l,m], each step's weight in its entry's mean
    policy: Array  # [e,m], each action's share of the steps at its (o, m)
    views: Array  # [e], a number that the entries of one observation share


def _by_view(views: Array, x: Array) -> Array:
    """For each entry, the sum of `x[e,...]` over the actions at its observation."""
    return jnp.zeros_like(x).at[views].add(x)[views]


def _mean_returns(log: _Log, replayed: _Replayed, lam: Any, v: Array, paid: bool) -> Any:
    """`[e,m,k]`: the weighted mean of the λ-returns that bootstrap from the values `v`."""
    updates, shares, policy, views = replayed
    # The second half is for final observations, which take the mean over the actions.
    bootstraps = jnp.concatenate([v, _by_view(views, policy[..., None] * v)])

    def back(carry: Any, step: Any) -> tuple[Any, None]:
        (ahead, total), (now, update, share) = carry, step
        expected = (update[..., None] * ahead[:, None]).sum(axis=2)
        returns = (now.discounts * now.continues[:, None])[..., None] * expected
        if paid:
            returns += now.rewards
        # The last step of an episode that was cut short has a value, but no return.
        trust = (lam * now.complete)[:, None, None]
        ahead = trust * returns + (1 - trust) * bootstraps[now.entries + len(v) * now.added]
        return (ahead, total.at[now.entries].add(share[..., None] * returns)), None

    start = jnp.zeros((updates.shape[1], *v.shape[1:])), jnp.zeros_like(v)
    return lax.scan(back, start, (log, updates, shares), reverse=True)[0][1]


@jax.jit
def _values(log: _Log, mu: Array, lams: Array, views: Array) -> tuple[Array, Array, Array]:
    E, M, K = len(views), mu.shape[1], log.rewards.shape[-1]
    updates = mu[log.observations, :, log.actions]
    b = memory_chances(updates, log.continues)
    weights = log.weights[..., None] * b
    total = jnp.zeros((E, M)).at[log.entries].add(weights)
    tried = total > _NEGLIGIBLE
    shares = weights * (tried / jnp.where(tried, total, 1))[log.entries]
    counts = tried * jnp.zeros((E, M)).at[log.entries].add(log.complete[..., None] * b)
    policy = counts / jnp.where(tried, _by_view(views, counts), 1)
    replayed = _Replayed(updates, shares, policy, views)

    def solve(lam: Array) -> Array:
        # The mean return is affine in v. Its slope is too large to differentiate through, so it
        # is held fixed: one Newton step finds v, and each further one makes a derivative exact.
        identity = jnp.eye(E * M)
        fixed = lax.stop_gradient((log, replayed, lam))
        slope = _mean_returns(*fixed, identity.reshape(E, M, -1), paid=False)
        inverse = jnp.linalg.inv(identity - slope.reshape(E * M, -1))

        def newton(v: Array, _: None) -> tuple[Array, None]:
            error = _mean_returns(log, replayed, lam, v, paid=True) - v
            return v + (inverse @ error.reshape(E * M, K)).reshape(v.shape), None

        return lax.scan(jax.checkpoint(newton), jnp.zeros((E, M, K)), length=3)[0]

    visits = jnp.zeros((E, M)).at[log.entries].add(log.real[..., None] * b)
    return lax.map(solve, lams), tried, visits


def replay(
    episodes: Settled, question: Question, mu: Any, lams: tuple[float, ...], weighted: bool
) -> tuple[Array, Array, Array]:
    """TD(λ)'s `values[λ,entry,k]`, which entries have one, and each entry's expected visits.

    Entries are (o, m, a), or (o, m) for general values, in the order of the question's table.
    """
    (O, M), A = mu.shape[:2], question.actions
    occurring, positions = np.unique(
        episodes.observations * A + episodes.actions % A, return_inverse=True
    )
    lanes, complete = Lanes(episodes.lengths, episodes.lengths.max()), complete_steps(episodes)
    T, L = lanes.shape
    n, K = len(occurring) * M, len(question.columns)
    numbers = 6 * T * L * M * (M + K) + 4 * n * (n + L * M)
    check_room(8 * numbers, f"{M} memory states replayed over {len(complete):,} steps")
    every_state = [question.by_step(episodes, np.full(len(complete), m)) for m in range(M)]
    rewards, discounts = (np.stack(part, axis=1) for part in zip(*every_state, strict=True))
    log = _Log(
        observations=episodes.observations,
        actions=episodes.actions,
        entries=positions,
        added=episodes.added,
        real=~episodes.added,
        weights=complete * (episodes.gamma if weighted else 1.0) ** episodes.times,
        continues=~last_steps(episodes),
        complete=complete,
        rewards=rewards,
        discounts=discounts,
    )
    views = np.unique(occurring // A, return_inverse=True)[1]
    values, tried, visits = _values(_Log(*map(lanes.lay, log)), mu, np.array(lams, float), views)
    o, a = np.divmod(occurring[:, None], A)
    rows = (o * M + np.arange(M)) * A + a
    return (
        jnp.zeros((len(lams), O * M * A, K)).at[:, rows].set(values),
        jnp.zeros(O * M * A, dtype=bool).at[rows].set(tried),
        jnp.zeros(O * M * A).at[rows].set(visits),
    )
