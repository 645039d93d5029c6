"""Policy iteration over observations (Appendix E.3.4)."""

import numpy as np

from ldlab._support.table import Table
from ldlab._support.validation import as_count, in_unit_interval
from ldlab.core.agent import AgentArrays, MemoryLike, PolicyLike, as_policy, checked_agent
from ldlab.core.model import POMDP
from ldlab.core.values import expected_return
from ldlab.learning.oracles import exact_oracle
from ldlab.learning.scale import standardised

_STEPS, _EPSILON = 10_000, 0.1  # Appendix E.5.1, and the authors' code
_TIE = 1e-9  # of the largest value: the first of equal actions wins, whatever the rounding


def policy_iteration(
    model: POMDP,
    pi: PolicyLike,
    memory: MemoryLike | None = None,
    *,
    steps: int = _STEPS,
    epsilon: float = _EPSILON,
) -> Table:
    """From `pi`, `steps` times: find TD's values, then act ε-greedily on them.

    The paper names neither the values nor ε; these are its authors' choices. Where states are
    hidden a step may make the policy worse, and the policies may go round in a cycle.
    """
    steps, epsilon = as_count("steps", steps), in_unit_interval("epsilon", epsilon)
    agent = checked_agent(model, pi, memory)
    policies, first = _until_one_repeats(model, agent, steps, epsilon)
    last = policies[first + (steps - first) % (len(policies) - first)]
    return as_policy(model, last if agent.size else last[:, 0], agent.size)


def iteration_returns(model: POMDP, pi: PolicyLike, memory: MemoryLike | None) -> list[float]:
    """The returns of the policies that `policy_iteration` goes round for ever, from its own on.

    There is only one if it converges.
    """
    agent = checked_agent(model, pi, memory)
    policies, first = _until_one_repeats(model, agent, _STEPS, _EPSILON)
    returns = [expected_return(model, policy, agent.mu) for policy in policies[first:]]
    return np.roll(returns, first - _STEPS).tolist()


def _until_one_repeats(
    model: POMDP, agent: AgentArrays, steps: int, epsilon: float
) -> tuple[list[np.ndarray], int]:
    """The policy at each step, and the step where their cycle starts: the last, if none was met."""
    values, A = exact_oracle(standardised(model)[0]), len(model.actions)
    policies, step_of = [agent.pi], {agent.pi.tobytes(): 0}
    for step in range(1, steps + 1):
        q = np.nan_to_num(values(policies[-1], agent.mu)[0])
        greedy = (q >= q.max(axis=2, keepdims=True) - _TIE * abs(q).max()).argmax(axis=2)
        policy = (1 - epsilon) * np.eye(A)[greedy] + epsilon / A
        first = step_of.setdefault(policy.tobytes(), step)
        if first < step:
            return policies, first
        if model.gamma == 1:
            checked_agent(model, policy, agent.mu)
        policies.append(policy)
    return policies, steps
