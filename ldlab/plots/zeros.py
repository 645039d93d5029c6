"""A discrepancy over a square of policies or of discounts: its heat map, and where it is zero."""

from typing import Any

import numpy as np
import sympy
from contourpy import contour_generator
from scipy.interpolate import PchipInterpolator
from scipy.ndimage import minimum_filter
from scipy.optimize import least_squares

from ldlab._support.validation import ModelError
from ldlab.core.model import POMDP
from ldlab.plots import palette
from ldlab.plots.chart import Chart, colour_bar
from ldlab.symbolic.theorem import zero_set

ROUNDING = 1e-9  # as a share of the largest Λ, or of a probability
_EDGE = 0.002  # formulas hold inside the square, where every action keeps some chance
_CELLS = 21  # along each side: more give a truer map, and a slower one
CENTRES = (np.arange(_CELLS) + 0.5) / _CELLS
_FINE = np.linspace(0, 1, 49)  # where the map is interpolated
_LEVELS = 32  # of colour: more look smoother, and make a longer SVG


def _refined(values: np.ndarray) -> np.ndarray:
    """A norm has a crease where it is zero, but its square is smooth, so that is interpolated."""
    squares = values**2
    for axis in (0, 1):  # PCHIP never overshoots, so a sharp peak makes no false zero beside it
        squares = PchipInterpolator(CENTRES, squares, axis)(_FINE)
    return np.sqrt(squares.clip(0))


def _outline(points: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """A region's boundary and its holes as one path, which goes back to its start after each."""
    rings = np.split(points, offsets[1:-1])
    return np.vstack([part for ring in rings for part in (ring, points[:1])])


def heat_square(values: np.ndarray, name: str, xlabel: str, ylabel: str) -> Chart:
    """`values[y,x]` at `CENTRES`, from dark at 0 to bright at their largest, under a colour bar."""
    top = values.max()
    chart = Chart(440, 400, "" if top else f"{name} = 0", (0, 1), (0, 1), xlabel, ylabel)
    chart.background(palette.shade(0, 0, 1))
    if not top:
        return chart
    # Each level's region is painted over those below it, so that no seams show.
    regions = contour_generator(_FINE, _FINE, _refined(values / top), fill_type="OuterOffset")
    corner, size = np.array(chart.at(0, 0)), np.subtract(chart.at(1, 1), chart.at(0, 0))
    for level in range(1, _LEVELS + 1):
        for points, offsets in zip(*regions.filled((level - 0.5) / _LEVELS, np.inf), strict=True):
            pixels = corner + size * _outline(np.asarray(points), np.asarray(offsets))
            chart.polygon(map(tuple, pixels.tolist()), palette.shade(level, 0, _LEVELS))
    chart.text(chart.left + 36, 15, name, 17, anchor="end", bold=True)
    chart.place(colour_bar("0", f"{top:.3g}", 190), chart.left + 70, 7)
    return chart


class Slice:
    """Λ over the policies that `pi` gives as two symbols run from 0 to 1."""

    def __init__(self, model: POMDP, pi: Any, x: sympy.Symbol, y: sympy.Symbol) -> None:
        if not (isinstance(x, sympy.Symbol) and isinstance(y, sympy.Symbol)) or x == y:
            raise ModelError("x and y must be two different SymPy symbols")
        zeros = zero_set(model, pi)
        if others := sympy.Tuple(*zeros.terms).free_symbols - {x, y}:
            raise ModelError(f"the policy has symbols besides {x} and {y}: {others}")
        self.everywhere = zeros.curve == 0
        self._terms = sympy.lambdify((x, y), list(zeros.terms or [(0, 0)]), dummify=True)
        self.grid = self.at(*np.meshgrid(CENTRES, CENTRES))
        self.curves: list[np.ndarray] = []
        xs, ys = np.meshgrid(*[np.linspace(_EDGE, 1 - _EDGE, 80)] * 2)
        for factor in sympy.Mul.make_args(zeros.curve):
            if factor.free_symbols:
                height = sympy.lambdify((x, y), factor, dummify=True)(xs, ys)
                self.curves += map(np.asarray, contour_generator(xs, ys, height).lines(0))
        self.points = [] if self.everywhere else self._isolated_zeros()

    def _residuals(self, x: Any, y: Any) -> np.ndarray:
        terms = [np.broadcast_arrays(weight, gap, x, y)[:2] for weight, gap in self._terms(x, y)]
        weights, gaps = np.array(terms, dtype=float).swapaxes(0, 1)
        if weights.min() < -ROUNDING:
            raise ModelError("the policy has a negative probability for some x and y in (0, 1)")
        return np.sqrt(abs(weights)) * gaps

    def at(self, x: Any, y: Any) -> Any:
        return np.linalg.norm(self._residuals(x, y), axis=0)

    def _descend(self, start: np.ndarray) -> np.ndarray:
        tight = dict.fromkeys(("xtol", "ftol", "gtol"), 1e-15)
        bounds = _EDGE / 2, 1 - _EDGE / 2
        return least_squares(lambda p: self._residuals(*p), start, bounds=bounds, **tight).x

    def _isolated_zeros(self) -> list[np.ndarray]:
        """Found in floating point, from the grid's local minima; the curves are exact."""
        points: list[np.ndarray] = []
        for cell in np.argwhere(self.grid == minimum_filter(self.grid, 3)):
            point = self._descend(CENTRES[cell[::-1]])
            known = [*self.curves, *points]
            is_new = all(np.linalg.norm(zeros - point, axis=-1).min() > 0.02 for zeros in known)
            if is_new and self.at(*point) < ROUNDING * self.grid.max():
                points.append(point)
        return points

    def nearest_zero(self, point: np.ndarray) -> np.ndarray | None:
        if self.everywhere:
            return point
        if not self.curves and not self.points:
            return None
        zeros = np.vstack([*self.curves, *self.points])
        return self._descend(zeros[np.linalg.norm(zeros - point, axis=1).argmin()])

    def chart(self, xlabel: str, ylabel: str) -> Chart:
        chart = heat_square(self.grid, "Λ", xlabel, ylabel)
        for curve in self.curves:
            chart.curve(curve[:, 0], curve[:, 1], palette.PAPER)
        for point in self.points:
            chart.circle(*chart.at(*point), 5, palette.PAPER)
        return chart
