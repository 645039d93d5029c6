"""What MC, TD and TD(λ) each average over, along one episode of the T-Maze."""

import numpy as np

from ldlab.core.model import POMDP
from ldlab.core.values import state_weights, v_lambda
from ldlab.plots import palette
from ldlab.plots.chart import Chart
from ldlab.plots.maze import MazePair, cell_observations, corridor_length
from ldlab.plots.scene import Scene, number

WALK_UP = {"*": "right", "junction": "up"}


def targets(maze: POMDP) -> dict[str, np.ndarray]:
    """For each state, the target that each estimator sees there when the agent walks up."""
    revealed = maze.replace(Phi=np.eye(len(maze.states)), observations=maze.states)
    turns = {state: "up" for state in maze.states if state.startswith("junction")}
    action = [maze.actions.index(turns.get(state, "right")) for state in maze.states]
    here = np.arange(len(action))
    estimate = maze.Phi @ v_lambda(maze, WALK_UP, 0).values
    return {
        "MC": v_lambda(revealed, {"*": "right", **turns}, 1).values,
        "TD": maze.R[here, action] + maze.gamma * maze.T[here, action] @ estimate,
    }


def episode_step(maze: POMDP, state: int) -> Scene:
    """The cells that look like the agent's, each with its target and its weight in W."""
    length = corridor_length(maze)
    seen = cell_observations(length)
    o, name = seen[state], maze.observations[seen[state]]
    weights = state_weights(maze, WALK_UP).values[o]
    scene = Scene(920, 400, "What MC and TD average over")
    heading = f"Step {state // 2}: ▲ sees “{name}” and goes {WALK_UP.get(name, 'right')}"
    scene.text(460, 16, heading, 18)
    titles = {"MC": "MC: the return that really follows", "TD": "TD: r + γ V(next observation)"}
    # One step right of state s is s + 2. MC's returns go on from there, and TD's value is shared.
    next_seen = seen[2:][seen[:-2] == o]
    outlined = {
        "MC": [s for s in range(2, len(seen)) if _follows(seen, o, s)],
        "TD": np.flatnonzero(np.isin(seen, next_seen)).tolist(),
    }
    for column, (estimator, target) in enumerate(targets(maze).items()):
        pair = MazePair(length, 448, 296, titles[estimator])
        for s in pair.states:
            if seen[s] == o:
                pair.cell(s, palette.category(o), number(target[s]), f"× {number(weights[s])}")
            else:
                pair.cell(s, palette.PAPER)
        for s in outlined[estimator]:
            pair.outline(s, palette.TD if estimator == "TD" else palette.MC)
        pair.name_starts()
        pair.agent(state)
        scene.place(pair, 460 * column + 6, 38)
        total = f"V({name}) = weighted average = {number(weights @ target)}"
        scene.text(460 * column + 230, 352, total, 17, bold=True)
    scene.text(230, 380, "outlined: the cells those returns pass through", 15, palette.GREY)
    scene.text(690, 380, "outlined: the cells that share that next V", 15, palette.GREY)
    scene.panels = [(230, 0, 460, 32), (0, 32, 460, 368), (460, 32, 460, 368)]
    return scene


def _follows(seen: np.ndarray, observation: int, state: int) -> bool:
    """Does an episode reach `state` after showing `observation`?"""
    return observation in seen[state % 2 : state - 1 : 2]


def n_step_returns(maze: POMDP, lam: float) -> tuple[np.ndarray, np.ndarray]:
    """From the blue start, walking up: each return, bootstrapping on V^λ, and its weight.

    The last return is the whole episode's, and its weight is that of all longer ones too.
    """
    estimate = maze.Phi @ v_lambda(maze, WALK_UP, lam).values
    junction = len(maze.states) - 3
    steps = np.arange(1, junction // 2 + 1)
    whole = maze.gamma ** len(steps) * maze.R[junction, maze.actions.index("up")]
    returns = np.append(maze.gamma**steps * estimate[2 * steps], whole)
    return returns, np.append((1 - lam) * lam ** (steps - 1), lam ** len(steps))


def horizons(maze: POMDP, lam: float) -> Scene:
    returns, weights = n_step_returns(maze, lam)
    ticks: dict[float, str] = {n: str(n) for n in range(1, len(returns))}
    ticks[len(returns)] = f"{len(returns)}+"
    across, scene = (0.4, len(returns) + 0.6), Scene(920, 320, "n-step returns and their weights")
    panels = [
        ("n-step return from blue", returns, returns[-1], palette.BLUE),
        ("its weight", weights, 1, palette.GREY),
    ]
    for column, (title, heights, top, colour) in enumerate(panels):
        chart = Chart(455, 290, title, across, (0, 1.12 * top), "n", xticks=ticks)
        for n, height in enumerate(heights, 1):
            (left, y), (right, base) = chart.at(n - 0.36, height), chart.at(n + 0.36, 0)
            chart.rect(left, y, right - left, base - y, colour)
            chart.text((left + right) / 2, y - 11, number(height), 15)
        scene.place(chart, 460 * column, 0)
    total = f"weighted sum = {number(weights @ returns, 3)}"
    fixed_point = f"V(blue) = {number(v_lambda(maze, WALK_UP, lam)['blue'], 3)}"
    scene.text(460, 305, f"{total};  Equation 4 gives {fixed_point}", 17, bold=True)
    scene.panels = [(0, 0, 460, 290), (460, 0, 460, 290), (160, 290, 600, 30)]
    return scene
