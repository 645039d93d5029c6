"""The poster's general value functions, and the discrepancy (GVD) between their MC and TD values.

The return is Σ_t g(o_0) ... g(o_{t-1}) f(o_t), for a pseudo-reward f and a discount g. Hidden
states are averaged by the same W as in Λ. Axes are named as in equations.py; k numbers the f.

`moves[o,m,a,n]` is g π μ: the chance of action a and next memory n, times the discount. One
observation decides all three. `shown[s,a,n,k]` is the f that the next observation is expected
to pay.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from jaxtyping import Float

from ldlab._support.arrays import contract, is_traced, norm, numpy_or_jax
from ldlab._support.limits import check_size
from ldlab._support.matrices import as_matrix_question, holds_matrices, matrix_size, power_series
from ldlab._support.questions import as_question, value_axes
from ldlab._support.reach import reachable
from ldlab._support.resolvent import SAFE_DISCOUNT
from ldlab._support.table import Table, labelled, scalar
from ldlab.core import equations
from ldlab.core.agent import MemoryLike, PolicyLike, checked_agent, view_axes
from ldlab.core.equations import Array, Memory, Policy, Tables, Weights
from ldlab.core.model import POMDP

ByView = Float[Array, "O M K"]
ByStep = Float[Array, "S A M K"]
Solver = Callable[[Array, Array], Array]  # (P, r) -> (I - P)⁻¹ r


def _solved(solve: Solver, P: Array, r: Array) -> Array:
    """u = r + P u, where a row is a pair such as (s, m)."""
    size = r.shape[0] * r.shape[1]
    return solve(P.reshape(size, size), r.reshape(size, -1)).reshape(r.shape)


def true_q(model: Tables, moves: Memory, shown: ByStep, solve: Solver) -> ByStep:
    """The true value of what follows action a in state s, with next memory n."""
    choices = contract("so,oman->sman", model.Phi, moves)
    paid = contract("sman,sank->smk", choices, shown)
    v = _solved(solve, equations.transitions(model, moves), paid)
    return shown + contract("sat,tnk->sank", model.T, v)


def mc_and_td_ahead(
    model: Tables, moves: Memory, W: Weights, shown: ByStep, q: ByStep, solve: Solver
) -> tuple[ByView, ByView]:
    """V - f. MC averages the true values `q`; TD solves the chain that it believes in.

    Where `shown` and `q` are the same for every next memory, that axis may have length 1.
    """
    taken = moves if q.shape[2] > 1 else moves.sum(axis=3, keepdims=True)

    def averaged(table: ByStep) -> ByView:
        return contract("oman,omank->omk", taken, contract("oms,sank->omank", W, table))

    N = contract("omap,oman->ompn", equations.next_observations(model, W), moves)
    return averaged(q), _solved(solve, N, averaged(shown))


def _values(
    model: Tables, moves: Memory, W: Weights, f: ByView, true: Solver, believed: Solver
) -> tuple[ByView, ByView]:
    shown = contract("sap,pnk->sank", model.T_Phi, f)
    mc, td = mc_and_td_ahead(model, moves, W, shown, true_q(model, moves, shown, true), believed)
    seen = W.any(axis=2, keepdims=True)
    return seen * (f + mc), seen * (f + td)


@numpy_or_jax
def mc_and_td(
    model: Tables, pi: Policy, mu: Memory, W: Weights, f: ByView, g: Float[Array, "O M"]
) -> tuple[ByView, ByView]:
    """V_MC and V_TD, where each discount is a number."""
    # Here g takes the place of γ, so the model itself leaks only where its episodes end.
    model = replace(model, leak=model.leak * (model.gamma == 1))
    true_leak = model.Phi @ (1 - g) + equations.per_step(model, g[..., None] * pi, model.leak)
    believed_leak = 1 - g + g * equations.believed_leak(model, pi, W)

    def solve(leak: Array, P: Array, r: Array) -> Array:
        return model.resolvent(P, leak).values(r)

    moves = g[..., None, None] * pi[..., None] * mu
    return _values(model, moves, W, f, partial(solve, true_leak), partial(solve, believed_leak))


@numpy_or_jax
def _with_matrices(
    model: Tables, pi: Policy, mu: Memory, W: Weights, f: Array, G: Array
) -> tuple[ByView, ByView]:
    """The coordinate i acts as more memory, which `G[o,m,i,j]` moves. So (m, i) is one axis."""
    (O, M, d, _), chances = f.shape, pi[..., None] * mu
    moves = contract("oman,omij->omianj", chances, G).reshape(O, M * d, -1, M * d)
    # The sum need converge only where the agent goes.
    edges = equations.transitions(model, chances).reshape(-1, W[0].size) > 0
    reached = reachable(W.any(axis=0).T.ravel(), edges).repeat(d)

    def true(P: Array, r: Array) -> Array:
        return power_series(P * reached[:, None], r)

    return _values(model, moves, W.repeat(d, axis=1), f.reshape(O, M * d, -1), true, power_series)


class GeneralValues(NamedTuple):
    """One general value function, as Monte Carlo finds it and as TD(0) does."""

    mc: Table
    td: Table


def gvf(
    model: POMDP,
    pi: PolicyLike,
    f: Any = None,
    discount: Any = None,
    memory: MemoryLike | None = None,
) -> GeneralValues:
    """V_MC and V_TD, over o or (o, m), of the return with pseudo-reward `f` and `discount`.

    Each is one number, an array over o or (o, m), or a dict by label; where a dict is silent, f is
    0 and the discount is γ. Without `f`, there is a column for each observation's indicator.

    The discounts may be d × d matrices, as in `discount[o,i,j]`. Then each f and each value is d
    numbers, as in `f[o,i]`.
    """
    pi, mu, size = checked_agent(model, pi, memory)
    view, matrices = view_axes(model, size), holds_matrices(discount)
    tables = equations.tables(model, dense=matrices)
    hidden = equations.chain(tables, pi, mu)
    if matrices:
        O, M, A = pi.shape
        check_size(len(model.states), A, O, M * matrix_size(discount))
        rewards, G, axes = as_matrix_question(f, discount, view, model.gamma)
        mc, td = _with_matrices(tables, pi, mu, hidden.W, rewards, G)
    else:
        (rewards, g), axes = as_question(f, discount, view, model.gamma), value_axes(view, f)
        tables = replace(tables, slow_leak=is_traced(g) or bool(g.max() > SAFE_DISCOUNT))
        mc, td = mc_and_td(tables, pi, mu, hidden.W, rewards, g)
    seen = hidden.seen
    return GeneralValues(labelled(mc, axes, "V_MC", seen), labelled(td, axes, "V_TD", seen))


def gvd(
    model: POMDP,
    pi: PolicyLike,
    f: Any = None,
    discount: Any = None,
    memory: MemoryLike | None = None,
) -> Any:
    """GVD = ‖V_MC - V_TD‖₂, over what the agent ever sees. Arguments are as for `gvf`.

    Without `f` it covers every indicator, and so is 0 only if it is 0 for every f[o].
    """
    mc, td = gvf(model, pi, f, discount, memory)
    return scalar(norm(mc.values - td.values), "the GVD")
