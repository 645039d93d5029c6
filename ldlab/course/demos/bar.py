"""The controls that a screen offers in the lecture's bar."""

from collections.abc import Callable, Sequence
from typing import Any

import ipywidgets
from traitlets import dlink

_FOLLOWED = "description", "disabled", "min", "max", "value"  # by a control's copy


def button(label: str, action: Callable[[], Any], style: str, **settings: Any) -> Any:
    made = ipywidgets.Button(description=label, layout={"width": "auto"}, **settings)
    made.on_click(lambda _: action())
    return made.add_class(style)


class Controls(ipywidgets.HBox):
    """Calls `changed()` when a control on offer is moved, pressed, enabled or disabled.

    A slider or a box to type in is offered as a copy, which lasts as long as the offer. The page
    may go on sending its values after the turn of a page, and these must not reach the next screen.
    """

    def __init__(self, changed: Callable[[], None]) -> None:
        super().__init__()
        self.add_class("ldlab-controls")
        self.pressed = False  # whether any button on offer has been pressed
        self._changed = changed
        self._offered: list[Any] = []
        self._undo: list[Callable[[], None]] = []

    @property
    def values(self) -> list[Any]:
        return [getattr(control, "value", None) for control in self._offered]

    def offer(self, controls: Sequence[Any]) -> None:
        """An unchanged offer is left alone, so that a control keeps the keyboard's focus."""
        if list(controls) == self._offered:
            return
        self.children: Sequence[Any] = ()
        while self._undo:
            self._undo.pop()()
        self._offered, self.pressed = list(controls), False
        self.children = [self._borrow(control) for control in controls]

    def _notice(self, _: Any) -> None:
        self._changed()

    def _notice_press(self, _: Any) -> None:
        self.pressed = True
        self._changed()

    def _borrow(self, control: Any) -> Any:
        """Watch the control, and return it or its copy. `_undo` gets the steps that end this."""
        watched = [name for name in ("value", "disabled") if control.has_trait(name)]
        control.observe(self._notice, watched)
        self._undo.append(lambda: control.unobserve(self._notice, watched))
        if isinstance(control, ipywidgets.Button):
            control.on_click(self._notice_press)
            self._undo.append(lambda: control.on_click(self._notice_press, remove=True))
        if not control.has_trait("continuous_update"):
            return control
        shared = {*control.keys, "value", "options"} - {"index"}
        names = [name for name in shared if control.has_trait(name) and not name.startswith("_")]
        copy = type(control)(**{name: getattr(control, name) for name in names})
        links = [dlink((control, name), (copy, name)) for name in _FOLLOWED if name in names]
        copy.observe(lambda change: setattr(control, "value", change.new), "value")
        self._undo += [copy.close, copy.unobserve_all, *(link.unlink for link in links)]
        return copy
