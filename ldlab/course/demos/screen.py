"""One screen of a lecture: what it asks, what it shows, and what Reveal changes."""

from collections.abc import Callable, Mapping, Sequence
from pkgutil import resolve_name
from typing import Any

import ipywidgets
from IPython.display import Markdown, display

from ldlab._support.validation import ModelError, check_choice, check_type
from ldlab.course.demos.slides import slide_html
from ldlab.course.demos.stage import PlainStage, Settings, Stage
from ldlab.course.demos.stages import STAGES
from ldlab.widgets.panel import Panel


class Screen:
    """End a code cell with one, and `ldlab demo` shows it. In the notebook it shows a preview.

    label: the screen's name in the menu.
    show: one widget; or Markdown, a picture, a table or a model, or a list of those.
    question, answer: a sentence or two of Markdown. Reveal puts the answer in the question's place.
    stage: in place of `show`, a widget that is drawn for a hall: "play", "tmaze", "theorem",
        "memory" or "gvd".
    before: the widget's controls for the question, such as {"lam": 1}. None presses a button.
    after: what Reveal changes. For a widget, its controls; otherwise what replaces `show`.
    controls: the names of the controls to offer. By default, those that Reveal moves, or else all.
    holds: a function of the widget. The answer is shown only while this is true.
    """

    def __init__(
        self,
        label: str,
        show: Any = None,
        *,
        question: str = "",
        answer: str = "",
        stage: str | None = None,
        before: Settings | None = None,
        after: Any = None,
        controls: Sequence[str] | None = None,
        holds: Callable[[Any], bool] | None = None,
    ) -> None:
        for name, text in {"label": label, "question": question, "answer": answer}.items():
            check_type(f"a screen's {name}", text, str, "text")
        self.label, self.question, self.answer = label, question or f"**{label}**", answer
        self.show, self.stage, self.holds = show, stage, holds
        self.before, self.after, self.controls = before or {}, after, controls
        self.origin = f"The screen {label!r}"  # running a notebook puts the cell's name here
        self.failure = ""  # a message that is shown in the screen's place
        self._own_stage: Stage | None = None
        self.slides: list[str] = []  # before Reveal, and after it
        if stage is not None or isinstance(show, Panel):
            self._set_up_widget()
        elif before or controls or holds:
            raise ModelError("before, controls and holds need a stage, or one of ldlab's widgets")
        elif isinstance(show, ipywidgets.DOMWidget):
            if after is not None:
                raise ModelError("Reveal can change only ldlab's own widgets: leave out `after`")
        else:
            asked = slide_html([] if show is None else show)
            self.slides = [asked, asked if after is None else slide_html(after)]

    def _set_up_widget(self) -> None:
        self.after = self.after or {}
        for name, settings in {"before": self.before, "after": self.after}.items():
            check_type(name, settings, Mapping, "a dict from a control's name to its value")
        if self.controls is not None:
            check_type("controls", self.controls, list | tuple, "a list of the controls' names")
        if self.holds is not None:
            check_type("holds", self.holds, Callable, "a function of the widget")
        if self.stage is not None:
            check_choice("stage", self.stage, STAGES)
            if self.show is not None:
                raise ModelError("give a screen something to show or a stage, not both")
            return
        self._own_stage = PlainStage(self.show, changes_at_reveal=bool(self.after))
        for name in (*self.before, *self.after, *(self.controls or ())):
            self._own_stage.control(name)

    @property
    def has_reveal(self) -> bool:
        changes = self.slides[0] != self.slides[1] if self.slides else self.after
        return bool(self.answer or changes)

    def build_stage(self) -> Stage | None:
        """None for a slide, or for a widget that is not one of ldlab's."""
        return resolve_name(STAGES[self.stage])() if self.stage else self._own_stage

    def warm(self) -> None:
        if self.stage:
            kind = resolve_name(STAGES[self.stage])
            kind.warm({**kind.defaults, **self.before, **self.after})

    def _ipython_display_(self) -> None:
        _preview(self.question)
        if stage := self.build_stage():
            stage.ask(self.before)
        _preview(stage.panel.scene() if stage and self.stage else self.show)
        if self.has_reveal:
            _preview(f"**Reveal.** {self.answer}")
        if self.slides:
            _preview(self.after)


def _preview(show: Any) -> None:
    for item in show if isinstance(show, list | tuple) else [show]:
        if item is not None:
            display(Markdown(item) if isinstance(item, str) else item)
