"""A model and an agent in exact arithmetic, with the equations of core/equations.py."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

import numpy as np
import sympy

from ldlab._support.reach import check_episodes_end
from ldlab._support.validation import (
    Axes,
    ModelError,
    TooBigError,
    as_distributions,
    as_pair,
    check_shape,
    in_unit_interval,
    place,
)
from ldlab.core.agent import (
    in_models_order,
    memory_axes,
    memory_entries,
    policy_axes,
    policy_entries,
)
from ldlab.core.model import POMDP, check_model
from ldlab.symbolic.field import MAX_UNKNOWNS, Exact, Field, as_expression, dot, solve_chain


def unit_parameter(name: str, value: Any) -> sympy.Expr:
    """λ or γ: symbols, or a number between 0 and 1."""
    expression = as_expression(name, value)
    if expression.is_number:
        in_unit_interval(name, expression)
    return expression


def two_lambdas(lams: Any) -> list[sympy.Expr]:
    return [unit_parameter("lams", lam) for lam in as_pair("lams", lams, "(0, 1)")]


def _distributions(name: str, table: np.ndarray, axes: Axes) -> np.ndarray:
    """Expressions whose rows sum to 1. Rows of plain numbers get the numeric route's checks."""
    check_shape(name, table.shape, axes)
    table = table.copy()
    numbers = np.full(table.shape, 1 / table.shape[-1])
    for row in np.ndindex(table.shape[:-1]):
        where = name + place(axes, row)
        table[row] = [as_expression(where, entry) for entry in table[row]]
        if all(entry.is_number for entry in table[row]):
            numbers[row] = [float(entry) if entry.is_real else np.nan for entry in table[row]]
        elif any(entry.is_number and entry.is_negative for entry in table[row]):
            raise ModelError(f"{name} has a negative probability{place(axes, row)}")
        elif (total := sympy.cancel(sum(table[row]))) != 1:
            raise ModelError(f"{name} sums to {total}, not 1{place(axes, row)}")
    as_distributions(name, numbers, axes)
    return table


def checked_memory(model: POMDP, memory: Any) -> tuple[np.ndarray, int | None]:
    """`mu[o,m,a,n]` as expressions, and its size, which is None without a memory."""
    memory = in_models_order("memory", memory, model)
    size = None
    mu = np.full((len(model.observations), 1, len(model.actions), 1), sympy.S.One)
    if isinstance(memory, Mapping):
        memory = memory_entries(model, memory, None)
    if memory is not None:
        mu = np.array(memory, dtype=object)
        size = mu.shape[1] if mu.ndim > 1 else 1
    unknowns = (len(model.states) + len(model.observations)) * (size or 1)
    if max(unknowns, len(model.actions)) > MAX_UNKNOWNS or model.T.size > 4 * MAX_UNKNOWNS**2:
        raise TooBigError(f"{unknowns} unknowns (the limit is {MAX_UNKNOWNS}) in {model!r}")
    if size is not None:
        mu = _distributions("memory", mu, memory_axes(model, size))
    return mu, size


def _checked_policy(model: POMDP, pi: Any, size: int | None) -> np.ndarray:
    """`pi[o,m,a]` as expressions."""
    pi = in_models_order("policy", pi, model)
    pi = policy_entries(model, pi, size) if isinstance(pi, Mapping) else np.array(pi, dtype=object)
    pi = _distributions("policy", pi, policy_axes(model, size if pi.ndim == 3 else None))
    return pi if pi.ndim == 3 else pi[:, None].repeat(size or 1, axis=1)


def with_identity(table: np.ndarray, size: int) -> np.ndarray:
    """table ⊗ I."""
    product = np.full((len(table), size, table.shape[1], size), table.flat[0].field.zero)
    for i in range(size):
        product[:, i, :, i] = table
    return product.reshape(len(table) * size, -1)


def lambda_values(
    lam: Exact, P: np.ndarray, r: np.ndarray, X: np.ndarray, N: np.ndarray, n: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """u = λ(r + Pu) + (1-λ)Xv and v = n + Nu, with the discount inside P and N.

    u is the value of arriving in a state, and v that of an observation: MC's at λ = 1, and TD's at
    λ = 0. W enters only v's rows, which are eliminated last, so formulas stay short for longest.
    """
    nothing = np.full((len(n), len(n)), lam.field.zero)
    chain = np.block([[lam * P, (1 - lam) * X], [N, nothing]])
    solution = solve_chain(chain, np.concatenate([lam * r, n]))
    return solution[: len(r)], solution[len(r) :]


class Problem:
    """Arrays of `Exact`. A pair (s, m) or (o, m) is one index here, with m running fastest.

    `others` are any further expressions, such as λ, whose symbols the field must know.
    """

    def __init__(
        self, model: POMDP, pi: Any, gamma: Any, memory: Any, others: Iterable[sympy.Expr] = ()
    ) -> None:
        check_model(model)
        gamma = unit_parameter("gamma", model.gamma if gamma is None else gamma)
        mu, size = checked_memory(model, memory)
        pi = _checked_policy(model, pi, size)
        entries = [gamma, *pi.flat, *mu.flat, *others]
        self.model = model
        self.field = field = Field(symbol for entry in entries for symbol in entry.free_symbols)
        self.gamma, self.R = field(gamma), field.array(model.R)
        self.T, self.Phi, self.p0, self.pi, self.mu = (
            self._normalised(table) for table in (model.T, model.Phi, model.p0, pi, mu)
        )
        self.M = self.pi.shape[1]
        self.undiscounted = gamma == 1
        if self.undiscounted:
            self.check_episodes_end(every_action=False)
            self.T[..., model.terminal] = self.p0[model.terminal] = field.zero

    def _normalised(self, table: np.ndarray) -> np.ndarray:
        exact = self.field.array(table)
        for row in exact.reshape(-1, exact.shape[-1]):
            used = np.flatnonzero(row)
            row[used] /= row[used].sum()
        return exact

    def check_episodes_end(self, every_action: bool) -> None:
        check_episodes_end(self.model, self.pi.astype(bool), self.mu.astype(bool), every_action)

    def _step(self, weights: np.ndarray, G: np.ndarray | None) -> np.ndarray:
        """Pr(s', m' | x, m), where `weights[x,m,o,s]` is the chance of o and s given (x, m).

        With discounts `G[o,m,i,j]`, each chance becomes a block: itself times G[o,m].
        """
        G = np.full((*self.pi.shape[:2], 1, 1), self.field.one) if G is None else G
        d = G.shape[2]
        moves = np.full((len(weights), self.M, d, len(self.T), self.M, d), self.field.zero)
        successors = [np.argwhere(row) for row in self.T]
        updates = G[:, :, None, :, None] * self.mu[:, :, :, None, :, None]
        for x, m, o, s in np.argwhere(weights):
            for a, t in successors[s]:
                chance = weights[x, m, o, s] * self.pi[o, m, a] * self.T[s, a, t]
                moves[x, m, :, t] += chance * updates[o, m, a]
        return moves.reshape(len(weights) * self.M * d, -1)

    def from_states(self, G: np.ndarray | None = None) -> np.ndarray:
        """One step from each (s, m)."""
        S, O = self.Phi.shape
        weights = np.full((S, self.M, O, S), self.field.zero)
        for s in range(S):
            weights[s, :, :, s] = self.Phi[s]
        return self._step(weights, G)

    def from_observations(self, G: np.ndarray | None = None) -> np.ndarray:
        """One step from each (o, m), whose state is drawn by W."""
        O, M, S = self.W.shape
        weights = np.full((O, M, O, S), self.field.zero)
        for o in range(O):
            weights[o, :, o] = self.W[o]
        return self._step(weights, G)

    @cached_property
    def X(self) -> np.ndarray:
        """Φ ⊗ I_M."""
        return with_identity(self.Phi, self.M)

    @cached_property
    def P(self) -> np.ndarray:
        return self.from_states()

    @cached_property
    def r(self) -> np.ndarray:
        acting = dot(self.Phi, self.pi.reshape(len(self.pi), -1)).reshape(len(self.R), self.M, -1)
        return (acting * self.R[:, None]).sum(axis=2).ravel()

    @cached_property
    def start(self) -> np.ndarray:
        return with_identity(self.p0[:, None], self.M)[:, 0]

    @cached_property
    def occupancy(self) -> np.ndarray:
        return solve_chain(self.gamma * self.P.T, self.start)

    @cached_property
    def W(self) -> np.ndarray:
        """W[o,m,s]. The row of a pair never seen is zero."""
        joint = self.Phi.T[:, None] * self.occupancy.reshape(-1, self.M).T
        for row in joint.reshape(-1, joint.shape[2]):
            if seen := row.sum():
                row /= seen
        return joint

    @cached_property
    def N(self) -> np.ndarray:
        return self.from_observations()

    def averaged(self, table: np.ndarray) -> np.ndarray:
        """Σ_s W[o,m,s] table[s,...]."""
        O, M, S = self.W.shape
        return dot(self.W.reshape(O * M, S), table.reshape(S, -1)).reshape(O, M, *table.shape[1:])

    def q(self, lam: sympy.Expr) -> np.ndarray:
        """Q[o,m,a]: one true step from a state drawn by W, and then the values u."""
        gamma, (S, A), rewards = self.gamma, self.R.shape, self.averaged(self.R)
        n = (self.pi * rewards).sum(axis=2).ravel()
        u, _ = lambda_values(self.field(lam), gamma * self.P, self.r, self.X, gamma * self.N, n)
        ahead = dot(self.T.reshape(S * A, S), u.reshape(S, self.M)).reshape(S, A, self.M)
        return rewards + gamma * (self.mu * self.averaged(ahead)).sum(axis=3)
