"""The values that a slider, menu or box of ipywidgets can be set to, and how each is written."""

import math
from typing import Any

import ipywidgets

from ldlab._support.validation import ModelError, check_choice
from ldlab.course.site.plans import Values, steps

SLIDERS = (
    ipywidgets.FloatSlider,
    ipywidgets.FloatLogSlider,
    ipywidgets.IntSlider,
    ipywidgets.SelectionSlider,
)
# More stops look smoother, and each costs a picture for every setting of the other controls.
_USUAL_STOPS, _MOST_STOPS = 21, 41


def menu_of(control: Any) -> list[tuple[str, Any]]:
    """(label, value) for each option; none if the control holds a free number."""
    if isinstance(control, ipywidgets.Checkbox | ipywidgets.ToggleButton):
        return [("off", False), ("on", True)]
    options = getattr(control, "options", ())
    options = options.items() if isinstance(options, dict) else options
    return [option if isinstance(option, tuple) else (str(option), option) for option in options]


def _range(control: Any) -> tuple[float, float]:
    if isinstance(control, ipywidgets.FloatLogSlider):
        return control.base**control.min, control.base**control.max
    return getattr(control, "min", -math.inf), getattr(control, "max", math.inf)


def _stops(slider: Any) -> list[Any]:
    """Values from one end of a slider to the other."""
    if not isinstance(slider, SLIDERS):
        name = slider.description
        raise ModelError(f"{name} is not a slider or a menu; give its values, as move:{name}=1|2")
    if isinstance(slider, ipywidgets.FloatLogSlider):
        return [slider.base**power for power in steps(slider.min, slider.max, _USUAL_STOPS)]
    count = round((slider.max - slider.min) / slider.step) + 1
    stops = steps(slider.min, slider.max, count if count <= _MOST_STOPS else _USUAL_STOPS)
    return [round(stop) for stop in stops] if isinstance(slider.value, int) else stops


def values_of(control: Any, wanted: Values) -> list[Any]:
    if offered := [value for _, value in menu_of(control)]:
        chosen = offered[wanted] if isinstance(wanted, slice) else wanted
        return [value for value in offered if value in chosen or value == control.value]
    low, high = _range(control)
    wanted = _stops(control) if isinstance(wanted, slice) else wanted
    return sorted({control.value, *(value for value in wanted if low <= value <= high)})


def readout(control: Any, value: Any) -> str:
    for label, option in menu_of(control):
        if option == value:
            return label
    if not isinstance(control.value, float):
        return str(value)
    return f"{value:.3g}" if 0 < abs(value) < 0.01 else f"{value:.2f}"


def spelt_value(control: Any, text: str) -> Any:
    """The value that a tag spells: a number, or a menu's label or value."""
    if menu := menu_of(control):
        spellings = {f"{v:g}" if isinstance(v, float) else str(v): v for _, v in menu} | dict(menu)
        check_choice(control.description, text, spellings)
        return spellings[text]
    low, high = _range(control)
    try:
        value = int(text) if isinstance(control.value, int) else float(text)
    except ValueError:
        value = math.nan
    if not (isinstance(control.value, int | float) and low <= value <= high):
        raise ModelError(f"{control.description} cannot be set to {text!r}")
    return value
