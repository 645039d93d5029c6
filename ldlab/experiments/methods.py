"""What the sweep compares, and how one run of it is made."""

import time
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from ldlab import envs
from ldlab._support.validation import ModelError
from ldlab.core.model import POMDP
from ldlab.experiments import with_model, without_model
from ldlab.experiments.figures import measured, reported_figures
from ldlab.experiments.models import model_digest
from ldlab.experiments.without_model import ASCENTS, FIXED_MEMORIES
from ldlab.learning import settings
from ldlab.learning.results import Agent

BITS = (1, 2, 3)

# A user's own method: (model, bits, seed) -> an Agent, or a pair (policy, memory)
Learner = Callable[[POMDP, int, int], Any]


@dataclass(frozen=True)
class Method:
    """Arguments for `learner(model, bits, seed)`: at full size, and the changes that make it quick.

    Raise `revision` whenever the code would give another result for the same arguments, so that
    older runs are left alone and not reused.
    """

    title: str
    revision: int
    full: Mapping[str, Any]
    quick: Mapping[str, Any]
    learner: Callable[..., with_model.Made] = with_model.by_recipe
    takes_bits: bool = True

    def arguments(self, quick: bool) -> dict[str, Any]:
        return {**self.full, **(self.quick if quick else {})}


def _arguments(defaults: settings.Settings, *names: str) -> dict[str, Any]:
    """A recipe's defaults are spelt out in each run, so that other defaults make other runs."""
    return {name: getattr(defaults, name) for name in names}


_PAPER = _arguments(settings.PAPER, "policy_steps", "candidates", "rate")
_GRADIENT = _arguments(settings.PAPER, "memory_steps")
_ANNEALING = _arguments(settings.HILL_CLIMBING, "memory_steps", "restarts")
REFINED = _arguments(
    settings.REFINED, "memory_steps", "policy_steps", "candidates", "restarts", "rate"
)
_FEWER = {"restarts": 2}
_HURRIED = {"policy_steps": 1000, "rate": 0.1}

METHODS = {
    "gradient": Method(
        "Algorithm 1, gradient",
        1,
        {"recipe": "paper", **_GRADIENT, **_PAPER},
        {"memory_steps": 1000, **_HURRIED},
    ),
    "hill-climbing": Method(
        "Algorithm 1, hill climbing",
        1,
        {"recipe": "paper", "memory_search": "hill-climbing", **_ANNEALING, **_PAPER},
        {"memory_steps": 200, "restarts": 2, **_HURRIED},
    ),
    "refined": Method("Refined (not the paper's)", 2, {"recipe": "refined", **REFINED}, _FEWER),
    "joint-ascent": Method(
        "Control: joint ascent, no Λ", 2, {"recipe": "joint-ascent", **REFINED}, _FEWER
    ),
    "random-memory": Method(
        "Control: random soft memory", 1, {"recipe": "random-memory", **_PAPER}, _HURRIED
    ),
    "random-machine": Method(
        "Control: random deterministic memory", 1, {"recipe": "random-machine", **_PAPER}, _HURRIED
    ),
}
DEFAULT_METHODS = tuple(METHODS)

METHODS |= {
    "best-machine": Method(
        "Control: best of several random memories", 1, REFINED, _FEWER, with_model.best_machine
    ),
    "holding-ascent": Method(
        "Control: ascent from a holding start", 1, REFINED, _FEWER, with_model.holding_ascent
    ),
    "window": Method(
        "Control: last observation and action", 1, REFINED, _FEWER, with_model.window, False
    ),
}


def _with_controls(way: str, method: Method) -> dict[str, Method]:
    """A learner without a model, and its controls, which differ from it only in their memories."""
    by_td = method.full.get("policy_search") == "td"
    family = {way: method}
    for name, title in (FIXED_MEMORIES if by_td else FIXED_MEMORIES | ASCENTS).items():
        # Only "best-machine" needs estimated returns, to choose among its memories.
        needs_no_estimate = way == "log-td" and name != "best-machine"
        family[f"{way}-{name}"] = replace(
            method,
            title=f"{method.title}. Control: {title}",
            full={**method.full, "control": name},
            learner=without_model.td_on_fixed_memory if needs_no_estimate else method.learner,
            takes_bits=name not in ("no-memory", "last-observation", "window"),
        )
    return family


def _from_log(title: str, learner: Any = without_model.from_log, **options: Any) -> Method:
    return Method(title, 1, {"episodes": without_model.EPISODES, **options}, {}, learner)


def _by_interaction(title: str, **options: Any) -> Method:
    arguments = {"steps": 3_000_000, **options}
    return Method(title, 1, arguments, {"steps": 100_000}, without_model.by_interaction)


_TD: dict[str, Any] = {"policy_search": "td"}
METHODS |= {
    **_with_controls("log", _from_log("From a log")),
    **_with_controls("log-td", _from_log("From a log, by TD", **_TD)),
    "log-td-gvd": _from_log("From a log, by TD, with the GVD", objective="gvd", **_TD),
    "log-td-restarts": _from_log("From a log, by TD, best of 8", restarts=8, **_TD),
    "log-td-luckiest-machine": _from_log(
        "From a log, by TD. Control: best of 8 random memories, by true return",
        without_model.td_on_fixed_memory,
        control="best-machine",
        **_TD,
    ),
    **_with_controls("interaction", _by_interaction("By interaction")),
    **_with_controls("interaction-td", _by_interaction("By interaction, by TD", **_TD)),
}


def title_of(method: str) -> str:
    """A user's function is known by its name."""
    return METHODS[method].title if method in METHODS else method


@dataclass(frozen=True)
class Task:
    """Everything that decides a run's result. A user's function has its fingerprint as "code"."""

    method: str
    model: str
    bits: int
    seed: int
    arguments: Mapping[str, Any]
    revision: int
    model_digest: str

    @property
    def key(self) -> tuple[str, str, int, int]:
        return self.method, self.model, self.bits, self.seed


def make_task(method: str, model: str, bits: int, seed: int, **changes: Any) -> Task:
    """A built-in method at full size on a built-in model, with `changes` to its arguments."""
    entry, digest = METHODS[method], model_digest(envs.load(model))
    return Task(method, model, bits, seed, {**entry.full, **changes}, entry.revision, digest)


def _call(function: Learner, model: POMDP, task: Task) -> with_model.Made:
    """An agent's notes are counted among its figures, and not shown as warnings run after run."""
    with warnings.catch_warnings(record=True) as caught:
        made = function(model, task.bits, task.seed)
    notes = made.notes if isinstance(made, Agent) else ()
    for warning in caught:
        if str(warning.message) not in notes:
            warnings.showwarning(
                warning.message, warning.category, warning.filename, warning.lineno
            )
    return made, reported_figures(made) if isinstance(made, Agent) else {}


def perform(
    task: Task, own: POMDP | None = None, function: Learner | None = None
) -> dict[str, Any]:
    """One run, as plain numbers and lists.

    `own` is the model and `function` the method, unless the task names a built-in.
    """
    model = own or envs.load(task.model)
    revision = task.revision if function else METHODS[task.method].revision
    if (task.revision, task.model_digest) != (revision, model_digest(model)):
        raise ModelError("a worker has another version of ldlab, so its runs would not compare")
    began = time.process_time()
    if function:
        made, further = _call(function, model, task)
    else:
        made, further = METHODS[task.method].learner(model, task.bits, task.seed, **task.arguments)
    cost = {"cpu_seconds": time.process_time() - began}
    figures, tables = measured(model, made)
    return {"figures": figures | further | cost, "tables": tables}
