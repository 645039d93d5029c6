"""The widget in which a person marks written answers, one question at a time."""

import os
from collections.abc import Callable
from html import escape
from typing import Any

import ipywidgets

from ldlab._support.files import user_path
from ldlab._support.spreadsheets import no_formula, unguarded
from ldlab._support.validation import ModelError, as_path
from ldlab.course.grading.book import BOOK, Answer, Question, read_book
from ldlab.course.grading.cells import Cell
from ldlab.course.grading.marks import MARKS, MarkSheet, parse_mark
from ldlab.course.grading.rendering import STYLE, cell_html
from ldlab.course.grading.text import number

_MAX_COMMENT = 30_000  # characters; a spreadsheet's cell holds little more
_FIT = {"description_width": "initial"}
_COLUMN = {"flex": "1 1 340px", "min_width": "0"}
# The page adds the class "disconnected" when the kernel restarts, but not when it is shut down,
# busy or out of reach. Those show as typing that the kernel has not answered within two seconds.
_STOPPED_STYLE = """
.ldlab-marker.jupyter-widgets-disconnected > * { display: none }
.ldlab-marker.jupyter-widgets-disconnected::before {
  content: "⚠ The kernel has stopped, so nothing more can be saved. Run this cell again.";
  font: bold 1em var(--jp-ui-font-family); padding: 1em 0;
}
.ldlab-marker .ldlab-unanswered { display: none }
.ldlab-unanswered:not(:empty) + * > .widget-html-content::before {
  content: "⚠ Not saved: the kernel does not answer. If it has stopped, run this cell again.";
  display: block; overflow: hidden; font-weight: bold; animation: ldlab-wait 2s step-end;
}
@keyframes ldlab-wait { from { height: 0 } }
"""


def _html(heading: str, cells: list[Cell]) -> str:
    # The classes keep MathJax away from mathematics that is already drawn.
    return (
        f'<div class="ldlab-cells tex2jax_ignore mathjax_ignore"><h3>{escape(heading)}</h3>'
        f"{''.join(map(cell_html, cells))}</div>"
    )


def _guide(wording: Cell, solution: Cell) -> str:
    """The rubric goes above the solution, where it stays in view on a small screen."""
    worked, _, rubric = solution.source.partition("\n**Rubric**")
    parts = [_html("Question", [wording])]
    if rubric:
        parts.append(_html("Rubric", [Cell("markdown", rubric, {})]))
    return "".join([*parts, _html("Solution", [solution._replace(source=worked)])])


def _unanswered(*fields: Any) -> Any:
    """A hidden label, which the page fills when a field changes, and only the kernel empties."""
    label = ipywidgets.Label()
    label.add_class("ldlab-unanswered")
    for field in fields:
        ipywidgets.jsdlink((field, "value"), (label, "value"))
    label.observe(lambda _: setattr(label, "value", ""), "value")
    return label


class Marker(ipywidgets.VBox):
    """Marks the answers in a folder that `ldlab grade` wrote, and saves to its marks.csv.

    With `hide_names`, answers are numbered, in an order that is not that of the names.
    """

    def __init__(self, folder: str | os.PathLike[str] = ".", hide_names: bool = False) -> None:
        folder = user_path(as_path("folder", folder)).resolve()
        self._questions = [question for question in read_book(folder / BOOK) if question.answers]
        if not self._questions:
            raise ModelError(f"{folder} has no written answers to mark")
        self._sheet = MarkSheet(folder / MARKS)
        self._is_busy, self._unsaved = False, set[str]()
        self._make_controls(bool(hide_names))
        self._open(next(filter(self._unmarked, self._questions), self._questions[0]))
        self._on(self.question, lambda: self._go(self._questions[self.question.value]))
        self._on(self.student, lambda: self._go(self._question, self._answers[self.student.value]))
        self._on(self.hide_names, lambda: self._go(self._question, self._current))
        self._on(self.mark, lambda: self._save("mark"))
        self._on(self.comment, lambda: self._save("comment"))
        self.back.on_click(self._guarded(lambda: self._move(-1)))
        self.forward.on_click(self._guarded(lambda: self._move(1)))

    def _make_controls(self, hide_names: bool) -> None:
        labels = [(question.label, i) for i, question in enumerate(self._questions)]
        self.question = ipywidgets.Dropdown(options=labels, description="Question", style=_FIT)
        self.student = ipywidgets.Dropdown(description="Answer", style=_FIT)
        self.hide_names = ipywidgets.Checkbox(
            hide_names, description="Hide names", indent=False, layout={"width": "auto"}
        )
        # A field is sent when it is left, so no keystroke can land on the next student.
        self.mark = ipywidgets.Text(continuous_update=False, style=_FIT, layout={"width": "13em"})
        self.comment = ipywidgets.Textarea(
            continuous_update=False, placeholder="Comment", rows=3, layout={"width": "98%"}
        )
        self.forward = ipywidgets.Button(description="Next", button_style="primary")
        self.back = ipywidgets.Button(description="Previous")
        self.message = ipywidgets.HTML()
        self.answer = ipywidgets.HTML(layout={"max_height": "50vh", "overflow": "auto"})
        self.rubric = ipywidgets.HTML(layout={**_COLUMN, "max_height": "75vh", "overflow": "auto"})

        def row(*controls: Any) -> Any:
            return ipywidgets.HBox(controls, layout={"flex_flow": "row wrap", "grid_gap": "0 20px"})

        # The controls stand above the answer, so that they stay in place from one to the next.
        buttons, unanswered = row(self.forward, self.back), _unanswered(self.mark, self.comment)
        marking = [self.mark, self.comment, buttons, unanswered, self.message, self.answer]
        super().__init__(
            [
                ipywidgets.HTML(f"<style>{STYLE}{_STOPPED_STYLE}</style>"),
                row(self.question, self.student, self.hide_names),
                row(ipywidgets.VBox(marking, layout=_COLUMN), self.rubric),
            ]
        )
        self.add_class("ldlab-marker")

    def _guarded(self, action: Callable[[], None]) -> Callable[[Any], None]:
        """Jupyter hides an error in a callback, and here that could hide a lost mark."""

        def callback(_: Any) -> None:
            if self._is_busy:
                return
            self._is_busy = True
            try:
                action()
            except (ModelError, OSError) as error:
                self.message.value = f'<b role="alert">⚠ {escape(str(error))}</b>'
            finally:
                self._is_busy = False

        return callback

    def _on(self, control: Any, action: Callable[[], None]) -> None:
        control.observe(self._guarded(action), "value")

    def _is_marked(self, question: Question, answer: Answer) -> bool:
        """A mark that `ldlab grade` would refuse, typed in a spreadsheet, is no mark."""
        try:
            mark, _ = self._sheet.get(answer.student, question.name, answer.fingerprint)
            return parse_mark(mark, question.out_of) is not None
        except ModelError:
            return False

    def _in_order(self, question: Question) -> list[Answer]:
        if self.hide_names.value:
            return sorted(question.answers, key=lambda answer: answer.fingerprint)
        return question.answers

    def _unmarked(self, question: Question) -> list[Answer]:
        answers = self._in_order(question)
        return [answer for answer in answers if not self._is_marked(question, answer)]

    def _go(self, question: Question, answer: Answer | None = None) -> None:
        """Leave the present answer for another, unless its mark or comment cannot be saved."""
        try:
            if self._unsaved:
                self._save()
            self._open(question, answer)
        except (ModelError, OSError):
            self.hide_names.value = self._are_names_hidden
            self._set_menus()
            raise

    def _open(self, question: Question, answer: Answer | None = None) -> None:
        """Show `answer`, or else the question's first answer that has no mark."""
        self._sheet.reload()
        answers = self._in_order(question)
        answer = answer or (self._unmarked(question) or answers)[0]
        mark, comment = self._sheet.get(answer.student, question.name, answer.fingerprint)
        self._question, self._answers, self._current = question, answers, answer
        self._are_names_hidden = self.hide_names.value
        self._set_menus()
        self.rubric.value = _guide(*question.cells)
        self.answer.value = _html(f"Answer {self.student.label}", answer.cells)
        self.mark.description = f"Mark, of {number(question.out_of)}"
        self.mark.value, self.comment.value = mark, unguarded(comment)
        self._count()

    def _set_menus(self) -> None:
        def label(i: int, answer: Answer) -> str:
            name = " ".join(answer.student).strip()
            return str(i + 1) if self.hide_names.value else f"{i + 1}: {name}"

        options = tuple((label(i, answer), i) for i, answer in enumerate(self._answers))
        if options != self.student.options:  # Setting them sends the menu to its first entry.
            self.student.options = options
        self.student.value = self._answers.index(self._current)
        self.question.value = self._questions.index(self._question)

    def _count(self, before: str = "") -> None:
        left = sum(len(self._unmarked(question)) for question in self._questions)
        answers = len(self._answers)
        marked = answers - len(self._unmarked(self._question))
        if left:
            count = f"Marked: {marked} of {answers} in this question. Left in the set: {left}."
        else:
            count = "Every answer is marked. Run <code>ldlab grade</code> again for the totals."
        self.message.value = before + count

    def _save(self, *fields: str) -> None:
        """The comment goes first, so that a slip in the mark cannot lose it."""
        self._unsaved.update(fields)
        row = self._current.student, self._question.name, self._current.fingerprint
        try:
            if "comment" in self._unsaved:
                if len(self.comment.value) > _MAX_COMMENT:
                    raise ModelError(f"the comment is over {_MAX_COMMENT:,} characters")
                self._sheet.put(*row, comment=no_formula(self.comment.value))
                self._unsaved.remove("comment")
            if "mark" in self._unsaved:
                parse_mark(self.mark.value, self._question.out_of)
                self._sheet.put(*row, mark=self.mark.value.strip())
                self._unsaved.remove("mark")
        except (ModelError, OSError) as error:
            raise ModelError(f"Not saved: {error}") from None
        self._count("Saved. ")

    def _move(self, step: int) -> None:
        """To the next answer (step 1) or the one before (step -1), across the questions."""
        place = self._answers.index(self._current) + step
        neighbour = self._questions.index(self._question) + step
        if 0 <= place < len(self._answers):
            self._go(self._question, self._answers[place])
        elif neighbour < 0:
            self._go(self._question, self._current)
            self._count("This is the first answer. ")
        elif neighbour == len(self._questions):
            self._go_to_skipped()
        else:
            question = self._questions[neighbour]
            self._go(question, None if step > 0 else self._in_order(question)[-1])

    def _go_to_skipped(self) -> None:
        self._go(self._question, self._current)  # to save, and to see other markers' work
        if question := next(filter(self._unmarked, self._questions), None):
            self._go(question)
            self._count("That was the last, but this one has no mark. ")
