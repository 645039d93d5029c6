"""The sampling lesson's widget."""

import ipywidgets
import numpy as np

from ldlab import envs, sampling
from ldlab.core.values import q_lambda
from ldlab.plots import palette
from ldlab.plots.chart import Chart, legend
from ldlab.plots.scene import Scene, number
from ldlab.sampling.lstd import Fit
from ldlab.sampling.questions import action_values
from ldlab.widgets.panel import Panel, row, slider

_LEARNERS = 30
_LAMS = np.linspace(0, 1, 21)


class SampledValues(Panel):
    """Thirty learners estimate Q^λ(blue, right) in a short T-Maze, each from its own episodes."""

    def __init__(self) -> None:
        self._maze, self._batch = envs.tmaze(1), 0
        blue, actions = self._maze.observations.index("blue"), self._maze.actions
        self._entry = blue * len(actions) + actions.index("right")
        self._drawn_for: tuple[float, ...] = ()
        self.lam = slider("λ", 1)
        self.episodes = ipywidgets.SelectionSlider(
            options=[10, 30, 100, 300, 1000], value=30, description="episodes"
        )
        self.up = slider("P(up at junction)", 0.7)
        self.again = self.button("New episodes", self._again)
        controls = [self.lam, self.episodes, self.up]
        super().__init__("Sampled TD(λ)", [row(*controls, self.again)], controls)

    def _again(self) -> None:
        self._batch += 1
        self.redraw()

    def _sample(self) -> None:
        up, count = self.up.value, self.episodes.value
        if self._drawn_for != (up, count, self._batch):
            self._drawn_for = up, count, self._batch
            self._pi = {"*": "right", "junction": {"up": up, "down": 1 - up}}
            self._limits = [q_lambda(self._maze, self._pi, lam)["blue", "right"] for lam in _LAMS]
            seeds = range(_LEARNERS * self._batch, _LEARNERS * (self._batch + 1))
            logs = (sampling.rollouts(self._maze, self._pi, episodes=count, seed=s) for s in seeds)
            # The part of `sampling.td` that is the same for every λ
            steps = (action_values(log, log.axes).steps(log) for log in logs)
            self._data = [one for one in steps if self._entry in one.tried]

    def scene(self) -> Scene:
        self._sample()
        lam, truth = self.lam.value, self._limits[-1]
        estimates = np.ravel([Fit(one, lam).values[one.tried == self._entry] for one in self._data])
        limit = q_lambda(self._maze, self._pi, lam)["blue", "right"]
        chart = Chart(560, 360, "Q(blue, right)", (-0.06, 1.06), (-0.3, 3.5), "λ (0 TD, 1 MC)")
        chart.curve([-0.06, 1.06], [truth] * 2, palette.GREY, dashed=True, width=2)
        chart.curve(_LAMS, self._limits, palette.BLUE)
        chart.dots(lam + np.linspace(-0.03, 0.03, len(estimates)), estimates, palette.RED, 4)

        parts = {
            "bias": limit - truth,
            "spread": estimates.std(),
            "typical error": np.sqrt(((estimates - truth) ** 2).mean()),
        }
        scene = Scene(860, 360, f"Estimates at λ = {lam:.2f}")
        scene.place(chart, 0, 0)
        legend(scene, 580, 55, [("true value", palette.GREY, True), ("limit", palette.BLUE, False)])
        scene.circle(595, 103, 4, palette.RED)
        scene.text(618, 103, "one learner's estimate", 15, anchor="start")
        for i, (name, value) in enumerate(parts.items()):
            line = f"{name} = {number(value)}"
            scene.text(580, 180 + 34 * i, line, 18, anchor="start", bold=i == 2)
        scene.panels = [(0, 0, 560, 360), (570, 35, 290, 235)]
        return scene
