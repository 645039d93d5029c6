"""Worlds and state machines say what the model and the agent do, and no label covers another."""

import xml.etree.ElementTree as ET

import numpy as np
import pytest
from pictures import labels, overprints

import ldlab
from ldlab import envs, plots
from ldlab.learning.reached import visits_by_log
from ldlab.plots import palette
from ldlab.plots.grid import as_grid

MAZE, COLOUR = envs.tmaze(), {"blue": 0, "red": 1}


def words(scene):
    return labels(scene.svg())


@pytest.mark.parametrize("name", envs.names(examples=True))
def test_every_world_is_legible(name):
    if name == "two-rocks":  # 25 states, and no positions to draw them at
        with pytest.raises(ldlab.ModelError, match="too large to draw"):
            plots.world(envs.load(name))
        return
    scene = plots.world(envs.load(name))
    assert overprints(scene.svg()) == [] and scene.width <= 920


def test_an_edited_model_gets_no_sketch():
    tiger = envs.tiger()
    assert plots.world(tiger.replace(gamma=0.5)).title == "How Tiger works"
    assert plots.world(tiger.replace(R=tiger.R + 1)).title == "The states of Tiger"


@pytest.mark.parametrize("restart", [False, True])
def test_a_map_has_the_walls_and_rewards_of_its_grid(restart):
    rules = {"goals": {"G": 3, "T": -2}, "slip": 0.2, "step_reward": -0.5, "restart": restart}
    model = envs.gridworld("S.G\n.#T\n...", **rules)
    grid = as_grid(model)
    assert set(grid.states) == {(x, y) for x in range(3) for y in range(3)} - {(1, 1)}
    assert len(grid.passages) == 8
    assert {"+3", "−2", "Each move pays −0.5."} <= set(words(plots.world(model)))
    uneven = model.replace(R=model.R * [1, 2, 3, 4])
    assert not {"+3", "−2"} & set(words(plots.world(uneven)))


def test_an_observation_named_for_a_colour_has_that_colour():
    svg = ET.fromstring(plots.model_graph(envs.parity()).svg())
    fills = [circle.get("fill") for circle in svg.findall("{*}circle") if circle.get("r") == "11.0"]
    assert fills[:2] == [palette.RED, palette.BLUE] and len(set(fills)) == 6
    redder = [int(fill[1:3], 16) > int(fill[5:], 16) for fill in fills[:4]]
    assert redder == [True, False, True, False]


def test_a_machine_shows_the_actions_that_move_it():
    trust = {"*": "right", ("junction", 0): "up", ("junction", 1): "down"}
    shown = words(plots.memory_machine(MAZE, COLOUR, trust))
    assert {"red: right", "junction: up", "junction: down"} <= set(shown)
    # Without a policy, an action is named only where the memory depends on it.
    memory = np.array(ldlab.as_memory(MAZE, COLOUR))
    memory[0, 0, MAZE.actions.index("left")] = [0, 1]
    shown = words(plots.memory_machine(MAZE, memory))
    assert {"red", "blue: left 0.25", "blue: not left 0.75"} <= set(shown)


def test_a_table_shows_each_state_of_a_counter():
    counter = {("corridor", m): m + 1 for m in range(7)}
    shown = words(plots.memory_machine(envs.tmaze(7), counter, {"*": "right", "junction": "up"}))
    assert {*(f"right→{m}" for m in range(8)), "up ■"} <= set(shown)


@pytest.mark.parametrize("size", [2, 4])
def test_a_log_draws_the_same_machine_as_its_model(size):
    maze, trust = envs.tmaze(1), {"*": "right", ("junction", 0): "up", ("junction", 1): "down"}
    log = ldlab.sampling.rollouts(maze, ldlab.uniform_policy(maze), episodes=200)
    memory = ldlab.as_memory(maze, COLOUR, size)
    for pi in (None, ldlab.as_policy(maze, trust, size)):
        shown = words(plots.memory_machine(log, memory, pi))
        assert shown == words(plots.memory_machine(maze, memory, pi))
        assert shown.count("never reached") == size - 2


def test_a_state_that_is_met_only_as_the_episode_ends_counts_as_reached():
    log = ldlab.sampling.from_arrays(
        [["red", "fork"]], [["on", "up"]], [[0, 4]], ended=True, gamma=1
    )
    shown = words(plots.memory_machine(log, {"red": 3}))
    assert shown.count("never reached") == 2 and " ■" in shown


def test_a_logs_visits_tend_to_the_occupancy():
    model, rng = envs.examples.block_mdp(), np.random.default_rng(0)
    O, A = len(model.observations), len(model.actions)
    pi, mu = rng.dirichlet(np.ones(A), (O, 2)), rng.dirichlet(np.ones(2), (O, 2, A))
    log = ldlab.sampling.rollouts(model, ldlab.uniform_policy(model), episodes=40_000, horizon=3)
    exact = model.Phi.T @ ldlab.occupancy(model, pi, mu).values
    visits = visits_by_log(log, mu, pi)
    np.testing.assert_allclose(visits / visits.sum(), exact / exact.sum(), atol=0.01)


@pytest.mark.parametrize("bits", [1, 2, 3])
def test_learnt_machines_are_legible(bits):
    results = ldlab.experiments.load_results()
    for name in results.models:
        agent = results.agent("gradient", name, bits, 0)
        scene = plots.memory_machine(envs.load(name), agent.memory, agent.policy)
        assert overprints(scene.svg()) == [] and scene.height <= 300, name


def test_a_mark_is_the_same_whatever_holds_its_points():
    points, drawings = [(1, 2), (3.5, 4)], set()
    for given in (points, np.array(points), [list(point) for point in points]):
        inner, outer = plots.Scene(9, 9, ""), plots.Scene(9, 9, "")
        inner.line(given)
        inner.circle(*map(np.asarray, given[0]), 1, "red")
        outer.place(inner, 1, 1)
        outer.place(inner, 1, 1, scale=2)
        drawings.add(outer.svg())
    (drawing,) = drawings
    assert 'points="2.0,3.0 4.5,5.0"' in drawing and 'points="3.0,5.0 8.0,9.0"' in drawing
