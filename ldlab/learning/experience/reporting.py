"""What was learnt from samples, labelled and measured on episodes that it has not seen."""

import math
import warnings
from collections.abc import Sequence

import numpy as np

from ldlab._support.table import Table
from ldlab.learning.experience.ascent import Candidate, logits_of
from ldlab.learning.experience.judging import Return
from ldlab.learning.experience.memories import logged_policy
from ldlab.learning.experience.recipes import Recipe
from ldlab.learning.reached import visits_by_log
from ldlab.learning.results import Agent
from ldlab.sampling.agents import with_memory
from ldlab.sampling.episodes import Episodes, select
from ldlab.sampling.questions import action_values
from ldlab.sampling.replay import with_drawn_memory
from ldlab.sampling.significance import compare

_TIE_BREAKING_STEPS = 8000  # enough to rank agents that earn the same; more would cost time
_ROUNDING = 1e-30  # a smaller chance stands for 0


def weighted_gap(log: Episodes, mu: np.ndarray | None = None) -> float:
    """Λ less its noise, with each memory state weighted by its share of its observation's steps.

    A memory splits the steps into smaller groups. Without both corrections, that alone would make
    the gap grow.
    """
    if mu is not None:
        log = with_drawn_memory(log, mu, np.random.default_rng(0))
    question = action_values(log, log.axes)
    steps = question.steps(log)
    found = compare(steps, (0, 1))
    visits = question.visits(log).reshape(len(log.axes["observation"]), -1)
    shares = visits / np.maximum(visits.sum(axis=1, keepdims=True), 1)
    beyond_noise = found.gap[:, 0] ** 2 - found.variance
    squared = shares.ravel()[steps.tried] @ beyond_noise
    return found.unit * math.sqrt(max(squared, 0))


def least_gap(agents: Sequence[Candidate], log: Episodes) -> int:
    """Which agent's memory leaves the smallest Λ. It breaks a tie in the return."""
    if all(np.array_equal(agent.memory, agents[0].memory) for agent in agents):
        return 0
    first = select(log, np.flatnonzero(log.starts < _TIE_BREAKING_STEPS))
    return int(np.argmin([weighted_gap(first, agent.mu) for agent in agents]))


def _unused_memory(without: Candidate, size: int) -> Candidate:
    """The memoryless agent in tables of `size` memory states. It never leaves the first."""
    O, _, A = without.policy.shape
    staying = np.broadcast_to(np.eye(size)[0], (O, size, A, size))
    return Candidate(without.policy.repeat(size, axis=1), logits_of(staying))


def chosen(
    recipe: Recipe,
    best: Candidate,
    found: Return,
    without: Candidate,
    baseline: Return,
    margin: float,
) -> tuple[Candidate, Return, list[str]]:
    """The `best` agent, unless the evidence favours the one `without` memory; and notes on that."""
    if recipe.size == 1 or found.safe > baseline.safe + margin:
        return best, found, []
    figures = f"{found} with it, {baseline} without"
    if recipe.may_forget:
        note = (
            "the evidence does not favour a memory, so this agent uses none: the best one found "
            f"gains nothing beyond the errors ({figures})"
        )
        return _unused_memory(without, recipe.size), baseline, [note]
    if found.safe < baseline.safe - margin:
        return best, found, [f"it is doubtful that this memory helps: {figures}"]
    return best, found, []


def as_agent(
    best: Candidate,
    training: Episodes,
    held_out: Episodes,
    found: Return,
    baseline: Return,
    notes: list[str],
    reached_in: Episodes | None = None,
) -> Agent:
    """Rows that the agent never reaches, as far as the log `reached_in` can tell, show blank."""
    pi, mu = (np.where(table < _ROUNDING, 0, table) for table in (best.pi, best.mu))
    axes = with_memory(training.axes, pi.shape[1])
    unreached = np.zeros(pi.shape[:2], bool)
    if reached_in is not None:
        unreached = visits_by_log(reached_in, mu, pi) == 0
    return Agent(
        memory=Table(
            mu, axes | {"next memory": axes["memory"]}, "memory", unreached[..., None, None]
        ),
        policy=Table(pi, axes, "policy", unreached[..., None]),
        probe_policy=Table(logged_policy(training), training.axes, "policy"),
        history=best.history,
        expected_return=found.value,
        return_error=found.error,
        memoryless_return=baseline.value,
        discrepancy_before=weighted_gap(held_out),
        discrepancy_after=weighted_gap(held_out, mu),
        notes=tuple(notes),
    )


def warn_of(agent: Agent) -> Agent:
    """Give each note as a warning, at the line that called the learner."""
    for note in agent.notes:
        warnings.warn(note, stacklevel=3)
    return agent
