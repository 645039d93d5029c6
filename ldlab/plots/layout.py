"""Where to draw states, arrows and labels. Places are complex numbers, in pixels."""

from typing import NamedTuple

import numpy as np

from ldlab._support.reach import state_edges
from ldlab.core.model import POMDP
from ldlab.plots.palette import PAPER
from ldlab.plots.scene import Scene, text_width

WIDTH, _MARGIN = 920, 80
_COLUMN, _ROW = 200, 140  # the widest spacing of states
_MOST_COLUMNS, _MOST_ROWS = 7, 6  # a model that needs more is drawn round a ring


class Layout(NamedTuple):
    places: np.ndarray
    outward: np.ndarray  # the side of each state on which its name goes
    width: float
    height: float
    spacing: float  # the least distance between two states


def _on_grid(xy: np.ndarray) -> Layout:
    xy = xy - xy.min(axis=0)
    extent = xy.max(axis=0)
    extent_or_one = np.where(extent > 0, extent, 1)
    scale = np.minimum([_COLUMN, _ROW], [WIDTH - 2 * _MARGIN, 640] / extent_or_one)
    places = (xy * scale + [_MARGIN, 70]) @ [1, 1j]
    width, height = extent * scale + [2 * _MARGIN, 165]
    return Layout(places, np.full(len(xy), 1j), width, height, _spacing(places))


def _on_ring(count: int) -> Layout:
    outward = -np.exp(2j * np.pi * np.arange(count) / count)
    across, down = min(250, 90 + 25 * count), min(260, 30 + 20 * count)
    reach = down * outward.imag.max()
    places = complex(across + 210, reach + 85) + across * outward.real + 1j * down * outward.imag
    return Layout(places, outward, 2 * across + 420, 2 * reach + 170, _spacing(places))


def _spacing(places: np.ndarray) -> float:
    distances = abs(places[:, None] - places) + _COLUMN * np.eye(len(places))
    return float(distances.min())


def _in_columns(model: POMDP) -> np.ndarray | None:
    """Each state one column to the right of all that lead to it, if no path comes back."""
    edges = state_edges(model) & ~np.eye(len(model.states), dtype=bool)
    xy, left = np.zeros((len(edges), 2)), np.ones(len(edges), dtype=bool)
    for column in range(_MOST_COLUMNS):
        free = np.flatnonzero(left & ~edges[left].any(axis=0))
        if not 0 < len(free) <= _MOST_ROWS:
            break
        pull = xy[:, 1] @ edges[:, free] / edges[:, free].sum(axis=0).clip(1)
        free = free[np.argsort(pull.round(6), kind="stable")]
        xy[free, 0], xy[free, 1] = column, np.arange(len(free)) - (len(free) - 1) / 2
        left[free] = False
    return None if left.any() else xy


def lay_out(model: POMDP) -> Layout:
    """At the model's own `positions`; else from left to right; else round a ring."""
    xy = model.positions if model.positions is not None else _in_columns(model)
    return _on_ring(len(model.states)) if xy is None else _on_grid(xy)


def bowed(start: complex, end: complex, bow: float, points: int) -> np.ndarray:
    """Points along an arc whose middle is `bow` pixels to the left of the straight line."""
    t = np.linspace(0, 1, points)
    return start + t * (end - start) - 4j * bow * t * (1 - t) * (end - start) / abs(end - start)


class Labeller:
    """Puts each piece of text at the first of its candidate places that covers the least."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._points, self._weights = np.zeros(0, dtype=complex), np.zeros(0)

    def avoid(self, points: np.ndarray, weight: float) -> None:
        self._points = np.append(self._points, points)
        self._weights = np.append(self._weights, np.full(points.size, weight))

    def avoid_box(self, centre: complex, size: complex) -> None:
        across = np.linspace(-0.5, 0.5, 2 + int(size.real / 12)) * size.real
        down = np.linspace(-0.5, 0.5, 2 + int(size.imag / 12)) * size.imag
        self.avoid(centre + across + 1j * down[:, None], weight=20)

    def write(self, lines: list[str], centres: np.ndarray, colour: str) -> None:
        size = text_size(lines)
        offsets = self._points - centres[:, None]
        covered = (abs(offsets.real) < size.real / 2 + 2) & (abs(offsets.imag) < size.imag / 2 + 1)
        beyond = abs(centres.real - self._scene.width / 2) > (self._scene.width - size.real) / 2
        at = centres[(covered @ self._weights + 1000 * beyond).round(3).argmin()]
        self.avoid_box(at, size)
        for row, line in enumerate(lines):
            y, width = at.imag + 18 * (row - (len(lines) - 1) / 2), text_width(line, 15)
            self._scene.rect(at.real - width / 2, y - 9, width, 18, PAPER)
            self._scene.text(at.real, y, line, 15, colour)


def text_size(lines: list[str]) -> complex:
    return complex(max(text_width(line, 15) for line in lines), 18 * len(lines))


def beside(at: complex, radius: float, outward: complex, size: complex) -> np.ndarray:
    """Centres for a box of this size next to a state, those on its `outward` side first."""
    sides = np.array([1j, -1j, 1 + 1j, -1 + 1j, 1 - 1j, -1 - 1j, 1, -1])
    order = np.argsort(-(sides / abs(sides) / outward).real.round(6), kind="stable")
    clear = (radius + 7) * sides / abs(sides)
    return (at + clear + (sides.real * size.real + 1j * sides.imag * size.imag) / 2)[order]
