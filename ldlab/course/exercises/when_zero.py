"""Exercises of the lesson on when Λ is zero."""

from typing import Any

import numpy as np

from ldlab.analysis.lemmas import reward_by_horizon, why_zero
from ldlab.course import Exercise
from ldlab.envs.examples import lost_through_w, two_orders


def _observation_tables() -> list[tuple[Any, ...]]:
    tables = np.eye(2), [[0.5, 0.5, 0], [0, 0, 1]], [[1, 0], [1, 0]], [[0.9, 0.1], [0, 1]]
    return [(np.array(Phi, dtype=float),) for Phi in (*tables, [[1, 0, 0], [0, 1, 0]])]


def _next_reward(gamma: float, side: int = 0) -> float:
    sides = reward_by_horizon(two_orders(gamma), {"*": "say-blue"}, 2)
    return sides[side][1, "blue", "say-blue"]


def _factor() -> str:
    coin = lost_through_w().replace(p0=[0.9, 0.1])
    return why_zero(coin, {"*": "call-heads"}).verdict[-1]


EXERCISES = {
    "is_block": Exercise(
        lambda Phi: ((Phi > 0).sum(axis=0) <= 1).all(),
        {
            "That asks whether each state has one observation. Ask it the other way round.": (
                lambda Phi: ((Phi > 0).sum(axis=1) <= 1).all()
            ),
            "An observation that no state shows does no harm.": (
                lambda Phi: ((Phi > 0).sum(axis=0) == 1).all()
            ),
        },
        _observation_tables,
    ),
    "next_reward": Exercise(
        lambda: _next_reward(0.5),
        {
            "The two blue states do not count alike: W weights step t by γᵗ.": (
                lambda: _next_reward(1)
            ),
            "That is the Markov rollout. The true episode knows which colour came first.": (
                lambda: _next_reward(0.5, side=1)
            ),
        },
        tolerance=6e-3,
    ),
    "factor": Exercise(
        _factor,
        {
            "Change the rewards, and Λ stays 0. So R is not what removes it.": "R",
            "This coin is never tossed again, so T keeps what is hidden.": "T",
        },
    ),
}
