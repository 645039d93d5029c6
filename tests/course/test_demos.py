"""The two lectures that come with ldlab, without a browser."""

import re
from functools import cache
from html import unescape

import nbformat
import pytest
from conftest import ROOT
from pictures import overprints, words

import ldlab
from ldlab.cli import main
from ldlab.course import requirements
from ldlab.course.demos.cells import run_lecture
from ldlab.course.demos.lecture import Lecture, selected
from ldlab.course.demos.source import SELECTION, find_source
from ldlab.course.demos.stages import STAGES
from ldlab.course.lessons import is_lecture
from ldlab.plots.scene import Scene
from ldlab.plots.worlds import parity_episodes

GUIDE = (ROOT / "docs" / "teaching.md").read_text(encoding="utf-8")


@cache
def script(name):
    return run_lecture(find_source(name))


@cache
def whole(name):
    return Lecture(*script(name))


def screen(label, name="lecture"):
    return next(screen for screen in whole(name).screens if screen.label == label)


def opened(label, name="lecture"):
    """All tests share the lecture, as its screens share their stages."""
    lecture = whole(name)
    lecture.menu.index = lecture.screens.index(screen(label, name))
    if lecture.revealed:
        lecture.back()
    return lecture


def text(html):
    return " ".join(unescape(re.sub(r"<svg.*?</svg>|<.*?>", " ", html)).split())


def says(lecture, sentence):
    return sentence in text(lecture.words.value)


def gap(lecture):
    (shown,) = (word for word in words(lecture.stage) if re.match("(gap Λ|GVD) =", word))
    return float(shown.split()[-1].replace("−", "-"))


@pytest.mark.parametrize(
    ("name", "heading"), [("lecture", "A lecture of 75 minutes"), ("talk", "A talk of 50 minutes")]
)
def test_the_screens_come_in_the_order_of_the_written_plan(name, heading):
    plan = GUIDE.split(f"## {heading}")[1].split("\n## ")[0]
    cells = re.findall(r"^\| \d+–\d+ \| (.*?) \|", plan, re.MULTILINE)
    assert script(name).failures == []
    assert ", ".join(cells).split(", ") == [screen.label for screen in script(name).screens]


@pytest.mark.parametrize("name", ["lecture", "talk"])
def test_the_saved_notebook_is_marked_and_clean(name):
    notebook = nbformat.read(find_source(name).path, as_version=4)
    assert is_lecture(notebook) and "widgets" not in notebook.metadata
    for cell in (cell for cell in notebook.cells if cell.cell_type == "code"):
        assert {output.output_type for output in cell.outputs} <= {"display_data"}
        assert "stage=" not in cell.source or any("image/png" in o.data for o in cell.outputs)
        assert not any("widget" in kind for output in cell.outputs for kind in output.data)


@pytest.mark.parametrize("name", ["lecture", "talk"])
def test_no_screen_needs_the_cell_of_another(name, tmp_path):
    notebook = nbformat.read(find_source(name).path, as_version=4)
    setup = [cell for cell in notebook.cells if cell.get("outputs") == []]
    notebook.cells = setup + [cell for cell in reversed(notebook.cells) if cell not in setup]
    nbformat.write(notebook, tmp_path / "reversed.ipynb")
    backwards = run_lecture(find_source(str(tmp_path / "reversed.ipynb"))).screens
    expected = [(screen.label, screen.answer) for screen in reversed(script(name).screens)]
    assert [(screen.label, screen.answer) for screen in backwards] == expected


@pytest.mark.parametrize("name", STAGES)
def test_a_named_demo_has_the_screens_that_the_guide_lists(name, monkeypatch, compilations):
    monkeypatch.setenv(SELECTION, name)
    lecture = selected()
    listed = re.search(rf"^\| `{name}` \| (.*?) \|", GUIDE, re.MULTILINE)[1]
    assert listed.split(", ") == [screen.label for screen in lecture.screens]
    lecture.greet("no place")
    lecture._warming.join()
    compilations.clear()
    for shown in lecture.screens:
        asked = lecture.stage.picture.value
        assert says(lecture, shown.question) and overprints(asked) == []
        assert name == "play" or not lecture.controls.children
        lecture.press("PageDown")
        answered = lecture.stage.picture.value
        assert says(lecture, shown.answer) and overprints(answered) == []
        assert answered != asked and lecture.controls.children
        assert not any(re.search(r"[a-z]\+\d", word) for word in words(lecture.stage))
        lecture.press("PageDown")
    assert not compilations


def test_the_check_for_overprints_can_fail():
    scene = Scene(200, 60, "")
    scene.text(100, 20, "first")
    scene.text(110, 26, "second")
    scene.text(195, 45, "edge")
    assert overprints(scene.svg()) == ["edge", ("first", "second")]


def test_the_keys_go_both_ways_and_stop_at_the_ends():
    lecture = Lecture([screen("By hand"), screen("Defining Λ")], [screen("Exit question")])
    places = []
    for key in ["PageUp", "ArrowRight", "Space", "PageDown", "ArrowLeft", "ArrowDown", "PageUp"]:
        lecture.press(key)
        places.append((lecture.menu.index, lecture.revealed))
    asked, answered, second = (0, False), (0, True), (1, False)
    assert places == [asked, answered, second, second, asked, answered, asked]
    lecture.menu.index = 2
    lecture.press("PageUp")
    assert lecture.menu.index == 2  # the end of the lecture is not what precedes an extra


def test_parity_checks_slide_holds_its_answer_back_and_is_true_of_every_policy():
    asked, answered = map(text, screen("Parity Check").slides)
    assert "0" not in asked and "Λ" not in screen("Parity Check").question
    assert re.findall(r"(?:red|blue) (\S+ \S+)", answered) == ["0 0"] * 4
    parity = ldlab.envs.parity()
    colours = [label for label in parity.observations if label.endswith(("red", "blue"))]
    for lam in (0, 1):
        values = ldlab.v_lambda(parity, ldlab.random_policy(parity), lam)
        assert [values[colour] for colour in colours] == pytest.approx([0] * 4)
    assert overprints(parity_episodes().svg()) == []


def test_the_slides_hold_their_answers_back():
    asked, answered = screen("By hand").slides
    assert "1.95" not in text(asked)
    assert re.findall("<mark>(.*?)<", answered) == ["4", *["1.95"] * 3]
    straight = f"{4 * 0.9**6:.3g}"
    assert [slide.count(straight) for slide in screen("Exit question").slides] == [1, 2]
    memory = screen("A memory")  # the next screen asks what the T-Maze's memory will keep
    assert not re.search(r"colour|blue", memory.question + memory.slides[0])


@pytest.mark.parametrize(
    ("label", "asked", "answered"),
    [
        ("No discount", False, True),
        ("Fair coin", False, False),
        ("GVD on Parity", True, False),
        ("No rewards", True, False),
        ("False alarm?", True, True),
        ("Two rooms", True, True),
    ],
)
def test_the_gap_is_zero_when_the_words_say_so(label, asked, answered):
    lecture = opened(label)
    assert (gap(lecture) == 0) == asked
    lecture.forward()
    assert (gap(lecture) == 0) == answered


def test_a_tiny_gap_does_not_read_as_zero():
    lecture = opened("No discount")
    lecture.forward()
    lecture.stage.gamma.value = 0.1
    walk = {"*": "right", "junction": {"up": 0.5, "down": 0.5}}
    true = ldlab.discrepancy(ldlab.envs.tmaze(5, 0.1), walk)
    assert 0 < true < 5e-4 and gap(lecture) == pytest.approx(true, rel=0.3)
    assert not says(lecture, "Λ = 0.000.")


@pytest.mark.parametrize(
    "label", ["Nudge", "GVD on Parity", "No rewards", "False alarm?", "Two rooms"]
)
def test_no_map_or_verdict_shows_before_the_vote(label):
    stage = opened(label).stage
    assert "Markov" not in stage.picture.value and "draw" not in stage.picture.value
    # A heat map has a region for each of its 32 levels.
    assert stage.picture.value.count("<polygon") < 20


@pytest.mark.parametrize("label", ["Nudge", "No rewards", "False alarm?", "Two rooms"])
def test_a_screen_is_the_same_on_every_visit(label):
    lecture = opened(label)
    lecture.forward()
    first = lecture.stage.picture.value
    (draw,) = lecture.controls.children
    for again in (lecture.reset.click, lambda: opened(label).forward()):
        assert lecture.reset.layout.visibility == "hidden"
        draw.click()
        assert lecture.stage.picture.value != first and lecture.reset.layout.visibility is None
        again()
        assert lecture.stage.picture.value == first and says(lecture, lecture.screen.answer)


def test_the_nudges_leave_the_curve():
    lecture = opened("Nudge")
    assert lecture.stage.discrepancy < 1e-9
    lecture.forward()
    for x, y in lecture.stage._nudged:
        pi = {"*": "pass", "first": [x, 1 - x], "second": [y, 1 - y]}
        assert ldlab.discrepancy(ldlab.envs.examples.two_bets(), pi) > 1e-3
    assert "0 of 12 nudges keep Λ = 0" in words(lecture.stage)


def test_reveal_marks_what_changed_and_the_answer_goes_when_a_control_moves():
    lecture = opened("MC and TD")
    assert not any("→" in word for word in words(lecture.stage))
    lecture.forward()
    maze, walk = ldlab.envs.tmaze(), {"*": "right", "junction": "up"}
    mc, td = (round(ldlab.v_lambda(maze, walk, lam)["red"], 2) for lam in (1, 0))
    assert {"λ = 1 → 0", f"{td - mc:+.2f}"} <= set(words(lecture.stage))
    (slider,) = lecture.controls.children
    slider.value = 1
    assert says(lecture, "Λ = 0.000") and not says(lecture, lecture.screen.answer)
    lecture.forward()
    slider.value = 0.7  # as from a page on which it is still held
    assert lecture.stage.lam.value == 0


def test_the_lab_claims_only_what_its_run_shows():
    lecture = opened("One bit")
    lab = lecture.stage
    lecture.forward()
    lab.seed.value = 1
    assert says(lecture, "Press Start")
    lab.start.click()
    earned = ldlab.expected_return(ldlab.envs.tmaze(), lab.policy, lab.memory)
    assert says(lecture, f"{earned:.2f} with this memory") and not says(lecture, "colour")
    lab.seed.value = 0  # the prepared settings again, but nothing is learnt yet
    assert not says(lecture, "colour")


def test_the_arrows_play_and_a_new_episode_hides_the_answer():
    lecture = opened("Play the T-Maze")
    game = lecture.stage
    turn = "ArrowUp" if "blue" in words(game) else "ArrowDown"
    for key in ["ArrowRight"] * 6 + [turn, "ArrowRight"]:
        lecture.press(key)
    assert "+4" in words(game) and not lecture.revealed
    lecture.press("Space")
    assert lecture.revealed and game.scene().title == "The maze and the path taken"
    lecture.press("Enter")
    assert says(lecture, lecture.screen.question) and game.scene().title == "What the agent sees"


def test_an_unknown_demo_or_a_missing_extra_is_one_message(capsys, monkeypatch):
    monkeypatch.setenv("MPLBACKEND", "agg")  # the command sets it
    assert main(["demo", "tmase"]) == 1
    assert "did you mean 'tmaze'" in capsys.readouterr().err
    monkeypatch.setattr(requirements, "installed", lambda name: None)
    assert main(["demo"]) == 1
    assert 'pip install "voila' in capsys.readouterr().err
