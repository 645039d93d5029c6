"""Returns held against the belief optimum."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes

from ldlab._support.validation import as_number, check_type
from ldlab.analysis.belief import Optimum
from ldlab.plots import palette
from ldlab.plots.axes import Drawn, as_series, label_axes, one_panel, plain
from ldlab.plots.scene import number, shorten


def against_optimum(
    returns: Mapping[str, float],
    optimum: Optimum,
    *,
    title: str = "Expected return",
    ax: Axes | None = None,
) -> Drawn:
    """A dot for each named return, beside a band between the two bounds.

    ax: matplotlib axes to draw on, and return. Without them, the result has its own, as `.ax`.
    """
    check_type("optimum", optimum, Optimum, "what optimal_return returns")
    as_series("returns", returns)
    values = [as_number(f"returns[{name!r}]", value) for name, value in returns.items()]
    ax, result = one_panel(ax, title, (6.4, 1.3 + 0.4 * len(values)))

    ax.axvspan(optimum.lower, optimum.upper, color=palette.ORANGE, alpha=0.6, linewidth=2)
    bounds = " to ".join(dict.fromkeys([number(optimum.lower, 3), number(optimum.upper, 3)]))
    left_of = {"xytext": (-5, 0), "textcoords": "offset points", "ha": "right", "va": "center"}
    ax.annotate(f"optimum {bounds}", (optimum.upper, -1), weight="bold", **left_of)  # type: ignore[arg-type]

    ax.plot(values, range(len(values)), "o", color=palette.INK)
    for row, value in enumerate(values):
        ax.annotate(number(value, 3), (value, row), (5, 3), textcoords="offset points")
    ax.set_yticks(range(len(values)), [plain(shorten(str(name), 24)) for name in returns])
    ax.set_ylim(len(values) - 0.5, -1.5)
    ax.margins(x=0.2)
    label_axes(ax, plain(title))
    return result


def returns_by_size(
    name: str,
    by_size: Mapping[int, np.ndarray],
    optimum: tuple[float, float],
    enough: int | None,
    ax: Axes | None,
) -> Drawn:
    """A dot for each seed, a line through the best, and a band between the optimum's bounds."""
    verdict = f"{enough} is enough" if enough else "no size tried is shown to be enough"
    title = f"Memory states for {name}: {verdict}"
    ax, result = one_panel(ax, title, (6.4, 3.4))
    ax.axhspan(*optimum, color=palette.ORANGE, alpha=0.6, linewidth=2, label="optimum")
    sizes, returns = list(by_size), np.array(list(by_size.values()))
    ax.plot(sizes, returns.max(axis=1), color=palette.INK, label="best seed")
    seeds = np.repeat(sizes, returns.shape[1]), returns.ravel()
    ax.plot(*seeds, "o", color=palette.GREEN, alpha=0.7, label="each seed")
    ax.set_xticks(sizes)
    label_axes(ax, plain(title), "memory states (1 is no memory)", "expected return")
    ax.legend(loc="lower right", edgecolor="none")
    return result
