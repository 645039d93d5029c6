"""Episodes that were recorded elsewhere, as one sequence for each."""

from collections.abc import Iterable, Sequence
from numbers import Integral
from typing import Any

import numpy as np

from ldlab._support.validation import (
    MAX_REWARD,
    ModelError,
    as_floats,
    as_label,
    as_labels,
    as_number,
    in_unit_interval,
)
from ldlab.sampling.episodes import Episodes


def _per_episode(name: str, episodes: Any) -> list[list[Any]]:
    try:
        listed = list(episodes)
        if any(isinstance(episode, str | bytes) for episode in listed):
            raise TypeError
        return [list(episode) for episode in listed]
    except TypeError:
        raise ModelError(f"{name} must hold one sequence for each episode") from None


def _is_discrete(value: Any) -> bool:
    if isinstance(value, tuple | list) or np.ndim(value) == 1:
        return all(map(_is_discrete, value))
    return isinstance(value, str | Integral | np.bool_)


def _numbered(kind: str, episodes: list[list[Any]]) -> tuple[np.ndarray, tuple[str, ...]]:
    """Each step's position among the values that occur, and their names, in sorted order."""
    steps = [
        tuple(value) if isinstance(value, list) or getattr(value, "shape", ()) != () else value
        for episode in episodes
        for value in episode
    ]
    try:
        values = sorted(set(steps))
        if not all(map(_is_discrete, values)):
            raise TypeError
    except TypeError:
        raise ModelError(
            f"{kind} must be all names, all whole numbers or all tuples of those; "
            "bin continuous ones"
        ) from None
    positions = {value: i for i, value in enumerate(values)}
    labels = as_labels(kind, map(as_label, values), len(values))
    return np.array([positions[value] for value in steps]), labels


def from_arrays(
    observations: Iterable[Sequence[Any]],
    actions: Iterable[Sequence[Any]],
    rewards: Iterable[Sequence[float]],
    *,
    ended: bool | Sequence[bool],
    gamma: float,
) -> Episodes:
    """Episodes from one sequence each: at step t, what was seen, what was done and what that paid.

    `ended` says, for all or for each, whether it reached its end rather than being cut short. A
    final observation may follow the last action. The policy must depend on the observation alone.
    """
    gamma = in_unit_interval("gamma", as_number("gamma", gamma))
    names = "observations", "actions", "rewards"
    seen, done, paid = map(_per_episode, names, (observations, actions, rewards))
    if not len(seen) == len(done) == len(paid):
        raise ModelError(
            f"there are {len(seen)} episodes of observations, {len(done)} of actions "
            f"and {len(paid)} of rewards"
        )
    shown, lengths, pays = (np.array([len(e) for e in column]) for column in (seen, done, paid))
    for i in np.flatnonzero((lengths != pays) | ~np.isin(shown - lengths, (0, 1))):
        raise ModelError(
            f"episode {i} has {shown[i]} observations, {lengths[i]} actions and {pays[i]} rewards"
        )
    flags = as_floats("ended", ended)
    if flags.shape not in ((), (len(seen),)) or not np.isin(flags, (0, 1)).all():
        raise ModelError(f"ended must be True or False, once or for each of {len(seen)} episodes")
    r = as_floats("rewards", [reward for episode in paid for reward in episode])
    if len(r) == 0:
        raise ModelError("the episodes hold no steps")
    if r.size != len(r) or not (abs(r) <= MAX_REWARD).all():
        raise ModelError(f"rewards must be finite numbers up to {MAX_REWARD:g}, one for each step")
    o, observation_labels = _numbered("observations", seen)
    a, action_labels = _numbered("actions", done)
    flags = np.broadcast_to(flags, len(seen)).astype(bool) | (lengths == 0)
    ends, has_final = shown.cumsum() - 1, shown > lengths
    final, o = np.where(has_final, o[ends], -1), np.delete(o, ends[has_final])
    axes = {"observation": observation_labels, "action": action_labels}
    states, memories = np.full_like(o, -1), np.zeros_like(o)
    return Episodes(states, o, memories, a, r.ravel(), lengths, flags, gamma, axes, final)
