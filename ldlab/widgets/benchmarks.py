"""A browser for the memories that a sweep learnt."""

import numpy as np

from ldlab.experiments.methods import title_of
from ldlab.experiments.results import Results, check_results, load_results
from ldlab.plots import palette
from ldlab.plots.chart import Chart, span
from ldlab.plots.machine import memory_machine
from ldlab.plots.scene import Scene, number
from ldlab.widgets.panel import Panel, dropdown, row, slider


class MemoryBrowser(Panel):
    """Every run of a sweep (by default the shipped one), from the best seed to the worst."""

    def __init__(self, results: Results | None = None) -> None:
        self.results = results = load_results() if results is None else results
        check_results(results)
        self._models = {name: results.pomdp(name) for name in results.models}
        self.model = dropdown("model", [(model.name, key) for key, model in self._models.items()])
        self.method = dropdown("method", [(title_of(key), key) for key in results.methods])
        self.bits = dropdown("bits", results.bits)
        seeds = len(results.seeds)
        self.rank = slider("rank (1 is best)", seeds // 2 + 1, 1, seeds, 1)
        controls = [self.model, self.method, self.bits, self.rank]
        super().__init__("The learnt memories", [row(*controls)], controls)

    def scene(self) -> Scene:
        results, cell = self.results, (self.method.value, self.model.value, self.bits.value)
        scores, rank = results.scores(*cell), self.rank.value
        order = np.argsort(-scores.round(3), kind="stable")
        seed = results.seeds[order[rank - 1]]
        model, agent = self._models[self.model.value], results.agent(*cell, seed)

        scene = Scene(920, 350, "A learnt memory, and where its seed ranks")
        diagram = memory_machine(model, agent.memory, agent.policy)
        scene.place(diagram, 0, 45 + (300 - diagram.height) / 2)
        summary = f"seed {seed}:  return {number(agent.expected_return)}"
        if None not in (agent.discrepancy_before, agent.discrepancy_after):
            before, after = number(agent.discrepancy_before), number(agent.discrepancy_after)
            summary += f",  Λ {before} → {after}"
        scene.text(280, 18, summary, 17, bold=True)

        has_memoryless = results.has(cell[0], "memoryless_return")
        memoryless = results.scores(*cell[:2], 0).mean() if has_memoryless else scores.min()
        limits = (0, len(scores) + 1), span(scores, memoryless - 0.06, 1.03)
        chart = Chart(350, 340, f"score {number(agent.score, 3)}", *limits, "rank")
        chart.level(1, "optimum")
        if has_memoryless:
            chart.level(memoryless, "")
            below = chart.at(0, memoryless)[1] + 15
            chart.text(chart.left + 6, below, "no memory", 15, palette.GREY, "start")
        chart.dots(np.arange(len(scores)) + 1, scores[order], palette.BLUE, 4)
        chart.dots([rank], [agent.score], palette.RED, 8)
        scene.place(chart, 570, 3)
        scene.columns(565)
        return scene
