"""Exercises of the lesson on the benchmarks."""

from functools import cache

import numpy as np

from ldlab.course import Exercise
from ldlab.experiments.results import load_results


def _samples() -> list[tuple[np.ndarray, float, float]]:
    return [(np.array([-7.0, 1, 2, 4, 9]), -5.0, 10.0), (np.array([0.5, 3, 3.5]), 1.0, 4.0)]


def _summary(scores: np.ndarray, ddof: int = 1) -> tuple[float, float]:
    return scores.mean(), scores.std(ddof=ddof) / np.sqrt(len(scores))


@cache
def _share_solved() -> float:
    return float((load_results().scores("gradient", "tmaze", 1) > 0.95).mean())


EXERCISES = {
    "summary": Exercise(
        lambda r, low, high: _summary((r - low) / (high - low)),
        {
            "Use ddof=1: the mean was estimated from the same seeds.": (
                lambda r, low, high: _summary((r - low) / (high - low), 0)
            ),
            "Do not clip: a seed that is worse than the uniform policy scores below 0.": (
                lambda r, low, high: _summary(np.clip((r - low) / (high - low), 0, 1))
            ),
            "The uniform policy scores 0: subtract its return first.": (
                lambda r, low, high: _summary(r / high)
            ),
            "That is the standard deviation. The mean of n seeds varies √n times less.": (
                lambda r, low, high: (
                    (r.mean() - low) / (high - low),
                    r.std(ddof=1) / (high - low),
                )
            ),
        },
        _samples,
    ),
    "best_of_five": Exercise(
        lambda: 1 - (1 - _share_solved()) ** 5,
        {
            "That is the chance for one seed.": _share_solved,
            "That is the chance that all five fail.": lambda: (1 - _share_solved()) ** 5,
            "Chances of independent successes do not add.": lambda: 5 * _share_solved(),
        },
        tolerance=6e-3,
    ),
}
