"""MC beside TD on the T-Maze, with the cells that Reveal changed outlined."""

from typing import NamedTuple

import numpy as np

from ldlab.course.demos.stage import Stage, draw_reading
from ldlab.plots import palette
from ldlab.plots.maze import MazePair
from ldlab.plots.scene import Scene, gap_number, number, with_minus
from ldlab.widgets.maze import MazeValues

_GAP = "gap Λ"  # the first screens come before the slide that defines it


class _Shown(NamedTuple):
    cells: np.ndarray  # [MC or TD, state], rounded as they are printed
    readings: dict[str, str]


class MazeStage(Stage, MazeValues):
    defaults = {"lam": 0, "gamma": 0.9, "length": 5, "up": 1, "noise": 0}

    def measure(self) -> _Shown:
        mc, td, gap = self._compare()
        readings = {
            "λ": f"{self.lam.value:g}",
            "γ": f"{self.gamma.value:g}",
            "P(turn up)": f"{self.up.value:g}",
            _GAP: gap_number(gap),
        }
        return _Shown(np.round([mc, td], 2), readings)

    def reading(self) -> str:
        gap = self.measure().readings[_GAP]
        return f"With these settings the gap between the two sides is Λ = {gap}."

    def scene(self) -> Scene:
        now = self.measure()
        was = self.at_question or now
        scene = Scene(1000, 425, "MC and TD on the T-Maze")
        low, high = min(0, now.cells.min(), was.cells.min()), max(now.cells.max(), was.cells.max())
        right = "MC" if self.lam.value == 1 else f"TD(λ = {self.lam.value:g})"
        for side, name in enumerate(("MC", right)):
            pair = MazePair(self.length.value, 494, 340, f"Values by {name}")
            values, changes = now.cells[side], now.cells[side] - was.cells[side]
            for state in pair.states:
                change = with_minus(f"{changes[state]:+.2f}") if changes[state] else ""
                fill = palette.shade(values[state], low, high)
                pair.cell(state, fill, number(values[state]), change)
                if change:
                    pair.outline(state, palette.PURPLE)
            pair.name_starts()
            scene.place(pair, 503 * side, 0)
        for x, (name, value) in zip((85, 245, 470, 805), now.readings.items(), strict=True):
            size = 24 if name == _GAP else 20
            draw_reading(scene, x, 374, name, value, was.readings[name], size)
        if (now.cells != was.cells).any():
            key = "An outlined cell has changed, by the amount in smaller type."
            scene.text(10, 412, key, 17, palette.GREY, "start")
        return scene
