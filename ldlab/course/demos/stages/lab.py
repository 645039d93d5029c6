"""The memory lab: the memory in large, beside what it shrinks and what it earns."""

from ldlab.course.demos.stage import Settings, Stage, draw_reading
from ldlab.learning.live import MEMORY_STEPS, LiveRun
from ldlab.learning.search import as_start
from ldlab.plots import palette
from ldlab.plots.lab import objective_chart, objective_now, returns_chart, run_machine
from ldlab.plots.scene import Scene, gap_number, number
from ldlab.widgets.lab import MemoryLab, built_in_setups

_NOTICEABLE = 0.05  # a smaller gain in return is left over from optimising the policy


class LabStage(Stage, MemoryLab):
    """Reveal starts the run."""

    defaults = {"model": "tmaze", "method": "equation7", "bits": 1, "seed": 0, "rate": 0.05}

    @classmethod
    def warm(cls, settings: Settings) -> None:
        model, pi = built_in_setups()[settings["model"]]
        start = as_start(model, settings["bits"])
        run = LiveRun(model, pi, start, settings["seed"], settings["rate"], settings["method"])
        run.step()
        run.compile_policy_steps()

    def arrange(self, settings: Settings) -> None:
        """All the settings at once, since each alone would prepare a run of its own."""
        with self.quietly():
            super().arrange({name: value for name, value in settings.items() if value is not None})
        self.reset.click()

    def answer(self, settings: Settings) -> None:
        super().answer(settings)
        self.start.click()

    @property
    def done(self) -> bool:
        return self._run.done

    @property
    def raises_the_return(self) -> bool:
        returns = self._returns()
        return returns["learnt"] > returns["no memory"] + _NOTICEABLE

    @property
    def doubles_the_return(self) -> bool:
        """On the T-Maze, only a memory that keeps the colour can."""
        returns = self._returns()
        return returns["learnt"] > 1.9 * returns["no memory"]

    def reading(self) -> str:
        if self.done:
            memoryless, learnt = map(number, self._returns().values())
            return f"This run earns {learnt} with this memory, and {memoryless} with none."
        if not self._learning and self._run.steps:
            return "The run is paused. Press Start to go on."
        if not self._learning:
            return "Press Start to learn a memory with these settings."
        if self._run.steps < MEMORY_STEPS:
            return "The memory is being learnt. The policy stays fixed."
        return "Now the memory stays fixed, and a policy learns to use it."

    def scene(self) -> Scene:
        run, scene = self._run, Scene(1000, 420, "The memory lab")
        title = f"{run.model.name}: the memory"
        if run.done:
            title += " and the learnt policy"
        scene.text(325, 16, title, 22, bold=True)
        diagram = run_machine(run)
        scale = 1.15
        scene.place(diagram, 3, 225 - scale * diagram.height / 2, scale)
        scene.place(objective_chart(run, None, 350, 240, titled=False), 650, 0)
        name, now = objective_now(run)
        draw_reading(scene, 825, 17, name, gap_number(now), gap_number(run.learnt.history[0]), 21)
        if self.done:
            scene.rect(690, 250, 290, 168, None, palette.YELLOW, 5)
        scene.place(returns_chart(self._returns()), 710, 254)
        return scene
