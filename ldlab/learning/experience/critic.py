"""A critic that can judge any agent from one log.

TD over (observation, memory) misjudges a new policy, because the hidden states behind each pair
change with the policy. So the critic runs TD over contexts, which hide much less. Like any batch
TD, it amounts to counting what followed each context and action. The agent never sees a context.

Axes: x contexts; o observations; m, n memory states; a actions.
"""

import math

import numpy as np
from scipy.sparse import csr_array

from ldlab._support.arrays import divide
from ldlab.learning.experience.contexts import find_contexts, tally
from ldlab.sampling.episodes import Episodes, complete_steps, last_steps, settled

LARGEST_GAMMA = 0.999  # an agent may loop for ever, and its value must still be finite
_TOLERANCE = 1e-4  # of a return, as a share of the largest value
# How many standard errors a cautious critic takes off each reward. With fewer the ascent chases
# luck, and with more it keeps to the logging policy. Tuned on the paper's seven models.
_CAUTION = 0.3


def _pooling(ancestors: np.ndarray, visits: np.ndarray) -> csr_array:
    """The matrix that turns sums over the steps of each (x, a) into means.

    An action that a context never tried borrows the steps of the nearest ancestor that did.
    """
    A, count = visits.shape[1], visits.size
    own, counts = np.arange(count), visits.ravel()
    nodes = (ancestors[..., None] * A + np.arange(A)).reshape(len(ancestors), count)
    below = csr_array((np.ones(nodes.size), (nodes.ravel(), np.tile(own, len(nodes)))))
    below.data[:] = 1  # a short line of ancestors repeats its root
    was_tried = (below @ counts)[nodes] > 0  # [level,(x,a)]
    nearest = nodes[was_tried.argmax(axis=0), own]
    borrowed = below[nearest] * (counts == 0)[:, None]
    sources = csr_array((1.0 * (counts > 0), (own, own))) + borrowed
    steps = np.maximum(sources @ counts, 1)
    return csr_array(sources * (1 / steps)[:, None])


def _variances(groups: np.ndarray, values: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """Each group's variance. Its `prior` counts as one more value, so a lone value is not sure."""
    sizes = np.maximum(np.bincount(groups, minlength=len(prior)), 1)
    errors = values - (np.bincount(groups, values, len(prior)) / sizes)[groups]
    return (np.bincount(groups, errors**2, len(prior)) + prior) / sizes


class Critic:
    """`tried[o,a]` says which actions it knows. Its rewards are in multiples of `unit`.

    If `cautious`, it lowers the rewards of what it has seldom seen. A `negligible` difference in
    return is no reason to prefer an agent.
    """

    def __init__(self, log: Episodes, cautious: bool = True) -> None:
        log = settled(log)
        O, A = len(log.axes["observation"]), len(log.axes["action"])
        x, ancestors = find_contexts(log)
        X, complete = ancestors.shape[1], complete_steps(log)
        self.unit = float(abs(log.rewards).max()) or 1.0
        self._gamma, self._episodes = min(log.gamma, LARGEST_GAMMA), len(log)

        # Each step that counts has a row (x, a), a reward, and a next context. X is the end.
        self._rows = (x * A + log.actions)[complete]
        self._paid = log.rewards[complete] / self.unit
        self._following = np.where(last_steps(log), X, np.roll(x, -1))[complete]
        self._pairs = (ancestors[-1][:, None] * A + np.arange(A)).ravel()  # each row's (o, a)
        self._visits = np.bincount(self._rows, minlength=X * A).reshape(X, A)
        keys, _, counts = tally(self._rows * (X + 1) + self._following)
        moves = csr_array((counts, np.divmod(keys, X + 1)), (X * A, X + 1))[:, :X]
        mean = _pooling(ancestors, self._visits)

        self.rewards = mean @ np.bincount(self._rows, self._paid, X * A)
        self.moves = csr_array(self._gamma * (mean @ moves))
        self.arrivals = csr_array(self.moves.T)
        self.start = np.bincount(x[log.times == 0], minlength=X) / len(log)
        edges = ancestors[-1].searchsorted(np.arange(O + 1))
        self.by_observation = [(o, slice(edges[o], edges[o + 1])) for o in np.unique(ancestors[-1])]
        self.tried = np.zeros((O, A), dtype=bool)
        self.tried[log.observations[complete], log.actions[complete]] = True

        q, v = self._logged_values()
        targets = self._paid + self._gamma * np.append(v, 0)[self._following]
        spread = np.sqrt(self._pooled_variances(targets))
        self.negligible = self.unit * float(spread.mean()) / 100
        if cautious:
            # Otherwise the ascent would seek out whatever was lucky in the few times it was tried.
            spread, visits = spread.reshape(X, A), self._visits
            luck = _CAUTION * spread / np.sqrt(np.maximum(visits, 1))
            # Borrowed steps may land far ahead, so an untried action is not believed to be better.
            shortcut = np.maximum(q - v[:, None], 0)
            self.rewards -= np.where(visits > 0, luck, spread + shortcut).ravel()

    def _logged_values(self) -> tuple[np.ndarray, np.ndarray]:
        """`q[x,a]` and `v[x]` of the logging policy."""
        counts = self._visits + 1e-9 * self.tried.ravel()[self._pairs].reshape(self._visits.shape)
        pi = divide(counts, counts.sum(axis=1, keepdims=True))
        v = np.zeros(len(pi))
        for _ in range(100):
            q = (self.rewards + self.moves @ v).reshape(pi.shape)
            v = (pi * q).sum(axis=1)
        return q, v

    def _pooled_variances(self, targets: np.ndarray) -> np.ndarray:
        """For each row, how much the steps' targets vary at its observation and action."""
        actions = self._rows % self.tried.shape[1]
        by_action = _variances(actions, targets, np.full(self.tried.shape[1], targets.var()))
        prior = np.broadcast_to(by_action, self.tried.shape).ravel()
        return _variances(self._pairs[self._rows], targets, prior)[self._pairs]

    def expected_return(self, pi: np.ndarray, mu: np.ndarray) -> float:
        return Evaluation(self, pi.shape[1]).expected_return(pi, mu)

    def return_and_error(self, pi: np.ndarray, mu: np.ndarray) -> tuple[float, float]:
        """The standard error adds up the noise in each row, times how much the agent uses it."""
        evaluation = Evaluation(self, pi.shape[1])
        value = evaluation.expected_return(pi, mu)
        v, uses = evaluation.values(), evaluation.uses(pi, mu)
        # A row that the agent never uses has no next memory state, so it takes that of its (o, a).
        by_pair = np.zeros((self.tried.size, uses.shape[1]))
        np.add.at(by_pair, self._pairs, uses)
        next_memory = uses + 1e-9 * by_pair[self._pairs]
        next_memory = divide(next_memory, next_memory.sum(axis=1, keepdims=True))
        ahead = np.vstack([v, np.zeros(v.shape[1])])[self._following]
        targets = self._paid + self._gamma * (next_memory[self._rows] * ahead).sum(axis=1)
        variances = _variances(self._rows, targets, self._pooled_variances(targets))
        of_steps = uses.sum(axis=1) ** 2 @ (variances / np.maximum(self._visits.ravel(), 1))
        of_starts = self.start @ (v[:, 0] - value / self.unit) ** 2 / self._episodes
        return value, self.unit * math.sqrt(of_steps + of_starts)


class Evaluation:
    """The values `v[x,m]` and discounted visits `c[x,m]` of an agent that may keep changing."""

    def __init__(self, critic: Critic, size: int) -> None:
        self._critic = critic
        self._v, self._c = np.zeros((2, len(critic.start), size))

    def _action_values(self) -> np.ndarray:
        """`[x,(a,n)]`: the value of taking action a and moving to memory state n."""
        critic = self._critic
        return (critic.rewards[:, None] + critic.moves @ self._v).reshape(len(self._v), -1)

    def sweep(self, pi: np.ndarray, mu: np.ndarray, sweeps: int) -> None:
        """Back the values up, and carry the visits forward, this many steps."""
        critic = self._critic
        O, M, A = pi.shape
        choices = (pi[..., None] * mu).reshape(O, M, A * M)
        leaving = np.empty((len(self._c), A * M))
        for _ in range(sweeps):
            q = self._action_values()
            for o, contexts in critic.by_observation:
                np.dot(q[contexts], choices[o].T, out=self._v[contexts])
                np.dot(self._c[contexts], choices[o], out=leaving[contexts])
            self._c = critic.arrivals @ leaving.reshape(-1, M)
            self._c[:, 0] += critic.start

    def expected_return(self, pi: np.ndarray, mu: np.ndarray) -> float:
        for _ in range(500):
            before = self._v.copy()
            self.sweep(pi, mu, 20)
            if abs(self._v - before).max() <= _TOLERANCE * abs(self._v).max():
                break
        return self._critic.unit * float(self._critic.start @ self._v[:, 0])

    def values(self) -> np.ndarray:
        return self._v

    def uses(self, pi: np.ndarray, mu: np.ndarray) -> np.ndarray:
        """`[(x,a),n]`: the discounted number of times that it takes a and moves to n."""
        uses = np.zeros((len(self._c), *mu.shape[2:]))
        for o, contexts in self._critic.by_observation:
            uses[contexts] = np.einsum("xm,ma,man->xan", self._c[contexts], pi[o], mu[o])
        return uses.reshape(-1, mu.shape[-1])

    def gradient(self) -> np.ndarray:
        """`[o,m,a,n]`: the return's derivative in the chance of choosing (a, n) at (o, m)."""
        (O, A), M = self._critic.tried.shape, self._v.shape[1]
        q, gradient = self._action_values(), np.zeros((O, M, A * M))
        for o, contexts in self._critic.by_observation:
            gradient[o] = self._c[contexts].T @ q[contexts]
        return gradient.reshape(O, M, A, M)
