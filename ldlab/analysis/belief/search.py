"""Close the gap between the bounds by expanding the beliefs that contribute most to it."""

import numpy as np

from ldlab.analysis.belief.graph import Graph
from ldlab.analysis.belief.mixtures import cheapest_mixtures
from ldlab.analysis.belief.plans import Plans
from ldlab.analysis.belief.problem import Clock, Problem

# The numbers in this file affect only how fast the gap closes: the bounds are true whatever they
# are. Raising these three does more in a round, which leaves time for fewer rounds.
_GROWTH = 0.15  # the share by which the expanded beliefs grow in a round
_MIXING_WORK = 10**7  # array entries for one simplex step, over all of a round's mixtures
_SWEEPS = 60  # of the upper bound's value iteration, and at least as many of the visits


class Search:
    """Every step leaves `bounds()` true, so the clock may stop it anywhere."""

    def __init__(self, problem: Problem, simple: np.ndarray, q: np.ndarray, clock: Clock) -> None:
        self._clock, self._problem = clock, problem
        self._graph = Graph(problem, q, clock)
        self._plans = Plans(self._graph, simple, clock)
        self._age = np.ones(0)  # rounds since each node's mixture was last improved
        self._link()

    def bounds(self) -> tuple[float, float]:
        start, lower = self._graph.start, self._plans.lower
        return float(start[: len(lower)] @ lower), float(start @ self._graph.upper[: len(start)])

    def _link(self) -> None:
        self._edges = self._graph.edges()
        self._mixed, self._mixtures = self._graph.mixtures()

    def _q_upper(self) -> np.ndarray:
        graph = self._graph
        ahead = (self._edges @ graph.upper).reshape(graph.rewards.shape)
        return graph.rewards + self._problem.gamma * ahead

    def _tighten_upper(self, enough: float) -> None:
        """Value iteration, in which a belief that is not expanded stands for its mixture."""
        upper, expanded, mixed = self._graph.upper, self._graph.expanded, self._mixed
        for _ in range(_SWEEPS):
            self._clock.check()
            upper[mixed] = np.minimum(upper[mixed], self._mixtures @ upper)
            before = upper[expanded]
            upper[expanded] = np.minimum(before, self._q_upper().max(axis=1))
            if (before - upper[expanded]).max(initial=0) <= enough:
                break

    def _visits(self) -> tuple[np.ndarray, np.ndarray]:
        """Each node's discounted visits under the upper bound's policy, and its own share of gap.

        A node whose bound comes from a mixture passes its visits, and most of its gap, to the
        parts. The gap at the start is about the sum of visits × own share.
        """
        graph, lower, mixed = self._graph, self._plans.lower, self._mixed
        gap = graph.upper - lower
        binding = self._mixtures @ graph.upper <= graph.upper[mixed] + 0.01 * gap[mixed]
        mixed, mixtures = mixed[binding], self._mixtures[np.flatnonzero(binding)]
        own = gap.copy()
        own[mixed] -= mixtures @ gap
        own[graph.expanded] = 0
        # Near-ties share the visits, or their actions would be explored one round at a time.
        q = self._q_upper()
        top = q.max(axis=1, keepdims=True)
        pi = (q >= top - 0.02 * gap[graph.expanded, None].clip(0)) * 1.0
        pi /= pi.sum(axis=1, keepdims=True)
        forward, parts = self._edges.T, mixtures.T
        visits, wave = np.zeros(len(gap)), graph.start.copy()
        for step in range(len(graph.expanded) + _SWEEPS):
            self._clock.check()
            wave += parts @ wave[mixed]
            reaches_more = ((wave > 0) & (visits == 0)).any()
            visits += wave
            if step >= _SWEEPS and not reaches_more:
                break
            flow = (wave[graph.expanded, None] * pi).ravel()
            wave = min(self._problem.gamma, 0.99) * (forward @ flow)
        return visits, own

    def _improve_mixtures(self, visits: np.ndarray) -> None:
        graph = self._graph
        self._age = np.pad(self._age + 1, (0, len(visits) - len(self._age)), constant_values=4)
        sizes = np.array([len(face.states) for face in graph.faces])
        work = sizes**2 + np.array([len(face.points) for face in graph.faces])
        # A runner-up action is next in line once the favourite's bound has dropped.
        in_play = self._q_upper() > self._plans.lower[graph.expanded, None]
        visits = visits + 0.3 * self._edges.T @ (visits[graph.expanded, None] * in_play).ravel()
        need = visits * (graph.upper - self._plans.lower) * self._age
        need[graph.expanded] = 0
        need[graph.corners()] = 0  # a corner is no mixture
        chosen = _largest(need, len(need))
        chosen = chosen[work[graph.face_of[chosen]].cumsum() <= _MIXING_WORK]
        self._age[chosen] = 0
        for f in np.unique(graph.face_of[chosen]):
            face, rows = graph.faces[f], graph.row_of[chosen[graph.face_of[chosen] == f]]
            points, values = face.beliefs[face.points], graph.upper[face.nodes[face.points]]
            for some in self._clock.chunks(len(rows), 4 * work[f]):
                i = rows[some]
                face.basis[i], face.weights[i] = cheapest_mixtures(
                    face.beliefs[i], points, values, face.basis[i], self._clock
                )

    def step(self) -> bool:
        """One round. False if it found nothing to expand and moved no bound."""
        graph, plans = self._graph, self._plans
        lower, upper = self.bounds()
        enough = 0.02 * (upper - lower) * max(1 - self._problem.gamma, 1e-3)
        noise = 1e-13 * max(abs(graph.upper).max(), abs(plans.lower).max())
        gaps = graph.upper - plans.lower

        visits, own = self._visits()
        count = min(graph.room(), 8 + int(_GROWTH * len(graph.expanded)))
        # Before its first mixture, a belief's gap says little about what expanding it would gain.
        ready = graph.corners()
        ready[self._mixed] = True
        chosen = _largest(visits * own * (own > noise) * ready, count)
        if len(chosen):
            graph.expand(chosen)
            plans.cover_new_nodes()
            self._link()
        mixed = len(self._mixed)
        for _ in range(2):
            plans.improve(sweeps=15, enough=enough)
        self._improve_mixtures(self._visits()[0])
        self._link()
        self._tighten_upper(enough)
        if len(chosen) or len(self._mixed) > mixed:
            return True
        return (gaps - (graph.upper - plans.lower)).max() > noise


def _largest(scores: np.ndarray, count: int) -> np.ndarray:
    """The positions of the `count` largest scores that are positive, the largest first."""
    positive = np.flatnonzero(scores > 0)
    return positive[np.argsort(-scores[positive], kind="stable")[: max(count, 0)]]
