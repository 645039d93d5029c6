"""One bit of memory, learnt by the GVD and by Λ, where Λ has nothing to go on."""

from collections.abc import Callable
from functools import cache, partial
from itertools import product
from typing import Any

import numpy as np

from ldlab import envs
from ldlab.analysis.belief import optimal_return
from ldlab.core.model import POMDP
from ldlab.core.values import expected_return
from ldlab.experiments.runner import Runner
from ldlab.learning.general import learn_gvd_memory
from ldlab.learning.policy import improve_policy
from ldlab.learning.recipes import learn

SEEDS = 30


def tasks() -> dict[str, tuple[POMDP, POMDP]]:
    """The model in which the memory is learnt, and the one in which the policy then is."""
    maze, parity = envs.tmaze(), envs.parity()
    return {
        "Parity Check": (parity, parity),
        "T-Maze, rewards hidden": (maze.replace(R=np.zeros_like(maze.R)), maze),
    }


@cache
def _by_lambda(task: str, seed: int) -> np.ndarray:
    return np.asarray(learn(tasks()[task][0], bits=1, seed=seed).memory)


def _by_gvd(task: str, seed: int, restarts: int) -> Any:
    return learn_gvd_memory(tasks()[task][0], bits=1, restarts=restarts, seed=seed).memory


METHODS: dict[str, Callable[[str, int], Any]] = {
    "Λ": _by_lambda,
    "Λ, rounded": lambda task, seed: np.eye(2)[_by_lambda(task, seed).argmax(axis=-1)],
    "GVD, 1 restart": partial(_by_gvd, restarts=1),
    "GVD, 8 restarts": partial(_by_gvd, restarts=8),
}


def share(task: str, method: str, seed: int) -> float:
    """The return of a policy learnt on this method's memory, as a share of the optimum."""
    played, memory = tasks()[task][1], METHODS[method](task, seed)
    pi = improve_policy(played, memory, seed=seed)
    return round(expected_return(played, pi, memory) / optimal_return(played).upper, 4)


def run(runner: Runner) -> dict[str, Any]:
    """`results[task][method][seed]` is a share."""
    seeds = range(SEEDS)
    shares = runner.map(share, product(tasks(), METHODS, seeds))
    return {
        task: {method: [shares[task, method, seed] for seed in seeds] for method in METHODS}
        for task in tasks()
    }
