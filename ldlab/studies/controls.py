"""With the model: the learners that use Λ beside the strongest controls that do not."""

from typing import Any

from ldlab.experiments.methods import DEFAULT_METHODS, METHODS
from ldlab.experiments.models import MODELS, UNTUNED
from ldlab.experiments.runner import Runner
from ldlab.studies.tables import Entry, Plan, report_tables, run_tables

_SEEDS, _SHIPPED_SEEDS, _UNTUNED_SEEDS = 10, 30, 5
_WINDOW_SEEDS = 5  # it is slow, and no chance enters its memory
# The method that is tested comes first.
_BY_GRADIENT = (
    "refined",
    "holding-ascent",
    "joint-ascent",
    "best-machine",
    "window",
    "gradient",
    "random-machine",
)
_BY_TD = "gradient", "random-machine", "best-machine", "window"


def _plan(heading: str, bits: int, by_td: bool = False, untuned: bool = False) -> Plan:
    def seeds(method: str) -> int:
        if method == "window":
            return _WINDOW_SEEDS
        if untuned:
            return _UNTUNED_SEEDS
        return _SHIPPED_SEEDS if method in DEFAULT_METHODS else _SEEDS

    methods, figure = (_BY_TD, "cycle_return") if by_td else (_BY_GRADIENT, "expected_return")
    rows = {METHODS[method].title: Entry(method, seeds(method), bits) for method in methods}
    return Plan(heading, rows, UNTUNED if untuned else MODELS, figure)


PLANS = {
    "1-bit": _plan("One bit, policy by gradient", 1),
    "2-bit": _plan("Two bits, policy by gradient", 2),
    "2-bit-untuned": _plan("Two bits, policy by gradient, untuned problems", 2, untuned=True),
    "td": _plan("Two bits, policy iteration", 2, by_td=True),
    "td-untuned": _plan("Two bits, policy iteration, untuned problems", 2, True, untuned=True),
}


def run(runner: Runner) -> dict[str, Any]:
    return run_tables(runner, PLANS)


def report(results: dict[str, Any]) -> str:
    return report_tables(results, PLANS)
