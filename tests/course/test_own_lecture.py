"""An instructor's own notebook, as screens and as a PDF."""

import base64
import re
import shutil
import subprocess

import nbformat
import pytest
from conftest import ROOT
from nbformat.v4 import new_code_cell as code
from nbformat.v4 import new_markdown_cell as slide
from pictures import words

import ldlab
from ldlab.cli import main
from ldlab.course.demos import pdf
from ldlab.course.demos.cells import run_lecture
from ldlab.course.demos.lecture import Lecture
from ldlab.course.demos.source import find_source
from ldlab.plots.scene import Scene

IMPORTS = "import ldlab\nfrom ldlab import plots, widgets\nfrom ldlab.course.demos import Screen"
SVG = ldlab.plots.tmaze(1).svg()


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("MPLBACKEND", "agg")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "course").mkdir()


def save(*cells, name="course/mine.ipynb"):
    nbformat.write(nbformat.v4.new_notebook(cells=[code(IMPORTS), *cells]), name)
    return name


def lecture_of(*cells):
    return Lecture(*run_lecture(find_source(save(*cells))))


def test_cells_become_screens_in_their_order(tmp_path):
    (tmp_path / "course" / "own_helper.py").write_text("LENGTH = 2")
    lecture = lecture_of(
        slide("Bring chalk", metadata={"tags": ["Notes"]}),
        slide("## Spare", metadata={"tags": ["extra"]}),
        code("%matplotlib inline\nfrom own_helper import LENGTH\nprint(LENGTH)\nLENGTH"),
        code("ldlab.envs.tmaze(LENGTH);"),
        code(""),
        nbformat.v4.new_raw_cell("raw"),
        code("widgets.MazeValues()"),
        slide("No heading here"),
        code("import matplotlib.pyplot as plt\nplt.plot([1, 2])\nplt.show()"),
        code("display(ldlab.v_lambda(ldlab.envs.tiger(), {'*': 'listen'}, 0))"),
        code("Screen('Mine', ldlab.envs.tiger())"),
    )
    assert lecture.menu.options == (
        "1 of 5: MC and TD on the T-Maze",
        "2 of 5: No heading here",
        "3 of 5: Picture",
        "4 of 5: Picture",
        "5 of 5: Mine",
        "Extra 1: Spare",
    )
    assert len(lecture.controls.children) == 5 and not lecture.can_reveal
    chart, table, model = (screen.slides[0] for screen in lecture.screens[2:5])
    assert "image/svg+xml" in chart and "<table" in table and "<svg" in model


def test_a_slide_keeps_its_maths_embeds_its_pictures_and_holds_back_what_follows_a_rule(tmp_path):
    (tmp_path / "course" / "my maze.svg").write_text(SVG)
    png = base64.b64encode(Scene(9, 9, "").png()).decode()
    cell = slide(
        "# Beliefs\n| a | b |\n|---|---|\n| $P(s|o)$ | $a_*<b_*$ |\n\n"
        "![](my%20maze.svg) ![](attachment:a.png) <img src='my maze.svg'>"
        "\n\n---\n\nLater ![](attachment:b.svg)",
        attachments={"a.png": {"image/png": png}, "b.svg": {"image/svg+xml": SVG}},
    )
    lecture = lecture_of(cell)
    asked = lecture.slide.value
    assert re.findall("<td>(.*?)</td>", asked) == ["$P(s|o)$", "$a_*&lt;b_*$"]
    assert re.findall('src="data:(.*?);', asked) == ["image/svg+xml", "image/png", "image/svg+xml"]
    assert "Beliefs" in lecture.words.value and "Later" not in asked
    lecture.forward()
    assert "Later" in lecture.slide.value and lecture.slide.value.count("<img") == 4


def test_two_screens_share_a_widget_of_ones_own_model():
    lecture = lecture_of(
        code("values = widgets.ModelValues(ldlab.envs.tiger().replace(name='<b>$mine$'))"),
        code("Screen('A', values, question='Ask', answer='Tell', after={'lam': 0.5})"),
        code("Screen('B', values, before={'gamma': 0.5})"),
    )
    values = lecture.stage.panel
    first = values.lam.value, values.gamma.value, words(values)
    assert not lecture.controls.children
    lecture.forward()
    assert values.lam.value == 0.5 and "Tell" in lecture.words.value
    lecture.controls.children[0].value = 0.2
    assert values.lam.value == 0.2 and "Tell" not in lecture.words.value
    lecture.forward()
    assert (values.lam.value, values.gamma.value) == (first[0], 0.5)
    values.random.click()
    lecture.back()
    assert (values.lam.value, values.gamma.value, words(values)) == first


@pytest.mark.parametrize("name", ldlab.widgets.__all__)
def test_every_widget_can_stand_on_a_screen(name):
    lecture = lecture_of(code(f"Screen('A', widgets.{name}(), answer='Tell')"))
    asked, answered = pdf.pages(lecture)
    assert "<svg" in asked and "Tell" not in asked and "Tell" in answered
    assert lecture.controls.children and lecture.reset.layout.visibility == "hidden"


def test_the_guides_example_is_a_lecture():
    guide = (ROOT / "docs" / "teaching.md").read_text(encoding="utf-8")
    lecture = lecture_of(*map(code, re.findall(r"^```python\n(.*?)^```", guide, re.M | re.S)))
    assert len(list(pdf.pages(lecture))) == 2 * len(lecture.screens) == 6


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        (code("x = 1\ny = missing"), "at its line 2: NameError: name 'missing'"),
        (code("x = (1"), "at its line 1: SyntaxError"),
        (code("%run other.py"), "without IPython's % and ! commands"),
        (code("raise SystemExit(3)"), "SystemExit: 3"),
        (code("Screen(plots.tmaze())"), "label must be text"),
        (code("Screen('A', 3)"), "cannot show this int"),
        (code("Screen('A', 'text', before={'lam': 1})"), "need a stage, or one of ldlab's widgets"),
        (code("Screen('A', stage='tmase')"), "did you mean 'tmaze'"),
        (code("Screen('A', widgets.MazeValues(), after={'lamb': 1})"), "did you mean 'lam'"),
        (code("Screen('A', stage='tmaze', before={'lam': 2})"), "lam must be from 0 to 1, not 2"),
        (code("Screen('A', stage='tmaze', after={'lam': 'a'})"), "lam does not take 'a'"),
        (code("Screen('A', stage='play', before={'model': 'a'})"), "one of 'tmaze', 'tiger'"),
        (code("Screen('A', stage='tmaze', answer='B', holds=lambda s: s.no)"), "AttributeError"),
        (slide("![](gone.png)"), "gone.png is not in the notebook or its folder"),
        (slide("![](https://pictures.example/a.png)"), "save the picture"),
    ],
)
def test_a_failing_cell_is_named_and_the_rest_is_shown(cell, message):
    lecture = lecture_of(slide("# First"), cell, slide("# Last"))
    lecture.menu.index = 1
    if not lecture.failure:
        lecture.forward()
    assert lecture.failure.startswith("Cell 3 of mine.ipynb failed") and message in lecture.failure
    assert "Cell 3 of mine.ipynb" in lecture.slide.value
    lecture.forward()
    assert "Last" in lecture.words.value and not lecture.failure


def test_what_cannot_be_served_or_printed_is_refused(tmp_path, capsys, monkeypatch):
    def refusal(*arguments):
        assert main(["demo", *arguments]) == 1
        return capsys.readouterr().err

    (tmp_path / "text.ipynb").write_text("[1]")
    (tmp_path / "paper.pdf").write_text("someone's paper")
    assert "no notebook file gone.ipynb" in refusal("gone.ipynb")
    assert "not a Jupyter notebook" in refusal("text.ipynb")
    assert "such as talk.pdf" in refusal("--pdf", "text.ipynb")
    assert "paper.pdf exists" in refusal("--pdf", "paper.pdf")
    monkeypatch.setenv("LDLAB_CHROMIUM", str(tmp_path / "absent"))
    assert "Chrome, Chromium or Edge" in refusal("--pdf", "new.pdf")
    monkeypatch.setattr(pdf, "find_browser", lambda: "never started")
    assert "Cell 2 of mine.ipynb failed" in refusal(save(code("1 / 0")), "--pdf", "new.pdf")
    assert "no slide or screen" in refusal(save(), "--pdf", "new.pdf")
    assert (tmp_path / "paper.pdf").read_text() == "someone's paper"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["course", "paper.pdf", "text.ipynb"]


@pytest.mark.browser
def test_a_pdf_has_each_question_before_its_answer_and_replaces_only_itself(tmp_path, capsys):
    name = save(
        slide("# Maths\n$$\\begin{pmatrix} \\alpha \\\\ b \\end{pmatrix}$$"),
        code("Screen('A', stage='tmaze', question='Asked', answer='Told', after={'lam': 1})"),
        code("plots.curves([0, 1], {'line': [0, 1]})"),
        slide("# Long\n" + "".join(f"- point {i}\n" for i in range(20))),
    )
    target = tmp_path / "new" / "slides.pdf"
    assert main(["demo", name, "--pdf", str(target)]) == 0
    assert "5 pages" in capsys.readouterr().out and list(target.parent.iterdir()) == [target]
    content = target.read_bytes()
    assert len(re.findall(rb"/Type /Page\b", content)) == 5 and b"/Subtype /Image" not in content
    if shutil.which("pdftotext"):
        printed = subprocess.run(["pdftotext", target, "-"], capture_output=True, check=True)
        maths, asked, told, _, long, _ = printed.stdout.decode().split("\f")
        assert "pmatrix" not in maths and "point 19" in long and not printed.stderr
        assert "Asked" in asked and "Told" not in asked and "Told" in told

    pdf._check_target(find_source(name), target)
    assert main(["demo", "tmaze", "--pdf", str(target)]) == 1
    target.write_bytes(content + b"a reader's notes")
    assert main(["demo", name, "--pdf", str(target)]) == 1
    assert capsys.readouterr().err.count("is not an unchanged PDF of this lecture") == 2
