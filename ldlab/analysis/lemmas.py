"""Section 3.3: the ways in which Λ can be zero (Lemmas 1 and 2)."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ldlab._support.limits import check_room
from ldlab._support.reach import reached_states
from ldlab._support.resolvent import resolvent
from ldlab._support.table import Table
from ldlab._support.validation import ModelError, TooBigError, as_count
from ldlab.analysis import zeros
from ldlab.core import equations
from ldlab.core.agent import MemoryLike, PolicyLike, as_policy, checked_agent, policy_axes
from ldlab.core.model import POMDP, check_model
from ldlab.core.values import state_weights

_STAGES = {
    "Π^S − ΦW^Π": "it is a block MDP",
    "A¹ − A⁰": "the difference is lost through T",
    "W(A¹ − A⁰)": "the difference is lost through W",
    "W(A¹ − A⁰)R": "the difference is lost through R",
}


@dataclass(frozen=True)
class BlockVerdict:
    """True for a block MDP. Otherwise two reached `states` can show one `observation`."""

    observation: str | None = None
    states: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return self.observation is None

    def __repr__(self) -> str:
        if self:
            return "A block MDP: each observation names its state."
        return f"Not a block MDP: {' and '.join(self.states)} can both show {self.observation}."


def _block_verdict(model: POMDP, states: np.ndarray) -> BlockVerdict:
    for o, observation in enumerate(model.observations):
        sources = np.flatnonzero(states & (model.Phi[:, o] > 0))
        if len(sources) > 1:
            return BlockVerdict(observation, tuple(model.states[s] for s in sources[:2]))
    return BlockVerdict()


def block_mdp_test(model: POMDP, pi: PolicyLike | None = None) -> BlockVerdict:
    """Does each observation come from only one of the states that `pi`, or any policy, reaches?"""
    check_model(model)
    policy = None if pi is None else as_policy(model, pi).values
    return _block_verdict(model, reached_states(model, policy))


@dataclass(frozen=True, eq=False)
class Stages:
    """The largest entry of the difference between MC and TD, after each factor of Equation 5."""

    sizes: Table
    verdict: str

    def __repr__(self) -> str:
        stages = zip(self.sizes.axes["stage"], self.sizes.values, strict=True)
        lines = (
            f"{name:>12}  {size:{'.1e' if 0 < size < 1e-3 else '.4f'}}" for name, size in stages
        )
        return "\n".join([*lines, self.verdict])


def _stage_sizes(model: POMDP, policy: np.ndarray) -> np.ndarray:
    """In floating point, over the pairs (s, a) that occur."""
    W, tables = state_weights(model, policy).values, equations.tables(model, dense=True)
    visited = W.any(axis=0, keepdims=True).T
    acting = visited * (model.Phi @ policy)
    states, actions = np.nonzero(acting)
    check_room(64 * len(states) ** 2, f"Equation 5's {len(states):,} × {len(states):,} matrices")
    # From a state to the next pair (s, a): MC keeps the state, and TD draws it afresh from W.
    is_same_state = np.arange(len(model.states))[:, None] == states
    kept = is_same_state * acting[states, actions]
    redrawn = visited * (model.Phi @ (W[:, states] * policy[:, actions]))
    moves, leak = model.gamma * tables.T[states, actions], tables.leak[states, actions]
    identity = np.eye(len(states))
    mc, td = (resolvent(moves @ then, leak).values(identity) for then in (kept, redrawn))
    observations, choices = np.nonzero(policy)
    average = W[np.ix_(observations, states)] * (choices[:, None] == actions)
    gap, _ = zeros.gap_and_error(model, policy)
    differences = kept - redrawn, mc - td, average @ (mc - td), gap
    return np.array([abs(difference).max(initial=0) for difference in differences])


def _first_zero_stage(model: POMDP, policy: np.ndarray, exactly: bool) -> int:
    """Its position, or 4 if none is zero. A stage that is zero makes all the later ones zero."""

    def has_gap(model: POMDP) -> bool:
        if zeros.is_clearly_positive(model, policy):
            return True
        return exactly and not zeros.is_exactly_zero(model, policy)

    weighted = ~model.terminal | (model.gamma < 1)
    if _block_verdict(model, reached_states(model, policy) & weighted):
        return 0
    if has_gap(model):
        return 4
    # A matrix that is not zero sends a random vector to zero at most once in a billion draws.
    random_rewards = np.random.default_rng(0).integers(1, 2**30, model.R.shape) * weighted[:, None]
    paying = model.replace(R=random_rewards)
    if has_gap(paying):
        return 3
    return 2 if zeros.next_step_differs(paying, policy, exactly) else 1


def why_zero(model: POMDP, pi: PolicyLike) -> Stages:
    """Follow Π^S - ΦW^Π out through T, W and R, and name the factor that removes it, if one does.

    A^λ is the inverse in Equation 5. Only what the policy reaches counts. A stage is called zero
    in exact arithmetic; where the model is too big for that, the verdict says so.
    """
    policy = as_policy(model, pi).values
    if model.gamma == 0:
        raise ModelError("with gamma = 0 no value looks ahead, so Λ = 0 whatever is hidden")
    sizes, claim = _stage_sizes(model, policy), "Λ = 0"
    try:
        first = _first_zero_stage(model, policy, exactly=True)
    except TooBigError:
        first = _first_zero_stage(model, policy, exactly=False)
        claim = "Λ is too small to tell from 0, and the model too big for exact algebra. If it is 0"
    sizes[first:] = 0
    verdict = f"{claim}: {list(_STAGES.values())[first]}" if first < len(_STAGES) else "Λ > 0"
    return Stages(Table(sizes, {"stage": list(_STAGES)}, "size"), verdict)


class Horizons(NamedTuple):
    """The expected reward n steps after (o, a), as `table[n,o,a]` or `table[n,o,m,a]`."""

    true: Table
    markov: Table


def reward_by_horizon(
    model: POMDP, pi: PolicyLike, horizons: int = 10, memory: MemoryLike | None = None
) -> Horizons:
    """The two sides of Lemma 2, for n below `horizons`. Weighted by γⁿ they sum to Q¹ and Q⁰.

    `markov` draws the hidden state afresh from W after every observation.
    """
    policy, mu, size = checked_agent(model, pi, memory)
    check_room(32 * as_count("horizons", horizons, 1) * policy.size, f"{horizons:,} horizons")
    T, R, Phi = equations.tables(model, dense=True).T, model.R, model.Phi
    W = state_weights(model, pi, memory).values.reshape(*policy.shape[:2], -1)

    def earlier(u: np.ndarray) -> np.ndarray:
        """What u[s',m'] is worth one step earlier, at [s,o,m,a]."""
        return np.einsum("oman,san->soma", mu, T @ u)

    def averaged(table: np.ndarray) -> np.ndarray:
        return np.einsum("oms,soma->oma", W, table)

    hidden = np.broadcast_to(R[:, None, None], (len(R), *policy.shape))
    true, markov = [averaged(hidden)], [averaged(hidden)]
    for _ in range(horizons - 1):
        hidden = earlier(np.einsum("so,oma,soma->sm", Phi, policy, hidden))
        true.append(averaged(hidden))
        markov.append(averaged(earlier(Phi @ (policy * markov[-1]).sum(axis=2))))

    axes = {"horizon": range(horizons), **policy_axes(model, size)}
    shape = [len(labels) for labels in axes.values()]
    blank = ~W.any(axis=2).reshape(*shape[1:-1], 1)
    return Horizons(*(Table(np.reshape(x, shape), axes, "reward", blank) for x in (true, markov)))
