"""MC's numbers beside TD's: two marks for each, and the gap between them."""

from collections.abc import Sequence

import numpy as np

from ldlab.plots import palette
from ldlab.plots.chart import Chart, span, ticks
from ldlab.plots.scene import Scene, shorten, text_width

MOST_ROWS = 10


def mark(scene: Scene, x: float, y: float, is_mc: bool) -> None:
    """MC is a disc and TD a smaller diamond, so that both show when they agree."""
    if is_mc:
        scene.circle(x, y, 10, palette.MC)
    else:
        scene.polygon([(x - 7, y), (x, y - 7), (x + 7, y), (x, y + 7)], palette.TD, palette.INK)


def gap_chart(
    title: str,
    labels: Sequence[str],
    mc: np.ndarray,
    td: np.ndarray,
    td0: np.ndarray,
    height: float,
) -> Scene:
    """`td0` is TD(0). It sets the axis and picks the rows, so that they stay put as λ moves."""
    rows = np.sort(np.argsort(-abs(mc - td0), kind="stable")[:MOST_ROWS])
    names = {-float(place): shorten(labels[i], 19) for place, i in enumerate(rows)}
    cut = f"the {len(rows)} widest gaps of {len(labels)}" if len(rows) < len(labels) else ""
    across = span(mc[rows], td[rows], td0[rows])
    chart = Chart(
        455, height, title, across, (0.5 - len(names), 0.5), cut, "", ticks(across, 3), names
    )
    for place, i in enumerate(rows):
        chart.curve([mc[i], td[i]], [-place, -place], palette.INK)
        mark(chart, *chart.at(mc[i], -place), is_mc=True)
        mark(chart, *chart.at(td[i], -place), is_mc=False)
    return chart


def _key(scene: Scene, x: float, y: float, names: Sequence[str]) -> None:
    scene.circle(x, y, 7, palette.MC)
    scene.text(x + 14, y, names[0], 15, anchor="start")
    x += 50 + text_width(names[0], 15)
    scene.circle(x, y, 10, None, palette.TD, 3)
    scene.text(x + 17, y, names[1], 15, anchor="start")


def _pair(chart: Chart, mc: tuple[float, float], td: tuple[float, float]) -> None:
    """A dot inside a ring where they agree, and a line between them where they do not."""
    chart.line([chart.at(*mc), chart.at(*td)], palette.INK, 2)
    chart.circle(*chart.at(*td), 10, None, palette.TD, 3)
    chart.circle(*chart.at(*mc), 7, palette.MC)


def paired_values(labels: Sequence[str], mc: np.ndarray, td: np.ndarray, title: str) -> Scene:
    """A row for each label."""
    rows = {-float(i): shorten(label, 12) for i, label in enumerate(labels)}
    chart = Chart(460, 400, title, span(mc, td, 0), (0.5 - len(labels), 0.5), " ", yticks=rows)
    for row, one, other in zip(rows, mc, td, strict=True):
        _pair(chart, (one, row), (other, row))
    _key(chart, 210, 387, ("MC", "TD"))
    return chart


def paired_horizons(true: np.ndarray, markov: np.ndarray, title: str) -> Scene:
    """A column for each horizon."""
    steps = {float(n): str(n) for n in range(len(true))}
    limits = (-0.5, len(true) - 0.5), span(1.1 * true, 1.1 * markov, 0)
    chart = Chart(560, 330, title, *limits, "steps ahead, n", "expected reward", steps)
    for n, one, other in zip(steps, true, markov, strict=True):
        _pair(chart, (n, one), (n, other))
    scene = Scene(560, 360, title)
    scene.place(chart, 0, 0)
    _key(scene, 170, 345, ("true", "Markov rollout"))
    return scene
