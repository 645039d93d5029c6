"""Long delays and detours: the refined recipe taken apart, and controls that use no Λ."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from ldlab import envs
from ldlab._support.text_tables import markdown
from ldlab.core.model import POMDP
from ldlab.experiments.figures import measured
from ldlab.experiments.methods import REFINED
from ldlab.experiments.models import scale
from ldlab.experiments.runner import Runner
from ldlab.experiments.with_model import HoldingStart, best_machine
from ldlab.learning import settings
from ldlab.learning.refined import refine
from ldlab.learning.search import Start

SOLVED = 0.95  # a score


class Problem(NamedTuple):
    build: Callable[[], POMDP]
    bits: int
    seeds: int


PROBLEMS = {
    "T-Maze of length 10, 1 bit": Problem(partial(envs.tmaze, 10, 0.95), 1, 10),
    "T-Maze of length 10, 2 bits": Problem(partial(envs.tmaze, 10, 0.95), 2, 10),
    "T-Maze of length 25, 1 bit": Problem(partial(envs.tmaze, 25, 0.98), 1, 10),
    "Busy corridor, 1 bit": Problem(partial(envs.load, "busy-corridor"), 1, 10),
    "Heaven-Hell, 2 bits": Problem(envs.heaven_hell, 2, 30),
    "Heaven-Hell of length 4, 2 bits": Problem(partial(envs.heaven_hell, 4), 2, 10),
}


def _ascent(
    model: POMDP, bits: int, seed: int, start: type[Start] = Start, **starts_from: bool
) -> Any:
    uses = {"use_discrepancy": False, "use_experts": False} | starts_from
    return refine(model, start(2**bits), seed, settings.REFINED, progress=False, **uses)


def _best_machine(model: POMDP, bits: int, seed: int) -> Any:
    return best_machine(model, bits, seed, **REFINED)[0]


# Each has eight starts, and those with experts four more.
METHODS: dict[str, Callable[[POMDP, int, int], Any]] = {
    "Plain ascent": _ascent,
    "With Λ": partial(_ascent, use_discrepancy=True),
    "With experts (joint-ascent)": partial(_ascent, use_experts=True),
    "With both (refined)": partial(_ascent, use_discrepancy=True, use_experts=True),
    "Control: holding start": partial(_ascent, start=HoldingStart),
    "Control: best of 8 random memories": _best_machine,
}


@cache
def _scale(problem: str) -> tuple[float, float]:
    return scale(PROBLEMS[problem].build())


def measure(problem: str, method: str, seed: int) -> float:
    """The score of one run."""
    build, bits, _ = PROBLEMS[problem]
    model, (uniform, optimum) = build(), _scale(problem)
    figures, _ = measured(model, METHODS[method](model, bits, seed))
    return round((figures["expected_return"] - uniform) / (optimum - uniform), 4)


def run(runner: Runner) -> dict[str, Any]:
    """`results[problem][method][seed]` is a score."""
    seeds = {name: range(problem.seeds) for name, problem in PROBLEMS.items()}
    cells = [(name, method, seed) for name in seeds for method in METHODS for seed in seeds[name]]
    scores = runner.map(measure, cells)
    return {
        name: {method: [scores[name, method, seed] for seed in seeds[name]] for method in METHODS}
        for name in PROBLEMS
    }


def report(results: dict[str, Any]) -> str:
    """A Markdown table of how many seeds solve each problem, and their mean score."""
    methods = list(next(iter(results.values())))
    rows = [[f"Seeds that score {SOLVED} (mean score)", *methods]]
    for problem, runs in results.items():
        scores = [np.array(runs[method]) for method in methods]
        cells = (f"{(x >= SOLVED).sum()} of {len(x)} ({x.mean():.2f})" for x in scores)
        rows.append([problem, *cells])
    return markdown(rows)
