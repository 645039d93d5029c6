"""Greedy TD control over (observation, memory): the plainest way to get a policy from a log."""

import numpy as np
from scipy.sparse import csr_array

from ldlab.sampling.episodes import Episodes, complete_steps, last_steps
from ldlab.sampling.replay import with_drawn_memory

_MOST_SWEEPS = 500  # of Q-learning; at γ = 0.99, under 1% of a value is then missing


def greedy_policy(log: Episodes, mu: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """`pi[o,m,a]`, where Q-learning comes to rest on the log as seen through the memory `mu`.

    It takes only actions that the log tried, and acts at random where it tried none.
    """
    O, M, A, _ = mu.shape
    log = with_drawn_memory(log, mu, rng)
    complete = complete_steps(log)
    states = log.observations * M + log.memories
    entries = (states * A + log.actions)[complete]
    following = np.roll(states, -1)[complete]
    continues = ~last_steps(log)[complete]

    visits = np.bincount(entries, minlength=O * M * A)
    shares = 1 / visits[entries]
    rewards = np.bincount(entries, shares * log.rewards[complete], O * M * A)
    moves = csr_array((shares * continues, (entries, following)), (O * M * A, O * M))
    tried = (visits > 0).reshape(O * M, A)
    allowed = tried | ~tried.any(axis=1, keepdims=True)

    v = np.zeros(O * M)
    for _ in range(_MOST_SWEEPS):
        q = (rewards + log.gamma * (moves @ v)).reshape(O * M, A)
        q = np.where(allowed, q, -np.inf)
        before, v = v, q.max(axis=1)
        if (v == before).all():
            break
    best = q == v[:, None]
    return (best / best.sum(axis=1, keepdims=True)).reshape(O, M, A)
