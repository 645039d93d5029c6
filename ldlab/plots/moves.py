"""The likely moves of an agent with a memory, found from a model or from a log."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ldlab._support.validation import check_type
from ldlab.core.agent import MemoryLike, PolicyLike, as_memory, as_policy, uniform_policy
from ldlab.core.model import POMDP
from ldlab.core.values import occupancy

if TYPE_CHECKING:
    from ldlab.sampling.episodes import Episodes

_LIKELY = 0.25  # a move less likely than this is left out, unless none is likelier
_RARE = 1e-3  # a pair (o, m) is left out if it has less than this share of o's visits
_MOSTLY = 0.85  # the actions that are named make up at least this share of a move


class Move(NamedTuple):
    """Seeing `observation` in memory state `start` leads to `end`, or (None) ends the episode."""

    observation: int
    start: int
    end: int | None
    chance: float
    actions: str


class Machine(NamedTuple):
    """`live` lists the observations on which the agent acts. `size` counts memory states."""

    observations: Sequence[str]
    live: list[int]
    size: int
    moves: list[Move]


class _Usage(NamedTuple):
    """An agent, and what a model or a log says of where it goes."""

    observations: Sequence[str]
    actions: Sequence[str]
    mu: np.ndarray
    pi: np.ndarray
    visits: np.ndarray  # [o,m]
    live: np.ndarray  # [o]
    goes_on: np.ndarray  # [o,a]: the episode may go on after this


def may_go_on(model: POMDP) -> np.ndarray:
    """Whether the episode may go on after each `[o,a]`."""
    return model.Phi.T @ (model.T @ ~model.terminal) > 0


def _in_model(model: POMDP, memory: MemoryLike, pi: PolicyLike | None) -> _Usage:
    mu = as_memory(model, memory).values
    policy = as_policy(model, uniform_policy(model) if pi is None else pi, mu.shape[1]).values
    visits = model.Phi.T @ occupancy(model, policy, mu).values
    live, goes_on = ~model.terminal_observations, may_go_on(model)
    return _Usage(model.observations, model.actions, mu, policy, visits, live, goes_on)


def _in_log(episodes: "Episodes", memory: MemoryLike, pi: PolicyLike | None) -> _Usage:
    # These load SciPy, and a widget that draws a model must start fast.
    from ldlab.learning.reached import visits_by_log
    from ldlab.sampling.agents import memory_for, policy_for
    from ldlab.sampling.episodes import Episodes, last_steps, without_memory

    check_type("model", episodes, Episodes, "a POMDP, or a log of episodes")
    log = without_memory(episodes)
    observations, actions = (list(map(str, log.axes[axis])) for axis in ("observation", "action"))
    mu = np.asarray(memory_for(log.axes, memory))
    tried, goes_on = np.zeros((2, len(observations), len(actions)), dtype=bool)
    tried[log.observations, log.actions] = True
    ending = last_steps(log) & log.ended.repeat(log.lengths)
    goes_on[log.observations[~ending], log.actions[~ending]] = True
    if pi is None:
        policy, visits = np.full(mu.shape[:3], 1 / len(actions)), visits_by_log(log, mu)
    else:
        policy = policy_for(log.axes, pi, mu.shape[1])
        visits, goes_on = visits_by_log(log, mu, policy), goes_on | ~tried
    live = tried.sum(axis=1) > 0
    return _Usage(observations, actions, mu, policy, visits, live, goes_on)


def _action_names(actions: Sequence[str], shares: np.ndarray) -> str:
    """The one or two actions that make up most of a move."""
    order = [actions[a] for a in np.argsort(-shares.round(9), kind="stable")]
    needed = 1 + int(np.searchsorted(np.sort(shares)[::-1].cumsum(), _MOSTLY))
    if needed <= 2:
        return "/".join(order[:needed])
    return f"not {order[-1]}" if shares.min() < 0.01 < np.sort(shares)[1] else "mixed"


def _likely_moves(usage: _Usage, has_policy: bool) -> list[Move]:
    """Without a policy, these are the memory's moves alone, for actions drawn uniformly."""
    mu, policy, visits, goes_on = usage.mu, usage.pi, usage.visits, usage.goes_on[:, None]
    size = mu.shape[1]
    met = (visits > _RARE * visits.sum(axis=1, keepdims=True)) & usage.live[:, None]
    if not has_policy:
        # Only the actions that go on move the memory, unless every action ends the episode.
        taken = goes_on | ~goes_on.any(axis=2, keepdims=True)
        policy = np.broadcast_to(taken / taken.sum(axis=2, keepdims=True), policy.shape)
    # What is remembered after an episode's last step is never used, so ending is one more outcome.
    outcomes = np.concatenate(
        [(policy * goes_on)[..., None] * mu, (policy * ~goes_on)[..., None]], 3
    )
    chances = outcomes.sum(axis=2)  # [o, m, outcome]
    shown = met[..., None] & (chances >= np.minimum(_LIKELY, chances.max(axis=2, keepdims=True)))

    moves = []
    for o, m, n in np.argwhere(shown).tolist():
        chance = float(chances[o, m, n])
        shares = outcomes[o, m, :, n] / chance
        says_nothing = not has_policy and np.allclose(shares, policy[o, m])
        actions = "" if says_nothing else _action_names(usage.actions, shares)
        moves.append(Move(o, m, n if n < size else None, chance, actions))
    return moves


def as_machine(source: "POMDP | Episodes", memory: MemoryLike, pi: PolicyLike | None) -> Machine:
    if isinstance(source, POMDP):
        usage = _in_model(source, memory, pi)
    else:
        usage = _in_log(source, memory, pi)
    live, moves = np.flatnonzero(usage.live).tolist(), _likely_moves(usage, pi is not None)
    return Machine(usage.observations, live, usage.mu.shape[1], moves)
