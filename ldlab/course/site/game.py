"""The T-Maze as a game: each position that an episode can reach, and where each action leads."""

from typing import NamedTuple

import numpy as np

from ldlab import envs
from ldlab.core.model import POMDP
from ldlab.course.site.recording import Picture, Recording
from ldlab.plots import worlds
from ldlab.plots.maze import cell_observations
from ldlab.plots.scene import Scene, number

_LENGTH, _MOST_STEPS = 5, 40
_BUTTONS = {"left": "← left", "up": "↑ up", "down": "↓ down", "right": "→ right"}
_REVEAL, _AGAIN = "Reveal", "New episode"


class _Position(NamedTuple):
    state: int  # once the episode is over, the junction that the agent left
    step: int = 0
    turn: int | None = None  # the action that ended the episode
    revealed: bool = False


def _after(maze: POMDP, position: _Position, action: int) -> _Position:
    (arrival,) = np.flatnonzero(maze.T[position.state, action])
    position = position._replace(step=position.step + 1)
    if maze.terminal[arrival]:
        return position._replace(turn=action)
    return position._replace(state=int(arrival))


def _scene(maze: POMDP, position: _Position) -> Scene:
    state, step, turn, revealed = position
    if turn is None:
        seen, reward = maze.observations[cell_observations(_LENGTH)[state]], 0.0
        status = f"step {step}, and out of time" if step == _MOST_STEPS else f"step {step}"
    else:
        seen, reward = "terminal", float(maze.R[state, turn])
        status = f"{step} steps, discounted return {number(maze.gamma ** (step - 1) * reward)}"
    if revealed:
        cell, goal = divmod(state, 2)
        view = worlds.maze_truth(_LENGTH, goal, range(cell + 1), turn)
    else:
        view = worlds.maze_view(seen, reward)
    scene = Scene(view.width, view.height + 56, f"{view.title}: {seen}, {status}")
    scene.place(view, 0, 0)
    scene.text(view.width / 2, view.height + 30, status, 32)
    return scene


def tmaze_game() -> Recording:
    maze = envs.tmaze(_LENGTH)
    keys = {f"Arrow{action.title()}": button for action, button in _BUTTONS.items()}
    game = Recording("Play the T-Maze", buttons=[*_BUTTONS.values(), _REVEAL, _AGAIN], keys=keys)
    numbers: dict[_Position, int] = {}

    def record(position: _Position) -> int:
        if position not in numbers:
            numbers[position] = len(game.states)
            game.states.append(game.state(Picture.of(_scene(maze, position))))
            moves = game.states[-1].next
            if position.turn is None and position.step < _MOST_STEPS:
                for action, button in _BUTTONS.items():
                    moves[button] = [record(_after(maze, position, maze.actions.index(action)))]
            if not position.revealed:
                moves[_REVEAL] = [record(position._replace(revealed=True))]
        return numbers[position]

    game.starts = [record(_Position(int(state))) for state in np.flatnonzero(maze.p0)]
    for state in game.states:
        state.next[_AGAIN] = game.starts
    return game
