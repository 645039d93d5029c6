"""Why our Algorithm 1 is below the published runs on Paint and Cheese Maze.

python tests/benchmarks/published_gaps.py
"""

from functools import partial

import numpy as np

import ldlab

RESULTS, CHEESE = ldlab.experiments.load_results(), ldlab.envs.cheese()


def score_from_a_random_policy(name, memory, seed):
    model = RESULTS.pomdp(name)
    policy = ldlab.improve_policy(model, memory, steps=500, rate=0.1, seed=seed)
    return RESULTS.normalise(name, ldlab.expected_return(model, policy, memory))


def on_paint(seed):
    agent = RESULTS.agent("gradient", "paint", 2, seed)
    return agent.score, score_from_a_random_policy("paint", agent.memory, seed)


def on_cheese(seed):
    policies = (ldlab.random_policy(CHEESE, 100 * seed + i) for i in range(100))
    best_random = max(policies, key=partial(ldlab.discrepancy, CHEESE))
    probes = ldlab.improve_policy(CHEESE, seed=seed), best_random
    learnt = (ldlab.learn_memory(CHEESE, pi, steps=1000, rate=0.1, seed=seed) for pi in probes)
    return [score_from_a_random_policy("cheese", agent.memory, seed) for agent in learnt]


if __name__ == "__main__":
    ours, theirs = np.mean([on_paint(seed) for seed in range(20)], axis=0)
    print(f"Paint, 2 bits: {ours:.2f} from the probe, {theirs:.2f} from a random policy")
    ours, theirs = np.mean([on_cheese(seed) for seed in range(30)], axis=0)
    print(
        f"Cheese Maze, 1 bit: {ours:.2f} with the optimum as probe, {theirs:.2f} with a random one"
    )
