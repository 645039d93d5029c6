"""Exercises of the memory lab."""

from typing import Any

from ldlab import envs
from ldlab.core.agent import as_memory, as_policy
from ldlab.core.values import discrepancy, occupancy
from ldlab.course import Verdict

_WALK = {"*": "right", "junction": {"up": 2 / 3, "down": 1 / 3}}
_COLOUR = {"blue": 0, "red": 1}
_ROUNDING = 1e-9


def _lower_gap(memory: Any) -> Verdict:
    maze = envs.tmaze()
    if as_memory(maze, memory).shape[1] != 2:
        return Verdict(False, "One bit has just the memory states 0 and 1.")
    yours, colour = (discrepancy(maze, _WALK, memory=mu) for mu in (memory, _COLOUR))
    won = yours < colour - _ROUNDING
    verdict = "Correct" if won else "Not yet"
    return Verdict(won, f"{verdict}: Λ = {yours:.4f}, against the colour memory's {colour:.4f}.")


def _misleading_policy(pi: Any) -> Verdict:
    maze = envs.tmaze()
    if not occupancy(maze, pi)["terminal"]:
        return Verdict(False, "This policy never finishes the maze.")
    turns = as_policy(maze, pi)["junction"]
    if turns["up"] <= turns["down"]:
        return Verdict(False, "The policy must turn up more often than down.")
    without, with_it = (discrepancy(maze, pi, memory=mu) for mu in (None, _COLOUR))
    won = with_it > without + _ROUNDING
    verdict = "Correct" if won else "Not yet"
    return Verdict(won, f"{verdict}: the memory takes Λ from {without:.3f} to {with_it:.3f}.")


EXERCISES = {"lower_gap": _lower_gap, "misleading_policy": _misleading_policy}
