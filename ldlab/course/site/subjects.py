"""The two kinds of widget that can be recorded: ldlab's own, and those of `ipywidgets.interact`."""

import contextlib
import html
import io
import re
from collections.abc import Iterator
from typing import Any

import ipywidgets
from IPython import get_ipython
from matplotlib import pyplot
from matplotlib.figure import Figure

from ldlab.course.site.recording import Picture
from ldlab.plots.axes import Plot
from ldlab.plots.scene import Scene
from ldlab.widgets.panel import Panel

_PIXELS_PER_POINT = 100 / 72  # as Jupyter shows a matplotlib figure


class PanelSubject:
    saves_a_still = True
    most_pictures = 5000  # about a minute's work

    def __init__(self, widget: Panel) -> None:
        self.widget, self.title, self._scene = widget, widget.title, widget.scene
        self.parts = {
            name: part for name, part in vars(widget).items() if getattr(part, "description", "")
        }

    def draw(self) -> Picture:
        return Picture.of(self._scene())

    def message(self) -> str:
        return html.unescape(re.sub(r"<[^>]*>", "", self.widget.message.value))

    @contextlib.contextmanager
    def not_redrawing(self) -> Iterator[None]:
        """The widget redraws at every change, and most of those pictures would go unused."""
        self.widget.scene = lambda: Scene(1, 1, "")  # type: ignore[method-assign]
        try:
            yield
        finally:
            del self.widget.scene


def _figure_svg(figure: Figure) -> str:
    """With its text as text, so that the page can keep it legible."""
    file = io.StringIO()
    with pyplot.rc_context({"svg.fonttype": "none", "svg.hashsalt": ""}):
        figure.savefig(file, format="svg", bbox_inches="tight", metadata={"Date": None})
    svg = file.getvalue()
    svg = re.sub(r"<(style|metadata)\b.*?</\1>", "", svg[svg.index("<svg") :], flags=re.DOTALL)

    def size(points: re.Match[str]) -> str:
        return f'style="width:100%;max-width:{float(points[1]) * _PIXELS_PER_POINT:.0f}px"'

    return re.sub(r'width="([\d.]+)pt" height="[\d.]+pt"', size, svg, count=1)


def _as_html(shown: Any) -> str:
    if isinstance(shown, Plot | Figure):
        return _figure_svg(shown.figure() if isinstance(shown, Plot) else shown)
    if isinstance(shown, Scene):
        return shown.svg()
    if markup := getattr(shown, "_repr_html_", lambda: None)():
        return f"<div>{markup}</div>"
    return f"<pre>{html.escape(repr(shown))}</pre>"


class FunctionSubject:
    """Its picture is whatever the function prints, plots, displays and returns."""

    saves_a_still = False
    most_pictures = 300  # matplotlib takes about a fifth of a second for each
    title = ""

    def __init__(self, widget: ipywidgets.interactive) -> None:
        self.widget = widget
        self._arguments = {part._kwarg: part for part in widget.kwargs_widgets}
        self.parts = {n: p for n, p in self._arguments.items() if getattr(p, "description", "")}

    def draw(self) -> Picture:
        shown = get_ipython().display_formatter.shown = []
        pyplot.close("all")
        values = {name: part.get_interact_value() for name, part in self._arguments.items()}
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            result = self.widget.f(**values)
        figures = [pyplot.figure(number) for number in pyplot.get_fignums()]
        shown += [figure for figure in figures if figure not in shown]
        if result is not None and not figures:  # beside a plot, it is the lines that were drawn
            shown.append(result)
        text = printed.getvalue() and f"<pre>{html.escape(printed.getvalue())}</pre>"
        return Picture(text + "".join(map(_as_html, shown)), [])

    def message(self) -> str:
        return ""

    @contextlib.contextmanager
    def not_redrawing(self) -> Iterator[None]:
        for part in self.parts.values():
            with contextlib.suppress(ValueError):  # with a button to run it, it does not observe
                part.unobserve(self.widget.update, names="value")
        yield


Subject = PanelSubject | FunctionSubject


def as_subject(widget: Any) -> Subject | None:
    if isinstance(widget, Panel):
        return PanelSubject(widget)
    return FunctionSubject(widget) if isinstance(widget, ipywidgets.interactive) else None
