"""The paper's Figures 1b, 2, 5 and 6, and the controls, from a sweep's results."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ldlab import envs
from ldlab._support.validation import ModelError, check_choice
from ldlab.experiments.comparison import check_models
from ldlab.experiments.methods import title_of
from ldlab.experiments.published import PUBLISHED
from ldlab.experiments.results import Results, check_results
from ldlab.experiments.statistics import (
    RANDOM_POLICIES,
    correlation,
    error_points,
    policy_points,
    score,
)
from ldlab.plots import palette
from ldlab.plots.axes import Drawn, Plot, given_panels, label_axes, new_panels, plain
from ldlab.plots.machine import memory_machine
from ldlab.plots.scene import Scene, number, shorten

_SEARCHES = ("gradient", "hill-climbing")
# A method looks the same in every figure. Controls are dashed, with hollow markers.
_CONTROL = {"linestyle": "--", "markerfacecolor": palette.PAPER}
_STYLES: dict[str, dict[str, Any]] = {
    "gradient": {"color": palette.ORANGE, "marker": "o"},
    "hill-climbing": {"color": palette.PURPLE, "marker": "s"},
    "refined": {"color": palette.GREEN, "marker": "^"},
    "joint-ascent": {"color": palette.SKY, "marker": "^", **_CONTROL},
    "random-machine": {"color": palette.INK, "marker": "o", **_CONTROL},
    "random-memory": {"color": "#999999", "marker": "s", **_CONTROL},
    "published": {"color": palette.BLUE, "marker": "D", "linestyle": ":"},
}
_MARKERS = "vP*X<>h"
_COLUMNS = 4
_DODGE = 0.05  # in bits: methods sit side by side, so that equal scores do not hide each other
_SOLVED = 0.95  # of the optimal return


def _provenance(results: Results) -> str:
    seeds = f"{len(results.seeds)} seeds"
    return f"{seeds}, quick settings" if results.quick else seeds


def _name(method: str) -> str:
    return "Published, gradient" if method == "published" else plain(title_of(method))


def _style(method: str, methods: Sequence[str]) -> dict[str, Any]:
    """The paper's methods have their own. Any other takes a colour and a marker by its place."""
    if method in _STYLES:
        return _STYLES[method]
    place = [name for name in methods if name not in _STYLES].index(method)
    style = {"color": f"C{place}", "marker": _MARKERS[place % len(_MARKERS)]}
    return style | _CONTROL if "Control" in title_of(method) else style


def _panels(ax: Any, count: int, title: str, share_y: bool) -> tuple[list[Axes], Drawn]:
    """`count` axes to draw on, and what to return."""
    if ax is None:
        rows, columns = math.ceil(count / _COLUMNS), min(count, _COLUMNS)
        return new_panels(title, (max(2.3 * columns, 7), 1 + 2.4 * rows), count, columns, share_y)
    panels = given_panels(ax)
    if len(panels) != count:
        raise ModelError(
            f"this figure has {count} panels, but ax holds {len(panels)}; "
            "give axes for each, or choose the panels with `models`"
        )
    return panels, ax


def _finish(panels: Sequence[Axes], result: Drawn, xlabel: str, ylabel: str) -> Drawn:
    """Label the axes, and add one legend if the panels hold several series."""
    is_ours = isinstance(result, Plot)
    for i, panel in enumerate(panels):
        label_axes(panel, "", xlabel, "" if is_ours and i % _COLUMNS else ylabel)
    handles, labels = panels[0].get_legend_handles_labels()
    if labels and is_ours:
        columns = 2 if len(labels) == 4 else 3
        place = "outside lower center"
        result.figure().legend(handles, labels, loc=place, ncols=columns, frameon=False)
    elif labels:
        panels[0].legend(loc="best", fontsize="x-small", edgecolor="none")
    return result


def _score_panel(
    ax: Axes, results: Results, model: str | None, methods: Sequence[str], policy_search: str
) -> None:
    """Each method's mean score against the size of its memory; with None, over all models."""
    sizes = np.array([0, *sorted(results.bits)])
    for i, method in enumerate(methods):
        scores = [score(results, method, model, bits, policy_search) for bits in sizes.tolist()]
        means, errors = np.transpose(scores)
        across = sizes + _DODGE * (i - (len(methods) - 1) / 2)
        style: Any = {"markersize": 4.5, "linewidth": 1.4, "label": _name(method)}
        ax.errorbar(across, means, np.nan_to_num(errors), **style | _style(method, methods))
    ax.axhline(1, color=palette.GREY, linewidth=0.8, zorder=1)
    ax.set_xticks(sizes)
    ax.set_title(_title(results, model) if model else "Mean over models", size="medium")


def _title(results: Results, model: str) -> str:
    return plain(results.pomdp(model).name if model in PUBLISHED else shorten(model, 24))


def _score_figure(results: Results, figure: str, models: Sequence[str] | None, ax: Any) -> Drawn:
    """Figure 2, Figure 5 or the controls, with a panel for each model."""
    methods = [method for method in _STYLES if method in results.methods]
    methods += [method for method in results.methods if method not in _STYLES]
    heading, policy_search = "Every method and its controls", "gradient"
    if figure == "2":
        heading = "Algorithm 1 with policy gradient"
        methods = [method for method in methods if method in (*_SEARCHES, "random-machine")]
        methods += ["published"] if "gradient" in methods else []
    elif figure == "5":
        heading, policy_search = "Algorithm 1 with policy iteration", "iteration"
        methods = [method for method in methods if results.has(method, "iteration_return")]
        if results.has(methods[0], "cycle_return"):
            heading = "Policy iteration, mean over its cycle"

    shown: list[str | None] = list(models or results.models)
    if models is None and len(shown) > 1:
        shown = [None] if isinstance(ax, Axes) else [*shown, None]
    title = f"{heading} ({_provenance(results)}, ± standard error)"
    panels, result = _panels(ax, len(shown), title, share_y=True)
    for panel, model in zip(panels, shown, strict=True):
        is_published = set([model] if model else results.models) <= set(PUBLISHED)
        drawn = [method for method in methods if method != "published" or is_published]
        _score_panel(panel, results, model, drawn, policy_search)
    return _finish(panels, result, "bits of memory", "score (1 is optimal)")


def _error_figure(
    results: Results, title: str, points: Mapping[str, dict[str, np.ndarray]], ax: Any
) -> Drawn:
    """Value error against Λ, from `points[model][method]`."""
    panels, result = _panels(ax, len(points), title, share_y=False)
    for panel, (model, groups) in zip(panels, points.items(), strict=True):
        for method, (gaps, errors) in groups.items():
            style: Any = {"color": palette.GREEN}
            if method in _STYLES:
                style = {"label": _name(method), **_STYLES[method]}
            dots = {"marker": "o", "markersize": 3, "markeredgewidth": 0.6, "linestyle": "none"}
            panel.plot(gaps, errors, **style | dots)
        r = correlation(groups)
        name = _title(results, model) + ("" if np.isnan(r) else f": r = {r:.2f}")
        panel.set_title(name, size="medium")
    return _finish(panels, result, "Λ", "value error")


def _memory_figure(results: Results) -> Scene:
    """Figure 1b: the best seed's 1-bit agent for the T-Maze, and the median seed's under it."""
    maze, returns = envs.tmaze(), results.returns("gradient", "tmaze", 1)
    solved = (returns >= _SOLVED * results.scales["tmaze"][1]).sum()
    order = np.argsort(-returns.round(3), kind="stable")
    scene = Scene(640, 610, "1-bit memories learnt for the T-Maze")
    scene.text(320, 15, f"{scene.title} ({_provenance(results)})", 17, bold=True)
    scene.text(320, 40, f"{solved} of {len(returns)} reach {_SOLVED:.0%} of the optimal return", 15)
    for row, (label, rank) in enumerate((("Best", 0), ("Median", len(order) // 2))):
        seed = results.seeds[order[rank]]
        agent, top = results.agent("gradient", "tmaze", 1, seed), 84 + 272 * row
        caption = f"{label}: seed {seed}, return {number(agent.expected_return)}"
        scene.text(320, top, caption, 16, bold=True)
        scene.place(memory_machine(maze, agent.memory, agent.policy), 40, top)
    return scene


FILES = {
    "1b": "fig1b_learnt_memory",
    "2": "fig2_policy_gradient",
    "5": "fig5_policy_iteration",
    "6": "fig6_value_error",
    "6-occupancy": "fig6_value_error_occupancy",
    "controls": "controls",
}


def possible_figures(results: Results) -> list[str]:
    """Those that the sweep has the runs for."""
    figures = []
    if "gradient" in results.methods and "tmaze" in results.models and 1 in results.bits:
        figures.append("1b")
    if set(_SEARCHES) & set(results.methods):
        figures += ["2", "5", "6", "6-occupancy"]
    return [*figures, "controls"]


def benchmark_figure(
    results: Results, figure: str | int, *, models: Sequence[str] | None = None, ax: Any = None
) -> Drawn:
    """The paper's Figure "1b", 2, 5 or 6 from these results; or "6-occupancy", or "controls".

    Figure 6 varies the policy, in the results' models. "6-occupancy" shows the runs' memories.

    models: the panels to draw. By default there is one for each model, and one for the mean score.
    ax: matplotlib axes to draw on, and return: a list or array, with one for each panel. Single
        axes, with no `models`, get the mean score. Figure 1b is a diagram, and takes neither.
    """
    check_results(results)
    figure = str(figure)
    check_choice("figure for these results", figure, possible_figures(results))
    if models is not None:
        check_models(models, results.models)

    if figure == "1b":
        if models is not None or ax is not None:
            raise ModelError("Figure 1b is a diagram, so it takes neither models nor ax")
        return _memory_figure(results)
    if figure == "6":
        title = (
            f"Λ and value error over {RANDOM_POLICIES} random policies (MC's V, uniform weights)"
        )
        points = {m: {"policy": policy_points(results.pomdp(m))} for m in models or results.models}
        return _error_figure(results, title, points, ax)
    if figure == "6-occupancy":
        title = (
            f"Λ and value error over memories (MC's V, occupancy weights; {_provenance(results)})"
        )
        points = {m: error_points(results, m, "MC_V_occupancy") for m in models or results.models}
        return _error_figure(results, title, points, ax)
    return _score_figure(results, figure, models, ax)
