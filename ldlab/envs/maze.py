"""Bakker's T-Maze (2001), as Appendix E.3.1 of the paper sets it up."""

import numpy as np

from ldlab._support.limits import check_size
from ldlab._support.validation import as_count
from ldlab.core.model import POMDP

GOAL_REWARD, WRONG_REWARD = 4.0, -0.1


def tmaze(length: int = 5, gamma: float = 0.9) -> POMDP:
    """The first cell is blue if the goal is up at the far junction, and red if it is down.

    The `length` corridor cells between them all look alike. State 2x + g is cell x with goal g
    (0 up, 1 down), and the last state is terminal.
    """
    length = as_count("length", length)
    actions = ("up", "down", "right", "left")
    observations = ("blue", "red", "corridor", "junction", "terminal")
    check_size(2 * length + 5, len(actions), len(observations))
    cells = ["start", *(f"corridor{x + 1}" for x in range(length)), "junction"]
    states = [f"{cell}-{goal}" for cell in cells for goal in ("up", "down")] + ["terminal"]
    up, down, right, left = range(4)
    blue, red, corridor, junction, terminal = range(5)

    S = len(states)
    T, R, Phi, p0 = np.zeros((S, 4, S)), np.zeros((S, 4)), np.zeros((S, 5)), np.zeros(S)
    for goal, colour in ((up, blue), (down, red)):
        path = np.arange(goal, S - 1, 2)
        T[path, right, np.append(path[1:], path[-1])] = 1
        T[path, left, np.append(path[0], path[:-1])] = 1
        for turn in (up, down):
            T[path, turn, np.append(path[:-1], S - 1)] = 1
            R[path[-1], turn] = GOAL_REWARD if turn == goal else WRONG_REWARD
        Phi[path, [colour, *[corridor] * length, junction]] = 1
        p0[path[0]] = 0.5
    T[-1, :, -1] = Phi[-1, terminal] = 1
    return POMDP(
        T,
        R,
        Phi,
        p0,
        gamma,
        states=states,
        actions=actions,
        observations=observations,
        name="T-Maze",
        notes=(
            "The first cell is blue if the goal (+4) is up at the far junction, and red if it is "
            "down. The corridor between them looks the same either way.",
            "After Bakker (2001), as in Appendix E.3.1.",
        ),
        positions=[*(divmod(s, 2) for s in range(S - 1)), (length + 2, 0.5)],
    )


def busy_corridor(length: int = 10, gamma: float = 0.95, signs: int = 6) -> POMDP:
    """A T-Maze whose corridor shows one of several meaningless signs at random.

    A memory drawn at random seldom keeps the colour through every one of them.
    """
    maze, signs = tmaze(length, gamma), as_count("signs", signs, 1)
    check_size(len(maze.states), len(maze.actions), signs + 4)
    colours, corridor, ends = np.split(maze.Phi, [2, 3], axis=1)
    shown = [f"sign{i + 1}" for i in range(signs)]
    return maze.replace(
        Phi=np.hstack([colours, corridor.repeat(signs, axis=1) / signs, ends]),
        observations=(*maze.observations[:2], *shown, *maze.observations[3:]),
        name="Busy corridor",
        notes=f"A T-Maze whose corridor shows one of {signs} meaningless signs at every step.",
    )
