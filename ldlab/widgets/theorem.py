"""Theorem 1's widget."""

from functools import cache

import numpy as np
import sympy

from ldlab import envs
from ldlab._support.validation import ModelError
from ldlab.core.model import POMDP
from ldlab.envs.examples import two_bets
from ldlab.plots import palette
from ldlab.plots.chart import Chart, pin
from ldlab.plots.scene import Scene, shorten
from ldlab.plots.zeros import ROUNDING, Slice
from ldlab.widgets.panel import Panel, as_model, dropdown, row, slider

_LOW, _HIGH = 0.01, 0.99  # the formulas hold only where every action keeps some chance
_NUDGE = 0.15  # the length of a nudge: enough to see, in a square of side 1


@cache
def built_in_slices() -> dict[str, tuple[Slice, str, str]]:
    x, y = sympy.symbols("x y")
    bets = {"*": "pass", "first": [x, 1 - x], "second": [y, 1 - y]}
    walk = {"*": "right", "junction": [x, 1 - x, 0, 0], "corridor": [0, 0, y, 1 - y]}
    listen = {"*": "listen", "hear-left": [x, 0, 1 - x], "hear-right": [y, 1 - y, 0]}
    guess = {"*": "match", "junction": [x, 1 - x], "second-red": [y, 1 - y]}
    turning = "P(up at the junction)", "P(right, not left, in the corridor)"
    choices = {
        "Two bets": (two_bets(), bets, "P(bet at the first table)", "P(bet at the second table)"),
        "T-Maze, length 1": (envs.tmaze(1), walk, *turning),
        "T-Maze, length 2": (envs.tmaze(2), walk, *turning),
        "Tiger": (envs.tiger(), listen, "P(listen on after left)", "P(listen on after right)"),
        "Parity Check": (envs.parity(), guess, "P(match at the junction)", "P(match before it)"),
    }
    return {
        name: (Slice(model, pi, x, y), f"x = {across}", f"y = {up}")
        for name, (model, pi, across, up) in choices.items()
    }


def _own_slice(model: POMDP) -> tuple[Slice, str, str]:
    """x and y are the first action's chance on the first and last live observations."""
    live, others = np.flatnonzero(~model.terminal_observations), len(model.actions) - 1
    if not others or not len(live):
        raise ModelError(f"{model.name} leaves the agent no choice, so it has only one policy")
    x, y = sympy.symbols("x y")
    pi = np.full((len(model.observations), others + 1), sympy.Rational(1, others + 1))
    labels = {y: "y is not used"}
    for o, chance in {live[-1]: y, live[0]: x}.items():
        pi[o] = [chance, *[(1 - chance) / others] * others]
        labels[chance] = shorten(f"{chance} = P({model.actions[0]} on {model.observations[o]})", 38)
    return Slice(model, pi, x, y), labels[x], labels[y]


class PolicyZeros(Panel):
    """Λ over a square of policies, with its zero set. Land on it, then try to stay there.

    `model` joins the menu, if it is small enough for exact algebra.
    """

    def __init__(self, model: POMDP | str | None = None) -> None:
        own = {} if model is None else {"yours": _own_slice(as_model(model))}
        self._slices = own | built_in_slices()
        self._charts = {name: s.chart(*labels) for name, (s, *labels) in self._slices.items()}
        self._rng = np.random.default_rng(0)
        # The sliders show this point rounded, which would be off the zero set.
        self._point = np.array([0.7, 0.4])
        self._nudged_from: np.ndarray | None = None
        self.model = dropdown("model", list(self._slices))
        self.x, self.y = slider("x", 0.7, _LOW, _HIGH), slider("y", 0.4, _LOW, _HIGH)
        self.snap = self.button("Go to a zero", self._snap)
        self.nudge = self.button("Nudge at random", self._nudge)
        rows = [row(self.model, self.snap, self.nudge), row(self.x, self.y)]
        super().__init__("Where Λ is zero", rows, [self.model])
        self.on_change(self.x, lambda: self._follow(0, self.x.value))
        self.on_change(self.y, lambda: self._follow(1, self.y.value))

    @property
    def _slice(self) -> Slice:
        return self._slices[self.model.value][0]

    @property
    def discrepancy(self) -> float:
        """Λ at the marked policy."""
        return float(self._slice.at(*self._point))

    def _is_zero(self, gap: float | np.ndarray) -> bool | np.ndarray:
        """Zero but for rounding error. The test is relative, so it suits any unit of reward."""
        return gap <= ROUNDING * self._slice.grid.max()

    def _follow(self, axis: int, value: float) -> None:
        self._point[axis], self._nudged_from = value, None
        self.redraw()

    def _move(self, point: np.ndarray, nudged_from: np.ndarray | None = None) -> None:
        self._point, self._nudged_from = point, nudged_from
        with self.quietly():
            self.x.value, self.y.value = point.clip(_LOW, _HIGH).round(2).tolist()
        self.redraw()

    def _snap(self) -> None:
        zero = self._slice.nearest_zero(self._point)
        if zero is None:
            self.say("Λ has no zero inside this square.")
        else:
            self._move(zero)

    def _nearby(self) -> np.ndarray:
        angle = self._rng.uniform(0, 2 * np.pi)
        step = _NUDGE * np.array([np.cos(angle), np.sin(angle)])
        return (self._point + step).clip(_LOW, _HIGH)

    def _nudge(self) -> None:
        self._move(self._nearby(), nudged_from=self._point)

    def scene(self) -> Scene:
        (x, y), value = self._point, self.discrepancy
        piece, square = self._slice, self._charts[self.model.value]
        xs = np.sort([*np.linspace(_LOW, _HIGH, 197), x])
        along = piece.at(xs, y)
        top = 1.05 * max(piece.grid.max(), along.max())
        reading = "Λ = 0" if self._is_zero(value) else f"Λ = {value:.3g}"
        limits = (0, 1), (0, top or 1)
        section = Chart(440, 400, f"Here {reading}", *limits, "x, along the dashed line", "Λ")
        section.curve(xs, along, palette.BLUE)
        pin(section, *section.at(x, value))

        scene = Scene(900, 400, f"{self.model.value}: {reading}")
        scene.place(square, 0, 0)
        scene.line([square.at(0, y), square.at(1, y)], palette.SKY, 1.5, dashed=True)
        if self._nudged_from is not None:
            scene.line([square.at(*self._nudged_from), square.at(x, y)], palette.YELLOW, 3)
            scene.circle(*square.at(*self._nudged_from), 5, palette.YELLOW)
        pin(scene, *square.at(x, y))
        scene.place(section, 460, 0)
        scene.columns(450)
        return scene
