"""Learning from a log and by interaction, beside the controls, on tuned and on untuned problems.

Every control gets the same log, or budget of steps, and the same way of finding its policy.
"""

from typing import Any

from ldlab.experiments.models import MODELS, UNTUNED
from ldlab.experiments.runner import Runner
from ldlab.studies.tables import Entry, Plan, report_tables, run_tables

_FIXED_MEMORIES = {
    "Control: no memory": "no-memory",
    "Control: two random deterministic bits": "random-machine",
    "Control: best of 8 random memories": "best-machine",
    "Control: the last two observations": "last-observation",
    "Control: the last observation and action": "window",
}
_ASCENTS = {
    "Control: two bits, random starts only": "joint-ascent",
    "Control: two bits, holding starts only": "holding-ascent",
}


def _by_td(seeds: int, fewer: int) -> dict[str, Entry]:
    """The method and its strongest controls have `seeds`, and the costly other rows `fewer`."""
    return {
        "Two bits learnt by Λ": Entry("log-td", seeds),
        "Two bits learnt by the GVD": Entry("log-td-gvd", fewer),
        "Best of 8 learnt by Λ": Entry("log-td-restarts", fewer),
        **{
            title: Entry(f"log-td-{name}", fewer if name == "best-machine" else seeds)
            for title, name in _FIXED_MEMORIES.items()
        },
        "Control: best of 8 random, by true return": Entry("log-td-luckiest-machine", seeds),
    }


def _by_gradient(way: str, seeds: int, control_seeds: int) -> dict[str, Entry]:
    controls = _FIXED_MEMORIES | _ASCENTS
    return {"Two bits": Entry(way, seeds)} | {
        title: Entry(f"{way}-{name}", control_seeds) for title, name in controls.items()
    }


_SMALLER_LOGS = {
    "One bit": Entry("log", 3, bits=1),
    **{f"Two bits, {n:,} episodes": Entry("log", 3, 2, {"episodes": n}) for n in (30, 100, 300)},
}
_SMALLER_BUDGETS = {
    "One bit": Entry("interaction", 3, bits=1),
    **{
        f"Two bits, {n:,} steps": Entry("interaction", 3, 2, {"steps": n})
        for n in (30_000, 300_000)
    },
}
PLANS = {
    "td": Plan("From a log, policy by TD", _by_td(30, 5), MODELS),
    "td-untuned": Plan("From a log, policy by TD, untuned problems", _by_td(30, 5), UNTUNED),
    "log": Plan("From a log", _by_gradient("log", 30, 5) | _SMALLER_LOGS, MODELS),
    "log-untuned": Plan("From a log, untuned problems", _by_gradient("log", 3, 3), UNTUNED),
    "interaction": Plan(
        "By interaction", _by_gradient("interaction", 30, 3) | _SMALLER_BUDGETS, MODELS
    ),
}


def run(runner: Runner) -> dict[str, Any]:
    return run_tables(runner, PLANS)


def report(results: dict[str, Any]) -> str:
    """For each table of `results`, the paired comparison and the scores on each model."""
    return report_tables(results, PLANS)
