"""How a learner without a model finds its agent: where memories start, and what gives a policy.

`recipe_for` reads the learners' arguments. The sweep builds its controls from the same parts.
"""

from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

import numpy as np

from ldlab._support.validation import Axes, ModelError, check_choice
from ldlab.core.agent import MemoryLike
from ldlab.learning.descent import random_logits
from ldlab.learning.experience.ascent import Candidate, logits_of, starting_from
from ldlab.learning.experience.memories import (
    OBJECTIVES,
    Objective,
    check_room_to_learn,
    logged_policy,
    shrinker,
)
from ldlab.learning.experience.td_control import greedy_policy
from ldlab.learning.objectives import check_signature
from ldlab.learning.search import SOFTENING, check_has_size, holding, movable_logits, size_asked_for
from ldlab.sampling.agents import memory_for
from ldlab.sampling.episodes import Episodes

POLICY_SEARCHES = ("gradient", "td")
RESTARTS = 8  # of the ascent, in the learner and in its controls alike
FRESH = 2  # further random starts in each round of interaction
_DEFAULT_BITS = 2

# (a log, the number of memory states, a source of randomness) -> the agents to start from
Starts = Callable[[Episodes, int, np.random.Generator], list[Candidate]]

# (the shape of `mu[o,m,a,n]`, a source of randomness) -> memories
Memories = Callable[[tuple[int, ...], np.random.Generator], list[np.ndarray]]


class Recipe(NamedTuple):
    """One way to learn an agent with `size` memory states.

    by_td: act greedily on TD's values, and do not ascend a critic's return.
    may_forget: give the memory up where the evidence does not favour it.
    fresh_starts: by interaction, the rivals that the agent meets in each round of improvement.
    """

    starts: Starts
    size: int
    by_td: bool = False
    may_forget: bool = True
    fresh_starts: Starts = lambda *_: []


def _shape(log: Episodes, size: int) -> tuple[int, int, int, int]:
    return len(log.axes["observation"]), size, len(log.axes["action"]), size


def greedy(log: Episodes, start: Candidate, rng: np.random.Generator) -> Candidate:
    """The memory of `start`, with the policy that TD control finds for it."""
    return start._replace(policy=logits_of(greedy_policy(log, start.mu, rng)))


def random_starts(
    log: Episodes, size: int, rng: np.random.Generator, count: int
) -> list[Candidate]:
    probe, shape = logged_policy(log), _shape(log, size)
    return [starting_from(probe, rng.normal(size=shape)) for _ in range(count)]


def holding_starts(
    log: Episodes, size: int, rng: np.random.Generator, count: int
) -> list[Candidate]:
    """Random memories that mostly keep their state, and so do not forget at once."""
    probe, shape = logged_policy(log), _shape(log, size)
    return [starting_from(probe, holding(random_logits(rng, *shape))) for _ in range(count)]


def learnt_starts(
    log: Episodes,
    size: int,
    rng: np.random.Generator,
    objective: Objective,
    count: int = 1,
    init: np.ndarray | None = None,
) -> list[Candidate]:
    """Memories that shrink the objective, from random logits or from the memory `init`."""
    probe, shrink, found = logged_policy(log), shrinker(objective, log, rng), []
    for _ in range(count):
        first = random_logits(rng, *_shape(log, size)) if init is None else movable_logits(init)
        logits, history = shrink(first)
        found.append(starting_from(probe, logits)._replace(history=history))
    return found


def _guided(log: Episodes, start: Candidate, rng: np.random.Generator) -> Candidate:
    """With a policy that leans to TD's. From the logging policy, the ascent often settles on one
    action before it notices what the memory holds."""
    return start._replace(policy=greedy(log, start, rng).softened().policy)


def both_ways(log: Episodes, starts: list[Candidate], rng: np.random.Generator) -> list[Candidate]:
    """Each memory twice: with TD's policy, and with the logging policy and room to change."""
    free = [s if s.fixed_memory else s._replace(memory=SOFTENING * s.memory) for s in starts]
    return [_guided(log, start, rng) for start in starts] + free


def _mixed_starts(log: Episodes, size: int, rng: np.random.Generator) -> list[Candidate]:
    """Λ and the GVD fail on different problems, and a memory with a small gap need not pay."""
    learnt = [learnt_starts(log, size, rng, objective)[0] for objective in OBJECTIVES]
    starts = both_ways(log, learnt, rng) + holding_starts(log, size, rng, 1)
    return starts + random_starts(log, size, rng, RESTARTS - len(starts))


def _chosen_starts(
    log: Episodes,
    size: int,
    rng: np.random.Generator,
    objective: Objective,
    init: np.ndarray | None,
) -> list[Candidate]:
    """Every start comes from the user's objective or first memory."""
    if init is None:
        return both_ways(log, learnt_starts(log, size, rng, objective, RESTARTS // 2), rng)
    given = starting_from(logged_policy(log), movable_logits(init))
    return both_ways(log, [given, *learnt_starts(log, size, rng, objective, init=init)], rng)


def with_fixed_memories(memories: Memories, size: int, by_td: bool, may_forget: bool) -> Recipe:
    def starts(log: Episodes, size: int, rng: np.random.Generator) -> list[Candidate]:
        probe = logged_policy(log)
        found = [starting_from(probe, logits_of(mu)) for mu in memories(_shape(log, size), rng)]
        found = [start._replace(fixed_memory=True) for start in found]
        return found if by_td else both_ways(log, found, rng)

    return Recipe(starts, size, by_td, may_forget)


def no_memory(by_td: bool) -> Recipe:
    return with_fixed_memories(lambda shape, _: [np.ones(shape)], 1, by_td, may_forget=False)


def _given_memory(name: str, memory: MemoryLike, axes: Axes, size: int | None) -> np.ndarray:
    mu = memory_for(axes, memory, size if isinstance(memory, Mapping) else None)
    check_has_size(name, mu, size)
    return mu


def recipe_for(
    axes: Axes,
    bits: int,
    size: int | None,
    memory: MemoryLike | None,
    init: MemoryLike | None,
    objective: Objective | None,
    policy_search: str,
) -> Recipe:
    """The recipe that a learner's arguments describe. One that would have no effect is refused."""
    check_choice("policy_search", policy_search, POLICY_SEARCHES)
    by_td, size = policy_search == "td", size_asked_for(bits, size, _DEFAULT_BITS)
    if size is not None:
        check_room_to_learn(size, axes)
    option = "init" if init is not None else "objective" if objective is not None else None
    if memory is not None:
        if option:
            raise ModelError(
                f"{option}= is for learning a memory, but memory= keeps one as it is; give one"
            )
        mu = _given_memory("memory", memory, axes, size)
        check_room_to_learn(mu.shape[1], axes)
        return with_fixed_memories(lambda *_: [mu], mu.shape[1], by_td, may_forget=False)

    first = None if init is None else _given_memory("init", init, axes, size)
    size = (size or 2**_DEFAULT_BITS) if first is None else first.shape[1]
    check_room_to_learn(size, axes)
    if option and size == 1:
        raise ModelError(f"{option}= is for learning a memory, but one memory state holds nothing")
    if size == 1:
        return no_memory(by_td)
    if not (option or by_td):
        return Recipe(_mixed_starts, size, fresh_starts=partial(random_starts, count=FRESH))
    objective = "lambda" if objective is None else objective
    if callable(objective):
        check_signature(objective, "episodes", "memory")
    else:
        check_choice("objective", objective, OBJECTIVES)
    starts = learnt_starts if by_td else _chosen_starts
    return Recipe(partial(starts, objective=objective, init=first), size, by_td, not by_td)
