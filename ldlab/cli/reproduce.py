"""ldlab reproduce: the paper's experiments, from the first run to the figures."""

import argparse
import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from joblib import parallel_config

from ldlab import studies
from ldlab._support.files import clear_drafts, user_path, write_atomically
from ldlab._support.validation import ModelError, check_choice
from ldlab.course.requirements import require_extra
from ldlab.experiments import load_results, report, sweep
from ldlab.experiments.methods import BITS, DEFAULT_METHODS, METHODS
from ldlab.experiments.results import Results
from ldlab.experiments.runner import FOLDER, Runner
from ldlab.plots.benchmarks import FILES, benchmark_figure, possible_figures

_SELECTION = ("methods", "models", "bits", "seeds")
_METHODS_HELP = f"any in docs/experiments.md, such as log-td (default: {' '.join(DEFAULT_METHODS)})"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    size = parser.add_mutually_exclusive_group().add_argument
    size("--quick", action="store_true", help="3 seeds and far fewer steps, for a class")
    size("--shipped", action="store_true", help="run nothing: use the results that ship with ldlab")
    add("--study", choices=studies.NAMES, help="run this study in place of the paper's sweep")
    add("--methods", nargs="+", choices=METHODS, metavar="METHOD", help=_METHODS_HELP)
    add("--against", metavar="METHOD", help="the method that the others are paired with")
    add("--models", nargs="+", help="built-ins or .POMDP files (default: the paper's seven)")
    add("--bits", nargs="+", type=int, choices=BITS, help="default: all")
    add("--seeds", type=int, metavar="N", help="seeds 0 to N-1 (default 30, or 3 if quick)")
    add("--jobs", type=int, default=-1, metavar="N", help="cores to use (default: all)")
    add("--dask", metavar="ADDRESS", help="run on the cluster of this Dask scheduler")
    add("--runs", type=user_path, default=FOLDER, help=f"folder of saved runs (default {FOLDER})")
    add("--figures", type=user_path, default="figures", help="folder for figures (default figures)")


@contextmanager
def _cluster(address: str | None) -> Iterator[None]:
    if address is None:
        yield
        return
    require_extra("cluster")
    from distributed import Client

    try:
        client = Client(address)
    except ValueError as error:
        raise ModelError(f"{address!r} is not the address of a Dask scheduler: {error}") from None
    with client, parallel_config(backend="dask"):
        yield


def _selection(arguments: argparse.Namespace) -> dict[str, Any]:
    """The flags that were given to narrow the sweep."""
    return {key: value for key in _SELECTION if (value := getattr(arguments, key)) is not None}


def _results(arguments: argparse.Namespace, suffix: str) -> Results:
    chosen = _selection(arguments)
    if arguments.shipped:
        if chosen:
            raise ModelError(f"--shipped is the whole sweep, so it takes no --{next(iter(chosen))}")
        return load_results()
    with _cluster(arguments.dask):
        results = sweep(arguments.runs, quick=arguments.quick, jobs=arguments.jobs, **chosen)
    results.save(arguments.runs / f"results{suffix}.json.gz")
    write_atomically(arguments.runs / f"results{suffix}.csv", results.csv())
    return results


def _study(arguments: argparse.Namespace) -> None:
    name = arguments.study
    for flag in (*_SELECTION, "quick", "against"):
        value = getattr(arguments, flag)
        if value is not None and value is not False:
            raise ModelError(f"a study has fixed settings, so it takes no --{flag}")
    if arguments.shipped:
        results = studies.load(name)
    else:
        runner, path = Runner(arguments.runs, arguments.jobs), arguments.runs / f"{name}.json"
        with _cluster(arguments.dask):
            results = studies.rerun(name, path, runner)
        print(f"wrote {path}", file=sys.stderr)
    print(studies.report(name, results) if name in studies.REPORTED else json.dumps(results))


def run(arguments: argparse.Namespace) -> None:
    if arguments.study:
        _study(arguments)
        return
    if arguments.against is not None:
        methods = arguments.methods or DEFAULT_METHODS
        check_choice("method to compare against", arguments.against, methods)
    # A folder that cannot be made should fail now, not in an hour.
    arguments.figures.mkdir(parents=True, exist_ok=True)
    clear_drafts(arguments.figures)
    # A smaller sweep never replaces the figures of a full one.
    suffix = "_quick" if arguments.quick else ""
    if _selection(arguments):
        suffix += "_partial"
    results = _results(arguments, suffix)
    print(results, report(results, against=arguments.against), sep="\n\n", end="\n\n")
    for figure in possible_figures(results):
        path = arguments.figures / f"{FILES[figure]}{suffix}.png"
        write_atomically(path, benchmark_figure(results, figure).png())
        print(f"wrote {path}")
