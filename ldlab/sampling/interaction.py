"""Episodes from a Gymnasium environment, through `reset` and `step` alone."""

import math
from typing import Any

import numpy as np

from ldlab._support.dice import Dice, Die
from ldlab._support.limits import MAX_BYTES, check_room
from ldlab._support.validation import ModelError, as_count, as_number, in_unit_interval
from ldlab.core.agent import MemoryLike, PolicyLike
from ldlab.sampling.agents import memory_for, policy_for, with_memory
from ldlab.sampling.environments import Environment
from ldlab.sampling.episodes import STEP_BYTES, Episodes, without_memory


class Recorder:
    """Runs agents in an environment. An episode that lasts `horizon` steps is cut short."""

    def __init__(self, env: Any, gamma: float, horizon: int, seed: int) -> None:
        self.gamma = in_unit_interval("gamma", as_number("gamma", gamma))
        self.horizon, self._seed = as_count("horizon", horizon, 1), as_count("seed", seed)
        self.env, self._seeded = Environment(env), False
        # With the environment's own seed, the actions would be correlated with its transitions.
        self._rng = np.random.default_rng([self._seed, 1])

    def _reset(self) -> Any:
        seed = None if self._seeded else self._seed
        self._seeded = True
        return self.env.reset(seed)

    def record(
        self, pi: np.ndarray, mu: np.ndarray, steps: float = math.inf, episodes: float = math.inf
    ) -> Episodes:
        """Run `pi[o,m,a]` and `mu[o,m,a,n]` for at most this many steps, or episodes.

        A vector environment goes by `steps` alone, and each of its copies counts.
        """
        choices = (pi[..., None] * mu).reshape(*pi.shape[:2], -1)  # (a, n), as one number
        if self.env.copies is None:
            columns = self._one_by_one(choices, steps, episodes)
        else:
            columns = self._side_by_side(choices, int(steps) // self.env.copies)
        o, m, a, r, lengths, ended, *finals = columns
        axes = with_memory(self.env.axes, pi.shape[1])
        return Episodes(np.full(len(o), -1), o, m, a, r, lengths, ended, self.gamma, axes, *finals)

    def _one_by_one(self, choices: np.ndarray, steps: float, episodes: float) -> list[np.ndarray]:
        choose, M = Die(choices), choices.shape[1]
        taken: list[tuple[int, int, int, float]] = []
        endings: list[tuple[int, bool, int, int]] = []
        while len(taken) < steps and len(endings) < episodes:
            check_room(STEP_BYTES * (len(taken) + 1), "these episodes", "ask for fewer")
            o, m, before = self._reset(), 0, len(taken)
            for _ in range(int(min(self.horizon, steps - before, MAX_BYTES // STEP_BYTES))):
                a, n = divmod(choose.roll(self._rng, o, m), M)
                shown, reward, ended, cut = self.env.step(a)
                taken.append((o, m, a, reward))
                o, m = shown, n
                if ended or cut:
                    break
            endings.append((len(taken) - before, ended, o, m))
        check_room(STEP_BYTES * (len(taken) + 1), "these episodes", "set a shorter horizon")
        by_step = np.array(taken, dtype="i8, i8, i8, f8")
        by_episode = np.array(endings, dtype="i8, ?, i8, i8")
        return [
            rows[name].copy() for rows in (by_step, by_episode) for name in rows.dtype.names or ()
        ]

    def _side_by_side(self, choices: np.ndarray, turns: int) -> list[np.ndarray]:
        choose, M = Dice(choices), choices.shape[1]
        delayed = self.env.resets_take_a_step()
        taken = []
        for turn in range(turns):
            if turn % self.horizon == 0:
                o = self._reset()
                m, live = np.zeros_like(o), np.ones(len(o), dtype=bool)
            a, n = np.divmod(choose.roll(self._rng, o, m), M)
            shown, rewards, ended, cut, reached = self.env.step_all(a)
            over = ended | cut | ((turn + 1) % self.horizon == 0) | (turn + 1 == turns)
            taken.append((live, o, m, a, rewards, over, ended, reached, n))
            o, m = shown, np.where(live & ~over, n, 0)
            live = ~(over & delayed)  # a copy's step that only resets it is not recorded
        live, *columns = (np.array(column).T for column in zip(*taken, strict=True))
        o, m, a, rewards, over, *endings = (column[live] for column in columns)
        lengths = np.diff(np.flatnonzero(over), prepend=-1)
        return [o, m, a, rewards, lengths, *(column[over] for column in endings)]


def from_gymnasium(
    env: Any,
    pi: PolicyLike | None = None,
    memory: MemoryLike | None = None,
    *,
    gamma: float,
    episodes: int = 1000,
    seed: int = 0,
    horizon: int = 1000,
) -> Episodes:
    """Run a policy, by default the uniform one, in an environment with discrete spaces.

    `env` may be an id, such as "FrozenLake-v1". An episode that the environment truncates, or that
    lasts `horizon` steps, is cut short.
    """
    count = as_count("episodes", episodes, 1)
    check_room(STEP_BYTES * count, f"{count:,} episodes")
    recorder = Recorder(env, gamma, horizon, seed)
    if recorder.env.copies is not None:
        raise ModelError("from_gymnasium takes a single environment, not a vector environment")
    axes = recorder.env.axes
    O, A = map(len, axes.values())
    mu = np.ones((O, 1, A, 1)) if memory is None else memory_for(axes, memory)
    size = None if memory is None else mu.shape[1]
    policy = policy_for(axes, np.full((O, A), 1 / A) if pi is None else pi, size)
    recorded = recorder.record(policy, mu, episodes=count)
    return without_memory(recorded) if memory is None else recorded
