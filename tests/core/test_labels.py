"""A labelled policy or memory is matched by its labels: to a model, and to an environment."""

import gymnasium
import jax
import numpy as np
import pytest

import ldlab
from ldlab import Table, envs, sampling
from ldlab.learning.acting import Actor

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

MAZE = envs.tmaze(1)
RNG = np.random.default_rng(0)
# As in an agent from a log: the action "left" was never tried.
TRIED = [action != "left" for action in MAZE.actions]
WEIGHTS = RNG.random((5, 2, 4)) * TRIED
POLICY = ldlab.as_policy(MAZE, WEIGHTS / WEIGHTS.sum(axis=-1, keepdims=True), 2)
MEMORY = ldlab.as_memory(MAZE, RNG.dirichlet([1, 1], (5, 2, 4)))


def as_logged(table, observations=MAZE.observations[:-1], actions=("down", "right", "up")):
    """With only these labels, in alphabetical order."""
    axes = table.axes | {"observation": sorted(observations), "action": sorted(actions)}
    o = [MAZE.observations.index(label) for label in axes["observation"]]
    a = [MAZE.actions.index(label) for label in axes["action"]]
    return Table(table.values[o][:, :, a], axes)


@pytest.mark.parametrize(
    "function",
    [
        lambda pi, mu: ldlab.expected_return(MAZE, pi, mu),
        lambda pi, mu: ldlab.discrepancy(MAZE, pi, memory=mu),
        lambda pi, mu: ldlab.gvd(MAZE, pi, {"junction": 1}, memory=mu),
        lambda pi, mu: sampling.rollouts(MAZE, pi, mu, episodes=20).returns,
    ],
)
def test_an_agent_from_a_log_works_with_the_model(function):
    assert np.allclose(function(as_logged(POLICY), as_logged(MEMORY)), function(POLICY, MEMORY))


def test_a_table_in_another_order_is_matched_even_while_jax_traces_it():
    other = MAZE.replace(observations=MAZE.observations[::-1], actions=MAZE.actions[::-1])
    traced = jax.jit(lambda table: ldlab.as_policy(other, table, 2).values)(POLICY)
    assert np.allclose(traced, POLICY.values[::-1, :, ::-1])
    f = Table(np.arange(5.0), {"observation": MAZE.observations})
    backwards = Table(f.values[::-1], {"observation": other.observations})
    assert ldlab.gvd(MAZE, POLICY, backwards, memory=MEMORY) == ldlab.gvd(
        MAZE, POLICY, f, memory=MEMORY
    )


def test_labels_that_do_not_match_are_never_passed_over():
    logged = as_logged(POLICY)
    with pytest.warns(UserWarning, match="lacks the observation 'red'"):
        pi = ldlab.as_policy(MAZE, as_logged(POLICY, ["blue", "corridor", "junction"]), 2)
    assert (pi["red"] == 0.25).all()
    for axis, labels, message in [
        ("observation", ["blue", "corridor", "junction", "Red"], "did you mean 'red'"),
        ("action", ["down", "right", "jump"], "takes the action 'jump'"),
    ]:
        with pytest.raises(ldlab.ModelError, match=message):
            ldlab.as_policy(MAZE, Table(logged.values, logged.axes | {axis: labels}), 2)
    with pytest.warns(UserWarning, match="matched by position"):
        ldlab.as_policy(MAZE, Table(POLICY.values, POLICY.axes | {"action": "wxyz"}), 2)


ROUTE = {"0": "down", "4": "down", "8": "right", "9": "down", "13": "right", "14": "right"}
NAMES = ["left", "down", "right", "up"]


def wins_on_the_lake(**match):
    axes = {"observation": list(ROUTE), "memory": [0], "action": sorted(NAMES)}
    pi = np.array([[[name == ROUTE[o] for name in axes["action"]]] for o in ROUTE], float)
    mu = Table(np.ones((*pi.shape, 1)), axes | {"next memory": [0]})
    env = gymnasium.make("FrozenLake-v1", is_slippery=False)
    actor, seen = Actor(Table(pi, axes), mu, env, 0, **match), env.reset(seed=0)[0]
    for _ in ROUTE:
        seen, reward, *_ = env.step(actor.act(seen))
    return reward == 1


def test_an_actor_is_told_what_its_names_mean():
    assert wins_on_the_lake(actions=NAMES)
    assert wins_on_the_lake(actions={"up": 3, "left": 0, "down": 1, "right": 2})
    with pytest.warns(UserWarning, match=r"by position: 'down' is '0'.* actions=\["):
        assert not wins_on_the_lake()


@pytest.mark.parametrize(
    ("actions", "message"),
    [
        (NAMES[:3], "3 names"),
        (["west", *NAMES[1:]], "'left' no place"),
        ({"up": 3, "left": 3, "down": 1, "right": 2}, "'up' no place"),
        ({"up": 7}, "no action 7"),
        ("left", "a list of names"),
    ],
)
def test_a_faulty_match_is_refused(actions, message):
    with pytest.raises(ldlab.ModelError, match=message):
        wins_on_the_lake(actions=actions)


def test_an_agent_that_logged_a_named_environments_numbers_plays_it():
    axes = {"observation": ["2", "3"], "memory": [0], "action": ["0", "2"]}
    pi, mu = np.eye(2)[::-1, None], Table(np.ones((2, 1, 2, 1)), axes | {"next memory": [0]})
    actor = Actor(Table(pi, axes), mu, envs.to_gymnasium(MAZE), 0)
    assert [actor.act(2), actor.act(3)] == [2, 0]
