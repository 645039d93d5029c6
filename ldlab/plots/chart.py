"""Axes, curves and colour bars as scenes, for widgets. Charts that do not move use `axes.py`."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from ldlab.plots import palette
from ldlab.plots.scene import Point, Scene, text_width, with_minus

Range = tuple[float, float]


def span(*values: ArrayLike) -> Range:
    """A range that holds all the finite values, with a margin. Rounding error is no variation."""
    flat = np.concatenate([np.ravel(np.asarray(v, dtype=float)) for v in values])
    flat = flat[np.isfinite(flat)]
    low, high = (flat.min(), flat.max()) if len(flat) else (0, 1)
    is_flat = high - low <= max(1e-12 * abs(high), 1e-13)
    margin = 0.5 + 0.05 * abs(high) if is_flat else 0.06 * (high - low)
    return float(low - margin), float(high + margin)


def ticks(limits: Range, room: float) -> dict[float, str]:
    """Round numbers that cut the range into at most `room` parts, with their labels."""
    # matplotlib has this too, but importing it would delay a widget's first picture.
    low, high = limits
    slack = 1e-9 * (high - low)
    least = (high - low - slack) / max(2, int(room))
    unit = 10.0 ** math.floor(math.log10(least))

    def multiples(step: float) -> list[float]:
        first, last = math.ceil((low - slack) / step), math.floor((high + slack) / step)
        return [count * step for count in range(first, last + 1)]

    steps = [unit * factor for factor in (0.5, 1, 2, 5, 10)]
    chosen = next(i for i, step in enumerate(steps) if step >= least)
    inside = multiples(steps[chosen])
    if len(inside) < 2:  # one tick gives no scale
        inside = multiples(steps[chosen - 1])
    # Enough digits to tell the ticks apart, however far they are from zero.
    digits = max(6, 3 + int(np.log10(max(map(abs, limits)) / (high - low))))
    return {t: with_minus(f"{t if abs(t) > slack else 0:.{digits}g}") for t in inside}


class Chart(Scene):
    """A scene with axes. `xticks` and `yticks` map positions to labels, as for a log scale."""

    def __init__(
        self,
        width: float,
        height: float,
        title: str,
        x: Range,
        y: Range,
        xlabel: str = "",
        ylabel: str = "",
        xticks: Mapping[float, str] | None = None,
        yticks: Mapping[float, str] | None = None,
    ) -> None:
        super().__init__(width, height, title)
        self.x, self.y = (r if r[1] > r[0] else span(r) for r in (x, y))
        xticks = ticks(self.x, width / 90) if xticks is None else xticks
        yticks = ticks(self.y, height / 55) if yticks is None else yticks
        labels = max((text_width(label, 15) for label in yticks.values()), default=0)
        self.left, self.right = max(labels, 34) + (40 if ylabel else 14), width - 22
        self.top, self.bottom = 36, height - (52 if xlabel else 30)
        self.text(width / 2, 15, title, 17, bold=True)
        self.text((self.left + self.right) / 2, height - 13, xlabel)
        # A lone symbol is not turned: on its side, Λ reads as "<".
        self.text(13, (self.top + self.bottom) / 2, ylabel, upright=len(ylabel) > 1)
        for value, label in yticks.items():
            _, level = self.at(self.x[0], value)
            self.line([(self.left, level), (self.right, level)], palette.FAINT, 1)
            self.text(self.left - 7, level, label, 15, anchor="end")
        for value, label in xticks.items():
            across, _ = self.at(value, self.y[0])
            self.line([(across, self.bottom), (across, self.bottom + 5)], width=1)
            self.text(across, self.bottom + 17, label, 15)
        self.line(
            [(self.left, self.top), (self.left, self.bottom), (self.right, self.bottom)], width=1
        )

    def at(self, x: float, y: float) -> Point:
        """The pixel for a point of data; one out of range sits on the edge."""
        across = min(max((x - self.x[0]) / (self.x[1] - self.x[0]), 0), 1)
        up = min(max((y - self.y[0]) / (self.y[1] - self.y[0]), 0), 1)
        width, height = self.right - self.left, self.bottom - self.top
        return self.left + across * width, self.bottom - up * height

    def background(self, fill: str, stroke: str | None = None) -> None:
        """Paint the area between the axes."""
        self.rect(
            self.left, self.bottom, self.right - self.left, self.top - self.bottom, fill, stroke
        )

    def curve(
        self, xs: ArrayLike, ys: ArrayLike, colour: str, dashed: bool = False, width: float = 3
    ) -> None:
        """A line through the finite points."""
        data = np.column_stack([np.asarray(xs, dtype=float), np.asarray(ys, dtype=float)])
        data = data[np.isfinite(data).all(axis=1)]
        self.line([self.at(x, y) for x, y in data.tolist()], colour, width, dashed)

    def dots(self, xs: ArrayLike, ys: ArrayLike, colour: str, radius: float = 5) -> None:
        for x, y in zip(np.ravel(xs), np.ravel(ys), strict=True):
            if math.isfinite(x) and math.isfinite(y):
                self.circle(*self.at(x, y), radius, colour, palette.PAPER)

    def level(self, y: float, label: str, colour: str = palette.GREY) -> None:
        """A dashed horizontal line, labelled at its right end."""
        self.curve(self.x, [y, y], colour, dashed=True, width=2)
        self.text(self.right - 4, self.at(self.x[0], y)[1] - 11, label, 15, colour, "end")


def pin(scene: Scene, x: float, y: float) -> None:
    """The red dot on the point that a widget's sliders choose."""
    scene.circle(x, y, 8, palette.RED, palette.PAPER, 2.5)


def legend(scene: Scene, x: float, y: float, entries: Sequence[tuple[str, str, bool]]) -> None:
    """A column of (label, colour, dashed)."""
    for row, (label, colour, dashed) in enumerate(entries):
        scene.line([(x, y + 24 * row), (x + 30, y + 24 * row)], colour, 3, dashed)
        scene.text(x + 38, y + 24 * row, label, 15, anchor="start")


def colour_bar(low: str, high: str, width: float) -> Scene:
    """The key to `palette.shade`: a bar `width` wide, with its end values outside it."""
    scene = Scene(width, 16, "colour bar")
    for i in range(48):
        scene.rect(i * width / 48, 0, width / 48 + 0.6, 16, palette.shade(i, 0, 47))
    scene.text(-8, 8, low, 15, anchor="end")
    scene.text(width + 8, 8, high, 15, anchor="start")
    return scene
