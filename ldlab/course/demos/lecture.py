"""A lecture as one widget: a sequence of screens, each of which asks before it shows."""

import contextlib
import os
import sys
import threading
from collections.abc import Callable, Sequence
from typing import Any

import ipywidgets

from ldlab.course.demos.bar import Controls, button
from ldlab.course.demos.cells import failure_message, run_lecture
from ldlab.course.demos.screen import Screen
from ldlab.course.demos.slides import markdown_html, plain_html
from ldlab.course.demos.source import SELECTION, find_source
from ldlab.course.demos.stage import Stage
from ldlab.widgets.panel import dropdown

_FORWARD = ("PageDown", "ArrowRight", "ArrowDown", "Space")
_BACK = ("PageUp", "ArrowLeft", "ArrowUp")


def _notice(text: str) -> str:
    return f'<div class="ldlab-slide ldlab-notice"><div>{plain_html(text)}</div></div>'


class Lecture(ipywidgets.VBox):
    """The keys go through `screens` and stop at the last. The menu also offers the `extras`."""

    def __init__(self, screens: Sequence[Screen], extras: Sequence[Screen] = ()) -> None:
        self.screens = [*screens, *extras]
        self.stage: Stage | None = None  # of the screen on show
        self.failure = ""  # of the screen on show
        self._first_extra = len(screens)
        self._stages: dict[str, Stage | None] = {}
        self._warming = threading.Thread(target=self._warm, daemon=True)
        self._slide_revealed = self._arranging = False
        self._prepared_values: list[Any] = []

        labels = [f"{n} of {len(screens)}: {s.label}" for n, s in enumerate(screens, start=1)]
        labels += [f"Extra {n}: {s.label}" for n, s in enumerate(extras, start=1)]
        self.menu = dropdown("", labels).add_class("ldlab-menu")
        self.words, self.slide = ipywidgets.HTMLMath(), ipywidgets.HTMLMath()
        self.controls = Controls(self._update_words)
        self.reset = button("Reset", self._reset, "ldlab-reset")
        self.reveal = button("Reveal", self._toggle, "ldlab-reveal", button_style="success")
        back = button("◀", self.back, "ldlab-back", tooltip="Page Up")
        forward = button("▶", self.forward, "ldlab-forward", tooltip="Page Down")
        bar = ipywidgets.HBox([self.menu, self.controls, self.reset, back, self.reveal, forward])
        # Only the body's children ever change: the page redraws all that follows a changed child.
        self._body = ipywidgets.VBox().add_class("ldlab-stage").add_class("ldlab-panel")
        super().__init__([self.words, self._body, bar.add_class("ldlab-bar"), self._page_inputs()])
        self.add_class("ldlab-lecture")
        self.menu.index = next((i for i, s in enumerate(self.screens) if s.failure), 0)
        self._ask()
        self.menu.observe(lambda _: self._ask(), "index")

    def _page_inputs(self) -> Any:
        """Hidden controls, through which hall.js talks to the kernel."""
        keys = [self._key(key) for key in (*_FORWARD, *_BACK, "Enter")]
        hello, ping, echo = ipywidgets.Text(), ipywidgets.Text(), ipywidgets.HTML()
        hello.observe(lambda change: self.greet(change.new), "value")
        ipywidgets.dlink((ping, "value"), (echo, "value"))
        named = {"hello": hello, "ping": ping, "echo": echo}
        boxes = [box.add_class(f"ldlab-{name}") for name, box in named.items()]
        return ipywidgets.Box([*keys, *boxes], layout={"display": "none"})

    def _key(self, key: str) -> Any:
        return button("", lambda: self.press(key), f"ldlab-key-{key}")

    @property
    def screen(self) -> Screen:
        return self.screens[self.menu.index]

    @property
    def revealed(self) -> bool:
        return self.stage.revealed if self.stage else self._slide_revealed

    @property
    def can_reveal(self) -> bool:
        return self.screen.has_reveal and not self.failure

    def greet(self, place: str) -> None:
        """Go to the screen that a newly loaded page last showed, and start preparing the rest.

        Only the first page is obeyed, since from then on the kernel knows the place. A page calls
        this once it has drawn a screen, so that preparing the rest does not delay the first.
        """
        if self._warming.ident is None:
            if place in self.menu.options:
                self.menu.value = place
            self._warming.start()

    def press(self, key: str) -> None:
        if self.stage and self.stage.press(key):
            return
        if key in _FORWARD:
            self.forward()
        elif key in _BACK:
            self.back()

    def forward(self) -> None:
        if self.can_reveal and not self.revealed:
            self._answer()
        elif self.menu.index + 1 not in (self._first_extra, len(self.screens)):
            self.menu.index += 1

    def back(self) -> None:
        if self.revealed:
            self._ask()
        elif self.menu.index not in (0, self._first_extra):
            self.menu.index -= 1

    def _warm(self) -> None:
        for screen in self.screens:
            with contextlib.suppress(Exception):  # the error is reported when the screen is shown
                screen.warm()

    def _toggle(self) -> None:
        if self.revealed:
            self._ask()
        else:
            self._answer()

    def _reset(self) -> None:
        was_revealed = self.revealed
        self._ask()
        if was_revealed:
            self._answer()

    def _ask(self) -> None:
        self._arrange(self._show_question)

    def _answer(self) -> None:
        self._arrange(self._show_answer)

    def _arrange(self, show: Callable[[], None]) -> None:
        self.controls.offer([])
        self._arranging, self.failure = True, self.screen.failure
        try:
            show()
            self.controls.offer(self._offered())
        except Exception as error:
            self.failure = failure_message(self.screen.origin, error)
        finally:
            self._arranging = False
        if self.failure:
            self._set_stage(None)
            self._show_slide(_notice(self.failure))
        self._prepared_values = self.controls.values
        self._update_words()

    def _show_slide(self, html: str) -> None:
        self.slide.value = html
        self._body.children = [self.slide]

    def _set_stage(self, stage: Stage | None) -> None:
        if self.stage:
            self.stage.panel.picture.unobserve(self._redrawn, "value")
        self.stage = stage
        if stage:
            stage.panel.picture.observe(self._redrawn, "value")

    def _show_question(self) -> None:
        screen, self._slide_revealed = self.screen, False
        if screen.stage and screen.stage not in self._stages:
            self._stages[screen.stage] = screen.build_stage()  # its screens share it
        self._set_stage(self._stages[screen.stage] if screen.stage else screen.build_stage())
        if self.stage:
            self.stage.ask(screen.before)
            self._body.children = self.stage.without_controls()
        elif screen.slides:
            self._show_slide(screen.slides[0])
        else:
            self._body.children = [screen.show]

    def _show_answer(self) -> None:
        self._slide_revealed = True
        if self.stage:
            self.stage.answer(self.screen.after)
            if self.screen.holds:
                self.screen.holds(self.stage.panel)  # so that an error in it is reported now
        elif self.screen.slides:
            self._show_slide(self.screen.slides[1])

    def _offered(self) -> list[Any]:
        screen, stage = self.screen, self.stage
        if not stage or not (stage.revealed or stage.controls_before_reveal or not self.can_reveal):
            return []
        if screen.controls is None:
            return stage.usual_controls(screen.after)
        return [stage.control(name) for name in screen.controls]

    @property
    def _moved(self) -> bool:
        return self.controls.values != self._prepared_values

    def _sentence(self) -> str:
        screen, stage = self.screen, self.stage
        if not self.revealed:
            return markdown_html(screen.question)
        if stage:
            # Where the controls were free during the vote, the answer is not about one setting.
            moved = self._moved and not stage.controls_before_reveal
            if moved or (screen.holds and not screen.holds(stage.panel)):
                return plain_html(stage.reading())
        return markdown_html(screen.answer or screen.question)

    def _redrawn(self, _: Any) -> None:
        if not self._arranging:
            self.controls.offer(self._offered())  # another model may bring other buttons
            self._update_words()

    def _update_words(self) -> None:
        if self._arranging:
            return
        style = "ldlab-words answered" if self.revealed else "ldlab-words"
        self.words.value = f'<div class="{style}"><div>{self._sentence()}</div></div>'
        self.reveal.description = "Ask again" if self.revealed else "Reveal"
        self.reveal.layout.visibility = None if self.can_reveal else "hidden"
        self.reset.layout.visibility = None if self._moved or self.controls.pressed else "hidden"


def selected() -> Lecture:
    """What the kernel of `ldlab demo` shows."""
    script = run_lecture(find_source(os.environ[SELECTION]))
    for message in script.failures:
        print(f"ldlab: {message}", file=sys.__stderr__, flush=True)  # to the terminal
    return Lecture(script.screens, script.extras)
