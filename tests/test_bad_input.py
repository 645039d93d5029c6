"""Whatever one argument is, a public function answers or raises ModelError: no raw traceback."""

import inspect
import pkgutil

import gymnasium
import numpy as np
import pytest
import sympy
from conftest import ROOT
from door import DOOR

import ldlab

MAZE = ldlab.envs.tmaze(0)
X, Y = sympy.symbols("x y")
JUNK = [None, "tiger", -1, 1.5, np.nan, 10**11, [], {}, {0: 0, 1: 1}, [[1], [2, 3]], object(), MAZE]
SHIPPED = ldlab.experiments.load_results()
FEW_RUNS = [run for run in SHIPPED.runs if run.task.model == "tmaze" and run.task.seed < 3]
# A good value for each argument that needs one, and small budgets for those that have them.
GOOD = {
    "model": MAZE,
    "pi": {"*": "right", "junction": "up"},
    "memory": {"red": 1},
    "size": 2,
    "belief": MAZE.p0,
    "action": "right",
    "layout": "..G",
    "goals": {"G": 1},
    "aliasing": 0.5,
    "xs": [0, 1],
    "lines": {"a": [1, 2]},
    "rows": {"a": [1, 2]},
    "returns": {"a": 1},
    "title": "Title",
    "optimum": ldlab.optimal_return(MAZE),
    "results": ldlab.experiments.Results(FEW_RUNS, SHIPPED.scales, quick=False),
    "figure": "1b",
    "steps": 1,
    "memory_steps": 1,
    "policy_steps": 1,
    "candidates": 1,
    "episodes": ldlab.sampling.rollouts(MAZE, {"*": "right", "junction": "up"}, episodes=12),
    "flips": 9,
}


def guess(model, bits, seed):
    return ldlab.uniform_policy(model), None


PARTICULAR = {
    "POMDP": {name: getattr(MAZE, name) for name in ("T", "R", "Phi", "p0", "gamma")},
    "Table": {"values": [1, 2], "axes": {"state": ["a", "b"]}},
    "build_model": DOOR,
    "read_pomdp": {"path": "maze.POMDP"},
    "write_pomdp": {"path": "written.POMDP"},
    "sampled_oracle": {"episodes": 3},
    "anneal_memory": {"restarts": 1},
    "learn_gvd_memory": {"restarts": 1},
    "memory_needed": {"sizes": [1], "seeds": 1, "progress": False},
    "envs.load": {"name": "tmaze"},
    "networks.train": {"task": ldlab.envs.tmaze(1), "updates": 1, "horizon": 3, "width": 2},
    "studies.load": {"name": "gvd_memory"},
    "course.check": {"name": "tmaze.red_start", "answer": 1},
    "plots.Scene": {"width": 10, "height": 10},
    "plots.policy_slice": {"pi": {"*": [X, 1 - X - Y * (1 - X), Y * (1 - X), 0]}, "x": X, "y": Y},
    "learn_from_episodes": {"bits": 0},
    "load_agent": {"path": ROOT / "tests" / "released" / "format-1" / "learn.json"},
    "sampling.rollouts": {"episodes": 3},
    "sampling.from_table": {
        "table": {"episode": [1], "observation": ["a"], "action": ["x"], "reward": [1]},
        "gamma": 0.9,
    },
    "sampling.from_arrays": {
        "observations": [["a"]],
        "actions": [["x"]],
        "rewards": [[1]],
        "ended": True,
        "gamma": 0.9,
    },
    "experiments.sweep": {
        "methods": [guess],
        "models": ["tiger"],
        "bits": [1],
        "seeds": 1,
        "jobs": 1,
        "progress": False,
    },
    "experiments.logged_episodes": {"seed": 0, "episodes": 3},
    "studies.report": {"name": "trust", "results": ldlab.studies.load("trust")},
    "plots.comparison": {"bits": 1},
    "course.Exercise": {"solution": 1},
    "course.Verdict": {"correct": True, "message": "Right."},
}
PACKAGES = ["", "envs.", "envs.examples.", "memory.", "symbolic.", "sampling.", "plots."]
PACKAGES += ["experiments.", "networks.", "studies.", "course.", "widgets."]
# What functions return, and users do not build.
RESULTS = {"ModelError", "TooBigError", "Agent", "Episodes", "Estimate", "Results"}


def public_functions():
    names = ["literal.q_lambda", "literal.discrepancy"]
    for package in PACKAGES:
        module = pkgutil.resolve_name(f"ldlab.{package}".rstrip("."))
        names += [package + name for name in module.__all__ if name not in RESULTS]
    return [name for name in names if callable(pkgutil.resolve_name(f"ldlab.{name}"))]


def good_arguments(name, parameters):
    if name.startswith("widgets."):
        return {}
    if name == "sampling.from_gymnasium":
        env = gymnasium.make("FrozenLake-v1")
        return {"env": env, "gamma": 0.9, "episodes": 2}
    if name == "learn_from_interaction":
        return {"env": ldlab.envs.to_gymnasium(MAZE), "bits": 0, "steps": 1000, "progress": False}
    optional = ("memory", "size", "action")
    needed = [key for key, p in parameters.items() if key not in optional or p.default is p.empty]
    return {key: GOOD[key] for key in needed if key in GOOD} | PARTICULAR.get(name, {})


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", public_functions())
def test_junk_gives_a_model_error(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ldlab.write_pomdp(MAZE, "maze.POMDP")
    function = pkgutil.resolve_name(f"ldlab.{name}")
    parameters = inspect.signature(function).parameters
    good, faults = good_arguments(name, parameters), []
    function(**good)  # or else every junk value would be refused for another reason
    for key, parameter in parameters.items():
        if key.startswith("_") or parameter.kind in (
            parameter.VAR_KEYWORD,
            parameter.VAR_POSITIONAL,
        ):
            continue
        for junk in JUNK:
            if junk is None and parameter.default is None or key == "progress":
                continue
            try:
                repr(function(**good | {key: junk}))
            except (ldlab.ModelError, FileNotFoundError):
                pass
            except Exception as error:
                faults.append(f"{key}={junk!r}: {error!r}"[:150])
    assert not faults, "\n".join(faults)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: ldlab.discrepancy(MAZE, GOOD["pi"], {0: 0, 1: 1}), "lams must be a pair"),
        (lambda: ldlab.symbolic.discrepancy(MAZE, GOOD["pi"], {0, 1}), "lams must be a pair"),
        (
            lambda: ldlab.discrepancy(MAZE.replace(R=1e200 * MAZE.R), GOOD["pi"]),
            "R is 4e.200 at state 'junction-up'",
        ),
        (lambda: ldlab.gvd(MAZE, GOOD["pi"], 1e200), "f is 1e.200"),
        (lambda: MAZE.replace(gama=1), "did you mean 'gamma'"),
        (lambda: ldlab.initial_belief("tiger"), "ldlab.POMDP"),
        (lambda: ldlab.plots.curves([0, 1], {"a": [1]}, "Title"), "'a' has 1 values"),
        (lambda: ldlab.sampling.rollouts(MAZE, GOOD["pi"], episodes=10**11), "limit"),
    ],
)
def test_the_error_names_the_cause(call, words):
    with pytest.raises(ldlab.ModelError, match=words):
        call()
