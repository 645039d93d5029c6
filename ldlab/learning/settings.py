"""The recipes that `learn` knows, and the settings that each has unless told otherwise."""

from dataclasses import dataclass, replace
from typing import Any

from ldlab._support.validation import ModelError, as_count, as_positive, check_choice
from ldlab.learning import annealing
from ldlab.learning.objectives import OBJECTIVES, OwnObjective

RECIPES = ("paper", "refined", "random-memory", "random-machine", "joint-ascent")
MEMORY_SEARCHES = ("gradient", "hill-climbing")
POLICY_SEARCHES = ("gradient", "iteration")


@dataclass(frozen=True)
class Settings:
    """These defaults are the paper's (E.3.3, E.5.1), with its authors' learning rate."""

    memory_search: str = "gradient"
    policy_search: str = "gradient"
    objective: str | OwnObjective = "equation7"
    memory_steps: int = 20_000
    policy_steps: int = 10_000
    candidates: int = 400
    restarts: int = 1
    rate: float = 0.01


PAPER = Settings()
HILL_CLIMBING = Settings(memory_steps=annealing.STEPS, restarts=annealing.RESTARTS)
_GVD = Settings(memory_steps=500, candidates=100, restarts=8)
REFINED = Settings(memory_steps=200, policy_steps=300, candidates=20, restarts=8, rate=0.2)


def _defaults(
    recipe: str, memory_search: str, objective: str | OwnObjective
) -> tuple[str, Settings, tuple[str, ...]]:
    """A name for messages, the default settings, and those of them that cannot be changed."""
    name, searches = f"recipe {recipe!r}", ("memory_search", "policy_search")
    if recipe == "refined":
        return name, REFINED, searches
    if recipe == "joint-ascent":
        return name, REFINED, (*searches, "objective")
    if recipe in ("random-memory", "random-machine"):
        unused = "memory_search", "objective", "memory_steps", "restarts"
        return name, Settings(memory_steps=0), unused
    if memory_search == "hill-climbing":
        return "hill climbing", HILL_CLIMBING, () if callable(objective) else ("objective",)
    if objective == "gvd":
        return "objective 'gvd'", _GVD, ()
    return "the paper's gradient search", PAPER, ("restarts",)


def settings_for(recipe: str, **given: Any) -> Settings:
    """The recipe's settings, changed by those of `given` that are not None."""
    check_choice("recipe", recipe, RECIPES)
    check_choice("memory_search", given["memory_search"], MEMORY_SEARCHES)
    check_choice("policy_search", given["policy_search"], POLICY_SEARCHES)
    if not callable(given["objective"]):
        check_choice("objective", given["objective"], OBJECTIVES)
    name, defaults, fixed = _defaults(recipe, given["memory_search"], given["objective"])
    settings = replace(defaults, **{key: v for key, v in given.items() if v is not None})
    for key in fixed:
        if getattr(settings, key) != getattr(defaults, key):
            raise ModelError(f"{key}={getattr(settings, key)!r} does not go with {name}")
    as_count("memory_steps", settings.memory_steps, int(settings.memory_search == "hill-climbing"))
    as_count("policy_steps", settings.policy_steps)
    as_count("candidates", settings.candidates, int(defaults in (REFINED, _GVD)))
    as_count("restarts", settings.restarts, 1)
    as_positive("rate", settings.rate)
    return settings
