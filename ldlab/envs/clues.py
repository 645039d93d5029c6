"""Three problems in which one choice ends the episode, and earlier clues tell which is right."""

from typing import Any

import numpy as np

from ldlab._support.limits import check_size
from ldlab._support.validation import as_count, in_unit_interval
from ldlab.core.model import POMDP
from ldlab.envs.grid import STEPS, Cell
from ldlab.modelling.builder import build_model


def tiger(accuracy: float = 0.85, gamma: float = 0.95) -> POMDP:
    """A tiger (-100) waits behind one door and treasure (+10) behind the other.

    Listening costs 1 and names the tiger's side with probability `accuracy`. Opening a door ends
    the episode. Each side has a start state of its own, since nothing has been heard yet (E.3.2).
    """
    accuracy = in_unit_interval("accuracy", accuracy)
    states = ("tiger-left-start", "tiger-right-start", "tiger-left", "tiger-right", "terminal")
    listen, terminal = 0, 4
    T, R = np.zeros((5, 3, 5)), np.zeros((5, 3))
    for side in (0, 1):
        here = [side, 2 + side]
        T[here, listen, 2 + side] = 1
        R[here] = [-1, 10, 10]
        R[here, 1 + side] = -100
    T[:, 1:, terminal] = T[terminal, listen, terminal] = 1
    Phi = [
        [1, 0, 0, 0],
        [1, 0, 0, 0],
        [0, accuracy, 1 - accuracy, 0],
        [0, 1 - accuracy, accuracy, 0],
        [0, 0, 0, 1],
    ]
    return POMDP(
        T,
        R,
        Phi,
        [0.5, 0.5, 0, 0, 0],
        gamma,
        states=states,
        actions=("listen", "open-left", "open-right"),
        observations=("initial", "hear-left", "hear-right", "terminal"),
        name="Tiger",
        notes=(
            "A tiger (-100) waits behind one door and treasure (+10) behind the other. Listening "
            f"costs 1 and names the tiger's side with probability {accuracy:g}.",
            "After Cassandra, Kaelbling and Littman (1994), in the episodic form of Figure 4.",
        ),
        positions=[(0, 0), (0, 2), (3, 0), (3, 2), (1.5, 1)],
    )


def parity(gamma: float = 0.9) -> POMDP:
    """Two fair colours are shown in turn. At the junction, say whether they matched, for ±1.

    It needs memory, though Λ = 0 for every policy.
    """
    colours = ("red", "blue")
    states = {first: f"first-{first}" for first in colours}
    moves: dict[str, Any] = {}
    for first in colours:
        moves[first] = [f"{first}-{second}" for second in colours]
        for second in colours:
            states[f"{first}-{second}"] = f"second-{second}"
            moves[f"{first}-{second}"] = "matched" if first == second else "differed"
    return build_model(
        states=states | {"matched": "junction", "differed": "junction", "terminal": "terminal"},
        actions=("match", "differ"),
        moves=moves | {"matched": "terminal", "differed": "terminal"},
        rewards={"matched": -1, "differed": -1, ("matched", "match"): 1, ("differed", "differ"): 1},
        start=colours,
        terminal="terminal",
        gamma=gamma,
        name="Parity Check",
        notes=(
            "Two fair colours are shown in turn. A junction that always looks the same then pays "
            "+1 for saying rightly whether they matched, and -1 otherwise.",
            "From Allen et al. (NeurIPS 2024).",
        ),
    )


def heaven_hell(length: int = 2, gamma: float = 0.95) -> POMDP:
    """One arm of a T pays +1 and the other -1. Only a signpost, off the path, tells which.

    The agent starts at the foot of the T, and always sees which cell it is in. The fork is
    `length` cells to the north, and the signpost `length` cells to the east.
    """
    length = as_count("length", length, 2)
    check_size(4 * length + 7, len(STEPS), 2 * length + 5)
    exits = {((1, 0), "west"): "left", ((3, 0), "east"): "right"}
    start, signpost = (2, length), (2 + length, length)
    stem, detour = [(2, y) for y in range(length)], [(2 + x, length) for x in range(length + 1)]
    cells = sorted([(1, 0), (3, 0), *stem, *detour])

    def state(paying: str, cell: Cell) -> str:
        return f"{paying}-x{cell[0]}y{cell[1]}"

    shows, moves, rewards = {}, {}, {}
    for paying in ("left", "right"):
        for x, y in cells:
            here = state(paying, (x, y))
            shows[here] = f"told-{paying}" if (x, y) == signpost else f"x{x}y{y}"
            for action, (dx, dy) in STEPS.items():
                beyond = x + dx, y + dy
                moves[here, action] = state(paying, beyond) if beyond in cells else here
                if side := exits.get(((x, y), action)):
                    moves[here, action], rewards[here, action] = "end", 1 if side == paying else -1
    return build_model(
        states=shows | {"end": "end"},
        actions=list(STEPS),
        moves=moves,
        rewards=rewards,
        start=[state(paying, start) for paying in ("left", "right")],
        terminal=["end"],
        gamma=gamma,
        name="Heaven-Hell",
    ).replace(
        notes=(
            "One arm of a T pays +1 and the other -1. Only a signpost tells which, and the way "
            "to it leads away from both.",
            "After Geffner and Bonet (1998).",
        ),
        positions=[(x + dx, y) for dx in (0, length + 3) for x, y in cells] + [(length + 3.5, -1)],
    )
