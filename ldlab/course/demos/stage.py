"""A widget on a lecture's screen, with its controls set for the question or for the answer."""

from collections.abc import Iterator, Mapping
from typing import Any

import ipywidgets
import numpy as np
from traitlets import TraitError

from ldlab._support.validation import ModelError, check_choice
from ldlab.plots import palette
from ldlab.plots.scene import Scene, text_width
from ldlab.widgets.panel import Panel

Settings = Mapping[str, Any]  # a control's name and its value; a button's name and None presses it


class Stage:
    """Mixed into a widget, whose `scene()` then gives nothing away until it is `revealed`."""

    defaults: Settings = {}  # so that no screen depends on the one shown before it
    controls_before_reveal = False  # moving most controls would show the answer
    at_question: Any = None  # what `measure()` gave just before Reveal; None until then

    @classmethod
    def warm(cls, settings: Settings) -> None:
        """Do ahead of time what these settings would wait for. It runs in a thread: no widgets."""

    @property
    def panel(self) -> Any:
        return self

    @property
    def revealed(self) -> bool:
        return self.at_question is not None

    def measure(self) -> Any:
        """Whatever the picture needs in order to mark what Reveal has changed."""
        return True

    def reading(self) -> str:
        """A sentence that is true of the picture, for when the prepared answer may not be."""
        raise NotImplementedError

    def press(self, key: str) -> bool:
        """Returns whether the stage has used the key."""
        return False

    def forget(self) -> None:
        """Undo what earlier screens left that no control shows, such as random draws."""

    def control(self, name: str) -> Any:
        names = [key for key, value in vars(self.panel).items() if _is_control(key, value)]
        check_choice("control", name, names)
        return getattr(self.panel, name)

    def usual_controls(self, after: Settings) -> list[Any]:
        """What to offer if the screen does not say: those that Reveal moves, or else all."""
        if any(value is not None for value in after.values()):
            return [self.control(name) for name in after]
        rows = [child for child in self.panel.children if isinstance(child, ipywidgets.HBox)]
        leaves = [control for row in rows for control in _leaves(row)]
        return [control for control in leaves if control is not getattr(self.panel, "reset", None)]

    def without_controls(self) -> list[Any]:
        """The picture, with the parts that it needs. The lecture's bar offers the controls."""
        rows = ipywidgets.HBox, ipywidgets.Accordion
        return [child for child in self.panel.children if not isinstance(child, rows)]

    def arrange(self, settings: Settings) -> None:
        for name, value in settings.items():
            _set(name, self.control(name), value)

    def ask(self, settings: Settings) -> None:
        with self.panel.picture.hold_sync():
            self.at_question = None
            self.panel.say("")
            self.forget()
            self.arrange({**self.defaults, **settings})
            self.panel.redraw()

    def answer(self, settings: Settings) -> None:
        with self.panel.picture.hold_sync():
            measured = self.measure()
            self.arrange(settings)
            self.at_question = measured
            self.panel.redraw()


class PlainStage(Stage):
    """Any of ldlab's widgets, with its own picture. Several screens may share the widget."""

    def __init__(self, panel: Panel, changes_at_reveal: bool) -> None:
        self._panel, self._first_picture = panel, panel.picture.value
        self.controls_before_reveal = not changes_at_reveal
        settable = filter(_is_settable, self.usual_controls({}))
        self._first_values = [(control, control.value) for control in settable]
        # An array such as a policy is saved too, since the controls show only one of its entries.
        self._first_arrays = {
            name: value.copy() for name, value in vars(panel).items() if type(value) is np.ndarray
        }

    @property
    def panel(self) -> Any:
        return self._panel

    def reading(self) -> str:
        return "The prepared answer may not fit this picture. Reset brings it back."

    def forget(self) -> None:
        # A widget that is as its cell left it is not reset: the cell may have run it to the end.
        if self.panel.picture.value != self._first_picture and hasattr(self.panel, "reset"):
            self.panel.reset.click()
        for control, value in self._first_values:
            control.value = value
        for name, array in self._first_arrays.items():
            setattr(self.panel, name, array.copy())


def _is_control(name: str, value: Any) -> bool:
    is_output = isinstance(value, ipywidgets.HTML)
    return isinstance(value, ipywidgets.DOMWidget) and not is_output and not name.startswith("_")


def _is_settable(control: Any) -> bool:
    fixed = ipywidgets.FileUpload, ipywidgets.HTML, ipywidgets.Label
    return hasattr(control, "value") and not isinstance(control, fixed)


def _leaves(widget: Any) -> Iterator[Any]:
    if isinstance(widget, ipywidgets.Box):
        for child in widget.children:
            yield from _leaves(child)
    else:
        yield widget


def _set(name: str, control: Any, value: Any) -> None:
    if isinstance(control, ipywidgets.Button):
        control.click()
        return
    if hasattr(control, "options"):
        pairs = [entry if isinstance(entry, tuple) else (entry, entry) for entry in control.options]
        # An entry of a menu goes by its value, or by the words that the menu shows.
        found = [i for side in (1, 0) for i, pair in enumerate(pairs) if pair[side] == value]
        if not found:
            choices = ", ".join(repr(label) for label, _ in pairs)
            raise ModelError(f"{name} must be one of {choices}, not {value!r}")
        control.index = found[0]
        return
    try:
        # A slider would move to its nearest end, and say nothing.
        if hasattr(control, "min") and not control.min <= value <= control.max:
            raise ModelError(f"{name} must be from {control.min:g} to {control.max:g}, not {value}")
        control.value = value
    except (TraitError, TypeError):
        raise ModelError(f"the control {name} does not take {value!r}") from None


def draw_reading(
    scene: Scene, x: float, y: float, name: str, now: str, was: str, size: float = 26
) -> None:
    """`name = now`, centred on x; if it `was` something else, `name = was → now` on yellow."""
    changed = was != now
    text = f"{name} = {was} → {now}" if changed else f"{name} = {now}"
    if changed:
        width = 1.15 * text_width(text, size) + 12
        scene.rect(x - width / 2, y - 0.72 * size, width, 1.44 * size, palette.YELLOW)
    scene.text(x, y, text, size, bold=True)
