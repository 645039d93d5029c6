"""Every control of the widget that learns from a log."""

import numpy as np
from pictures import overprints, words

import ldlab
from ldlab import widgets
from ldlab.plots.scene import number
from ldlab.widgets import kernel

MAZE = ldlab.envs.tmaze()


def earned(lab):
    return ldlab.expected_return(MAZE, lab.policy, lab.memory)


def test_it_learns_the_colour_only_from_a_log_that_can_teach_it():
    lab = widgets.LogLab()
    lab.start.click()
    assert earned(lab) > 2 and lab.start.disabled and lab.pause.disabled
    assert f"True return of TD's policy: {number(earned(lab))}" in words(lab)
    assert {"junction: up", "junction: down"} <= set(words(lab))  # the log mostly turned up
    assert not overprints(lab.picture.value)
    for up in (0.5, 1.0):
        lab.up.value = up
        assert "step 0" in words(lab)
        lab.start.click()
        assert "step 60" in words(lab) and earned(lab) < 1.2


def test_descent_sticks_in_the_short_corridor_as_the_lesson_says():
    short, walk = ldlab.envs.tmaze(2), {"*": "right", "junction": {"up": 0.9, "down": 0.1}}
    lab = widgets.LogLab()
    lab.length.value = 2
    lab.start.click()
    none, learnt, colour = (
        ldlab.discrepancy(short, walk, memory=memory) for memory in (None, lab.memory, {"red": 1})
    )
    assert learnt > 0.9 * none and colour < 0.2 * none


def test_each_setting_and_button_changes_the_run(monkeypatch):
    lab = widgets.LogLab()
    first = lab.memory.values
    lab.step.click()
    assert "step 4" in words(lab) and not np.allclose(lab.memory, first)
    lab.reset.click()
    assert np.array_equal(lab.memory, first)
    pictures = {lab.picture.value}
    for name, value in [("seed", 1), ("length", 2)]:
        getattr(lab, name).value = value
        pictures.add(lab.picture.value)
    assert len(pictures) == 3
    lab.episodes.value = 10
    assert len(lab._episodes) == 10

    monkeypatch.setattr(kernel, "answering_a_control", lambda: True)
    lab.start.click()
    assert lab.start.disabled and lab._ticker.running
    lab.pause.click()
    assert not lab.start.disabled and not lab._ticker.running
