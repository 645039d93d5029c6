"""The lower bound: the values of plans that an agent could really follow (α-vectors)."""

import numpy as np
from scipy import sparse

from ldlab.analysis.belief.graph import Graph
from ldlab.analysis.belief.problem import Clock


class Plans:
    """`values[i,s]` is what plan i returns from state s.

    The simple policies come first, then one plan for each expanded belief. A new plan is an action
    followed, for each observation, by an old plan, so its values are exact.
    """

    def __init__(self, graph: Graph, simple: np.ndarray, clock: Clock) -> None:
        self._graph, self._clock, self._simple = graph, clock, len(simple)
        self.values = simple
        self.choose()

    def choose(self) -> None:
        """Find each node's `best` plan, and so its `lower` bound."""
        graph = self._graph
        lower, best = np.empty(len(graph.upper)), np.empty(len(graph.upper), int)
        for face in graph.faces:
            values = self.values[:, face.states]
            # Many beliefs share a plan, and one copy is enough. The cosines serve as a hash.
            _, distinct = np.unique(values @ np.cos(np.arange(len(face.states))), return_index=True)
            values = values[distinct].T
            for some in self._clock.chunks(len(face.nodes), len(distinct)):
                returns = face.beliefs[some] @ values
                winners = returns.argmax(axis=1)
                lower[face.nodes[some]] = returns[np.arange(len(returns)), winners]
                best[face.nodes[some]] = distinct[winners]
        self.lower, self.best = lower, best

    def cover_new_nodes(self) -> None:
        """Newly expanded beliefs start from the best plan that they had."""
        new = self._graph.expanded[len(self.values) - self._simple :]
        self.values = np.vstack([self.values, self.values[self.best[new]]])
        self.choose()

    def improve(self, sweeps: int, enough: float) -> None:
        """Pick each expanded belief's best action and next plans, then back that choice up."""
        graph, problem = self._graph, self._graph.problem
        ahead = (graph.chances * self.lower[graph.targets]).sum(axis=2)
        actions = (graph.rewards + problem.gamma * ahead).argmax(axis=1)
        rows = np.arange(len(actions))
        # An observation that this belief rules out may still come from other states.
        own = self._simple + rows[:, None]
        possible = graph.chances[rows, actions] > 0
        next_plans = np.where(possible, self.best[graph.targets[rows, actions]], own)
        s, o = np.nonzero(problem.Phi)
        by_state = sparse.csr_array((problem.Phi[s, o], (s, np.arange(len(s)))))
        groups = [np.flatnonzero(actions == a) for a in range(problem.A)]
        held = np.einsum("is,is->i", graph.beliefs, self.values[self._simple :])
        for _ in range(sweeps):
            before = held.copy()
            for a, group in enumerate(groups):
                for some in self._clock.chunks(len(group), len(s)):
                    i = group[some]
                    after = by_state @ self.values[next_plans[i].T[o], s[:, None]]
                    new = problem.R[:, a] + problem.gamma * (problem.T[a] @ after).T
                    returns = np.einsum("is,is->i", graph.beliefs[i], new)
                    better = returns >= held[i]
                    self.values[self._simple + i[better]] = new[better]
                    held[i[better]] = returns[better]
            if (held - before).max(initial=0) <= enough:
                break
        self.choose()
