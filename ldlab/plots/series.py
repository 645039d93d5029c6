"""Named series of numbers, as curves or as strips of dots."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cbook import is_math_text
from matplotlib.mathtext import MathTextParser
from numpy.typing import ArrayLike

from ldlab._support.validation import ModelError, as_floats, check_choice, check_type
from ldlab.plots import palette
from ldlab.plots.axes import Drawn, add_legend, as_series, label_axes, one_panel, plain

_DASHES = ("-", "--", "-.", ":")


def _mathtext(label: Any) -> str:
    """Refused now, since matplotlib would fail only when the figure is shown."""
    text = str(label)
    try:
        for line in filter(is_math_text, text.splitlines()):
            MathTextParser("path").parse(line)
    except ValueError as error:
        raise ModelError(f"{text!r} is not valid mathtext: {error}") from None
    return text


def _check_log_axes(log: str, xs: np.ndarray, lines: Mapping[str, np.ndarray]) -> None:
    check_choice("log", log, ("", "x", "y", "xy"))
    if "x" in log and (xs <= 0).any():
        raise ModelError("xs must be above 0 on a log axis")
    if "y" in log and not any((ys > 0).any() for ys in lines.values()):
        raise ModelError("no line has a value above 0, so a log axis would be empty")


def curves(
    xs: ArrayLike,
    lines: Mapping[str, ArrayLike],
    title: str = "",
    xlabel: str = "",
    ylabel: str = "",
    *,
    log: str = "",
    math: bool = False,
    ax: Axes | None = None,
) -> Drawn:
    """Named curves over the same `xs`, each with its own dashes, so that colour is not needed.

    log: the axes that are logarithmic: "x", "y" or "xy". There, a line breaks at a value ≤ 0.
    math: whether to read `$...$` in the labels as mathtext.
    ax: matplotlib axes to draw on, and return. Without them, the result has its own, as `.ax`.
    """
    xs, series = as_floats("xs", xs), as_series("lines", lines)
    if xs.ndim != 1 or not len(xs) or not np.isfinite(xs).all():
        raise ModelError("xs must be a list of finite numbers")
    for name, ys in series.items():
        if ys.shape != xs.shape:
            raise ModelError(f"the line {name!r} has {ys.size} values, but xs has {len(xs)}")
    _check_log_axes(log, xs, series)
    check_type("math", math, bool, "True or False")
    written = _mathtext if math else plain
    names = [written(name) for name in series]
    labels = [written(label) for label in (title, xlabel, ylabel)]

    ax, result = one_panel(ax, title, (6.4, 3.4))
    # After lines that the axes already hold, the colours and dashes carry on.
    before = [str(line.get_label()) for line in ax.lines]
    colours, drawn = palette.for_labels([*before, *series]), []
    for i, (name, ys) in enumerate(zip(names, series.values(), strict=True), len(before)):
        dashes, marker = _DASHES[i % len(_DASHES)], "o" if len(xs) == 1 else ""
        drawn += ax.plot(
            xs, ys, label=name, color=colours[i], linewidth=2, linestyle=dashes, marker=marker
        )
    if "x" in log:
        ax.set_xscale("log")
    if "y" in log:
        ax.set_yscale("log", nonpositive="mask")
    label_axes(ax, *labels)
    add_legend(ax, drawn)
    return result


def seed_strips(
    rows: Mapping[str, ArrayLike], title: str = "", xlabel: str = "", *, ax: Axes | None = None
) -> Drawn:
    """A row for each method, with a dot for every seed and a black line at their mean.

    ax: matplotlib axes to draw on, and return. Without them, the result has its own, as `.ax`.
    """
    series = as_series("rows", rows)
    ax, result = one_panel(ax, title, (7, 1 + 0.45 * len(series)))
    for row, values in enumerate(series.values()):
        finite = values[np.isfinite(values)]
        # Spread over the row's height, so that equal values can be counted.
        heights = row + np.linspace(-0.33, 0.33, len(finite) + 2)[1:-1]
        ax.scatter(finite, heights, s=14, color=palette.GREEN, alpha=0.7, linewidths=0, zorder=3)
        if len(finite):
            ax.vlines(finite.mean(), row - 0.42, row + 0.42, color=palette.INK, linewidth=1.2)
    ax.set_yticks(range(len(series)), [plain(name) for name in series])
    ax.set_ylim(len(series) - 0.5, -0.5)
    label_axes(ax, plain(title), plain(xlabel))
    return result
