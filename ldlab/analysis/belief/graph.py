"""The beliefs met so far, and how actions and observations lead from one to another."""

import numpy as np
from scipy import sparse

from ldlab.analysis.belief.problem import Clock, Problem

MAX_ENTRIES = 12_000_000  # of all beliefs together; the search then holds well under 1 GiB
_OVERHEAD = 12  # entries' worth of bookkeeping for each belief


class TooLarge(Exception):
    """Even the beliefs that are sure of their state do not fit."""


class Face:
    """The beliefs that follow one observation. They are stored on its `states` alone.

    The first rows are the corners: the beliefs that are sure of their state.
    """

    def __init__(self, states: np.ndarray) -> None:
        d = len(states)
        self.states, self.beliefs, self.nodes = states, np.zeros((0, d)), np.zeros(0, int)
        # The rows that others are mixed from: the corners, then the expanded beliefs.
        self.points = np.arange(d)
        # Each belief's mixture, as positions in `points` and weights. All zero until it has one.
        self.basis, self.weights = np.zeros((0, d), np.int32), np.zeros((0, d))
        self.known: dict[bytes, int] = {}  # a rounded belief -> its node


class Graph:
    """A node is a belief. An expanded node has an edge for each action and possible observation."""

    def __init__(self, problem: Problem, q: np.ndarray, clock: Clock) -> None:
        self.problem, self._q, self._clock = problem, q, clock
        self.upper = np.zeros(0)
        self.face_of, self.row_of = np.zeros(0, int), np.zeros(0, int)
        self.entries = 0
        # Row i of these belongs to the node expanded[i].
        self.expanded = np.zeros(0, int)
        self.beliefs = np.zeros((0, problem.S))
        self.rewards = np.zeros((0, problem.A))
        self.targets = np.zeros((0, problem.A, problem.O), np.int32)
        self.chances = np.zeros((0, problem.A, problem.O))

        supports, which = np.unique(problem.Phi.T > 0, axis=0, return_inverse=True)
        self._face_after = which.ravel()
        self.faces: list[Face] = []
        for support in supports:
            clock.check()
            d = int(support.sum())
            if self.entries + d * d > MAX_ENTRIES:
                raise TooLarge
            self.faces.append(Face(np.flatnonzero(support)))
            self._add(len(self.faces) - 1, np.eye(d))
        targets, chances = self._observe(problem.p0[None])
        self.start = np.bincount(targets[0], chances[0], minlength=len(self.upper))

    def _add(self, f: int, beliefs: np.ndarray) -> np.ndarray:
        """The node of each belief. New ones start from the informed bound."""
        face, first = self.faces[f], len(self.upper)
        nodes = np.empty(len(beliefs), int)
        fresh: list[int] = []
        for i, key in enumerate(np.rint(beliefs * (1e12 * beliefs.shape[1]))):
            nodes[i] = face.known.setdefault(key.tobytes(), first + len(fresh))
            if nodes[i] == first + len(fresh):
                fresh.append(i)
        new = beliefs[fresh]
        self.upper = np.append(self.upper, (new @ self._q[face.states]).max(axis=1))
        self.face_of = np.append(self.face_of, np.full(len(new), f))
        self.row_of = np.append(self.row_of, len(face.nodes) + np.arange(len(new)))
        self.entries += new.size + _OVERHEAD * len(new)
        corners = np.tile(np.arange(new.shape[1], dtype=np.int32), (len(new), 1))
        face.nodes = np.append(face.nodes, nodes[fresh])
        face.beliefs = np.vstack([face.beliefs, new])
        face.basis = np.vstack([face.basis, corners])
        face.weights = np.vstack([face.weights, np.zeros_like(new)])
        return nodes

    def _observe(self, predictions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each predicted belief and each observation, the node that follows and its chance."""
        chances = predictions @ self.problem.Phi
        targets = np.zeros(chances.shape, np.int32)
        for f in np.unique(self._face_after[chances.any(axis=0)]):
            self._clock.check()
            states = self.faces[f].states
            i, o = np.nonzero(chances * (self._face_after == f))
            joint = predictions[np.ix_(i, states)] * self.problem.Phi[np.ix_(states, o)].T
            targets[i, o] = self._add(f, joint / chances[i, o, None])
        return targets, chances

    def corners(self) -> np.ndarray:
        """Which nodes are sure of their state."""
        return self.row_of < np.array([len(face.states) for face in self.faces])[self.face_of]

    def room(self) -> int:
        """How many more nodes can be expanded at once, whatever follows them."""
        p = self.problem
        each = p.S + p.A * (np.count_nonzero(p.Phi) + _OVERHEAD * p.O)
        return min(MAX_ENTRIES - self.entries, max(each, MAX_ENTRIES // 10)) // each

    def expand(self, nodes: np.ndarray) -> None:
        p = self.problem
        beliefs = np.zeros((len(nodes), p.S))
        for belief, node in zip(beliefs, nodes, strict=True):
            face, row = self.faces[self.face_of[node]], self.row_of[node]
            belief[face.states] = face.beliefs[row]
            face.weights[row] = 0
            if row >= len(face.states):
                face.points = np.append(face.points, row)
        predictions = np.stack([beliefs @ T for T in p.T], axis=1).reshape(-1, p.S)
        targets, chances = self._observe(predictions)
        self.expanded = np.append(self.expanded, nodes)
        self.beliefs = np.vstack([self.beliefs, beliefs])
        self.rewards = np.vstack([self.rewards, beliefs @ p.R])
        self.targets = np.vstack([self.targets, targets.reshape(-1, p.A, p.O)])
        self.chances = np.vstack([self.chances, chances.reshape(-1, p.A, p.O)])
        self.start = np.pad(self.start, (0, len(self.upper) - len(self.start)))
        self.entries += beliefs.size + chances.size

    def edges(self) -> sparse.csr_array:
        """The chance of reaching each node, with one row for each expanded node and action."""
        i, a, o = np.nonzero(self.chances)
        return sparse.csr_array(
            (self.chances[i, a, o], (i * self.problem.A + a, self.targets[i, a, o])),
            shape=(self.rewards.size, len(self.upper)),
        )

    def mixtures(self) -> tuple[np.ndarray, sparse.csr_array]:
        """The nodes that have a mixture, and each one's weights on the other nodes."""
        rows, columns, weights = [], [], []
        for face in self.faces:
            i, j = np.nonzero(face.weights)
            rows.append(face.nodes[i])
            columns.append(face.nodes[face.points[face.basis[i, j]]])
            weights.append(face.weights[i, j])
        mixed, row = np.unique(np.concatenate(rows), return_inverse=True)
        entries = np.concatenate(weights), (row, np.concatenate(columns))
        return mixed, sparse.csr_array(entries, shape=(len(mixed), len(self.upper)))
