"""The T-Maze's widgets."""

import ipywidgets
import numpy as np

from ldlab import envs
from ldlab._support.validation import ModelError, as_count, check_type, in_unit_interval
from ldlab.core.agent import MemoryLike, as_agent, as_policy
from ldlab.core.values import discrepancy, v_lambda
from ldlab.plots.episode import episode_step, horizons
from ldlab.plots.maze import cell_observations, value_mazes
from ldlab.plots.redraws import WALKS, Walks, redraw_scene
from ldlab.plots.scene import Scene, gap_number
from ldlab.widgets.panel import Panel, dropdown, row, slider

_MAX_LENGTH, _MAX_REDRAWN_LENGTH = 10, 3
_FRAMES, _SLOW_FRAMES = 30, 12  # in the film, and at most in its part that goes step by step
_FRAME_MILLISECONDS = 1500  # time to read a caption


class MazeValues(Panel):
    """MC beside TD(λ). The agent walks right, turns up with chance `up`, and may act at random."""

    def __init__(self) -> None:
        self.lam = slider("λ", 0)
        self.gamma = slider("γ", 0.9, low=0.1)
        self.length = slider("corridor length", 5, 1, _MAX_LENGTH, 1)
        self.up = slider("P(up at junction)", 1)
        self.noise = slider("P(random action)", 0)
        controls = [self.lam, self.gamma, self.length, self.up, self.noise]
        super().__init__("MC and TD on the T-Maze", [row(*controls)], controls)

    def _compare(self) -> tuple[np.ndarray, np.ndarray, float]:
        """Each cell's value by MC and by TD, and Λ."""
        up, noise, length = self.up.value, self.noise.value, self.length.value
        maze, lams = envs.tmaze(length, self.gamma.value), (1, self.lam.value)
        walk = as_policy(maze, {"*": "right", "junction": {"up": up, "down": 1 - up}})
        pi = (1 - noise) * walk.values + noise / 4
        mc, td = (v_lambda(maze, pi, lam).values for lam in lams)
        seen = cell_observations(length)
        return mc[seen], td[seen], discrepancy(maze, pi, lams)

    def scene(self) -> Scene:
        mc, td, gap = self._compare()
        scene = value_mazes({"MC (λ = 1)": mc, f"TD (λ = {self.lam.value:.2f})": td})
        scene.text(20, scene.height - 26, f"Λ = {gap_number(gap)}", 22, anchor="start", bold=True)
        footer = [(0, 286, 200, 36), (230, 286, 460, 44)]
        scene.panels = [(0, 0, 460, 286), (460, 0, 460, 286), *footer]
        return scene


class MazeEpisode(Panel):
    """Step through an episode of walking right and turning up."""

    def __init__(self) -> None:
        length = 3
        self.maze = envs.tmaze(length)
        self.start = dropdown("start", [("blue", 0), ("red", 1)])
        self.time = slider("step", 0, 0, length + 1, 1)
        self.back = self.button("◀ Back", lambda: self._move(-1))
        self.forward = self.button("Next ▶", lambda: self._move(1))
        controls = row(self.start, self.back, self.forward, self.time)
        super().__init__("One episode of the T-Maze", [controls], [self.start, self.time])

    def _move(self, steps: int) -> None:
        self.time.value += steps

    def scene(self) -> Scene:
        return episode_step(self.maze, 2 * self.time.value + self.start.value)


class MazeRedraws(Panel):
    """Equation 4 as a film. After each move, a walk keeps its hidden state with chance `lam`.

    Otherwise the state is drawn again from W. The walks' returns average to Q^λ(blue, right).
    The first few are shown step by step, and then they come ever faster. `.scene()` is a still.

    memory: as for `ldlab.as_memory`. A redraw keeps the memory state as well as the observation.
    length: the number of corridor cells, from 1 to 3.
    up: the chance of turning up at the junction.
    aliased: if False, every state has an observation of its own.
    frame: the frame to open at. -1 is the last.
    """

    def __init__(
        self,
        lam: float = 0.5,
        memory: MemoryLike | None = None,
        *,
        length: int = 1,
        up: float = 1,
        aliased: bool = True,
        frame: int = 0,
    ) -> None:
        if as_count("length", length, 1) > _MAX_REDRAWN_LENGTH:
            raise ModelError(f"length must be at most {_MAX_REDRAWN_LENGTH}, not {length}")
        if as_count("frame", frame, -_FRAMES) >= _FRAMES:
            raise ModelError(f"frame must be below {_FRAMES}, not {frame}")
        check_type("aliased", aliased, bool, "True or False")
        if memory is not None and not aliased:
            raise ModelError("an agent that sees its state needs no memory: give one or the other")
        self._memory, self._up, self._aliased = memory, float(in_unit_interval("up", up)), aliased
        self._walked: dict[tuple[float, int], Walks] = {}
        self.lam = slider("λ", float(in_unit_interval("lam", lam)))
        self.length = dropdown("corridor cells", range(1, _MAX_REDRAWN_LENGTH + 1), value=length)
        self.frame = slider("frame", frame % _FRAMES, 0, _FRAMES - 1, 1)
        self.back = self.button("◀ Back", lambda: self._move(-1))
        self.forward = self.button("Next ▶", lambda: self._move(1))
        player = ipywidgets.Play(self.frame.value, max=_FRAMES - 1, interval=_FRAME_MILLISECONDS)
        player.show_repeat = False
        ipywidgets.link((self.frame, "value"), (player, "value"))
        rows = [row(self.lam, self.length), row(self.back, self.forward, player, self.frame)]
        super().__init__("Redrawing the hidden state", rows, [self.lam, self.length, self.frame])

    def _move(self, frames: int) -> None:
        self.frame.value += frames

    def _walks(self) -> Walks:
        lam, length = settings = self.lam.value, self.length.value
        if settings not in self._walked:
            maze = envs.tmaze(length)
            walk = {"*": "right", "junction": {"up": self._up, "down": 1 - self._up}}
            pi = as_policy(maze, walk).values
            if not self._aliased:
                pi = maze.Phi @ pi
                maze = maze.replace(Phi=np.eye(len(maze.states)), observations=maze.states)
            agent = as_agent(maze, pi, self._memory)
            self._walked = {settings: Walks(maze, agent.pi, agent.mu, lam)}
        return self._walked[settings]

    def scene(self) -> Scene:
        walks = self._walks()
        slow = max(1, int((walks.lengths.cumsum() <= _SLOW_FRAMES).sum()))
        film = [(walk, step + 1) for walk in range(slow) for step in range(walks.lengths[walk])]
        counts = np.geomspace(slow + 1, WALKS, _FRAMES - len(film)).round().astype(int)
        film += [(count - 1, walks.lengths[count - 1]) for count in counts]
        return redraw_scene(walks, *film[self.frame.value])


class MazeHorizons(Panel):
    """TD(λ)'s value of the blue start, as an average of n-step returns."""

    def __init__(self) -> None:
        self.lam, self.gamma = slider("λ", 0.7), slider("γ", 0.9, low=0.1)
        controls = [self.lam, self.gamma]
        super().__init__("The n-step returns", [row(*controls)], controls)

    def scene(self) -> Scene:
        return horizons(envs.tmaze(5, self.gamma.value), self.lam.value)
