"""Grid worlds from a map, and the two mazes among the paper's benchmarks."""

import textwrap
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from ldlab._support.limits import check_size
from ldlab._support.validation import (
    ModelError,
    as_number,
    check_choice,
    check_type,
    in_unit_interval,
)
from ldlab.core.model import POMDP
from ldlab.modelling.builder import build_model

WALL, FLOOR, START = "# ", ".", "S"
STEPS = {"north": (0, -1), "south": (0, 1), "east": (1, 0), "west": (-1, 0)}
Cell = tuple[int, int]


def _cells(layout: str) -> dict[Cell, str]:
    """The symbol at each (x, y) that is not a wall, counted from the first such row and column."""
    if not isinstance(layout, str) or "\t" in textwrap.dedent(layout):
        raise ModelError("the map must be a string with one character a cell, and no tabs")
    cells = {
        (x, y): symbol
        for y, line in enumerate(textwrap.dedent(layout).splitlines())
        for x, symbol in enumerate(line)
        if symbol not in WALL
    }
    if not cells:
        raise ModelError("the map has no open cell; draw the floor with '.'")
    left, top = min(x for x, _ in cells), min(y for _, y in cells)
    return {(x - left, y - top): symbol for (x, y), symbol in cells.items()}


def gridworld(
    layout: str,
    *,
    goals: Mapping[str, float],
    senses: Sequence[str] = tuple(STEPS),
    slip: float = 0.0,
    step_reward: float = 0.0,
    restart: bool = False,
    gamma: float = 0.95,
    name: str = "Grid world",
) -> POMDP:
    """A maze from its map: `#` is wall, `.` floor and `S` a start (without one, any floor cell).

    The agent feels the walls on the sides in `senses`; any other symbol is a landmark that it
    sees. Reaching a symbol in `goals` pays that amount and ends the episode, or with `restart`
    leads back to the start one step later. Every move also pays `step_reward`, and with
    probability `slip` goes to one side or the other.
    """
    cells, slip = _cells(layout), in_unit_interval("slip", slip)
    check_size(len(cells), len(STEPS), 1)
    step_reward = as_number("step_reward", step_reward)
    check_type("senses", senses, Iterable, "a list of sides")
    senses = [senses] if isinstance(senses, str) else list(senses)
    for side in senses:
        check_choice("side", side, STEPS)
    if not isinstance(goals, Mapping):
        raise ModelError(f"goals must be a dict from symbol to reward, not {goals!r}")
    for symbol in goals:
        if symbol in (FLOOR, START) or symbol not in cells.values():
            raise ModelError(f"the goal {symbol!r} must be on the map, and be neither '.' nor 'S'")
    names = {(x, y): f"row{y}-col{x}" for x, y in cells}

    def neighbour(cell: Cell, dx: int, dy: int) -> Cell:
        beyond = cell[0] + dx, cell[1] + dy
        return beyond if beyond in cells else cell

    def shows(cell: Cell) -> str:
        if cells[cell] not in (FLOOR, START):
            return "star" if cells[cell] == "*" else cells[cell]  # "*" means any, in a policy
        walls = [side for side in STEPS if side in senses and neighbour(cell, *STEPS[side]) == cell]
        return "walls-" + "".join(side[0].upper() for side in walls) if walls else "no-walls"

    def outcomes(cell: Cell, dx: int, dy: int) -> Mapping[str, float]:
        chances: dict[str, float] = defaultdict(float)
        for step, chance in (((dx, dy), 1 - slip), ((dy, dx), slip / 2), ((-dy, -dx), slip / 2)):
            chances[names[neighbour(cell, *step)]] += chance
        return chances

    start = [names[cell] for cell in cells if cells[cell] == START]
    start = start or [names[cell] for cell in cells if cells[cell] == FLOOR]
    if not start:
        raise ModelError("the map has nowhere to start; add an 'S' or a '.'")
    ends = {names[cell]: goals[symbol] for cell, symbol in cells.items() if symbol in goals}
    moves: dict[Any, Any] = dict.fromkeys(ends, start)
    for cell in cells:
        if names[cell] not in ends:
            moves |= {(names[cell], side): outcomes(cell, *step) for side, step in STEPS.items()}
    rewards: dict[Any, float] = {"*": step_reward}
    rewards |= {("*", "*", end): step_reward + as_number("a goal", r) for end, r in ends.items()}
    model = build_model(
        states={names[cell]: shows(cell) for cell in cells},
        actions=list(STEPS),
        moves=moves,
        rewards=rewards | dict.fromkeys(ends, 0),
        start=start,
        terminal=() if restart else list(ends),
        gamma=gamma,
        name=name,
    )
    return model.replace(positions=list(cells))


def _relabelled(model: POMDP, states: Mapping[str, str], shown: Mapping[str, str]) -> POMDP:
    """A copy with new names, in the order in which they are given."""
    assert model.positions is not None
    s = [model.states.index(state) for state in states]
    o = [model.observations.index(observation) for observation in shown]
    return model.replace(
        T=model.T[s][:, :, s],
        R=model.R[s],
        Phi=model.Phi[np.ix_(s, o)],
        p0=model.p0[s],
        positions=model.positions[s],
        states=list(states.values()),
        observations=list(shown.values()),
    )


def cheese(gamma: float = 0.95) -> POMDP:
    """A mouse that feels only the walls around it looks for cheese in one of three shafts."""
    maze = gridworld(
        """
        #######
        #.....#
        #.#.#.#
        #.#C#.#
        #######
        """,
        goals={"C": 1},
        restart=True,
        gamma=gamma,
        name="Cheese Maze",
    )
    states = {state: state for state in maze.states if state != "row2-col2"}
    shown = {
        "walls-NW": "west-corner",
        "walls-NS": "corridor",
        "walls-N": "fork",
        "walls-NE": "east-corner",
        "walls-EW": "shaft",
        "walls-SEW": "dead-end",
        "C": "cheese",
    }
    return _relabelled(maze, states | {"row2-col2": "cheese"}, shown).replace(
        notes=(
            "A mouse feels only the walls around it, so the three shafts are alike. The middle one "
            "ends in cheese (+1), after which the mouse is put back at random.",
            "From Anthony Cassandra's POMDP examples.",
        )
    )


def four_by_three(gamma: float = 0.95) -> POMDP:
    """A slippery room with a good exit and a bad one, and wall detectors only to left and right."""
    maze = gridworld(
        """
        ######
        #...+#
        #.#.-#
        #....#
        ######
        """,
        goals={"+": 1, "-": -1},
        senses=("west", "east"),
        slip=0.2,
        restart=True,
        gamma=gamma,
        name="4x3",
    )
    states = {state: state for state in maze.states} | {"row0-col3": "good", "row1-col3": "bad"}
    shown = {
        "walls-W": "wall-left",
        "walls-E": "wall-right",
        "no-walls": "no-walls",
        "walls-EW": "both-walls",
        "+": "good",
        "-": "bad",
    }
    maze = _relabelled(maze, states, shown)
    # This benchmark pays for the cell that a step leaves, not for the one that it reaches.
    pay = [{"good": 1, "bad": -1}.get(state, -0.04) for state in maze.states]
    # The benchmark file breaks its own rule once, and the published returns rest on it: going east
    # from this cell, the slip into the south wall moves the robot west.
    here, west = maze.states.index("row2-col2"), maze.states.index("row2-col1")
    T = maze.T.copy()
    T[here, maze.actions.index("east"), [here, west]] = 0, 0.1
    return maze.replace(
        T=T,
        R=np.outer(pay, np.ones(len(STEPS))),
        notes=(
            "A robot feels walls only to its left and right, and one move in five slips sideways. "
            "A step costs 0.04; the two exits pay +1 and -1, and put it back at random.",
            "After Russell and Norvig (1995), with the numbers of Cassandra's POMDP examples.",
        ),
    )
