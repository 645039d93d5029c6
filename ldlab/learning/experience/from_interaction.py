"""A memory and a policy through `reset` and `step` alone."""

from typing import Any

import numpy as np
from tqdm import tqdm

from ldlab._support.validation import as_count, as_number, in_unit_interval
from ldlab.core.agent import MemoryLike
from ldlab.learning.experience.ascent import Candidate, best_of, improve, memoryless
from ldlab.learning.experience.critic import Critic
from ldlab.learning.experience.memories import Objective
from ldlab.learning.experience.playing import SHARES, Player, recorder_for
from ldlab.learning.experience.recipes import Recipe, greedy, recipe_for
from ldlab.learning.experience.reporting import as_agent, chosen, least_gap, warn_of
from ldlab.learning.results import Agent
from ldlab.sampling.episodes import Episodes, select, without_memory
from ldlab.sampling.interaction import Recorder

_ROUNDS = 3  # of watching and improving, which is as many as the budget holds
# Shares of the budget: two for each log, one for each version, two for each final measurement.
_SPENT_BY_TD = 2 * 2 + 2 * 2
_SPENT_BY_ASCENT = _SPENT_BY_TD + 2 * _ROUNDS + (_ROUNDS + 1)
# The share of random actions. More show more of the world, and less of what the agent would do.
_PROBING, _EXPLORING = 0.3, 0.1


def _by_ascent(
    player: Player, recipe: Recipe, training: Episodes, rng: np.random.Generator
) -> Candidate:
    tied = best_of(Critic(training), recipe.starts(training, recipe.size, rng))
    agents = [tied[least_gap(tied, training)]]
    # A critic knows best the agent that it has watched, so watch and improve in turn.
    for _ in range(_ROUNDS):
        log = player.log(agents[-1], _EXPLORING, 2)
        fresh = [] if agents[-1].fixed_memory else recipe.fresh_starts(training, recipe.size, rng)
        agents.append(best_of(Critic(log), [agents[-1].softened(), *fresh])[0])
    # A critic can be wrong, so the version with the best measured return is kept.
    best = max(agents, key=lambda agent: player.measure(agent, 1).mean.value)
    return best._replace(history=agents[0].history)


def learn_online(
    recorder: Recorder, recipe: Recipe, seed: int, steps: int, bar: tqdm | None = None
) -> Agent:
    rng = np.random.default_rng([seed, 6])
    player = Player(recorder, steps, rng, bar)
    O, A = map(len, recorder.env.axes.values())

    # A policy without memory, which then makes the log that the memory is learnt from.
    uniform = memoryless(np.full((O, A), 1 / A))
    log = without_memory(player.log(uniform, 0, 2))
    without = greedy(log, uniform, rng) if recipe.by_td else improve(Critic(log), uniform)
    probed = without_memory(player.log(without, _PROBING, 2))
    order = rng.permutation(len(probed))
    fifth = max(len(order) // 5, 1)
    held_out, training = select(probed, order[:fifth]), select(probed, order[fifth:])

    if recipe.by_td:
        agents = [greedy(training, s, rng) for s in recipe.starts(training, recipe.size, rng)]
        best = agents[0]
        if len(agents) > 1:
            best = max(agents, key=lambda agent: player.measure(agent, 1).mean.value)
    else:
        best = _by_ascent(player, recipe, training, rng)

    measured, baseline = player.measure(best, 2), player.measure(without, 2)
    negligible = 1e-9 * abs(baseline.mean.value)
    best, found, notes = chosen(recipe, best, measured.mean, without, baseline.mean, negligible)
    notes += player.cut_short(measured, baseline)
    return as_agent(best, training, held_out, found, baseline.mean, notes)


def learn_from_interaction(
    env: Any,
    bits: int = 2,
    seed: int = 0,
    gamma: float = 0.95,
    steps: int = 3_000_000,
    *,
    size: int | None = None,
    progress: bool = True,
    memory: MemoryLike | None = None,
    init: MemoryLike | None = None,
    objective: Objective | None = None,
    policy_search: str = "gradient",
) -> Agent:
    """Learn a memory and a policy in a Gymnasium environment. See docs/experience.md.

    Args:
        env: an environment with discrete spaces, its id, or a vector environment, which is faster.
            An endless one is reset from time to time.
        bits, size, memory, init, objective, policy_search: as for `learn_from_episodes`.
        seed: for the environment and the learner.
        gamma: the discount.
        steps: the most steps to take. Each copy in a vector environment counts.
        progress: show a progress bar.
    """
    gamma = in_unit_interval("gamma", as_number("gamma", gamma))
    steps = as_count("steps", steps)
    recorder = recorder_for(env, gamma, steps, seed)
    recipe = recipe_for(recorder.env.axes, bits, size, memory, init, objective, policy_search)
    total = steps // SHARES * (_SPENT_BY_TD if recipe.by_td else _SPENT_BY_ASCENT)
    with tqdm(
        total=total, desc="learning", unit="step", unit_scale=True, disable=not progress
    ) as bar:
        agent = learn_online(recorder, recipe, seed, steps, bar)
    return warn_of(agent)
