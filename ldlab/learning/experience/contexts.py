"""Each step's context: the longest recent history that the log holds often enough.

Contexts form a tree. Its roots are the observations, and each level looks one step further back,
at the observation, action and reward, until it reaches the start of the episode.
"""

from typing import NamedTuple

import numpy as np

from ldlab.sampling.episodes import Episodes

# More and rarer contexts hide less, but are slower and noisier. Tuned on the paper's seven models.
_MOST_CONTEXTS = 1000
_LEAST_VISITS = 8
_DEPTH = 100  # steps back, which bounds the work on long, repetitive episodes
_REWARD_CLASSES = 8  # more distinct rewards than this are told apart only by their quartile


class Contexts(NamedTuple):
    """`at[t]` is step t's context. `ancestors[level,x]` runs from x itself to its observation."""

    at: np.ndarray
    ancestors: np.ndarray


def tally(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The distinct keys, each key's position among them, and how often each occurs."""
    if keys.max() > 16 * len(keys):
        return np.unique(keys, return_inverse=True, return_counts=True)
    counts = np.bincount(keys)  # much faster than sorting
    distinct = np.flatnonzero(counts)
    positions = np.empty(len(counts), dtype=int)
    positions[distinct] = np.arange(len(distinct))
    return distinct, positions[keys], counts[distinct]


def _preceding(log: Episodes) -> np.ndarray:
    """What came before each step: 0 for the start, or else a number for the last (o, a, r)."""
    levels = np.unique(log.rewards)
    if len(levels) > _REWARD_CLASSES:
        levels = np.quantile(log.rewards, [0.25, 0.5, 0.75])
    pairs = log.observations * len(log.axes["action"]) + log.actions
    _, steps, _ = tally(pairs * _REWARD_CLASSES + levels.searchsorted(log.rewards))
    return np.where(log.times == 0, 0, 1 + np.roll(steps, 1))


def _grow(log: Episodes) -> tuple[np.ndarray, np.ndarray]:
    """Each step's node in the tree, and each node's parent. A root is its own parent."""
    O, M = len(log.axes["observation"]), len(log.axes.get("memory", [0]))
    # The logging agent's memory comes first. Left out, it would make an action look good in a
    # context merely because the agent knew when to take it.
    parents = np.concatenate([np.arange(O), np.arange(O).repeat(M)])
    nodes = O + log.observations * M + log.memories
    fixed, preceding = len(parents), _preceding(log)
    growing, visits = np.arange(len(nodes)), np.zeros(0, dtype=int)
    least, width = _LEAST_VISITS, preceding.max() + 1
    for depth in range(_DEPTH):
        before = preceding[growing - depth]
        keys, positions, counts = tally(nodes[growing] * width + before)
        ranked = np.sort(np.concatenate([visits, counts]))
        if len(ranked) > _MOST_CONTEXTS:
            least = max(least, ranked[-_MOST_CONTEXTS - 1] + 1)
        kept = counts >= least
        longer = kept[positions]
        new_nodes = len(parents) + kept.cumsum() - 1
        nodes[growing[longer]] = new_nodes[positions[longer]]
        parents = np.append(parents, keys[kept] // width)
        visits = np.append(visits, counts[kept])
        growing = growing[longer & (before > 0)]
        if len(growing) == 0:
            break
    # The bar rose along the way, so some nodes give way to their parents.
    survivor = np.arange(len(parents))
    for node in fixed + np.flatnonzero(visits < least):
        survivor[node] = survivor[parents[node]]
    return survivor[nodes], parents


def find_contexts(log: Episodes) -> Contexts:
    """The contexts that occur, numbered in the order of their observations."""
    nodes, parents = _grow(log)
    members, at, _ = tally(nodes)
    line = [members]
    while (parents[line[-1]] != line[-1]).any():
        line.append(parents[line[-1]])
    order = line[-1].argsort(kind="stable")
    return Contexts(order.argsort()[at], np.array(line)[:, order])
