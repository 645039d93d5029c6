"""The widget of the general value discrepancy (GVD)."""

from functools import cache
from typing import Any

import numpy as np

from ldlab import envs
from ldlab._support.arrays import norm
from ldlab._support.validation import ModelError, TooBigError, index_of
from ldlab.analysis.zeros import relative_error
from ldlab.core import equations
from ldlab.core.agent import checked_agent, random_policy, uniform_policy
from ldlab.core.general_values import mc_and_td
from ldlab.core.model import POMDP
from ldlab.envs import examples
from ldlab.modelling.observed_rewards import observe_rewards
from ldlab.plots.chart import pin
from ldlab.plots.gaps import paired_values
from ldlab.plots.scene import Scene
from ldlab.plots.zeros import CENTRES, heat_square
from ldlab.symbolic.markov import markov_test
from ldlab.widgets.panel import Panel, as_model, dropdown, row, slider

_MAX_STATES = 150  # beyond this, the square of discounts takes too long to draw live
_ROWS = 14  # the observations that fit in the chart of values
_USUAL_DISCOUNT = 0.9


class _Case:
    """A model whose rewards are observed, and the two observations whose discounts are drawn."""

    def __init__(self, model: POMDP, pi: Any, varied: tuple[str | int, str | int]) -> None:
        observed = observe_rewards(model)
        model, pi = observed.model, observed.policy(uniform_policy(model) if pi is None else pi)
        if len(model.states) > _MAX_STATES:
            raise ModelError(
                f"with its rewards observed, the model has {len(model.states)} states; "
                f"this widget takes {_MAX_STATES}, and ldlab.gvd many more"
            )
        self._tables = equations.tables(model)
        self._pi, self._mu, _ = checked_agent(model, pi, None)
        self._W = equations.chain(self._tables, self._pi, self._mu).W
        self._error = relative_error(model)
        self.reward, self.labels = observed.reward.values, model.observations
        self.varied = [index_of("observation", name, self.labels) for name in varied]
        try:
            markov = markov_test(model, pi, definition="poster")
            self.verdict = f"Exact test: the observations are {'' if markov else 'not '}Markov."
        except TooBigError:
            self.verdict = "This model is too big for the exact test."

    def values(self, f: np.ndarray, g: np.ndarray) -> tuple[Any, Any]:
        """V_MC and V_TD. A gap that is only rounding error is closed."""
        question = f[:, None, None], g[:, None]
        mc, td = map(np.ravel, mc_and_td(self._tables, self._pi, self._mu, self._W, *question))
        rounding = self._error * abs(f).max()
        return mc, np.where(abs(mc - td) > rounding, td, mc)


@cache
def built_in_cases() -> dict[str, _Case]:
    maze, parity, block = envs.tmaze(2), envs.parity(), examples.block_mdp()
    unpaid = maze.replace(R=np.zeros_like(maze.R))
    return {
        "Parity Check": _Case(parity, {"*": "match"}, ("second-red", "second-blue")),
        "T-Maze without rewards": _Case(unpaid, None, ("blue", "corridor")),
        "Block MDP": _Case(block.replace(R=block.R.clip(0)), None, ("sun", "rain")),
        "Two rooms": _Case(examples.two_rooms(), None, ("b0", "c0")),
    }


class GeneralGaps(Panel):
    """The GVD as two discounts vary. The other discounts, and f, can be drawn at random.

    `model` joins the menu, under a policy drawn at random.
    """

    def __init__(self, model: POMDP | str | None = None) -> None:
        self._cases = built_in_cases()
        if model is not None:
            model = as_model(model)
            varied = 0, min(1, len(model.observations) - 1)
            self._cases = {"yours": _Case(model, random_policy(model), varied)} | self._cases
        self._size = max(len(case.labels) for case in self._cases.values())
        self._g = np.full(self._size, _USUAL_DISCOUNT)
        self._square: tuple[Any, Any] = None, None  # what the heat map is for, and the map
        self._restart_draws()
        self.model = dropdown("model", list(self._cases))
        self.f = dropdown("f", ["reward", "random"])
        self.x, self.y = (slider(name, _USUAL_DISCOUNT, 0.01, 0.99) for name in "xy")
        self.draw = self.button("Draw f and all discounts", self._draw)
        self.reset = self.button("Reset", self._reset)
        rows = [row(self.model, self.f, self.draw, self.reset), row(self.x, self.y)]
        super().__init__("The GVD", rows, [self.model, self.f, self.x, self.y])

    def _restart_draws(self) -> None:
        self._rng = np.random.default_rng(0)
        self._f = self._rng.normal(size=self._size)
        self._tallies = dict.fromkeys(self._cases, (0, 0))  # draws that opened a gap, and all draws

    def _set(self, f: str, g: np.ndarray) -> None:
        self._g = g
        with self.quietly():
            self.f.value = f
            self.x.value, self.y.value = g[self._cases[self.model.value].varied].tolist()

    def _draw(self) -> None:
        self._f = self._rng.normal(size=self._size)
        # The sliders move in hundredths. Draws from a continuum never tie, so neither do these.
        hundredths = self._rng.choice(np.arange(5, 96), self._size, replace=self._size > 91)
        self._set("random", hundredths / 100)
        found, draws = self._tallies[self.model.value]
        self._tallies[self.model.value] = found + int(self.gvd > 0), draws + 1
        self.redraw()

    def _reset(self) -> None:
        self._set("reward", np.full(self._size, _USUAL_DISCOUNT))
        self._tallies[self.model.value] = 0, 0
        self.redraw()

    def _question(self, x: float, y: float) -> tuple[np.ndarray, np.ndarray]:
        """Each observation's f and discount, with the two varied discounts at x and y."""
        case = self._cases[self.model.value]
        f = case.reward if self.f.value == "reward" else self._f[: len(case.labels)]
        g = self._g[: len(case.labels)].copy()
        g[case.varied] = x, y
        return f, g

    def _evaluate(self, x: float, y: float) -> tuple[Any, Any]:
        return self._cases[self.model.value].values(*self._question(x, y))

    def _gvd_at(self, x: float, y: float) -> float:
        mc, td = self._evaluate(x, y)
        return float(norm(mc - td))

    @property
    def gvd(self) -> float:
        """The GVD at the marked discounts."""
        return self._gvd_at(self.x.value, self.y.value)

    def scene(self) -> Scene:
        case, x, y = self._cases[self.model.value], self.x.value, self.y.value
        key = self.model.value, self.f.value, *self._f, *self._g
        if key != self._square[0]:
            grid = np.array([[self._gvd_at(column, row) for column in CENTRES] for row in CENTRES])
            across, up = (case.labels[o] for o in case.varied)
            self._square = key, heat_square(grid, "GVD", f"x = g({across})", f"y = g({up})")
        square, value = self._square[1], self.gvd
        reading = f"GVD = {value:.3g}"
        mc, td = self._evaluate(x, y)

        scene = Scene(920, 430, f"{self.model.value}: {reading}")
        scene.place(square, 0, 0)
        pin(scene, *square.at(x, y))
        rows = np.sort(np.argsort(-abs(mc - td), kind="stable")[:_ROWS])  # the widest gaps
        labels = [case.labels[o] for o in rows]
        scene.place(paired_values(labels, mc[rows], td[rows], f"Here {reading}"), 460, 0)
        scene.text(230, 417, case.verdict, 15, bold=True)
        scene.text(690, 417, self._tally(), 15, bold=True)
        scene.columns(460)
        return scene

    def _tally(self) -> str:
        found, draws = self._tallies[self.model.value]
        if draws == 1:
            return f"The first draw opened {'a' if found else 'no'} gap."
        return f"A gap opened in {found} of {draws} draws." if draws else ""
