import dataclasses
import subprocess
import sys

import numpy as np
import pytest

import ldlab

MAZE = ldlab.envs.tmaze()
WALK = {"*": "right", "junction": "up"}


def with_entry(table, index, value):
    changed = np.array(table)
    changed[index] = value
    return changed


def assert_names(words, action):
    with pytest.raises(ldlab.ModelError) as error:
        action()
    for word in words:
        assert word in str(error.value)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"T": with_entry(MAZE.T, (1, 2, 3), 0.9)}, ["T", "0.9", "'start-down'", "'right'"]),
        ({"T": with_entry(MAZE.T, (1, 2, 0), -0.1)}, ["T", "negative", "'start-down'", "'right'"]),
        ({"T": with_entry(MAZE.T, (1, 2, 0), np.nan)}, ["T", "NaN", "'start-down'", "'right'"]),
        ({"T": MAZE.T[:, :, :3]}, ["T", "(15, 4, 3)", "(15, 4, 15)"]),
        ({"T": MAZE.T[0]}, ["T", "shape"]),
        ({"R": with_entry(MAZE.R, (0, 3), np.inf)}, ["R", "infinite", "'start-up'", "'left'"]),
        ({"R": MAZE.R.T}, ["R", "(4, 15)"]),
        ({"R": [[1, 2], [3]]}, ["R", "rectangular"]),
        ({"Phi": with_entry(MAZE.Phi, (2, 0), 0.5)}, ["Phi", "1.5", "'corridor1-up'"]),
        ({"p0": MAZE.p0 / 2}, ["p0", "0.5"]),
        ({"gamma": 1.01}, ["gamma", "1.01"]),
        ({"gamma": np.nan}, ["gamma", "nan"]),
        ({"gamma": "0.9"}, ["gamma", "number"]),
        ({"actions": ["a", "b", "a", "c"]}, ["actions", "'a'"]),
        ({"actions": ["a"]}, ["actions", "1", "4"]),
    ],
)
def test_a_bad_model_names_the_table_and_the_place(change, words):
    assert_names(words, lambda: MAZE.replace(**change))


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"pi": np.full((5, 4), 0.3)}, ["policy", "1.2", "'blue'"]),
        ({"pi": np.full((4, 5), 0.2)}, ["policy", "(5, 4)"]),
        ({"pi": np.full((5, 2, 4), 0.25)}, ["policy", "memory"]),
        ({"pi": {"*": "rihgt"}}, ["policy", "'rihgt'", "'right'"]),
        ({"pi": {"*": "up", "Blue": "up"}}, ["policy", "'Blue'", "'blue'"]),
        ({"pi": {"blue": "up"}}, ["policy", "no action", "'red'"]),
        ({"pi": {"*": {"up": 1.5, "down": -0.5}}}, ["policy", "negative", "'down'"]),
        ({"pi": {("red", 0): "up"}}, ["policy", "too long"]),
        ({"lam": -0.1}, ["lam", "-0.1"]),
        ({"memory": np.full((5, 2, 4, 2), 0.4)}, ["memory", "0.8", "'blue'", "'up'"]),
        ({"memory": np.full((5, 2, 2), 0.5)}, ["memory", "shape"]),
        ({"memory": {"green": 1}}, ["memory", "'green'"]),
        ({"memory": {"red": -1}}, ["memory", "-1"]),
        ({"memory": {"red": 10**6}}, ["memory states", "limit"]),
        ({"memory": {"red": 1}, "pi": np.full((5, 3, 4), 0.25)}, ["policy", "(5, 2, 4)"]),
    ],
)
def test_a_bad_agent_names_the_table_and_the_place(arguments, words):
    assert_names(words, lambda: ldlab.q_lambda(MAZE, **{"pi": WALK} | arguments))


def test_a_model_is_frozen_and_owns_its_tables():
    R = np.array(MAZE.R)
    model = MAZE.replace(R=R)
    R[0, 0] = 7
    assert model.R[0, 0] == 0
    with pytest.raises(ValueError, match="read-only"):
        model.R[0, 0] = 7
    with pytest.raises(dataclasses.FrozenInstanceError):
        model.gamma = 0.5


def test_the_more_specific_rule_wins_and_memory_holds_by_default():
    mu = ldlab.as_memory(MAZE, {("red", 0, "left"): 2, "red": {0: 0.25, 1: 0.75}})
    assert mu["red", 0, "left"].tolist() == [0, 0, 1]
    assert mu["red", 1, "left"].tolist() == [0.25, 0.75, 0]
    assert mu["corridor", 1, "up"].tolist() == [0, 1, 0]


def test_tables_keep_labels_through_indexing_and_arithmetic():
    q = ldlab.q_lambda(MAZE, WALK, 1)
    assert q["blue", "right"] == q[0, 2] == np.asarray(q)[0, 2] == q[:, "right"]["blue"]
    assert (1 - 2 * q)["blue", "right"] == 1 - 2 * q[0, 2]
    assert (np.ones((5, 4)) - q)["blue", "right"] == 1 - q[0, 2]
    assert_names(["'green'"], lambda: q["green"])


def test_labels_stay_text_in_a_table():
    model = MAZE.replace(actions=["<script>", "a&b", "c", "d"])
    html = ldlab.uniform_policy(model)._repr_html_()
    assert "<script>" not in html and "&lt;script&gt;" in html


def test_import_is_light_and_turns_on_float64():
    program = (
        "import sys, ldlab, jax.numpy as jnp;"
        "print(jnp.zeros(1).dtype, {'sympy', 'matplotlib', 'ipywidgets'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == [
        "float64",
        "set()",
    ]


@pytest.mark.parametrize("function", [ldlab.q_lambda, ldlab.learn_memory, ldlab.symbolic.q_lambda])
def test_a_name_in_place_of_a_model_is_explained(function):
    assert_names(["ldlab.POMDP", "envs.load"], lambda: function("tmaze", WALK))
