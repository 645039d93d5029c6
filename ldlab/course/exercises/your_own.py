"""Exercises of the lesson on bringing your own POMDP."""

from typing import Any

import numpy as np

from ldlab import envs
from ldlab.analysis.zeros import is_clearly_positive
from ldlab.core.agent import as_policy
from ldlab.core.model import POMDP
from ldlab.core.values import expected_return
from ldlab.course import Exercise, Verdict

_GAMMA = 0.9


def _belief_cases() -> list[tuple[Any, ...]]:
    model, rng = envs.network(), np.random.default_rng(0)
    beliefs = rng.dirichlet(np.ones(len(model.states)), 3)
    return [(b, np.array(model.T[:, a]), np.array(model.Phi[:, 1])) for a, b in enumerate(beliefs)]


def _normalised(weights: np.ndarray) -> np.ndarray:
    return weights / weights.sum()


def _indicator(model: Any) -> Verdict:
    """Judged by behaviour, so the states and observations may have any names."""
    if not isinstance(model, POMDP):
        return Verdict(False, "Pass the model that build_model returns.")
    if sorted(model.actions) != ["leave", "turn"] or model.gamma != _GAMMA:
        return Verdict(False, "Keep the door's two actions, 'turn' and 'leave', and its γ.")
    for p in (0.2, 0.7):
        pi = {"*": {"turn": p, "leave": 1 - p}}
        if not np.isclose(expected_return(model, pi), -(1 - p) / (1 + _GAMMA * p)):
            return Verdict(False, "Change only what is seen: keep the moves, rewards and start.")
        if is_clearly_positive(model, as_policy(model, pi).values):
            return Verdict(False, "Λ is not zero yet: two states that differ still look alike.")
    return Verdict(True, "Correct.")


EXERCISES = {
    "indicator": _indicator,
    "belief": Exercise(
        lambda b, T, likelihood: _normalised(b @ T * likelihood),
        {
            "A belief sums to 1. Divide by the chance of this observation.": (
                lambda b, T, likelihood: b @ T * likelihood
            ),
            "The observation comes from the state arrived in: move first, then weigh.": (
                lambda b, T, likelihood: _normalised((b * likelihood) @ T)
            ),
            "T is transposed: its rows are the states left, so it is b @ T.": (
                lambda b, T, likelihood: _normalised(T @ b * likelihood)
            ),
            "That is the prediction. It has yet to use the observation.": lambda b, T, _: b @ T,
        },
        _belief_cases,
    ),
    "blind_start": Exercise(
        4 * _GAMMA**7,
        {
            "That is the optimum of an agent that saw the colour.": 4 * _GAMMA**6,
            "That is a blind guess. Can the agent get to see the colour after all?": (
                _GAMMA**6 * (4 - 0.1) / 2
            ),
        },
        tolerance=2e-3,
    ),
}
