"""Exercises of the lesson on why hidden state matters."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ldlab.course import Exercise

_HIGH_SERVES, _PADDLE_DOWN = 0.75, 0.8
_AFTER_HIGH = 2 * _PADDLE_DOWN - 1


def _limits(high_serves: float) -> tuple[float, ...]:
    """What TD(λ) converges to at the high serve, for λ = 0, 0.5 and 1."""
    centre = (2 * high_serves - 1) * _AFTER_HIGH
    return tuple((1 - lam) * centre + lam * _AFTER_HIGH for lam in (0, 0.5, 1))


def _episodes() -> Iterator[tuple[Any, ...]]:
    rng = np.random.default_rng(0)
    for seen in ([0, 2], [1, 2, 2, 0, 2, 1]):
        episode = list(zip(seen, rng.normal(size=len(seen)).tolist(), strict=True))
        yield rng.normal(size=3), episode, 0.7, 0.3, 0.9


def _td_lambda(slip: str = "") -> Callable[..., np.ndarray]:
    def update(
        V: np.ndarray, episode: list[tuple[int, float]], lam: float, alpha: float, gamma: float
    ) -> np.ndarray:
        V, before, trace = V.copy(), V.copy(), np.zeros(len(V))
        estimates = before if slip == "offline" else V
        for t, (o, reward) in enumerate(episode):
            following = estimates[episode[t + 1][0]] if t + 1 < len(episode) else 0
            error = reward + gamma * following - estimates[o]
            trace *= {"no gamma": lam, "no trace": 0}.get(slip, gamma * lam)
            trace[o] = 1 if slip == "replacing" else trace[o] + 1
            V += alpha * error * trace
        return V

    return update


EXERCISES = {
    "limits": Exercise(
        _limits(_HIGH_SERVES),
        {
            "That is for equally likely serves. What is the centre worth now?": _limits(0.5),
            "The order is reversed: λ = 0 bootstraps, and λ = 1 is Monte Carlo.": (
                _limits(_HIGH_SERVES)[::-1]
            ),
        },
        tolerance=0.005,
    ),
    "td_lambda": Exercise(
        _td_lambda(),
        {
            "That is TD(0). Each TD error should also update what was seen earlier.": (
                _td_lambda("no trace")
            ),
            "The traces should fade by γλ at each step, and not by λ alone.": (
                _td_lambda("no gamma")
            ),
            "If an observation comes twice, both visits count: add 1 to its trace.": (
                _td_lambda("replacing")
            ),
            "That is the offline version. Compute each TD error from the latest V.": (
                _td_lambda("offline")
            ),
        },
        _episodes,
    ),
}
