"""Exercises of the lesson on samples."""

from typing import Any

import numpy as np

from ldlab.course import Exercise


def _flips() -> list[tuple[Any, ...]]:
    rng = np.random.default_rng(0)
    signs = rng.choice([-1, 1], (99, 12))
    return [(rng.normal(shift, 1, 12), signs) for shift in (0.1, -0.5, 3)]


def _as_large(shares: np.ndarray, signs: np.ndarray) -> int:
    return int((abs(signs @ shares) >= abs(shares.sum())).sum())


EXERCISES = {
    "weighted_mean": Exercise(
        (0.5 * 2 + 0.25 * 4) / (0.5 + 0.25),
        {
            "Both visits count alike there. The one at step t should count γᵗ.": (2 + 4) / 2,
            "Divide by the sum of the weights.": 0.5 * 2 + 0.25 * 4,
        },
        tolerance=6e-3,
    ),
    "p_value": Exercise(
        lambda shares, signs: (1 + _as_large(shares, signs)) / (1 + len(signs)),
        {
            "Count the data as one of the flips, above and below, or p can be 0.": (
                lambda shares, signs: _as_large(shares, signs) / len(signs)
            ),
            "A gap of either sign is evidence: compare absolute values.": lambda shares, signs: (
                (1 + (signs @ shares >= shares.sum()).sum()) / (1 + len(signs))
            ),
        },
        _flips,
    ),
    "false_alarms": Exercise(
        0.99**30,
        {
            "That is what the test promises if the shares are symmetric about 0. Are they?": 0.05,
            "That is the chance of at least one prize. What is p for a dataset with none?": (
                1 - 0.99**30
            ),
        },
        tolerance=6e-3,
    ),
}
