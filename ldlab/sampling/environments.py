"""A Gymnasium environment, seen as numbered observations and actions."""

import inspect
import math
from itertools import product
from typing import Any

import numpy as np

from ldlab._support.limits import check_room
from ldlab._support.validation import MAX_REWARD, ModelError, as_label

_OLD_API = (
    "the environment follows the old Gym API: {}. In Gymnasium, reset(seed=...) returns "
    "(observation, info), and step returns (observation, reward, terminated, truncated, info); "
    "the shimmy package converts old environments"
)
_BYTES_EACH = 2048  # allowed for each point of a space, and each pair of observation and action
_BINNING = {
    "observation": "TransformObservation(env, lambda x: int(np.digitize(x[0], [-0.1, 0.1])), "
    "gymnasium.spaces.Discrete(3))",
    "action": "TransformAction(env, lambda a: np.float32([a - 1]), gymnasium.spaces.Discrete(3))",
}


def _ranges(kind: str, space: Any) -> list[range]:
    """The values that each whole number in a point of `space` can take."""
    if isinstance(getattr(space, "spaces", None), tuple):
        if all(hasattr(part, "n") and not part.shape for part in space.spaces):
            return [values for part in space.spaces for values in _ranges(kind, part)]
    elif type(space).__name__ == "MultiBinary":
        return [range(2)] * math.prod(space.shape)
    elif hasattr(space, "nvec") or hasattr(space, "n"):
        sizes = np.ravel(space.nvec if hasattr(space, "nvec") else space.n)
        starts = np.broadcast_to(np.ravel(getattr(space, "start", 0)), sizes.shape)
        return [range(int(low), int(low) + int(n)) for low, n in zip(starts, sizes, strict=True)]
    raise ModelError(
        f"the {kind} space must be Discrete, MultiDiscrete, MultiBinary or a Tuple of Discrete, "
        f"not {space}. Put it into bins with a wrapper, as in gymnasium.wrappers.{_BINNING[kind]}"
    )


class Space:
    """Numbers the points of a finite space. `values[i]` is point i, and `numbers[i]` that as text.

    `labels[i]` is its name, if the space has names, and otherwise the same text.
    """

    def __init__(self, kind: str, space: Any) -> None:
        self._ranges = _ranges(kind, space)
        size = math.prod(len(values) for values in self._ranges)
        check_room(_BYTES_EACH * size, f"the {size:,} {kind}s of this environment")
        self._is_tuple, self._shape = hasattr(space, "spaces"), getattr(space, "shape", None) or ()
        self._has_parts = bool(self._is_tuple or self._shape)
        points: list[Any] = list(product(*self._ranges) if self._has_parts else self._ranges[0])
        self.numbers = tuple(map(as_label, points))
        self.labels = getattr(space, "labels", None) or self.numbers
        self._positions = {point: i for i, point in enumerate(points)}
        self._points = np.array(points, dtype=getattr(space, "dtype", None))
        if self._shape:
            self._points = self._points.reshape(size, *self._shape)
        self.values = list(self._points) if self._shape else points

    def position(self, value: Any) -> int:
        try:
            return self._positions[value]
        except (KeyError, TypeError):
            pass
        try:
            parts = np.ravel(value)
            return self._positions[tuple(parts.tolist()) if self._has_parts else parts.item()]
        except (KeyError, TypeError, ValueError):
            raise ModelError(f"the environment showed {value!r}, outside its own space") from None

    def positions(self, batch: Any) -> np.ndarray:
        """`position`, for what a vector environment shows."""
        parts = batch if self._is_tuple else np.reshape(batch, (len(batch), -1)).T
        try:
            offsets = [part - r.start for part, r in zip(parts, self._ranges, strict=True)]
            return np.ravel_multi_index(offsets, [len(values) for values in self._ranges])
        except (TypeError, ValueError):
            raise ModelError("the environment showed something outside its own space") from None

    def batch(self, positions: np.ndarray) -> Any:
        """`values`, as a vector environment takes them."""
        points = self._points[positions]
        return tuple(points.T) if self._is_tuple else points


def _as_reward(reward: Any) -> float:
    try:
        number = reward if type(reward) is float else float(np.asarray(reward).item())
        if abs(number) <= MAX_REWARD:
            return number
    except (TypeError, ValueError):
        pass
    raise ModelError(f"the environment paid {reward!r}, but a reward is one finite number")


class Environment:
    """An environment, or the id of one. `copies` is None unless it is a vector environment."""

    def __init__(self, env: Any) -> None:
        if isinstance(env, str):
            import gymnasium  # not above, so that ldlab starts faster

            try:
                env = gymnasium.make(env)
            except (gymnasium.error.Error, ImportError) as error:
                raise ModelError(f"Gymnasium cannot make {env!r}: {error}") from None
        if isinstance(env, type) or not (hasattr(env, "reset") and hasattr(env, "step")):
            raise ModelError(
                f"expected a Gymnasium environment or its id, not {type(env).__name__}; "
                "ldlab.envs.to_gymnasium makes one from a model"
            )
        try:
            inspect.signature(env.reset).bind(seed=0)
        except TypeError:
            raise ModelError(_OLD_API.format("reset takes no seed")) from None
        self.env, self.copies = env, getattr(env, "num_envs", None)
        prefix = "" if self.copies is None else "single_"
        self.observations = Space("observation", getattr(env, f"{prefix}observation_space", None))
        self.actions = Space("action", getattr(env, f"{prefix}action_space", None))
        pairs = len(self.observations.labels) * len(self.actions.labels)
        check_room(_BYTES_EACH * pairs, f"{pairs:,} pairs of observation and action")
        self.axes = {"observation": self.observations.labels, "action": self.actions.labels}

    def reset(self, seed: int | None) -> Any:
        """The position of the first observation, or of each copy's."""
        result = self.env.reset(seed=seed)
        if not (isinstance(result, tuple) and len(result) == 2 and isinstance(result[1], dict)):
            raise ModelError(_OLD_API.format("reset returns the observation alone"))
        space = self.observations
        return space.position(result[0]) if self.copies is None else space.positions(result[0])

    def _step(self, action: Any) -> Any:
        result = self.env.step(action)
        if not isinstance(result, tuple | list) or len(result) != 5:
            raise ModelError(_OLD_API.format("step does not return five values"))
        return result

    def step(self, action: int) -> tuple[int, float, bool, bool]:
        """The next observation, the reward, whether the episode ended and whether it was cut."""
        shown, reward, ended, cut, _ = self._step(self.actions.values[action])
        return self.observations.position(shown), _as_reward(reward), bool(ended), bool(cut)

    def resets_take_a_step(self) -> bool:
        """Does a copy whose episode is over ignore its next action, and reset instead?"""
        # Before Gymnasium 1.4, vector environments of one class share their metadata.
        mode = getattr(getattr(self.env, "unwrapped", self.env), "autoreset_mode", None)
        mode = mode or getattr(self.env, "metadata", {}).get("autoreset_mode", "NextStep")
        mode = getattr(mode, "value", mode)
        if mode not in ("NextStep", "SameStep"):
            raise ModelError(f"a vector environment must reset itself, but its autoreset is {mode}")
        return bool(mode == "NextStep")

    def step_all(self, actions: np.ndarray) -> tuple[np.ndarray, ...]:
        """`step`, for each copy of a vector environment, and then the observations reached.

        Those differ from the ones shown where a copy was reset in the same step.
        """
        batch, rewards, ended, cut, info = self._step(self.actions.batch(actions))
        rewards = np.array(rewards, dtype=float).ravel()
        if len(rewards) != self.copies or not (abs(rewards) <= MAX_REWARD).all():
            raise ModelError("the environment must pay each copy one finite number")
        shown = self.observations.positions(batch)
        ended, cut = np.array(ended, bool), np.array(cut, bool)
        reached = shown.copy()
        if not self.resets_take_a_step():
            finals = info.get("final_obs")
            for i in np.flatnonzero(ended | cut):
                reached[i] = -1 if finals is None else self.observations.position(finals[i])
        return shown, rewards, ended, cut, reached
