"""The widget of the lesson on experience: a memory is learnt from a log, step by step."""

import numpy as np
from scipy.special import softmax

from ldlab import envs, sampling
from ldlab._support.table import Table
from ldlab.core.agent import as_memory, as_policy
from ldlab.core.values import expected_return
from ldlab.learning.descent import random_logits
from ldlab.learning.experience.memories import MEMORY_STEPS, memory_descent
from ldlab.learning.experience.td_control import greedy_policy
from ldlab.plots import palette
from ldlab.plots.chart import Chart
from ldlab.plots.machine import memory_machine
from ldlab.plots.scene import Scene, number
from ldlab.widgets import kernel
from ldlab.widgets.panel import Panel, dropdown, row, seed_box
from ldlab.widgets.ticker import Ticker

_SIZE = 2  # memory states
_FRAME = 4  # Adam steps between pictures: fewer look smoother, and take longer
_WIDTH, _HEIGHT = 420, 260  # of a chart


class LogLab(Panel):
    """Learns one bit from a log of the T-Maze, and a policy for it by greedy TD control.

    The model makes the log and grades the policy; the learner sees only the log. `.memory` and
    `.policy` are what it has learnt so far. From code, `.start.click()` returns once it has ended.
    """

    def __init__(self) -> None:
        self.up = dropdown("P(up) in the log", [0.5, 0.65, 0.9, 1.0], value=0.9)
        self.episodes = dropdown("episodes", [10, 30, 300], value=300)
        self.length = dropdown("corridor", [2, 5], value=5)
        self.seed = seed_box()
        self.start = self.button("Start", self._start, button_style="primary")
        self.pause = self.button("Pause", self._pause)
        self.step = self.button("Step", self._step_once)
        self.reset = self.button("Reset", self._reset)
        self._ticker = Ticker(self._work)
        self._prepare()

        settings = self.up, self.episodes, self.length, self.seed
        buttons = self.start, self.pause, self.step, self.reset
        super().__init__("Learning from a log", [row(*settings), row(*buttons), self._ticker])
        for control in settings:
            self.on_change(control, self._reset)

    @property
    def memory(self) -> Table:
        return as_memory(self._maze, softmax(self._descent.parameters, axis=-1))

    @property
    def policy(self) -> Table:
        return as_policy(self._maze, self._policy, _SIZE)

    def _greedy(self, mu: np.ndarray) -> np.ndarray:
        return greedy_policy(self._episodes, mu, np.random.default_rng(self.seed.value))

    def _improve_policy(self) -> None:
        mu = self.memory.values
        self._policy = self._greedy(mu)
        self._returns.append(float(expected_return(self._maze, self._policy, mu)))

    def _prepare(self) -> None:
        self._maze = envs.tmaze(self.length.value)
        O, A = len(self._maze.observations), len(self._maze.actions)
        up, seed = self.up.value, self.seed.value
        walk = {"*": "right", "junction": {"up": up, "down": 1 - up}}
        self._episodes = sampling.rollouts(
            self._maze, walk, episodes=self.episodes.value, seed=seed
        )
        rng = np.random.default_rng([seed, 1])
        logits = random_logits(rng, O, _SIZE, A, _SIZE)
        self._descent = memory_descent(self._episodes, logits, rng, general=False)
        none = np.ones((O, 1, A, 1))
        self._memoryless = float(expected_return(self._maze, self._greedy(none), none))
        self._returns: list[float] = []
        self._improve_policy()
        self._pause()

    @property
    def _done(self) -> bool:
        return self._descent.steps >= MEMORY_STEPS

    def _enable(self, running: bool) -> None:
        self.start.disabled = self.step.disabled = running or self._done
        self.pause.disabled = not running

    def _start(self) -> None:
        self._enable(running=True)
        self._ticker.start()

    def _pause(self) -> None:
        self._ticker.stop()
        self._enable(running=False)

    def _reset(self) -> None:
        self._prepare()
        self.redraw()

    def _advance(self) -> None:
        if not self._done:  # a click may arrive before its button is disabled
            self._descent.run(_FRAME)
            self._improve_policy()

    def _step_once(self) -> None:
        self._advance()
        self._pause()
        self.redraw()

    def _work(self) -> bool:
        more = False
        try:
            with self.reporting_errors():
                self._advance()
                if kernel.answering_a_control() or self._done:  # from code, draw only the end
                    self.redraw()
                more = not self._done
        finally:
            if not more:
                self._pause()
        return more

    def _gap_chart(self) -> Scene:
        steps = self._descent.steps
        shares = np.ones(1)  # so that nothing compiles before a button is pressed
        if steps:
            gaps = np.sqrt(self._descent.losses)
            shares = gaps / (gaps[0] or 1)
        title = f"Sampled Λ: {shares[-1]:.0%} of its start"
        limits = 0, 1.1 * max(shares.max(), 1)
        chart = Chart(_WIDTH, _HEIGHT, title, (0, MEMORY_STEPS), limits, f"step {steps}")
        chart.curve(np.arange(steps + 1), shares, palette.PURPLE)
        chart.dots([steps], shares[-1:], palette.PURPLE)
        return chart

    def _return_chart(self) -> Scene:
        steps = self._descent.steps
        best = self._maze.R.max() * self._maze.gamma ** (self.length.value + 1)
        title = f"True return of TD's policy: {number(self._returns[-1])}"
        limits = -0.1, 1.2 * best
        chart = Chart(_WIDTH, _HEIGHT, title, (0, MEMORY_STEPS), limits, f"step {steps}")
        chart.level(best, "the most that is possible")
        chart.level(self._memoryless, "no memory")
        chart.curve(_FRAME * np.arange(len(self._returns)), self._returns, palette.GREEN)
        chart.dots([steps], self._returns[-1:], palette.GREEN)
        return chart

    def scene(self) -> Scene:
        diagram = memory_machine(self._maze, self.memory, self._policy)
        left, top = _WIDTH - diagram.width / 2, _HEIGHT + 35
        scene = Scene(2 * _WIDTH, top + diagram.height, "Learning from a log")
        scene.place(self._gap_chart(), 0, 0)
        scene.place(self._return_chart(), _WIDTH, 0)
        scene.text(_WIDTH, top - 12, "The memory, with TD's policy for it", 17, bold=True)
        scene.place(diagram, left, top)
        scene.panels = [(x, 0, _WIDTH, _HEIGHT) for x in (0, _WIDTH)]
        scene.panels.append((left, _HEIGHT, diagram.width, scene.height - _HEIGHT))
        return scene
