"""The site of the whole course and one more lesson, built once and read as a reader would."""

import gzip
import re
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

import built_site
import nbformat
import pytest
from browser import chromium_page
from bs4 import BeautifulSoup
from conftest import ROOT
from playwright.sync_api import expect

import ldlab
from ldlab.course.hosted import INSTALL_CELL_ID
from ldlab.course.lessons import START_PAGE, lessons
from ldlab.course.site.outline import read_course, tags

pytestmark = pytest.mark.slow

LESSONS = {"index" if path.name == START_PAGE else path.stem: path for path in lessons()}
PAGES = [*LESSONS, "Week-1", "play", *sorted(path.stem for path in (ROOT / "docs").glob("*.md"))]
PHONE, LAPTOP = {"width": 390, "height": 844}, {"width": 1280, "height": 900}


@pytest.fixture(scope="module")
def export(tmp_path_factory, request):
    # At the lower bounds only the tests so marked run, and they need none of ldlab's lessons.
    tests = [item for item in request.session.items if isinstance(item, pytest.Function)]
    readers = [test for test in tests if "export" in test.fixturenames]
    whole = not all(test.get_closest_marker("lowest") for test in readers)
    return built_site.from_background() or built_site.build(tmp_path_factory.mktemp("clone"), whole)


@pytest.fixture(scope="module")
def site(export):
    return export[0]


@pytest.fixture(scope="module")
def html(site):
    texts = {name: (site / f"{name}.html").read_text("utf-8") for name in PAGES}
    return {name: BeautifulSoup(text, "html.parser") for name, text in texts.items()}


@pytest.mark.lowest
def test_the_only_warning_is_of_the_link_to_a_lesson_that_is_gone(export):
    warnings = re.findall("Warning: .*", export[1])
    assert len(warnings) == 1, "\n".join(warnings)
    assert "Week 1.ipynb links to old.ipynb" in warnings[0]


@pytest.mark.lowest
def test_an_instructors_lesson_has_its_mathematics_figures_and_stills(site):
    page = BeautifulSoup((site / "Week-1.html").read_text("utf-8"), "html.parser")
    article, text = page.article, page.article.get_text()
    assert "After the old one, we" in text and "Shift" not in text
    assert article.sup.text == "λ" and article.select("div.math") and len(article("h1")) == 1
    plot, episode = article.select("figure.moving")
    assert "γ² = 0.25" in plot.get_text() and episode.select("svg text")
    still, live = (note.get_text() for note in article.select(".output-note"))
    assert "A picture of the widget" in still and "only the notebook can show" in live
    assert [bool(item.select(".flag")) for item in article.select("ol li")] == [False, True]
    scripts = [tag["src"].partition("?")[0] for tag in page.select("script[src]")]
    assert any("mathjax" in script for script in scripts)
    assert all((site / script).is_file() for script in scripts)


def test_the_sidebar_and_next_follow_the_start_pages_paths(html):
    course = read_course(ROOT / "notebooks", print)
    paths = {title: [path.stem for path in lessons] for title, lessons in course.paths.items()}
    sidebar = html["play"].select_one(".bd-sidebar-primary")
    assert sidebar.select_one(".title").get_text() == course.title
    for (title, names), caption in zip(paths.items(), sidebar.select("p.caption"), strict=False):
        pages = [f"{name}.html" for name in names]
        assert caption.get_text() == title
        assert [link["href"] for link in caption.find_next("ul")("a")] == pages
        following = [html[name].select_one("a.right-next")["href"] for name in names]
        sequel = course.sequels.get(course.paths[title][-1])
        assert following == [*pages[1:], f"{sequel.stem if sequel else 'index'}.html"]
    assert (
        html["index"].select_one("a.right-next")["href"] == f"{next(iter(paths.values()))[0]}.html"
    )


def test_every_page_is_in_the_navigation_and_every_link_leads_somewhere(site, html):
    listed = {link["href"] for link in html["play"].select(".bd-sidebar-primary a")}
    assert {f"{name}.html" for name in PAGES if name != "play"} <= listed
    for name, page in html.items():
        for tag in page.select("[href], [src]"):
            path, _, anchor = tag.get("href", tag.get("src")).partition("#")
            if path.startswith("https://" if tag.name == "a" else "data:"):
                continue
            assert not path or (site / unquote(path.partition("?")[0])).is_file(), (name, path)
            if anchor and path:
                assert html[path.removesuffix(".html")].find(id=anchor), (name, path, anchor)


def test_each_page_with_all_that_it_loads_is_under_a_megabyte(site, html):
    for name, page in html.items():
        loaded = page.select("article [src]:not([src^='data:'])")
        own = {f"{name}.html", *(tag["src"] for tag in loaded)}
        assert sum(len(gzip.compress((site / path).read_bytes())) for path in own) < 1e6, name


@pytest.mark.parametrize("name", LESSONS)
def test_a_lesson_keeps_its_pictures_and_offers_its_notebook(name, site, html):
    lesson = nbformat.read(site.parent / "course" / LESSONS[name].name, as_version=4)
    page = html[name]
    shown = [cell for cell in lesson.cells if not {"remove-cell", "remove-output"} & {*tags(cell)}]
    outputs = [output.get("data", {}) for cell in shown for output in cell.get("outputs", [])]
    pictures = page.select(".cell_output :is(.still img[alt], figure.moving)")
    assert len(pictures) == sum("image/png" in data for data in outputs)

    download, colab, binder = (link["href"] for link in page.select(".offer a"))
    assert colab == f"https://colab.research.google.com/github/a/b/blob/gh-pages/{download}"
    assert binder == f"https://mybinder.org/v2/gh/a/b/HEAD?labpath=course/{LESSONS[name].name}"
    offered = nbformat.read(site / download, as_version=4).cells
    assert [cell for cell in offered if cell.id != INSTALL_CELL_ID] == lesson.cells
    assert len(offered) == len(lesson.cells) + 1


@pytest.mark.parametrize("name", LESSONS)
def test_a_lesson_speaks_to_a_reader_with_no_kernel(name, html):
    text = html[name].article.get_text()
    assert not re.findall(r"(?i)shift.?enter|not answered|run all cells|<widget|ldlab doctor", text)
    for paragraph in html[name].select("article p"):
        for sentence in re.split(r"(?<=\w[.?]) ", paragraph.get_text()):
            if re.search(r"(?i)\b(run|rerun|execute) (\w+ ){1,2}cells?\b", sentence):
                assert "notebook" in paragraph.get_text()


def test_most_lessons_have_a_moving_figure(html):
    assert sum(bool(html[name].select("figure.moving")) for name in LESSONS if name != "index") >= 6


@pytest.fixture(scope="module")
def chromium():
    with chromium_page() as page:
        page.faults = []
        page.on("pageerror", lambda error: page.faults.append(error.message))
        page.on("console", lambda line: line.type == "error" and page.faults.append(line.text))
        yield page


@pytest.mark.browser
def test_a_request_to_another_address_would_be_noticed(chromium):
    with chromium.context.expect_event("requestfailed"):
        chromium.set_content('<img src="http://127.0.0.2/">')
    assert chromium.refused == ["http://127.0.0.2/"]


@pytest.fixture
def visit(chromium, site):
    """Opens a page from the folder. The test fails on a script's error or an outside request."""

    def open_page(name, size=LAPTOP, root=None):
        chromium.set_viewport_size(size)
        chromium.goto(f"{root or site.as_uri()}/{name}.html")
        chromium.evaluate("async () => { await window.MathJax?.startup?.promise }")
        chromium.evaluate("async () => { await document.fonts.ready }")
        chromium.wait_for_function("() => !document.querySelector('figure.moving:not(.ready)')")
        return chromium

    chromium.faults.clear()
    chromium.refused.clear()
    yield open_page
    assert chromium.faults == [] and chromium.refused == []


@pytest.fixture
def figure_of(visit):
    """Opens the first page with the figure of a widget, such as `ldlab.widgets.MazeValues`."""

    def open_figure(widget, size=LAPTOP):
        for name, path in LESSONS.items():
            cells = nbformat.read(path, as_version=4).cells
            for cell in (cell for cell in cells if f"{widget.__name__}()" in cell.source):
                if title := re.search("<widget: (.*?)>", str(cell.get("outputs"))):
                    return visit(name, size).locator("figure.moving", has_text=f"{title[1]}.").first
        pytest.fail(f"no lesson shows {widget.__name__}()")

    return open_figure


def picture(figure):
    return figure.locator(".picture").inner_html()


def reading(figure, name):
    """The number after `name =` in the picture."""
    text = "|".join(figure.locator("svg text").all_text_contents())
    return float(re.search(rf"{name} = ([\d.e-]+)", text)[1])


def slide(figure, label, readout):
    slider = figure.get_by_role("slider", name=label, exact=True)
    slider.press("Home")
    for _ in range(int(slider.get_attribute("max"))):
        if slider.get_attribute("aria-valuetext") != readout:
            slider.press("ArrowRight")
    assert slider.get_attribute("aria-valuetext") == readout


def for_each(page, selector, function="part => part.textContent"):
    """By the browser's own selectors, which are far quicker on a long page than Playwright's."""
    return page.evaluate(f"s => [...document.querySelectorAll(s)].map({function})", selector)


def press(figure, label):
    figure.get_by_role("button", name=label).click()


# Sliders are set by script here, for speed. Each must matter at one of a few settings of the rest.
DEAD_CONTROLS = """figure => {
  const inputs = [...figure.querySelectorAll("input, select")];
  const last = (input) => input.max || input.length - 1;
  const draw = (input, value) => {
    input.value = value;
    input.dispatchEvent(new Event("input"));
    return figure.querySelector(".picture").innerHTML;
  };
  const matters = (input) => [0, 0.4, 1].some((share) => {
    inputs.forEach((other) => draw(other, Math.round(share * last(other))));
    return draw(input, 0) !== draw(input, last(input));
  });
  return inputs.filter((input) => !matters(input)).map((input) => input.ariaLabel);
}"""
PROSE = """() => {
  const article = document.querySelector("article").cloneNode(true);
  article.querySelectorAll("pre, code, script, style, .math").forEach((part) => part.remove());
  return article.textContent;
}"""
# What reaches past the screen's edge, unless it is inside a box that shows that it scrolls.
CUT_OFF = """() => [...document.querySelectorAll("article :is(mjx-math, table, pre, img, svg, p)")]
  .filter((box) => box.checkVisibility() && box.getBoundingClientRect().right > innerWidth + 1)
  .filter((box) => !box.closest(".more-right"))
  .map((box) => box.outerHTML.slice(0, 200))"""

# Text that is drawn at under 11 px. Of mathematics, each letter counts.
SMALL_TEXT = """() => [...document.querySelectorAll("body *")]
  .filter((part) => part.matches("mjx-c") ||
    [...part.childNodes].some((node) => node.nodeType == Node.TEXT_NODE && node.data.trim()))
  .filter((part) => part.checkVisibility() && !part.closest("mjx-assistive-mml"))
  .filter((part) => {
    const { a, b } = part.getScreenCTM?.() ?? { a: 1, b: 0 };
    return parseFloat(getComputedStyle(part).fontSize) * Math.hypot(a, b) < 10.95;
  })
  .map((part) => part.outerHTML.slice(0, 200))"""


@pytest.mark.browser
@pytest.mark.parametrize("name", PAGES)
def test_on_a_phone_a_page_fits_and_its_mathematics_and_figures_work(name, visit):
    page = visit(name, PHONE)
    assert for_each(page, ".math:not(:has(mjx-math)), mjx-merror") == []
    assert for_each(page, "mjx-mtext[style*='red']") == [], "an unknown command"
    assert not re.findall(r"\$|\\[a-z]+", page.evaluate(PROSE)), "LaTeX that was left as text"
    page.evaluate("document.querySelectorAll('article details').forEach((d) => (d.open = true))")
    page.evaluate(
        "async () => { for (const _ of [1, 2, 3]) await new Promise(requestAnimationFrame) }"
    )
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    assert page.evaluate(CUT_OFF) == []
    assert page.evaluate(SMALL_TEXT) == []
    assert sum(for_each(page, "figure.moving", DEAD_CONTROLS), []) == []


@pytest.mark.browser
def test_brackets_grow_with_what_they_hold(visit):
    page = visit("Week-1", PHONE)
    outer, inner = page.locator("div.math").first.locator("mjx-mo:has(.mjx-c28)").all()
    assert outer.bounding_box()["height"] > 1.15 * inner.bounding_box()["height"]
    assert page.evaluate(
        "[...document.fonts].some(f => /MJX/.test(f.family) && f.status == 'loaded')"
    )


@pytest.mark.browser
def test_a_long_equation_shows_that_it_scrolls(visit):
    equation = visit("Week-1", PHONE).locator("div.math").last
    expect(equation).to_have_class(re.compile("more-right"))
    assert "scroll" in equation.evaluate("box => getComputedStyle(box, '::after').content")
    equation.evaluate("box => box.scrollTo(box.scrollWidth, 0)")
    expect(equation).not_to_have_class(re.compile("more-right"))
    expect(equation).to_have_class(re.compile("more-left"))


@pytest.mark.browser
def test_the_mazes_sliders_show_the_librarys_numbers(figure_of):
    figure = figure_of(ldlab.widgets.MazeValues)
    for label, readout in {
        "λ": "0.30",
        "P(up at junction)": "0.25",
        "corridor length": "2",
    }.items():
        slide(figure, label, readout)
    maze, pi = ldlab.envs.tmaze(2), {"*": "right", "junction": {"up": 0.25, "down": 0.75}}
    gaps = (ldlab.q_lambda(maze, pi, 1) - ldlab.q_lambda(maze, pi, 0.3)).values
    expected = (ldlab.as_policy(maze, pi).values * gaps**2).sum() ** 0.5
    assert reading(figure, "Λ") == pytest.approx(expected, abs=5e-4)

    slide(figure, "λ", "0.80")
    press(figure, "Play")
    expect(figure.get_by_role("slider", name="λ")).to_have_attribute("aria-valuetext", "1.00")
    expect(figure.get_by_role("button", name="Play")).to_be_visible()
    assert reading(figure, "Λ") == 0


@pytest.mark.browser
def test_on_a_phone_the_drawer_opens_at_the_present_page_and_closes(visit):
    page = visit("api", PHONE)
    page.locator(".primary-toggle").click()
    present = page.locator("dialog[open] a.current")
    expect(present).to_be_in_viewport()
    assert present.bounding_box()["height"] >= 44
    page.get_by_role("button", name="Close", exact=True).click()
    expect(page.locator("dialog[open]")).to_have_count(0)


@pytest.mark.browser
def test_the_page_follows_a_dark_theme(visit, chromium):
    brightness = """(part, property) => {
      const [r, g, b] = getComputedStyle(part)[property].match(/\\d+/g).map(Number);
      return (r + g + b) / 765;
    }"""
    for scheme, is_dark in (("dark", True), ("light", False)):
        chromium.emulate_media(color_scheme=scheme)
        page = visit("Week-1")
        assert (page.locator("body").evaluate(brightness, "backgroundColor") < 0.5) == is_dark
        assert (page.locator("article li").first.evaluate(brightness, "color") > 0.5) == is_dark
        assert page.locator(".picture").first.evaluate(brightness, "backgroundColor") == 1


@pytest.mark.browser
def test_step_takes_one_step_or_says_that_it_skips(figure_of):
    figure = figure_of(ldlab.widgets.MemoryLab)
    figure.get_by_role("combobox", name="method").select_option(label="hill climbing")
    button, steps = figure.get_by_role("button", name=re.compile("Step|Skip ahead")), 0
    while button.text_content() == "Step":
        button.dispatch_event("click")
        steps += 1
        assert f">step {steps}<" in picture(figure)
    button.click()
    assert steps >= 10 and int(re.search(r">step (\d+)<", picture(figure))[1]) > steps + 1


@pytest.mark.browser
def test_a_nudge_leaves_the_zero_set(figure_of):
    figure = figure_of(ldlab.widgets.PolicyZeros)
    start = picture(figure)
    press(figure, "Go to a zero")
    assert reading(figure, "Here Λ") == 0
    press(figure, "Nudge")
    assert reading(figure, "Here Λ") > 0
    slide(figure, "x", "0.70")
    slide(figure, "y", "0.40")
    assert picture(figure) == start


@pytest.mark.browser
def test_a_memory_is_learnt(figure_of):
    figure = figure_of(ldlab.widgets.MemoryLab)
    start, before = picture(figure), reading(figure, "Λ")
    press(figure, "Step")
    assert picture(figure) != start
    figure.get_by_role("slider").press("End")
    assert reading(figure, "Λ") < 0.8 * before and "learnt" in picture(figure)
    press(figure, "Reset")
    assert picture(figure) == start


@pytest.mark.browser
def test_a_reader_who_remembers_the_colour_wins_the_maze(visit):
    page = visit("play")
    game = page.locator("figure.moving")
    for remembers in (True, False):
        goal_is_up = "blue" in picture(game)
        for key in ["ArrowLeft", *["ArrowRight"] * 6]:  # the first step bumps into the wall
            page.keyboard.press(key)
        hidden = picture(game)
        assert "junction" in hidden and "+4" not in hidden
        press(game, "Reveal")
        assert "+4" in picture(game)
        page.keyboard.press("ArrowUp" if goal_is_up == remembers else "ArrowDown")
        earned = 0.9**7 * (4 if remembers else -0.1)
        assert f"discounted return {earned:.2f}".replace("-", "−") in picture(game)
        press(game, "New episode")
        assert "+4" not in picture(game)


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.mark.browser
def test_search_works_from_the_folder_and_from_a_host(visit, site):
    handler = partial(QuietHandler, directory=site.parent)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            for root in (site.as_uri(), f"http://127.0.0.1:{server.server_port}/{site.name}"):
                page = visit("index", root=root)
                page.goto(f"{root}/search.html?q=edit")
                page.locator("#search-results a[href*='Week-1']").first.click()
                page.locator("figure.moving.ready").first.wait_for()
                page.wait_for_load_state("networkidle")
        finally:
            server.shutdown()
