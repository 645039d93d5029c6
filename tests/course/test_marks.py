"""marks.csv, and the widget that writes to it. No code is run: every test counts as passed."""

import csv
import unicodedata

import pytest
from browser import jupyterlab
from playwright.sync_api import expect
from submitted import cell, feedback, grade, insert, no_kernel, refusal, rows, save, solved

from ldlab import ModelError
from ldlab.course.grading.marking import Marker

pytestmark = pytest.mark.usefixtures(no_kernel.__name__)


def enter_marks(folder, delimiter=",", **marks):
    path = folder / "grades-values/marks.csv"
    sheet = rows(path)
    for row in sheet:
        row["student"] = row["student"].lstrip("'")
        row.update(marks, marker="Zoë")
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, sheet[0], delimiter=delimiter)
        writer.writeheader()
        writer.writerows(sheet)
    return path


def test_marks_by_hand_reach_the_total_and_survive(tmp_path):
    notebook = solved()
    cell(notebook, "values-5").source = "YOUR ANSWER HERE"
    insert(notebook, "values-5", "My proof is in a cell of its own.", "markdown")
    cell(notebook, "values-1b").source = "YOUR ANSWER HERE"
    notebook.cells[notebook.cells.index(cell(notebook, "values-1b")) - 1].source += " Typed here."
    save(tmp_path / "in/=al.ipynb", notebook)
    assert grade(tmp_path)["'=al"]["total"] == ""
    book = (tmp_path / "grades-values/written.ipynb").read_text("utf-8")
    assert "cell of its own" in book and "Typed here" in book and "Rubric" in book

    sheet = enter_marks(tmp_path, ";", mark="7,5", comment="Bien; très clair")
    row = grade(tmp_path)["'=al"]
    assert (row["written_score"], row["total"], row["total_max"]) == ("30", "90", "100")
    text = feedback(tmp_path, row)
    assert "Bien; très clair" in text and "Total: 90 of 100" in text

    cell(notebook, "values-6").source = "Second thoughts."
    save(tmp_path / "in/=al.ipynb", notebook)
    assert grade(tmp_path)["'=al"]["total"] == ""
    kept = [(row["student"], row["mark"], row["marker"]) for row in rows(sheet, delimiter=";")]
    assert kept == [("'=al", "7,5", "Zoë")] * 4 + [("'=al", "", "")]


@pytest.mark.parametrize("mark", ["11", "-1", "good", "nan", "8/10"])
def test_a_bad_mark_is_refused_by_line(mark, tmp_path, capsys):
    save(tmp_path / "in/al.ipynb", solved())
    grade(tmp_path)
    before = (sheet := enter_marks(tmp_path, mark=mark)).read_bytes()
    assert f"line 2: the mark {mark!r}" in refusal(tmp_path, capsys)
    assert sheet.read_bytes() == before


@pytest.fixture
def sheet(tmp_path):
    """marks.csv for Zoë and al, with 7 for every answer."""
    for student in ("Zoë", "al"):
        save(tmp_path / f"in/{student}.ipynb", solved())
    grade(tmp_path)
    path = tmp_path / "grades-values/marks.csv"
    rewrite(path, lambda text: text.replace(",10,,", ",10,7,"))
    return path


def rewrite(path, change):
    path.write_text(change(path.read_text("utf-8-sig")), "utf-8")


@pytest.mark.parametrize(
    ("comments", "message"),
    [
        ({3: '"never closed'}, "line 3: a quote"),
        ({9: '"never closed'}, "line 9: a quote"),
        ({3: '"never closed', 5: '"fine, this one"'}, "line 3: a quote"),
        ({3: '"never closed', 5: 'too long by 2"'}, "line 3: a quote"),
        ({2: '"two\nlines"', 3: "so, so"}, "line 4 has too many fields"),
        ({4: "x" * 200_000}, "line 4: a field is over"),
    ],
)
def test_a_faulty_sheet_is_refused_by_line_and_left_alone(
    comments, message, sheet, tmp_path, capsys
):
    lines = sheet.read_text("utf-8").splitlines()
    for line, comment in comments.items():
        lines[line - 1] = lines[line - 1].replace(",7,,", f",7,{comment},")
    sheet.write_text("\n".join(lines), "utf-8")
    before = sheet.read_bytes()
    assert message in refusal(tmp_path, capsys)
    assert sheet.read_bytes() == before


@pytest.mark.parametrize(
    "change",
    [
        lambda text: unicodedata.normalize("NFD", text),
        lambda text: text.upper().replace("OUT_OF", "Out of"),
        lambda text: text.replace("Zoë", " Zoe ").replace(",7,", ",0.7e+01,"),
        lambda text: "Marks, week 1\n\n" + text.replace(",", "; ") + "\n;;;;;;\n",
    ],
)
def test_a_sheet_as_people_save_it_counts_and_is_backed_up(change, sheet, tmp_path):
    rewrite(sheet, change)
    before = sheet.read_bytes()
    for _ in range(2):
        assert [row["total"] for row in grade(tmp_path).values()] == ["88", "88"]
    assert [path.read_bytes() for path in (sheet.parent / "backups").iterdir()] == [before]


def test_an_override_counts_until_the_answer_changes(sheet, tmp_path, capsys):
    typed = "zoe,,1a,,2.5,Copied from $x^2$.\nal,,values-4c-test,,0\nall,,1a,,1\nal,,9z,,1\n"
    rewrite(sheet, lambda text: text + typed)
    graded = grade(tmp_path)
    assert [(r["score"], r["total"]) for r in graded.values()] == [("50", "78"), ("54.5", "82.5")]
    assert "overridden: values-1a-test" in graded["Zoë"]["notes"]
    text = feedback(tmp_path, graded["Zoë"])
    assert "1a: 2.5 of 8" in text and "test gave 8 of 8" in text and "Copied from" in text
    assert "do not count: 12, 13." in capsys.readouterr().out
    assert [row["question"] for row in rows(sheet)[10:]] == ["9z", "1a"]
    assert grade(tmp_path) == graded

    notebook = solved()
    cell(notebook, "values-1a").source += "\nagain = True"
    save(tmp_path / "in/Zoë.ipynb", notebook)
    assert grade(tmp_path)["Zoë"]["score"] == "60"
    rewrite(sheet, lambda text: text + "al,,3a,,5\n")
    assert "line 14: the mark '5' is not a number from 0 to 4" in refusal(tmp_path, capsys)
    rewrite(sheet, lambda text: text.replace("al,,3a,,5", "al,,4c,,5"))
    assert "line 14 repeats values-4c-test of al" in refusal(tmp_path, capsys)


def test_work_that_is_no_notebook_can_be_marked_by_hand(sheet, tmp_path):
    (tmp_path / "in/cy.pdf").touch()
    typed = "".join(f"cy,,{question},,5\n" for question in ("1a", "1b", "2b", "5", "6"))
    rewrite(sheet, lambda text: text + typed)
    assert grade(tmp_path)["cy"]["total"] == "25"


def test_the_widget_saves_each_mark_and_keeps_another_markers(tmp_path):
    for student in ("al", "bo"):
        notebook = solved()
        cell(notebook, "values-1b").source = f"An answer that begins {student[0]}."
        save(tmp_path / f"in/{student}.ipynb", notebook)
    grade(tmp_path)
    folder = tmp_path / "grades-values"
    first, second = Marker(folder), Marker(folder, hide_names=True)
    assert "1: al" in first.answer.value and "Rubric" in first.rubric.value
    assert "0.704" in first.rubric.value and "{eval}" not in first.rubric.value
    assert [label for label, _ in second.student.options] == ["1", "2"]

    first.mark.value = "11"
    first.forward.click()
    assert "Not saved" in first.message.value and "1: al" in first.answer.value
    first.mark.value, first.comment.value = "7,5", '=Good, "mostly".'
    second.question.value = 1
    second.mark.value = "3"
    first.forward.click()
    assert (first.mark.value, first.comment.value) == ("", "")
    first.mark.value = "4"
    first.hide_names.value = True
    assert first.mark.value == "4" and "bo" not in str(first.student.options)
    first.hide_names.value = False
    first.back.click()
    assert first.comment.value == '=Good, "mostly".'
    assert [(r["student"], r["mark"]) for r in rows(folder / "marks.csv")[:3]] == [
        ("al", "7,5"),
        ("bo", "4"),
        ("al", "3"),
    ]
    assert rows(folder / "marks.csv")[0]["comment"].startswith("'=")
    assert "Comment:=Good" in feedback(tmp_path, grade(tmp_path)["al"])

    for _ in range(2):
        first.forward.click()
    assert "values-2b" in first.question.label and "2: bo" in first.answer.value
    rewrite(folder / "marks.csv", lambda text: text + '"')
    first.mark.value = "1"
    assert "Not saved" in first.message.value and "a quote" in first.message.value
    with pytest.raises(ModelError, match="ldlab grade"):
        Marker(tmp_path)


@pytest.fixture
def marker(sheet):
    """The widget, with nothing marked."""
    rewrite(sheet, lambda text: text.replace(",10,7,", ",10,,"))
    return Marker(sheet.parent)


def place(marker):
    return marker.question.label.removeprefix("values-"), marker.student.label


@pytest.mark.parametrize("control", ["student", "question", "hide_names", "forward", "back"])
def test_no_control_leaves_a_mark_that_is_not_saved(control, marker, sheet):
    def use():
        if control in ("forward", "back"):
            getattr(marker, control).click()
        else:
            getattr(marker, control).value = True if control == "hide_names" else 0

    marker.question.value = marker.student.value = 1
    marker.mark.value, marker.comment.value = "12", "Kept."
    use()
    assert (place(marker), marker.mark.value) == (("2b", "2: Zoë"), "12")
    assert "Not saved: the mark" in marker.message.value and "2: Zoë" in marker.answer.value
    assert not marker.hide_names.value
    marker.mark.value = "2"
    use()
    assert place(marker) != ("2b", "2: Zoë")
    assert [(r["mark"], r["comment"]) for r in rows(sheet) if r["mark"]] == [("2", "Kept.")]


def test_the_last_answer_leads_back_to_those_that_were_skipped(marker, sheet):
    for _ in range(8):
        if place(marker) != ("5", "2: Zoë"):
            marker.mark.value = "7"
        assert "Every answer" not in marker.message.value
        marker.forward.click()
    assert place(marker) == ("5", "2: Zoë") and "Left in the set: 1." in marker.message.value
    marker.mark.value = "7"
    assert "Every answer is marked" in marker.message.value
    rewrite(sheet, lambda text: text.replace(",10,7,", ",10,12,", 1))
    for _ in range(3):
        marker.forward.click()
    assert (place(marker), marker.mark.value) == (("1b", "1: al"), "12")


def test_previous_goes_back_through_every_question(marker):
    marker.question.value, marker.student.value = 3, 1
    visited = []
    for _ in range(8):
        visited.append(place(marker))
        marker.back.click()
    assert visited == [(q, s) for q in ("6", "5", "2b", "1b") for s in ("2: Zoë", "1: al")]
    assert "This is the first answer" in marker.message.value


def test_a_comment_may_begin_with_a_list_or_a_table(marker, tmp_path):
    for comment in ("- one\n- two", "1. one\n2. two", "| $P(s|o)$ |\n|---|\n| 1 |"):
        marker.comment.value = comment
        marker.question.value += 1
    name = grade(tmp_path)["al"]["feedback"]
    page = (tmp_path / "grades-values/feedback" / name).read_text("utf-8")
    assert page.count("<li>one</li>\n<li>two</li>") == 2 and "<th><math" in page


def choose(page, menu, item):
    page.get_by_role("menuitem", name=menu, exact=True).click()
    page.get_by_text(item, exact=True).click()


def wait_for_notice(page, where, words):
    """A stopped kernel can send no text, so the notices are in the style sheet."""
    notice = "getComputedStyle(document.querySelector(where), '::before').content"
    page.wait_for_function(f"([where, words]) => {notice}.includes(words)", arg=[where, words])


@pytest.mark.browser
def test_marking_in_a_browser(marker, sheet, tmp_path):
    opener = f"from ldlab.course.grading.marking import Marker\nMarker({str(sheet.parent)!r})"
    with jupyterlab(tmp_path, opener) as page:
        mark, menu = page.get_by_label("Mark, of 10"), page.get_by_label("Answer", exact=True)
        expect(page.locator(".ldlab-cells math").first).to_be_visible()
        mark.fill("12")
        mark.blur()
        menu.select_option(label="2: Zoë")
        expect(page.get_by_role("alert").get_by_text("Not saved")).to_be_visible()
        expect(menu).to_have_value("1: al")
        expect(mark).to_have_value("12")

        mark.fill("6")
        page.get_by_placeholder("Comment").fill("Say why.")
        page.get_by_role("button", name="Next", exact=True).click()
        expect(page.get_by_role("heading", name="Answer 2: Zoë")).to_be_visible()
        expect(page.get_by_placeholder("Comment")).to_have_value("")

        wait_for_notice(page, ".ldlab-unanswered + * > .widget-html-content", "none")

        choose(page, "Kernel", "Restart Kernel…")
        page.locator(".jp-Dialog .jp-mod-accept").click()
        expect(mark).to_be_hidden()
        wait_for_notice(page, ".ldlab-marker", "The kernel has stopped")

        page.get_by_text("| Idle").wait_for()
        choose(page, "Run", "Run All Cells")
        expect(mark).to_be_visible()
        expect(menu).to_have_value("2: Zoë")
        choose(page, "Kernel", "Shut Down Kernel")
        page.get_by_text("No Kernel |").wait_for()
        mark.fill("9")
        mark.blur()
        wait_for_notice(page, ".ldlab-unanswered + * > .widget-html-content", "does not answer")
    assert [(r["mark"], r["comment"]) for r in rows(sheet)[:2]] == [("6", "Say why."), ("", "")]
