"""What the charts that do not move share: matplotlib axes, either the caller's or new ones."""

import io
import math
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text
from numpy.typing import ArrayLike

from ldlab._support.validation import ModelError, as_floats, check_type
from ldlab.plots.scene import Scene

Drawn = Any  # the `ax` that the caller gave, or else a new `Plot`

_PIXELS_PER_INCH = 100  # on a page; the PNG is finer, for sharp screens
_PNG_DPI = 160
# Journals refuse matplotlib's default Type 3 fonts. In an SVG, text stays text.
_SAVING: Any = {"pdf.fonttype": 42, "ps.fonttype": 42, "svg.fonttype": "none", "svg.hashsalt": ""}


class _Figure(Figure):
    def savefig(self, *arguments: Any, **options: Any) -> None:
        with matplotlib.rc_context(_SAVING):
            super().savefig(*arguments, **options)


class Plot(Scene):
    """A scene that is a matplotlib figure. Change it through `ax` or `figure()`, then show it.

    It stays out of pyplot, so a notebook shows it once, and a loop leaves no figures open.
    """

    def __init__(self, title: str, inches: tuple[float, float]) -> None:
        super().__init__(inches[0] * _PIXELS_PER_INCH, inches[1] * _PIXELS_PER_INCH, title)
        self._figure = _Figure(figsize=inches, layout="constrained", facecolor="white")

    @property
    def ax(self) -> Axes:
        """The first panel; `figure().axes` has them all."""
        return self._figure.axes[0]

    def figure(self) -> Figure:
        return self._figure

    def _saved(self, **options: Any) -> bytes:
        file = io.BytesIO()
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")
            self._figure.savefig(file, **options)
        return file.getvalue()

    def png(self) -> bytes:
        return self._saved(format="png", dpi=_PNG_DPI, metadata={"Software": None})

    def svg(self) -> str:
        document = self._saved(format="svg", metadata={"Date": None}).decode()
        return document[document.index("<svg") :]

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        png, width = self.png(), self._figure.get_figwidth() * _PIXELS_PER_INCH
        labels = [t for t in self._figure.findobj(Text) if t.get_visible() and t.get_text()]
        points = min((float(label.get_fontsize()) for label in labels), default=10)
        return png, {"width": round(width), "smallest_text": round(points * _PIXELS_PER_INCH / 72)}


def _check_axes(ax: Any) -> None:
    check_type("ax", ax, Axes, "matplotlib axes, such as those from plt.subplots()")


def one_panel(ax: Axes | None, title: str, inches: tuple[float, float]) -> tuple[Axes, Drawn]:
    """The axes to draw on, and what to return."""
    if ax is not None:
        _check_axes(ax)
        return ax, ax
    plot = Plot(str(title), inches)
    _tidy(plot.figure().add_subplot())
    return plot.ax, plot


def given_panels(ax: Any) -> list[Axes]:
    """The caller's axes: one, or a list or array of them."""
    given = list(ax.ravel()) if isinstance(ax, np.ndarray) else ax
    panels = list(given) if isinstance(given, list | tuple) else [given]
    for panel in panels:
        _check_axes(panel)
    return panels


def new_panels(
    title: str, inches: tuple[float, float], count: int, columns: int, share_y: bool = False
) -> tuple[list[Axes], Plot]:
    """`count` axes in rows, under one title, and the plot that holds them."""
    plot = Plot(title, inches)
    figure = plot.figure()
    figure.suptitle(plain(title), weight="bold", size="medium")
    for i in range(count):
        first = plot.ax if i and share_y else None
        _tidy(figure.add_subplot(math.ceil(count / columns), columns, i + 1, sharey=first))
    return list(figure.axes), plot


def _tidy(ax: Axes) -> None:
    """The course's look. A caller's own axes keep theirs."""
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(axis="y", color="#e8e8e8")
    ax.set_axisbelow(True)


def plain(text: Any) -> str:
    """Text that matplotlib will show as it is.

    Escaping, unlike `parse_math=False`, leaves a label free to be set to mathtext later.
    """
    printable = "".join(c if c.isprintable() or c == "\n" else " " for c in str(text))
    return printable.replace("$", r"\$") if matplotlib.rcParams["text.parse_math"] else printable


def label_axes(ax: Axes, title: str, xlabel: str = "", ylabel: str = "") -> None:
    """Empty labels leave the axes' own. A lone symbol stands upright: on its side, Λ reads "<"."""
    if title:
        ax.set_title(title)
    if xlabel:
        ax.set_xlabel(xlabel)
    if ylabel in (r"$\Lambda$", "Λ²") or len(ylabel) == 1:
        ax.set_ylabel(ylabel, rotation=0, ha="right", va="center")
    elif ylabel:
        ax.set_ylabel(ylabel)


def add_legend(ax: Axes, drawn: Sequence[Artist]) -> None:
    """A legend for what the axes held before, and for `drawn`."""
    earlier = [artist for artist in ax.get_legend_handles_labels()[0] if artist not in drawn]
    artists = [*earlier, *drawn]
    # Given the labels themselves, matplotlib would drop any that starts with "_".
    legend = ax.legend(artists, ["?"] * len(artists), loc="best", edgecolor="none")
    for text, artist in zip(legend.get_texts(), artists, strict=True):
        text.set_text(artist.get_label())


def as_series(name: str, given: Mapping[str, ArrayLike]) -> dict[str, np.ndarray]:
    """A user's dict from names to numbers, with each entry as a flat array."""
    check_type(name, given, Mapping, "a dict from names to numbers")
    if not given:
        raise ModelError(f"{name} is empty, so there is nothing to draw")
    return {
        str(key): as_floats(f"{name}[{key!r}]", values).ravel() for key, values in given.items()
    }
