"""ldlab learn: Algorithm 1, or another recipe, from a terminal."""

import argparse
import json
from typing import Any, NamedTuple

from ldlab._support.text_tables import aligned
from ldlab._support.validation import ModelError
from ldlab.cli.logs import describe, flag_of, is_log, load_log
from ldlab.cli.models import add_model_arguments, load_model, printed_warnings
from ldlab.learning.experience import memories, recipes
from ldlab.learning.experience.from_episodes import learn_from_episodes
from ldlab.learning.objectives import OBJECTIVES
from ldlab.learning.recipes import learn
from ldlab.learning.results import Agent, as_record
from ldlab.learning.settings import MEMORY_SEARCHES, POLICY_SEARCHES, RECIPES


class _Choice(NamedTuple):
    meaning: str
    for_model: tuple[str, ...]  # the default first
    for_log: tuple[str, ...] = ()


_CHOICES = {
    "recipe": _Choice(
        "paper is Algorithm 1, refined is ldlab's own, the others are controls", RECIPES
    ),
    "memory_search": _Choice("how Algorithm 1 improves the memory", MEMORY_SEARCHES),
    "policy_search": _Choice(
        "how the policy is improved", POLICY_SEARCHES, recipes.POLICY_SEARCHES
    ),
    "objective": _Choice("what memory learning shrinks", tuple(OBJECTIVES), memories.OBJECTIVES),
}
_BUDGET = {"memory_steps": int, "policy_steps": int, "restarts": int, "rate": float}


class _Given(argparse.Action):
    """Stores a value, and notes that it was typed, which the value alone cannot show."""

    def __call__(self, _: Any, arguments: Any, value: Any, flag: str | None = None) -> None:
        setattr(arguments, self.dest, value)
        arguments.given = {*arguments.given, self.dest}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    parser.add_argument("--bits", type=int, default=1, help="size of the memory (default 1)")
    parser.add_argument("--seed", type=int, default=0, help="default 0")
    parser.set_defaults(given=set())
    for name, (meaning, for_model, for_log) in _CHOICES.items():
        meaning += f" (default {for_model[0]})"
        if for_log:
            meaning += f"; for a log, {' or '.join(for_log)}"
        choices = list(dict.fromkeys(for_model + for_log))
        parser.add_argument(
            flag_of(name), choices=choices, default=choices[0], action=_Given, help=meaning
        )
    for name, kind in _BUDGET.items():
        parser.add_argument(flag_of(name), type=kind, help="default: the recipe's")
    parser.add_argument("--json", action="store_true", help="print the agent, for ldlab.load_agent")


def _from_model(arguments: argparse.Namespace) -> tuple[Agent, dict[str, Any], str]:
    """The agent, how it was learnt, and a title."""
    model = load_model(arguments.model, arguments.gamma, arguments.first_observation)
    settings = {name: getattr(arguments, name) for name in ("bits", "seed", *_CHOICES, *_BUDGET)}
    if arguments.policy_search == "td":
        raise ModelError("--policy-search td is for a log; with a model, TD's policy is iteration")
    if arguments.objective == "lambda":
        settings["objective"] = "equation7"
    source = {"gamma": model.gamma, "first_observation": arguments.first_observation}
    title = str(model)
    if arguments.recipe != "paper":
        title += f"\nrecipe {arguments.recipe}: not the paper's method"
    return learn(model, **settings, progress=True), source | settings, title


def _from_log(arguments: argparse.Namespace) -> tuple[Agent, dict[str, Any], str]:
    for_a_model = {name: getattr(arguments, name) is not None for name in _BUDGET}
    for name in "recipe", "memory_search":
        for_a_model[name] = getattr(arguments, name) != _CHOICES[name].for_model[0]
    objective = arguments.objective if "objective" in arguments.given else None
    options = {
        "objective": "lambda" if objective == "equation7" else objective,
        "policy_search": arguments.policy_search,
    }
    for name, value in options.items():
        for_log = _CHOICES[name].for_log
        if value is not None and value not in for_log:
            raise ModelError(
                f"{flag_of(name)} {value} is for a model; a log takes {' or '.join(for_log)}"
            )
    log = load_log(arguments, for_a_model)
    with printed_warnings():
        agent = learn_from_episodes(log, arguments.bits, arguments.seed, **options)
    settings = {name: getattr(arguments, name) for name in ("horizon", "bits", "seed")}
    title = f"{describe(log)}\nestimated from the log, ± one standard error:"
    return agent, {"gamma": log.gamma} | settings | options, title


def run(arguments: argparse.Namespace) -> None:
    agent, settings, title = (_from_log if is_log(arguments) else _from_model)(arguments)
    if arguments.json:
        record = as_record(agent)
        del record["history"]  # thousands of numbers
        print(json.dumps({"model": arguments.model} | settings | record))
        return
    figures = [
        ["Λ", agent.discrepancy_before, agent.discrepancy_after],
        ["return", agent.memoryless_return, agent.expected_return],
    ]
    rows = [[name, f"{before:.6g}", f"{after:.6g}"] for name, before, after in figures]
    print(title)
    table = aligned([["", "before", "after"], *rows])
    print(table if agent.return_error is None else f"{table} ± {agent.return_error:.2g}")
