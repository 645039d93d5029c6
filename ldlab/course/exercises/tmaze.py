"""Exercises of the T-Maze lesson."""

from functools import cache

import numpy as np

from ldlab import envs, symbolic
from ldlab.core.values import q_lambda, v_lambda
from ldlab.course import Exercise

_MOSTLY_UP = {"*": "right", "junction": {"up": 0.75, "down": 0.25}}


def _mc_and_td(gamma: float = 0.9, start: str = "red") -> tuple[float, ...]:
    return tuple(v_lambda(envs.tmaze(2, gamma), _MOSTLY_UP, lam)[start] for lam in (1, 0))


def _tables() -> list[tuple[np.ndarray, ...]]:
    maze, rng = envs.tmaze(2), np.random.default_rng(0)
    policies = rng.dirichlet(np.ones(4), (3, 5))
    return [(*(np.array(q_lambda(maze, pi, lam)) for lam in (0, 1)), pi) for pi in policies]


@cache
def _closing_length() -> int:
    fair = {"*": "right", "junction": {"up": 0.5, "down": 0.5}}
    return next(n for n in range(10, 0, -1) if symbolic.discrepancy(envs.tmaze(n), fair) == 0)


EXERCISES = {
    "red_start": Exercise(
        _mc_and_td,
        {
            "MC and TD are swapped: λ = 1 is MC, and λ = 0 is TD.": lambda: _mc_and_td()[::-1],
            "The discount is missing: the reward comes some steps after the start.": (
                lambda: _mc_and_td(gamma=1)
            ),
            "That is the blue start. After red, the goal is down.": (
                lambda: _mc_and_td(start="blue")
            ),
            "One factor of γ too many: the reward for the action at step t counts γᵗ.": (
                lambda: tuple(0.9 * value for value in _mc_and_td())
            ),
        },
        tolerance=6e-3,
    ),
    "discrepancy": Exercise(
        lambda td, mc, pi: np.sqrt((pi * (td - mc) ** 2).sum()),
        {
            "The policy weight is missing: each squared gap counts π(a|o).": (
                lambda td, mc, pi: np.sqrt(((td - mc) ** 2).sum())
            ),
            "That is Λ². Take the square root.": lambda td, mc, pi: (pi * (td - mc) ** 2).sum(),
            "π is inside the square. Square the gap first, then weight it.": (
                lambda td, mc, pi: np.sqrt(((pi * (td - mc)) ** 2).sum())
            ),
        },
        _tables,
    ),
    "closing_length": Exercise(
        _closing_length,
        {"With two corridor cells, the agent cannot tell how far it has to go.": 2},
    ),
}
