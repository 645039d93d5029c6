"""Environments written in JAX, so that they compile together with the agent.

Chance comes in as `dice`, uniform numbers in [0, 1). Drawing those for a whole episode at once is
much faster than splitting a key at every step.
"""

from abc import abstractmethod
from itertools import product
from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ldlab.core.model import POMDP

_LONGEST_DEFAULT = 200  # steps in an episode: more cut fewer short, but slow every update


def draw(probabilities: Array, die: Array) -> Array:
    """The index at which the cumulative probability first passes `die`."""
    cumulative = jnp.cumsum(probabilities)
    return jnp.argmax(cumulative > die * cumulative[-1])


class Task(eqx.Module):
    """`step` pays rewards between -1 and 1, which `scale` turns back into the task's own units."""

    gamma: float = eqx.field(static=True)
    scale: float = eqx.field(static=True)
    horizon: int = eqx.field(static=True)  # where an episode is cut short
    observation_size: int = eqx.field(static=True)
    actions: int = eqx.field(static=True)

    @abstractmethod
    def reset(self, dice: Array) -> tuple[Any, Array]:
        """The first state and observation."""

    @abstractmethod
    def step(self, state: Any, action: Array, dice: Array) -> tuple[Any, Array, Array]:
        """The next state, its observation and the reward."""

    @abstractmethod
    def ended(self, state: Any) -> Array:
        """Whether the episode is over. From then on it stays over, and pays nothing."""

    def allowed(self, state: Any) -> Array:
        """Which actions may be taken."""
        return jnp.ones(self.actions, bool)


class Tabular(Task):
    """A simulator of an ldlab model. An observation is a one-hot vector."""

    T: Array
    R: Array
    Phi: Array
    p0: Array
    terminal: Array

    def _observe(self, state: Array, die: Array) -> Array:
        return jax.nn.one_hot(draw(self.Phi[state], die), self.observation_size, dtype=jnp.float32)

    def reset(self, dice: Array) -> tuple[Array, Array]:
        state = draw(self.p0, dice[0])
        return state, self._observe(state, dice[1])

    def step(self, state: Array, action: Array, dice: Array) -> tuple[Array, Array, Array]:
        following = draw(self.T[state, action], dice[0])
        return following, self._observe(following, dice[1]), self.R[state, action]

    def ended(self, state: Array) -> Array:
        return self.terminal[state]


def _default_horizon(model: POMDP) -> int:
    """The first step at which every episode has ended, or γᵗ < 0.01."""
    possible = model.p0 > 0
    for steps in range(1, _LONGEST_DEFAULT):
        possible = model.T[possible].any(axis=(0, 1)) & ~model.terminal
        if not possible.any() or model.gamma**steps < 0.01:
            return steps
    return _LONGEST_DEFAULT


def tabular(model: POMDP) -> Tabular:
    scale = float(abs(model.R).max()) or 1.0
    tables = (model.T, model.R / scale, model.Phi, model.p0)
    T, R, Phi, p0 = (jnp.asarray(table, jnp.float32) for table in tables)
    sizes = _default_horizon(model), len(model.observations), len(model.actions)
    return Tabular(model.gamma, scale, *sizes, T, R, Phi, p0, jnp.asarray(model.terminal))


class Battleship(Task):
    """A state is a pair of boards: the cells that hold a ship, and the cells already shot at."""

    layouts: Array  # [layout, cell]: every way to place the ships

    def reset(self, dice: Array) -> tuple[tuple[Array, Array], Array]:
        ships = self.layouts[(dice[0] * len(self.layouts)).astype(int)]
        return (ships, jnp.zeros_like(ships)), jnp.zeros(self.actions, jnp.float32)

    def step(
        self, state: tuple[Array, Array], action: Array, dice: Array
    ) -> tuple[tuple[Array, Array], Array, Array]:
        ships, shot = state
        target = jnp.arange(self.actions) == action
        hit = (target & ships & ~shot).any().astype(jnp.float32)
        return (ships, shot | target), target * (2 * hit - 1), hit

    def ended(self, state: tuple[Array, Array]) -> Array:
        ships, shot = state
        return ~(ships & ~shot).any()

    def allowed(self, state: tuple[Array, Array]) -> Array:
        _, shot = state
        return ~shot | self.ended(state)


def _placements(side: int, length: int) -> list[np.ndarray]:
    boards = []
    for row, column in product(range(side), range(side - length + 1)):
        board = np.zeros((side, side), bool)
        board[row, column : column + length] = True
        boards += [board.ravel(), board.T.ravel()]
    return boards


def battleship() -> Battleship:
    """Two ships, of four cells and of three, lie hidden on a 5 × 5 board. A hit pays 1; γ = 0.9.

    An action shoots at a cell that has not been shot at. The observation shows only the last
    shot: 25 numbers, with +1 at its cell for a hit, or -1 for a miss.
    """
    side, cells = 5, 25
    pairs = product(_placements(side, 4), _placements(side, 3))
    layouts = np.unique([long | short for long, short in pairs if not (long & short).any()], axis=0)
    return Battleship(
        gamma=0.9,
        scale=1.0,
        horizon=cells,
        observation_size=cells,
        actions=cells,
        layouts=jnp.asarray(layouts),
    )
