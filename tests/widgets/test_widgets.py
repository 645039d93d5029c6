"""Every control of the T-Maze widgets and the memory lab."""

import xml.etree.ElementTree as ET

import numpy as np
import pytest
from pictures import overprints, words

import ldlab
from ldlab import widgets
from ldlab._support import limits
from ldlab.learning.live import MEMORY_STEPS
from ldlab.plots.episode import WALK_UP, n_step_returns, targets
from ldlab.plots.scene import Scene, number
from ldlab.widgets import kernel

MAZE = ldlab.envs.tmaze()
WALK = {"*": "right", "junction": {"up": 2 / 3, "down": 1 / 3}}


def test_each_slider_shows_the_librarys_numbers_without_compiling(compilations):
    widget, shown = widgets.MazeValues(), []
    compilations.clear()
    for name, value in [("lam", 0.8), ("gamma", 1), ("length", 10), ("up", 0.2), ("noise", 0.3)]:
        getattr(widget, name).value = value
        assert words(widget) not in shown
        shown.append(words(widget))
    assert not compilations
    maze = ldlab.envs.tmaze(10, 1)
    pi = 0.7 * ldlab.as_policy(maze, {"*": "right", "junction": [0.2, 0.8, 0, 0]}) + 0.3 / 4
    assert f"Λ = {ldlab.discrepancy(maze, pi, (0.8, 1)):.3f}" in shown[-1]
    for lam in (0.8, 1):
        assert number(ldlab.v_lambda(maze, pi, lam)["red"]) in shown[-1]


def test_a_tiny_discrepancy_is_not_shown_as_zero():
    widget = widgets.MazeValues()
    widget.gamma.value = 0.1
    tiny = ldlab.discrepancy(MAZE.replace(gamma=0.1), WALK_UP)
    assert f"Λ = {tiny:.1g}".replace("-", "−") in words(widget)
    widget.lam.value = 1
    assert "Λ = 0.000" in words(widget)


def test_stepping_through_an_episode():
    widget = widgets.MazeEpisode()
    widget.start.value = 1
    assert "sees “red”" in words(widget)[0]
    for _ in range(9):
        widget.forward.click()
    assert "Step 4" in words(widget)[0] and "junction" in words(widget)[0]
    widget.back.click()
    assert "Step 3" in words(widget)[0] and "corridor" in words(widget)[0]


@pytest.mark.parametrize(("estimator", "lam"), [("MC", 1), ("TD", 0)])
def test_the_targets_on_show_average_to_the_values(estimator, lam):
    averages = ldlab.state_weights(MAZE, WALK_UP) @ targets(MAZE)[estimator]
    np.testing.assert_allclose(averages, ldlab.v_lambda(MAZE, WALK_UP, lam), atol=1e-12)


def test_n_step_returns_average_to_the_fixed_point():
    widget = widgets.MazeHorizons()
    widget.lam.value, widget.gamma.value = 0.4, 0.5
    maze = MAZE.replace(gamma=0.5)
    returns, weights = n_step_returns(maze, 0.4)
    assert weights @ returns == pytest.approx(ldlab.v_lambda(maze, WALK_UP, 0.4)["blue"])
    assert f"weighted sum = {weights @ returns:.3f}" in words(widget)[-1]


def test_a_widget_leaves_a_still_picture():
    data, _ = widgets.MazeValues()._repr_mimebundle_()
    assert data["image/png"].startswith("iVBOR")
    assert data["text/plain"] == "<widget: MC and TD on the T-Maze>"


def test_text_stays_text():
    label = '</text><script>$\\broken{$ & "\x00'
    scene = Scene(300, 40, label)
    scene.text(150, 20, label)
    assert [node.text for node in ET.fromstring(scene.svg())] == [label.replace("\x00", " ")]
    assert scene.png().startswith(b"\x89PNG")


def test_the_lab_ends_where_the_library_does():
    lab = widgets.MemoryLab()
    lab.seed.value, lab.rate.value = 4, 0.3
    lab.start.click()
    learnt = ldlab.learn_memory(MAZE, WALK, steps=MEMORY_STEPS, seed=4, rate=0.3)
    policy = ldlab.improve_policy(MAZE, learnt.memory, seed=4)
    assert f"Λ = {learnt.history[-1]:.3f}" in words(lab)
    assert f"learnt: {ldlab.expected_return(MAZE, policy, learnt.memory):.2f}" in words(lab)
    assert lab.start.disabled and lab.pause.disabled and lab.step.disabled
    assert {"junction: up", "junction: down"} <= set(words(lab))  # the probe mixed the two
    np.testing.assert_allclose(lab.memory, learnt.memory, atol=1e-6)
    np.testing.assert_allclose(lab.policy, policy, atol=1e-6)


def test_an_unfinished_lab_gives_what_it_has_so_far():
    lab = widgets.MemoryLab()
    with pytest.warns(UserWarning, match="press Start"):
        first = lab.memory
    lab.step.click()
    assert f"Λ = {ldlab.discrepancy(MAZE, WALK, memory=lab.memory):.3f}" in words(lab)
    assert not np.allclose(lab.memory, first)
    np.testing.assert_allclose(lab.policy, ldlab.improve_policy(MAZE, lab.memory))


def frames(lab, count=3):
    """Ask for turns, as the page does."""
    notice, box = lab._ticker.children
    for _ in range(count):
        box.value = int(ET.fromstring(notice.value.split("<img")[0] + "</div>").get("data-turn"))


def test_the_page_paces_start_pause_step_and_reset(monkeypatch):
    monkeypatch.setattr(kernel, "answering_a_control", lambda: True)
    lab, other = widgets.MemoryLab(), widgets.MemoryLab()
    fresh = lab.picture.value
    lab.start.click()
    other.start.click()
    assert lab.picture.value == fresh  # nothing happens until the page asks
    frames(lab)
    frames(other, 2)
    assert "step 3" in words(lab) and "step 2" in words(other)
    lab.pause.click()
    frames(lab)
    assert "step 3" in words(lab)
    lab.step.click()
    assert "step 13" in words(lab)
    lab.start.click()
    frames(lab)
    lab.reset.click()
    frames(lab)
    assert lab.picture.value == fresh


def test_a_step_that_fails_stops_the_lab_and_says_why(monkeypatch):
    lab = widgets.MemoryLab()
    monkeypatch.setattr(lab._run, "step", lambda: ldlab.envs.tmaze(-1))
    lab.start.click()
    assert "length" in lab.message.value and not lab.start.disabled and lab.pause.disabled


def test_a_memory_written_by_hand_outlasts_other_settings_and_a_rerun(monkeypatch):
    request = {"header": {"msg_id": "first run"}, "metadata": {"cellId": "lab"}}
    monkeypatch.setattr(kernel, "_request", lambda: request)
    monkeypatch.setattr(kernel, "answering_a_control", lambda: True)
    lab, beside = widgets.MemoryLab(), widgets.MemoryLab()
    lab.editor.observation.label = "red"
    lab.editor.apply.click()
    written = lab.editor.memory.copy()
    lab.bits.value = 2
    np.testing.assert_array_equal(lab.editor.memory[:, :2, :, :2], written)
    assert "yours: 0.381" in words(lab)
    lab.model.value = "tiger"
    assert lab.show.disabled
    lab.model.value, lab.bits.value = "tmaze", 1
    np.testing.assert_array_equal(lab.editor.memory, written)
    request["header"]["msg_id"] = "second run"
    lab, beside = widgets.MemoryLab(), widgets.MemoryLab()
    assert "yours: 0.381" in words(lab) and beside.show.disabled


@pytest.mark.parametrize("name", sorted(set(widgets.__all__) - {"Play", "ModelUpload"}))
def test_a_wide_picture_has_panels_to_stack(name):
    scene = getattr(widgets, name)().scene()
    assert max((width for _, _, width, _ in scene.panels), default=scene.width) <= 600


@pytest.mark.parametrize(
    ("control", "value", "expected"),
    [
        ("method", "algorithm2", "Algorithm 2's objective"),
        ("method", "gvd", "GVD"),
        ("method", "hill-climbing", "temperature"),
        ("model", "tiger", "hear-left"),
        ("model", "tmaze, best random policy", "blue start"),
        ("bits", 2, "Rows: memory states"),
    ],
)
def test_each_setting_starts_a_new_run(control, value, expected):
    lab = widgets.MemoryLab()
    first = words(lab)
    lab.step.click()
    getattr(lab, control).value = value
    assert "step 0" in words(lab) and words(lab) != first
    lab.step.click()
    assert "step 0" not in words(lab) and expected in " ".join(words(lab))


def test_hill_climbing_shows_its_edits_and_ends_on_the_best():
    lab = widgets.MemoryLab(method="hill-climbing")
    seen = set()
    for _ in range(30):
        lab.step.click()
        seen.update(words(lab))
    assert {"✓ accepted", "✗ rejected"} <= seen
    lab.start.click()
    best = next(word for word in words(lab) if word.startswith("best Λ"))
    assert best.replace("best Λ", "Λ =") in words(lab)
    assert words(lab).count("restart") == 2 and overprints(lab.picture.value) == []


def test_editing_a_memory_by_hand():
    lab = widgets.MemoryLab()
    editor = lab.editor
    editor.observation.label, editor.state.label, editor.action.label = "red", "0", "right"
    editor.target.value = 1
    editor.apply.click()
    assert {"Your memory", "yours: 0.381", "yours: 2.13"} <= set(words(lab))
    lab.show.value = False
    assert "The optimiser's memory" in words(lab)
    lab.reset.click()
    assert "yours: 0.381" in words(lab)
    editor.clear.click()
    assert "yours: 0.573" in words(lab)
    editor.copy.click()
    assert words(lab)[0].replace("Λ =", "yours:") in words(lab)


def kept(lab):
    """What pasting the lab's code into a cell defines."""
    lab.keep.click()
    names = {}
    exec(ET.fromstring(lab.code.value).find("pre").text, names)
    return names


def test_the_lab_keeps_the_memory_on_show_as_code(capsys):
    lab = widgets.MemoryLab("tmaze, best random policy")
    lab.step.click()
    names, shown = kept(lab), words(lab)[0]
    assert capsys.readouterr().out.strip() == shown
    assert shown == f"Λ = {ldlab.discrepancy(MAZE, lab.probe_policy, memory=lab.memory):.3f}"
    np.testing.assert_allclose(ldlab.as_memory(MAZE, names["kept_memory"]), lab.memory, atol=1e-6)
    lab.editor.observation.label = "red"
    lab.editor.apply.click()
    assert not lab.code.value  # it held another memory
    assert kept(lab)["kept_memory"] == {"red": 1}


def test_kept_code_fits_any_labels_and_keeps_states_that_no_rule_names(monkeypatch):
    monkeypatch.setattr(kernel, "answering_a_control", lambda: True)  # so that no policy is learnt
    odd = MAZE.replace(observations=["</pre>", "*", "it's\\", "a&b", "end"])
    pi = np.random.default_rng(0).dirichlet(np.ones(4), (5, 4))
    lab = widgets.MemoryLab(odd, pi, size=4)
    lab.editor.observation.label, lab.editor.target.value = "*", 1
    lab.editor.apply.click()
    names = kept(lab)
    np.testing.assert_array_equal(ldlab.as_memory(odd, names["kept_memory"]), lab.editor.memory)
    np.testing.assert_allclose(ldlab.as_policy(odd, names["kept_probe"], 4), pi, atol=2e-6)


def test_the_lab_takes_any_model_and_shows_what_it_refuses(monkeypatch):
    tiger = ldlab.envs.tiger().replace(observations=["<i>", "$x$", "a&b", "end"])
    lab = widgets.MemoryLab(tiger)
    assert any("<i>" in word for word in words(lab))
    monkeypatch.setattr(limits, "MAX_BYTES", 10)
    lab.bits.value = 3
    assert "limit" in lab.message.value and lab.start.disabled
