"""`ldlab demo` in Chromium. The tests share one server, and the last of them stops it.

It serves an instructor's copy of the lecture, with no mark in its metadata and cells of their own.
"""

import re
from http.client import HTTPConnection
from urllib.parse import urlsplit

import nbformat
import psutil
import pytest
from browser import PICTURE, chromium_page, drag_slider, ldlab_server, picture_changes
from playwright.sync_api import expect

from ldlab.course.demos.cells import run_lecture
from ldlab.course.demos.source import find_source

pytestmark = pytest.mark.browser

OWN_CELLS = [
    """
import pathlib, time
from ldlab import widgets
values, free = widgets.ModelValues(ldlab.envs.tiger()), pathlib.Path("free").resolve()
def slow(change):
    while change.new == 1 and not free.exists():
        time.sleep(0.05)
values.lam.observe(slow, "value")
Screen("Own model", values, question="Is $Q^0 = Q^1$?", answer="No.")
""",
    "1 / 0",
]
NEXT_PAINT = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"
# Whatever a person must see or press lies inside the window, in type of 1/48 of its height or more.
MISFITS = """() => [...document.querySelectorAll(
    `.ldlab-lecture :is(button, select, input, .widget-slider, .ldlab-words, p, li, td, mjx-math,
    text)`)]
  .filter(node => node.checkVisibility() && node.getBoundingClientRect().width)
  .filter(node => {
    const box = node.getBoundingClientRect();
    const scale = node.getScreenCTM ? Math.hypot(node.getScreenCTM().a, node.getScreenCTM().b) : 1;
    const small = scale * parseFloat(getComputedStyle(node).fontSize) < innerHeight / 48;
    const spills = node.matches('.ldlab-words') && node.scrollHeight > node.clientHeight + 1;
    const stage = node.closest('.ldlab-stage')?.getBoundingClientRect() ?? box;
    const strays = box.top < stage.top - 4 || box.bottom > stage.bottom + 4;
    return small || spills || strays || box.left < 0 || box.top < 0
      || box.right > innerWidth || box.bottom > innerHeight;
  }).map(node => node.outerHTML.slice(0, 150))"""


@pytest.fixture(scope="module")
def notebook(tmp_path_factory):
    book = nbformat.read(find_source("lecture").path, as_version=4)
    book.metadata = {}
    extra = {"tags": ["extra"]}
    book.cells += [nbformat.v4.new_code_cell(cell, metadata=extra) for cell in OWN_CELLS]
    path = tmp_path_factory.mktemp("demo") / "my lecture.ipynb"
    nbformat.write(book, path)
    return path


@pytest.fixture(scope="module")
def server(notebook):
    with ldlab_server(notebook.parent, "demo", str(notebook), token=None) as server:
        yield server


@pytest.fixture(scope="module")
def page(server):
    with chromium_page(1920, 1080) as page:
        page.goto(printed_address(server))
        yield page


def printed_address(server):
    return re.search(r"http://\S+", server.log.read_text())[0]


def kernels(server):
    children = psutil.Process(server.process.pid).children()
    return [child for child in children if child.status() != psutil.STATUS_ZOMBIE]


def menu(page):
    return page.locator(".ldlab-menu select")


def words(page):
    return page.locator(".ldlab-words")


def is_at(page, label):
    expect(menu(page)).to_have_value(re.compile(f": {re.escape(label)}$"))


def settled(page):
    """Wait until the kernel has answered all that the page has asked."""
    page.evaluate(NEXT_PAINT)
    expect(page.locator("html")).not_to_have_class(re.compile("ldlab-busy"))


def go_to(page, label, reveal=False):
    option = menu(page).locator("option", has_text=f": {label}")
    menu(page).select_option(option.get_attribute("value"))
    settled(page)
    if reveal:
        page.get_by_role("button", name="Reveal").click()
        expect(words(page)).to_have_class(re.compile("answered"))


def test_the_server_wants_its_token_and_its_own_host_name(server):
    address = urlsplit(printed_address(server))

    def status(path, **headers):
        connection = HTTPConnection(address.hostname, address.port)
        connection.request("GET", path, headers=headers)
        return connection.getresponse().status

    assert status("/") == status("/?token=wrong") == 302  # to the login page
    assert status(f"/?{address.query}", Host="elsewhere.example") == 403
    assert status(f"/?{address.query}") == 200


def test_a_failing_cell_is_named_on_the_first_screen_and_in_the_terminal(notebook, server, page):
    number = len(nbformat.read(notebook, as_version=4).cells)
    message = f"Cell {number} of my lecture.ipynb failed at its line 1: ZeroDivisionError"
    expect(page.locator(".ldlab-slide")).to_contain_text(message)
    assert message in server.log.read_text()


def test_a_clicker_goes_through_the_lecture_and_every_screen_fits(page):
    misfits = []

    def check(sentence, screen):
        expect(words(page)).to_have_text(sentence.strip("*"))
        expect(page.locator(".ldlab-slide" if screen.slides else PICTURE)).to_be_visible()
        expect(page.locator(".ldlab-stage")).not_to_contain_text("$")
        for width, height in ((1280, 720), (1920, 1080)):
            page.set_viewport_size({"width": width, "height": height})
            page.evaluate(NEXT_PAINT)  # a resize returns before the page is laid out again
            misfits.extend((sentence, width, node) for node in page.evaluate(MISFITS))

    go_to(page, "Play the T-Maze")
    with picture_changes(page):
        page.keyboard.press("ArrowRight")
    expect(page.locator(PICTURE)).to_contain_text("corridor")
    for screen in run_lecture(find_source("lecture")).screens:
        check(screen.question, screen)
        if screen.answer:
            page.keyboard.press("PageDown")
            if screen.label != "Random policy":  # one whole run of the lab is enough
                check(screen.answer, screen)
        page.keyboard.press("PageDown")
    assert misfits == []
    assert "import" not in page.inner_text("body") and page.refused == []


def test_a_seed_can_be_typed_and_a_run_paused(page):
    go_to(page, "One bit", reveal=True)
    expect(page.locator(PICTURE)).not_to_contain_text("step 0")
    page.get_by_role("button", name="Pause").click()
    expect(words(page)).to_contain_text("paused")
    seed = page.get_by_label("seed")
    seed.click(position={"x": 10, "y": 10})
    settled(page)
    page.keyboard.press("Control+A")
    page.keyboard.type("17", delay=50)
    page.keyboard.press("Enter")
    expect(words(page)).to_contain_text("with these settings")
    expect(seed).to_have_value("17")
    page.keyboard.press("ArrowRight")  # after Enter, the keys are the lecture's again
    is_at(page, "Random policy")


def test_the_menu_keeps_the_focus_for_the_keyboard_only(page):
    go_to(page, "By hand")
    menu(page).focus()
    for label in ("MC and TD", "Halfway", "Defining Λ"):
        page.keyboard.press("ArrowDown")
        settled(page)
        is_at(page, label)
        expect(menu(page)).to_be_focused()
    menu(page).dispatch_event("pointerdown")
    go_to(page, "Equation 4")
    expect(menu(page)).not_to_be_focused()


def test_a_slow_control_covers_the_old_result_and_reset_undoes_it(notebook, page):
    covered = """(wanted) => wanted === (getComputedStyle(
        document.querySelector('.ldlab-lecture'), '::after').visibility === 'visible')"""
    go_to(page, "Own model")
    expect(words(page).locator("mjx-container")).to_be_visible()
    reset, first = page.locator(".ldlab-reset"), page.locator(PICTURE).text_content()
    expect(reset).to_be_hidden()
    readout = page.locator(".widget-readout").first
    readout.click()  # a slider's number can be typed too
    settled(page)
    page.keyboard.press("Control+A")
    page.keyboard.type("1")
    with picture_changes(page):
        page.keyboard.press("Enter")
        page.wait_for_function(covered, arg=True)
        (notebook.parent / "free").touch()
        page.wait_for_function(covered, arg=False)
    reset.click()
    expect(page.locator(PICTURE)).to_have_text(first)
    expect(reset).to_be_hidden()


def test_a_slider_that_is_held_over_a_page_turn_changes_nothing_more(page):
    go_to(page, "MC and TD", reveal=True)
    drag_slider(page, "λ", 0.3)
    expect(words(page)).to_contain_text("With these settings")
    handle = page.locator(".noUi-handle, .ui-slider-handle")
    handle.hover()
    box = handle.bounding_box()
    page.mouse.down()
    for distance in (60, 120):  # on the next question, and then on its answer
        page.keyboard.press("PageDown")
        settled(page)
        page.mouse.move(box["x"] + distance, box["y"], steps=3)
    page.mouse.up()
    settled(page)
    expect(words(page)).to_contain_text("Far less")
    expect(page.locator(PICTURE).get_by_text("λ = 0 → 0.5", exact=True)).to_be_visible()


def test_a_tally_of_draws_begins_again_on_each_visit(page):
    go_to(page, "False alarm?", reveal=True)
    page.get_by_role("button", name="Draw f").click()
    expect(page.locator(PICTURE)).to_contain_text("0 of 2 draws")
    go_to(page, "Two rooms")
    go_to(page, "False alarm?", reveal=True)
    expect(page.locator(PICTURE)).to_contain_text("The first draw")


def test_an_arrow_too_many_does_not_leave_the_game(page):
    go_to(page, "Play Tiger")
    for key in ("ArrowLeft", "ArrowLeft", "ArrowRight", "PageUp"):
        page.keyboard.press(key)
    settled(page)
    expect(page.locator(PICTURE)).to_contain_text("Enter plays again")
    is_at(page, "Play Tiger")


def test_ten_reloads_keep_the_place_and_one_kernel(server, page):
    go_to(page, "Halfway", reveal=True)
    before = kernels(server)
    for _ in range(10):
        page.reload()
    expect(words(page)).to_contain_text("Far less")
    assert kernels(server) == before and len(before) == 1


def test_a_lost_kernel_or_server_says_so_and_no_window_rewinds_the_lecture(server, page):
    go_to(page, "Defining Λ")
    with page.expect_popup() as opening:
        page.evaluate("open(location.href)")
    second = opening.value
    is_at(second, "Defining Λ")
    kernels(server)[0].kill()
    expect(page.locator(".ldlab-lost")).to_contain_text("Reload this page")
    page.reload()
    is_at(page, "Defining Λ")
    page.keyboard.press("PageDown")
    is_at(page, "Equation 4")
    second.reload()
    is_at(second, "Equation 4")
    second.keyboard.press("PageDown")
    is_at(page, "Fair coin")
    (kernel,) = kernels(server)
    server.process.terminate()
    expect(page.locator(".ldlab-lost")).to_contain_text("The server is gone")
    server.process.wait(30)
    assert not kernel.is_running()
