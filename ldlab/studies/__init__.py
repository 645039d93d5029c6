"""Measurements too slow for a lesson. `ldlab reproduce --study NAME` makes them again."""

import importlib
import json
import os
from importlib.resources import files
from typing import TYPE_CHECKING, Any

from ldlab._support.files import write_atomically
from ldlab._support.validation import ModelError, check_choice

if TYPE_CHECKING:
    from ldlab.experiments.runner import Runner

__all__ = ["load", "report"]

FORMAT = 1
REPORTED = ("controls", "experience", "harder", "networks", "trust")  # those that have tables
NAMES = ("calibration", "gvd_memory", *REPORTED)


def load(name: str) -> dict[str, Any]:
    """The results that ship with ldlab. docs/api.md lists the names."""
    check_choice("study", name, NAMES)
    record = json.loads(files(__name__).joinpath(f"{name}.json").read_bytes())
    if record["format"] != FORMAT:
        raise ModelError(f"{name}.json has format {record['format']}, not {FORMAT}")
    return record["results"]


def report(name: str, results: dict[str, Any]) -> str:
    """The results of one of the REPORTED studies, as Markdown tables."""
    check_choice("study with a report", name, REPORTED)
    problem = ModelError(f"these are not results of the study {name!r}; see studies.load({name!r})")
    if not isinstance(results, dict) or not results:
        raise problem
    try:
        return str(importlib.import_module(f"{__name__}.{name}").report(results))
    except (LookupError, TypeError, AttributeError, ValueError, StopIteration) as error:
        raise problem from error


def rerun(name: str, path: str | os.PathLike[str], runner: "Runner") -> dict[str, Any]:
    """Make those of a study's runs that `runner` has not saved, and write the results as JSON."""
    check_choice("study", name, NAMES)
    results: dict[str, Any] = importlib.import_module(f"{__name__}.{name}").run(runner)
    write_atomically(path, json.dumps({"format": FORMAT, "results": results}) + "\n")
    return results
