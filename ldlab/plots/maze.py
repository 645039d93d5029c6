"""Pictures of the T-Maze (Figures 1a and 3). Cell x with goal g is state 2x + g."""

from collections.abc import Mapping

import numpy as np

from ldlab import envs
from ldlab.core.model import POMDP
from ldlab.envs.maze import GOAL_REWARD, WRONG_REWARD
from ldlab.plots import palette
from ldlab.plots.chart import colour_bar
from ldlab.plots.scene import Point, Scene, number, signed

_CORRIDOR, _JUNCTION = 2, 3


def corridor_length(model: POMDP) -> int:
    """Of the T-Maze that has as many states as this model."""
    return (len(model.states) - 5) // 2


def cell_observations(length: int) -> np.ndarray:
    """The observation of each state but the terminal one."""
    return np.array([0, 1, *[_CORRIDOR] * 2 * length, _JUNCTION, _JUNCTION])


class MazePair(Scene):
    """Both mazes, one above the other: blue start with the goal up, red with it down."""

    def __init__(self, length: int, width: float, height: float, title: str) -> None:
        super().__init__(width, height, title)
        self.length, self.states = length, range(2 * length + 4)
        self.wide, self.tall = min((width - 16) / (length + 2), 84), (height - 38) / 4.5
        self.text(width / 2, 14, title, 18, bold=True)
        arm = 0.56 * self.tall
        for goal in (0, 1):
            x, y = self.corner(2 * length + 2 + goal)
            for turn, top in enumerate((y - arm, y + self.tall)):
                self.rect(x, top, self.wide, arm, palette.PAPER, palette.GREY)
                label = signed(GOAL_REWARD if turn == goal else WRONG_REWARD)
                self.text(x + self.wide / 2, top + arm / 2, label, self._font, bold=turn == goal)

    @property
    def _font(self) -> float:
        return min(17, self.wide / 3.1)

    def corner(self, state: int) -> Point:
        left = (self.width - self.wide * (self.length + 2)) / 2
        return left + state // 2 * self.wide, 32 + self.tall * (0.56 + 2.35 * (state % 2))

    def cell(self, state: int, fill: str, label: str = "", note: str = "") -> None:
        x, y = self.corner(state)
        self.rect(x, y, self.wide, self.tall, fill, palette.GREY)
        middle, ink = x + self.wide / 2, palette.ink_on(fill)
        self.text(middle, y + self.tall * (0.34 if note else 0.5), label, self._font, ink)
        if note:
            self.text(middle, y + self.tall * 0.74, note, 0.82 * self._font, ink)

    def name_starts(self) -> None:
        for state, name in enumerate(("blue start", "red start")):
            x, y = self.corner(state)
            self.rect(x, y - 7, self.wide, 7, palette.category(state))
            self.text(x, y - 18, name, 15, palette.category(state), "start", bold=True)

    def outline(self, state: int, colour: str) -> None:
        x, y = self.corner(state)
        self.rect(x + 2, y + 2, self.wide - 4, self.tall - 4, None, colour, 4)

    def agent(self, state: int) -> None:
        """A pointer under the agent's cell."""
        x, y = self.corner(state)
        x, y = x + (6 if state // 2 > self.length else self.wide / 2), y + self.tall
        self.polygon([(x, y - 2), (x - 10, y + 16), (x + 10, y + 16)], palette.INK)


def tmaze(length: int = 5) -> Scene:
    """What the agent sees in each cell (Figure 1a)."""
    envs.tmaze(length)  # which refuses a length that no maze has
    scene = MazePair(length, min(84 * (length + 2) + 40, 900), 300, "The T-Maze")
    for state, o in enumerate(cell_observations(length)):
        scene.cell(state, palette.category(o), ("blue", "red", "corridor", "junction")[o])
    return scene


def value_mazes(
    values: Mapping[str, np.ndarray], width: float = 920, height: float = 330, key: bool = True
) -> Scene:
    """Mazes side by side on one colour scale (Figure 3), from a value for each state."""
    scene = Scene(width, height, " and ".join(values))
    cells = np.array(list(values.values()))
    low, high = min(0.0, cells.min()), cells.max()
    panel = width / len(values)
    for column, (title, row) in enumerate(values.items()):
        pair = MazePair(len(row) // 2 - 2, panel - 12, height - 44 if key else height, title)
        for state in pair.states:
            pair.cell(state, palette.shade(row[state], low, high), number(row[state]))
        pair.name_starts()
        scene.place(pair, column * panel + 6, 0)
    if key:
        scene.place(colour_bar(number(low), number(high), 300), width / 2 - 150, height - 42)
        scene.text(width / 2, height - 12, "value, on one scale", 15)
    return scene
