"""The charts that do not move are matplotlib axes, which hold the data as it was given."""

import io
import xml.etree.ElementTree as ET

import pytest
import sympy
from matplotlib.figure import Figure

import ldlab
from ldlab import ModelError, plots
from ldlab.analysis.belief import Optimum
from ldlab.experiments.results import Results
from ldlab.experiments.statistics import score

X, Y = sympy.symbols("x y")
BETS = ldlab.envs.load("two-bets"), {"*": "pass", "first": [X, 1 - X], "second": [Y, 1 - Y]}
RESULTS = ldlab.experiments.load_results()
ODD = r"_$\nosuch$ <b> \$5"
CHARTS = {
    "curves": lambda text, **ax: plots.curves([0, 1], {text: [1, 2]}, text, text, text, **ax),
    "strips": lambda text, **ax: plots.seed_strips({text: [1, 2]}, text, text, **ax),
    "optimum": lambda text, **ax: plots.against_optimum(
        {text: 1}, Optimum(2, 3, "time"), title=text, **ax
    ),
    "slice": lambda text, **ax: plots.policy_slice(BETS[0].replace(name=text), BETS[1], X, Y, **ax),
}


def texts(svg):
    return ["".join(node.itertext()) for node in ET.fromstring(svg).findall(".//{*}text")]


def column_axes():
    return Figure(figsize=(3.3, 2.4), layout="constrained").add_subplot()


@pytest.mark.parametrize(("name", "times"), [*zip(CHARTS, (4, 3, 2, 1), strict=True)])
def test_labels_stay_text(name, times):
    assert sum(text.startswith(ODD) for text in texts(CHARTS[name](ODD).svg())) == times


@pytest.mark.parametrize("name", CHARTS)
def test_a_chart_fits_the_callers_axes_at_column_width(name):
    ax = column_axes()
    assert CHARTS[name]("Label", ax=ax) is ax and ax.has_data()
    ax.figure.savefig(io.BytesIO(), format="pdf")
    left, bottom, right, top = ax.figure.get_tightbbox().extents
    assert 0 <= left < right <= 3.3 and 0 <= bottom < top <= 2.4


def test_a_chart_of_its_own_is_still_a_scene():
    plot = plots.curves([0, 1], {"a": [1, 2]}, "Title")
    assert isinstance(plot, plots.Scene) and repr(plot) == "<picture: Title>"
    assert plot.png().startswith(b"\x89PNG") and plot.figure().axes == [plot.ax]
    plot.ax.set_xlabel("changed")
    assert "changed" in texts(plot.svg())
    plot.figure().savefig(pdf := io.BytesIO(), format="pdf")
    assert b"/FontFile2" in pdf.getvalue() and b"/Type3" not in pdf.getvalue()


def test_mathtext_is_there_when_asked_for():
    asked = plots.curves([0, 1], {r"$\lambda$": [1, 2]}, math=True)
    later = plots.curves([0, 1], {"a": [1, 2]}, xlabel="plain")
    later.ax.set_xlabel(r"$\lambda$")
    assert all("λ" in [text.strip() for text in texts(plot.svg())] for plot in (asked, later))
    with pytest.raises(ModelError, match="not valid mathtext"):
        plots.curves([0, 1], {"a": [1, 2]}, r"$\nosuch$", math=True)


def test_curves_keep_their_data_on_log_axes():
    ax = plots.curves([1, 10, 100], {"a": [1, 0.1, 0]}, ylabel="Λ", log="xy").ax
    assert ax.lines[0].get_xydata().tolist() == [[1, 1], [10, 0.1], [100, 0]]
    assert ax.get_xscale() == ax.get_yscale() == "log" and ax.yaxis.label.get_rotation() == 0
    with pytest.raises(ModelError, match="above 0"):
        plots.curves([0, 1], {"a": [1, 2]}, log="x")


def test_a_second_call_adds_to_the_axes():
    ax = plots.curves([0, 1], {"a": [1, 2]}, "Title", ax=column_axes())
    plots.curves([0, 1], {"red": [2, 1]}, ax=ax)
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["a", "red"]
    assert len({line.get_color() for line in ax.lines}) == 2 and ax.get_title() == "Title"


def test_the_heat_map_holds_the_discrepancy():
    (image,) = plots.policy_slice(*BETS, X, Y).ax.images
    x, y = 150.5 / 200, 40.5 / 200
    pi = {"*": "pass", "first": [x, 1 - x], "second": [y, 1 - y]}
    assert image.get_array()[40, 150] == pytest.approx(ldlab.discrepancy(BETS[0], pi))
    assert image.origin == "lower" and image.colorbar is not None


def with_methods(**sources):
    """The shipped runs of the Tiger, with each method's taken from the method named for it."""
    runs = [
        run._replace(task=type(run.task)(**vars(run.task) | {"method": method.replace("_", "-")}))
        for method, source in sources.items()
        for run in (RESULTS.run(source, "tiger", bits, seed) for bits in (1, 2) for seed in (0, 1))
    ]
    return Results(runs, RESULTS.scales, quick=False)


@pytest.mark.parametrize("figure", [2, 5, "controls"])
@pytest.mark.parametrize("control", [{}, {"random_machine": "hill-climbing"}])
def test_the_random_machine_is_drawn_if_it_was_run(figure, control):
    results = with_methods(gradient="gradient", **control)
    ax = plots.benchmark_figure(results, figure, ax=column_axes())
    search = "iteration" if figure == 5 else "gradient"
    methods = [*results.methods, "published"] if figure == 2 else results.methods
    for method, bars in zip(methods, ax.containers, strict=True):
        means = [score(results, method, "tiger", bits, search).mean for bits in (0, 1, 2)]
        assert list(bars.lines[0].get_ydata()) == means


def test_benchmark_panels_are_chosen_by_model():
    axes = Figure().subplots(1, 2)
    plots.benchmark_figure(RESULTS, 2, models=["4x3", "tmaze"], ax=axes)
    assert [ax.get_title() for ax in axes] == ["4x3", "T-Maze"]
    assert plots.benchmark_figure(RESULTS, 2, ax=column_axes()).get_title() == "Mean over models"
    with pytest.raises(ModelError, match="8 panels, but ax holds 2"):
        plots.benchmark_figure(RESULTS, 2, ax=axes)
    refusals = [
        ({"results": "tiger"}, "results must"),
        ({"models": "tiger"}, "models must"),
        ({"models": [[1]]}, "model"),
        ({"models": ["tiger"], "ax": [1]}, "ax must"),
    ]
    for junk, message in refusals:
        with pytest.raises(ModelError, match=message):
            plots.benchmark_figure(**{"results": RESULTS, "figure": 2} | junk)
