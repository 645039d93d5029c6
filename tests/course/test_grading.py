"""`ldlab grade` with real kernels."""

import copy
import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
import zipfile
from types import SimpleNamespace

import nbformat
import psutil
import pytest
from conftest import ROOT
from submitted import (
    blank,
    cell,
    feedback,
    grade,
    insert,
    master,
    quick_commands,
    released_handout,
    save,
    solved,
)

from ldlab.cli import main
from ldlab.course.assignments.catalogue import NAMES, master_path
from ldlab.course.grading import record, scoring
from ldlab.course.grading.kernel import Kernel, Limits, Shared
from ldlab.course.grading.launcher import Launcher
from ldlab.course.grading.script import Step
from ldlab.course.hosted import with_install_cell

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures(quick_commands.__name__, "launcher")]
AUTOMATIC = {"values": "60", "theorems": "55", "memory": "60", "gvd": "45"}
FULL = sum(master("values").tests.values())


@pytest.fixture(scope="module")
def launcher():
    """One for all of these classes, since its imports take longer than grading most of them."""
    compiled = {"JAX_COMPILATION_CACHE_DIR": os.environ["JAX_COMPILATION_CACHE_DIR"]}

    class Lasting(Launcher):
        def fork(self, arguments, folder, environment):
            return super().fork(arguments, folder, environment | compiled)

        def close(self):
            pass

    with pytest.MonkeyPatch.context() as patch:
        lasting = Lasting()
        patch.setattr(record, "Launcher", lambda: lasting)
        yield lasting
    Launcher.close(lasting)


def without(*questions):
    return FULL - sum(master("values").tests[f"values-{question}-test"] for question in questions)


def snapshot(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {f: (hashlib.sha256(f.read_bytes()).digest(), f.stat().st_mtime_ns) for f in files}


@pytest.mark.parametrize("name", NAMES)
def test_the_solutions_of_every_edition_earn_full_marks_and_the_blank_copy_none(name, tmp_path):
    assert main(["assign", name, str(tmp_path / "in")]) == 0
    assert main(["assign", name, str(tmp_path / "in"), "--master"]) == 0
    save(tmp_path / "in/first.ipynb", solved(name, 1))
    shutil.copy(released_handout(name), tmp_path / "in/second.ipynb")
    graded = grade(tmp_path, "--jobs", "1", name=name)  # so that JAX compiles only once
    full, none = graded[f"{name}-master"], graded[name]
    for row in (full, graded["first"], graded["second"]):
        assert (row["score"], row["max_score"], row["status"]) == (*[AUTOMATIC[name]] * 2, "ok")
    assert "published master" in full["notes"]
    assert (none["score"], none["total"], none["status"]) == ("0", "0", "no answers")


def test_each_fault_is_named_and_costs_only_its_own_answer(tmp_path):
    stray = tmp_path / "child"
    careless = solved()
    cell(careless, "values-1a").source = "def hall():\n    return input()"
    cell(careless, "values-2a").source = "def front_value(:"
    cell(careless, "values-3a").source += "\nexit()"
    cell(careless, "values-imports").source += "\nfrom numpy import sqrt"
    cell(careless, "values-4d").source = cell(careless, "values-4d").source.replace("np.sq", "sq")
    insert(careless, "values-3a", "self_check = FRONT = None\n%matplotlib inline\n!echo hello")
    insert(careless, "values-3a", "for _ in range(200): print('x' * 10**6); display('y' * 10**6)")
    insert(
        careless,
        "values-3b",
        "import pathlib, subprocess, sys\n"
        "sleep = [sys.executable, '-c', 'import time; time.sleep(300)']\n"
        "child = subprocess.Popen(sleep, start_new_session=True)\n"
        f"pathlib.Path({str(stray)!r}).write_text(str(child.pid))\n"
        "open('litter.txt', 'w').close()",
    )

    editor = solved()
    cell(editor, "values-3b").source = "def occupancy(P, p0, gamma):\n    return p0"
    cell(editor, "values-3b-test").source = "True"
    cell(editor, "values-3b-test").metadata.nbgrader.points = 1000
    editor.cells.insert(10, copy.deepcopy(cell(editor, "values-1a-test")))
    editor.cells.remove(cell(editor, "values-4a"))
    editor.cells.remove(cell(editor, "values-4b-test"))
    cell(
        editor, "values-4c"
    ).source = "def q_lambda(model, pi, W, lam):\n    return ldlab.q_lambda(model, pi, lam)"
    insert(editor, "values-4d", "print(ldlab.discrepancy(house, walk))")

    crasher = solved()
    cell(crasher, "values-3a").source = "import os\nos._exit(1)"
    cell(crasher, "values-3c").source = (
        "def state_weights(Phi, c):\n"
        "    import time\n"
        "    hoard = [time.sleep(0.02) or np.ones(2**22) for _ in range(40)]\n"
        "    time.sleep(2)"
    )
    insert(crasher, "values-1a", "def solve(a, b):\n    return np.linalg.solve(a, b)")
    cell(crasher, "values-4c").source = cell(crasher, "values-4c").source.replace("np.linalg.", "")

    for student, notebook in {"careless": careless, "editor": editor, "crasher": crasher}.items():
        save(tmp_path / f"in/{student}.ipynb", notebook)
    before = snapshot(tmp_path / "in")
    graded = grade(tmp_path, "--memory", "800")
    assert snapshot(tmp_path / "in") == before

    expected = {
        "careless": (
            without("1a", "2a"),
            ["SyntaxError in values-2a", "exit() in values-3a", "edited cell: values-imports"],
        ),
        "editor": (
            without("3b", "4a", "4c"),
            [
                "edited test: values-3b-test",
                "duplicated cell: values-1a-test",
                "deleted cell: values-4a, values-4b-test",
            ],
        ),
        "crasher": (
            without("3a", "3c"),
            ["kernel died in values-3a", "out of memory in values-3c"],
        ),
    }
    for student, (score, problems) in expected.items():
        row = graded[student]
        assert (float(row["score"]), float(row["max_score"])) == (score, FULL), row
        assert all(problem in row["status"] for problem in problems), row
        assert not any(word in feedback(tmp_path, row) for word in ("hidden_test", "Traceback"))
    assert "input() in values-1a" in graded["careless"]["status"]
    assert "earns nothing" in feedback(tmp_path, graded["editor"])
    child = int(stray.read_text())
    assert not psutil.pid_exists(child) or psutil.Process(child).status() == psutil.STATUS_ZOMBIE


def test_endless_loops_are_stopped_even_if_they_ignore_interrupts(launcher):
    deaf = "import signal, time\nsignal.signal(signal.SIGINT, signal.SIG_IGN)\n"
    steps = [
        Step("first", "x = 1"),
        Step("loop", "y = 2\nwhile True: print(y)"),
        Step("kept", "assert y == 2", 3),
        Step("deaf", deaf + "while True: time.sleep(1)", 5),
        Step("replayed", "assert x == 1", 7),
        Step("secret", "import numpy; numpy.testing.assert_equal(x, 1234)", 9),
    ]
    result = scoring.run_script(steps, Limits(1, 1024), 0, Shared(launcher=launcher))
    assert result.earned == {"kept": 3, "deaf": 0, "replayed": 7, "secret": 0}
    assert result.problems == ["timeout in loop", "timeout in deaf"]
    assert "1234" not in str(result)


def test_the_whole_notebook_has_a_limit_too(monkeypatch, launcher):
    monkeypatch.setattr(scoring, "CELLS_OF_TIME", 1)
    steps = [Step("loop", "while True: pass"), Step("late", "pass", 4)]
    result = scoring.run_script(steps, Limits(1, 1024), 0, Shared(launcher=launcher))
    assert result.earned == {"late": 0}
    assert "whole notebook before late" in result.problems[-1]


def test_a_deadline_by_the_clock_keeps_what_was_earned_before_it(monkeypatch, launcher):
    """On half a CPU, the clock runs out long before the notebook's own seconds do."""
    run = Kernel.run

    def run_until_late(kernel, code, *arguments, **options):
        if "while" in code:  # The clock jumps to the last moment, however long the start took.
            late = options["deadline"] - 0.2 - time.monotonic()
            clock = SimpleNamespace(monotonic=lambda: time.monotonic() + late)
            for module in (scoring, sys.modules[Kernel.__module__]):
                monkeypatch.setattr(module, "time", clock)
        return run(kernel, code, *arguments, **options)

    monkeypatch.setattr(Kernel, "run", run_until_late)
    steps = [Step("early", "pass", 3), Step("loop", "while True: pass"), Step("late", "pass", 4)]
    shared, deadline = Shared(launcher=launcher), time.monotonic() + 480
    result = scoring.run_script(steps, Limits(10**6), 0, shared, deadline)
    assert result.earned == {"early": 3, "late": 0}
    assert result.problems == ["timeout in loop", "timeout of the whole notebook before late"]


def test_the_seed_decides_the_hidden_models(tmp_path):
    log = tmp_path / "gammas"
    spy = blank()
    cell(spy, "values-3a").source = (
        "def state_chain(model, pi):\n"
        f"    with open({str(log)!r}, 'a') as file: print(model.gamma, file=file)\n"
        "    return np.einsum('so,oa,sat->st', model.Phi, pi, model.T)"
    )
    save(tmp_path / "in/spy.ipynb", spy)

    def seen(*options):
        log.write_text("")
        assert grade(tmp_path, *options)["spy"]["score"] == "4"
        return log.read_text()

    first = seen()
    assert first and seen() == ""
    assert seen("--rerun") == first != seen("--seed", str(10**9))


def test_a_varied_master_fails_last_years_numbers(tmp_path):
    main(["assign", "values", str(tmp_path), "--master"])
    mine = tmp_path / "values-master.ipynb"
    mine.write_text(mine.read_text("utf-8").replace("FRONT = 0.4", "FRONT = 0.7"), "utf-8")
    assert main(["assign", str(mine), str(tmp_path / "handout")]) == 0
    assert "FRONT = 0.7" in (tmp_path / "handout/values.ipynb").read_text("utf-8")
    old = solved()
    cell(old, "values-1a").source = "def hall():\n    return 0.5946, 4.5946, 4.4"
    save(tmp_path / "in/old.ipynb", old)
    assert float(grade(tmp_path)["old"]["score"]) == FULL
    row = grade(tmp_path, name=mine)["old"]
    assert (float(row["score"]), row["status"]) == (without("1a"), "edited cell: values-parameters")


def slipping(edition):
    """One number of three is off; and 4a is right, but calls a 3a that is wrong."""
    notebook = solved(edition=edition)
    cell(notebook, "values-1a").source = "def hall():\n    return 0.595, 4.59, 4.4"
    cell(notebook, "values-3a").source += ".T"
    q_mc = cell(notebook, "values-4a")
    q_mc.source = re.sub(r"P = .*", "P = state_chain(model, pi)", q_mc.source)
    return notebook


def test_partial_credit_is_for_the_handouts_that_promise_it(tmp_path):
    save(tmp_path / "in/new.ipynb", slipping(2))
    save(tmp_path / "in/old.ipynb", slipping(1))
    consistent = slipping(2)
    q_mc = cell(consistent, "values-4a")
    q_mc.source = q_mc.source.replace("state_chain(model, pi)", "state_chain(model, pi).T")
    cell(consistent, "values-2a").source = "def between():\n    return 1, 2, 3"
    save(tmp_path / "in/consistent.ipynb", consistent)
    graded = grade(tmp_path)
    assert {student: (float(row["score"]), row["status"]) for student, row in graded.items()} == {
        "new": (without("1a", "3a") + 5.33, "ok"),
        "old": (without("1a", "3a", "4a"), "ok"),
        "consistent": (without("1a", "2a", "3a") + 5.33, "ok"),
    }
    for student in ("new", "old"):
        text = feedback(tmp_path, graded[student])
        assert "V_MC(hall) is close" in text and "Not yet" not in text
    assert "edition 1" in graded["old"]["notes"]
    summary = (tmp_path / "grades-values/summary.txt").read_text("utf-8")
    assert "3  3a: P is transposed" in summary


def test_nothing_is_installed(tmp_path, monkeypatch):
    # This pip comes first, by name and as a module, and leaves a trace.
    trace, fake = tmp_path / "trace", tmp_path / "fake"
    fake.mkdir()
    (fake / "pip.py").write_text(f"open({str(trace)!r}, 'w')")
    for name in ("pip", "pip3", "conda", "uv"):
        (fake / name).write_text(f"#!/bin/sh\ntouch {trace}")
        (fake / name).chmod(0o755)
    for variable in ("PATH", "PYTHONPATH"):
        monkeypatch.setenv(variable, f"{fake}{os.pathsep}{os.environ.get(variable, ROOT)}")
    ways = [
        "%pip install x",
        "pip install x",
        "%conda install x",
        "!pip3 uninstall -y x",
        "y = !conda install x",
        "!{sys.executable} -m pip install x",
        "%%capture\n!uv pip install x",
        "%%bash\necho\npip install x",
        "os.system('pip install x')",
        "subprocess.check_call([sys.executable, '-m', 'pip', 'install', 'x'])",
        "subprocess.run('pip install x', shell=True, check=True)",
    ]
    install = with_install_cell(blank(), "https://example.org/a/b").cells[1].source
    steps = [Step("own", install), Step("imports", "import os, subprocess, sys")]
    steps += [Step(str(i), way) for i, way in enumerate(ways)]
    steps += [Step("rest", "%pip install x\nz = 1"), Step("test", "assert z == 1", 1)]
    steps += [Step("control", f"assert not os.path.exists({str(trace)!r})\n!pip --version", 1)]
    result = scoring.run_script(steps, Limits(), seed=0)
    assert (result.earned, result.problems) == ({"test": 1, "control": 1}, [])
    assert [note.split()[-1] for note in result.notes] == [*map(str, range(len(ways))), "rest"]
    assert trace.exists()


def test_the_manuals_question_gives_its_hints_even_under_a_long_tmpdir(tmp_path, monkeypatch):
    monkeypatch.setattr(record, "Launcher", Launcher)  # which has not yet chosen its TMPDIR
    (deep := tmp_path / ("deep" * 30)).mkdir()
    monkeypatch.setenv("TMPDIR", str(deep))
    monkeypatch.setattr(tempfile, "tempdir", None)
    manual = (ROOT / "docs/assignments.md").read_text("utf-8")
    answer, test = re.findall(r"```python\n(.*?)```", manual.partition("## Adding")[2], re.S)[:2]
    notebook = nbformat.read(master_path("values"), as_version=4)
    added = {"text3": "**7 (1 point).** The horizon.", "1a": answer, "1a-test": test}
    for like, source in added.items():
        new = copy.deepcopy(cell(notebook, f"values-{like}"))
        new.id = new.metadata.nbgrader.grade_id = f"new-{like}"
        new.source = source
        notebook.cells.append(new)
    mine = save(tmp_path / "values-master.ipynb", notebook)
    assert main(["assign", str(mine), str(tmp_path / "in")]) == 0
    handout = nbformat.read(tmp_path / "in/values.ipynb", as_version=4)
    assert "108 points: 68 tested automatically and 40 written." in handout.cells[0].source
    assert "**7 (8 points).**" in handout.cells[-3].source
    for student, formula in {"right": "1 / (1 - gamma)", "late": "gamma / (1 - gamma)"}.items():
        handout.cells[-2].source = f"def horizon(gamma):\n    return {formula}"
        save(tmp_path / f"in/{student}.ipynb", handout)
    graded = grade(tmp_path, name=mine)
    assert [row["score"] for row in graded.values()] == ["0", "8", "0"]
    assert "The first step counts in full" in feedback(tmp_path, graded["late"])
    assert not list(deep.iterdir())


def test_the_autograder_in_gradescopes_layout(tmp_path):
    for _ in range(2):  # The same archive again is no overwriting.
        assert main(["assign", "values", str(tmp_path), "--gradescope"]) == 0
    root = tmp_path / "autograder"
    with zipfile.ZipFile(tmp_path / "values-autograder.zip") as archive:
        archive.extractall(root / "source")
    assert "nbgrader" in (root / "source/requirements.txt").read_text()
    subprocess.run(["bash", "-n", root / "source/setup.sh"], check=True)
    (root / "run_autograder").write_bytes((root / "source/run_autograder").read_bytes())
    (root / "run_autograder").chmod(0o755)
    save(root / "submission/My values.ipynb", slipping(2))
    # This environment stands in for the one that setup.sh downloads.
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    subprocess.run(["./run_autograder"], cwd=root, check=True, env=os.environ | {"PATH": path})
    results = json.loads((root / "results/results.json").read_bytes())
    assert results["score"] == without("1a", "3a") + 5.33
    assert sum(test["max_score"] for test in results["tests"]) == FULL
    assert results["output_format"] == results["test_output_format"] == "text"
    first = results["tests"][0]
    assert (first["name"], first["score"]) == ("1a", 5.33) and "V_MC(hall)" in first["output"]
