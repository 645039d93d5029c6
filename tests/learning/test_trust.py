"""Without a model, an agent's figures are right, or its notes say why they may not be."""

import numpy as np
import pytest
from conftest import ROOT

import ldlab
from ldlab import envs, sampling, studies
from ldlab.learning.experience.critic import Critic
from ldlab.learning.experience.td_control import greedy_policy
from ldlab.studies import trust

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

# Gambling pays 1 and ends with chance 0.5, which is worth 1.818. Leaving pays 1.77.
GAMBLE = ldlab.POMDP(
    T=[[[0.5, 0.5], [0, 1]], [[0, 1], [0, 1]]],
    R=[[1, 1.77], [0, 0]],
    Phi=np.eye(2),
    p0=[1, 0],
    gamma=0.9,
)
NO_MEMORY, ALWAYS_GAMBLE = np.ones((2, 1, 2, 1)), np.array([[[1.0, 0]], [[1, 0]]])


@pytest.mark.parametrize("final_recorded", [True, False])
def test_a_time_limit_biases_neither_the_critic_nor_td_control(final_recorded):
    log = sampling.rollouts(GAMBLE, [[0.9, 0.1]] * 2, episodes=100_000, horizon=3)
    if not final_recorded:
        log = sampling.Episodes(**vars(log) | {"final": None})
    value = Critic(log, cautious=False).expected_return(ALWAYS_GAMBLE, NO_MEMORY)
    assert value == pytest.approx(1 / 0.55, abs=0.015)
    assert greedy_policy(log, NO_MEMORY, np.random.default_rng(0))[0, 0, 0] == 1


def test_the_standard_error_is_the_spread_over_logs():
    logs = (sampling.rollouts(GAMBLE, [[0.7, 0.3]] * 2, episodes=300, seed=s) for s in range(60))
    found = [Critic(log, False).return_and_error(ALWAYS_GAMBLE, NO_MEMORY) for log in logs]
    values, errors = np.transpose(found)
    assert errors.mean() == pytest.approx(values.std(), rel=0.3)


def test_where_nothing_is_hidden_the_agent_uses_no_memory_and_says_so(tmp_path):
    log = sampling.rollouts(GAMBLE.replace(R=[[1, 1], [0, 0]]), [[0.5, 0.5]] * 2, episodes=500)
    with pytest.warns(UserWarning, match="does not favour a memory"):
        agent = ldlab.learn_from_episodes(log)
    assert agent.memory.shape == (2, 4, 2, 4) and (agent.memory.values[..., 0] == 1).all()
    assert agent.expected_return == agent.memoryless_return
    assert abs(agent.expected_return - 1 / 0.55) < 3 * agent.return_error < 0.5
    assert " ± " in repr(agent) and "uses none" in repr(agent)

    agent.save(tmp_path / "agent.json")
    loaded = ldlab.load_agent(tmp_path / "agent.json")
    assert (loaded.return_error, loaded.notes) == (agent.return_error, agent.notes)
    for table in agent.memory, agent.policy, loaded.memory, loaded.policy:
        assert not table.blank[0, 0].any() and table.blank[:, 1:].all()


@pytest.mark.slow
def test_an_agent_that_exploits_its_critic_is_not_returned(shared_data):
    rocks = ldlab.read_pomdp(shared_data / "harder" / "rock-sample.POMDP")
    log = sampling.rollouts(rocks, ldlab.uniform_policy(rocks), episodes=1000, horizon=100, seed=5)
    agent = ldlab.learn_from_episodes(log, seed=5)
    earned = ldlab.expected_return(rocks, agent.policy, agent.memory)
    assert earned > 8 and agent.expected_return == pytest.approx(earned, abs=2)


@pytest.mark.parametrize(
    ("copies", "steps", "limit"), [(None, 50_000, 459), (None, 5000, 50), (50, 100_000, 200)]
)
def test_interaction_measures_both_agents_alike_and_says_what_it_cut(copies, steps, limit):
    paying = ldlab.POMDP(T=[[[1]]], R=[[1]], Phi=[[1]], p0=[1], gamma=0.99)
    env = envs.to_gymnasium(paying, copies=copies)
    agent = ldlab.learn_from_interaction(
        env, gamma=0.99, steps=steps, memory=np.full((1, 2, 1, 2), 0.5), progress=False
    )
    both = [agent.expected_return, agent.memoryless_return]
    assert both == pytest.approx([100 * (1 - 0.99**limit)] * 2)
    cut = [note for note in agent.notes if f"first {limit} steps" in note]
    assert len(cut) == (limit < 459)


def test_a_measured_return_leaves_out_no_episode_for_being_long():
    env = envs.to_gymnasium(GAMBLE.replace(R=[[1, 0], [0, 0]]), copies=2000)
    agent = ldlab.learn_from_interaction(env, 0, gamma=0.9, steps=400_000, progress=False)
    assert abs(agent.expected_return - 1 / 0.55) < 3 * agent.return_error < 0.1


def test_the_shipped_study_meets_its_targets_and_is_the_one_in_the_docs():
    study = studies.load("trust")
    found = trust.shares([run for logs in study.values() for runs in logs.values() for run in runs])
    assert found["Mislead, with no doubt noted"] <= 0.04
    assert found["Of the others, have a note"] <= 0.25
    assert studies.report("trust", study) in (ROOT / "docs" / "experience.md").read_text("utf-8")
    assert trust.measure("tiger", "uniform", 0) == pytest.approx(
        study["tiger"]["uniform"][0], abs=0.01
    )


def test_the_memoryless_baseline_finds_a_policy_that_must_be_random():
    road = envs.load("load-unload")  # every deterministic memoryless policy earns 0
    log = sampling.rollouts(road, ldlab.uniform_policy(road), episodes=500, horizon=100)
    earned = ldlab.expected_return(road, ldlab.learn_from_episodes(log, bits=0).policy[:, 0])
    assert earned > 0.9 * ldlab.expected_return(road, ldlab.improve_policy(road, steps=300))
