"""Equation 4 as a walk: after each move, a coin says whether the hidden state is drawn again."""

from typing import NamedTuple

import numpy as np

from ldlab._support.dice import Dice
from ldlab.core import equations
from ldlab.core.model import POMDP
from ldlab.plots import palette
from ldlab.plots.chart import Chart
from ldlab.plots.maze import cell_observations
from ldlab.plots.scene import Scene, number, signed, with_minus, xy

WALKS = 10_000  # enough for the average to settle within about 0.02, and quick enough for a slider
_SEED = 23  # with it, the first toss at λ = 1/2 changes the maze, so the first frame shows that
_EARLIER_WALKS = 40  # earlier walks that stay in the picture
_WIDTH, _CHART_WIDTH, _HEIGHT = 520, 400, 420
_ROWS, _RADIUS = (140, 250), 21
_POWERS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


class Step(NamedTuple):
    start: int
    action: int
    arrival: int  # where the true move led
    memory: int  # on arrival
    coin: float  # uniform on [0, 1); the walk carries on if it is below λ
    end: int  # the arrival, or the state that was drawn in its place


class Walks:
    """Walks from the first state. Their returns average to Equation 4's value there.

    Each state of `maze` shows one observation. Every λ gets the same random numbers, so that
    moving λ changes only the tosses that it passes.
    """

    def __init__(self, maze: POMDP, pi: np.ndarray, mu: np.ndarray, lam: float) -> None:
        self.maze, self.lam, self.has_memory = maze, lam, mu.shape[1] > 1
        tables = equations.tables(maze)
        hidden = equations.chain(tables, pi, mu)
        self.W, self.seen = hidden.W, maze.Phi.argmax(axis=1)
        self.mc, self.td, self.value = (
            float(pi[0, 0] @ equations.q_lambda(tables, pi, mu, hidden, weight)[0, 0])
            for weight in (1, 0, lam)
        )
        rng = np.random.default_rng(_SEED)
        act, remember, move, redraw = map(Dice, (pi, mu, maze.T, self.W))
        state, memory = np.zeros((2, WALKS), dtype=int)
        self._steps: list[tuple[np.ndarray, ...]] = []  # a Step's fields, for all walks at once
        self.returns, self.lengths = np.zeros(WALKS), np.zeros(WALKS, dtype=int)
        while (walking := ~maze.terminal[state]).any():
            action = act.roll(rng, self.seen[state], memory)
            self.returns += maze.gamma ** len(self._steps) * maze.R[state, action]
            self.lengths += walking
            memory = remember.roll(rng, self.seen[state], memory, action)
            arrival, coin = move.roll(rng, state, action), rng.random(WALKS)
            redrawn = redraw.roll(rng, self.seen[arrival], memory)
            end = np.where((coin < lam) | maze.terminal[arrival], arrival, redrawn)
            self._steps.append((state, action, arrival, memory, coin, end))
            state = end

    def walk(self, index: int) -> list[Step]:
        steps = self._steps[: self.lengths[index]]
        return [Step(*[column.item(index) for column in step]) for step in steps]


class _Mazes(Scene):
    """The blue maze above the red one, with a circle for each state."""

    def __init__(self, walks: Walks) -> None:
        super().__init__(_WIDTH, _HEIGHT, "A walk with redraws")
        self.walks, self.states = walks, range(len(walks.maze.states) - 1)
        self.columns_x = np.linspace(50, 400, len(self.states) // 2)

    def centre(self, state: int) -> complex:
        return complex(self.columns_x[state // 2], _ROWS[state % 2])

    def prize(self, junction: int, turn: int) -> complex:
        return self.centre(junction) + complex(68, 48 * turn - 24)

    def look_alikes(self, step: Step) -> None:
        """The states that a redraw may land on, and their chances."""
        weights = self.walks.W[self.walks.seen[step.arrival], step.memory]
        fitting = np.flatnonzero(weights > 1e-9).tolist()
        centres = np.array([self.centre(state) for state in fitting])
        left, top = centres.real.min() - 40, centres.imag.min() - 50
        right, bottom = centres.real.max() + 40, centres.imag.max() + 50
        fill = palette.blend(palette.TD, palette.PAPER, 0.88)
        self.rect(left, top, right - left, bottom - top, fill)
        for state, centre in zip(fitting, centres, strict=True):
            label = centre + (36j if state % 2 else -36j)
            self.text(*xy(label), f"W = {number(weights[state])}", 15)

    def earlier_walk(self, index: int) -> None:
        """An earlier walk, faint and a little to one side."""
        *moves, turn = self.walks.walk(index)
        states = [0, *(state for step in moves for state in (step.arrival, step.end))]
        path = [*map(self.centre, states), self.prize(turn.start, turn.action)]
        # Multiples of an irrational number spread the walks evenly.
        aside = 26 * complex(index * 2**0.5 % 1 - 0.5, index * 3**0.5 % 1 - 0.5)
        colour = palette.blend(palette.BLUE, palette.PAPER, 0.6)
        self.line([xy(point + aside) for point in path], colour, 0.7)

    def cells(self) -> None:
        cell_kinds = cell_observations(len(self.columns_x) - 2)
        for state, kind in zip(self.states, cell_kinds, strict=True):
            self.circle(*xy(self.centre(state)), _RADIUS, palette.category(kind), palette.PAPER, 2)
        for row, name in enumerate(("blue", "red")):
            label = self.centre(row) + (36j if row else -36j)
            self.text(*xy(label), f"{name} maze", 15, palette.category(row), bold=True)
        self.text(self.columns_x[1:-1].mean(), 78, "corridor", 15, palette.GREY)
        self.text(self.columns_x[-1], 78, "junction", 15, palette.GREY)
        for junction in self.states[-2:]:
            for turn in (0, 1):
                x, y = xy(self.prize(junction, turn))
                self.rect(x, y - 17, 48, 34, palette.PAPER, palette.GREY)
                reward = signed(self.walks.maze.R[junction, turn])
                self.text(x + 24, y, reward, 16, bold=turn == junction % 2)

    def move(self, step: Step, width: float) -> None:
        """The true move in black, and a redraw in TD's colour."""
        start, arrival = self.centre(step.start), step.arrival
        is_turn = arrival not in self.states
        target = self.prize(step.start, step.action) if is_turn else self.centre(arrival)
        way = _RADIUS * (target - start) / abs(target - start)
        self.arrow(map(xy, [start + way, target if is_turn else target - way]), width=width)
        if is_turn or step.coin < self.walks.lam:
            return
        t, end = np.linspace(0, 1, 41), self.centre(step.end)
        if end == target:
            inwards = -1j if arrival % 2 else 1j
            path = target + inwards * (30 + 17 * np.exp(1j * (4.8 * t - 2.4)))
        else:
            path = target + (end - target) * (t - 0.7j * t * (1 - t))
        clear = path[(abs(path - target) > _RADIUS) & (abs(path - end) > _RADIUS)]
        self.arrow(map(xy, clear), palette.TD, width + 1)

    def coin(self, toss: float | None) -> None:
        """A bar that is split at λ, with a pointer where the toss fell."""
        lam, left, wide = self.walks.lam, 20, _WIDTH - 40
        self.rect(left, 332, lam * wide, 16, palette.MC)
        self.rect(left + lam * wide, 332, (1 - lam) * wide, 16, palette.TD)
        self.text(left, 362, f"carry on: λ = {number(lam)}", 15, anchor="start")
        self.text(left + wide, 362, f"redraw: 1 − λ = {number(1 - lam)}", 15, anchor="end")
        self.text(left + wide / 2, 362, "the coin", 15, palette.GREY)
        if toss is not None:
            x = left + toss * wide
            self.polygon([(x, 340), (x - 9, 318), (x + 9, 318)], palette.INK, palette.PAPER)


def _captions(walks: Walks, index: int, steps: list[Step]) -> tuple[str, str]:
    """What the latest step did."""
    step, maze = steps[-1], walks.maze
    if maze.terminal[step.arrival]:
        reward = with_minus(f"{maze.R[step.start, step.action]:g}")
        discount = f"{maze.gamma:g}{str(len(steps) - 1).translate(_POWERS)}"
        return (
            f"Walk {index + 1:,} turns {maze.actions[step.action]}, and ends.",
            f"Its return is {discount} × {reward} = {number(walks.returns[index])}",
        )
    sight = f"Walk {index + 1:,} moves right, and sees “{maze.observations[walks.seen[step.end]]}”"
    sight += f" (m = {step.memory})." if walks.has_memory else "."
    if step.coin < walks.lam:
        return sight, "Carry on: it keeps its true state."
    if step.end == step.arrival:
        return sight, "Redraw from W: it gets the same state back."
    if step.end % 2 == step.arrival % 2:
        return sight, "Redraw from W: it lands in another cell of this maze."
    return sight, f"Redraw from W: it lands in the {('blue', 'red')[step.end % 2]} maze."


def _averages(walks: Walks, count: int) -> Scene:
    """The average of the first `count` returns, as it grew, and the values that it may tend to."""
    averages = walks.returns[:count].cumsum() / np.arange(1, count + 1)
    title = f"Average return: {number(averages[-1])}" if count else "Average return"
    ticks = {float(power): f"{10**power:,}" for power in range(round(np.log10(WALKS)) + 1)}
    across, up = (0, np.log10(WALKS)), (-0.3, 4)
    chart = Chart(_CHART_WIDTH - 14, _HEIGHT - 84, title, across, up, "walks", xticks=ticks)
    levels = [  # ever thinner, so that all three show when they agree
        ("MC (λ = 1)", walks.mc, palette.MC, 7),
        ("TD (λ = 0)", walks.td, palette.TD, 4),
        (f"exact, at λ = {number(walks.lam)}", walks.value, palette.INK, 2),
    ]
    scene = Scene(_CHART_WIDTH, _HEIGHT, title)
    for row, (name, value, colour, width) in enumerate(levels):
        is_limit, y = colour == palette.INK, chart.height + 18 + 24 * row
        chart.curve(across, [value, value], colour, is_limit, width)
        scene.line([(60, y), (90, y)], colour, width, is_limit)
        scene.text(100, y, f"{name}: {number(value)}", 15, anchor="start")
    if count:
        shown = np.unique(np.geomspace(1, count, 120).round().astype(int))
        chart.curve(np.log10(shown), averages[shown - 1], palette.BLUE, width=2.5)
        chart.dots([np.log10(count)], averages[-1:], palette.BLUE, 6)
    scene.place(chart, 0, 0)
    return scene


def redraw_scene(walks: Walks, index: int, taken: int) -> Scene:
    """Walk number `index` after it has `taken` some steps, beside the average of those so far."""
    steps, mazes = walks.walk(index)[:taken], _Mazes(walks)
    has_ended = taken == walks.lengths[index]
    tosses = steps[:-1] if has_ended else steps
    for step in {walks.seen[step.arrival]: step for step in tosses}.values():
        mazes.look_alikes(step)
    for earlier in range(max(index - _EARLIER_WALKS, 0), index):
        mazes.earlier_walk(earlier)
    mazes.cells()
    for step in steps:
        mazes.move(step, 3.5 if has_ended or step is steps[-1] else 2)
    if not has_ended:
        mazes.circle(*xy(mazes.centre(steps[-1].end)), 9, palette.INK, palette.PAPER, 2)
    mazes.coin(None if has_ended else float(steps[-1].coin))
    what_happened, then = _captions(walks, index, steps)
    mazes.text(_WIDTH / 2, 15, what_happened, 16)
    mazes.text(_WIDTH / 2, 41, then, 16, bold=True)
    key = [(20, palette.INK, "true move"), (165, palette.TD, "redraw")]
    for x, colour, label in key:
        mazes.arrow([(x, 402), (x + 34, 402)], colour, 3)
        mazes.text(x + 42, 402, label, 15, anchor="start")
    mazes.line([(292, 402), (326, 402)], palette.blend(palette.BLUE, palette.PAPER, 0.5), 1.5)
    mazes.text(334, 402, "earlier walks", 15, anchor="start")

    scene = Scene(_WIDTH + _CHART_WIDTH, _HEIGHT, "Walks that redraw their hidden state")
    scene.place(mazes, 0, 0)
    scene.place(_averages(walks, index + int(has_ended)), _WIDTH, 0)
    scene.columns(_WIDTH)
    return scene
