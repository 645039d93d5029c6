"""Play a POMDP as the agent does, seeing only observations."""

from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from ldlab import envs
from ldlab._support.validation import as_count
from ldlab.core.model import POMDP
from ldlab.plots import palette, worlds
from ldlab.plots.scene import Scene, number, shorten
from ldlab.widgets.panel import Panel, as_model, checkbox, dropdown, row

_STEPS_SHOWN = 7
_CORRIDOR = 5


class _Move(NamedTuple):
    state: int
    observation: int
    action: int
    reward: float


class Play(Panel):
    """`model` joins the T-Maze and Tiger in the menu. Without a `seed`, every game is new."""

    def __init__(self, model: POMDP | str | None = None, *, seed: int | None = None) -> None:
        self._models = {"tmaze": envs.tmaze(_CORRIDOR), "tiger": envs.tiger()}
        if model is not None:
            model = as_model(model)
            self._models = {f"yours: {model.name}": model} | self._models
        self._rng = np.random.default_rng(None if seed is None else as_count("seed", seed))
        self.model = dropdown("model", list(self._models))
        self.history = checkbox("show the history", False)
        self.states = checkbox("show the hidden states", False)
        self.again = self.button("New episode", self._restart)
        self.actions = row()
        self._prepare()
        controls = row(self.model, self.again, self.history, self.states)
        super().__init__("Play the agent", [controls, self.actions], [self.history, self.states])
        self.on_change(self.model, self._prepare)
        self.on_change(self.model, self.redraw)

    def _sample(self, probabilities: np.ndarray) -> int:
        return int(self._rng.choice(len(probabilities), p=probabilities))

    def _prepare(self) -> None:
        self._world = self._models[self.model.value]
        self._returns: list[float] = []
        self.actions.children = [
            self._action_button(a, label) for a, label in enumerate(self._world.actions)
        ]
        self._begin()

    def _action_button(self, action: int, label: str) -> Any:
        button = self.button(label, lambda: self._act(action), button_style="primary")
        return button.add_class("tex2jax_ignore").add_class("mathjax_ignore")

    def _begin(self) -> None:
        self._moves: list[_Move] = []
        self._arrive(self._sample(self._world.p0))

    def _restart(self) -> None:
        self._begin()
        self.states.value = False  # or the new episode would give its answer away
        self.redraw()

    def _arrive(self, state: int) -> None:
        self._state, self._observation = state, self._sample(self._world.Phi[state])
        self._over = bool(self._world.terminal[state])
        for button in self.actions.children:
            button.disabled = self._over
        if self._over:
            self._returns.append(self._return())

    def _return(self) -> float:
        return sum(self._world.gamma**t * move.reward for t, move in enumerate(self._moves))

    def _act(self, action: int) -> None:
        if not self._over:  # a quick second click can arrive before the buttons are disabled
            reward = self._world.R[self._state, action]
            self._moves.append(_Move(self._state, self._observation, action, reward))
            self._arrive(self._sample(self._world.T[self._state, action]))
            self.redraw()

    def _maze(self, reward: float) -> Scene:
        if not self.states.value:
            return worlds.maze_view(self._world.observations[self._observation], reward)
        states = [move.state for move in self._moves]
        if not self._over:
            states.append(self._state)
        turn = self._moves[-1].action if self._over else None
        return worlds.maze_truth(_CORRIDOR, states[0] % 2, [s // 2 for s in states], turn)

    def _doors(self, reward: float) -> Scene:
        sounds = ["hear-left", "hear-right"]
        heard = [sounds.index(seen) for seen in self._seen() if seen in sounds]
        first = self._moves[0].state if self._moves else self._state
        opened = self._moves[-1].action - 1 if self._over else None
        return worlds.doors(heard, first % 2 if self.states.value else None, opened, reward)

    def _card(self, reward: float) -> Scene:
        """A model that has no drawing of its own shows its observation's name."""
        scene = Scene(worlds.WIDTH, 220, "What the agent sees")
        colours = palette.for_labels(self._world.observations)
        colour = palette.FAINT if self._over else colours[self._observation]
        seen = "episode over" if self._over else shorten(self._seen()[-1], 30)
        scene.rect(0, 0, scene.width, scene.height, colour)
        scene.text(scene.width / 2, 95, seen, 48, palette.ink_on(colour), bold=True)
        if self._moves:
            scene.text(500, 165, f"last reward {number(reward)}", 24, palette.ink_on(colour))
        return scene

    def _seen(self) -> list[str]:
        observations = [move.observation for move in self._moves] + [self._observation]
        return [self._world.observations[o] for o in observations]

    def _log(self, with_states: bool) -> dict[str, list[str]]:
        world, rows = self._world, {}
        if self.history.value:
            rows["saw"] = self._seen()
            rows["did"] = [world.actions[move.action] for move in self._moves] + [""]
        if with_states:
            states = [move.state for move in self._moves] + [self._state]
            rows["state"] = [world.states[s] for s in states]
        return rows

    def scene(self) -> Scene:
        draw = {"tmaze": self._maze, "tiger": self._doors}.get(self.model.value, self._card)
        view = draw(self._moves[-1].reward if self._moves else 0)
        log = self._log(with_states=self.states.value and draw == self._card)
        scene = Scene(view.width, view.height + 38 + 30 * len(log), view.title)
        scene.place(view, 0, 0)
        score = [f"step {len(self._moves)}", f"discounted return {number(self._return())}"]
        if self._returns:
            score.append(f"mean of {len(self._returns)} finished: {number(fmean(self._returns))}")
        scene.text(10, view.height + 22, " · ".join(score), 19, anchor="start")
        for line, (title, entries) in enumerate(log.items()):
            y = view.height + 52 + 30 * line
            scene.text(10, y, title, 17, anchor="start", bold=True)
            if len(entries) > _STEPS_SHOWN:  # the first step often holds the clue
                entries = [entries[0], "…", *entries[2 - _STEPS_SHOWN :]]
            for column, entry in enumerate(entries):
                scene.text(80 + 132 * column, y, shorten(entry, 14), 15, anchor="start")
        return scene
