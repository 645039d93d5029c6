"""Running a lecture's notebook: each cell that shows something becomes a screen."""

import ast
import contextlib
import io
import re
import sys
import traceback
import warnings
from typing import Any, NamedTuple
from urllib.parse import quote

import ipywidgets

from ldlab._support.validation import ModelError
from ldlab.course.demos.screen import Screen
from ldlab.course.demos.slides import data_address, item_html
from ldlab.course.demos.source import Cell, Source, read_cells
from ldlab.plots.scene import shorten

_HEADING = re.compile(r"\s*#{1,6} +(.*?)[ #]*(?:\n|$)")
_RULE = re.compile(r"\n[ \t]*\n-{3,}[ \t]*\n")
# These set up a notebook's session, and mean nothing to a lecture.
_SESSION_MAGIC = re.compile(
    r"^(%matplotlib|%config|%load_ext|%autoreload|%%time|[%!]pip)\b.*", re.M
)
_LABEL_LETTERS = 28  # more would crowd the controls out of the bar


class Script(NamedTuple):
    """The keys go through `screens`; only the menu leads to `extras`."""

    screens: list[Screen]
    extras: list[Screen]

    @property
    def failures(self) -> list[str]:
        return [screen.failure for screen in (*self.screens, *self.extras) if screen.failure]


def failure_message(origin: str, error: BaseException) -> str:
    """What went wrong, and on which line of the cell if that is known."""
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.lineno for frame in frames if frame.filename == origin]
    cause = str(error) if isinstance(error, ModelError) else f"{type(error).__name__}: {error}"
    if isinstance(error, SyntaxError) and error.filename == origin:
        lines, cause = [error.lineno], f"SyntaxError: {error.msg}"
        if (error.text or "").lstrip().startswith(("%", "!")):
            cause = "a lecture runs plain Python, without IPython's % and ! commands"
    where = f" at its line {lines[-1]}" if lines else ""
    return f"{origin} failed{where}: {cause}"


def _slide(cell: Cell) -> Screen:
    text = cell.text
    for name, bundle in cell.attachments.items():
        kind, data = next(iter(bundle.items()))
        # A notebook holds a picture in base 64, but an SVG may be plain text.
        address = data_address(kind, data.encode()) if "<" in data else f"data:{kind};base64,{data}"
        for spelling in (name, quote(name)):
            text = text.replace(f"attachment:{spelling}", "".join(address.split()))
    heading = _HEADING.match(text)
    title, body = (heading[1], text[heading.end() :]) if heading else ("", text)
    first, *held_back = _RULE.split(f"\n{body}", maxsplit=1)
    label = title or " ".join(re.findall(r"\w+", re.sub(r"\(data:.*?\)|<.*?>", "", first)))
    slide = Screen(
        shorten(label or "Slide", _LABEL_LETTERS),
        first,
        after="\n\n".join([first, *held_back]),
    )
    slide.question = f"**{title}**" if title else ""
    return slide


def _run(cell: Cell, names: dict[str, Any]) -> list[Any]:
    """What a notebook would show of the cell, apart from printed text."""
    shown: list[Any] = []
    names["display"] = lambda *items, **options: shown.extend(items)  # also over IPython's own
    module = ast.parse(_SESSION_MAGIC.sub("", cell.text), cell.name)
    last = None
    if module.body and isinstance(module.body[-1], ast.Expr):
        last = ast.Expression(module.body[-1].value)
        module.body.pop()
    with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".* is non-interactive")  # from plt.show()
        exec(compile(module, cell.name, "exec"), names)
        value = eval(compile(last, cell.name, "eval"), names) if last else None
    if not cell.text.rstrip().endswith(";"):
        shown.append(value)
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        if figures := [pyplot.figure(number) for number in pyplot.get_fignums()]:
            shown = [item for item in shown if not isinstance(item, pyplot.Artist)] + figures
        pyplot.close("all")
    return shown


def _screens(cell: Cell, names: dict[str, Any]) -> list[Screen]:
    if cell.kind == "markdown":
        return [_slide(cell)]
    shown = _run(cell, names)
    if screens := [item for item in shown if isinstance(item, Screen)]:
        return screens
    widgets = [item for item in shown if isinstance(item, ipywidgets.DOMWidget)]
    stills = [item for item in shown if not isinstance(item, str) and item_html(item)]
    if not (widgets or stills):
        return []
    return [_untitled(show) for show in widgets or [stills]]


def _untitled(show: Any) -> Screen:
    """A widget or a picture that a cell shows by itself, with no question."""
    title = getattr(show[0] if isinstance(show, list) else show, "title", None)
    label = title if title and isinstance(title, str) else "Picture"
    screen = Screen(shorten(label, _LABEL_LETTERS), show)
    screen.question = ""
    return screen


def _failed(label: str, message: str) -> Screen:
    screen = Screen(f"⚠ {label}")
    screen.failure = message
    return screen


def run_lecture(source: Source) -> Script:
    """Runs every cell, in the notebook's folder. One that fails becomes a screen that says so."""
    script, folder = Script([], []), source.path.parent
    names: dict[str, Any] = {"__name__": "__main__"}
    cells = read_cells(source.path)
    sys.path.insert(0, str(folder))
    try:
        with contextlib.chdir(folder):
            for cell in cells:
                try:
                    screens = _screens(cell, names)
                except (Exception, SystemExit) as error:
                    screens = [
                        _failed(cell.name.split(" of ")[0], failure_message(cell.name, error))
                    ]
                for screen in screens:
                    screen.origin = cell.name
                    if source.stage is None:
                        (script.extras if "extra" in cell.tags else script.screens).append(screen)
                    elif screen.stage == source.stage or screen.failure:
                        script.screens.append(screen)
    finally:
        sys.path.remove(str(folder))
    if not script.screens:
        message = f"{source.path.name} has no slide or screen, apart from any tagged extra"
        script.screens.append(_failed("Nothing to show", message))
    return script
