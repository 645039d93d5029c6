"""The test of a sampled discrepancy, and its measured error rates."""

from dataclasses import replace
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from random_models import noisy_model, random_agent

import ldlab
from ldlab import envs, sampling, studies
from ldlab.sampling import lstd, significance
from ldlab.sampling.questions import action_values
from ldlab.studies import calibration


def test_the_shares_add_up_to_the_gap():
    maze = envs.tmaze(1)
    data = sampling.rollouts(maze, ldlab.uniform_policy(maze), episodes=500, horizon=12)
    found = significance.compare(action_values(data, data.axes).steps(data), (0.8, 0.3))
    assert 0 < data.ended.sum() < len(data) and len(found.shares) == significance.GROUPS
    assert np.allclose(found.shares.sum(axis=0), found.gap, atol=1e-12) and found.gap.any()


def test_noise_allows_for_the_estimated_policy_that_values_a_final_observation():
    bandit = ldlab.POMDP(T=[[[1], [1]]], R=[[1, 0]], Phi=[[1]], p0=[1], gamma=0.95)
    logs = (
        sampling.rollouts(bandit, [[0.5, 0.5]], episodes=50, seed=i, horizon=2) for i in range(200)
    )
    squares = np.mean([(e.value**2, e.noise**2) for e in map(sampling.discrepancy, logs)], axis=0)
    assert squares[0] == pytest.approx(squares[1], rel=0.25)  # it is twice as large otherwise


def test_influence_is_the_derivative_in_a_reward(monkeypatch):
    monkeypatch.setattr(lstd, "_BLOCK", 400)
    model = noisy_model(0)
    data = sampling.rollouts(model, random_agent(model, 0, None)[0], episodes=30, horizon=7)
    steps = action_values(data, data.axes).steps(data)
    fit = lstd.Fit(steps, 0.6)
    influence = np.hstack([fit.influence(block) for block in steps.blocks()])
    raised = replace(data, rewards=data.rewards + (np.arange(len(data.rewards)) == 3))
    change = (sampling.td(raised, 0.6) - sampling.td(data, 0.6)).values.ravel()
    assert len(list(steps.blocks())) > 1 and np.allclose(influence[3], change[steps.tried])


@pytest.mark.parametrize("lams", [(0.2, 0.9), (1, 0.5)])
def test_any_two_lambdas_approach_the_closed_form(lams):
    maze, walk, _ = calibration.cases()["T-Maze, walking right"]
    data = sampling.rollouts(maze, walk, episodes=10_000)
    estimate = sampling.discrepancy(data, lams)
    assert estimate.value == pytest.approx(ldlab.discrepancy(maze, walk, lams), rel=0.06)
    assert np.allclose(estimate.gap, sampling.td(data, lams[1]) - sampling.td(data, lams[0]))
    assert estimate.p_value == 0.001 and sampling.discrepancy(data, (0.4, 0.4)).p_value == 1


def test_the_studys_lake_is_gymnasiums():
    lake, rules = calibration.frozen_lake(), gymnasium.make("FrozenLake-v1").unwrapped.P
    T = np.zeros_like(lake.T)
    for s, a in np.ndindex(16, 4):
        for chance, following, _, _ in rules[s][a]:
            T[s, a, following] += chance
    assert np.allclose(T, lake.T)


def test_the_real_lake_seldom_raises_an_alarm():
    env, pi = gymnasium.make("FrozenLake-v1"), calibration.cases()["FrozenLake, ε = 0.5"][1]
    logs = [sampling.from_gymnasium(env, pi, gamma=0.95, episodes=300, seed=i) for i in range(20)]
    for lams in (0, 1), (0.3, 0.9):
        assert sum(sampling.discrepancy(log, lams).p_value <= 0.05 for log in logs) <= 2


def test_the_saved_calibration_can_be_recomputed():
    study, case = studies.load("calibration"), "T-Maze, walking right"
    for test, rate in calibration.rejections(case, study["episodes"][0]).items():
        assert rate == pytest.approx(study["rejected"][case][test][0], abs=0.01)


def test_false_alarms_are_rare_at_every_size_and_the_t_maze_is_found():
    study = studies.load("calibration")
    for case, (model, _, _) in calibration.cases().items():
        rates = np.array(list(study["rejected"][case].values()))
        assert rates.max() <= 0.08 if ldlab.block_mdp_test(model) else rates[:, -1].min() > 0.95
    assert max(max(rates.values()) for rates in study["large"]["rejected"].values()) <= 0.08
    assert min(study["rejected"]["T-Maze, walking right"]["Λ"][1:]) >= 0.9


def test_the_docs_show_the_saved_calibration():
    page = (Path(__file__).parents[2] / "docs" / "samples.md").read_text(encoding="utf-8")
    for case, rates in studies.load("calibration")["rejected"].items():
        cells = (f"{a:.1%} / {b:.1%}" for a, b in zip(rates["Λ"], rates["GVD"], strict=True))
        assert " | ".join([case, *cells]) in page
