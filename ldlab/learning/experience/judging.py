"""What an agent would earn, as far as a log can tell, and how far that figure can be trusted.

The ascent exploits its critic's errors, so one estimate is not enough. The thresholds were set on
the paper's seven models, a long T-Maze, Heaven-Hell and RockSample, with seeds from 1000.
`studies.trust` measures them on other seeds and problems.
"""

import math
from typing import NamedTuple

import numpy as np

from ldlab.learning.experience.ascent import Candidate
from ldlab.learning.experience.critic import LARGEST_GAMMA, Critic
from ldlab.sampling.discrepancies import discrepancy
from ldlab.sampling.episodes import Episodes, select

# Agents are compared by their estimates less this many standard errors. With fewer, luck wins more
# often; with more, a good memory that is hard to measure loses to none.
_ERRORS_OFF = 1.0
# An error above this share of the gain over acting at random is doubtful. A lower share warns
# of more bad estimates, and of more good ones too.
_DOUBTFUL_SHARE = 0.2
_TESTED_STEPS = 50_000  # the test is slow on more, and a gap that needs more to show is slight


class Return(NamedTuple):
    """An estimate, and its standard error."""

    value: float
    error: float

    @property
    def safe(self) -> float:
        return self.value - _ERRORS_OFF * self.error

    def __str__(self) -> str:
        return f"{self.value:.3g} ± {self.error:.2g}"


def _best_episode(episodes: Episodes) -> float:
    """The highest return. One that was cut short is taken to go on as well as any step did."""
    time_left = episodes.gamma**episodes.lengths / (1 - min(episodes.gamma, LARGEST_GAMMA))
    rest = np.where(episodes.ended, 0, time_left * max(episodes.rewards.max(), 0))
    return float((episodes.returns + rest).max())


class Judge:
    """Asks three critics. An agent's own `estimate` is from a cautious one, of the training
    episodes. The others are plain: one of the whole log, and one of the held-out episodes.

    A `negligible` difference in return is no reason to prefer an agent.
    """

    def __init__(self, episodes: Episodes, held_out: Episodes) -> None:
        self._episodes = episodes
        self._whole, self._held_out = (Critic(log, cautious=False) for log in (episodes, held_out))
        self.negligible = self._whole.negligible
        O, A = self._whole.tried.shape
        uniform = np.full((O, 1, A), 1 / A), np.ones((O, 1, A, 1))
        self._at_random = self._whole.expected_return(*uniform)
        self._best_episode = _best_episode(episodes)

    def _estimate(self, agent: Candidate) -> Return:
        # The cautious critic errs low. The whole log's errs high, as the agent was fitted to it.
        high, noise = self._whole.return_and_error(agent.pi, agent.mu)
        value, disagreement = (agent.estimate + high) / 2, (high - agent.estimate) / 2
        # The held-out critic is noisy, and counts only where it is lower than its noise explains.
        check, its_noise = self._held_out.return_and_error(agent.pi, agent.mu)
        shortfall = math.sqrt(max(max(value - check, 0) ** 2 - its_noise**2, 0)) / 2
        found = Return(value - shortfall, math.hypot(noise, disagreement, shortfall))
        # An agent can join the best parts of several episodes. But a rough estimate above them all
        # is more often a loop in the critic, which pays one reward again and again.
        excess = found.value - self._best_episode
        if excess > 0 and self._is_rough(found, _DOUBTFUL_SHARE / 2):
            return Return(self._best_episode, math.hypot(found.error, excess))
        return found

    def _is_rough(self, found: Return, share: float) -> bool:
        return found.error > share * abs(found.value - self._at_random) + self.negligible

    def best(self, agents: list[Candidate]) -> list[tuple[Candidate, Return]]:
        """Those with the highest safe return, which is never above the cautious estimate."""
        judged, bar = [], -math.inf
        for agent in sorted(agents, key=lambda agent: -agent.estimate):
            if agent.estimate >= bar:
                judged.append((agent, self._estimate(agent)))
                bar = max(bar, judged[-1][1].safe - self.negligible)
        return [(agent, found) for agent, found in judged if found.safe >= bar]

    def margin(self, found: Return, baseline: Return) -> float:
        """By how much a memory's safe return must beat the baseline's, if it is to be kept.

        A gain within the errors is believed only if the log shows that something is hidden.
        """
        clear = 2 * baseline.error + self.negligible
        if self.negligible < found.safe - baseline.safe <= clear:
            first = select(self._episodes, np.flatnonzero(self._episodes.starts < _TESTED_STEPS))
            if discrepancy(first).p_value > 0.05:
                return clear
        return self.negligible

    def doubts(self, found: Return) -> list[str]:
        if not self._is_rough(found, _DOUBTFUL_SHARE):
            return []
        return [
            f"the return of {found} is doubtful: acting at random earns about "
            f"{self._at_random:.3g}, and the agent relies on steps that the log seldom holds. "
            "Log more episodes, or try the agent out"
        ]
