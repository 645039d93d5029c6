"""A model as a Gymnasium environment. Only `to_gymnasium` imports this module."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec
from gymnasium.vector.utils import batch_space

from ldlab._support.dice import Dice, Die
from ldlab._support.validation import ModelError, as_count
from ldlab.core.model import POMDP

_NOT_RESET = "call reset before step"


def _space(labels: tuple[str, ...]) -> Any:
    """The names are kept on the space, so that a wrapper that changes the space drops them."""
    space: Any = gymnasium.spaces.Discrete(len(labels))
    space.labels = labels
    return space


def _bad_action(action: Any, space: Any) -> ModelError:
    return ModelError(f"the action {action!r} is outside {space}; actions are given by number")


class Simulator(gymnasium.Env):
    """Observations and actions are positions in `model.observations` and `model.actions`."""

    def __init__(self, model: POMDP, horizon: int | None = None) -> None:
        self.model, self.horizon = model, horizon
        self.observation_space = _space(model.observations)
        self.action_space = _space(model.actions)
        self.spec = EnvSpec(
            "ldlab/POMDP-v0", f"{__name__}:Simulator", kwargs={"model": model, "horizon": horizon}
        )
        self._start, self._see, self._move = Die(model.p0), Die(model.Phi), Die(model.T)
        self._rewards, self._terminal = model.R.tolist(), model.terminal.tolist()
        self._state: int | None = None

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[int, dict[str, Any]]:
        super().reset(seed=seed)
        self._state, self._time = self._start.roll(self.np_random), 0
        return self._see.roll(self.np_random, self._state), {}

    def step(self, action: Any) -> tuple[int, float, bool, bool, dict[str, Any]]:
        if self._state is None:
            raise ModelError(_NOT_RESET)
        # The space's own check is slow, so a plain int skips it.
        plain = type(action) is int and 0 <= action < len(self.model.actions)
        if not (plain or self.action_space.contains(action)):
            raise _bad_action(action, self.action_space)
        rng, reward = self.np_random, self._rewards[self._state][action]
        self._state = self._move.roll(rng, self._state, int(action))
        self._time += 1
        ended = self._terminal[self._state]
        cut = self._time == self.horizon and not ended
        return self._see.roll(rng, self._state), reward, ended, cut, {}


class _Streams:
    """Stands in for one generator, but takes each number from a generator of its own."""

    def __init__(self, generators: np.ndarray) -> None:
        self._generators = generators

    def random(self, count: int) -> np.ndarray:
        return np.fromiter((generator.random() for generator in self._generators), float, count)


class VectorSimulator(gymnasium.vector.VectorEnv):
    """Many copies in step. One whose episode is over spends its next step on a reset.

    For speed the copies share one generator, until some are given seeds of their own.
    """

    def __init__(self, model: POMDP, horizon: int | None, copies: int) -> None:
        self.model, self.horizon, self.num_envs = model, horizon, copies
        self.single_observation_space = _space(model.observations)
        self.single_action_space = _space(model.actions)
        self.observation_space = batch_space(self.single_observation_space, copies)
        self.action_space = batch_space(self.single_action_space, copies)
        self.autoreset_mode = gymnasium.vector.AutoresetMode.NEXT_STEP
        self.metadata = {"autoreset_mode": self.autoreset_mode}
        self._start, self._see, self._move = Dice(model.p0[None]), Dice(model.Phi), Dice(model.T)
        self._terminal = model.terminal
        self._states, self._shown, self._times = np.zeros((3, copies), dtype=int)
        self._over = np.zeros(copies, dtype=bool)
        self._was_reset = False
        self._generators: np.ndarray | None = None

    def _rng(self, copies: Any) -> Any:
        return self.np_random if self._generators is None else _Streams(self._generators[copies])

    def _restart(self, copies: np.ndarray) -> None:
        """Draw a start state for each copy in the mask."""
        self._states[copies] = self._start.roll(self._rng(copies), np.zeros(copies.sum(), int))
        self._times[copies] = 0

    def _chosen(self, options: Any) -> np.ndarray:
        """Which copies a reset applies to."""
        mask = np.asarray((options or {}).get("reset_mask", np.ones(self.num_envs, dtype=bool)))
        if mask.shape != (self.num_envs,) or mask.dtype != bool or not mask.any():
            raise ModelError(f"reset_mask must hold {self.num_envs} booleans, at least one True")
        if not (self._was_reset or mask.all()):
            raise ModelError("reset every copy before you reset some with reset_mask")
        return mask

    def _seed(self, seed: Any, chosen: np.ndarray) -> None:
        if seed is None:
            return
        if not np.iterable(seed):
            seed = as_count("seed", seed)
            if chosen.all():
                super().reset(seed=seed)
                self._generators = None
                return
            seed = range(seed, seed + self.num_envs)
        seeds = [None if each is None else as_count("seed", each) for each in seed]
        if len(seeds) != self.num_envs:
            raise ModelError(f"there are {len(seeds)} seeds for {self.num_envs} copies")
        if self._generators is None:
            self._generators = np.array(self.np_random.spawn(self.num_envs))
        for i in np.flatnonzero(chosen):
            if seeds[i] is not None:
                self._generators[i] = np.random.default_rng(seeds[i])

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple[np.ndarray, dict[str, Any]]:
        """`seed` may be a list, with one for each copy. `options["reset_mask"]` chooses copies."""
        chosen = self._chosen(options)
        self._seed(seed, chosen)
        self._restart(chosen)
        self._over[chosen], self._was_reset = False, True
        self._shown[chosen] = self._see.roll(self._rng(chosen), self._states[chosen])
        return self._shown.copy(), {}

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        if not self._was_reset:
            raise ModelError(_NOT_RESET)
        if not self.action_space.contains(actions):
            raise _bad_action(actions, self.action_space)
        actions, states, over = np.asarray(actions), self._states, self._over
        rewards = np.where(over, 0, self.model.R[states, actions])
        self._times += 1
        # With its own seed, a copy draws just what a single environment would.
        moving = slice(None) if self._generators is None else ~over
        states[moving] = self._move.roll(self._rng(moving), states[moving], actions[moving])
        self._restart(over)
        ended = self._terminal[states] & ~over
        cut = (self._times == self.horizon) & ~ended
        self._over, self._shown = ended | cut, self._see.roll(self._rng(slice(None)), states)
        return self._shown.copy(), rewards, ended, cut, {}
