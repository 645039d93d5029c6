"""Records a widget by working its controls as a user would, and keeping each picture."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import ipywidgets
import numpy as np

from ldlab._support.validation import ModelError, check_choice
from ldlab.course.site.controls import SLIDERS, menu_of, readout, spelt_value, values_of
from ldlab.course.site.game import tmaze_game
from ldlab.course.site.plans import ALL, PLANS, Plan, Values
from ldlab.course.site.recording import Control, Recording, State
from ldlab.course.site.subjects import Subject, as_subject
from ldlab.widgets import Play

_MOVE = "move:"
# A run changes most at first. Its first steps are all drawn, and then ever fewer of them.
_SINGLE_STEPS, _RUN_SPEEDUP = 20, 1.15

# Several lessons may show the same widget.
_baked: dict[Any, Recording] = {}


def _nearest(values: list[Any], value: Any) -> int:
    if value in values:
        return values.index(value)
    return int(np.argmin([abs(other - value) for other in values]))


def _shown(box: Any) -> Iterator[tuple[Any, str]]:
    """The controls and folded sections that show when the widget opens, with their labels."""
    for child in box.children:
        if child.layout.display == "none":
            continue
        if isinstance(child, ipywidgets.Accordion):
            yield from ((child, child.get_title(i)) for i in range(len(child.children)))
        elif isinstance(child, ipywidgets.Box):
            yield from _shown(child)
        elif getattr(child, "description", ""):
            yield child, child.description


def plan_for(subject: Subject, tags: Sequence[str] = ()) -> Plan:
    """The widget's own plan, with what the cell's tags add. With neither, its first slider."""
    controls = {name: part for name, part in subject.parts.items() if hasattr(part, "value")}
    tagged: dict[str, Values] = {}
    for tag in tags:
        if tag.startswith(_MOVE):
            name, _, values = tag.removeprefix(_MOVE).partition("=")
            check_choice("the control of a move: tag", name, controls)
            texts = values.split("|") if values else []
            tagged[name] = [spelt_value(controls[name], text.strip()) for text in texts] or ALL
    if plan := PLANS.get(type(subject.widget).__name__):
        # The plan's last control stays last, since the play button moves that one.
        added = {name: values for name, values in tagged.items() if name not in plan.grid}
        return replace(plan, grid={**added, **plan.grid, **tagged})
    sliders = [name for name, control in controls.items() if isinstance(control, SLIDERS)]
    return Plan(tagged or dict.fromkeys(sliders[:1], ALL))


def bake(widget: Any, source: str, tags: Sequence[str]) -> Recording | None:
    """The recording of a widget that a cell with this source shows; None if it has to be still."""
    subject = as_subject(widget)
    if subject is None:
        return None
    if "still" in tags:
        plan = Plan({})
    elif isinstance(widget, Play) and widget.model.value == "tmaze":
        return replace(tmaze_game(), left_out=["other models"])
    else:
        plan = plan_for(subject, tags)
    if not subject.saves_a_still:
        return Baker(subject, plan).recording
    if not plan.grid and not plan.run and not plan.presses:
        return None
    key = source.strip().splitlines()[-1], repr(plan), subject.draw().html
    if key not in _baked:
        _baked[key] = Baker(subject, plan).recording
    return _baked[key]


class Baker:
    """Leaves a widget's pictures in `recording`, and puts its controls back as they were."""

    def __init__(self, subject: Subject, plan: Plan) -> None:
        self._subject, self._plan, parts = subject, plan, subject.parts
        self._controls = {name: parts[name] for name in plan.grid}
        self._axes = {name: values_of(c, plan.grid[name]) for name, c in self._controls.items()}
        count = math.prod(map(len, self._axes.values()))
        if count > subject.most_pictures:
            raise ModelError(
                f"the move: tags ask for {count} pictures, and the most is "
                f"{subject.most_pictures}; give fewer values, as move:NAME=1|2"
            )
        self._origins = {
            name: values_of(self._controls[name], values)
            for name, values in plan.pressed_from.items()
        }
        self.recording = Recording(subject.title, [self._describe(name) for name in plan.grid])
        self.recording.left_out, self.recording.seconds = self._left_out(), plan.seconds
        opening = {name: control.value for name, control in self._controls.items()}
        start = [*self._position(), 0] if plan.run else self._position()
        with subject.not_redrawing():
            if plan.run:
                self._record_runs(parts[plan.run])
            else:
                self.recording.states = [self._state() for _ in self._visit(self._axes)]
            self.recording.starts = [[state.at for state in self.recording.states].index(start)]
            if plan.presses:
                self._record_presses([parts[name] for name in plan.presses])
            for name, value in opening.items():
                self._controls[name].value = value

    def _describe(self, name: str) -> Control:
        control = self._controls[name]
        options = [readout(control, value) for value in self._axes[name]]
        kind = "slider" if isinstance(control, SLIDERS) else "menu"
        return Control(kind, control.description, options)

    def _left_out(self) -> list[str]:
        """The labels of the controls that the page lacks, or has with only some of their menu."""
        plan, parts = self._plan, self._subject.parts
        buttons = [*plan.presses, "back", "forward"]  # these two only move a slider
        if plan.run:
            buttons += [plan.run, "start", "pause", "reset"]
        kept = [*self._controls.values(), *map(parts.get, buttons)]
        labels = [label for part, label in _shown(self._subject.widget) if part not in kept]
        shortened = [
            control.description
            for name, control in self._controls.items()
            if not isinstance(control, SLIDERS) and len(menu_of(control)) != len(self._axes[name])
        ]
        if shortened:
            labels.append(f"more choices of {' and '.join(shortened)}")
        return list(dict.fromkeys(filter(None, labels)))

    def _visit(self, axes: dict[str, list[Any]]) -> Iterator[tuple[Any, ...]]:
        """Put the controls at each combination of values in turn."""
        for point in itertools.product(*axes.values()):
            for name, value in zip(axes, point, strict=True):
                self._controls[name].value = value
            yield point

    def _position(self) -> list[int]:
        return [_nearest(self._axes[name], c.value) for name, c in self._controls.items()]

    def _state(self) -> State:
        picture, message = self._subject.draw(), self._subject.message()
        return self.recording.state(picture, at=self._position(), message=message)

    def _record_runs(self, button: Any) -> None:
        self.recording.controls.append(Control("time", "progress", []))
        for _ in self._visit(self._axes):
            run, presses, last_drawn = [self._state()], 0, 0
            while not button.disabled:
                button.click()
                presses += 1
                is_due = presses <= _SINGLE_STEPS or presses >= _RUN_SPEEDUP * last_drawn
                if is_due or button.disabled:
                    run[-1].skips = presses > last_drawn + 1
                    run.append(self._state())
                    last_drawn = presses
            for time, state in enumerate(run):
                state.at.append(time)
            self.recording.states += run

    def _record_presses(self, buttons: list[Any]) -> None:
        """The first button leads from any state to the chain that was begun nearest to it."""
        states, first = self.recording.states, buttons[0].description
        self.recording.buttons = list(dict.fromkeys(button.description for button in buttons))
        grid, chains = list(states), {}
        for origin in self._visit(self._origins):
            chains[origin] = len(states)
            for i, button in enumerate(buttons):
                button.click()
                state = self._state()
                state.readouts = [readout(c, c.value) for c in self._controls.values()]
                state.next = {first: [chains[origin]]}
                if i:
                    states[-1].next[button.description] = [len(states)]
                states.append(state)
        for state in grid:
            here = {
                name: self._axes[name][i] for name, i in zip(self._axes, state.at, strict=False)
            }
            origin = tuple(v[_nearest(v, here[name])] for name, v in self._origins.items())
            state.next = {first: [chains[origin]]}
