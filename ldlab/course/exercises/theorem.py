"""Exercises of the lesson on Theorem 1."""

from typing import Any

import numpy as np
import sympy

from ldlab import envs
from ldlab.course import Exercise
from ldlab.envs.examples import two_bets
from ldlab.symbolic.theorem import zero_for_all_policies, zero_set


def _hedge(gamma: float, stake: float = 3) -> float:
    bets = two_bets(gamma)
    bets = bets.replace(R=np.where(abs(bets.R) == 2, np.sign(bets.R) * stake, bets.R))
    y = sympy.Symbol("y")
    pi = {"*": "pass", "first": [0.5, 0.5], "second": [y, 1 - y]}
    return float(sympy.solve(zero_set(bets, pi).curve, y)[0])


def _nudges() -> list[tuple[Any, ...]]:
    rng = np.random.default_rng(0)
    return [(*rng.dirichlet(np.ones(3), (2, 4)), size) for size in (0.1, 0.3)]


def _first_detected_length() -> int:
    return next(n for n in range(5) if not zero_for_all_policies(envs.tmaze(n)))


EXERCISES = {
    "hedge": Exercise(
        lambda: _hedge(0.8),
        {
            "The second bet comes a step later, so it counts γ times less.": lambda: _hedge(1),
            "That is for a stake of 2. The question has 3.": lambda: _hedge(0.8, stake=2),
            "That is for γ = 0.9. The question has γ = 0.8.": lambda: _hedge(0.9),
        },
        tolerance=6e-3,
    ),
    "nudge": Exercise(
        lambda pi, other, size: (1 - size) * pi + size * other,
        {
            "The rows no longer sum to 1. Take from π what you give to the other policy.": (
                lambda pi, other, size: pi + size * other
            ),
            "That is ε-greedy, which always moves the same way. Move towards `other`.": (
                lambda pi, other, size: (1 - size) * pi + size / pi.shape[1]
            ),
            "The weights are swapped: a small size should stay close to π.": (
                lambda pi, other, size: size * pi + (1 - size) * other
            ),
        },
        _nudges,
    ),
    "shortest": Exercise(
        _first_detected_length,
        {"Try shorter: the junction is aliased even with no corridor at all.": 1},
    ),
}
