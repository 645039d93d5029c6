"""A memory and a policy from one log."""

import numpy as np

from ldlab._support.validation import ModelError, as_count
from ldlab.core.agent import MemoryLike
from ldlab.learning.experience.ascent import Candidate, improve
from ldlab.learning.experience.critic import Critic
from ldlab.learning.experience.judging import Judge, Return
from ldlab.learning.experience.memories import Objective
from ldlab.learning.experience.recipes import Recipe, greedy, no_memory, recipe_for
from ldlab.learning.experience.reporting import as_agent, chosen, least_gap, warn_of
from ldlab.learning.results import Agent
from ldlab.sampling.episodes import Episodes, check_episodes, complete_steps, select, settled

_HELD_OUT = 5  # one episode in this many
_FEW_EPISODES = 100  # with fewer, the standard errors are themselves unreliable


def _check_log(episodes: Episodes) -> None:
    check_episodes(episodes)
    if "memory" in episodes.axes:
        raise ModelError(
            "these episodes come from an agent with a memory of its own; "
            "log under a policy that uses the observation alone"
        )


def split(episodes: Episodes, rng: np.random.Generator) -> tuple[Episodes, Episodes]:
    """The episodes to learn from, and those held out. Each has a complete step."""
    log = settled(episodes)
    owners = np.arange(len(log)).repeat(log.lengths)
    usable = rng.permutation(np.unique(owners[complete_steps(log)]))
    if len(usable) < _HELD_OUT:
        raise ModelError(
            f"too few episodes: {len(usable)} have a complete step, and learning needs at least "
            f"{_HELD_OUT}, so that one can be held out"
        )
    held_out = len(usable) // _HELD_OUT
    return select(episodes, usable[held_out:]), select(episodes, usable[:held_out])


def learn_offline(episodes: Episodes, recipe: Recipe, seed: int) -> Agent:
    rng = np.random.default_rng([seed, 5])
    training, held_out = split(episodes, rng)
    critic, judge = Critic(training), Judge(episodes, held_out)

    def with_policy(start: Candidate) -> Candidate:
        if not recipe.by_td:
            return improve(critic, start)
        agent = greedy(training, start, rng)
        return agent._replace(estimate=critic.expected_return(agent.pi, agent.mu))

    def best_by(recipe: Recipe) -> tuple[Candidate, Return]:
        starts = recipe.starts(training, recipe.size, rng)
        agents, returns = zip(*judge.best([with_policy(start) for start in starts]), strict=True)
        winner = least_gap(agents, training)
        return agents[winner], returns[winner]

    best, found = best_by(recipe)
    without, baseline = (best, found) if recipe.size == 1 else best_by(no_memory(recipe.by_td))
    margin = judge.margin(found, baseline) if recipe.may_forget else judge.negligible
    best, found, notes = chosen(recipe, best, found, without, baseline, margin)
    if len(episodes) < _FEW_EPISODES:
        notes.append(f"{len(episodes)} episodes are too few, so the result is doubtful; log more")
    else:
        notes += judge.doubts(found)
    return as_agent(best, training, held_out, found, baseline, notes, reached_in=episodes)


def learn_from_episodes(
    episodes: Episodes,
    bits: int = 2,
    seed: int = 0,
    *,
    size: int | None = None,
    memory: MemoryLike | None = None,
    init: MemoryLike | None = None,
    objective: Objective | None = None,
    policy_search: str = "gradient",
) -> Agent:
    """Learn a memory and a policy from observations, actions and rewards. See docs/experience.md.

    The result's return is an estimate, with the standard error `.return_error`. If it is doubtful,
    or the log does not favour a memory, a warning says so, and so does `.notes`.

    Args:
        episodes: from one policy that uses the observation alone, and that explores.
        bits: the memory has 2**bits states.
        seed: for the split and the starting memories.
        size: any number of memory states, in place of `bits`.
        memory: keep this memory, and learn only the policy.
        init: start from this memory.
        objective: what the memory shrinks: "lambda", "gvd", or a function of (episodes, memory)
            that JAX can differentiate in the memory.
        policy_search: "gradient" ascends a critic's return, in the policy and the memory together.
            "td" is the paper's order: shrink the objective, fix the memory, act greedily on TD.
    """
    _check_log(episodes)
    recipe = recipe_for(episodes.axes, bits, size, memory, init, objective, policy_search)
    return warn_of(learn_offline(episodes, recipe, as_count("seed", seed)))
