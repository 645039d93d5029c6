"""Methods side by side, each paired with a chosen one seed by seed."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtrit

from ldlab._support.validation import ModelError, check_choice, check_type
from ldlab.experiments.results import Results
from ldlab.experiments.statistics import NOTICEABLE, Estimate, average, estimate

# `table[method][model][seed]` holds a run's "score", "cpu_seconds" and "states". A study's results
# are such tables. A method with fewer seeds than another has the first of them.
RunTable = Mapping[str, Mapping[str, Sequence[Mapping[str, Any]]]]


class Difference(NamedTuple):
    """One score less another, for each seed that the two share."""

    by_seed: np.ndarray

    @property
    def mean(self) -> float:
        return float(self.by_seed.mean())

    @property
    def reach(self) -> float:
        """Half the width of Student's 95% interval for the mean; NaN for a single seed."""
        return float(stdtrit(len(self.by_seed) - 1, 0.975) * estimate(self.by_seed).error)

    @property
    def sign(self) -> int:
        """1 or -1 if the interval excludes 0 and the mean is noticeable; otherwise 0."""
        is_clear = abs(self.mean) > self.reach and abs(self.mean) > NOTICEABLE
        return int(np.sign(self.mean)) if is_clear else 0

    def text(self, decimals: int = 3) -> str:
        ends = self.mean - self.reach, self.mean + self.reach
        mean, low, high = (f"{x:+z.{decimals}f}" for x in (self.mean, *ends))
        return mean if np.isnan(self.reach) else f"{mean} ({low} to {high})"

    def __str__(self) -> str:
        return self.text()


class Row(NamedTuple):
    """One method's `scores[model,seed]`, its median cost, and the sizes of its memories."""

    scores: np.ndarray
    cpu_seconds: float
    states: list[int]

    @property
    def by_seed(self) -> np.ndarray:
        return self.scores.mean(axis=0)

    @property
    def score(self) -> Estimate:
        return average(map(estimate, self.scores))

    @property
    def size(self) -> str:
        if len(self.states) > 1:
            return f"{self.states[0]} to {self.states[-1]}"
        return "".join(map(str, self.states))

    def less(self, other: "Row") -> tuple[Difference, list[Difference]]:
        """The difference in the mean over models, and that on each model."""
        shared = min(self.scores.shape[1], other.scores.shape[1])
        gaps = self.scores[:, :shared] - other.scores[:, :shared]
        return Difference(gaps.mean(axis=0)), [Difference(gap) for gap in gaps]


def run_table(results: Results, bits: int) -> RunTable:
    def entry(method: str, model: str, seed: int) -> dict[str, Any]:
        run = results.run(method, model, bits, seed)
        return run.summary(results.scales[model])

    return {
        method: {
            model: [entry(method, model, seed) for seed in results.seeds]
            for model in results.models
        }
        for method in results.methods
    }


def rows_of(table: RunTable, models: Sequence[str] | None = None) -> dict[str, Row]:
    """A row for each method, over `models` or else all."""
    problem = ModelError(
        "results must be what sweep returns, or one table of a study, "
        "such as studies.load('experience')['td']"
    )
    if not isinstance(table, Mapping) or not table:
        raise problem
    first = next(iter(table.values()))
    if not isinstance(first, Mapping) or not first:
        raise problem
    if models is not None:
        check_models(models, list(first))
    try:
        return {name: _row([runs[m] for m in models or first]) for name, runs in table.items()}
    except (LookupError, TypeError, ValueError):
        raise problem from None


def check_models(models: Any, known: Sequence[str]) -> None:
    check_type("models", models, list | tuple, "a list of names, such as ['tmaze']")
    if not models:
        raise ModelError("models is empty, so there is nothing to draw")
    for model in models:
        check_choice("model", model, known)


def _row(runs: Sequence[Sequence[Mapping[str, Any]]]) -> Row:
    scores = np.array([[run["score"] for run in seeds] for seeds in runs], dtype=float)
    every = [run for seeds in runs for run in seeds]
    # The median, since the first run on each model also compiles.
    seconds = float(np.median([run["cpu_seconds"] for run in every]))
    return Row(scores, seconds, sorted({run["states"] for run in every if "states" in run}))


def baseline(rows: Mapping[str, Row], against: Any) -> str:
    """The name of the method that the others are compared with: by default the first."""
    name = next(iter(rows)) if against is None else getattr(against, "__name__", against)
    check_choice("method to compare against", name, rows)
    return str(name)


def paired_cells(rows: Mapping[str, Row], against: str) -> list[list[str]]:
    """A header, and each method's score, cost and difference from `against`."""
    header = ["", "States", "Seeds", "Score", "Difference (95% interval)", "Ahead, behind", "CPU s"]
    cells = [header]
    for name, row in rows.items():
        overall, by_model = row.less(rows[against])
        signs = [difference.sign for difference in by_model]
        paired = [str(overall), f"{signs.count(1)}, {signs.count(-1)}"]
        if name == against:
            paired = ["", ""]
        seeds = str(len(row.by_seed))
        cells.append([name, row.size, seeds, str(row.score), *paired, f"{row.cpu_seconds:.2f}"])
    return cells
