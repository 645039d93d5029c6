"""The widgets of Lemmas 1 and 2."""

from typing import Any

import numpy as np

from ldlab import envs
from ldlab.analysis.lemmas import block_mdp_test, reward_by_horizon
from ldlab.core.agent import as_policy, uniform_policy
from ldlab.core.model import POMDP
from ldlab.core.values import discrepancy, q_lambda
from ldlab.envs import examples
from ldlab.plots import palette
from ldlab.plots.chart import Chart, colour_bar, pin
from ldlab.plots.gaps import paired_horizons
from ldlab.plots.scene import Scene, gap_number, number
from ldlab.widgets.panel import Panel, as_model, dropdown, row, slider


class Aliasing(Panel):
    """From a block MDP to the T-Maze: with chance `aliasing`, a look-alike state is named."""

    def __init__(self) -> None:
        self._maze = envs.tmaze(2)
        self.aliasing, self.up = slider("aliasing", 0.3), slider("P(up at junction)", 1)
        self._curves: dict[float, list[float]] = {}
        controls = [self.aliasing, self.up]
        super().__init__("From a block MDP to full aliasing", [row(*controls)], controls)

    def _discrepancy(self, aliasing: float) -> float:
        up = self.up.value
        pi = as_policy(self._maze, {"*": "right", "junction": {"up": up, "down": 1 - up}})
        return discrepancy(examples.blurred(self._maze, aliasing), self._maze.Phi @ pi.values)

    def scene(self) -> Scene:
        aliasing, amounts = self.aliasing.value, np.linspace(0, 1, 21)
        if self.up.value not in self._curves:
            self._curves[self.up.value] = [self._discrepancy(amount) for amount in amounts]
        model, value = examples.blurred(self._maze, aliasing), self._discrepancy(aliasing)
        title = "Φ: a block MDP" if block_mdp_test(model) else "Φ: not a block MDP"
        scene = Scene(900, 380, f"{title}, Λ = {gap_number(value)}")
        scene.text(290, 15, title, 17, bold=True)
        for (s, o), chance in np.ndenumerate(model.Phi):
            fill = palette.shade(chance, 0, 1) if chance else palette.PAPER
            scene.rect(146 + 32 * o, 34 + 32 * s, 32, 32, fill, palette.FAINT)
        for s, state in enumerate(model.states):
            scene.text(138, 50 + 32 * s, state, 15, anchor="end")
        scene.place(colour_bar("0", "1", 200), 190, 334)
        scene.text(270, 365, "the chance of being told each state (white: never)", 15)
        chart = Chart(420, 380, f"Λ = {gap_number(value)}", (0, 1), (0, 4), "aliasing", "Λ")
        chart.curve(amounts, self._curves[self.up.value], palette.BLUE)
        pin(chart, *chart.at(aliasing, value))
        scene.place(chart, 480, 0)
        scene.panels = [(0, 0, 500, 380), (480, 0, 420, 380)]
        return scene


class RewardHorizons(Panel):
    """Lemma 2's two sides after seeing the first observation, and their discounted sums.

    `model` joins the menu. There the slider mixes its first action into the uniform policy.
    """

    _HORIZONS = 8

    def __init__(self, model: POMDP | str | None = None) -> None:
        own = {}
        if model is not None:
            model = as_model(model)
            own["yours"] = model, model.actions[0]
        # Each model, and the action that leads to its junction.
        self._cases = own | {
            "T-Maze": (envs.tmaze(3), "right"),
            "Parity Check": (envs.parity(), "match"),
            "Constant reward": (examples.constant_reward(), "right"),
            "Two orders": (examples.two_orders(), "say-blue"),
        }
        self.model = dropdown("model", list(self._cases))
        self.gamma = slider("γ", 0.9, 0.05, 0.95)
        self.first = slider("P(first action at junction)", 1)
        controls = [self.model, self.gamma, self.first]
        super().__init__("True rewards and Markov rollouts", [row(*controls)], controls)

    def scene(self) -> Scene:
        name = self.model.value
        model, action = self._cases[name]
        model, p = model.replace(gamma=self.gamma.value), self.first.value
        pi: Any = {"*": action, "junction": {0: p, 1: 1 - p}}
        self.first.description = "P(first action at junction)"
        if name == "yours":
            pi = p * as_policy(model, {"*": action}) + (1 - p) * uniform_policy(model)
            self.first.description = "share of the first action"
        start = model.observations[(model.p0 @ model.Phi).argmax()]
        true, markov = reward_by_horizon(model, pi, self._HORIZONS)
        actual, believed = (np.asarray(side[:, start, action]) for side in (true, markov))
        mc, td = (q_lambda(model, pi, lam)[start, action] for lam in (1, 0))
        scene = Scene(860, 360, f"{name}: MC {number(mc, 3)}, TD {number(td, 3)}")
        scene.place(paired_horizons(actual, believed, f"After {start}, {action}"), 0, 0)
        lines = [
            "Summed with weights γⁿ:",
            f"true (MC) = {number(mc, 3)}",
            f"Markov (TD) = {number(td, 3)}",
            f"gap = {number(mc - td, 3)}",
        ]
        for i, line in enumerate(lines):
            scene.text(590, 110 + 34 * i, line, 18, anchor="start", bold=line == lines[-1])
        scene.panels = [(0, 0, 560, 360), (570, 85, 290, 150)]
        return scene
