"""Which settings of each widget the site records: enough for the things that lessons ask to try.

Every combination is drawn, at about 10 ms each, so only the last slider has fine steps.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

ALL = slice(None)

# A control's values, or a slice of a menu's options. The value that it opens with is added.
Values = Sequence[Any] | slice


@dataclass(frozen=True)
class Plan:
    """Controls and buttons are named by the widget's attributes."""

    grid: Mapping[str, Values]
    run: str | None = None  # a button to press until it is disabled, at each point of the grid
    presses: Sequence[str] = ()  # buttons to press in this order...
    pressed_from: Mapping[str, Values] = field(default_factory=dict)  # ...at each of these points
    seconds: float | None = None  # for which Play shows each picture, if there is text to read


def steps(low: float, high: float, count: int) -> list[float]:
    return np.linspace(low, high, count).round(6).tolist()


PLANS = {
    "MazeEpisode": Plan({"start": ALL, "time": ALL}),
    "MazeValues": Plan(
        {
            "length": [1, 2, 5],
            "gamma": [0.9, 1],
            "noise": [0, 0.3],
            "up": steps(0, 1, 5),
            "lam": [*steps(0, 0.8, 9), *steps(0.85, 1, 4)],  # most changes near 1
        }
    ),
    "MazeRedraws": Plan({"length": ALL, "lam": steps(0, 1, 5), "frame": ALL}, seconds=1.5),
    "MazeHorizons": Plan({"gamma": steps(0.5, 1, 6), "lam": steps(0, 1, 21)}),
    "PolicyZeros": Plan(
        {"model": ALL, "y": steps(0.2, 0.8, 4), "x": steps(0.05, 0.95, 19)},
        presses=["snap", *["nudge"] * 4],
        pressed_from={"model": ALL, "y": [0.2, 0.4, 0.8], "x": [0.3, 0.7]},
    ),
    "Aliasing": Plan({"up": steps(0.5, 1, 3), "aliasing": steps(0, 1, 51)}),
    "RewardHorizons": Plan({"model": ALL, "first": [0.5, 1], "gamma": steps(0.05, 0.95, 19)}),
    "SampledValues": Plan(
        {"up": [0.5, 0.7, 1], "episodes": [10, 30, 100, 1000], "lam": steps(0, 1, 11)}
    ),
    "FaultyMemory": Plan({"flip": steps(0, 1, 11), "miswrite": steps(0, 1, 21)}),
    "TigerLeak": Plan({"agent": ALL, "accuracy": steps(0.7, 1, 31)}),
    "MemoryLab": Plan({"method": ["equation7", "hill-climbing"], "seed": [0, 1, 2]}, run="step"),
    "LogLab": Plan(
        {"seed": [0, 1, 2], "up": ALL, "episodes": [10, 300], "length": ALL}, run="step"
    ),
    "MemoryBrowser": Plan(
        {"model": ["tmaze", "tiger"], "method": ALL, "bits": [1, 2], "rank": ALL}
    ),
    "GeneralGaps": Plan(
        {"model": ALL, "f": ALL, "y": steps(0.1, 0.9, 5), "x": steps(0.05, 0.95, 19)},
        presses=["draw"] * 10,
        pressed_from={"model": ALL},
    ),
    "ModelValues": Plan({"gamma": [0, 0.25, 0.5, 0.75], "lam": steps(0, 1, 21)}),
}
