"""To Gymnasium and back, and bad input to every public function of the sampled route."""

import inspect

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.utils.env_checker import check_env

import ldlab
from ldlab import envs, sampling
from ldlab.sampling.environments import Environment
from ldlab.sampling.interaction import Recorder

TIGER = envs.tiger()
LAST_SOUND = {"hear-left": 0, "hear-right": 1}
TWICE = {"*": "listen", ("hear-left", 0): {"open-right": 0.5, "listen": 0.5}}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", envs.names())
def test_gymnasiums_checker_passes(name):
    check_env(envs.to_gymnasium(envs.load(name)))


def copies_of_tiger(mode):
    makers = [lambda: envs.to_gymnasium(TIGER)] * 4
    return gymnasium.vector.SyncVectorEnv(makers, autoreset_mode=mode)


@pytest.mark.parametrize(
    "make",
    [
        lambda: envs.to_gymnasium(TIGER),
        lambda: envs.to_gymnasium(TIGER, copies=16),
        lambda: copies_of_tiger("NextStep"),
        lambda: copies_of_tiger("SameStep"),
    ],
)
def test_recorded_episodes_are_the_models(make):
    pi = {"*": "listen", ("hear-left", 0): "open-right", ("hear-right", 1): "open-left"}
    pi, mu = ldlab.as_policy(TIGER, pi, 2), ldlab.as_memory(TIGER, LAST_SOUND)
    log = Recorder(make(), TIGER.gamma, 1000, 0).record(pi.values, mu.values, steps=16_000)
    returns = log.returns[log.ended]
    error = returns.mean() - ldlab.expected_return(TIGER, pi, mu)
    assert abs(error) < 4 * returns.std() / len(returns) ** 0.5 and len(log.rewards) <= 16_000
    assert not log.observations[log.starts].any() and not log.memories[log.starts].any()


def test_a_vector_environments_own_autoreset_mode_is_read():
    first = copies_of_tiger("SameStep")
    first.metadata["autoreset_mode"] = copies_of_tiger("NextStep").autoreset_mode  # as if shared
    for env in first, gymnasium.vector.VectorWrapper(first):
        assert not Environment(env).resets_take_a_step()


def test_copies_with_their_own_seeds_and_a_reset_mask_play_as_gymnasiums_do():
    makers = [lambda: envs.to_gymnasium(TIGER, horizon=3)] * 4
    actions = np.random.default_rng(0).choice(3, (4, 20, 4), p=[0.8, 0.1, 0.1])

    def play(env):
        shown = []
        resets = ([5, 5, 6, 7], [1, 1, 1, 1]), (None, [0, 1, 0, 0]), (9, [1, 0, 0, 1])
        for (seed, mask), turns in zip(
            [*resets, ([None, 3, 3, None], [1, 1, 0, 0])], actions, strict=True
        ):
            shown.append(env.reset(seed=seed, options={"reset_mask": np.array(mask, bool)})[0])
            shown += [part for turn in turns for part in env.step(turn)[:4]]
        return np.array(shown)

    ours = envs.to_gymnasium(TIGER, horizon=3, copies=4)
    assert np.array_equal(play(ours), play(gymnasium.vector.SyncVectorEnv(makers)))
    for bad, message in [
        ({"seed": [1, 2]}, "2 seeds for 4 copies"),
        ({"seed": -1}, "seed must be"),
        ({"options": {"reset_mask": [1, 0, 0, 0]}}, "4 booleans"),
    ]:
        with pytest.raises(ldlab.ModelError, match=message):
            ours.reset(**bad)


def test_every_copy_must_be_reset_first():
    env = envs.to_gymnasium(TIGER, copies=2)
    with pytest.raises(ldlab.ModelError, match="reset before step"):
        env.step(np.zeros(2, int))
    with pytest.raises(ldlab.ModelError, match="reset every copy"):
        env.reset(options={"reset_mask": np.array([True, False])})


@pytest.mark.parametrize("name", ["CartPole-v1", "Pendulum-v1"])
def test_the_wrappers_that_a_refusal_shows_make_a_box_space_usable(name):
    env = gymnasium.make(name)
    for _ in range(1 + isinstance(env.action_space, spaces.Box)):
        with pytest.raises(ldlab.ModelError, match="into bins") as refusal:
            sampling.from_gymnasium(env, gamma=0.9)
        env = eval(str(refusal.value).split("as in ")[1])
    assert len(sampling.from_gymnasium(env, gamma=0.9, episodes=2, horizon=5).rewards) == 10


def test_labels_rules_and_horizons_carry_over():
    env = envs.to_gymnasium(TIGER, horizon=3)
    log = sampling.from_gymnasium(env, TWICE, LAST_SOUND, gamma=0.9, episodes=50)
    assert log.axes["observation"] == TIGER.observations and log.memories.any()
    assert log.lengths.max() == 3 and 0 < log.ended.sum() < 50
    with pytest.raises(ldlab.ModelError, match="outside"):
        env.step(3)


class Dials(gymnasium.Env):
    observation_space = spaces.MultiDiscrete([2, 3], start=[0, 5])
    action_space = spaces.MultiBinary(2)

    def reset(self, *, seed=None, options=None):
        return np.array([1, 7]), {}

    def step(self, action):
        assert self.action_space.contains(action)
        return np.array([0, 5]), np.array([action.sum()]), True, False, {}


def test_multidiscrete_spaces_and_a_reward_in_an_array():
    log = sampling.from_gymnasium(Dials(), gamma=1, episodes=40)
    assert sampling.mc(log)["(1, 7)"].tolist() == [0, 1, 1, 2]


@pytest.mark.parametrize(
    ("method", "replacement", "message"),
    [
        ("reset", lambda: [1, 7], "old Gym API: reset takes no seed"),
        ("reset", lambda seed: (1, 7), "old Gym API: reset returns the observation alone"),
        ("step", lambda action: ([0, 5], 0, True, {}), "old Gym API: step"),
        ("step", lambda action: ([0, 5], [1, 2], True, False, {}), "one finite number"),
        ("step", lambda action: ([0, 9], 1, True, False, {}), "outside its own space"),
    ],
)
def test_a_faulty_environment_is_named(method, replacement, message):
    env = Dials()
    setattr(env, method, replacement)
    with pytest.raises(ldlab.ModelError, match=message):
        sampling.from_gymnasium(env, gamma=1)


def test_the_gvd_of_blackjack_needs_only_the_observations_that_occur():
    estimate = sampling.gvd(sampling.from_gymnasium("Blackjack-v1", gamma=1))
    assert estimate.gap.shape == (704, 704) and len(estimate.unseen) > 400
    assert estimate.value > 0 and estimate.p_value > 0.01


LOG = sampling.rollouts(TIGER, ldlab.uniform_policy(TIGER), episodes=20)
GOOD = {
    "episodes": LOG,
    "model": TIGER,
    "pi": {"*": "open-left"},
    "gamma": 0.9,
    "env": envs.to_gymnasium(TIGER),
    "ended": True,
    "table": {"episode": [0], "observation": [0], "action": [0], "reward": [0]},
} | dict.fromkeys(["observations", "actions", "rewards"], [[0]])
FUNCTIONS = [getattr(sampling, name) for name in sampling.__all__ if name.islower()]


@pytest.mark.parametrize("function", [*FUNCTIONS, envs.to_gymnasium], ids=lambda f: f.__name__)
def test_bad_input_is_a_model_error(function):
    parameters = inspect.signature(function).parameters
    good = {name: GOOD[name] for name, p in parameters.items() if p.default is p.empty}
    function(**good)
    for name in parameters:
        for bad in ("nonsense", object(), [[1], [2, 3]], {"nonsense": 1}, envs.tmaze):
            with pytest.raises(ldlab.ModelError):
                function(**good | {name: bad})


def test_too_much_is_refused_at_once():
    for call in (
        lambda: sampling.rollouts(TIGER, GOOD["pi"], episodes=10**11),
        lambda: sampling.rollouts(envs.cheese(), {"*": "north"}, horizon=10**11),
        lambda: sampling.from_gymnasium(GOOD["env"], gamma=1, episodes=10**11),
        lambda: sampling.discrepancy(LOG, flips=10**11),
        lambda: envs.to_gymnasium(TIGER, copies=10**11),
    ):
        with pytest.raises(ldlab.ModelError, match="the limit is 2 GiB"):
            call()
