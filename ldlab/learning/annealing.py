"""Learning a deterministic memory by simulated annealing (Algorithm 4 and Appendix E.6)."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from tqdm import tqdm

from ldlab._support.arrays import interruptible, norm
from ldlab._support.limits import check_room
from ldlab._support.table import Table
from ldlab._support.validation import ModelError, as_count, as_pair, as_positive, check_type
from ldlab.core.agent import MemoryLike, PolicyLike, as_memory, as_policy, checked_agent
from ldlab.core.model import POMDP
from ldlab.learning.objectives import OwnObjective, evaluate
from ldlab.learning.oracles import Oracle, exact_oracle
from ldlab.learning.results import Agent, with_probe
from ldlab.learning.search import as_start

# The paper names none of these. Temperatures are shares of Λ at the start, so rewards may have
# any scale. Hotter trials escape more local minima and settle less well; steps cost time.
STEPS = 400
RESTARTS = 5
TEMPERATURES = (0.001, 0.03)

_TIE = 1e-9  # of Λ at the start: rounding must not decide which of two equal memories is best


class Edit(NamedTuple):
    """Send (observation, memory, action) to the memory state `target`. None means all of them."""

    observation: str | None
    memory: int | None
    action: str | None
    target: int

    def __str__(self) -> str:
        seen = "any observation" if self.observation is None else self.observation
        held = "any memory" if self.memory is None else f"memory {self.memory}"
        done = "any action" if self.action is None else f"action {self.action}"
        return f"{seen}, {held}, {done} → memory {self.target}"


class Proposal(NamedTuple):
    """An edit, the Λ that it would give, and what became of it."""

    edit: Edit
    discrepancy: float
    temperature: float
    accepted: bool


class _Measured(NamedTuple):
    """A memory as `table[o,m,a]` of next states, its Λ, and the entries that the agent uses."""

    table: np.ndarray
    discrepancy: float
    used: np.ndarray


class Schedule(NamedTuple):
    """One trial's temperature: it falls exponentially from `start` to `end`, then stays."""

    start: float
    end: float
    cooling_steps: float

    @classmethod
    def draw(cls, rng: np.random.Generator, low: float, high: float, steps: int) -> "Schedule":
        end, start = np.sort(rng.uniform(low, high, 2))
        share_at_end = rng.uniform(0.1, 0.9)
        return cls(float(start), float(end), steps * (1 - share_at_end))

    def at(self, step: int) -> float:
        return self.start * (self.end / self.start) ** min(1, step / self.cooling_steps)


def _temperature_bounds(temperatures: Any) -> tuple[float, float]:
    bounds = as_pair("temperatures", temperatures, "(lowest, highest)")
    low, high = (as_positive("temperatures", bound) for bound in bounds)
    if low > high:
        raise ModelError(f"temperatures must be (lowest, highest), but {low:g} is above {high:g}")
    return low, high


class Annealer:
    """A `MemorySearch` by hill climbing. It starts afresh after every `trial_steps` edits.

    The model lends only its labels: all that the search knows of values comes from the oracle.
    """

    def __init__(
        self,
        model: POMDP,
        pi: PolicyLike,
        bits: int = 1,
        seed: int = 0,
        *,
        size: int | None = None,
        init: MemoryLike | None = None,
        objective: OwnObjective | None = None,
        trial_steps: int = STEPS,
        temperatures: tuple[float, float] = TEMPERATURES,
        oracle: Oracle | None = None,
    ) -> None:
        M, first = as_start(model, bits, size, init)
        check_type("oracle", oracle, Callable | None, "a function")
        check_type("objective", objective, Callable | None, "a function")
        if oracle and objective:
            raise ModelError("your own objective asks no oracle; give one or the other")
        if first is not None and not np.isin(first, (0, 1)).all():
            raise ModelError("hill climbing needs a deterministic init, with chances of 0 and 1")
        if M == 1:
            raise ModelError("hill climbing needs bits to be at least 1: there is nothing to edit")
        self.model = model
        self.trial_steps = as_count("steps", trial_steps, 1)
        self._bounds = _temperature_bounds(temperatures)
        self._rng = np.random.default_rng([as_count("seed", seed), 2])
        self._pi = np.asarray(as_policy(model, pi, M))
        self._oracle, self._objective = oracle or exact_oracle(model), objective
        self._one_hot = np.eye(M)
        # An edit may lead to any memory state, so with γ = 1 episodes must end from all of them.
        checked_agent(model, self._pi, np.full((*self._pi.shape, M), 1 / M))
        holding = np.indices(self._pi.shape)[1]  # the memory that never changes state
        self._best = self._first = self._measure(holding if first is None else first.argmax(axis=3))
        self._unit = abs(self._first.discrepancy)
        self.proposals: list[Proposal] = []
        self._history = [self._first.discrepancy]
        self._restart()

    def _measure(self, next_memory: np.ndarray) -> _Measured:
        memory = self._one_hot[next_memory]
        if self._objective:
            found = evaluate(self._objective, self.model, self._pi, memory)
            return _Measured(next_memory, found, np.ones(self._pi.shape, dtype=bool))
        td, mc = map(np.asarray, self._oracle(self._pi, memory))
        if td.shape != self._pi.shape or mc.shape != self._pi.shape:
            raise ModelError(f"the oracle must return two tables of shape {self._pi.shape}")
        gap = td - mc
        used = ~np.isnan(gap) & (self._pi > 0)
        found = float(norm(gap[used], self._pi[used]))
        if not math.isfinite(found) or not used.any():
            raise ModelError("the oracle returned infinite values, or none at all")
        return _Measured(next_memory, found, used)

    def _restart(self) -> None:
        self._current = self._first
        self._schedule = Schedule.draw(self._rng, *self._bounds, self.trial_steps)
        self._trial_began = self.steps

    def _neighbour(self) -> tuple[Edit, np.ndarray]:
        """One of the (O+1)(M+1)(A+1)M edits, uniformly among those that change something."""
        O, M, A = shape = self._pi.shape
        while True:
            *drawn, target = self._rng.integers([O + 1, M + 1, A + 1, M]).tolist()
            o, m, a = (None if i == size else i for i, size in zip(drawn, shape, strict=True))
            edited = self._current.table.copy()
            edited[tuple(slice(None) if i is None else i for i in (o, m, a))] = target
            if (edited != self._current.table).any():
                observation = None if o is None else self.model.observations[o]
                action = None if a is None else self.model.actions[a]
                return Edit(observation, m, action, target), edited

    def _step(self) -> None:
        if self.steps - self._trial_began == self.trial_steps:
            self._restart()
        edit, edited = self._neighbour()
        current, temperature = self._current, self.temperature
        # Many edits touch only entries that are never used, and need no question to the oracle.
        matters = (edited != current.table)[current.used].any()
        proposed = self._measure(edited) if matters else current._replace(table=edited)
        # A rise of Δ is accepted with probability exp(-Δ / temperature), and a fall always.
        rise = proposed.discrepancy - current.discrepancy
        accepted = rise <= temperature * self._rng.exponential()
        if accepted:
            self._current = proposed
        if proposed.discrepancy < self.best_discrepancy - _TIE * self._unit:
            self._best = proposed
        self.proposals.append(Proposal(edit, proposed.discrepancy, temperature, accepted))
        self._history.append(self.discrepancy)

    @interruptible()
    def run(self, steps: int, progress: str | None = None) -> "Annealer":
        """Propose exactly `steps` more edits; `progress` is the title of a progress bar."""
        edits = range(as_count("steps", steps))
        check_room(300 * edits.stop, f"the records of {edits.stop:,} steps")
        for _ in tqdm(edits, desc=progress, unit="edit") if progress else edits:
            self._step()
        return self

    @property
    def steps(self) -> int:
        return len(self.proposals)

    @property
    def trial(self) -> int:
        """The number of restarts so far."""
        return self._trial_began // self.trial_steps

    @property
    def temperature(self) -> float:
        """In units of Λ."""
        return self._unit * self._schedule.at(self.steps - self._trial_began)

    @property
    def discrepancy(self) -> float:
        return self._current.discrepancy

    @property
    def best_discrepancy(self) -> float:
        return self._best.discrepancy

    @property
    def memory(self) -> Table:
        """The memory that the search stands on; its Λ is `discrepancy`."""
        return as_memory(self.model, self._one_hot[self._current.table])

    def result(self) -> Agent:
        """The best memory of all steps, and the Λ stood on at the start and after each."""
        best = self._one_hot[self._best.table]
        return with_probe(self.model, best, self._pi, np.array(self._history))


def anneal_memory(
    model: POMDP,
    pi: PolicyLike,
    bits: int = 1,
    *,
    size: int | None = None,
    init: MemoryLike | None = None,
    objective: OwnObjective | None = None,
    steps: int = STEPS,
    restarts: int = RESTARTS,
    seed: int = 0,
    temperatures: tuple[float, float] = TEMPERATURES,
    oracle: Oracle | None = None,
    progress: bool = False,
) -> Agent:
    """Hill climbing: `restarts` trials of `steps` edits each, with `pi` held fixed.

    It returns the best memory of all steps, as the paper's text says; its pseudocode looks only
    at the end of each trial. `size`, `init` and `objective` are as for `learn_memory`, but `init`
    must be deterministic, and the objective need not be differentiable.
    """
    annealer = Annealer(
        model,
        pi,
        bits,
        seed,
        size=size,
        init=init,
        objective=objective,
        trial_steps=steps,
        temperatures=temperatures,
        oracle=oracle,
    )
    edits = steps * as_count("restarts", restarts, 1)
    return annealer.run(edits, "memory" if progress else None).result()
