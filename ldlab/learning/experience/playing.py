"""Spending a budget of steps in an environment, on logs and on measuring agents."""

import math
from typing import Any, NamedTuple

import numpy as np
from tqdm import tqdm

from ldlab._support.dice import Dice
from ldlab._support.limits import check_room
from ldlab._support.validation import ModelError
from ldlab.learning.experience.ascent import Candidate
from ldlab.learning.experience.judging import Return
from ldlab.sampling.episodes import STEP_BYTES, Episodes
from ldlab.sampling.interaction import Recorder

SHARES = 20  # the budget is spent in twentieths
_LEAST_TURNS = 10  # in one share, for each copy of the environment
_MOST_LOST = 0.02  # twice the share of the discounted time that the usual horizon leaves out


def _horizon(gamma: float) -> int:
    """Long enough for γᵗ to fall below 0.01, but from 100 to 1,000 steps."""
    bounded = min(max(gamma, 0.955), 0.999)
    return min(math.ceil(math.log(0.01, bounded)), 1000)


def recorder_for(env: Any, gamma: float, steps: int, seed: int) -> Recorder:
    check_room(4 * STEP_BYTES * steps // SHARES, f"the logs of {steps:,} steps")
    # A small budget still needs several episodes in each log.
    longest = max(steps // (5 * SHARES), 1)
    recorder = Recorder(env, gamma, min(_horizon(gamma), longest), seed)
    least = SHARES * _LEAST_TURNS * max(recorder.env.copies or 1, 5)
    if steps < least:
        raise ModelError(f"{steps:,} steps are too few; this environment needs at least {least:,}")
    return recorder


class Measurement(NamedTuple):
    """The mean return of episodes of at most `limit` steps, and the share of the discounted time
    that this limit left out."""

    mean: Return
    limit: int
    lost: float


class Player:
    def __init__(
        self, recorder: Recorder, steps: int, rng: np.random.Generator, bar: tqdm | None
    ) -> None:
        self._recorder, self._share, self._rng, self._bar = recorder, steps // SHARES, rng, bar

    def _spent(self, steps: int) -> None:
        if self._bar is not None:
            self._bar.update(steps)

    def log(self, agent: Candidate, exploration: float, shares: int) -> Episodes:
        """`exploration` is the share of random actions."""
        pi = (1 - exploration) * agent.pi + exploration / agent.pi.shape[-1]
        log = self._recorder.record(pi, agent.mu, shares * self._share)
        self._spent(shares * self._share)
        return log

    def measure(self, agent: Candidate, shares: int) -> Measurement:
        """An episode counts only if it has the whole limit before it, so long ones count too."""
        steps, copies = shares * self._share, self._recorder.env.copies
        limit = min(self._recorder.horizon, steps // (copies or 1))
        if copies is None:
            log = self._recorder.record(agent.pi, agent.mu, steps)
            counted = log.starts <= steps - limit
            returns, cut = log.returns[counted], (~log.ended & (log.lengths == limit))[counted]
        else:
            returns, cut = self._side_by_side(agent, steps // copies, limit)
        self._spent(steps)
        mean = Return(float(returns.mean()), float(returns.std(ddof=1)) / math.sqrt(len(returns)))
        return Measurement(mean, limit, float(cut.mean()) * self._recorder.gamma**limit)

    def _side_by_side(self, agent: Candidate, turns: int, limit: int) -> list[np.ndarray]:
        """Returns, and which were cut. Each copy plays one episode, and then all start again."""
        env, gamma, M = self._recorder.env, self._recorder.gamma, agent.pi.shape[1]
        choose = Dice((agent.pi[..., None] * agent.mu).reshape(len(agent.pi), M, -1))
        rounds = []
        while turns >= limit:
            o = env.reset(None)
            m, returns, playing = np.zeros_like(o), np.zeros(len(o)), np.ones(len(o), bool)
            for t in range(limit):
                a, m = np.divmod(choose.roll(self._rng, o, m), M)
                o, rewards, ended, truncated, _ = env.step_all(a)
                returns += playing * gamma**t * rewards
                playing &= ~(ended | truncated)
                turns -= 1
                if not playing.any():
                    break
            rounds.append((returns, playing))
        return [np.concatenate(column) for column in zip(*rounds, strict=True)]

    def cut_short(self, *measurements: Measurement) -> list[str]:
        """A note, if the limit took a share of the returns that matters."""
        _, limit, lost = max(measurements, key=lambda measurement: measurement.lost)
        if lost <= _MOST_LOST:
            return []
        budget_too_small = limit < _horizon(self._recorder.gamma)
        remedy = "allow more steps for each copy" if budget_too_small else "use a smaller gamma"
        return [
            f"the returns are cut short: they count an episode's first {limit:,} steps, which "
            f"leaves out {lost:.0%} of the discounted time; {remedy}"
        ]
