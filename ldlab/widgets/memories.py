"""Widgets of the lesson on what a memory is."""

from typing import Any

import numpy as np

from ldlab import envs
from ldlab.core.agent import as_memory, as_policy
from ldlab.core.values import discrepancy, expected_return
from ldlab.memory import algorithm3_product
from ldlab.plots import palette
from ldlab.plots.chart import Chart, legend, span
from ldlab.plots.machine import memory_machine
from ldlab.plots.scene import Scene, gap_number, number
from ldlab.widgets.panel import Panel, dropdown, row, slider

_TWICE_RUNNING = {"*": "listen", ("hear-left", 1): "open-right", ("hear-right", 2): "open-left"}
_TIGER_AGENTS = {
    "open after hearing the same twice": _TWICE_RUNNING,
    "open on the last sound": {"*": "listen", "hear-left": "open-right", "hear-right": "open-left"},
}
_LAST_HEARD = {"hear-left": 1, "hear-right": 2}
_ACCURACIES = np.linspace(0.7, 1, 31)


class FaultyMemory(Panel):
    """The T-Maze's colour memory, which may write the wrong colour or flip in the corridor."""

    def __init__(self) -> None:
        self.maze = envs.tmaze()
        walk = {"*": "right", "junction": {"up": 2 / 3, "down": 1 / 3}}
        trust = {"*": "right", ("junction", 0): "up", ("junction", 1): "down"}
        self._probe, self._trust = (as_policy(self.maze, pi, 2).values for pi in (walk, trust))
        self.miswrite = slider("P(write the wrong colour)", 0)
        self.flip = slider("P(flip in the corridor)", 0)
        controls = [self.miswrite, self.flip]
        super().__init__("A faulty memory for the T-Maze", [row(*controls)], controls)

    def scene(self) -> Scene:
        wrong, flip = self.miswrite.value, self.flip.value
        rules = {
            "blue": [1 - wrong, wrong],
            "red": [wrong, 1 - wrong],
            ("corridor", 0): [1 - flip, flip],
            ("corridor", 1): [flip, 1 - flip],
        }
        mu = as_memory(self.maze, rules).values
        gap = discrepancy(self.maze, self._probe, memory=mu)
        earned = expected_return(self.maze, self._trust, mu)
        diagram = memory_machine(self.maze, mu, self._probe)
        scene = Scene(900, diagram.height, "A faulty memory, its Λ and what it earns")
        scene.place(diagram, 0, 0)
        lines = [
            (f"Λ = {gap_number(gap)}", "turning up 2/3 of the time, blindly"),
            (f"return = {number(earned, 3)}", "turning up on 0, and down on 1"),
        ]
        for i, (figure, policy) in enumerate(lines):
            scene.text(590, 60 + 90 * i, figure, 22, anchor="start", bold=True)
            scene.text(590, 88 + 90 * i, policy, 15, palette.GREY, "start")
        scene.columns(570)
        return scene


def _tiger_returns(accuracy: float, pi: Any) -> tuple[float, float]:
    tiger = envs.tiger(accuracy)
    leaky = algorithm3_product(tiger, pi, _LAST_HEARD)
    return expected_return(tiger, pi, _LAST_HEARD), expected_return(*leaky)


class TigerLeak(Panel):
    """The return of a Tiger agent that remembers the last sound, by E.1 and by Algorithm 3."""

    def __init__(self) -> None:
        self._curves = {
            name: np.transpose([_tiger_returns(accuracy, pi) for accuracy in _ACCURACIES])
            for name, pi in _TIGER_AGENTS.items()
        }
        self.accuracy = slider("accuracy of hearing", 0.85, _ACCURACIES[0])
        self.agent = dropdown("policy", list(_TIGER_AGENTS))
        controls = [self.accuracy, self.agent]
        super().__init__("Algorithm 3's leak on Tiger", [row(*controls)], controls)

    def scene(self) -> Scene:
        curves, accuracy = self._curves[self.agent.value], self.accuracy.value
        returns = _tiger_returns(accuracy, _TIGER_AGENTS[self.agent.value])
        limits = (_ACCURACIES[0], 1), span(*self._curves.values())
        chart = Chart(560, 340, "One agent, two products", *limits, "accuracy", "return")
        styles = [("Appendix E.1", palette.BLUE, False), ("Algorithm 3", palette.RED, True)]
        for curve, earned, (_, colour, dashed) in zip(curves, returns, styles, strict=True):
            chart.curve(_ACCURACIES, curve, colour, dashed)
            chart.dots([accuracy], [earned], colour, 7)
        scene = Scene(820, 340, chart.title)
        scene.place(chart, 0, 0)
        entries = [
            (f"{name}: {number(earned, 3)}", colour, dashed)
            for (name, colour, dashed), earned in zip(styles, returns, strict=True)
        ]
        legend(scene, 565, 60, entries)
        leak = f"leak = {number(returns[1] - returns[0], 3)}"
        scene.text(565, 130, leak, 22, anchor="start", bold=True)
        scene.panels = [(0, 0, 560, 340), (560, 40, 260, 110)]
        return scene
