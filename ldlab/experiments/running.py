"""A sweep: every method on every model, at every size and seed."""

import itertools
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import Any

from ldlab import envs
from ldlab._support.limits import check_room
from ldlab._support.validation import ModelError, as_count, check_choice
from ldlab.core.model import POMDP
from ldlab.experiments import store
from ldlab.experiments.figures import iteration_figures
from ldlab.experiments.fingerprint import fingerprint
from ldlab.experiments.methods import BITS, DEFAULT_METHODS, METHODS, Learner, Task, perform
from ldlab.experiments.models import MODELS, ModelLike, chosen_models, model_digest, scale
from ldlab.experiments.results import Results, Run
from ldlab.experiments.runner import FOLDER, Job, Runner

_SEEDS, _QUICK_SEEDS = 30, 3


def _listed(kind: str, chosen: Any) -> list[Any]:
    is_several = isinstance(chosen, Iterable) and not isinstance(chosen, str)
    listed = list(chosen) if is_several else [chosen]
    if not listed:
        raise ModelError(f"choose at least one {kind}")
    return listed


def _selection(kind: str, chosen: list[Any], known: Iterable[Any]) -> list[Any]:
    """Those of `known` that were chosen, in its order."""
    for choice in chosen:
        check_choice(kind, choice, known)
    return [choice for choice in known if choice in chosen]


def _own_functions(methods: list[Any]) -> dict[str, Learner]:
    """The user's functions among `methods`, by name."""
    functions: dict[str, Learner] = {}
    for function in filter(callable, methods):
        name = getattr(function, "__name__", None)
        if not isinstance(name, str) or name == "<lambda>":
            raise ModelError(
                "a method's runs go under its name, and a lambda or a partial has none; "
                "write it as def mine(model, bits, seed), or set its __name__"
            )
        if name in (*METHODS, "published") or functions.get(name, function) is not function:
            raise ModelError(f"the name {name!r} is taken; give your function another")
        functions[name] = function
    return functions


def _seed_list(seeds: int | Iterable[int]) -> list[int]:
    if not isinstance(seeds, Iterable):
        check_room(2**16 * as_count("seeds", seeds, 1), f"the runs of {seeds:,} seeds")
        return list(range(seeds))
    return sorted({as_count("a seed", seed) for seed in _listed("seed", seeds)})


def make_runs(
    runner: Runner,
    tasks: Sequence[Task],
    own: Mapping[str, POMDP],
    functions: Mapping[str, Learner],
    quick: bool = False,
) -> list[Run]:
    """A run for each task. `own` and `functions` hold what is not built in, by name."""

    def job(task: Task) -> Job:
        if task.method in METHODS and not METHODS[task.method].takes_bits:
            task = replace(task, bits=0)  # so that one run serves every size
        path, function = store.run_path(task), functions.get(task.method)
        title = f"{task.method} on {task.model} with bits={task.bits}, seed={task.seed}"
        # Compiling for a model and size takes longer than all its quick runs: do it on one core.
        # A user's function may be slow, and a kill would lose all of its batch.
        batch = (task.model, task.bits) if quick and function is None else None
        return Job(
            title, path, asdict(task), partial(perform, task, own.get(task.model), function), batch
        )

    codes = " ".join(sorted({task.arguments.get("code", "") for task in tasks}))
    found = runner.complete([job(task) for task in tasks], codes.strip())
    runs = []
    for task, result in zip(tasks, found, strict=True):
        figures, tables = result["figures"], result["tables"]
        if "iteration_return" in figures and "cycle_return" not in figures:
            # A run saved without its cycles has every digit of the tables that decide them.
            model = own.get(task.model) or envs.load(task.model)
            figures |= iteration_figures(model, tables["probe_policy"], tables["memory"], task.seed)
            store.save(runner.folder / store.run_path(task), asdict(task), result)
        runs.append(Run(task, figures, tables))
    return runs


def sweep(
    folder: str | os.PathLike[str] = FOLDER,
    *,
    quick: bool = False,
    methods: Iterable[str | Learner] = DEFAULT_METHODS,
    models: ModelLike | Iterable[ModelLike] = MODELS,
    bits: Iterable[int] = BITS,
    seeds: int | Iterable[int] | None = None,
    jobs: int = -1,
    progress: bool = True,
) -> Results:
    """Make every run that `folder` lacks, on `jobs` cores (-1: all), and return them all.

    methods: names (see docs/experiments.md), or functions `mine(model, bits, seed)` that return an
        Agent or a pair (policy, memory). A function's runs go under its name, and are made again
        once it is edited.
    models: built-ins' names, .POMDP files or models of your own.
    seeds: a count or a list: 30 by default, and 3 if `quick`.
    """
    runner, methods = Runner(folder, jobs, progress), _listed("method", methods)
    chosen, own = chosen_models(models)
    functions = _own_functions(methods)
    built_in = _selection("method", [name for name in methods if not callable(name)], METHODS)
    # Each method's arguments and revision
    settings = {name: ({"code": fingerprint(f)}, 0) for name, f in functions.items()}
    settings |= {
        name: (METHODS[name].arguments(quick), METHODS[name].revision) for name in built_in
    }
    digests = {name: model_digest(model) for name, model in chosen.items()}
    usual_seeds = _QUICK_SEEDS if quick else _SEEDS
    grid = itertools.product(
        chosen,
        _selection("memory size", _listed("memory size", bits), BITS),
        settings,
        _seed_list(usual_seeds if seeds is None else seeds),
    )
    tasks = [
        Task(method, model, size, seed, *settings[method], digests[model])
        for model, size, method, seed in grid
    ]
    scales = {name: scale(model) for name, model in chosen.items()}
    return Results(make_runs(runner, tasks, own, functions, quick), scales, quick, own)
