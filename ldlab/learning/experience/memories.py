"""Learning a memory from a log, by shrinking a sampled discrepancy or a user's own objective.

The objective is that of `sampling.discrepancy(log, memory=mu)`, with three changes for speed and
stability. It reads a fixed number of early steps. A cut episode's returns are completed without the
memory. And a rare entry, whose gap is mostly noise, has less weight.

Axes: t steps; l lanes; o, p observations; m, n memory states; a actions; k kinds of reward.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ldlab._support.limits import check_room
from ldlab._support.validation import Axes, ModelError
from ldlab.learning.descent import Descent
from ldlab.learning.experience.critic import LARGEST_GAMMA
from ldlab.learning.objectives import differentiating, finite_result, unit_for
from ldlab.sampling.episodes import Episodes, complete_steps, last_steps, select, settled
from ldlab.sampling.lstd import Fit, Steps
from ldlab.sampling.replay import Lanes, memory_chances

OBJECTIVES = ("lambda", "gvd")
# One of those, or a user's own: (episodes, memory) -> a number to shrink
Objective = str | Callable[[Episodes, Any], Any]
# The first logits -> the last ones, and the objective at every step
Shrink = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]

# Tuned on the paper's seven models: more steps, or a larger sample, cost time and gain little.
MEMORY_STEPS, _RATE = 60, 0.4
_SAMPLE = 2**13  # the steps of the log that an objective reads
_KINDS = 4  # of reward in the GVD


def check_room_to_learn(size: int, axes: Axes) -> None:
    O, A = len(axes["observation"]), len(axes["action"])
    numbers = 6 * (O * size) ** 2 * (A + 1) + 8 * _SAMPLE * size * (size + 2 * _KINDS)
    check_room(
        8 * numbers,
        f"{size:,} memory states for {O:,} observations",
        "use fewer bits, or bin the observations more coarsely",
    )


def logged_policy(log: Episodes) -> np.ndarray:
    """`pi[o,a]`, from the counts plus one."""
    log = settled(log)
    counts = np.ones((len(log.axes["observation"]), len(log.axes["action"])))
    np.add.at(counts, (log.observations, log.actions), complete_steps(log))
    return counts / counts.sum(axis=1, keepdims=True)


class _Sample(NamedTuple):
    pairs: Any  # [t,l], each (o, a) as one number
    following: Any  # [t,l], the next observation, or O at the end
    continues: Any  # [t,l]
    weights: Any  # [t,l]
    targets: Any  # [t,l,2k]: the returns, then the rewards
    discounts: Any  # [p], on arriving at p
    pi: Any  # [o,a]


def _squared_gap(logits: Array, sample: _Sample) -> Array:
    mu, pairs = jax.nn.softmax(logits), sample.pairs
    O, M, A, _ = mu.shape
    updates = mu.transpose(0, 2, 1, 3).reshape(O * A, M, M)[pairs]
    w = sample.weights[..., None] * memory_chances(updates, sample.continues)

    # MC's values and the rewards are weighted means over the steps of each (o, a, m).
    flow = jnp.zeros((O * A, O + 1, M)).at[pairs, sample.following].add(w).reshape(O, A, O + 1, M)
    visits = flow.sum(axis=2) + 1e-9
    weighted_targets = w[..., None] * sample.targets[:, :, None]
    sums = jnp.zeros((O * A, M, 2 * _KINDS)).at[pairs].add(weighted_targets)
    mc, rewards = jnp.split(sums.reshape(O, A, M, -1) / visits[..., None], 2, axis=-1)

    # TD's values solve the chain over (o, m) that the same weighted counts describe.
    chances = flow[:, :, :O] / visits[:, :, None]
    moves = jnp.einsum("oapm,oman,p->oampn", chances, mu, sample.discounts).reshape(O, A, M, -1)
    chain = jnp.einsum("oa,oamx->omx", sample.pi, moves).reshape(O * M, O * M)
    paid = jnp.einsum("oa,oamk->omk", sample.pi, rewards).reshape(O * M, -1)
    td = rewards + moves @ jnp.linalg.solve(jnp.eye(O * M) - chain, paid)

    weights = visits / jnp.sqrt(visits.sum(axis=(1, 2), keepdims=True))
    return (weights[..., None] * (mc - td) ** 2).sum()


def _lane_width(log: Episodes) -> int:
    """Enough steps for γᵗ to fall to 0.2, and for a typical episode to end; a power of two."""
    wanted = math.log(0.2, min(max(log.gamma, 0.5), 0.99))
    if log.ended.any():
        wanted = max(wanted, 1.5 * np.median(log.lengths[log.ended]))
    return 2 ** math.ceil(math.log2(min(wanted, log.lengths.max(), 512)))


def _sample(log: Episodes, general: bool, rng: np.random.Generator) -> _Sample:
    """For Λ, or else for general values with random rewards and discounts."""
    O, A = map(len, log.axes.values())
    width = _lane_width(log)
    fitting = np.flatnonzero(np.minimum(log.lengths, width).cumsum() <= _SAMPLE)
    # Rewards long after the steps that count add almost nothing to their returns.
    log = select(settled(log), fitting, horizon=8 * width)
    following = np.where(last_steps(log), O, np.roll(log.observations, -1))
    discounts = np.full(O + 1, min(log.gamma, LARGEST_GAMMA))
    rewards = np.zeros((len(following), _KINDS))
    rewards[:, 0] = log.rewards / (abs(log.rewards).max() or 1)
    if general:
        rewards[:, 1] = rewards[:, 0] * rng.normal(size=A)[log.actions]
        rewards[:, 2:] = rng.normal(size=(O + 1, _KINDS - 2))[following]
        discounts *= rng.uniform(0.3, 1, O + 1)

    complete, returns = complete_steps(log), np.zeros_like(rewards)
    steps = Steps(log, log.observations, rewards, discounts[following], weighted=False)
    values = Fit(steps, 1).values
    returns[complete] = values[steps.here] + steps.accumulate(steps.errors(values), 1, True)
    spread = returns[complete].std(axis=0)
    scale = np.where(spread > 1e-9, spread, np.inf)  # a constant return tells nothing
    targets = np.hstack([returns / scale, rewards / scale])

    early = log.times < width
    lanes = Lanes(np.minimum(log.lengths, width), width, padded=True)
    weights = early * complete * log.gamma**log.times
    pairs = log.observations * A + log.actions
    columns = pairs, following, ~last_steps(log), weights / weights.sum(), targets
    pairs, following, continues, weights, targets = (lanes.lay(x[early]) for x in columns)
    return _Sample(pairs, following, continues, weights, targets, discounts[:O], logged_policy(log))


def _compacted(log: Episodes) -> tuple[Episodes, np.ndarray]:
    """The log over the observations that occur, if most never do, and those that it keeps."""
    kept, positions = np.unique(log.observations, return_inverse=True)
    if 2 * len(kept) > len(log.axes["observation"]):
        # A new shape would cost more to compile than it saves.
        return log, np.arange(len(log.axes["observation"]))
    axes = {**log.axes, "observation": [log.axes["observation"][o] for o in kept]}
    return replace(log, observations=positions, axes=axes, final=None), kept


def memory_descent(
    log: Episodes, logits: np.ndarray, rng: np.random.Generator, general: bool
) -> Descent:
    """Adam on a memory's logits, ready to shrink the sampled Λ² or, if `general`, a GVD²."""
    return Descent(_squared_gap, logits, _sample(log, general, rng), _RATE)


def _by_discrepancy(log: Episodes, rng: np.random.Generator, general: bool) -> Shrink:
    log, kept = _compacted(settled(log))

    def shrink(logits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        descent = memory_descent(log, logits[kept], rng, general).run(MEMORY_STEPS)
        learnt = logits.copy()
        learnt[kept] = descent.parameters
        return learnt, np.sqrt(descent.losses)

    return shrink


def _by_own(log: Episodes, own: Callable[[Episodes, Any], Any]) -> Shrink:
    sample = select(log, np.flatnonzero(log.starts < _SAMPLE))

    def value(logits: Array) -> Array:
        with differentiating():
            found = own(sample, jax.nn.softmax(logits))
        if not isinstance(found, Array | float | np.floating) or jnp.shape(found) != ():
            hint = "; use its .value" if hasattr(found, "value") else ""
            raise ModelError(f"the objective must return one number, not {found!r:.60}{hint}")
        return jnp.asarray(found, float)

    def loss(logits: Array, unit: float) -> Array:
        return value(logits) / unit

    def shrink(logits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        unit = unit_for(finite_result(Descent(loss, logits, 1.0, _RATE).losses[0]))
        descent = Descent(loss, logits, unit, _RATE).run(MEMORY_STEPS)
        return descent.parameters, unit * descent.losses

    return shrink


def shrinker(objective: Objective, log: Episodes, rng: np.random.Generator) -> Shrink:
    """What learns a memory from this log. Its calls share one compilation."""
    if callable(objective):
        return _by_own(log, objective)
    return _by_discrepancy(log, rng, general=objective == "gvd")
