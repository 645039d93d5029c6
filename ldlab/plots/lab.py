"""The memory lab's picture: the objective, the memory, MC against TD, and the returns."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ldlab import envs
from ldlab._support.arrays import norm
from ldlab.core import equations
from ldlab.core.model import POMDP
from ldlab.learning.annealing import Annealer
from ldlab.learning.live import HILL_CLIMBING, MEMORY_STEPS, LiveRun
from ldlab.plots import palette
from ldlab.plots.chart import Chart, span
from ldlab.plots.machine import memory_machine
from ldlab.plots.maze import cell_observations, corridor_length, value_mazes
from ldlab.plots.moves import may_go_on
from ldlab.plots.scene import Scene, gap_number, number, shorten

_TITLES = {"algorithm2": "Algorithm 2's objective", "gvd": "GVD"}
_RECENT_EDITS, _MAX_DOTS = 2, 150
_WIDTH, _LEFT, _EDITS_ROW, _LOWER_ROW = 1000, 440, 90, 215


class Estimates(NamedTuple):
    """A memory, its two tables Q[o,m,a], its occupancy c[s,m] and its Λ."""

    memory: np.ndarray
    mc: np.ndarray
    td: np.ndarray
    occupancy: np.ndarray
    discrepancy: float


def estimates(model: POMDP, pi: np.ndarray, mu: np.ndarray) -> Estimates:
    tables = equations.tables(model)
    hidden = equations.chain(tables, pi, mu)
    mc, td = equations.mc_and_td(tables, pi, mu, hidden)
    return Estimates(mu, mc, td, hidden.c, float(norm(mc - td, pi)))


def _maze_length(model: POMDP) -> int | None:
    """The corridor's length, if this is a T-Maze short enough to draw."""
    length = corridor_length(model)
    if not 0 <= length <= 6:
        return None
    maze = envs.tmaze(length)
    same = all(np.array_equal(getattr(model, t), getattr(maze, t)) for t in ("T", "R", "Phi"))
    return length if same else None


def _mazes(pi: np.ndarray, found: Estimates, length: int) -> Scene:
    """Each cell's value, averaged over the memory states that the agent has there."""
    seen, visits = cell_observations(length), found.occupancy[:-1]
    total = visits.sum(axis=1, keepdims=True)
    shares = visits / np.where(total > 0, total, 1)
    tables = {"MC": found.mc, "TD": found.td}
    values = {name: (shares * (pi * q).sum(axis=2)[seen]).sum(axis=1) for name, q in tables.items()}
    return value_mazes(values, 750, _LOWER_ROW, key=False)


def _scatter(model: POMDP, pi: np.ndarray, found: Estimates) -> Scene:
    visits = model.Phi.T @ found.occupancy
    shown = np.argwhere(pi * (visits > 0)[..., None] * ~model.terminal_observations[:, None, None])
    gaps = (pi * (found.mc - found.td) ** 2)[tuple(shown.T)]
    index = tuple(shown[np.argsort(-gaps, kind="stable")[:_MAX_DOTS]].T)
    mc, td = found.mc[index], found.td[index]
    limits = span(mc, td)
    title = "Each dot is a Q(o, m, a); on the line, MC = TD"
    chart = Chart(560, _LOWER_ROW, title, limits, limits, "MC", "TD")
    chart.curve(limits, limits, palette.GREY, dashed=True, width=2)
    colours = palette.for_labels(model.observations)
    for x, y, o, weight in zip(mc, td, index[0], pi[index], strict=True):
        chart.dots([x], [y], colours[o], 3 + 5 * weight**0.5)
    return chart


def _under_probe(model: POMDP, memory: np.ndarray, pi: np.ndarray) -> Scene:
    """A probe that takes every action would fill the labels with them, so they are averaged out."""
    if pi.min() == 0:
        return memory_machine(model, memory, pi)
    goes_on = may_go_on(model)  # what is remembered after the last step is never used
    weights = pi * (goes_on | ~goes_on.any(axis=1, keepdims=True))[:, None]
    averaged = np.einsum("oma,oman->omn", weights / weights.sum(axis=2, keepdims=True), memory)
    return memory_machine(model, np.broadcast_to(averaged[:, :, None], memory.shape))


def run_machine(run: LiveRun) -> Scene:
    """The run's memory under the probe policy, and at the end under the policy learnt for it."""
    if run.with_memory and run.done:
        return memory_machine(run.model, run.memory, run.with_memory.policy)
    return _under_probe(run.model, run.memory, run.pi)


def objective_now(run: LiveRun) -> tuple[str, float]:
    """The name of what the run shrinks, and its value for the memory on show."""
    history = run.learnt.history
    name = "Your objective" if callable(run.method) else _TITLES.get(run.method, "Λ")
    back_to_best = run.method == HILL_CLIMBING and run.steps == MEMORY_STEPS
    return name, float(history.min() if back_to_best else history[-1])


def objective_chart(
    run: LiveRun, yours: Estimates | None, width: float, height: float, titled: bool = True
) -> Scene:
    history, (name, now) = run.learnt.history, objective_now(run)
    rival = [yours.discrepancy] if yours and name == "Λ" else []
    limits = 1.15 * min(history.min(), 0), 1.15 * max(history.max(), *rival, 1e-3)
    title = f"{name} = {gap_number(now)}" if titled else ""
    chart = Chart(width, height, title, (0, MEMORY_STEPS), limits, f"step {run.steps}")
    if run.annealer:
        for trial in range(1, run.annealer.trial + 1):
            restart = trial * run.annealer.trial_steps
            chart.curve([restart, restart], limits, palette.GREY, dashed=True, width=1.5)
            chart.text(chart.at(restart, 0)[0] - 4, chart.top + 6, "restart", 15, anchor="end")
    chart.curve(np.arange(len(history)), history, palette.BLUE, width=2 if run.annealer else 3)
    chart.dots([run.steps], [history[-1]], palette.BLUE)
    for level in rival:
        chart.level(level, f"yours: {gap_number(level)}", palette.RED)
    return chart


def returns_chart(returns: Mapping[str, float]) -> Scene:
    scene = Scene(250, _LOWER_ROW, "Returns")
    scene.text(125, 14, "Return", 18, bold=True)
    scene.text(125, 36, "after policy improvement", 15)
    if not returns:
        scene.text(125, 125, "once the memory is learnt", 15, palette.GREY)
    low, high = min([0, *returns.values()]), max([0, *returns.values()])
    colours = {"no memory": palette.GREY, "learnt": palette.BLUE, "yours": palette.RED}
    for row, (name, value) in enumerate(returns.items()):
        zero, end = (15 + 220 * (x - low) / (high - low or 1) for x in (0, value))
        top = 80 + 51 * row
        scene.text(15, top - 12, f"{name}: {number(value)}", anchor="start")
        scene.rect(min(zero, end), top, abs(end - zero), 22, colours[name])
        scene.line([(zero, top - 2), (zero, top + 24)], width=1.5)
    return scene


def _edits(annealer: Annealer) -> Scene:
    scene = Scene(_WIDTH, _EDITS_ROW, "The latest edits")
    scene.text(60, 14, f"temperature {annealer.temperature:.4f}", anchor="start", bold=True)
    scene.text(60, 36, f"trial {annealer.trial + 1}", 15, anchor="start")
    scene.text(60, 56, f"best Λ {gap_number(annealer.best_discrepancy)}", 15, anchor="start")
    for row, proposal in enumerate(annealer.proposals[-_RECENT_EDITS:]):
        verdict, y = "✓ accepted" if proposal.accepted else "✗ rejected", 10 + 42 * row
        scene.text(460, y, verdict, 15, palette.BLUE if proposal.accepted else palette.RED, "start")
        scene.text(565, y, f"Λ {gap_number(proposal.discrepancy)}", 15, anchor="start")
        scene.text(460, y + 19, shorten(str(proposal.edit), 62), 15, anchor="start")
    return scene


def lab_scene(
    run: LiveRun, yours: Estimates | None, show_yours: bool, returns: Mapping[str, float]
) -> Scene:
    model, pi = run.model, run.pi
    found = yours if yours and show_yours else estimates(model, pi, run.memory)
    if found is yours:
        whose, diagram = "Your memory", _under_probe(model, found.memory, pi)
    else:
        whose, diagram = "The optimiser's memory", run_machine(run)
        if run.done:
            whose += ", with the policy learnt for it"
    upper = diagram.height + 24
    lower = upper + (_EDITS_ROW if run.annealer else 0)
    scene = Scene(_WIDTH, lower + _LOWER_ROW, "The memory lab")
    scene.place(objective_chart(run, yours, _LEFT - 10, upper), 0, 0)
    scene.text(720, 15, whose, 17, bold=True)
    scene.place(diagram, _LEFT, 24)
    if run.annealer:
        scene.place(_edits(run.annealer), 0, upper)
    scene.panels = [(0, 0, _LEFT, lower), (_LEFT, 0, _WIDTH - _LEFT, lower)]
    length = _maze_length(model)
    if length is None:
        scene.place(_scatter(model, pi, found), 95, lower)
        scene.panels.append((95, lower, 560, _LOWER_ROW))
    else:
        scene.place(_mazes(pi, found, length), 0, lower)
        scene.panels += [(x, lower, 375, _LOWER_ROW) for x in (0, 375)]
    scene.place(returns_chart(returns), 750, lower)
    scene.panels.append((750, lower, 250, _LOWER_ROW))
    return scene
