"""Widgets for any model: look at it, upload one, and compare MC with TD on it."""

import textwrap
from typing import Any

import ipywidgets
import numpy as np

from ldlab import envs
from ldlab._support.validation import ModelError
from ldlab.core.agent import random_policy, uniform_policy
from ldlab.core.model import POMDP
from ldlab.core.values import discrepancy, q_lambda
from ldlab.modelling.pomdp_file.reader import parse_pomdp
from ldlab.plots.card import model_card
from ldlab.plots.gaps import MOST_ROWS, gap_chart, mark
from ldlab.plots.graph import model_graph
from ldlab.plots.scene import Scene, gap_number, shorten
from ldlab.widgets import kernel
from ldlab.widgets.panel import Panel, as_model, checkbox, dropdown, row, slider

_MOST_ENTRIES = 2_000_000  # of T; beyond that a slider would lag by seconds


def _notice(text: str) -> Scene:
    lines = textwrap.wrap(text, 95)
    scene = Scene(920, 30 + 22 * len(lines), text)
    for i, line in enumerate(lines):
        scene.text(10, 24 + 22 * i, line, anchor="start")
    return scene


def _numbered(labels: tuple[str, ...]) -> list[tuple[str, int]]:
    return [(shorten(label, 30), i) for i, label in enumerate(labels)]


def _uploaded_file(value: Any) -> tuple[bytes, str]:
    if isinstance(value, dict):  # ipywidgets 7 lists the files by name
        ((name, file),) = value.items()
        return bytes(file["content"]), name
    return bytes(value[0]["content"]), value[0]["name"]


class ModelUpload(Panel):
    """Upload a .POMDP file, and see its summary and graph. `.model` is the last one that loaded.

    An upload outlasts a rerun of the cell, unless the cell now gives another `model`.
    """

    def __init__(self, model: POMDP | str = "tiger") -> None:
        self.file = ipywidgets.FileUpload(
            description="Upload a .POMDP file", layout={"width": "auto"}
        )
        self.first_observation = checkbox("the agent sees the start", True)
        self.gamma = ipywidgets.Text(
            description="γ",
            placeholder="the file's",
            continuous_update=False,
            style={"description_width": "initial"},
            layout={"width": "120px"},
        )
        self.action, self.summary = dropdown("draw", []), ipywidgets.HTML()
        self._upload: tuple[bytes, str] | None = None
        self._given = given = as_model(model)
        self.forget = self.button(f"Back to {shorten(given.name, 30)}", self._forget)
        self.forget.add_class("tex2jax_ignore").add_class("mathjax_ignore")
        tables = (table.tobytes() for table in (given.T, given.R, given.Phi, given.p0))
        earlier = kernel.predecessor(self, hash((given.name, given.gamma, *tables)))
        if earlier is not None and earlier.model is not earlier._given:
            self._upload, self.gamma.value = earlier._upload, earlier.gamma.value
            self.first_observation.value = earlier.first_observation.value
            self._show(earlier.model)
        else:
            self._show(given)
        controls = row(self.file, self.first_observation, self.gamma, self.action, self.forget)
        super().__init__("Upload a model", [controls], [self.action], below=[self.summary])
        if self.model is not given:
            self.say(f"This is still your upload, {self.model.name}.")
        self.on_change(self.file, self._receive)
        self.on_change(self.first_observation, self._read)
        self.on_change(self.gamma, self._read)

    def _show(self, model: POMDP) -> None:
        self.model = model
        self.forget.layout.display = "none" if model is self._given else None
        self.summary.value = model_card(model, picture=False)
        with self.quietly():
            self.action.options = [("every action", -1), *_numbered(model.actions)]
            self.action.value = -1

    def _forget(self) -> None:
        self._upload = None
        self._show(self._given)
        self.redraw()

    def _receive(self) -> None:
        if self.file.value:
            self._upload = _uploaded_file(self.file.value)
            self._read()

    def _read(self) -> None:
        if self._upload is None:
            return self.say("This setting applies to the file that you upload.")
        try:
            gamma = float(self.gamma.value) if self.gamma.value.strip() else None
        except ValueError:
            raise ModelError(f"γ must be a number such as 0.95, not {self.gamma.value!r}") from None
        try:
            first = self.first_observation.value
            self._show(parse_pomdp(*self._upload, gamma=gamma, first_observation=first))
        except ModelError as error:
            raise ModelError(f"{error} [still showing {self.model.name}]") from None
        self.redraw()

    def scene(self) -> Scene:
        action = None if self.action.value < 0 else self.action.value
        try:
            return model_graph(self.model, action=action)
        except ModelError as error:
            return _notice(str(error))


def _step_that_holds(value: float) -> float:
    """A slider's step, fine enough that the page shows `value` as it is."""
    decimals = next((n for n in range(2, 12) if round(value, n) == value), 12)
    return 10.0**-decimals


class ModelValues(Panel):
    """MC beside TD(λ) on any model, under a policy `.pi` that you edit entry by entry."""

    def __init__(self, model: POMDP | str = "tiger") -> None:
        first = as_model(model)
        if first.T.size > _MOST_ENTRIES:
            raise ModelError(f"{first!r} is too large for a slider; call ldlab.q_lambda instead")
        others = [(name, envs.load(name)) for name in envs.names() if name != model]
        self.choice = dropdown("model", [(shorten(first.name, 30), first), *others])
        # One step serves every model. If it changed, the page would round one γ to another's step.
        step = min(_step_that_holds(offered.gamma) for _, offered in self.choice.options)
        self.lam, self.gamma = slider("λ", 0), slider("γ", first.gamma, step=step)
        self.gamma.readout_format = ".3f"
        self.observation, self.action = dropdown("on seeing", []), dropdown("take", [])
        self.chance = slider("with chance", 0)
        self.uniform = self.button("Uniform policy", lambda: self._use(uniform_policy(self.model)))
        self.random = self.button("Random policy", self._draw_policy)
        self._seed = 0  # of the next random policy
        self._fit_controls()
        rows = [
            row(self.choice, self.lam, self.gamma),
            row(self.observation, self.action, self.chance, self.uniform, self.random),
        ]
        super().__init__("MC and TD on any model", rows, [self.lam, self.gamma])
        self.on_change(self.choice, self._switch)
        self.on_change(self.observation, self._show_chance)
        self.on_change(self.action, self._show_chance)
        self.on_change(self.chance, self._edit)

    @property
    def model(self) -> POMDP:
        return self.choice.value

    def _fit_controls(self) -> None:
        self.pi = np.array(uniform_policy(self.model))
        ended = self.model.terminal_observations
        every = _numbered(self.model.observations)
        live = [(label, o) for label, o in every if not ended[o]] or every
        with self.quietly():
            self.gamma.value = self.model.gamma
            self.observation.options, self.action.options = live, _numbered(self.model.actions)
            self.observation.index = self.action.index = 0
            self.chance.value = 1 / len(self.model.actions)
            self.chance.disabled = len(self.model.actions) == 1

    def _switch(self) -> None:
        self._fit_controls()
        self.redraw()

    def _show_chance(self) -> None:
        with self.quietly():
            self.chance.value = self.pi[self.observation.value, self.action.value]
        self.redraw()

    def _use(self, pi: object) -> None:
        self.pi = np.array(pi)
        self._show_chance()

    def _draw_policy(self) -> None:
        self._use(random_policy(self.model, self._seed))
        self._seed += 1

    def _edit(self) -> None:
        """The other actions share what is left, in the proportions that they had."""
        if self.chance.disabled:
            return
        chosen = np.arange(self.pi.shape[1]) == self.action.value
        rest = self.pi[self.observation.value] * ~chosen
        rest = rest if rest.any() else 1.0 * ~chosen
        chance = self.chance.value
        self.pi[self.observation.value] = chance * chosen + (1 - chance) * rest / rest.sum()
        self.redraw()

    def scene(self) -> Scene:
        model, pi, o = self.model.replace(gamma=self.gamma.value), self.pi, self.observation.value
        try:
            tables = [q_lambda(model, pi, lam) for lam in (1, self.lam.value, 0)]
        except ModelError as error:
            return _notice(str(error))
        mc, td, td0 = (table.values for table in tables)
        seen = ~tables[0].blank[:, 0]
        rows = np.flatnonzero(seen & ~model.terminal_observations)
        count = max((~model.terminal_observations).sum(), len(model.actions))
        height = 90 + 30 * min(count, MOST_ROWS)
        scene = Scene(920, height + 46, "MC and TD on any model")
        names = [model.observations[i] for i in rows]
        v_mc, v_td, v_td0 = ((pi * q).sum(axis=1)[rows] for q in (mc, td, td0))
        if len(rows):
            scene.place(gap_chart("V of each observation", names, v_mc, v_td, v_td0, height), 0, 0)
        if seen[o]:
            names = [
                f"{shorten(a, 12)} ({p:.2f})" for a, p in zip(model.actions, pi[o], strict=True)
            ]
            title = f"Q (and π) on seeing {shorten(model.observations[o], 20)}"
            scene.place(gap_chart(title, names, mc[o], td[o], td0[o], height), 465, 0)
        else:
            scene.text(690, height / 2, "This policy never meets that observation.")
        gap, y = discrepancy(model, pi, (1, self.lam.value)), height + 22
        scene.text(20, y, f"Λ = {gap_number(gap)}", 22, anchor="start", bold=True)
        for x, label in ((400, "MC (λ = 1)"), (560, f"TD (λ = {self.lam.value:.2f})")):
            mark(scene, x, y, is_mc=x == 400)
            scene.text(x + 18, y, label, anchor="start")
        footer = [(0, height, 200, 40), (380, height, 340, 46)]
        scene.panels = [(0, 0, 460, height), (460, 0, 460, height), *footer]
        return scene
