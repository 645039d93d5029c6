"""Five PPO agents on three tasks. Each is tuned alike, and then measured on other seeds."""

import time
from collections.abc import Callable, Iterable
from functools import cache
from itertools import chain, product
from typing import Any, NamedTuple

import numpy as np

from ldlab import envs, networks
from ldlab._support.text_tables import markdown
from ldlab.experiments.comparison import Difference
from ldlab.experiments.runner import Runner
from ldlab.experiments.statistics import estimate

SEEDS = range(10)
# A run in the T-Maze either solves it or fails, so two seeds cannot tell a reliable setting.
TUNING_SEEDS = {
    "T-Maze": range(100, 105),
    "Parity Check": range(100, 102),
    "Battleship": range(100, 102),
}
POINTS = 20  # on a learning curve
BASELINE = "GRU"

# Every agent tries these four. The weight means nothing to an agent with no extra loss.
CANDIDATES: list[dict[str, Any]] = [
    {"rate": 0.01, "lams": [0.95, 0.1], "weight": 0.5},
    {"rate": 0.01, "lams": [0.5, 0.95], "weight": 0.125},
    {"rate": 0.03, "lams": [0.95, 0.1], "weight": 0.125},
    {"rate": 0.03, "lams": [0.5, 0.95], "weight": 0.5},
]
# The T-Maze varies the entropy bonus in place of the rate, so that the agent with no memory is a
# fair baseline. With the usual bonus it dithers, and at a rate of 0.03 it often stops walking.
MAZE_CANDIDATES: list[dict[str, Any]] = [
    {"rate": 0.01, "lams": [0.95, 0.1], "weight": 0.5, "entropy": 0.003},
    {"rate": 0.01, "lams": [0.5, 0.95], "weight": 0.125, "entropy": 0.003},
    {"rate": 0.01, "lams": [0.95, 0.1], "weight": 0.125, "entropy": 0.03},
    {"rate": 0.01, "lams": [0.5, 0.95], "weight": 0.5, "entropy": 0.03},
]


class Problem(NamedTuple):
    task: Any
    updates: int
    horizon: int
    frames: int  # for frame stacking: in the first two tasks, just enough to solve them
    candidates: list[dict[str, Any]] = CANDIDATES


@cache
def problems() -> dict[str, Problem]:
    # In a much longer maze, a run depends on whether its first random walks find the junction.
    maze = envs.tmaze(10, gamma=0.95)
    return {
        "T-Maze": Problem(maze, updates=300, horizon=40, frames=12, candidates=MAZE_CANDIDATES),
        "Parity Check": Problem(envs.parity(), updates=200, horizon=3, frames=3),
        "Battleship": Problem(networks.battleship(), updates=400, horizon=25, frames=8),
    }


def agents(problem: Problem) -> dict[str, dict[str, Any]]:
    return {
        "No memory": {"frames": 1, "loss": None},
        "Frame stacking": {"frames": problem.frames, "loss": None},
        BASELINE: {"loss": None},
        "GRU + λ-discrepancy": {"loss": "lambda"},
        "GRU + GVD": {"loss": "gvd"},
    }


def settings_of(task: str, agent: str, candidate: int) -> dict[str, Any]:
    problem = problems()[task]
    sizes = {"updates": problem.updates, "horizon": problem.horizon}
    return agents(problem)[agent] | problem.candidates[candidate] | sizes


def measure(task: str, agent: str, candidate: int, seed: int) -> dict[str, Any]:
    began, settings = time.process_time(), settings_of(task, agent, candidate)
    made = networks.train(problems()[task].task, seed=seed, progress=False, **settings)
    return {
        "final": round(made.final_return, 4),
        "returns": made.returns.reshape(POINTS, -1).mean(axis=1).round(4).tolist(),
        "gaps": made.gaps.reshape(POINTS, -1).mean(axis=1).round(4).tolist(),
        "cpu_seconds": round(time.process_time() - began, 2),
    }


def run(runner: Runner, tasks: Iterable[str] | None = None) -> dict[str, Any]:
    """`results[task][agent]` holds the tuning scores, the chosen settings and a run per seed.

    The setting with the best mean return over the whole run wins, since final returns tie.
    """
    pairs = [(task, agent) for task in tasks or problems() for agent in agents(problems()[task])]
    trials = {
        (task, agent): list(product([task], [agent], range(len(CANDIDATES)), TUNING_SEEDS[task]))
        for task, agent in pairs
    }
    tried = runner.map(measure, chain(*trials.values()), together=2)
    tuning = {}
    for pair in pairs:
        curves = [tried[trial]["returns"] for trial in trials[pair]]
        tuning[pair] = np.reshape(curves, (len(CANDIDATES), -1)).mean(axis=1)
    chosen = {pair: int(scores.argmax()) for pair, scores in tuning.items()}
    cells = [(*pair, chosen[pair], seed) for pair in pairs for seed in SEEDS]
    found = runner.map(measure, cells, together=2)

    results: dict[str, Any] = {task: {} for task, _ in pairs}
    for (task, agent), candidate in chosen.items():
        runs = [found[task, agent, candidate, seed] for seed in SEEDS]
        every_run = runs + [tried[trial] for trial in trials[task, agent]]
        results[task][agent] = {
            "tuning": tuning[task, agent].round(4).tolist(),
            "settings": settings_of(task, agent, candidate),
            "runs": runs,
            "cpu_seconds": round(sum(one["cpu_seconds"] for one in every_run), 1),
        }
    return results


def _final(cell: dict[str, Any]) -> np.ndarray:
    return np.array([run["final"] for run in cell["runs"]])


def _overall(cell: dict[str, Any]) -> np.ndarray:
    return np.array([np.mean(run["returns"]) for run in cell["runs"]])


def _chosen(cell: dict[str, Any]) -> str:
    settings = cell["settings"]
    weight = f", {settings['weight']}" if settings["loss"] else ""
    entropy = f"; entropy {settings['entropy']}" if "entropy" in settings else ""
    return f"{settings['rate']}, {tuple(settings['lams'])}{weight}{entropy}"


def report(results: dict[str, Any]) -> str:
    """Markdown tables: returns, each extra loss's gain paired by seed, and the settings."""
    titles = list(next(iter(results.values())))

    def table(heading: str, rows: list[str], entry: Callable[[Any, Any], str]) -> str:
        lines = [[heading, *results]]
        for row in rows:
            lines.append([row, *(entry(task[row], task[BASELINE]) for task in results.values())])
        return markdown(lines)

    with_loss = [title for title in titles if title.startswith(f"{BASELINE} +")]
    tables = [
        table(
            "Final return ± standard error", titles, lambda cell, _: estimate(_final(cell)).text(2)
        ),
        table("Mean return over the run", titles, lambda cell, _: estimate(_overall(cell)).text(2)),
        table(
            "Gain in that mean over the GRU (95% interval)",
            with_loss,
            lambda cell, baseline: Difference(_overall(cell) - _overall(baseline)).text(2),
        ),
        table("Chosen rate, λs and weight", titles, lambda cell, _: _chosen(cell)),
    ]
    return "\n\n".join(tables)
