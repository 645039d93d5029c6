"""An agent that acts, one observation at a time."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ldlab._support.dice import Die
from ldlab._support.table import Table
from ldlab._support.validation import Axes, ModelError, as_count, as_label, as_labels, index_of
from ldlab.sampling.agents import memory_for, policy_for
from ldlab.sampling.environments import Environment, Space


def _stated(axis: str, own: Sequence[str], space: Space, given: Any) -> tuple[str, ...]:
    """The agent's name for each point of `space`, as the user has `given` them."""
    if isinstance(given, Mapping):
        names = [f"unnamed {axis} {label}" for label in space.labels]
        for name, value in given.items():
            is_label = isinstance(value, str) and value in space.labels
            try:
                names[space.labels.index(value) if is_label else space.position(value)] = name
            except ModelError:
                raise ModelError(f"the environment has no {axis} {value!r}") from None
        given = names
    labels = as_labels(f"{axis}s", given, len(space.labels))
    for name in own:
        if name not in labels:
            raise ModelError(f"{axis}s= gives the agent's {axis} {name!r} no place of its own")
    return labels


def _names(axis: str, own: Sequence[str], space: Space, given: Any) -> Sequence[str]:
    """What the agent calls each point of `space`: the name given, else its label or its number."""
    if given is not None:
        return _stated(axis, own, space, given)
    names = space.labels
    if set(own).isdisjoint(names) and set(own) <= set(space.numbers):
        return space.numbers
    unknown = [name for name in own if name not in names]
    if axis == "observation" and 0 < len(unknown) < len(own):
        message = f"the environment has no observation {unknown[0]!r}; see observations=[...]"
        warnings.warn(message, stacklevel=2)
    return names


class Actor:
    """Call `reset` before each episode, and `act` at each step. `state` is the memory's state."""

    def __init__(
        self,
        policy: Table,
        memory: Table,
        env: Any,
        seed: int,
        actions: Any = None,
        observations: Any = None,
    ) -> None:
        """`actions` and `observations` say what the agent's names mean in the environment.

        Each is a list of the names in the environment's order, or a dict from a name to its value.
        """
        self._env = None if env is None else Environment(env)
        if self._env and self._env.copies is not None:
            raise ModelError("an actor plays a single environment, not a vector environment")
        seen, done = policy.axes["observation"], policy.axes["action"]
        self._axes: Axes = {"observation": seen, "action": done}
        if self._env:
            self._axes = {
                "observation": _names("observation", seen, self._env.observations, observations),
                "action": _names("action", done, self._env.actions, actions),
            }
        elif actions is not None or observations is not None:
            raise ModelError("actions= and observations= match names to an environment; give one")
        mu = memory_for(self._axes, memory)
        self._choose, self._remember = Die(policy_for(self._axes, policy, mu.shape[1])), Die(mu)
        # A stream of its own: with the environment's seed, actions would echo its dice.
        self._rng = np.random.default_rng([as_count("seed", seed), 1])
        self.state = 0

    def reset(self) -> None:
        self.state = 0

    def act(self, observation: Any) -> Any:
        """The action, as the environment takes it. Without an environment, both are labels."""
        if self._env:
            o = self._env.observations.position(observation)
        else:
            o = index_of("observation", as_label(observation), self._axes["observation"])
        a = self._choose.roll(self._rng, o, self.state)
        self.state = self._remember.roll(self._rng, o, self.state, a)
        return self._env.actions.values[a] if self._env else self._axes["action"][a]
