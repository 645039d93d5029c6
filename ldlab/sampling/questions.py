"""Which values to estimate from a log: Q of the recorded rewards, or general values."""

import math
from dataclasses import dataclass
from typing import Any

import jax.numpy as jnp
import numpy as np

from ldlab._support.arrays import is_traced
from ldlab._support.limits import check_room
from ldlab._support.matrices import holds_matrices
from ldlab._support.questions import as_question, value_axes
from ldlab._support.table import Table
from ldlab._support.validation import Axes, ModelError, check_choice
from ldlab.sampling.episodes import Episodes, Settled, settled
from ldlab.sampling.lstd import Steps


@dataclass(frozen=True)
class Question:
    """The rewards `f[o,m,k]`, or None for the recorded ones, with the discounts `g[o,m]`.

    An entry is (o, m, a) if `axes` has actions, and otherwise (o, m). Where `axes` has an f,
    k stands for its label `columns[k]`.
    """

    axes: Axes
    g: np.ndarray
    f: np.ndarray | None = None
    columns: Any = (0,)

    @property
    def actions(self) -> int:
        return len(self.axes.get("action", [0]))

    def _entries(self, episodes: Episodes) -> np.ndarray:
        views = episodes.observations * self.g.shape[1] + episodes.memories
        return views * self.actions + episodes.actions % self.actions

    def by_step(self, episodes: Settled, memories: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """`rewards[t,k]` and `discounts[t]`, were the memory in these states."""
        f, g = self.f, self.g
        discounts = g[episodes.observations, memories]
        if f is None:
            return episodes.rewards[:, None], discounts
        rewards = f[episodes.observations, memories]
        if episodes.final is not None and episodes.gamma < 1:
            # As in a model, the observation that ends an episode goes on being shown for ever.
            known = (episodes.final >= 0) & (episodes.lengths > 0)
            last, o = episodes.lengths.cumsum()[known] - 1, episodes.final[known]
            if (f[o] != f[o, :1]).any() or (g[o] != g[o, :1]).any():
                raise ModelError(
                    "f and discount must not depend on memory once an episode has ended"
                )
            rewards[last] += discounts[last, None] * f[o, 0] / (1 - g[o, :1])
        return rewards, discounts

    def steps(self, episodes: Episodes, weighted: bool = True) -> Steps:
        log = settled(episodes)
        rewards, discounts = self.by_step(log, log.memories)
        return Steps(log, self._entries(log), rewards, discounts, weighted, self.actions)

    def visits(self, episodes: Episodes) -> np.ndarray:
        log = settled(episodes)
        return np.bincount(self._entries(log)[~log.added], minlength=self.g.size * self.actions)

    def weights(self, visits: Any) -> Any:
        """Each entry's weight in the norm: π(a|o,m) for Q, and 1 for a general value."""
        by_view = visits.reshape(-1, self.actions)
        total = by_view.sum(axis=1, keepdims=True)
        return (by_view / (total + (total < 1e-100))).ravel()

    def table(self, values: Any, known: Any, name: str) -> Table:
        """From `values[entry,k]`, which are blank unless `known[entry]`."""
        shape = tuple(len(labels) for labels in self.axes.values())
        spread = len(values), math.prod(shape) // len(values)
        if is_traced(values):
            full = jnp.zeros(spread).at[:, np.array(self.columns)].set(values)
            return Table(full.reshape(shape), self.axes, name)
        table = np.zeros(spread)
        table[:, np.array(self.columns)] = values
        blank = np.broadcast_to(~np.asarray(known)[:, None], spread)
        return Table(table.reshape(shape), self.axes, name, blank.reshape(shape))


def action_values(episodes: Episodes, axes: Axes) -> Question:
    views = len(axes["observation"]), len(axes.get("memory", [0]))
    return Question(axes, np.full(views, float(episodes.gamma)))


def general_values(episodes: Episodes, axes: Axes, f: Any, discount: Any) -> Question:
    """`f` and `discount` are as in `ldlab.gvf`, and `f="reward"` means the recorded rewards."""
    axes = {axis: labels for axis, labels in axes.items() if axis != "action"}
    if isinstance(f, str):
        check_choice("f", f, ["reward"])
    if holds_matrices(discount):
        raise ModelError(
            "an estimate from episodes takes one number as each discount; matrices need a model: "
            "see ldlab.gvf"
        )
    given = 0 if f is None or isinstance(f, str) else f
    table, g = as_question(given, discount, axes, episodes.gamma)
    if is_traced(table, g):
        raise ModelError(
            "an estimate can be differentiated in the memory, but not in f or discount"
        )
    if f is not None:
        return Question(axes, g, None if isinstance(f, str) else table)
    # The indicator of an observation that never occurs has the value 0, and needs no column.
    final = np.zeros(0, dtype=int) if episodes.final is None else episodes.final
    columns, (O, M) = np.union1d(episodes.observations, final[final >= 0]), g.shape
    numbers = 2 * O * M * O + 5 * len(episodes.rewards) * len(columns)
    what = f"{O:,} indicators over {len(episodes.rewards):,} steps"
    check_room(8 * numbers, what, "give one f")
    indicators = 1.0 * (np.arange(O)[:, None, None] == columns).repeat(M, axis=1)
    return Question(value_axes(axes, f), g, indicators, columns)
