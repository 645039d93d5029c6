"""The widgets in JupyterLab. The tests share one notebook, and the last of them reopens it."""

import time
from pathlib import Path

import pytest
from browser import PICTURE, TOKEN, drag_slider, jupyterlab, picture_changes
from pictures import words
from playwright.sync_api import expect

import ldlab

pytestmark = pytest.mark.browser

NAMES = ["MazeValues", "MemoryLab", "PolicyZeros", "GeneralGaps", "ModelUpload", "ModelValues"]
NAMES += ["MazeRedraws", "FaultyMemory", "TigerLeak", "MemoryBrowser"]
# A slider in hundredths cannot show this γ, nor the uniform policy's 1/8.
EIGHT_ACTIONS = "ldlab.POMDP([[[1]] * 8], [[1] + [0] * 7], [[1]], [1], gamma=0.995, name='eight')"
UPLOAD = Path(__file__).parents[1] / "reader-cases" / "crlf_tabs_accents.POMDP"
SMALLEST_LABEL = """svg => Math.min(...[...svg.querySelectorAll('text')].map(text =>
  parseFloat(text.getAttribute('font-size')) * Math.hypot(text.getScreenCTM().a, text.getScreenCTM().b)))"""  # noqa: E501

# A control that keeps the kernel busy until a file appears, on any version of ipykernel.
# Meanwhile it does the lab's slow first steps; test_demo_server.py lets a page pace a whole run.
BLOCKER = """
import ipywidgets, pathlib, time
def block(_):
    while MemoryLab._run.steps < 500:
        MemoryLab._run.step(25)
    while not pathlib.Path("free").exists():
        time.sleep(0.05)
blocker = ipywidgets.Button(description="Block")
blocker.on_click(block)
blocker"""


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("widgets")


@pytest.fixture(scope="module")
def page(scratch):
    arguments = {"ModelValues": EIGHT_ACTIONS}
    cells = [f"import ldlab\n({n} := ldlab.widgets.{n}({arguments.get(n, '')}))" for n in NAMES]
    with jupyterlab(scratch, *cells, BLOCKER) as page:
        expect(page.locator(PICTURE)).to_have_count(len(NAMES))
        yield page


def panel(page, name):
    return page.locator(".ldlab-panel").nth(NAMES.index(name))


def changes(page, name):
    return picture_changes(page, NAMES.index(name))


def button(within, label):
    return within.locator(".widget-button", has_text=label)


def test_sliders_menus_and_buttons_redraw(page):
    for label in ("λ", "corridor length"):
        with changes(page, "MazeValues"):
            drag_slider(page, label, 0.9)
    expect(page.locator(".ldlab-saved").first).to_be_attached()
    expect(page.locator(".ldlab-saved").first).to_be_hidden()
    with changes(page, "PolicyZeros"):
        button(page, "Go to a zero").click()
    with changes(page, "GeneralGaps"):
        button(page, "Draw f and all discounts").click()
    # The browser's sliders round the point. Had they sent that back, it would be drawn by now.
    expect(page.locator(PICTURE).nth(2).get_by_text("Here Λ = 0", exact=True)).to_have_count(1)


def test_the_widgets_on_memory_and_on_the_benchmarks_redraw(page):
    labels = ("P(flip in the corridor)", "accuracy of hearing", "rank (1 is best)")
    for name, label in zip(NAMES[-3:], labels, strict=True):
        page.get_by_text(label, exact=True).scroll_into_view_if_needed()
        with changes(page, name):
            drag_slider(page, label, 0.9)
    with changes(page, "MemoryBrowser"):
        panel(page, "MemoryBrowser").get_by_label("model", exact=True).select_option(label="Tiger")


def test_the_pages_rounding_changes_neither_the_policy_nor_the_discount(page):
    values, film = panel(page, "ModelValues"), panel(page, "MazeRedraws")

    def assert_shows(model):
        with changes(page, "MazeRedraws"):  # by then, the kernel has heard all that the page sent
            button(film, "Next").click()
        with changes(page, "MazeRedraws"):
            button(film, "Back").click()
        shown = values.locator(f"{PICTURE} text").all_text_contents()
        assert list(filter(None, shown)) == words(ldlab.widgets.ModelValues(model))

    assert_shows(eval(EIGHT_ACTIONS))
    for label, model in (("cheese", "cheese"), ("eight", eval(EIGHT_ACTIONS))):
        with changes(page, "ModelValues"):
            values.locator("select").first.select_option(label)
        assert_shows(model)


def test_the_film_of_redraws_plays(page):
    film = panel(page, "MazeRedraws")
    film.locator(".widget-play button").first.click()
    expect(film.locator(PICTURE)).to_contain_text("Walk 2 ")
    film.locator(".widget-play button").nth(1).click()  # stop, which rewinds
    expect(film.locator(PICTURE)).to_contain_text("Walk 1 moves right, and sees “corridor”")


def test_a_file_is_uploaded(page):
    with changes(page, "ModelUpload"):
        with page.expect_file_chooser() as chooser:
            page.get_by_role("button", name="Upload a .POMDP file").click()
        chooser.value.set_files(UPLOAD)
    panel(page, "ModelUpload").get_by_text("dull, shiny", exact=True).wait_for(state="attached")


def test_the_page_paces_the_lab_and_reports_a_busy_kernel(page, scratch):
    lab = panel(page, "MemoryLab")
    picture, waiting = lab.locator(PICTURE), lab.locator(".ldlab-wait")
    button(page, "Block").click()
    button(lab, "Start").click()
    expect(waiting).to_be_visible()
    (scratch / "course" / "free").touch()
    expect(picture).to_contain_text("learnt: 2.")
    expect(button(lab, "Pause")).to_be_disabled()
    expect(waiting).to_be_hidden()
    button(lab, "Reset").click()
    expect(picture).to_contain_text("step 0")
    button(lab, "Step").click()
    expect(picture).to_contain_text("step 10")
    expect(lab.get_by_text("Edit a memory by hand")).to_be_visible()
    button(lab, "Keep as code").click()
    lab.locator(".ldlab-code pre").click()
    selected = page.evaluate("getSelection().toString()").strip()
    assert selected.startswith("import ldlab") and selected.endswith("kept_probe)")


def test_panels_stack_in_a_narrow_window(page):
    page.keyboard.press("Control+b")  # close the file browser
    page.set_viewport_size({"width": 560, "height": 1000})
    for name in ("MazeValues", "MemoryLab"):
        picture = panel(page, name).locator(PICTURE)
        picture.scroll_into_view_if_needed()
        page.wait_for_function("svg => svg.clientHeight > 500", arg=picture.element_handle())
        assert picture.evaluate(SMALLEST_LABEL) >= 10


def test_a_reopened_notebook_shows_its_pictures(page, scratch):
    page.keyboard.press("Control+s")
    deadline = time.monotonic() + 60
    while "all cells ran" not in (scratch / "course" / "trial.ipynb").read_text("utf-8"):
        assert time.monotonic() < deadline
        page.wait_for_timeout(200)
    # Once its kernel has stopped, the notebook opens as it would on another day.
    address = page.url.split("/lab")[0]
    (session,) = page.request.get(f"{address}/api/sessions?token={TOKEN}").json()
    assert page.request.delete(f"{address}/api/sessions/{session['id']}?token={TOKEN}").ok
    page.set_viewport_size({"width": 1280, "height": 1000})
    page.goto(f"{address}/lab/tree/trial.ipynb?reset")
    cell = page.locator(".jp-CodeCell").first
    error = cell.get_by_text("model not found")
    error.wait_for(state="attached")
    expect(error).to_be_hidden()
    expect(cell.locator(".ldlab-saved img")).to_be_visible()
    expect(cell.get_by_text("Run the cells down to this one")).to_be_visible()

    # A notebook that is changed outside JupyterLab is untrusted, as is one that is partly run.
    saved = (scratch / "course" / "trial.ipynb").read_text("utf-8")
    (scratch / "course" / "other.ipynb").write_text(saved.replace("all cells", "all"), "utf-8")
    page.goto(f"{address}/lab/tree/other.ipynb?reset")
    outputs = page.locator(".jp-OutputArea:visible").first
    expect(outputs.locator(".jp-RenderedImage img")).to_be_visible()
    expect(outputs.locator(".ldlab-saved p")).to_be_visible()
    expect(outputs.locator("img:visible")).to_have_count(1)
    assert outputs.inner_text().strip().startswith("This is a saved picture.")
    page.get_by_text("| Idle").wait_for()  # a server may not stop while its kernel is starting
