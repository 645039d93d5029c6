"""Λ and the GVD from episodes alone."""

import gymnasium
import numpy as np
import pytest
from random_models import noisy_model, random_agent

import ldlab
from ldlab import envs, sampling
from ldlab.envs import examples

WALK = {"*": "right", "junction": {"up": 2 / 3, "down": 1 / 3}}


def as_lists(data):
    ends = data.lengths.cumsum()[:-1]
    return [np.split(column, ends) for column in (data.observations, data.actions, data.rewards)]


@pytest.mark.parametrize("size", [None, 2])
def test_the_gap_is_mc_minus_td_when_episodes_are_cut(size):
    model = noisy_model(0)
    data = sampling.rollouts(model, *random_agent(model, 0, size), episodes=60, horizon=7)
    estimate = sampling.discrepancy(data)
    assert np.allclose(estimate.gap, sampling.mc(data) - sampling.td(data), atol=1e-10)
    assert (estimate.episodes, estimate.cut_short) == (60, 60)


@pytest.mark.parametrize(
    ("model", "pi", "memory"),
    [
        (envs.tmaze(), WALK, None),
        (envs.tmaze(), WALK, {"blue": 0, "red": 1}),
        (envs.tmaze(2, gamma=1), WALK, None),
        (envs.tiger(), {"*": "listen", "hear-left": {"listen": 0.2, "open-right": 0.8}}, None),
    ],
)
def test_the_estimate_approaches_the_closed_form(model, pi, memory):
    estimate = sampling.discrepancy(sampling.rollouts(model, pi, memory, episodes=20_000))
    exact = ldlab.discrepancy(model, pi, memory=memory)
    assert estimate.value == pytest.approx(exact, rel=0.06) and estimate.p_value == 0.001
    assert estimate.noise < exact / 5


def test_noise_is_the_size_of_an_estimate_of_zero():
    block = examples.block_mdp()
    pi = ldlab.uniform_policy(block)
    data = (sampling.rollouts(block, pi, episodes=100, seed=seed, horizon=30) for seed in range(60))
    squares = np.mean([(e.value**2, e.noise**2) for e in map(sampling.discrepancy, data)], axis=0)
    assert squares[0] == pytest.approx(squares[1], rel=0.3)


def test_rounding_is_not_evidence():
    model = examples.blurred(envs.tmaze(3), 0)
    data = sampling.rollouts(model, {"*": "right", "junction-up": "up", "junction-down": "up"})
    for estimate in sampling.discrepancy(data), sampling.gvd(data):
        assert (estimate.value, estimate.p_value) == (0, 1)


def test_the_p_value_ignores_the_unit_of_reward():
    data = sampling.rollouts(envs.tmaze(), WALK, episodes=8)
    o, a, r = as_lists(data)
    p_values = {
        sampling.discrepancy(
            sampling.from_arrays(o, a, [unit * x for x in r], ended=True, gamma=0.9)
        ).p_value
        for unit in (1e-20, 1, 1e20)
    }
    assert len(p_values) == 1 and 0.001 < p_values.pop() < 1


def test_recorded_rewards_and_uneven_discounts_detect_parity():
    data = sampling.rollouts(envs.parity(), {"*": "match"}, episodes=300)
    assert sampling.gvd(data, "reward", {"second-red": 0.2}).p_value == 0.001
    assert sampling.gvd(data, "reward").p_value > 0.05


def test_unseen_pairs_are_named_and_blank():
    data = sampling.from_arrays(
        [["a", "b"], ["a", "c"]], [[0, 0], [1]], [[0, 1], [5]], ended=[True, False], gamma=1
    )
    estimate = sampling.discrepancy(data)
    assert estimate.unseen == (("b", "1"), ("c", "0"), ("c", "1"))
    assert estimate.gap.blank.sum() == 3 and estimate.cut_short == 1
    assert "1 cut short; 3 entries never tried" in repr(estimate)


def test_arrays_give_what_rollouts_give():
    data = sampling.rollouts(envs.tiger(), ldlab.uniform_policy(envs.tiger()), horizon=3)
    o, a, r = as_lists(data)
    o = [[*seen, last] if last >= 0 else seen for seen, last in zip(o, data.final, strict=True)]
    again = sampling.from_arrays(o, a, r, ended=data.ended, gamma=data.gamma)
    for test in sampling.discrepancy, sampling.gvd:
        assert repr(test(again)) == repr(test(data))


def test_a_final_observation_lasts_for_ever():
    data = sampling.from_arrays([["go", "won"], ["won"]], [[0], []], [[0], []], ended=1, gamma=0.5)
    assert sampling.gvf(data, {"won": 1}).mc["go"] == pytest.approx(0.5 / (1 - 0.5))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"observations": [0, 1]}, "one sequence for each episode"),
        ({"observations": ["ab"]}, "one sequence for each episode"),
        ({"observations": [[0.5, 0.7]]}, "whole numbers"),
        ({"observations": [[0, 1], [0]]}, "2 episodes of observations"),
        ({"actions": [[0]]}, "episode 0 has 2 observations, 1 actions and 2 rewards"),
        ({"rewards": [[0, np.inf]]}, "finite"),
        ({"ended": [True, False]}, "ended"),
        ({"ended": "yes"}, "ended"),
        ({"ended": [[1], []]}, "ended"),
        ({"gamma": 2}, "gamma"),
        ({"observations": [], "actions": [], "rewards": []}, "no steps"),
        ({"observations": [[0]], "actions": [[0]], "rewards": [[0]], "ended": False}, "complete"),
        ({"observations": [[0, 0]], "ended": False, "gamma": 1}, "too few of them end"),
    ],
)
def test_bad_episodes_are_refused(changes, message):
    good = {"observations": [[0, 1]], "actions": [[0, 0]], "rewards": [[0, 1]]}
    with pytest.raises(ldlab.ModelError, match=message):
        sampling.discrepancy(sampling.from_arrays(**good | {"ended": True, "gamma": 0.9} | changes))


class Corridor(gymnasium.Env):
    """The T-Maze, with spaces that do not start at 0."""

    observation_space = gymnasium.spaces.Discrete(5, start=10)
    action_space = gymnasium.spaces.Discrete(4, start=-1)
    maze = envs.tmaze(1)

    def _show(self):
        return 10 + self.maze.Phi[self.state].argmax()

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.state = self.np_random.integers(2)
        return self._show(), {}

    def step(self, action):
        reward = self.maze.R[self.state, action + 1]
        self.state = self.maze.T[self.state, action + 1].argmax()
        return self._show(), reward, self.maze.terminal[self.state], False, {}


def test_gymnasium_gives_the_models_values():
    pi = ldlab.as_policy(Corridor.maze, WALK)
    with pytest.warns(UserWarning, match="matched by position"):
        data = sampling.from_gymnasium(Corridor(), pi, gamma=0.9, episodes=4000)
    exact = ldlab.discrepancy(Corridor.maze, pi)
    assert sampling.discrepancy(data).value == pytest.approx(exact, rel=0.1)
    assert data.axes["action"] == ("-1", "0", "1", "2") and (data.final == 4).all()


def test_gymnasium_truncation_seeds_and_spaces():
    def lake(**settings):
        env = gymnasium.make("FrozenLake-v1", max_episode_steps=6)
        return sampling.from_gymnasium(env, gamma=0.9, episodes=100, **settings)

    data = lake()
    assert (data.lengths[~data.ended] == 6).all() and 0 < data.ended.sum() < 100
    assert np.array_equal(data.observations, lake().observations)
    assert lake(horizon=2).lengths.max() == 2
    cards = sampling.from_gymnasium(gymnasium.make("Blackjack-v1"), gamma=1, episodes=50)
    assert cards.axes["observation"][-1] == "(31, 10, 1)"
    assert sampling.discrepancy(cards).p_value > 0.05
    with pytest.raises(ldlab.ModelError, match="must be Discrete"):
        sampling.from_gymnasium(gymnasium.make("CartPole-v1"), gamma=0.9)
    with pytest.raises(ldlab.ModelError, match="shape"):
        lake(pi=np.eye(4))
