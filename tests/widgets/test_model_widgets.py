"""A model's graph and summary, and the widgets that take any model."""

import base64
import re
from datetime import UTC, datetime
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from door import DOOR
from random_models import noisy_model

import ldlab
from ldlab import ModelError, envs, plots, widgets
from ldlab.course import check
from ldlab.plots import palette

CASES = Path(__file__).parents[1] / "reader-cases"


def upload(widget, name, content=None):
    content = (CASES / name).read_bytes() if content is None else content
    if isinstance(widget.file.value, dict):  # ipywidgets 7
        widget.file.set_trait("value", {name: {"metadata": {"name": name}, "content": content}})
        return
    facts = {"type": "", "size": len(content), "last_modified": datetime.now(UTC)}
    widget.file.value = ({"name": name, "content": memoryview(content), **facts},)


def shown_discrepancy(widget):
    return float(re.search(r"Λ = ([\d.]+)", widget.picture.value)[1])


# Two rocks has too many states for a graph; test_diagrams.py checks that it is refused.
@pytest.mark.parametrize("name", [n for n in envs.names(examples=True) if n != "two-rocks"])
def test_every_built_in_draws_inside_its_frame(name):
    model = envs.load(name)
    for action in (None, 0):
        scene = plots.model_graph(model, action=action)
        texts = ElementTree.fromstring(scene.svg()).findall("{*}text")
        assert set(model.observations) <= {text.text for text in texts}
        assert all(0 < float(text.get("x")) < scene.width <= 920 for text in texts)
        assert all(0 < float(text.get("y")) < scene.height for text in texts)


def test_aliased_states_share_a_colour():
    svg = ElementTree.fromstring(plots.model_graph(envs.tmaze(3)).svg())
    fills = [c.get("fill") for c in svg.findall("{*}circle") if c.get("r") == "20.0"]
    assert [fills.count(palette.category(o)) for o in range(5)] == [1, 1, 6, 2, 1]


def test_labels_stay_text_in_the_summary():
    odd = ["<b>x</b>", '"><i>', "$a$", "\x00"]
    model = noisy_model(0).replace(states=odd, name="<u>", notes=["<s>"])
    html = model._repr_html_()
    assert not re.search("<[ius]>|<b>x", html) and "&lt;b&gt;x" in html
    svg = ElementTree.fromstring(base64.b64decode(re.search('base64,([^"]+)', html)[1]))
    assert "<b>x</b>" in [text.text for text in svg.findall("{*}text")]


def test_a_large_model_has_a_summary_and_no_graph():
    model = noisy_model(0, S=30)
    assert "30 in all" in model._repr_html_() and "<img" not in model._repr_html_()
    with pytest.raises(ModelError, match="too large to draw"):
        plots.model_graph(model)
    assert "too large to draw" in widgets.ModelUpload(model).picture.value


def test_returns_against_the_optimum():
    svg = plots.against_optimum(
        {"<none>": -1, "1 bit": 2}, ldlab.analysis.belief.Optimum(2, 3, "time")
    ).svg()
    assert all(text in svg for text in ("optimum 2.000 to 3.000", "&lt;none&gt;", "−1.000"))


def test_the_exercise_check_judges_a_model_by_its_behaviour():
    rules = DOOR | {"states": {"unlocked": "a", "locked": "b", "away": "c"}}
    answers = {
        "Correct": rules,
        "look alike": DOOR,
        "keep the moves": rules | {"start": "locked"},
        "its γ": rules | {"gamma": 0.5},
    }
    for words, answer in answers.items():
        assert words in check("your_own.indicator", ldlab.build_model(**answer)).message


def test_an_upload_outlasts_a_rerun_of_its_own_cell(monkeypatch):
    def run(cell, model="tiger"):
        request = {"header": {"msg_id": object()}, "content": {"code": cell}}
        monkeypatch.setattr("ldlab.widgets.kernel._request", lambda: request)
        return widgets.ModelUpload(model)

    upload(run("one cell"), "utf8_bom.POMDP")
    assert run("another cell").model.name == "Tiger"
    assert run("one cell", "tmaze").model.name == "T-Maze"
    again = run("one cell")
    assert again.model.name == "utf8_bom" and "your upload" in again.message.value
    again.forget.click()
    assert again.model.name == run("one cell").model.name == "Tiger"


def test_upload_drives_every_control():
    widget = widgets.ModelUpload()
    widget.action.value = 2
    assert "Tiger: open-right" in widget.picture.value
    widget.gamma.value = "0.25"
    assert "file that you upload" in widget.message.value
    upload(widget, "utf8_bom.POMDP")
    assert (widget.model.states, widget.model.gamma) == (("dry", "wet"), 0.25)
    assert "shiny" in widget.picture.value and not widget.message.value
    widget.gamma.value = ""
    widget.first_observation.value = False
    assert widget.model.gamma == 0.5 and "pomdp-solve" in widget.summary.value
    widget.gamma.value = "0,9"
    assert "must be a number" in widget.message.value
    widget.gamma.value = ""
    upload(widget, "row_sum_0_9.POMDP")
    assert "line 9" in widget.message.value and widget.model.name == "utf8_bom"
    upload(widget, "start_index.POMDP")
    assert "absorbing" in widget.summary.value and not widget.message.value


def test_values_drives_every_control(compilations):
    model = noisy_model(1, A=3).replace(R=100 * noisy_model(1, A=3).R)
    widget = widgets.ModelValues(model)
    compilations.clear()

    def assert_right(pi, lam=0, gamma=model.gamma):
        assert not widget.message.value and not compilations
        np.testing.assert_allclose(widget.pi, pi)
        wanted = ldlab.discrepancy(model.replace(gamma=gamma), pi, (lam, 1))
        assert shown_discrepancy(widget) == pytest.approx(wanted, abs=6e-4)
        compilations.clear()

    pi = np.full((3, 3), 1 / 3)
    widget.observation.value, widget.action.value = 1, 2
    assert "on seeing o1" in widget.picture.value
    for chance, wanted in ((1, [0, 0, 1]), (0.5, [0.25, 0.25, 0.5])):
        widget.chance.value, pi[1] = chance, wanted
        assert_right(pi)
    widget.action.value = 0
    assert widget.chance.value == 0.25
    widget.lam.value, widget.gamma.value = 0.5, 0.3
    assert_right(pi, 0.5, 0.3)
    widget.random.click()
    assert_right(np.asarray(ldlab.random_policy(model, 0)), 0.5, 0.3)
    widget.uniform.click()
    assert_right(np.full((3, 3), 1 / 3), 0.5, 0.3)
    widget.gamma.value = 1
    assert "needs every episode to end" in widget.picture.value
    widget.choice.label = "parity"
    assert (shown_discrepancy(widget), widget.gamma.value, widget.message.value) == (0, 0.9, "")


def test_values_of_an_observation_that_is_never_met():
    widget = widgets.ModelValues("tiger")
    widget.chance.value = 0
    widget.observation.label = "hear-left"
    assert "never meets" in widget.picture.value


@pytest.mark.parametrize(("actions", "rounded"), [(3, 0.33), (8, 0.13), (250, 0)])
def test_the_pages_rounding_changes_neither_the_policy_nor_the_discount(actions, rounded):
    widget = widgets.ModelValues(noisy_model(0, A=actions).replace(gamma=0.995))
    widget.chance.set_state({"value": rounded})  # as the page sends back
    np.testing.assert_array_equal(widget.pi, 1 / actions)
    assert widget.gamma.step == pytest.approx(0.001)
    widget.chance.set_state({"value": rounded + 0.01})  # one press of an arrow key
    assert widget.pi[0, 0] == rounded + 0.01
