"""What the studies that compare the sweep's methods share: their runs, and their reports."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from ldlab import envs
from ldlab._support.text_tables import markdown
from ldlab.experiments.comparison import RunTable, paired_cells, rows_of
from ldlab.experiments.methods import Task, make_task
from ldlab.experiments.models import scale
from ldlab.experiments.results import Run, load_results
from ldlab.experiments.runner import Runner
from ldlab.experiments.running import make_runs


class Entry(NamedTuple):
    """One row: a method of the sweep, on the first `seeds` seeds, with changed arguments."""

    method: str
    seeds: int
    bits: int = 2
    changes: Mapping[str, Any] = {}

    def tasks(self, model: str) -> list[Task]:
        first = make_task(self.method, model, self.bits, 0, **self.changes)
        return [replace(first, seed=seed) for seed in range(self.seeds)]


class Plan(NamedTuple):
    """One table. Its first row is the one that the others are compared with."""

    heading: str
    rows: Mapping[str, Entry]
    models: Sequence[str]
    figure: str = "expected_return"  # the return that is scored


def run_tables(runner: Runner, plans: Mapping[str, Plan]) -> dict[str, RunTable]:
    """`results[table][row][model][seed]`. A run that the shipped sweep holds is not made again."""
    cells = {
        (name, title, model): entry.tasks(model)
        for name, plan in plans.items()
        for model in plan.models
        for title, entry in plan.rows.items()
    }
    runs: dict[str, Run] = {repr(run.task): run for run in load_results().runs}
    missing = [task for tasks in cells.values() for task in tasks if repr(task) not in runs]
    runs |= {repr(run.task): run for run in make_runs(runner, missing, {}, {})}
    scales = {model: scale(envs.load(model)) for model in {model for *_, model in cells}}

    results: dict[str, Any] = {name: {row: {} for row in plan.rows} for name, plan in plans.items()}
    for (name, title, model), tasks in cells.items():
        summaries = (runs[repr(task)].summary(scales[model], plans[name].figure) for task in tasks)
        results[name][title][model] = [_rounded(summary) for summary in summaries]
    return results


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _rounded(x) for key, x in value.items()}
    if isinstance(value, list):
        return [_rounded(x) for x in value]
    return round(value, 4) if isinstance(value, float) else value


def paired_table(heading: str, table: RunTable) -> str:
    """Each row's score, cost and difference from the first row, in Markdown."""
    header, *cells = paired_cells(rows_of(table), next(iter(table)))
    return markdown([[heading, *header[1:]], *cells])


def table_by_model(heading: str, table: RunTable) -> str:
    """Each row's mean score on each model, in Markdown."""
    models = list(next(iter(table.values())))
    cells = (
        [title, *(f"{mean:z.2f}" for mean in row.scores.mean(axis=1))]
        for title, row in rows_of(table).items()
    )
    return markdown([[heading, *models], *cells])


def report_tables(results: Mapping[str, RunTable], plans: Mapping[str, Plan]) -> str:
    return "\n\n".join(
        write(plans[name].heading, table)
        for name, table in results.items()
        for write in (paired_table, table_by_model)
    )
