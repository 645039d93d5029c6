"""A moving figure as data: its controls, and the picture for each state that they can reach.

theme/static/figures.js only looks pictures up in this, so all mathematics stays in Python.
"""

import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ldlab.plots.scene import Scene

_START_OF_MARK = re.compile(r"(?=<[^/])")


class Picture(NamedTuple):
    html: str
    panels: list[list[float]]  # the box of each <g> of a scene; they stack on a phone

    @classmethod
    def of(cls, scene: Scene) -> "Picture":
        panels = [[float(number) for number in box] for box in dict.fromkeys(scene.panels)]
        return cls(scene.widget_svg(), panels)


@dataclass
class Control:
    kind: str  # menu, slider, or time for the slider through a run
    label: str
    options: list[str]


@dataclass
class State:
    marks: list[int]  # the picture, as numbers of `Recording.marks`
    panels: list[list[float]]
    at: list[int] = field(default_factory=list)  # the position of each control
    readouts: list[str] | None = None  # set if a button left the sliders between their options
    message: str = ""
    skips: bool = False  # in a run, whether the next picture is more than one step on
    next: dict[str, list[int]] = field(default_factory=dict)  # by button; a random one of these


@dataclass
class Recording:
    title: str
    controls: list[Control] = field(default_factory=list)  # the play button moves the last
    buttons: list[str] = field(default_factory=list)
    keys: dict[str, str] = field(default_factory=dict)  # the button that each key presses
    states: list[State] = field(default_factory=list)
    starts: list[int] = field(default_factory=list)
    seconds: float | None = None  # for which Play shows each picture
    left_out: list[str] = field(default_factory=list)  # what only the notebook's widget offers
    # Pictures share most of their SVG elements, so each is kept once and numbered.
    marks: dict[str, int] = field(default_factory=dict)

    def state(self, picture: Picture, **details: Any) -> State:
        """A state that shows this picture, for `states`."""
        elements = _START_OF_MARK.split(picture.html)[1:]
        numbers = [self.marks.setdefault(element, len(self.marks)) for element in elements]
        return State(numbers, picture.panels, **details)

    def first_picture(self) -> str:
        elements = list(self.marks)
        return "".join(elements[i] for i in self.states[self.starts[0]].marks)

    def data(self) -> dict[str, Any]:
        return vars(self) | {
            "controls": [vars(control) for control in self.controls],
            "states": [vars(state) | {"marks": _steps(state.marks)} for state in self.states],
            "marks": list(self.marks),
        }


def _steps(numbers: list[int]) -> list[int]:
    """Each number less the one before. Most are then 1, which compresses well."""
    return [number - before for before, number in zip([0, *numbers], numbers, strict=False)]
