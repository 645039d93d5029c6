"""Methods side by side, seed by seed."""

import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ldlab._support.validation import ModelError
from ldlab.experiments.comparison import RunTable, baseline, rows_of, run_table
from ldlab.experiments.results import Results
from ldlab.plots import palette
from ldlab.plots.axes import Drawn, given_panels, new_panels, plain

_LABEL_WIDTH = 26  # characters on one line of a method's name


def comparison(
    results: Results | RunTable,
    against: Any = None,
    *,
    bits: int | None = None,
    models: Sequence[str] | None = None,
    title: str = "",
    ax: Any = None,
) -> Drawn:
    """Each method's score, and its difference from `against`, with a dot for every seed.

    A dot is one seed's mean over the models. A black mark is the mean over seeds, and its bar the
    95% interval of the paired difference.

    results: a sweep's, or one table of a study, such as `studies.load("experience")["td"]`.
    against: a method's name, or your function; by default the first.
    bits: the size of memory, if the sweep has several.
    models: those to average over; by default all.
    ax: two matplotlib axes to draw on, and return.
    """
    rows = rows_of(_table(results, bits), models)
    against = baseline(rows, against)
    count = len(rows[against].scores)
    where = f"on {models[0]}" if models and count == 1 else f"mean over {count} models"
    heading = str(title) or "A dot for each seed" + (f" ({where})" if models or count > 1 else "")
    (left, right), drawn = _panels(ax, heading, len(rows))

    for height, (name, row) in enumerate(rows.items()):
        colour = palette.GREEN if name == against else palette.BLUE
        _strip(left, height, row.by_seed, np.nan, colour)
        if name != against:
            difference = row.less(rows[against])[0]
            _strip(right, height, difference.by_seed, difference.reach, colour)
    right.axvline(0, color=palette.GREEN, linewidth=1.2, zorder=1)

    labels = [_label(name, row.size) for name, row in rows.items()]
    left.set_yticks(range(len(rows)), labels)
    right.set_yticks(range(len(rows)), [""] * len(rows))
    if rows[against].size:
        left.set_ylabel("method [states of memory]")
    left.set_xlabel("score (1 is optimal)")
    right.set_xlabel(_wrapped(f"difference from {against}"))
    for panel in (left, right):
        panel.set_ylim(len(rows) - 0.5, -0.5)
        panel.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    return drawn


def _table(results: Results | RunTable, bits: int | None) -> RunTable:
    if not isinstance(results, Results):
        if bits is not None:
            raise ModelError("bits chooses among a sweep's sizes; a study's table has only one")
        return results
    if bits is None and len(results.bits) > 1:
        raise ModelError(f"these results have the sizes {results.bits}; choose one with bits=")
    return run_table(results, results.bits[0] if bits is None else bits)


def _panels(ax: Any, heading: str, rows: int) -> tuple[list[Axes], Drawn]:
    if ax is None:
        return new_panels(heading, (7, 1.3 + 0.5 * rows), count=2, columns=2)
    panels = given_panels(ax)
    if len(panels) != 2:
        raise ModelError("this figure has 2 panels, so ax must hold two matplotlib axes")
    return panels, ax


def _label(name: str, size: str) -> str:
    unbroken = size.replace(" ", "\N{NO-BREAK SPACE}")
    return _wrapped(f"{name} [{unbroken}]" if size else name)


def _wrapped(text: str) -> str:
    return plain(textwrap.fill(text, _LABEL_WIDTH, max_lines=3, placeholder="…"))


def _strip(ax: Axes, height: int, values: np.ndarray, reach: float, colour: str) -> None:
    # A seed keeps its height in every row, so that equal values can be counted.
    heights = height + np.linspace(-0.33, 0.33, len(values) + 2)[1:-1]
    ax.scatter(values, heights, s=12, color=colour, alpha=0.6, linewidths=0, zorder=2)
    mean = values.mean()
    ax.vlines(mean, height - 0.4, height + 0.4, color=palette.INK, linewidth=1.2, zorder=3)
    if not np.isnan(reach):
        ax.hlines(height, mean - reach, mean + reach, color=palette.INK, linewidth=2.5, zorder=3)
