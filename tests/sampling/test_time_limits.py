"""Cutting an episode short adds no bias on any route, and does not look like hidden state."""

from dataclasses import replace

import gymnasium
import numpy as np
import pytest

import ldlab
from ldlab import envs, sampling
from ldlab.sampling.episodes import complete_steps, select, settled
from ldlab.sampling.interaction import Recorder

# One state, which pays 1 and ends the episode half of the time.
COIN = ldlab.POMDP(T=[[[0.5, 0.5]], [[0, 1]]], R=[[1], [0]], Phi=np.eye(2), p0=[1, 0], gamma=0.9)
VALUE, COUNT = 1 / (1 - 0.45), 8000
WHOLE = sampling.rollouts(COIN, [[1], [1]], episodes=COUNT)


def from_limits(limits, recorded):
    """WHOLE with a time limit for each episode, and the final observation where it is recorded."""
    lengths, ended = np.minimum(WHOLE.lengths, limits), WHOLE.lengths <= limits
    recorded = np.broadcast_to(recorded, COUNT) | ended
    seen = [
        [0] * n + [int(end)][: int(r)] for n, end, r in zip(lengths, ended, recorded, strict=True)
    ]
    actions, rewards = ([[x] * n for n in lengths] for x in (0, 1))
    return sampling.from_arrays(seen, actions, rewards, ended=ended, gamma=0.9)


def from_copies(mode):
    makers = [lambda: gymnasium.wrappers.TimeLimit(envs.to_gymnasium(COIN), 2)] * 4
    recorder = Recorder(gymnasium.vector.SyncVectorEnv(makers, autoreset_mode=mode), 0.9, 7, 0)
    return recorder.record(np.ones((2, 1, 1)), np.ones((2, 1, 1, 1)), steps=COUNT)


def from_table(flags, final_rows, **settings):
    """Episodes with a limit of 3 steps. As in Gymnasium, one that ends there is also truncated."""
    rows = []
    for i, whole in enumerate(WHOLE.lengths.tolist()):
        rows += [(i, 0, 0, 1, t + 1 == whole, t == 2) for t in range(min(whole, 3))]
        if final_rows:
            rows.append((i, int(whole <= 3), None, None, None, None))
    names = "episode", "observation", "action", "reward", "terminated", "truncated"
    table = dict(zip(names, zip(*rows, strict=True), strict=True))
    return sampling.from_table(
        {key: table[key] for key in [*names[:4], *flags]}, gamma=0.9, **settings
    )


RANDOM = np.random.default_rng(1).integers(1, 5, COUNT)
HALF = np.arange(COUNT) % 2 == 0
ROUTES = {
    "rollouts": lambda: sampling.rollouts(COIN, [[1], [1]], episodes=COUNT, horizon=3),
    "one step": lambda: sampling.rollouts(COIN, [[1], [1]], episodes=COUNT, horizon=1),
    "gymnasium": lambda: sampling.from_gymnasium(
        envs.to_gymnasium(COIN), gamma=0.9, episodes=COUNT, horizon=2
    ),
    "copies that reset in the next step": lambda: from_copies("NextStep"),
    "copies that reset in the same step": lambda: from_copies("SameStep"),
    "no final observation": lambda: from_limits(3, False),
    "some final observations": lambda: from_limits(3, HALF),
    "random limits": lambda: from_limits(RANDOM, True),
    "random limits, no final observation": lambda: from_limits(RANDOM, False),
    "table": lambda: from_table(["terminated", "truncated"], False),
    "table, truncated alone": lambda: from_table(["truncated"], True),
    "table, horizon alone": lambda: from_table([], False, horizon=3),
    "selected": lambda: select(WHOLE, np.arange(COUNT), 2),
    "settled, then selected": lambda: select(settled(from_limits(3, True)), np.arange(COUNT), 2),
    "two limits, one with a final observation": lambda: from_limits(np.where(HALF, 4, 2), HALF),
}


@pytest.mark.parametrize("route", ROUTES)
def test_the_values_are_unbiased_and_the_test_is_quiet(route):
    log = ROUTES[route]()
    for q in sampling.td(log), sampling.mc(log):
        # Dropping only the steps that were cut would be 0.09 off.
        assert q.values.max() == pytest.approx(VALUE, abs=0.04)
    for general in sampling.gvf(log):
        assert general.values.flat[0] == pytest.approx(VALUE, abs=0.04)
    assert min(sampling.discrepancy(log).p_value, sampling.gvd(log).p_value) > 0.005


def test_a_final_observation_is_worth_the_mean_over_the_actions_taken_there():
    seen, done, paid = [["a", "b"], ["b"], ["b"], ["b"]], [[0], [0], [0], [1]], [[1], [3], [3], [9]]
    log = sampling.from_arrays(seen, done, paid, ended=[False, True, True, True], gamma=0.5)
    for q in sampling.td(log), sampling.mc(log):
        assert q["a", "0"] == pytest.approx(1 + 0.5 * (3 + 3 + 9) / 3)


def test_without_it_every_episode_loses_the_step_at_the_limit():
    log = from_limits(3, False)
    assert (complete_steps(settled(log)) == (log.times < 2)).all()
    assert complete_steps(settled(from_limits(WHOLE.lengths, False))).all()


def test_an_unknown_final_memory_makes_the_final_observation_useless():
    log = sampling.rollouts(COIN, [[1], [1]], {"*": 1}, episodes=50, horizon=2)
    assert settled(log).memories[settled(log).added].all() and settled(log).added.any()
    assert not settled(replace(log, final_memories=None)).added.any()
