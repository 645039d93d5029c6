"""The poster's setting, in which the reward is part of the observation."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ldlab._support.limits import check_size
from ldlab._support.table import Table
from ldlab.core.agent import as_memory, as_policy
from ldlab.core.model import POMDP, check_model
from ldlab.modelling.splitting import copy_names


@dataclass(frozen=True, eq=False)
class ObservedRewards:
    """`model` shows the last reward with each observation, and `reward[o]` reads it off."""

    model: POMDP
    reward: Table = field(repr=False)
    _original: POMDP = field(repr=False)
    _origin: np.ndarray = field(repr=False)

    def policy(self, pi: Any, size: int | None = None) -> Table:
        """A policy of the original model, for the new one. It ignores the reward."""
        return as_policy(self.model, as_policy(self._original, pi, size).values[self._origin], size)

    def memory(self, memory: Any) -> Table:
        """A memory of the original model, for the new one. It ignores the reward."""
        return as_memory(self.model, as_memory(self._original, memory).values[self._origin])


def _names(labels: tuple[str, ...], origin: np.ndarray, rewards: np.ndarray) -> list[str]:
    """After a reward of 4, "terminal" becomes "terminal+4". After none, the name is unchanged."""
    return copy_names(labels, origin, [f"{reward:+g}" if reward else "" for reward in rewards])


def observe_rewards(model: POMDP) -> ObservedRewards:
    """Split each state and observation by the reward `R[s,a]` that was paid on the way in.

    Copies move and pay as the original does, so a policy that ignores the reward keeps its return.
    """
    check_model(model)
    levels, level = np.unique(np.append(model.R, 0), return_inverse=True)
    paid, nothing = level[:-1].reshape(model.R.shape), level[-1]
    s, a, t = np.nonzero(model.T)
    arrives = np.zeros((len(model.states), len(levels)), dtype=bool)
    arrives[t, paid[s, a]] = True
    arrives[(model.p0 > 0) | ~arrives.any(axis=1), nothing] = True
    shown = (model.Phi > 0).T @ arrives
    shown[~shown.any(axis=1), nothing] = True
    check_size(int(arrives.sum()), len(model.actions), int(shown.sum()))

    state, after = np.nonzero(arrives)
    observation, showing = np.nonzero(shown)
    names = _names(model.observations, observation, levels[showing])
    observed = POMDP(
        model.T[state][..., state] * (paid[state][..., None] == after),
        model.R[state],
        model.Phi[np.ix_(state, observation)] * (after[:, None] == showing),
        model.p0[state] * (after == nothing),
        model.gamma,
        states=_names(model.states, state, levels[after]),
        actions=model.actions,
        observations=names,
        name=f"{model.name}, rewards observed",
        notes=(*model.notes, "Each observation also shows the reward of the step before."),
    )
    reward = Table(levels[showing], {"observation": names}, "reward")
    return ObservedRewards(observed, reward, model, observation)
