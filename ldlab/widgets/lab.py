"""The memory lab (Section 4): watch a memory being learnt, or write one by hand."""

import warnings
from html import escape
from typing import Any

import ipywidgets
import numpy as np

from ldlab import envs
from ldlab._support.table import Table
from ldlab._support.validation import ModelError, check_choice
from ldlab.core.agent import MemoryLike, PolicyLike, as_policy
from ldlab.core.model import POMDP
from ldlab.learning.live import HILL_CLIMBING, LivePolicy, LiveRun
from ldlab.learning.objectives import OwnObjective
from ldlab.learning.policy import improve_policy
from ldlab.learning.search import as_start
from ldlab.plots.lab import Estimates, estimates, lab_scene
from ldlab.plots.scene import Scene
from ldlab.widgets import kernel
from ldlab.widgets.keeping import as_code
from ldlab.widgets.memory_editor import MemoryEditor
from ldlab.widgets.panel import Panel, as_model, dropdown, row, seed_box
from ldlab.widgets.ticker import Ticker

_WALK = {"*": "right", "junction": {"up": 2 / 3, "down": 1 / 3}}
_BUILT_IN = ("tiger", "paint", "cheese", "network", "shuttle", "4x3", "parity")
_YOURS = "yours: "
_CODE_BOX = """<div class="ldlab-code tex2jax_ignore mathjax_ignore">
Click the code to select it. Copy it into a new cell, run that, and save the notebook.
<pre>%s</pre></div>"""
_METHODS = {
    "gradient of Λ": "equation7",
    "Algorithm 2's gradient": "algorithm2",
    "hill climbing": HILL_CLIMBING,
    "gradient of the GVD": "gvd",
}


def built_in_setups() -> dict[str, tuple[POMDP, Any]]:
    """The menu of (model, fixed policy). None stands for the random policy with the largest Λ."""
    maze = envs.tmaze()
    mazes = {"tmaze": (maze, _WALK), "tmaze, best random policy": (maze, None)}
    return mazes | {name: (envs.load(name), None) for name in _BUILT_IN}


def _setups(model: POMDP | str, pi: Any) -> tuple[dict[str, tuple[POMDP, Any]], str]:
    """The menu with the caller's model in it, and the entry to begin with."""
    menu = built_in_setups()
    if isinstance(model, str) and model in menu and pi is None:
        return menu, model
    model = as_model(model)
    return {_YOURS + model.name: (model, pi)} | menu, _YOURS + model.name


class MemoryLab(Panel):
    """Learns a memory for `model`, a POMDP or a built-in's name, with the policy `pi` held fixed.

    `method` is "equation7", "algorithm2", "hill-climbing" or "gvd". `objective`, `size` and `init`
    are as for `ldlab.learn_memory`, and join the menus. `.memory` and `.policy` are what it has
    learnt so far, and it measures Λ under `.probe_policy`. They last only as long as the kernel:
    the button *Keep as code* writes out the memory on show, to paste into a cell.
    From code, `.start.click()` returns once the run has finished.
    """

    def __init__(
        self,
        model: POMDP | str = "tmaze",
        pi: PolicyLike | None = None,
        *,
        method: str | OwnObjective = "equation7",
        objective: str | OwnObjective | None = None,
        size: int | None = None,
        init: MemoryLike | None = None,
    ) -> None:
        if objective is not None and method != "equation7":
            raise ModelError("give the lab a method or an objective, not both")
        method = method if objective is None else objective
        own_method = {"gradient of your objective": method} if callable(method) else {}
        if not own_method:
            check_choice("method", method, _METHODS.values())
        self._setups, first = _setups(model, pi)
        self._own_model = self._setups[first][0]
        self._own_start = as_start(self._own_model, size=size, init=init)
        own_size = [] if size is None and init is None else [(f"{self._own_start.size} states", 0)]
        self.model = dropdown("model", list(self._setups), value=first)
        self.method = dropdown("method", list((own_method | _METHODS).items()), value=method)
        self.bits = dropdown("bits", [*own_size, *((str(bits), bits) for bits in (1, 2, 3))])
        self.seed = seed_box()
        self.rate = dropdown("learning rate", [0.003, 0.01, 0.05, 0.3, 1.0, 5.0], value=0.05)
        self.start = self.button("Start", self._start, button_style="primary")
        self.pause = self.button("Pause", self._pause)
        self.step = self.button("Step", self._step_once)
        self.reset = self.button("Reset", self._reset)
        self.show = dropdown("show", [("the optimiser's memory", False), ("your memory", True)])
        self.keep = self.button("Keep as code", self._show_code)
        self.code = ipywidgets.HTML(layout={"display": "none"})
        self.editor = MemoryEditor(self, lambda: self._run.memory, self._score_yours)
        if (earlier := kernel.predecessor(self, None)) is not None:
            self.editor.written = dict(earlier.editor.written)
        self._ticker, self._learning = Ticker(self._work), False
        self._yours: Estimates | None = None
        self._your_policy: LivePolicy | None = None
        self._prepare()

        settings = self.model, self.method, self.bits, self.seed, self.rate
        buttons = self.start, self.pause, self.step, self.reset, self.show, self.keep
        rows = [row(*settings), row(*buttons), self.code, self._ticker]
        super().__init__("The memory lab", rows, [self.show], below=[self.editor])
        for control in settings:
            self.on_change(control, self._reset)
        self._ticker.start()  # to score a memory kept from the cell's last run

    @property
    def memory(self) -> Table:
        """The best memory that the optimiser has found. One written by hand is `.editor.memory`."""
        if self._run.steps == 0:
            warnings.warn("the lab has learnt nothing yet: press Start", stacklevel=2)
        return self._run.learnt.memory

    @property
    def policy(self) -> Table:
        """The policy improved for `.memory`. If the run has not got that far, it is found now."""
        run = self._run
        if run.with_memory and run.done:
            return as_policy(run.model, run.with_memory.policy, run.size)
        return improve_policy(run.model, self.memory, seed=run.seed)

    @property
    def probe_policy(self) -> Table:
        """The policy that is held fixed, and under which every Λ on show is measured."""
        return self._run.learnt.probe_policy

    def _memory_on_show(self) -> np.ndarray:
        return self.editor.memory if self.show.value else self._run.memory

    def _hide_code(self) -> None:
        self.code.value, self.code.layout.display = "", "none"

    def _show_code(self) -> None:
        self._pause()
        self._kept = self._memory_on_show()
        name = None if self.model.value.startswith(_YOURS) else self.model.value.split(",")[0]
        code = as_code(self._run.model, name, self.probe_policy.values, self._kept)
        self.code.value, self.code.layout.display = _CODE_BOX % escape(code), None

    def redraw(self) -> None:
        if self.code.value and not np.array_equal(self._kept, self._memory_on_show()):
            self._hide_code()
        super().redraw()

    def _returns(self) -> dict[str, float]:
        run, returns = self._run, {}
        if run.with_memory:
            returns["no memory"] = run.memoryless.expected_return
            returns["learnt"] = run.with_memory.expected_return
        if self._your_policy:
            returns["yours"] = self._your_policy.expected_return
        return returns

    def scene(self) -> Scene:
        return lab_scene(self._run, self._yours, self.show.value, self._returns())

    def _prepare(self) -> None:
        model, pi = self._setups[self.model.value]
        if self.bits.value:
            start = as_start(model, self.bits.value)
        else:  # the size given to the constructor, and its first memory if that fits the model
            size, init = self._own_start
            start = as_start(model, size=size, init=init if model is self._own_model else None)
        self._run = LiveRun(model, pi, start, self.seed.value, self.rate.value, self.method.value)
        self._yours = self._your_policy = None
        self._hide_code()
        if self.editor.fit(model, self._run.size):
            self._measure_yours()
        self.rate.disabled = self.method.value == HILL_CLIMBING
        self._enable(running=False)

    def _enable(self, running: bool) -> None:
        self._learning = running
        self.start.disabled = self.step.disabled = running or self._run.done
        self.pause.disabled = not running
        self.show.disabled = self._yours is None

    def _start(self) -> None:
        self.show.value = False
        self._enable(running=True)
        self._ticker.start()

    def _pause(self) -> None:
        self._enable(running=False)

    def _step_once(self) -> None:
        self._run.step(1 if self._run.annealer else 10)
        self.show.value = False
        self._pause()
        self.redraw()

    def _reset(self) -> None:
        self._pause()
        # If the new settings are refused, the old run must not go on under their names.
        self.start.disabled = self.step.disabled = True
        self._prepare()
        self.show.value = False
        self.redraw()
        self._ticker.start()

    def _measure_yours(self) -> None:
        run, memory = self._run, self.editor.memory
        self._your_policy = LivePolicy(run.model, memory, run.seed)
        self._yours = estimates(run.model, run.pi, memory)

    def _score_yours(self) -> None:
        self._measure_yours()
        self.show.disabled, self.show.value = False, True
        self.redraw()
        self._ticker.start()

    def _scoring(self) -> bool:
        return self._your_policy is not None and not self._your_policy.done

    def _work(self) -> bool:
        """One frame: of the run, and of the policy for a memory written by hand."""
        if not (self._learning or self._scoring()):
            return False
        more = False
        try:
            with self.reporting_errors():
                more = self._advance()
        finally:
            if not more or self._run.done:
                self._pause()
        return more

    def _advance(self) -> bool:
        if self._learning:
            self._run.step()
        if self._your_policy and self._scoring():
            self._your_policy.step()
        more = (self._learning and not self._run.done) or self._scoring()
        if kernel.answering_a_control() or not more:  # a run from code draws only its end
            self.redraw()
        return more
