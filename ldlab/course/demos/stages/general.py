"""The GVD: each observation's f and discount, beside its value by MC and by TD."""

from typing import NamedTuple

from ldlab.course.demos.stage import Settings, Stage, draw_reading
from ldlab.plots import palette
from ldlab.plots.chart import Chart, span
from ldlab.plots.gaps import mark
from ldlab.plots.scene import Scene, number, with_minus
from ldlab.widgets.general import GeneralGaps, built_in_cases


class _Shown(NamedTuple):
    columns: dict[str, list[str]]
    gvd: str


def _in_words(label: str, reward: float) -> str:
    """An observation that shows a reward has a label such as "sun+1"."""
    paid = with_minus(f"{reward:g}")
    return f"{label.removesuffix(f'{reward:+g}')}, just paid {paid}" if reward else label


class GeneralStage(Stage, GeneralGaps):
    defaults = {"model": "Parity Check", "reset": None}

    @classmethod
    def warm(cls, settings: Settings) -> None:
        built_in_cases()

    def forget(self) -> None:
        self._restart_draws()

    @property
    def has_gap(self) -> bool:
        return self.gvd > 0

    def arrange(self, settings: Settings) -> None:
        super().arrange(settings)
        case = self._cases[self.model.value]
        self.x.description = f"discount on {case.labels[case.varied[0]]}"

    def measure(self) -> _Shown:
        f, discounts = self._question(self.x.value, self.y.value)
        columns = {"reward f": list(map(number, f)), "discount": list(map(number, discounts))}
        return _Shown(columns, f"{self.gvd:.3g}")

    def reading(self) -> str:
        verdict = "disagree" if self.has_gap else "agree"
        return f"With this f and these discounts, MC and TD {verdict}."

    def _values(self) -> Chart:
        mc, td = self._evaluate(self.x.value, self.y.value)
        rows = (0.5 - len(mc), 0.5)
        chart = Chart(480, 350, "", span(mc, td, 0), rows, yticks={})
        for o, (one, other) in enumerate(zip(mc, td, strict=True)):
            chart.curve(chart.x, [-o, -o], palette.FAINT, width=1)
            chart.curve([one, other], [-o, -o], palette.INK, width=5)
            mark(chart, *chart.at(one, -o), is_mc=True)
            mark(chart, *chart.at(other, -o), is_mc=False)
        for x, name in ((170, "MC"), (340, "TD")):
            mark(chart, x - 22, 16, is_mc=name == "MC")
            chart.text(x - 4, 16, f"{name}'s value", 20, anchor="start", bold=True)
        return chart

    def scene(self) -> Scene:
        case, now = self._cases[self.model.value], self.measure()
        was, chart = self.at_question or now, self._values()
        scene = Scene(1000, 425, "General values by MC and by TD")
        scene.place(chart, 520, 0)
        levels = [chart.at(0, -o)[1] for o in range(len(case.labels))]
        scene.text(10, 16, "observation", 20, anchor="start", bold=True)
        for y, label, reward in zip(levels, case.labels, case.reward, strict=True):
            scene.text(10, y, _in_words(label, reward), 20, anchor="start")
        for x, (title, entries) in zip((340, 475), now.columns.items(), strict=True):
            scene.text(x, 16, title, 20, bold=True)
            for y, entry, earlier in zip(levels, entries, was.columns[title], strict=True):
                if entry != earlier:
                    scene.rect(x - 42, y - 14, 84, 28, palette.YELLOW)
                scene.text(x, y, entry, 20)
        draw_reading(scene, 780, 377, "GVD", now.gvd, was.gvd)
        key = "The general value discrepancy (GVD) is the size of all the gaps between MC and TD."
        scene.text(10, 412, key, 17, palette.GREY, "start")
        if self.revealed:
            scene.text(10, 355, case.verdict, 20, anchor="start")
            scene.text(10, 382, self._tally(), 20, anchor="start")
        return scene
