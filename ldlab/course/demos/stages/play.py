"""Being the agent, with the arrow keys."""

from ldlab.course.demos.stage import Stage
from ldlab.plots.scene import Scene
from ldlab.widgets.play import Play

_KEYS = {
    "tmaze": {"ArrowUp": "up", "ArrowDown": "down", "ArrowRight": "right", "ArrowLeft": "left"},
    "tiger": {
        "ArrowUp": "listen",
        "ArrowDown": "listen",
        "ArrowLeft": "open-left",
        "ArrowRight": "open-right",
    },
}
_HINTS = {"tmaze": "The arrow keys walk.", "tiger": "↑ listens. ← and → open a door."}


class PlayStage(Stage, Play):
    defaults = {"model": "tmaze", "history": False, "again": None}
    controls_before_reveal = True

    def forget(self) -> None:
        self._returns.clear()

    def reading(self) -> str:
        return "Play on. Reset brings back the prepared answer."

    def measure(self) -> bool:
        return self.states.value

    def press(self, key: str) -> bool:
        """An arrow never turns the page here, since a player often presses one too many."""
        action = _KEYS[self.model.value].get(key)
        if key == "Enter":
            self.again.click()
        elif action:
            self._act(self._world.actions.index(action))
        else:
            return False
        return True

    def _restart(self) -> None:
        self.at_question = None
        super()._restart()

    def scene(self) -> Scene:
        scene = super().scene()
        hint = "Enter plays again. Space goes on." if self._over else _HINTS[self.model.value]
        scene.text(scene.width - 10, scene.height - 16, hint, 19, anchor="end")
        return scene
