"""The film of Equation 4 shows a process whose value really is Q^λ."""

import pytest
from pictures import overprints, words

import ldlab
from ldlab import widgets
from ldlab.plots.redraws import WALKS

COLOUR, FAULTY = {"blue": 0, "red": 1}, {"blue": [0.8, 0.2], "red": 1, ("corridor", 1): [0.1, 0.9]}


@pytest.mark.parametrize("lam", [0, 0.5, 0.8, 1])
@pytest.mark.parametrize(
    ("length", "up", "memory"), [(1, 1, None), (3, 0.8, None), (2, 1, COLOUR), (2, 0.9, FAULTY)]
)
def test_the_average_tends_to_equation_4(lam, length, up, memory):
    film = widgets.MazeRedraws(lam, memory, length=length, up=up, frame=-1)
    walk = {"*": "right", "junction": {"up": up, "down": 1 - up}}
    q = ldlab.q_lambda(ldlab.envs.tmaze(length), walk, lam, memory)
    value = q["blue", "right"] if memory is None else q["blue", 0, "right"]
    returns = film._walks().returns
    assert abs(returns.mean() - value) <= 4 * returns.std() / WALKS**0.5 + 1e-12
    shown = {f"Average return: {returns.mean():.2f}", f"exact, at λ = {lam:.2f}: {value:.2f}"}
    assert shown <= set(words(film))


def test_a_redraw_changes_nothing_where_nothing_is_hidden():
    for film in (widgets.MazeRedraws(0, COLOUR), widgets.MazeRedraws(0, length=3, aliased=False)):
        steps = [step for walk in range(100) for step in film._walks().walk(walk)]
        assert all(step.end == step.arrival for step in steps)
        assert {"W = 1.00", "Redraw from W: it gets the same state back."} <= set(words(film))


def test_the_pages_rounding_does_not_change_the_given_lambda():
    film = widgets.MazeRedraws(1 / 3)
    film.lam.set_state({"value": 0.33})  # as the page sends back
    assert film.lam.value == 1 / 3


def test_the_controls_move_through_the_film():
    film = widgets.MazeRedraws()
    assert "Redraw from W: it lands in the red maze." in words(film)
    film.lam.value = 1
    assert "Carry on: it keeps its true state." in words(film)
    film.forward.click()
    film.forward.click()
    assert {"Its return is 0.9² × 4 = 3.24", "Average return: 3.24"} <= set(words(film))
    film.back.click()
    assert "Walk 1 moves right, and sees “junction”." in words(film)
    film.length.value = 2
    assert "W = 0.26" in words(film)


@pytest.mark.parametrize("settings", [{}, {"length": 3}, {"length": 3, "memory": FAULTY}])
def test_no_label_covers_another(settings):
    for frame in (1, -1):
        assert overprints(widgets.MazeRedraws(0, frame=frame, **settings).picture.value) == []
