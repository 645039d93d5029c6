"""The runs of one sweep, seed by seed, and the file that holds them all."""

import csv
import gc
import gzip
import io
import json
import os
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ldlab import envs
from ldlab._support.files import write_atomically
from ldlab._support.spreadsheets import no_formula
from ldlab._support.table import import_pandas
from ldlab._support.validation import ModelError, as_path, check_choice, check_type
from ldlab.core.agent import as_memory, as_policy
from ldlab.core.model import POMDP
from ldlab.experiments.methods import Task
from ldlab.learning.results import Agent

FORMATS = 1, 2  # the second adds the user's own models, and is written only if there are any
_SHIPPED = Path(__file__).with_name("results.json.gz")
_DECIMALS = 3  # of the probabilities in a results file; saved runs keep every digit
_KEY = "method", "model", "bits", "seed"
_RETURNS = {
    "gradient": ("memoryless_return", "expected_return"),
    "iteration": ("memoryless_cycle_return", "cycle_return"),
}
_LAST_POLICY = "memoryless_iteration_return", "iteration_return"  # where no cycle was saved
_built_in = cache(envs.load)  # one object for each name, since `policy_points` caches by model


class Run(NamedTuple):
    task: Task
    figures: Mapping[str, float]
    tables: Mapping[str, Any]

    def summary(self, scale: tuple[float, ...], figure: str = "expected_return") -> dict[str, Any]:
        """What a study keeps: the score of `figure`, the cost, and what the agent reported."""
        figures, (uniform, optimum) = self.figures, scale
        span = optimum - uniform
        summary: dict[str, Any] = {
            "score": (figures[figure] - uniform) / span,
            "states": len(self.tables["memory"][0]),
            "cpu_seconds": figures["cpu_seconds"],
        }
        if "notes" in figures:
            gaps = [figures.get(f"discrepancy_{when}", 0.0) for when in ("before", "after")]
            summary |= {"gaps": gaps, "notes": int(figures["notes"])}
            summary["doubted"] = bool(figures["doubted"])
        if "reported_return" in figures:
            summary["reported"] = (figures["reported_return"] - uniform) / span
        if "reported_error" in figures:
            summary["error"] = figures["reported_error"] / span
        return summary


def _distributions(table: Any) -> np.ndarray:
    return np.array(table) / np.sum(table, axis=-1, keepdims=True)


def _arguments(model: POMDP) -> dict[str, Any]:
    return {name: np.asarray(getattr(model, name)).tolist() for name in POMDP.__annotations__}


class Results:
    """Every combination of `methods`, `models`, `bits` and `seeds`.

    `scales[model]` holds the returns that score 0 and 1: the uniform policy's, and the upper
    bound on the belief optimum. `own` holds the models that are not built in.
    """

    def __init__(
        self,
        runs: Iterable[Run],
        scales: Mapping[str, Any],
        quick: bool,
        own: Mapping[str, POMDP] | None = None,
    ) -> None:
        self._runs, self._own = {run.task.key: run for run in runs}, dict(own or {})
        self.methods, self.models, self.bits, self.seeds = (
            tuple(dict.fromkeys(column)) for column in zip(*self._runs, strict=True)
        )
        self.scales, self.quick = {model: tuple(scales[model]) for model in self.models}, quick

    @property
    def runs(self) -> list[Run]:
        return list(self._runs.values())

    def has(self, method: str, figure: str) -> bool:
        """Do the method's runs hold that figure?"""
        return figure in self.run(method, self.models[0], self.bits[0], self.seeds[0]).figures

    def pomdp(self, model: str) -> POMDP:
        """The model of that name."""
        check_choice("model", model, self.models)
        return self._own.get(model) or _built_in(model)

    def run(self, method: str, model: str, bits: int, seed: int) -> Run:
        check_choice("method", method, self.methods)
        check_choice("model", model, self.models)
        for name, value, known in (("bits", bits, self.bits), ("seed", seed, self.seeds)):
            if value not in known:
                raise ModelError(f"no run has {name}={value!r}; these results have {known}")
        return self._runs[method, model, bits, seed]

    def values(self, method: str, model: str, bits: int, figure: str) -> np.ndarray:
        """One of the saved figures, such as "discrepancy_after", for each seed."""
        runs = [self.run(method, model, bits, seed) for seed in self.seeds]
        known = {name: None for run in runs for name in run.figures}
        check_choice(f"figure of {method} runs", figure, known)
        return np.array([run.figures.get(figure, np.nan) for run in runs])

    def returns(
        self, method: str, model: str, bits: int, *, policy_search: str = "gradient"
    ) -> np.ndarray:
        """The return for each seed. With `bits=0`, that of the method's memoryless policy.

        Policy iteration may go round a cycle of policies, and its return is the mean over that.
        """
        check_choice("policy_search", policy_search, _RETURNS)
        names = _RETURNS[policy_search]
        if policy_search == "iteration" and not self.has(method, "cycle_return"):
            names = _LAST_POLICY
        return self.values(method, model, bits or self.bits[0], names[bits != 0])

    def normalise(self, model: str, returns: Any) -> Any:
        """0 is the uniform policy and 1 the belief optimum. Nothing is clipped."""
        check_choice("model", model, self.models)
        uniform, optimum = self.scales[model]
        return (returns - uniform) / (optimum - uniform)

    def scores(
        self, method: str, model: str, bits: int, *, policy_search: str = "gradient"
    ) -> np.ndarray:
        """The normalised return for each seed."""
        return self.normalise(model, self.returns(method, model, bits, policy_search=policy_search))

    def agent(self, method: str, model: str, bits: int, seed: int) -> Agent:
        """One run's agent. In a results file its probabilities are rounded, but not its figures."""
        _, figures, tables = self.run(method, model, bits, seed)
        pomdp, size = self.pomdp(model), len(tables["memory"][0])
        policy = as_policy(pomdp, _distributions(tables["policy"]), size)
        probe = tables.get("probe_policy")
        return Agent(
            expected_return=figures["expected_return"],
            memoryless_return=figures.get("memoryless_return"),
            score=self.normalise(model, figures["expected_return"]),
            discrepancy_before=figures.get("discrepancy_before"),
            discrepancy_after=figures.get("discrepancy_after"),
            memory=as_memory(pomdp, _distributions(tables["memory"])),
            policy=policy,
            probe_policy=policy if probe is None else as_policy(pomdp, _distributions(probe)),
        )

    def _rows(self) -> list[dict[str, Any]]:
        return [
            dict(zip(_KEY, key, strict=True))
            | {"score": self.normalise(run.task.model, run.figures["expected_return"])}
            | dict(run.figures)
            for key, run in self._runs.items()
        ]

    def to_pandas(self) -> Any:
        """A data frame with a row for each run, indexed by method, model, bits and seed."""
        return import_pandas().DataFrame(self._rows()).set_index(list(_KEY))

    def csv(self) -> str:
        """A row for each run."""
        rows = [row | {key: no_formula(row[key]) for key in _KEY[:2]} for row in self._rows()]
        text = io.StringIO()
        columns = list(dict.fromkeys(name for row in rows for name in row))
        writer = csv.DictWriter(text, columns, lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
        return text.getvalue()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write gzipped JSON, for `load_results`."""
        runs = [
            {
                "task": asdict(task),
                "figures": figures,
                "tables": {name: np.round(t, _DECIMALS).tolist() for name, t in tables.items()},
            }
            for task, figures, tables in self._runs.values()
        ]
        content = {"format": 1, "quick": self.quick, "scales": self.scales, "runs": runs}
        if self._own:
            own = {name: _arguments(model) for name, model in self._own.items()}
            content |= {"format": 2, "own_models": own}
        text = json.dumps(content, separators=(",", ":"))
        write_atomically(path, gzip.compress(text.encode(), 6, mtime=0))

    def __repr__(self) -> str:
        axes = {"method": self.methods, "model": self.models, "size": self.bits, "seed": self.seeds}
        counts = [
            f"1 {noun}" if len(axis) == 1 else f"{len(axis)} {noun}s" for noun, axis in axes.items()
        ]
        return f"{'quick' if self.quick else 'full-length'} runs: {' × '.join(counts)}"


def _parse(text: bytes) -> Any:
    """Searching a sweep's million small lists for garbage would take longer than reading them."""
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        return json.loads(text)
    finally:
        if was_collecting:
            gc.enable()


def _read(path: Path) -> Results:
    packed = path.read_bytes()
    try:
        content = _parse(gzip.decompress(packed))
        if content["format"] in FORMATS:
            runs = [Run(Task(**r["task"]), r["figures"], r["tables"]) for r in content["runs"]]
            own = {
                name: POMDP(**kept) for name, kept in dict(content.get("own_models", {})).items()
            }
            return Results(runs, content["scales"], content["quick"], own)
    except (OSError, EOFError, zlib.error, ValueError, KeyError, TypeError):
        raise ModelError(f"{path} is damaged, or is not a results file") from None
    raise ModelError(f"{path} has format {content['format']!r}; this ldlab reads 1 and 2")


@cache
def _shipped() -> Results:
    return _read(_SHIPPED)


def check_results(results: Any) -> None:
    check_type("results", results, Results, "what sweep or load_results returns")


def load_results(path: str | os.PathLike[str] | None = None) -> Results:
    """The results that a sweep saved at `path`; by default the full sweep that ships with ldlab."""
    return _shipped() if path is None else _read(as_path("path", path))
