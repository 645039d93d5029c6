"""The first promise, for commit 1a4c243. It allows no exception.

release-1a4c243/surface.json lists that release's names, defaults and flags, and the attributes that
it added. lessons.json has the code of its lessons' exercises, with their folded solutions, and of
the cells that read a study. Students keep their copies of the lessons, so that code must still run.
"""

import argparse
import ast
import functools
import importlib
import inspect
import json
import pkgutil
from pathlib import Path

import matplotlib.pyplot as plt
import pytest
from test_programs import released_parameters

import ldlab
from ldlab.cli import main

RELEASE = Path(__file__).with_name("release-1a4c243")
SURFACE = json.loads((RELEASE / "surface.json").read_bytes())
LESSONS = json.loads((RELEASE / "lessons.json").read_bytes())


def evaluated(expression):
    importlib.import_module("ldlab.learning.annealing")
    walk = {"*": "right", "junction": {"up": 2 / 3, "down": 1 / 3}}
    return eval(expression, {"ldlab": ldlab, "maze": ldlab.envs.tmaze(1), "walk": walk})


def assert_takes(function, signature):
    present = dict(inspect.signature(function).parameters)
    present.pop("self", None)
    order = [key for key, p in present.items() if p.kind == p.POSITIONAL_OR_KEYWORD]
    for parameter, position, default in released_parameters(signature):
        assert position is None or order[position] == parameter
        found = present.pop(parameter)
        assert default is None or found.default == ast.literal_eval(default), parameter
    starred = inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD
    assert [p for p in present.values() if p.default is p.empty and p.kind not in starred] == []


def parser_of(command):
    parser = argparse.ArgumentParser()
    importlib.import_module(f"ldlab.cli.{command}").add_arguments(parser)
    return parser


@pytest.mark.parametrize("name", SURFACE["signatures"])
def test_a_name_takes_the_arguments_and_has_the_defaults_that_it_did(name):
    found, signature = pkgutil.resolve_name(name), SURFACE["signatures"][name]
    if signature is None:
        assert inspect.ismodule(found) or issubclass(found, ValueError)
    else:
        assert_takes(found, signature)


@pytest.mark.parametrize("expression", SURFACE["methods"])
def test_a_method_takes_the_arguments_that_it_did(expression):
    assert_takes(evaluated(expression), SURFACE["methods"][expression])


@pytest.mark.parametrize(
    "expression",
    [
        *SURFACE["attributes"],
        *(pytest.param(e, marks=pytest.mark.slow) for e in SURFACE["attributes_after_training"]),
    ],
)
def test_a_result_has_the_attributes_that_it_had(expression):
    result = evaluated(expression)
    for path in (SURFACE["attributes"] | SURFACE["attributes_after_training"])[expression]:
        *steps, name = path.split(".")
        owner = functools.reduce(getattr, steps, result)
        assert name in dir(owner) or hasattr(owner, name), path  # `dir` runs no property


def test_the_built_in_models_keep_their_names():
    assert set(SURFACE["built_ins"]) <= set(ldlab.envs.names(examples=True))


@pytest.mark.parametrize("command", SURFACE["flags"])
def test_a_command_has_the_flags_and_defaults_that_it_had(command):
    actions = parser_of(command)._option_string_actions
    for flag, choices in SURFACE["flags"][command].items():
        assert actions[flag].choices is None or set(choices) <= set(actions[flag].choices)
    for flag, default in SURFACE["flag_defaults"][command].items():
        assert json.loads(json.dumps(actions[flag].default, default=str)) == default, flag


@pytest.mark.parametrize("line", SURFACE["command_lines"])
def test_a_documented_command_line_is_understood(line):
    command, *words = line.split()
    assert parser_of(command).parse_known_args(words)[1] == []


def test_the_demos_keep_their_names(capsys):
    with pytest.raises(SystemExit):
        main(["demo", "--help"])
    offered = capsys.readouterr().out
    assert [name for name in SURFACE["demos"] if name not in offered] == []


@pytest.mark.parametrize(
    "lesson, name", [(lesson, name) for lesson in LESSONS for name in LESSONS[lesson]["exercises"]]
)
def test_an_exercise_accepts_its_released_solution(lesson, name):
    blank, solution, check = LESSONS[lesson]["exercises"][name]
    names = {}
    exec(f"{LESSONS[lesson]['imports']}\n{blank}", names)
    assert not eval(check, names)
    exec(solution, names)
    verdict = eval(check, names)
    assert verdict, verdict


@pytest.mark.parametrize("lesson", [lesson for lesson in LESSONS if LESSONS[lesson]["studies"]])
def test_a_lesson_finds_what_it_read_from_the_shipped_studies(lesson, monkeypatch):
    monkeypatch.setattr(plt, "show", lambda: None)
    names = {}
    exec("\n".join([LESSONS[lesson]["imports"], *LESSONS[lesson]["studies"]]), names)
    plt.close("all")
    assert names.get("study") or names["experience"]
