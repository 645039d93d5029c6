"""How often an agent learnt from a log misleads, and whether its notes say so.

A run misleads if its reported score is off by over a quarter, or its true score is over a tenth
below that of the memoryless agent from the same log.
"""

import itertools
import warnings
from functools import cache
from typing import Any

import numpy as np

from ldlab import envs, sampling
from ldlab._support.text_tables import markdown
from ldlab.core.agent import uniform_policy
from ldlab.core.model import POMDP
from ldlab.core.values import expected_return
from ldlab.experiments.models import MODELS, UNTUNED, scale
from ldlab.experiments.runner import Runner
from ldlab.experiments.without_model import EPISODES, HORIZON, logged_episodes
from ldlab.learning.experience.from_episodes import learn_from_episodes

SEEDS = 10
LOGGERS = ("good", "uniform")
_MOST_OFF, _MOST_BELOW = 0.25, 0.1


@cache
def _problem(name: str) -> tuple[POMDP, float, float]:
    model = envs.load(name)
    return model, *scale(model)


def measure(name: str, logger: str, seed: int) -> dict[str, Any]:
    """One run with two bits. Each return is given as a score."""
    model, low, high = _problem(name)
    if logger == "good":
        log = logged_episodes(model, seed)
    else:
        pi = uniform_policy(model)
        log = sampling.rollouts(model, pi, episodes=EPISODES, seed=seed, horizon=HORIZON)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # the notes are counted
        agent, without = (learn_from_episodes(log, bits, seed) for bits in (2, 0))
    returns = {
        "score": expected_return(model, agent.policy, agent.memory),
        "reported": agent.expected_return,
        "memoryless": expected_return(model, without.policy, without.memory),
    }
    return {key: round((value - low) / (high - low), 4) for key, value in returns.items()} | {
        "error": round(agent.return_error / (high - low), 4),
        "doubted": any("doubtful" in note for note in agent.notes),
        "noted": bool(agent.notes),
    }


def run(runner: Runner) -> dict[str, Any]:
    """`results[model][logger][seed]`."""
    names, seeds = (*MODELS, *UNTUNED), range(SEEDS)
    found = runner.map(measure, itertools.product(names, LOGGERS, seeds), together=2)
    return {
        name: {logger: [found[name, logger, seed] for seed in seeds] for logger in LOGGERS}
        for name in names
    }


def misleads(run: dict[str, Any]) -> bool:
    off, below = abs(run["reported"] - run["score"]), run["memoryless"] - run["score"]
    return bool(off > _MOST_OFF or below > _MOST_BELOW)


def shares(runs: list[dict[str, Any]]) -> dict[str, float]:
    others = [run for run in runs if not misleads(run)]
    flags = {
        "Mislead": [misleads(run) for run in runs],
        "Mislead, with no doubt noted": [misleads(run) and not run["doubted"] for run in runs],
        "Of the others, have a note": [run["noted"] for run in others],
        "Of the others, are doubted": [run["doubted"] for run in others],
        "Truth within two errors": [
            abs(run["reported"] - run["score"]) <= 2 * run["error"] for run in runs
        ],
    }
    return {title: float(np.mean(flag)) for title, flag in flags.items()}


def report(results: dict[str, Any]) -> str:
    def runs(names: tuple[str, ...], loggers: tuple[str, ...]) -> list[dict[str, Any]]:
        return [run for name in names for logger in loggers for run in results[name][logger]]

    groups = {
        f"{title}, {logger} logs": runs(names, (logger,))
        for title, names in (("The paper's seven", MODELS), ("Untuned problems", UNTUNED))
        for logger in LOGGERS
    } | {"All": runs((*MODELS, *UNTUNED), LOGGERS)}
    rows = [
        [title, len(group), *(f"{share:.1%}" for share in shares(group).values())]
        for title, group in groups.items()
    ]
    return markdown([["", "Runs", *shares(groups["All"])], *rows])
