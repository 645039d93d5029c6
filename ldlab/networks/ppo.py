"""Proximal policy optimisation (PPO), with the gap between two critics as an extra loss.

A *question* is a return that the critics predict. Question 0 is the task's own return. The GVD
adds others, with random pseudo-rewards and discounts. Functions take one episode, and `jax.vmap`
maps them over a batch.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array

from ldlab.networks.agent import Network
from ldlab.networks.tasks import Task, draw

BATCH = 32  # episodes for each update: more give a steadier gradient, and take longer
PASSES = 3  # gradient steps on each batch: more need fewer episodes, but stray further from them
# These two are as in the authors' agent.
CLIP = 0.2  # PPO gains nothing by changing an action's probability by more than this share
MAX_GRADIENT_NORM = 0.5


class Settings(NamedTuple):
    """These are data to the compiler, so new values need no new compilation."""

    rate: Array
    entropy: Array  # the weight of the entropy bonus
    lams: Array  # [critic]; the actor learns from the first critic
    weights: Array  # [question]: the gap's share of the critics' loss


class Episode(NamedTuple):
    """Each field has a row for every step up to the horizon, and one more to bootstrap from."""

    observation: Array
    last_action: Array  # one-hot
    allowed: Array
    running: Array  # False once the episode has ended
    features: Array
    action: Array
    log_probability: Array
    reward: Array


def play(network: Network, task: Task, key: Array) -> Episode:
    dice = jax.random.uniform(key, (task.horizon + 2, 3), jnp.float32)

    def step(carry: Any, dice: Array) -> tuple[Any, Episode]:
        state, memory, observation, last_action = carry
        memory, features = network.memory(memory, observation, last_action)
        allowed, running = task.allowed(state), ~task.ended(state)
        log_policy = network.log_policy(features, allowed)
        action = draw(jnp.exp(log_policy), dice[2])
        state, following, reward = task.step(state, action, dice)
        row = Episode(
            observation, last_action, allowed, running, features, action, log_policy[action], reward
        )
        taken = jax.nn.one_hot(action, task.actions, dtype=jnp.float32)
        return (state, memory, following, taken), row

    state, observation = task.reset(dice[0])
    start = state, network.memory.start(), observation, jnp.zeros(task.actions, jnp.float32)
    return jax.lax.scan(step, start, dice[1:])[1]


def lambda_returns(rewards: Array, discounts: Array, next_values: Array, lam: Array) -> Array:
    """G_t = r_t + γ_t ((1 - λ) V_{t+1} + λ G_{t+1}). After the last step, G is V."""

    def step(later: Array, row: tuple[Array, Array, Array]) -> tuple[Array, Array]:
        reward, discount, next_value = row
        now = reward + discount * ((1 - lam) * next_value + lam * later)
        return now, now

    rows = rewards, discounts, next_values
    return jax.lax.scan(step, next_values[-1], rows, reverse=True)[1]


def rewards_and_discounts(episode: Episode, gamma: float, random: Array) -> tuple[Array, Array]:
    """Each [step, question]. `random` is two matrices, which make the GVD's f and g."""
    reward = episode.reward[:-1, None]
    seen = jnp.hstack([episode.observation[1:], reward])  # the poster's agent observes its reward
    g = jax.nn.sigmoid(seen @ random[0] + 1.5)  # near 0.8, to look about five steps ahead
    f = (1 - g) * (seen @ random[1])  # 1 - g keeps these values about as large as the task's
    discounts = jnp.hstack([jnp.full_like(reward, gamma), g])
    return jnp.hstack([reward, f]), discounts * episode.running[1:, None]


def targets_and_advantages(
    network: Network, episode: Episode, gamma: float, random: Array, lams: Array
) -> tuple[Array, Array]:
    """Each critic's λ-returns, [step, critic, question], bootstrapped from its own values."""
    values = jax.vmap(network.values)(episode.features)
    rewards, discounts = rewards_and_discounts(episode, gamma, random)
    targets = lambda_returns(rewards[:, None], discounts[:, None], values[1:], lams[:, None])
    return targets, (targets - values[:-1])[:, 0, 0]


def replay(network: Network, episode: Episode) -> tuple[Array, Array]:
    """The log policy and the values at each step. Gradients flow back through the memory."""
    _, features = jax.lax.scan(
        lambda memory, inputs: network.memory(memory, *inputs),
        network.memory.start(),
        (episode.observation[:-1], episode.last_action[:-1]),
    )
    log_policy = jax.vmap(network.log_policy)(features, episode.allowed[:-1])
    return log_policy, jax.vmap(network.values)(features)


def loss(
    network: Network, batch: Episode, targets: Array, advantages: Array, settings: Settings
) -> tuple[Array, Array]:
    """The loss, and the mean squared gap between the critics' values of the task's return."""
    log_policy, values = jax.vmap(replay, (None, 0))(network, batch)
    running = batch.running[:, :-1].astype(jnp.float32)

    def mean(x: Array) -> Array:
        return jnp.tensordot(running, x, 2) / jnp.maximum(running.sum(), 1)

    # The actor makes actions with a positive advantage likelier, but only so far.
    advantages = advantages - mean(advantages)
    advantages = advantages / (jnp.sqrt(mean(advantages**2)) + 1e-6)
    log_probability = (log_policy * batch.last_action[:, 1:]).sum(axis=-1)
    ratio = jnp.exp(log_probability - batch.log_probability[:, :-1])
    gain = mean(jnp.minimum(ratio * advantages, ratio.clip(1 - CLIP, 1 + CLIP) * advantages))
    entropy = mean(-(jnp.exp(log_policy) * log_policy).sum(axis=-1))

    # Each critic fits its own λ-return, and the gap between the two is the extra loss.
    error = mean((values - targets) ** 2).mean(axis=0)
    gap = mean((values[:, :, 0] - values[:, :, 1]) ** 2)
    critics = ((1 - settings.weights) * error + settings.weights * gap).sum()
    return critics - gain - settings.entropy * entropy, gap[0]


def _adam(settings: Settings, updates: int) -> optax.GradientTransformation:
    rate = optax.linear_schedule(settings.rate, 0, updates * PASSES)
    return optax.chain(optax.clip_by_global_norm(MAX_GRADIENT_NORM), optax.adam(rate, eps=1e-5))


@partial(jax.jit, static_argnames="updates")
def _update(
    network: Network,
    moments: optax.OptState,
    task: Task,
    settings: Settings,
    random: Array,
    key: Array,
    updates: int,
) -> tuple[Network, optax.OptState, Array]:
    """Play one batch and learn from it. The last result is its mean return and squared gap."""
    key = jax.random.wrap_key_data(key)
    batch = jax.vmap(partial(play, network, task))(jax.random.split(key, BATCH))
    targets, advantages = jax.vmap(
        lambda one: targets_and_advantages(network, one, task.gamma, random, settings.lams)
    )(batch)

    def descend(carry: Any, _: None) -> tuple[Any, Array]:
        network, moments = carry
        gradient, gap = jax.grad(loss, has_aux=True)(network, batch, targets, advantages, settings)
        change, moments = _adam(settings, updates).update(gradient, moments)
        return (optax.apply_updates(network, change), moments), gap

    (network, moments), gaps = jax.lax.scan(descend, (network, moments), length=PASSES)
    discounting = task.gamma ** jnp.arange(task.horizon, dtype=jnp.float32)
    return network, moments, jnp.stack([(batch.reward[:, :-1] @ discounting).mean(), gaps[0]])


@partial(jax.jit, static_argnames="updates")
def _prepare(
    network: Network, task: Task, settings: Settings, key: Array, updates: int
) -> tuple[optax.OptState, Array, Array]:
    """Adam's first state, the matrices of the GVD's questions, and a key for each update."""
    question_key, play_key = jax.random.split(key)
    shape = 2, task.observation_size + 1, len(settings.weights) - 1
    random = jax.random.normal(question_key, shape, jnp.float32)
    keys = jax.random.key_data(jax.random.split(play_key, updates))
    return _adam(settings, updates).init(network), random, keys


def optimise(
    network: Network, task: Task, settings: Settings, key: Array, updates: int
) -> Iterator[tuple[Network, np.ndarray]]:
    """After each update: the network, and its batch's mean return and squared gap.

    The loop is Python's, since compiled code cannot be stopped by Ctrl-C.
    """
    moments, random, keys = _prepare(network, task, settings, key, updates)
    for row in np.asarray(keys):
        network, moments, scores = _update(network, moments, task, settings, random, row, updates)
        yield network, np.asarray(scores)
