"""Exercises of the lesson on learning from experience."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ldlab.course import Exercise


def _cases() -> Iterator[tuple[Any, ...]]:
    """Two random memories, and a deterministic one, which forgives a common mistake."""
    rng = np.random.default_rng(0)
    for size, certain in (2, False), (3, False), (2, True):
        pi = rng.dirichlet(np.ones(2), (3, size))
        mu = rng.dirichlet(np.full(size, 0.5), (3, size, 2))
        if certain:
            mu = np.eye(size)[mu.argmax(axis=-1)]
        yield pi, mu, rng.integers(3, size=4), rng.integers(2, size=4)


def _chance_of_actions(slip: str = "") -> Callable[..., float]:
    def chance(
        pi: np.ndarray, mu: np.ndarray, observations: np.ndarray, actions: np.ndarray
    ) -> float:
        b, product = np.eye(mu.shape[1])[0], 1.0
        for o, a in zip(observations, actions, strict=True):
            if slip == "written first":
                b = (b @ mu[o, :, a]) * pi[o, :, a]
            elif slip == "independent steps":
                product *= b @ pi[o, :, a]
                b = b @ mu[o, :, a]
            else:
                b = (b * pi[o, :, a]) @ mu[o, :, a]
        return float(product * b.sum())

    return chance


EXERCISES = {
    "still_set": Exercise(
        (0.8 * 0.9 + 0.2 * 0.3) * 0.9 + (0.8 * 0.1 + 0.2 * 0.7) * 0.3,
        {
            "That is after one corridor step. There are two.": 0.8 * 0.9 + 0.2 * 0.3,
            "A bit that is 0 can also become 1 in the corridor.": 0.8 * 0.9 * 0.9,
        },
        tolerance=1e-3,
    ),
    "chance_of_actions": Exercise(
        _chance_of_actions(),
        {
            "Right for a deterministic memory, but not for a random one. An action is evidence "
            "about the memory state, so it should change b too.": (
                _chance_of_actions("independent steps")
            ),
            "The agent acts first, and updates its memory afterwards.": (
                _chance_of_actions("written first")
            ),
        },
        _cases,
        tolerance=1e-9,
    ),
}
