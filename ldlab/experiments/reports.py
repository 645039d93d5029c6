"""A sweep's results as tables of text, for a terminal or a notebook."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from ldlab._support.text_tables import aligned
from ldlab._support.validation import ModelError, check_choice
from ldlab.experiments.comparison import baseline, paired_cells, rows_of, run_table
from ldlab.experiments.methods import title_of
from ldlab.experiments.published import PUBLISHED
from ldlab.experiments.results import Results, check_results
from ldlab.experiments.statistics import (
    ALGORITHM_1,
    RANDOM_POLICIES,
    correlation,
    error_points,
    policy_points,
    score,
    verdict,
)

_SIGNS = {1: "above", 0: "", -1: "BELOW"}
_OTHER_SETUP = "The published runs used another set-up, so a gap does not rank the two."
_PAIRED_KEY = (
    "Score: mean ± standard error. Ahead, behind: on how many models the difference is clear.\n"
    "CPU s: the median run's seconds."
)
_WEAK_CONTROL = (
    "The random memory is soft and forgets at once. A random deterministic one does far better."
)


def _table(title: str, header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    return f"{title}\n{aligned([header, *rows])}"


def _sizes(results: Results) -> list[str]:
    return ["no memory", *(f"{bits}-bit" for bits in results.bits)]


def _summary(results: Results) -> str:
    titles, notes = {m: title_of(m) for m in results.methods}, []
    if set(results.models) <= set(PUBLISHED):
        titles, notes = {"published": "Published, gradient"} | titles, [_OTHER_SETUP]
    rows = [
        [title, *(score(results, method, None, bits) for bits in (0, *results.bits))]
        for method, title in titles.items()
    ]
    title = "Score (0 uniform policy, 1 belief optimum), mean over models ± standard error"
    if "random-memory" in results.methods and "random-machine" not in results.methods:
        notes.append(_WEAK_CONTROL)
    return "\n".join([_table(title, ["", *_sizes(results)], rows), *notes])


def _published(results: Results) -> str:
    ours = [method for method in ("gradient", "refined") if method in results.methods]
    rows = []
    for model in filter(PUBLISHED.__contains__, results.models):
        for bits in results.bits:
            theirs = score(results, "published", model, bits)
            row: list[object] = [model, bits, theirs]
            for found in (score(results, method, model, bits) for method in ours):
                row += [found, _SIGNS[verdict(found, theirs, least=0)]]
            rows.append(row)
    header = ["", "bits", "published", *(name for method in ours for name in (method, ""))]
    title = "Ours beside the published scores; a word marks a gap of over two standard errors"
    return f"{_table(title, header, rows)}\n{_OTHER_SETUP}" if ours and rows else ""


def _by_model(results: Results, methods: Sequence[str], policy_search: str, title: str) -> str:
    if not methods:
        return ""
    rows = [
        [
            model or "mean",
            bits,
            *(score(results, method, model, bits, policy_search) for method in methods),
        ]
        for model in (*results.models, None)
        for bits in (0, *results.bits)
    ]
    return _table(title, ["", "bits", *methods], rows)


def _methods(results: Results) -> str:
    return _by_model(results, results.methods, "gradient", "Scores of every method")


def _iteration(results: Results) -> str:
    methods = [method for method in results.methods if results.has(method, "iteration_return")]
    if not all(results.has(method, "cycle_length") for method in methods):
        title = "Scores of policy iteration's last policy; run the sweep again for its cycles"
        return _by_model(results, methods, "iteration", title)
    title = "Scores with policy iteration, as the mean over its cycle (Figure 5)"
    return _by_model(results, methods, "iteration", title)


def _cycles(results: Results) -> str:
    methods = [method for method in results.methods if results.has(method, "cycle_length")]

    def share(method: str, models: Sequence[str], bits: int) -> str:
        figure = "cycle_length" if bits else "memoryless_cycle_length"
        lengths = [results.values(method, m, bits or results.bits[0], figure) for m in models]
        return f"{np.mean(np.array(lengths) > 1):.0%}"

    groups = {model: [model] for model in results.models} | {"all": list(results.models)}
    rows = [
        [method, bits, *(share(method, models, bits) for models in groups.values())]
        for method in methods
        for bits in (0, *results.bits)
    ]
    title = "Runs in which policy iteration goes round a cycle, and never settles"
    return _table(title, ["", "bits", *groups], rows) if methods else ""


def _paired(results: Results, against: Any) -> str:
    tables = []
    for bits in results.bits:
        rows = rows_of(run_table(results, bits))
        name = baseline(rows, against)
        header, *cells = paired_cells(rows, name)
        title = f"With {bits}-bit memories, each method less {name}, paired by seed"
        tables.append(_table(title, header, cells))
    return "\n\n".join(tables) + f"\n{_PAIRED_KEY}"


def _controls(results: Results) -> str:
    pairs = [
        ("gradient", "random-memory"),
        ("gradient", "random-machine"),
        ("hill-climbing", "random-machine"),
        ("gradient", "joint-ascent"),
        ("refined", "joint-ascent"),
    ]
    lines = []
    for method, control in (pair for pair in pairs if set(pair) <= set(results.methods)):
        cells: dict[int, dict[str, list[str]]] = {1: {}, 0: {}, -1: {}}
        for model in results.models:
            for bits in results.bits:
                ours, theirs = (score(results, name, model, bits) for name in (method, control))
                cells[verdict(ours, theirs)].setdefault(model, []).append(str(bits))
        lines.append(f"{method} against {control}")
        for found, word in ((1, "better"), (0, "level"), (-1, "worse")):
            count = sum(map(len, cells[found].values()))
            places = "; ".join(f"{model} {','.join(b)}" for model, b in cells[found].items())
            lines.append(f"  {word:7}{count:3}  {places}".rstrip())
    title = "Against the controls, by model and bits: gaps of over two standard errors and 0.005"
    return "\n".join([title, *lines]) if lines else ""


def _correlations(results: Results) -> str:
    if not set(ALGORITHM_1) & set(results.methods):
        return ""
    errors = [f"{e}_{v}_{w}" for e in ("MC", "TD") for v in "VQ" for w in ("uniform", "occupancy")]
    rows = [
        [
            error.replace("_", " "),
            *(f"{correlation(error_points(results, m, error)):.2f}" for m in results.models),
        ]
        for error in errors
    ]
    over_policies = [correlation({m: policy_points(results.pomdp(m))}) for m in results.models]
    header, title = ["", *results.models], "Correlation of Λ with value error, over"
    figure_6 = _table(
        f"{title} {RANDOM_POLICIES} random policies (Figure 6)",
        header,
        [["MC V uniform", *(f"{r:.2f}" for r in over_policies)]],
    )
    return f"{figure_6}\n\n" + _table(f"{title} memories, each under its probe", header, rows)


def report(results: Results, *parts: str, against: Any = None) -> str:
    """The named tables, or all. One that needs a method that was not run is left out.

    The parts are methods, iteration, cycles, correlations, published, controls, paired and summary.
    `against` is the method that "paired" compares the others with: by default the first.
    """
    check_results(results)
    writers: dict[str, Callable[[Results], str]] = {
        "methods": _methods,
        "iteration": _iteration,
        "cycles": _cycles,
        "correlations": _correlations,
        "published": _published,
        "controls": _controls,
        "paired": partial(_paired, against=against),
        "summary": _summary,
    }
    for part in parts:
        check_choice("part", part, writers)
    if against is not None and parts and "paired" not in parts:
        raise ModelError("against applies to the part 'paired', which was not asked for")
    tables = [writers[part](results) for part in parts or writers]
    if results.quick:
        tables.append("These are quick runs: fewer steps and seeds than the paper's.")
    return "\n\n".join(filter(None, tables))
