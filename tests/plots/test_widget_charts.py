"""The charts that widgets redraw."""

import subprocess
import sys
import xml.etree.ElementTree as ET

import numpy as np
import pytest
from matplotlib.path import Path
from matplotlib.ticker import MaxNLocator

from ldlab.plots import palette
from ldlab.plots.chart import Chart, ticks
from ldlab.plots.zeros import CENTRES, heat_square


def points(element):
    return np.array([point.split(",") for point in element.get("points").split()], dtype=float)


def test_ticks_are_those_of_matplotlib():
    rng = np.random.default_rng(0)
    for _ in range(200):
        low, high = np.sort(rng.normal(size=2)) * 10.0 ** rng.integers(-9, 9)
        room = rng.integers(4, 8)
        theirs = MaxNLocator(room, steps=[1, 2, 5, 10]).tick_values(low, high)
        ours = ticks((low, high), room)
        assert list(ours) == pytest.approx(theirs[(low <= theirs) & (theirs <= high)], rel=1e-9)
        assert len(set(ours.values())) == len(ours)


def test_a_lone_symbol_is_not_turned():
    assert "rotate" not in Chart(400, 300, "", (0, 1), (0, 1), "x", "Λ").svg()
    assert "rotate" in Chart(400, 300, "", (0, 1), (0, 1), "x", "return").svg()


@pytest.mark.parametrize("unit", [1, 1e-200])
def test_a_heat_map_is_right_between_its_cells(unit):
    def bowl(x, y):  # its regions have holes
        return np.hypot(x - 0.4, 2 * (y - 0.6))

    values = bowl(*np.meshgrid(CENTRES, CENTRES))
    chart = heat_square(unit * values, "Λ", "x", "y")
    regions = [
        (Path(points(p)), p.get("fill"))
        for p in ET.fromstring(chart.svg()).iter()
        if p.tag.endswith("polygon")
    ]
    levels = {palette.shade(level, 0, 32): level / 32 for level in range(33)}
    for x, y in np.random.default_rng(0).uniform(0.03, 0.97, (50, 2)):
        fill = [fill for path, fill in regions if path.contains_point(chart.at(x, y))][-1]
        assert levels[fill] == pytest.approx(bowl(x, y) / values.max(), abs=0.03)
    assert f">{unit * values.max():.3g}<" in chart.svg()


def test_no_widget_needs_matplotlib_for_its_picture():
    program = (
        "import sys; from ldlab import widgets; [getattr(widgets, n) for n in widgets.__all__];"
        "widgets.MazeValues(); print('matplotlib' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "False"
