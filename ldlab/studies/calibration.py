"""How often the sampled tests reject at the 5% level: on MDPs, and where state is hidden."""

from dataclasses import replace
from functools import cache
from itertools import product
from typing import Any

import numpy as np

from ldlab import envs, sampling
from ldlab.core.agent import uniform_policy
from ldlab.core.model import POMDP
from ldlab.envs.examples import block_mdp, blurred
from ldlab.experiments.runner import Runner
from ldlab.modelling.builder import build_model
from ldlab.sampling.episodes import select

LEVEL, TRIALS, SIZES = 0.05, 500, (10, 30, 100, 300)
LARGE, RARE_REWARDS = 1500, ("FrozenLake, ε = 0.5", "FrozenLake, acting at random", "Jackpot")


def frozen_lake() -> POMDP:
    """The rules of Gymnasium's FrozenLake-v1: the ice sends two moves in three to one side."""
    lake = "SFFFFHFHFFFHHFFG"
    steps = {"left": (0, -1), "down": (1, 0), "right": (0, 1), "up": (-1, 0)}
    actions, cells = list(steps), [str(cell) for cell in range(16)]

    def landing(cell: int, direction: int) -> str:
        row, column = np.clip(np.add(divmod(cell, 4), steps[actions[direction % 4]]), 0, 3)
        return cells[4 * row + column]

    return build_model(
        states={cell: cell for cell in cells},
        actions=actions,
        moves={
            (cells[cell], actions[a]): [landing(cell, a + slip) for slip in (-1, 0, 1)]
            for cell, a in np.ndindex(16, 4)
        },
        rewards={("*", "*", "15"): 1},
        start="0",
        terminal=[cell for cell, kind in zip(cells, lake, strict=True) if kind in "HG"],
        gamma=0.95,
        name="FrozenLake",
    )


def _ring(exits: dict[str, float], rewards: dict[Any, float], stuck: float = 0) -> POMDP:
    """A walk round a ring. A step may instead get stuck, lead out, or lead to a prize."""
    ring, moving = ["north", "east", "south", "west"], 1 - stuck - sum(exits.values())
    moves: dict[Any, Any] = {}
    for i, place in enumerate(ring):
        for action, turn in ("on", 1), ("back", -1):
            moves[place, action] = {ring[(i + turn) % 4]: moving, place: stuck, **exits}
    return build_model(
        states={state: state for state in [*ring, "prize", "out"]},
        actions=["on", "back"],
        moves=moves | {"prize": "out"},
        rewards=rewards,
        start="north",
        terminal="out",
        gamma=0.95,
    )


def _half_greedy(model: POMDP) -> np.ndarray:
    """An MDP's optimal policy, with ε = 0.5."""
    q = np.zeros_like(model.R)
    for _ in range(500):
        q = model.R + model.gamma * model.T @ q.max(axis=1)
    A = len(model.actions)
    return 0.5 * np.eye(A)[q.round(9).argmax(axis=1)] + 0.5 / A


@cache
def cases() -> dict[str, tuple[POMDP, Any, int]]:
    """Each case's model, policy (None is uniform) and horizon."""
    walk, lake = {"*": "right", "junction": {"up": 2 / 3, "down": 1 / 3}}, frozen_lake()
    coin = POMDP(T=[[[0.5, 0.5]], [[0.0, 1]]], R=[[1], [0]], Phi=np.eye(2), p0=[1, 0], gamma=0.9)
    # Getting stuck lets different histories meet within two steps, so that TD and MC can differ.
    ring = _ring({"out": 0.3}, {("north", "on"): 2, ("east", "back"): -1, "south": 1}, stuck=0.3)
    jackpot = _ring({"out": 0.19, "prize": 0.01}, {"prize": 100})
    return {
        "Block MDP": (block_mdp(), None, 40),
        "Block MDP, cut after 5 steps": (block_mdp(), None, 5),
        "Cheese Maze, state seen": (blurred(envs.cheese(), 0), None, 60),
        "T-Maze, state seen": (blurred(envs.tmaze(), 0), None, 100),
        "FrozenLake, ε = 0.5": (lake, _half_greedy(lake), 100),
        "FrozenLake, acting at random": (lake, None, 100),
        "Jackpot": (jackpot, None, 100),
        "Coin, cut after 3 steps": (coin, None, 3),
        "FrozenLake, cut after 5 steps": (lake, None, 5),
        "Ring, cut after 3 steps": (ring, None, 3),
        "Ring, cut after 3, no final": (ring, None, 3),
        "Ring, cut at random": (ring, None, 8),
        "Ring, cut at random, no final": (ring, None, 8),
        "T-Maze, walking right": (envs.tmaze(), walk, 100),
        "T-Maze, acting at random": (envs.tmaze(), None, 100),
    }


def dataset(case: str, episodes: int, seed: int) -> sampling.Episodes:
    model, pi, horizon = cases()[case]
    pi = uniform_policy(model) if pi is None else pi
    data = sampling.rollouts(model, pi, episodes=episodes, seed=seed, horizon=horizon)
    if "cut at random" in case:
        limits = np.random.default_rng([seed, 1]).integers(1, horizon, episodes, endpoint=True)
        data = select(data, np.arange(episodes), limits)
    assert data.final is not None
    if "no final" in case:  # the observation after a cut was not recorded
        data = replace(data, final=np.where(data.ended, data.final, -1))
    elif case.startswith("FrozenLake"):
        # A model pays the mean reward of a step. The real lake pays 1 on reaching the goal.
        data.rewards[:] = 0
        data.rewards[data.lengths.cumsum() - 1] = data.final == 15
    return data


def rejections(case: str, episodes: int, seeds: range = range(TRIALS)) -> dict[str, float]:
    """The share of seeds whose episodes make each test reject."""
    p_values = []
    for seed in seeds:
        data = dataset(case, episodes, seed)
        tests = sampling.discrepancy(data, seed=seed), sampling.gvd(data, seed=seed)
        p_values.append([test.p_value for test in tests])
    return dict(zip(("Λ", "GVD"), (np.array(p_values) <= LEVEL).mean(axis=0).tolist(), strict=True))


def run(runner: Runner) -> dict[str, Any]:
    found = runner.map(rejections, [*product(cases(), SIZES), *product(RARE_REWARDS, [LARGE])])
    rejected = {
        case: {test: [found[case, size][test] for size in SIZES] for test in ("Λ", "GVD")}
        for case in cases()
    }
    large = {case: found[case, LARGE] for case in RARE_REWARDS}
    return {
        "level": LEVEL,
        "trials": TRIALS,
        "episodes": SIZES,
        "rejected": rejected,
        "large": {"episodes": LARGE, "rejected": large},
    }
