"""`ldlab check` on a log of episodes."""

import numpy as np
import pytest

from ldlab import envs, sampling
from ldlab.cli import logs, main

MAZE = sampling.rollouts(envs.tmaze(1), {"*": "right", "junction": "up"}, episodes=100)


@pytest.fixture
def check(tmp_path, capsys):
    def check(observations=MAZE.observations, lengths=MAZE.lengths, flags=()):
        episode = np.arange(len(lengths)).repeat(lengths)
        rows = np.column_stack([episode, observations, MAZE.actions, MAZE.rewards])
        path = tmp_path / "log.csv"
        np.savetxt(path, rows, delimiter=",", header="episode,obs,action,reward")
        status = main(["check", str(path), *flags])
        return status, "".join(capsys.readouterr())

    return check


def test_a_log_that_numpy_saved_shows_its_hidden_state(check):
    status, said = check()
    assert status == 0 and "4 observations" in said and "not Markov" in said


def test_steps_that_are_left_out_are_counted(check):
    assert "after a cut is unknown: 100" in check(flags=["--horizon", "3"])[1]


def test_data_that_can_show_nothing_are_not_called_markov(check):
    assert "hardly ever comes back" in check(observations=np.arange(300))[1]
    assert "at least 10 episodes" in check(lengths=[300])[1]


def test_a_large_log_gets_smaller_tests_or_is_refused_before_any(check, monkeypatch):
    monkeypatch.setattr(logs, "_WORK", 4 * 150)
    said = check()[1]
    assert "GVD of one random f, on the first 150 steps" in said and "not Markov" in said
    monkeypatch.setattr(logs, "_MOST_VALUES", 1)
    assert "GVD of the reward (2 pairs" in check(observations=np.zeros(300))[1]
    status, said = check()
    assert status == 1 and "merge them into fewer" in said and "p = " not in said
