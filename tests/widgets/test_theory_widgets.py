"""Every control of the theory lessons' widgets."""

import pytest

import ldlab
from ldlab import envs, widgets
from ldlab.envs import examples


def moves(panel, control, value):
    before = panel.picture.value
    control.click() if value is None else setattr(control, "value", value)
    assert panel.picture.value != before and not panel.message.value
    assert "nan" not in panel.picture.value


def test_policy_zeros():
    panel = widgets.PolicyZeros()
    moves(panel, panel.x, 0.25)
    moves(panel, panel.y, 0.5)
    pi = {"*": "pass", "first": [0.25, 0.75], "second": [0.5, 0.5]}
    assert panel.discrepancy == pytest.approx(ldlab.discrepancy(examples.two_bets(), pi))
    for name in ("Tiger", "T-Maze, length 1", "Two bets"):
        moves(panel, panel.model, name)
        moves(panel, panel.snap, None)
        assert panel.discrepancy < 1e-9 and "Here Λ = 0<" in panel.picture.value
        moves(panel, panel.nudge, None)
        assert panel.discrepancy > 1e-4
    moves(panel, panel.model, "T-Maze, length 2")
    panel.snap.click()
    assert "no zero" in panel.message.value
    moves(panel, panel.model, "Parity Check")
    moves(panel, panel.nudge, None)
    assert panel.discrepancy == 0


@pytest.mark.parametrize("unit", [1e-12, 1e12])
def test_what_counts_as_zero_does_not_depend_on_the_unit_of_reward(unit):
    maze = envs.tmaze(1)
    panel = widgets.PolicyZeros(maze.replace(R=unit * maze.R))
    assert panel.scene().title == f"yours: Λ = {panel.discrepancy:.3g}" and panel.discrepancy > 0


def test_aliasing():
    panel = widgets.Aliasing()
    moves(panel, panel.aliasing, 0)
    assert panel.scene().title == "Φ: a block MDP, Λ = 0.000"
    moves(panel, panel.aliasing, 0.01)
    assert "not a block MDP" in panel.scene().title and "0.000" not in panel.scene().title
    moves(panel, panel.up, 0.5)


def test_reward_horizons():
    panel = widgets.RewardHorizons()
    moves(panel, panel.gamma, 0.5)
    assert "MC 0.250" in panel.scene().title  # 4 γ⁴
    moves(panel, panel.first, 0.2)
    for name in panel.model.options[1:]:
        moves(panel, panel.model, name)
        assert "gap = 0.000" in panel.picture.value


def test_general_gaps():
    panel, observed = widgets.GeneralGaps(), ldlab.observe_rewards(envs.parity())
    assert panel.gvd < 1e-12
    moves(panel, panel.x, 0.3)
    moves(panel, panel.y, 0.7)
    g = {"second-red": 0.3, "second-blue": 0.7}
    assert panel.gvd == pytest.approx(ldlab.gvd(observed.model, {"*": "match"}, observed.reward, g))
    moves(panel, panel.f, "random")
    expected = {"Two rooms": 0, "Block MDP": 0, "T-Maze without rewards": 3, "Parity Check": 3}
    for name, found in expected.items():
        moves(panel, panel.model, name)
        for _ in range(3):
            moves(panel, panel.draw, None)
        assert f"in {found} of 3 draws" in panel.picture.value
        assert ("not Markov" in panel.picture.value) == (name != "Block MDP")
    moves(panel, panel.reset, None)
    assert panel.gvd < 1e-12 and panel.f.value == "reward" and "draws" not in panel.picture.value


def test_sampled_values():
    panel = widgets.SampledValues()
    assert "bias = 0.00" in panel.picture.value
    moves(panel, panel.again, None)
    moves(panel, panel.episodes, 10)
    moves(panel, panel.up, 1)
    assert "spread = 0.00" in panel.picture.value
    moves(panel, panel.lam, 0)
    assert "bias = −1.66" in panel.picture.value  # γ² (1.95 - 4)


def test_the_widgets_take_a_model_of_ones_own():
    tiger, cheese = envs.tiger(0.75), envs.load("cheese")
    zeros = widgets.PolicyZeros(tiger)
    pi = {"*": [1 / 3] * 3, "initial": [0.7, 0.15, 0.15], "hear-right": [0.4, 0.3, 0.3]}
    assert zeros.discrepancy == pytest.approx(ldlab.discrepancy(tiger, pi))

    horizons = widgets.RewardHorizons("cheese")
    moves(horizons, horizons.first, 0)
    td = ldlab.q_lambda(cheese.replace(gamma=0.9), ldlab.uniform_policy(cheese), 0)
    assert f"Markov (TD) = {td['shaft', 0]:.3f}" in horizons.picture.value

    network = envs.load("network")
    gaps, observed = widgets.GeneralGaps(network), ldlab.observe_rewards(network)
    pi = observed.policy(ldlab.random_policy(network))
    assert gaps.gvd == pytest.approx(ldlab.gvd(observed.model, pi, observed.reward, 0.9))
    moves(gaps, gaps.draw, None)
    moves(gaps, gaps.model, "Parity Check")
    with pytest.raises(ldlab.ModelError, match="states"):
        widgets.GeneralGaps(envs.tmaze(100))
