"""Theorem 1: the square of policies, with its map of Λ kept back while the room votes."""

import numpy as np

from ldlab.course.demos.stage import Settings, Stage
from ldlab.plots import palette
from ldlab.plots.chart import Chart, pin
from ldlab.plots.scene import Scene, gap_number
from ldlab.widgets.theorem import PolicyZeros, built_in_slices

_NUDGES = 12
_WIDTH, _HEIGHT = 1000, 460
_GAME = (
    "A card is shown, blue or red, and then hidden.",
    "Table 1 offers a bet of 1 that it was blue.",
    "If you pass, table 2 offers a bet of 2 on red.",
)


class TheoremStage(Stage, PolicyZeros):
    """`snap` marks one policy, which `scatter` nudges many ways. Otherwise it is a map alone."""

    defaults = {"model": "Two bets"}

    def __init__(self) -> None:
        self._marked, self._nudged = False, np.empty((0, 2))
        super().__init__()
        self.scatter = self.button("Nudge again", self._scatter)

    @classmethod
    def warm(cls, settings: Settings) -> None:
        built_in_slices()

    def forget(self) -> None:
        self._rng = np.random.default_rng(0)
        self._marked, self._nudged = False, np.empty((0, 2))
        self._move(np.array([0.5, 0.5]))

    def measure(self) -> str:
        return self.model.value

    def reading(self) -> str:
        return f"{self.model.value}: {self._zeros(self.model.value)}."

    @property
    def stayed(self) -> int:
        """How many of the nudged policies still have Λ = 0."""
        gaps = self._slice.at(*self._nudged.T)
        return int(np.sum(self._is_zero(gaps)))

    def _snap(self) -> None:
        self._marked = True
        super()._snap()

    def _scatter(self) -> None:
        self._nudged = np.array([self._nearby() for _ in range(_NUDGES)])
        self.redraw()

    def _zeros(self, name: str) -> str:
        piece = self._slices[name][0]
        if piece.everywhere:
            return "Λ = 0 everywhere"
        if piece.curves:
            return "Λ = 0 on the white curve"
        return "Λ = 0 at the white dots" if piece.points else "Λ has no zero inside the square"

    def _blank(self, name: str, title: str, fill: str) -> Chart:
        chart = Chart(440, 400, title, (0, 1), (0, 1), *self._slices[name][1:])
        chart.background(fill, palette.INK)
        return chart

    def _map(self, name: str) -> Scene:
        scene = Scene(440, _HEIGHT, name)
        scene.text(240, 14, name, 22, bold=True)
        if self._slices[name][0].everywhere:
            square = self._blank(name, "", palette.PAPER)
            square.text(*square.at(0.5, 0.5), "Λ = 0 for every policy", 24, bold=True)
        else:
            square = self._charts[name]
        scene.place(square, 0, 30)
        return scene

    def _nudges(self) -> Scene:
        name, scene = self.model.value, Scene(_WIDTH, 400, "Nudging a policy")
        square = self._blank(name, name, "#f2f2f2")
        scene.place(self._charts[name] if self.revealed else square, 30, 0)
        arrows = Scene(440, 400, "The nudges")
        for nudged in self._nudged if self.revealed else []:
            arrows.arrow([square.at(*self._point), square.at(*nudged)], palette.YELLOW, 2)
        pin(arrows, *square.at(*self._point))
        scene.place(arrows, 30, 0)
        for row, line in enumerate(_GAME if name == "Two bets" else ()):
            scene.text(520, 45 + 28 * row, line, 19, anchor="start")
        pin(scene, 530, 185)
        here = "0" if self._is_zero(self.discrepancy) else gap_number(self.discrepancy)
        scene.text(550, 185, f"this policy: Λ = {here}", 26, anchor="start")
        if self.revealed:
            gaps = self._slice.at(*self._nudged.T)
            scene.rect(515, 225, 470, 96, palette.YELLOW)
            count = f"{self.stayed} of {len(gaps)} nudges keep Λ = 0"
            scene.text(530, 255, count, 28, anchor="start", bold=True)
            sizes = f"their Λ: {gap_number(gaps.min())} to {gap_number(gaps.max())}"
            scene.text(530, 297, sizes, 24, anchor="start")
            scene.text(530, 355, f"{self._zeros(name)}.", 24, anchor="start")
        return scene

    def scene(self) -> Scene:
        if self._marked and (len(self._nudged) or not self.revealed):
            return self._nudges()
        name, scene = self.model.value, Scene(_WIDTH, _HEIGHT, "Where Λ is zero")
        scene.place(self._map(self.at_question or name), 20, 0)
        if self.revealed:
            scene.arrow([(465, 230), (525, 230)], width=5)
            scene.rect(570, 0, 400, 29, palette.YELLOW)
            scene.place(self._map(name), 530, 0)
            for x, shown in ((260, self.at_question), (770, name)):
                scene.text(x, _HEIGHT - 14, self._zeros(shown), 22, bold=True)
        else:
            scene.text(520, 170, "Each point is a policy.", 26, anchor="start")
            scene.text(520, 220, f"{self._zeros(name)}.", 26, anchor="start")
        return scene
