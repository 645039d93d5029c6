"""A picture described once, then drawn as SVG for what moves or by matplotlib for what is printed.

Coordinates are pixels, with y growing downwards. Text is never read as markup or mathematics.
"""

import base64
import io
import math
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from html import escape
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

from ldlab.plots.palette import INK, PAPER

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Point = tuple[float, float]
Box = tuple[float, float, float, float]  # x, y, width, height

_PRINT_SCALE = 1.6  # a PNG's pixels for each of the scene's: more is sharper, and a larger notebook
_ROUNDING = 1e-12  # what a true zero may come to, for values of about 1 to 1,000
_LEAST_SCALE = 0.7  # of a widget's picture: labels of 15 px are still 10 px
_LETTER_WIDTH = 0.58  # of DejaVu Sans and Verdana, as a share of the font's size
_KEPT_MARKS = 4096  # a few pictures' worth; a slider leaves most marks as they were
_ALIGNMENTS = {"start": "left", "middle": "center", "end": "right"}


def xy(z: complex) -> Point:
    """Diagrams hold their places as complex numbers, which are easy to add and to turn."""
    return z.real, z.imag


def text_width(text: str, size: float) -> float:
    return _LETTER_WIDTH * size * len(text)


def shorten(text: str, letters: int) -> str:
    return text if len(text) <= letters else text[: max(letters - 1, 1)] + "…"


def _printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in text)


def with_minus(text: str) -> str:
    """A formatted number, with a true minus sign in place of a hyphen."""
    return text.replace("-", "−")


def number(value: float, decimals: int = 2) -> str:
    """Rounded for a picture, and never "−0.00"."""
    return with_minus(f"{round(float(value), decimals) + 0.0:.{decimals}f}")


def signed(reward: float) -> str:
    return with_minus(f"{reward:+.3g}") if reward else "0"


def gap_number(value: float) -> str:
    """A discrepancy to three decimals. A tiny one keeps a digit, so that it is not read as zero."""
    is_tiny = _ROUNDING < abs(value) < 0.0005
    return with_minus(f"{value:.1g}") if is_tiny else number(value, 3)


def _pairs(points: Iterable[Point]) -> tuple[Point, ...]:
    return tuple([(float(x), float(y)) for x, y in points])


class _Mark(NamedTuple):
    kind: str  # polygon, polyline, circle or text
    points: tuple[Point, ...]
    fill: str | None = None
    stroke: str | None = None
    width: float = 1
    dashed: bool = False
    size: float = 0  # a radius, or the size of the font
    text: str = ""
    anchor: str = "middle"
    bold: bool = False
    upright: bool = False


@dataclass(repr=False)
class Scene:
    """Shows as a PNG in a notebook. `title` is what a screen reader and nbval see.

    `panels` are the parts, in reading order, that a widget stacks when its window is narrow.
    """

    width: float
    height: float
    title: str
    _marks: list[_Mark] = field(default_factory=list)
    panels: list[Box] = field(default_factory=list, init=False)

    def polygon(
        self, points: Iterable[Point], fill: str | None, stroke: str | None = None, width: float = 1
    ) -> None:
        self._marks.append(_Mark("polygon", _pairs(points), fill, stroke, width))

    def rect(
        self,
        x: float,
        y: float,
        w: float,
        h: float,
        fill: str | None,
        stroke: str | None = None,
        width: float = 1,
    ) -> None:
        self.polygon([(x, y), (x + w, y), (x + w, y + h), (x, y + h)], fill, stroke, width)

    def circle(
        self,
        x: float,
        y: float,
        radius: float,
        fill: str | None,
        stroke: str | None = None,
        width: float = 1,
    ) -> None:
        self._marks.append(_Mark("circle", _pairs([(x, y)]), fill, stroke, width, size=radius))

    def line(
        self, points: Iterable[Point], colour: str = INK, width: float = 2, dashed: bool = False
    ) -> None:
        self._marks.append(_Mark("polyline", _pairs(points), None, colour, width, dashed))

    def arrow(self, points: Iterable[Point], colour: str = INK, width: float = 2) -> None:
        """A line with a head at its last point."""
        *path, (x, y) = points
        head = 8 + 1.5 * width
        while len(path) > 1 and math.dist(path[-1], (x, y)) < head:
            path.pop()
        angle = math.atan2(y - path[-1][1], x - path[-1][0])
        neck, *wings = (
            (x - head * math.cos(angle + turn), y - head * math.sin(angle + turn))
            for turn in (0, -0.45, 0.45)
        )
        self.line([*path, ((neck[0] * 3 + x) / 4, (neck[1] * 3 + y) / 4)], colour, width)
        self.polygon([(x, y), *wings], colour)

    def text(
        self,
        x: float,
        y: float,
        text: str,
        size: float = 16,
        colour: str = INK,
        anchor: str = "middle",
        bold: bool = False,
        upright: bool = False,
    ) -> None:
        """One line, centred on y. `anchor` is start, middle or end; `upright` reads upwards."""
        text = _printable(text)
        style: dict[str, Any] = {"anchor": anchor, "bold": bold, "upright": upright}
        self._marks.append(_Mark("text", _pairs([(x, y)]), colour, size=size, text=text, **style))

    def place(self, other: "Scene", x: float, y: float, scale: float = 1) -> None:
        """Draw another scene with its top left corner at (x, y)."""
        self._marks += [_moved(mark, x, y, scale) for mark in other._marks]

    def columns(self, *cuts: float) -> None:
        """Divide the scene into panels at these values of x."""
        edges = pairwise([0, *cuts, self.width])
        self.panels = [(left, 0, right - left, self.height) for left, right in edges]

    def _stackable(self) -> tuple[str, str]:
        """The marks grouped by panel, and the CSS variables that say how the groups stack."""
        members: dict[Box, list[str]] = {panel: [] for panel in self.panels}
        panels = tuple(members)
        for mark in self._marks:
            if mark.points:
                members[_nearest(panels, mark.points[0])].append(_svg_element(mark))
        widest = max(width for _, _, width, _ in self.panels)
        groups, top = [], 0.0
        for (x, y, width, height), elements in members.items():
            shift = f"{(widest - width) / 2 - x:g}px,{top - y:g}px"
            move = f"scale({self.width / widest:g}) translate({shift})"
            groups.append(f'<g style="--move:{move}">{"".join(elements)}</g>')
            top += height
        sizes = f"--least:{_LEAST_SCALE * widest:g}px;--most:{widest:g}px"
        return "".join(groups), f"{sizes};--stacked:{widest:g}/{top:g}"

    def svg(self) -> str:
        return self._svg("".join(map(_svg_element, self._marks)))

    def image_tag(self) -> str:
        """As HTML. JupyterLab strips inline SVG from an untrusted notebook, but keeps an image."""
        data = base64.b64encode(self.svg().encode()).decode()
        return (
            f'<img alt="{escape(_printable(self.title))}" width="{self.width:.0f}" '
            f'src="data:image/svg+xml;base64,{data}">'
        )

    def widget_svg(self) -> str:
        """`svg()`, with what widgets/panel.css needs to keep it legible in a narrow window."""
        if not self.panels:
            body = "".join(map(_svg_element, self._marks))
            return self._svg(body, f";--least:{_LEAST_SCALE * self.width:g}px")
        body, variables = self._stackable()
        return self._svg(body, f";{variables}", ' preserveAspectRatio="xMinYMin"')

    def _svg(self, body: str, style: str = "", attributes: str = "") -> str:
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {self.width:g} {self.height:g}" '
            f'role="img" aria-label="{escape(_printable(self.title))}" '
            'class="tex2jax_ignore mathjax_ignore" '
            'font-family="DejaVu Sans,Verdana,sans-serif" stroke-linejoin="round" '
            f'style="display:block;width:100%;max-width:{self.width:g}px;background:{PAPER}{style}"'
            f"{attributes}>{body}</svg>"
        )

    def figure(self) -> "Figure":
        """A matplotlib figure, for `savefig` in any format."""
        from matplotlib.figure import Figure

        figure = Figure(figsize=(self.width / 72, self.height / 72), dpi=72, facecolor=PAPER)
        axes = figure.add_axes((0, 0, 1, 1), xlim=(0, self.width), ylim=(self.height, 0))
        axes.set_axis_off()
        for order, mark in enumerate(self._marks):
            _draw_on_axes(axes, mark, order)
        return figure

    def png(self) -> bytes:
        image = io.BytesIO()
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")
            self.figure().savefig(image, dpi=72 * _PRINT_SCALE, metadata={"Software": None})
        return image.getvalue()

    def __repr__(self) -> str:
        return f"<picture: {self.title}>"

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        """The site uses `smallest_text`, in pixels, to keep the picture legible on a phone."""
        smallest = min((mark.size for mark in self._marks if mark.kind == "text"), default=16)
        return self.png(), {"width": round(self.width), "smallest_text": round(smallest)}


@lru_cache(_KEPT_MARKS)
def _moved(mark: _Mark, x: float, y: float, scale: float) -> _Mark:
    points = tuple([(x + scale * px, y + scale * py) for px, py in mark.points])
    return mark._replace(points=points, size=scale * mark.size, width=scale * mark.width)


@lru_cache(_KEPT_MARKS)
def _nearest(boxes: tuple[Box, ...], point: Point) -> Box:
    """The box that holds the point, or else the closest."""
    x, y = point

    def distance(box: Box) -> float:
        left, top, width, height = box
        return max(left - x, x - left - width, top - y, y - top - height)

    return min(boxes, key=distance)


@lru_cache(_KEPT_MARKS)
def _svg_element(mark: _Mark) -> str:
    paint = f'fill="{escape(mark.fill or "none")}"'
    if mark.stroke:
        paint += f' stroke="{escape(mark.stroke)}" stroke-width="{mark.width:.1f}"'
    if mark.dashed:
        paint += f' stroke-dasharray="{3 * mark.width:.1f} {2 * mark.width:.1f}"'
    if mark.kind in ("polygon", "polyline"):
        points = " ".join([f"{x:.1f},{y:.1f}" for x, y in mark.points])
        return f'<{mark.kind} points="{points}" {paint}/>'
    ((x, y),) = mark.points
    if mark.kind == "circle":
        return f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{mark.size:.1f}" {paint}/>'
    if mark.bold:
        paint += ' font-weight="bold"'
    if mark.upright:
        paint += f' transform="rotate(-90 {x:.1f} {y:.1f})"'
    return (
        f'<text x="{x:.1f}" y="{y:.1f}" dy=".35em" font-size="{mark.size:.1f}" '
        f'text-anchor="{escape(mark.anchor)}" {paint}>{escape(mark.text)}</text>'
    )


def _draw_on_axes(axes: Any, mark: _Mark, order: int) -> None:
    from matplotlib.patches import Circle, Polygon

    if not mark.points:
        return
    if mark.kind == "text":
        (x, y), drop = mark.points[0], 0.35 * mark.size
        axes.text(
            *((x + drop, y) if mark.upright else (x, y + drop)),
            mark.text,
            color=mark.fill,
            family="DejaVu Sans",
            size=mark.size,
            weight="bold" if mark.bold else "normal",
            ha=_ALIGNMENTS[mark.anchor],
            rotation=90 if mark.upright else 0,
            rotation_mode="anchor",
            parse_math=False,
            usetex=False,
            zorder=order,
        )
        return
    if mark.kind == "circle":
        patch: Any = Circle(mark.points[0], mark.size)
    else:
        patch = Polygon(mark.points, closed=mark.kind == "polygon", joinstyle="round")
    patch.set(facecolor=mark.fill or "none", edgecolor=mark.stroke or "none", zorder=order)
    patch.set(linewidth=mark.width, linestyle=(0, (3, 2)) if mark.dashed else "-")
    axes.add_artist(patch)
