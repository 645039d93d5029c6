"""The built-in models, the builder, grid worlds and state splitting."""

import itertools
import json

import numpy as np
import pytest
from door import DOOR
from outside_figures import FIGURES
from random_models import rows

import ldlab
from ldlab import ModelError, envs
from ldlab.modelling.splitting import split_states, starts_blank, without_first_observation

SEVEN = ("tmaze", "tiger", "paint", "cheese", "network", "shuttle", "4x3")


def uniform_return(model):
    return ldlab.expected_return(model, ldlab.uniform_policy(model))


@pytest.mark.filterwarnings("ignore:.*absorbing")
@pytest.mark.parametrize("name", SEVEN)
def test_built_in_has_the_tables_of_its_benchmark_file(name, shared_data):
    expected = json.loads((shared_data / "benchmarks/expected.json").read_text())[name]
    ours, theirs = envs.load(name), ldlab.read_pomdp(shared_data / "benchmarks" / expected["file"])
    if name == "tiger":  # the file charges for listening after the end
        theirs = theirs.replace(R=theirs.R * ~ours.terminal[:, None])
    # The files round ninths to six digits, and Network's 40 to 40.000004.
    for table in ("T", "R", "Phi", "p0", "gamma"):
        np.testing.assert_allclose(getattr(ours, table), getattr(theirs, table), atol=5e-6)


@pytest.mark.parametrize("name", SEVEN)
def test_built_in_has_the_uniform_return_of_its_benchmark_file(name):
    assert uniform_return(envs.load(name)) == pytest.approx(FIGURES[name].uniform_return, rel=2e-7)


@pytest.mark.parametrize("name", envs.names())
def test_built_in_has_a_story_credit_and_its_own_discount(name):
    model = envs.load(name, gamma=0.5)
    assert model.gamma == 0.5 and len(model.notes) >= 2 and "s0" not in model.states


def test_load_takes_the_examples_and_names_a_wrong_setting():
    assert envs.load("two-rooms", gamma=0.5).gamma == 0.5
    with pytest.raises(ModelError, match="did you mean 'length'"):
        envs.load("tmaze", lenght=3)


def test_parity_has_no_discrepancy_and_no_memoryless_return():
    model = envs.parity()
    for seed in range(3):
        pi = ldlab.random_policy(model, seed)
        assert ldlab.discrepancy(model, pi) < 1e-12
        assert abs(ldlab.expected_return(model, pi)) < 1e-12


def test_builder_matches_the_closed_form():
    door, p = ldlab.build_model(**DOOR), 0.3
    value = ldlab.expected_return(door, {"door": {"turn": p, "leave": 1 - p}})
    assert value == pytest.approx(-(1 - p) / (1 + 0.9 * p))
    assert door.observations == ("door", "street") and list(door.terminal) == [False, False, True]


def test_the_rule_that_names_more_wins_and_then_the_later():
    rewards = {("locked", "turn", "unlocked"): 7, ("*", "turn"): 2, "unlocked": 3, "*": 5}
    model = ldlab.build_model(**DOOR | {"rewards": rewards})
    assert model.R.tolist() == [[3, 3], [7, 5], [0, 0]]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"start": "unlokced"}, "start: unknown state 'unlokced'; did you mean 'unlocked'"),
        ({"moves": {("*", "turn"): "locked"}}, "no next state at state 'unlocked', action 'leave'"),
        ({"moves": {"*": {"away": 0.9}}}, "moves sums to 0.9, not 1 at state 'unlocked'"),
        ({"moves": {("turn", "locked"): "away"}}, "unknown state 'turn'"),
        ({"moves": {"*": 3}}, "expected a name"),
        ({"moves": {("*", "*", "away"): 1}}, "too long"),
        ({"rewards": {"*": "much"}}, "must be a number"),
        ({"rewards": [1]}, "must be a dict"),
        ({"states": ["a"]}, "states must be a dict"),
        ({"states": {1: "a"}}, "named by strings"),
        ({"actions": "turn"}, "list of names"),
        ({"actions": ["turn", "turn"]}, "more than once"),
        ({"shows_after": {"*": {"door": 0.5}}}, "shows_after sums to 0.5"),
    ],
)
def test_builder_names_the_mistake(change, message):
    with pytest.raises(ModelError, match=message):
        ldlab.build_model(**DOOR | change)


def test_grid_world_from_its_map():
    maze = envs.gridworld("#####\n#S.k#\n###G#", goals={"G": 10}, step_reward=-1, gamma=0.5)
    assert maze.observations == ("walls-NSW", "walls-NS", "k", "G")
    assert ldlab.expected_return(maze, {"*": "east", "k": "south"}) == pytest.approx(-1.5 + 9 / 4)
    slippery = envs.gridworld("...\n.S.\n.G.", goals={"G": 1}, slip=0.2)
    assert slippery.T[4, 0].tolist() == pytest.approx([0, 0.8, 0, 0.1, 0, 0.1, 0, 0, 0])


@pytest.mark.parametrize("senses", ["west", ["west"], iter(["west"])])
def test_a_grid_world_feels_only_the_walls_in_its_senses(senses):
    maze = envs.gridworld("..G", goals={"G": 1}, senses=senses)
    assert maze.observations == ("walls-W", "no-walls", "G")


@pytest.mark.parametrize(
    ("layout", "settings", "message"),
    [
        ("###", {}, "no open cell"),
        ("S..", {}, "'G' must be on the map"),
        ("G", {}, "nowhere to start"),
        (".\tG", {}, "no tabs"),
        (".G", {"senses": ["nort"]}, "did you mean 'north'"),
        ("G" + "." * 9999, {}, "limit is 2 GiB"),
    ],
    ids=range(6),
)
def test_grid_world_names_the_mistake(layout, settings, message):
    with pytest.raises(ModelError, match=message):
        envs.gridworld(layout, goals={"G": 1}, **settings)


@pytest.mark.parametrize("seed", range(8))
def test_splitting_keeps_the_chance_and_reward_of_every_history(seed):
    rng = np.random.default_rng(seed)
    S, A, n = 4, 3, 2 + seed % 2
    T = rows(rng, S, A, S) * (rng.random((S, A, S)) < 0.4) + np.eye(S)[rng.integers(S, size=(S, A))]
    T /= T.sum(axis=2, keepdims=True)
    O = rows(rng, S, A, n)
    O[:2, 1] = O[:2, 0]
    model = ldlab.POMDP(T, rng.normal(size=(S, A)), O[:, 0], [0.5, 0, 0.5, 0], 0.9)
    split = split_states(model, O)
    assert starts_blank(split) and len(split.states) <= 2 + S * min(A, n)
    for history in itertools.product(itertools.product(range(A), range(n)), repeat=2):
        before, after = model.p0, split.p0
        for a, o in history:
            np.testing.assert_allclose(after @ split.R, before @ model.R, atol=1e-14)
            before, after = before @ T[:, a] * O[:, a, o], after @ split.T[:, a] * split.Phi[:, o]
            assert after.sum() == pytest.approx(before.sum(), abs=1e-14)


def test_splitting_makes_no_needless_copy():
    assert len(envs.paint().states) == 10
    # The Tiger's start states are never entered again, and its first observation is blank already.
    tiger = envs.tiger()
    assert without_first_observation(tiger) is tiger
    assert len(without_first_observation(envs.parity()).states) == len(envs.parity().states)


def test_a_terminal_state_stays_terminal_when_split():
    noisy = {("*", "turn"): "click", ("*", "leave"): "silence"}
    model = ldlab.build_model(**DOOR | {"shows_after": noisy, "gamma": 1})
    assert model.terminal.sum() == 1
    assert uniform_return(model) == pytest.approx(-1 / 3)


def test_sizes_beyond_the_limit_are_refused_before_allocating():
    S = 10**6
    with pytest.raises(ModelError, match="1000000 states.*limit is 2 GiB"):
        ldlab.POMDP(np.broadcast_to(1 / S, (S, 2, S)), 0, np.broadcast_to(1.0, (S, 1)), 0, 0.9)
    with pytest.raises(ModelError, match="1048576 memory states"):
        ldlab.learn(envs.tiger(), bits=20)


@pytest.mark.parametrize("length", [2, 5])
def test_heaven_hell_is_worth_the_detour(length):
    model = envs.heaven_hell(length)
    optimum = ldlab.optimal_return(model)
    assert optimum.lower <= 0.95 ** (3 * length + 1) <= optimum.upper
    assert ldlab.expected_return(model, ldlab.uniform_policy(model)) == pytest.approx(0)
