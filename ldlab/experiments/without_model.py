"""The sweep's learners that have no model. It makes their episodes, and they see only those."""

from functools import partial
from typing import Any

import numpy as np

from ldlab import envs, sampling
from ldlab._support.validation import Axes, as_count
from ldlab.core.agent import random_policy
from ldlab.core.model import POMDP, check_model
from ldlab.core.values import expected_return
from ldlab.experiments.figures import reported_figures
from ldlab.experiments.models import model_digest
from ldlab.experiments.with_model import Made, random_machines, window_memory
from ldlab.learning.experience.from_episodes import learn_offline, split
from ldlab.learning.experience.from_interaction import learn_online, recorder_for
from ldlab.learning.experience.recipes import (
    FRESH,
    RESTARTS,
    Recipe,
    greedy,
    holding_starts,
    learnt_starts,
    random_starts,
    recipe_for,
    with_fixed_memories,
)
from ldlab.learning.policy import improve_policy

EPISODES, HORIZON = 1000, 100
_EXPLORING = 0.3  # the random policy's share of the logging policy
_COPIES, _STEPS_PER_COPY = 500, 2000  # more copies are faster, until each has too few episodes

# The controls, with their titles. An ascent also changes its memory, which TD control cannot.
FIXED_MEMORIES = {
    "no-memory": "no memory",
    "random-machine": "a random memory",
    "best-machine": f"best of {RESTARTS} random memories",
    "last-observation": "the last observation",
    "window": "the last observation and action",
}
ASCENTS = {
    "joint-ascent": "ascent from random starts",
    "holding-ascent": "ascent from holding starts",
}

_memoryless_optima: dict[str, np.ndarray] = {}  # by the model's digest


def logging_policy(model: POMDP, seed: int) -> np.ndarray:
    """Mostly the best memoryless policy, as a log of a working system would be."""
    digest = model_digest(model)
    if digest not in _memoryless_optima:
        policies = (improve_policy(model, seed=start) for start in range(3))
        _memoryless_optima[digest] = np.asarray(max(policies, key=partial(expected_return, model)))
    exploring = _EXPLORING * random_policy(model, seed).values
    return (1 - _EXPLORING) * _memoryless_optima[digest] + exploring


def logged_episodes(model: POMDP, seed: int, episodes: int = EPISODES) -> sampling.Episodes:
    """The log that every "log" method of a sweep learns from, for this model and seed.

    The logging policy is 0.7 of the best memoryless policy and 0.3 of a random one. An episode is
    cut after 100 steps.
    """
    check_model(model)
    pi = logging_policy(model, as_count("seed", seed))
    return sampling.rollouts(model, pi, episodes=episodes, seed=seed, horizon=HORIZON)


def from_log(model: POMDP, bits: int, seed: int, episodes: int, **options: Any) -> Made:
    """`options` are those of `learn_from_episodes`, or name a `control` and its `policy_search`."""
    log = logged_episodes(model, seed, episodes)
    agent = learn_offline(log, _recipe(log.axes, bits, **options), seed)
    return agent, reported_figures(agent)


def by_interaction(model: POMDP, bits: int, seed: int, steps: int, **options: Any) -> Made:
    env = envs.to_gymnasium(model, copies=min(_COPIES, steps // _STEPS_PER_COPY))
    recorder = recorder_for(env, model.gamma, steps, seed)
    agent = learn_online(recorder, _recipe(recorder.env.axes, bits, **options), seed, steps)
    return agent, reported_figures(agent)


def td_on_fixed_memory(model: POMDP, bits: int, seed: int, episodes: int, **options: Any) -> Made:
    """The agent of `from_log` for a control by TD, in a tenth of the time: it estimates no return.

    If the control has several memories, the model picks the one that earns most. No learner could
    choose so well, so that bounds what luck can do.
    """
    rng = np.random.default_rng([seed, 5])
    training, _ = split(logged_episodes(model, seed, episodes), rng)
    recipe = _recipe(training.axes, bits, **options)
    best, *others = (greedy(training, x, rng) for x in recipe.starts(training, recipe.size, rng))
    if others:
        best = max(best, *others, key=lambda agent: expected_return(model, agent.pi, agent.mu))
    return (best.pi, best.mu), {}


def _control(name: str, axes: Axes, size: int, by_td: bool) -> Recipe:
    """It uses no discrepancy, and has the learner's data, restarts and way of finding a policy."""
    if name in ASCENTS:
        starts = holding_starts if name == "holding-ascent" else random_starts
        fresh_starts = partial(starts, count=FRESH)
        return Recipe(partial(starts, count=RESTARTS), size, fresh_starts=fresh_starts)
    O, A = len(axes["observation"]), len(axes["action"])
    size = {"no-memory": 1, "last-observation": O + 1, "window": O * A + 1}.get(name, size)

    def memories(shape: tuple[int, ...], rng: np.random.Generator) -> list[np.ndarray]:
        if name in ("last-observation", "window"):
            return [window_memory(O, size, A)]
        return random_machines(shape, rng, RESTARTS if name == "best-machine" else 1)

    return with_fixed_memories(memories, size, by_td, may_forget=not by_td)


def _recipe(
    axes: Axes,
    bits: int,
    policy_search: str = "gradient",
    control: str | None = None,
    objective: str | None = None,
    restarts: int | None = None,
) -> Recipe:
    if control is not None:
        return _control(control, axes, 2**bits, by_td=policy_search == "td")
    recipe = recipe_for(axes, bits, None, None, None, objective, policy_search)
    if restarts is None:
        return recipe
    return recipe._replace(starts=partial(learnt_starts, objective="lambda", count=restarts))
