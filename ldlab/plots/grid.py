"""A grid world as its map: a tile for each state, and a wall wherever no move gets through."""

import math
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ldlab.core.model import POMDP
from ldlab.envs.grid import STEPS, Cell
from ldlab.plots import palette
from ldlab.plots.layout import WIDTH
from ldlab.plots.scene import Scene, shorten, signed, text_width

_LARGEST, _SMALLEST = 104, 14  # a tile's side
_MARGIN, _GAP = 20, 0.4  # in pixels; and in tiles, between two mazes that would touch


class Grid(NamedTuple):
    states: dict[Cell, int]
    exits: dict[Cell, float]  # the reward of a move that leaves the map and ends the episode
    passages: set[frozenset[Cell]]


def as_grid(model: POMDP) -> Grid | None:
    """The map, if the actions are the four compass moves and `positions` agree with them."""
    if model.positions is None or set(model.actions) != set(STEPS):
        return None
    places = [(x, y) for x, y in model.positions.tolist()]
    states = {places[s]: s for s in np.flatnonzero(~model.terminal).tolist()}
    if len(states) < (~model.terminal).sum() or any(x % 1 or y % 1 for x, y in states):
        return None
    grid = Grid(dict(states), {}, set())
    for (x, y), s in states.items():
        for a, action in enumerate(model.actions):
            beyond = x + STEPS[action][0], y + STEPS[action][1]
            reached = {places[t]: t for t in np.flatnonzero(model.T[s, a]).tolist()}
            if beyond in reached:
                grid.states[beyond] = reached[beyond]
            elif model.terminal[list(reached.values())].all() and beyond not in places:
                grid.exits[beyond] = model.R[s, a]
            else:
                continue
            grid.passages.add(frozenset([(x, y), beyond]))
    if not grid.passages:
        return None
    # No move leads from one goal to the next, but no wall stands between them.
    moving = _moving(model)
    goals = [cell for cell, s in grid.states.items() if not moving[s]]
    grid.passages.update(
        frozenset(pair) for pair in combinations(goals, 2) if math.dist(*pair) == 1
    )
    extent = np.ptp([*grid.states, *grid.exits], axis=0).max() + 1
    return grid if extent * _SMALLEST <= WIDTH - 2 * _MARGIN else None


def _restarts(model: POMDP) -> np.ndarray:
    """The states from which every action leads back to the start."""
    return np.isclose(model.T, model.p0).all(axis=(1, 2)) & (model.p0 == 0)


def _moving(model: POMDP) -> np.ndarray:
    """The states that are not goals."""
    return ~model.terminal & ~_restarts(model)


def _rewards(model: POMDP, grid: Grid) -> tuple[np.ndarray, str]:
    """What to write on each state's tile, and a sentence that says what it means."""
    moving = _moving(model)
    moves = model.T[moving].reshape(-1, len(model.states))
    paid = model.R[moving].ravel()
    if grid.exits:
        stays_in = moves @ model.terminal == 0
        moves, paid = moves[stays_in], paid[stays_in]
    goals = ~moving & moves.any(axis=0)
    ordinary = paid[moves @ goals == 0]
    step = ordinary[0] if len(ordinary) else 0.0
    on_arrival = np.zeros(len(goals))
    on_arrival[goals] = np.linalg.lstsq(moves[:, goals], paid - step, rcond=None)[0].round(9)
    if not np.allclose(step + moves @ on_arrival, paid) or np.ptp(model.R[goals], axis=1).any():
        return 0 * on_arrival, "The rewards are not shown; see the model's R."
    each_move = f"Each move pays {signed(step)}." if step else ""
    return on_arrival + goals * model.R[:, 0], each_move


def _columns(grid: Grid) -> dict[float, float]:
    """Where each column of tiles begins, in tiles from the left."""
    xs = sorted({x for x, _ in [*grid.states, *grid.exits]})
    joined = {max(x for x, _ in pair) for pair in grid.passages if len({x for x, _ in pair}) == 2}
    cuts = [x for x in xs[1:] if x not in joined]
    return {x: x - xs[0] + _GAP * sum(cut <= x for cut in cuts) for x in xs}


def _name_lines(name: str, side: float) -> list[str]:
    letters = int((side - 4) / text_width("x", 14))
    if len(name) <= letters or "-" not in name:
        return [shorten(name, letters)]
    return [shorten(part, letters) for part in name.replace("-", "-\n", 1).split("\n", 1)]


def grid_map(model: POMDP, grid: Grid) -> Scene:
    cells, columns = [*grid.states, *grid.exits], _columns(grid)
    top = min(y for _, y in cells)
    across, down = max(columns.values()) + 1, max(y for _, y in cells) - top + 1
    side = min(_LARGEST, (WIDTH - 2 * _MARGIN) / across, max(600 / down, _SMALLEST))
    rewards, about_rewards = _rewards(model, grid)
    notes = ["Colour and name: what the agent sees there. Dot: a start.", about_rewards]
    if _restarts(model).any():
        notes.append("From a goal, the agent goes back to a start.")
    notes = [note for note in notes if note]

    width, bottom = max(side * across + 2 * _MARGIN, 560), 38 + side * down
    scene = Scene(round(width), round(bottom + 16 + 20 * len(notes)), f"The map of {model.name}")
    scene.text(width / 2, 15, shorten(model.name, 48), 17, bold=True)
    left = (width - side * across) / 2
    corners = {(x, y): (left + side * columns[x], 38 + side * (y - top)) for x, y in cells}
    colours = palette.for_labels(model.observations)
    for cell, (x, y) in corners.items():
        fill, lines, reward = palette.PAPER, [], grid.exits.get(cell, 0)
        if (s := grid.states.get(cell)) is not None:
            usual = int(model.Phi[s].argmax())
            fill, reward = colours[usual], rewards[s]
            lines = _name_lines(model.observations[usual], side) if side > 40 else []
            if side > 40 and model.Phi[s, usual] < 1:
                lines.append(f"{model.Phi[s, usual]:.0%}")
        scene.rect(x, y, side, side, fill, palette.PAPER)
        ink, pay = palette.ink_on(fill), [signed(reward)] if reward else []
        for row, line in enumerate(lines + pay):
            level = y + side / 2 + 18 * (row - (len(lines + pay) - 1) / 2)
            size = 14 if row < len(lines) else min(18, side / 2)
            scene.text(x + side / 2, level, line, size, ink, bold=row >= len(lines))
        if s is not None and model.p0[s]:
            scene.circle(x + side / 7, y + side / 7, max(side / 20, 2), ink)
    for cell, (x, y) in corners.items():
        for dx, dy in STEPS.values():
            if frozenset([cell, (cell[0] + dx, cell[1] + dy)]) not in grid.passages:
                ends = [(1 + dx + turn * dy, 1 + dy + turn * dx) for turn in (-1, 1)]
                scene.line([(x + side * u / 2, y + side * v / 2) for u, v in ends], width=3)
    for row, note in enumerate(notes):
        scene.text(width / 2, bottom + 22 + 20 * row, note, 15, palette.GREY)
    return scene
