"""A student's page: each question, their answer, the marks and the comments.

It never holds a test, a traceback, a rubric or a solution.
"""

from html import escape

from nbgrader.utils import is_grade, is_solution

from ldlab._support.spreadsheets import unguarded
from ldlab.course.grading.cells import Cell
from ldlab.course.grading.grades import NO_SUBMISSION, Grade
from ldlab.course.grading.marks import Mark
from ldlab.course.grading.rendering import STYLE, cell_html, prose_html
from ldlab.course.grading.text import number

NOT_ANSWERED, NOT_CORRECT = "Not answered.", "The answer is not correct."

_PAGE = """<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title><style>{style}</style></head>
<body class="ldlab-cells">
{body}
</body></html>
"""
_STYLE = """
body { max-width: 50rem; margin: auto; padding: 1rem; font: 1.05rem system-ui, sans-serif;
  color: #1a1a1a; background: #fff }
a { color: #0072b2 } th { text-align: left } td, th { overflow-wrap: normal }
.answer { background: #f5f5f5; padding: .1rem 1rem; margin-top: .6rem }
.answer h4 { margin: .6rem 0 0; color: #555 }
.mark { border-left: 5px solid #e69f00; padding: .1rem 1rem; margin: .6rem 0 2rem }
.mark.full { border-color: #009e73 } .mark p { margin: .4rem 0 }
"""


def final_words(remark: str) -> str:
    """A self-check's message, reworded for work that has been handed in: no "yet"."""
    if remark.startswith("Not answered"):
        return NOT_ANSWERED
    if remark.startswith("Not yet. Read"):
        return NOT_CORRECT
    return remark.removeprefix("Not yet. ")


def _out_of(points: float | None, most: float) -> str:
    return "not marked yet" if points is None else f"{number(points)} of {number(most)}"


def _overview(grade: Grade) -> str:
    master = grade.master
    cells = [
        f'<tr><td><a href="#{escape(name)}">{escape(master.labels[name])}</a></td>'
        f"<td>{_out_of(grade.points(name), most)}</td></tr>"
        for name, most in master.out_of.items()
    ]
    return f"<table><tr><th>Question</th><th>Points</th></tr>{''.join(cells)}</table>"


def _mark(grade: Grade, name: str) -> str:
    points, most = grade.points(name), grade.master.out_of[name]
    lines = final_words(grade.result.remarks.get(name, "")).splitlines()
    if name in grade.overridden:
        automatic = _out_of(grade.result.earned.get(name, 0), most)
        lines = [f"Your instructor set this mark. The automatic test gave {automatic}.", *lines]
    elif name in grade.master.written and grade.answer(name) == []:
        lines = [NOT_ANSWERED]
    text = "".join(f"<p>{escape(line)}</p>" for line in lines)
    if comment := unguarded(grade.marks.get(name, Mark()).comment.strip()):
        lines_kept = comment.replace("\n", "  \n")
        # The label stands apart, since a list or a table must begin its own line.
        text += f"<p><b>Comment:</b></p>{prose_html(lines_kept)}"
    classes = "mark full" if points == most else "mark"
    return (
        f'<div class="{classes}" id="{escape(name)}"><p><b>'
        f"{escape(grade.master.labels[name])}: {_out_of(points, most)}</b></p>{text}</div>"
    )


def _answer(cells: list[Cell] | None, is_written: bool) -> str:
    if cells is None:
        return "<p><em>This answer's cell was not found in your notebook.</em></p>"
    # What a tested cell printed has no bearing on its mark.
    shown = [cell if is_written or cell.kind != "code" else cell._replace(raw={}) for cell in cells]
    text = "".join(map(cell_html, shown))
    return f'<div class="answer"><h4>Your answer</h4>{text}</div>' if cells else ""


def _questions(grade: Grade) -> list[str]:
    parts = []
    for name, cell in grade.master.released.items():
        if is_solution(cell):
            parts.append(_answer(grade.answer(name), is_grade(cell)))
        elif "parameters" in cell.metadata.get("tags", []):
            parts.append(prose_html(f"Your numbers:\n\n```\n{cell.source}\n```"))
        elif cell.cell_type == "markdown" and "**How this works.**" not in cell.source:
            given = Cell("markdown", cell.source, cell)
            parts.append(cell_html(given) if cell.get("attachments") else prose_html(cell.source))
        if is_grade(cell):
            parts.append(_mark(grade, name))
    failed = {n: text for n, text in grade.result.remarks.items() if n not in grade.master.tests}
    if failed:
        items = "".join(f"<li>{escape(f'{name}: {text}')}</li>" for name, text in failed.items())
        parts.append(f"<h2>Cells that failed</h2><ul>{items}</ul>")
    return parts


def feedback_page(grade: Grade) -> str:
    master = grade.master
    title = escape(f"Problem set {master.name}: {(grade.person or grade.student).name}")
    tested = f"{_out_of(grade.score, sum(master.tests.values()))} tested automatically"
    if grade.total is not None:
        total = _out_of(grade.total, sum(master.out_of.values()))
        by_hand = _out_of(grade.written_score, sum(master.written.values()))
        headline = f"<b>Total: {total}</b> ({tested}, and {by_hand} marked by hand)."
    elif grade.script:
        headline = f"<b>{tested}.</b> The total follows once the written answers are marked."
    else:
        headline = "Nothing could be graded. Please see your instructor."
    body = [f"<h1>{title}</h1>", f"<p>{headline}</p>"]
    if grade.status == NO_SUBMISSION:
        body.append("<p>No submission was found.</p>")
    elif grade.status != "ok":
        body.append(f"<p>About your file: {escape(grade.status)}.</p>")
    if grade.script:
        body += [_overview(grade), *_questions(grade)]
    else:
        body += [_mark(grade, name) for name, mark in grade.marks.items() if mark != Mark()]
    return _PAGE.format(title=title, style=_STYLE + STYLE, body="\n".join(body))
