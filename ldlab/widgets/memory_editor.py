"""Controls for writing a memory by hand, one rule at a time."""

from collections.abc import Callable
from typing import Any

import ipywidgets
import numpy as np

from ldlab.core.model import POMDP
from ldlab.widgets.panel import Panel, dropdown, row

_ANY = -1

_Labels = tuple[tuple[str, ...], tuple[str, ...]]  # a model's observations and actions


def _holding(labels: _Labels, size: int) -> np.ndarray:
    O, A = map(len, labels)
    return np.broadcast_to(np.eye(size)[:, None], (O, size, A, size)).copy()


class MemoryEditor(ipywidgets.Accordion):
    """`memory` is the one written by hand, and `edited()` follows every change to it.

    It starts as the memory that never changes state. `written` keeps one for each model and size.
    """

    def __init__(
        self, panel: Panel, learnt: Callable[[], np.ndarray], edited: Callable[[], Any]
    ) -> None:
        self._edited = edited
        self.observation, self.state, self.action, self.target = (
            dropdown(label, []) for label in ("On seeing", "in memory", "and doing", "go to memory")
        )
        self.apply = panel.button("Apply", self._apply_rule, button_style="primary")
        self.copy = panel.button("Copy the optimiser's", lambda: self._write(learnt().copy()))
        self.clear = panel.button("Clear", self._clear)
        rule = self.observation, self.state, self.action, self.target
        super().__init__([row(*rule, self.apply, self.copy, self.clear)], selected_index=None)
        self.set_title(0, "Edit a memory by hand")
        self.written: dict[tuple[_Labels, int], np.ndarray] = {}
        self._labels: _Labels = (), ()
        self.memory = np.empty((0, 0, 0, 0))

    def fit(self, model: POMDP, size: int) -> bool:
        """Show what was written for this model and size. Returns whether there is anything.

        A memory with fewer states serves too: it never goes to the extra ones.
        """
        labels = model.observations, model.actions
        if (labels, size) != (self._labels, self.memory.shape[1]):
            self._fill_menus(model, size)
        self._labels, self.memory = labels, _holding(labels, size)
        for states in range(size, 0, -1):
            if (labels, states) in self.written:
                self.memory[:, :states, :, :states] = self.written[labels, states]
                return True
        return False

    def _fill_menus(self, model: POMDP, size: int) -> None:
        states = [str(m) for m in range(size)]
        choices = {
            self.observation: (model.observations, "anything", 0),
            self.state: (states, "any", _ANY),
            self.action: (model.actions, "anything", _ANY),
        }
        for control, (labels, every, first) in choices.items():
            control.options = [(every, _ANY), *((label, i) for i, label in enumerate(labels))]
            control.value = first
        self.target.options, self.target.value = range(size), size - 1

    def _clear(self) -> None:
        self._write(_holding(self._labels, self.memory.shape[1]))

    def _apply_rule(self) -> None:
        chosen = (self.observation.value, self.state.value, self.action.value)
        memory = self.memory.copy()
        where = tuple(slice(None) if index == _ANY else index for index in chosen)
        memory[where] = np.eye(memory.shape[1])[self.target.value]
        self._write(memory)

    def _write(self, memory: np.ndarray) -> None:
        self.memory = self.written[self._labels, memory.shape[1]] = memory
        self._edited()
