"""Exercises of the lesson on what a memory is."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ldlab import envs
from ldlab._support.validation import ModelError
from ldlab.core.agent import as_memory
from ldlab.core.values import discrepancy, occupancy
from ldlab.course import Exercise, Verdict

_WALK = {"*": "right", "junction": {"up": 2 / 3, "down": 1 / 3}}


def _agents() -> list[tuple[np.ndarray, ...]]:
    rng = np.random.default_rng(0)
    S, O, M, A = 5, 3, 2, 4

    def rows(*shape: int) -> np.ndarray:
        return rng.dirichlet(np.ones(shape[-1]), shape[:-1])

    return [(rows(S, A, S), rows(S, O), rows(O, M, A), rows(O, M, A, M)) for _ in range(2)]


def _closes_the_gap(answer: Any) -> Verdict:
    """Any memory of at most four states that makes Λ zero in the maze with two corridor cells."""
    maze = envs.tmaze(2)
    try:
        memory = as_memory(maze, answer)
    except ModelError as error:
        return Verdict(False, f"That is not a memory for this maze: {error}")
    if memory.shape[1] > 4:
        return Verdict(False, f"Your memory has {memory.shape[1]} states. Four are enough.")
    gap = discrepancy(maze, _WALK, memory=memory)
    if gap < 1e-9:
        return Verdict(True, "Correct.")
    visits = np.asarray(occupancy(maze, _WALK, memory)) > 0
    for o, observation in enumerate(maze.observations):
        for m, here in enumerate((visits & (maze.Phi[:, [o]] > 0)).T):
            if here.sum() > 1:
                alike = " and ".join(np.array(maze.states)[here])
                where = f"Seeing {observation} with memory {m}, the agent cannot tell apart"
                return Verdict(False, f"Λ is {gap:.3f}. {where} {alike}.")
    return Verdict(False, f"Λ is {gap:.3f}.")


EXERCISES: dict[str, Callable[[Any], Verdict]] = {
    "product_size": Exercise(
        (15 * 4, 4 * 4, 5 * 4),
        {
            "Two bits are four memory states, not two.": (30, 8, 10),
            "The actions grow too: choosing the next memory is part of acting.": (60, 4, 20),
            "The observations grow too: the agent sees its own memory.": (60, 16, 5),
            "The order is states, actions, observations.": (60, 20, 16),
        },
    ),
    "chain": Exercise(
        lambda T, Phi, pi, mu: np.einsum("so,oma,oman,sat->smtn", Phi, pi, mu, T),
        {
            "That is Algorithm 3's chain: one observation must choose both a and n.": (
                lambda T, Phi, pi, mu: np.einsum("so,oma,sp,pman,sat->smtn", Phi, pi, Phi, mu, T)
            ),
            "The memory reads the observation of s, not that of the next state.": (
                lambda T, Phi, pi, mu: np.einsum("so,oma,tp,pman,sat->smtn", Phi, pi, Phi, mu, T)
            ),
        },
        _agents,
    ),
    "markov": _closes_the_gap,
}
