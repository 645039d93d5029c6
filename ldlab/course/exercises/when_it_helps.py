"""Exercises of the lesson on when Λ helps."""

import numpy as np

from ldlab.course import Exercise


def _scores() -> list[tuple[np.ndarray, np.ndarray]]:
    return [
        (np.array([0.9, 0.5, 0.7, 0.2, 0.8]), np.array([0.7, 0.4, 0.7, 0.1, 0.5])),
        (np.array([0.1, 0.6, 0.3]), np.array([0.4, 0.7, 0.9])),
    ]


def _error(scores: np.ndarray, ddof: int = 1) -> float:
    return float(scores.std(ddof=ddof) / np.sqrt(len(scores)))


def _last_observation(O: int, A: int, first: int = 1) -> np.ndarray:
    memory = np.zeros((O, O + 1, A, O + 1))
    for o in range(O):
        memory[o, :, :, first + o] = 1
    return memory


EXERCISES = {
    "paired": Exercise(
        lambda ours, theirs: ((ours - theirs).mean(), _error(ours - theirs)),
        {
            "That error treats the two methods as independent. Subtract seed by seed first.": (
                lambda ours, theirs: (
                    (ours - theirs).mean(),
                    np.hypot(_error(ours), _error(theirs)),
                )
            ),
            "Use ddof=1: the mean was estimated from the same seeds.": (
                lambda ours, theirs: ((ours - theirs).mean(), _error(ours - theirs, 0))
            ),
            "That is the standard deviation. The mean of n seeds varies √n times less.": (
                lambda ours, theirs: ((ours - theirs).mean(), (ours - theirs).std(ddof=1))
            ),
        },
        _scores,
    ),
    "last_observation": Exercise(
        _last_observation,
        {
            "State 0 is kept for the start, so observation o leads to state o + 1.": (
                lambda O, A: _last_observation(O, A, 0)
            ),
        },
        [(3, 2), (2, 4)],
    ),
}
