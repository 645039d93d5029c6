"""The problem sets: their mathematics, their checks, and the copies that students get."""

import importlib
import itertools
import re
import subprocess
import sys
from functools import cache, partial

import nbformat
import numpy as np
import pytest
from conftest import ROOT
from nbgrader.converters import GenerateAssignment
from nbgrader.coursedir import CourseDirectory
from nbgrader.utils import is_solution
from submitted import cell, insert, master, quick_commands, save

import ldlab
from ldlab.cli import main
from ldlab.course.assignments import catalogue, hidden_test, reference, self_check
from ldlab.course.assignments.catalogue import NAMES
from ldlab.course.assignments.judging import SEED_VARIABLE, Computation, find_question
from ldlab.course.assignments.parameters import with_numbers
from ldlab.course.assignments.questions import hints

pytestmark = pytest.mark.usefixtures(quick_commands.__name__)
each_set = pytest.mark.parametrize("name", NAMES)


@pytest.fixture(autouse=True)
def seed(monkeypatch):
    monkeypatch.setenv(SEED_VARIABLE, "0")


def run(cells, skip=lambda found: False):
    names = {}
    for found in cells:
        if found.cell_type == "code" and not skip(found):
            exec(found.source, names)
    return names


@cache
def solutions(name):
    """What the master defines, without running its tests and experiments."""
    return run(
        master(name).cells.values(),
        lambda found: found.metadata.nbgrader.grade or "illustration" in str(found.metadata),
    )


def checked(name, names=None):
    """The question, the answer and the parameters of each test."""
    names = (names or solutions(name)) | {"self_check": lambda *call, **given: (*call, given)}
    calls = (master(name).released[test].source for test in master(name).tests)
    return [eval(call, names) for call in calls]


def wrapped(function):
    """The same mistake as a student's own code would make it, unseen by the watch on ldlab."""

    def answer(*case):
        sys.setprofile(None)
        return function(*case)

    return answer


@each_set
def test_every_cell_of_the_master_runs(name):
    run(master(name).cells.values())


@each_set
def test_points_and_rubrics_add_up(name):
    cells = list(master(name).cells.values())
    for before, answer in itertools.pairwise(cells):
        if is_solution(answer):
            worth = (master(name).tests | master(name).written).get
            points = worth(answer.id) or worth(f"{answer.id}-test")
            assert f"**{answer.id.split('-')[1]} ({points:g} points).**" in before.source
    for question, points in master(name).written.items():
        rubric = master(name).cells[question].source.partition("Rubric")[2]
        assert sum(map(int, re.findall(r"^(?:# )?- (\d+):", rubric, re.M))) == points
    tested = sum(master(name).tests.values())
    assert tested + sum(master(name).written.values()) == 100
    assert f"{tested:g} tested automatically" in cells[0].source


@each_set
def test_each_listed_misconception_gets_its_own_hint(name):
    for question, _, given in checked(name):
        for hint, mistake in getattr(find_question(question), "mistakes", {}).items():
            assert self_check(question, wrapped(partial(mistake, **given)), **given).message == hint


@pytest.mark.parametrize(
    ("answer", "right", "wrong", "hint"),
    [
        ("values-3c", "joint / np.where(seen > 0, seen, 1)", "(joint / (seen + 1e-30)).T",
         hints.TRANSPOSED_W),
        ("values-3c", "np.where(seen > 0, seen, 1)", "seen", "0 / 0"),
        ("values-3b", "gamma * P.T", "P.T", hints.UNDISCOUNTED),
        ("values-1a", "(FRONT + back) / (1 + back)", "0.123", "Not yet"),
        ("values-4c", "    S, A =", "    lam = 1 - lam\n    S, A =", hints.SWAPPED_LAMBDA),
        ("values-4d", "pi * ", "", hints.NO_POLICY_WEIGHT),
        ("values-3a", '"so,oa,sat->st", model.Phi, pi,', '"sat->st",', hints.NO_POLICY_WEIGHT),
        ("theorems-3a", "np.ones((n, 1))", "np.eye(n)", "block MDP"),
        ("theorems-3a", "np.full(n, 1 / n)", "np.eye(n)[0]", "Equation 6 fails"),
        ("theorems-3a", "POMDP(T, R, np.ones((n, 1)), p0", "POMDP(T, R, np.ones((n, 1)), 0", "p0"),
        ("memory-1a", " | counting", "", "place in the corridor is still hidden"),
        ("memory-1a", '"red": 2', '"red": 1', "loses the colour"),
        ("memory-1a", "2 * length - 1", "9 * length", "more than"),
        ("memory-2c", "    size =", "    lead -= 1\n    size =", "Off by one"),
        ("memory-2c", '1, "open-right"', '1, "open-left"', "not that of this rule"),
        ("memory-3a", 'oman,sat->smtn",', 'pman,sat,sp->smtn",', "raised ValueError"),
        ("memory-3a", 'so,oma,oman,sat->smtn",', 'sp,so,oma,pman,sat->smtn", model.Phi,',
         "Algorithm 3"),
        ("gvd-2b", "f + g * (lands @ u)", "W @ u", "first observation again"),
    ],
)  # fmt: skip
@pytest.mark.filterwarnings("ignore:invalid value")
def test_a_slip_in_the_worked_solution_is_named(answer, right, wrong, hint):
    name = answer.split("-")[0]
    source, names = master(name).cells[answer].source, dict(solutions(name))
    assert right in source
    exec(source.replace(right, wrong), names)
    verdict = eval(master(name).released[f"{answer}-test"].source, names)
    assert not verdict and hint in verdict.message
    with pytest.raises(AssertionError):
        exec(master(name).cells[f"{answer}-test"].source, names)


@each_set
def test_no_seed_fails_a_right_answer(name, monkeypatch):
    for question, answer, given in checked(name):
        for seed in range(1, 3 if question == "memory.gradient" else 12):
            monkeypatch.setenv(SEED_VARIABLE, str(seed))
            hidden_test(question, answer, **given)


@each_set
def test_pasted_results_of_the_self_check_fail_the_hidden_test(name):
    for question, answer, given in checked(name):
        if given:
            continue  # These ask for the class's own numbers.
        shown = []
        assert self_check(question, lambda *case, f=answer, s=shown: s.append(f(*case)) or s[-1])
        pasted = itertools.cycle(shown)
        with pytest.raises(AssertionError, match="passes the self-check"):
            hidden_test(question, lambda *_, pasted=pasted: next(pasted))


def test_handing_back_ldlabs_function_earns_nothing():
    alias = ldlab.q_lambda

    def quietly(model, pi, W, lam):
        try:
            return np.asarray(alias(model, pi, lam))
        except Exception:
            return None

    borrowed = [ldlab.q_lambda, reference.q_lambda, quietly, partial(reference.q_lambda)]
    borrowed.append(lambda model, pi, W, lam: ldlab.literal.q_lambda(model, pi, lam))
    for answer in borrowed:
        with pytest.raises(AssertionError, match="earns nothing"):
            hidden_test("values.q_lambda", answer)
    assert sys.getprofile() is None


def test_loading_a_part_of_ldlab_is_no_borrowing(monkeypatch):
    module = importlib.import_module("ldlab.course.grading.layouts")  # It defines classes.
    monkeypatch.delitem(sys.modules, module.__name__)
    monkeypatch.setattr(module.__name__, module)

    def answer(*case):
        importlib.import_module(module.__name__)
        return chain(*case)

    chain = solutions("values")["state_chain"]
    assert self_check("values.chain", answer)


@each_set
def test_parameters_may_take_any_value_in_their_stated_range(name):
    source = master(name).cells[f"{name}-parameters"].source
    ranges = re.findall(r"^(\w+) = .*from ([\d.]+) to ([\d.]+)", source, re.M)
    assert len(ranges) == len(source.splitlines())
    usual = {check[0]: check for check in checked(name) if check[2]}
    for corner in itertools.product(*([f"{n} = {x}" for x in ends] for n, *ends in ranges)):
        names = dict(solutions(name))
        tests = [test for test in master(name).tests if "=" in master(name).released[test].source]
        answers = [master(name).cells[test.removesuffix("-test")].source for test in tests]
        exec("\n".join([*corner, *answers]), names)
        for question, answer, given in (check for check in checked(name, names) if check[2]):
            assert self_check(question, answer, **given)
            for hint, mistake in find_question(question).mistakes.items():
                wrong = wrapped(partial(mistake, **given))
                assert self_check(question, wrong, **given).message == hint
            assert not self_check(question, usual[question][1], **given)


def test_a_wrong_part_is_named_and_the_others_earn_their_share():
    given = {"front": 0.4, "gamma": 0.8, "prize": 5}
    for numbers, share, words in [
        ((0.595, 4.59, 4.4), 2 / 3, "V_MC(hall) is close"),
        ([0.595, None, 7], 1 / 3, "V_MC(hall) is wrong. V_TD(hall) is wrong.\nRight: w."),
        (np.array([0.595, 4.4, 4.595]), 1 / 3, hints.SWAPPED_MC_TD),
        ((0.595, 4.595), 0, "Return 3 values"),
        (0.595, 0, "Return 3 values"),
    ]:
        with pytest.raises(AssertionError, match=re.escape(words)) as failure:
            hidden_test("values.hall", lambda numbers=numbers: numbers, **given)
        assert failure.value.share == share


def test_a_part_must_be_right_on_the_hidden_inputs_too():
    kernels, shown = solutions("theorems")["kernels"], []
    assert self_check("theorems.kernels", lambda *case: shown.append(kernels(*case)) or shown[-1])
    pasted = itertools.cycle(shown)
    with pytest.raises(AssertionError, match="Right: K_TD") as failure:
        hidden_test("theorems.kernels", lambda *case: (next(pasted)[0], kernels(*case)[1]))
    assert failure.value.share == 0.5


def test_a_replayed_log_tends_to_the_values_with_that_memory():
    tiger, pi = ldlab.envs.tiger(), np.tile([0.7, 0.15, 0.15], (4, 1))
    mu = np.random.default_rng(0).dirichlet([0.4, 0.4], (4, 2, 3))
    episodes = ldlab.sampling.rollouts(tiger, pi, episodes=20_000, seed=0)
    steps = list(zip(episodes.observations, episodes.actions, episodes.rewards, strict=True))
    log = [steps[i : i + n] for i, n in zip(episodes.starts, episodes.lengths, strict=True)]
    heard = [tiger.observations.index(sound) for sound in ("hear-left", "hear-right")]
    exact = [np.asarray(ldlab.q_lambda(tiger, pi, lam, mu))[heard] for lam in (1, 0)]
    sampled = np.array(solutions("memory")["log_values"](log, mu, tiger.gamma))[:, heard]
    # A door's reward has a standard deviation of 40 or more, so its value is the noisier.
    assert np.abs(sampled - exact)[..., 0].max() < 1.5
    assert np.abs(sampled - exact).max() < 4


def quoted(name, question):
    cells = list(master(name).cells.values())
    source = master(name).cells[f"{name}-{question}"].source
    return [float(with_numbers(found, cells)) for found in re.findall("{eval}`.*?`", source)]


def test_the_numbers_in_the_worked_solutions_agree_with_ldlab():
    def agree(numbers, *expected):
        np.testing.assert_allclose(numbers, expected, rtol=1e-3)

    house, walk = solutions("values")["house"], {"*": "walk"}
    c, v = ldlab.occupancy(house, walk), partial(ldlab.v_lambda, house, walk)
    w = ldlab.state_weights(house, walk)["hall", "near"]
    agree(quoted("values", "1b"), c["near"], c["far"], (1 - w) ** 2 * w)
    *doors, halfway = quoted("values", "2b")
    agree(doors, v(1)["front"], v(1)["back"], v(0)["back"])
    agree([v(halfway)["front"]], (v(0)["front"] + v(1)["front"]) / 2)
    (n,) = quoted("values", "5")
    assert 5 * 0.8**n / 0.2 < 0.01 < 5 * 0.8 ** (n - 1) / 0.2
    episodes = ldlab.sampling.rollouts(house, walk, episodes=200_000, seed=0)
    unweighted = ldlab.sampling.td(episodes, weighted=False)["front", "walk"]
    agree(quoted("values", "6"), v(1)["front"], v(0)["front"], unweighted)

    maze, blind = solutions("theorems")["maze"], solutions("theorems")["blind_spot"]()
    gaps = [ldlab.discrepancy(maze, {"*": [p, 1 - p]}) for p in (1, 0.9 * blind + 0.05, 0.6)]
    agree(quoted("theorems", "1b"), *gaps[:2])
    agree([np.polyval(quoted("theorems", "1c"), 0.6) + 1], gaps[2] ** 2 + 1)
    mc, td = (ldlab.v_lambda(maze, {"*": "up"}, lam) for lam in (1, 0))
    agree(quoted("theorems", "2c"), mc["blue"], td["blue"])
    agree(quoted("theorems", "4b"), mc["red"] / 0.81, td["red"] / 0.81)
    (bias,) = quoted("theorems", "5b")
    mc, td = find_question("theorems.parity").solution(0.5 + bias, 0.3, 0.85, 0.9)
    agree([mc - td], 0.01)

    maze, walk = solutions("memory")["maze"], solutions("memory")["walk"]
    corridor = np.asarray(ldlab.state_weights(maze, walk))[maze.observations.index("corridor")]
    agree(quoted("memory", "1b"), 2 * corridor[corridor > 0].min())
    junction = (
        np.asarray(ldlab.occupancy(maze, walk)) @ maze.Phi[:, maze.observations.index("junction")]
    )
    agree(quoted("memory", "6c"), junction, ldlab.v_lambda(maze, walk, 1)["blue"])

    names = solutions("gvd")
    agree([np.mean(quoted("gvd", "4b"))], names["parity_gap"]())


def test_the_reference_agrees_with_ldlab():
    def case(question):
        assert isinstance(find_question(question), Computation)
        return find_question(question).draw(np.random.default_rng(0))

    model, pi, W, lam = case("values.q_lambda")
    assert np.allclose(W, ldlab.state_weights(model, pi))
    assert np.allclose(reference.q_lambda(model, pi, W, lam), ldlab.q_lambda(model, pi, lam))
    model, pi, mu = case("memory.chain")
    assert np.isclose(reference.memory_return(model, pi, mu), ldlab.expected_return(model, pi, mu))
    model, pi, W, f, g = case("gvd.v_mc")
    for question, values in zip(("v_mc", "v_td"), ldlab.gvf(model, pi, f, g), strict=True):
        assert np.allclose(find_question(f"gvd.{question}").solution(model, pi, W, f, g), values)


def test_the_formulas_by_hand_agree_with_ldlab():
    names = solutions("values")
    house, walk = names["house"], names["walk"]
    v = partial(ldlab.v_lambda, house, walk)
    w = ldlab.state_weights(house, walk)["hall", "near"]
    assert np.allclose(names["hall"](), [w, v(1)["hall"], v(0)["hall"]])
    assert np.allclose(names["between"](), [v(names["LAM"])[o] for o in ("hall", "front", "back")])

    names = solutions("gvd")
    house = house.replace(p0=[names["FRONT"], 1 - names["FRONT"], 0, 0, 0], gamma=names["GAMMA"])
    values = ldlab.gvf(house, walk, {"hall": 1}, names["G"])
    assert np.allclose(names["back_door"](), [table["back"] for table in values])
    parity, leaning = ldlab.observe_rewards(ldlab.envs.parity()), {"*": [0.8, 0.2]}
    g = {"*": names["OTHER"], "second-red": names["RED"], "second-blue": names["BLUE"]}
    mc, td = ldlab.gvf(parity.model, leaning, parity.reward, g)
    assert np.isclose(names["parity_gap"](), (mc - td)["first-red"])
    assert ldlab.gvd(names["rooms"], {"*": "go"}, discount={"b0": 0.2, "c1": 0.5}) < 1e-12

    names = solutions("theorems")
    p = names["blind_spot"]()
    assert ldlab.discrepancy(names["maze"], {"*": [p, 1 - p]}) < 1e-12
    slope = 0.9**2 / 2**0.5 * (names["UP"] + names["DOWN"] + 2 * names["PENALTY"])
    assert np.isclose(ldlab.discrepancy(names["maze"], {"*": "up"}), slope * (1 - p))
    fair = ldlab.envs.parity()
    T, p0 = np.array(fair.T), np.zeros(len(fair.states))
    for first, chance in (("red", 0.8), ("blue", 0.2)):
        p0[s := fair.states.index(first)] = chance
        T[s, :, fair.states.index(f"{first}-red")] = 0.3
        T[s, :, fair.states.index(f"{first}-blue")] = 0.7
    values = [ldlab.v_lambda(fair.replace(T=T, p0=p0), {"*": [0.85, 0.15]}, lam) for lam in (1, 0)]
    assert np.allclose(names["second_red"](), [v["second-red"] for v in values])

    names = solutions("memory")
    assert ldlab.discrepancy(names["maze"], names["walk"], memory=names["markov_memory"](4)) < 1e-9
    policy = {"*": "listen", ("hear-left", 1): "open-right", ("hear-right", 2): "open-left"}
    tiger = ldlab.envs.tiger(names["ACCURACY"], names["GAMMA"])
    earned = ldlab.expected_return(tiger, policy, {"hear-left": 1, "hear-right": 2})
    assert np.isclose(names["twice_running"](), earned)


@each_set
def test_the_students_copy_runs_and_gives_nothing_away(name, tmp_path):
    assert main(["assign", name, str(tmp_path / "new")]) == 0
    (path,) = (tmp_path / "new").iterdir()
    notebook = nbformat.read(path, as_version=4)
    nbformat.validate(notebook)
    text = "\n".join(found.source for found in notebook.cells)
    assert not re.search("SOLUTION|HIDDEN|hidden_test|Rubric", path.read_text("utf-8"))
    assert not any(found.get("outputs") for found in notebook.cells)
    for answer in filter(is_solution, master(name).cells.values()):
        secret = answer.source.split("BEGIN SOLUTION")[-1].splitlines()
        assert not [line for line in secret if len(line) > 45 and line.strip() in text]
    names = run(
        notebook.cells,
        lambda c: (
            c.id in master(name).written
            or "tags" in c.metadata
            and "illustration" in c.metadata.tags
        ),
    )
    for test in master(name).tests:
        assert eval(cell(notebook, test).source, names).message == "Not answered yet."


def test_assign_overwrites_no_work(tmp_path, capsys):
    command = ["assign", "values", str(tmp_path)]
    assert main(command) == main(command) == 0
    (tmp_path / "values.ipynb").write_text("mine")
    assert main(command) == 1
    assert (tmp_path / "values.ipynb").read_text() == "mine"
    assert "may hold work" in capsys.readouterr().err


def test_assign_names_what_is_wrong(tmp_path, capsys):
    main(["assign", "values", str(tmp_path)])
    (tmp_path / "cut.ipynb").write_text("{")
    (tmp_path / "list.ipynb").write_text("[]")
    unclosed = catalogue.master_path("values").read_text("utf-8").replace("END SOLUTION", "")
    (tmp_path / "unclosed.ipynb").write_text(unclosed, "utf-8")
    for source, message in {
        "valeus": "did you mean 'values'",
        tmp_path / "values.ipynb": "holds no solutions",
        tmp_path / "cut.ipynb": "not a valid master",
        tmp_path / "list.ipynb": "not a valid master",
        tmp_path / "unclosed.ipynb": "no end solution",
        tmp_path / "absent.ipynb": "absent.ipynb",
    }.items():
        assert main(["assign", str(source), str(tmp_path / "out")]) == 1
        assert message in capsys.readouterr().err


def refused(notebook, folder, capsys):
    code = main(["assign", str(save(folder / "mine.ipynb", notebook)), str(folder / "out")])
    assert (code == 0) == (folder / "out").exists()
    return capsys.readouterr().err


@pytest.mark.parametrize(
    ("kind", "source"),
    [
        ("markdown", "It is 4.\n\n**Rubric**\n- 5: says 4."),
        ("markdown", "### Marking scheme (5 points)"),
        ("markdown", "*Solution.* It is 4."),
        ("code", "x = 4\n# rubric: 5 for x"),
        ("code", "### BEGIN SOLUTION\nx = 4\n### END SOLUTION"),
        ("code", "### Begin solution\nx = 4"),
        ("code", "ldlab.course.assignments.hidden_test('values.chain', f)"),
    ],
)
def test_assign_hands_out_no_solution_or_rubric(kind, source, tmp_path, capsys):
    notebook = nbformat.read(catalogue.master_path("values"), as_version=4)
    insert(notebook, "values-1b", source, kind)
    assert "cell 11 (" in refused(notebook, tmp_path, capsys)


def test_assign_wants_an_answer_cell_after_a_question(tmp_path, capsys):
    notebook = nbformat.read(catalogue.master_path("values"), as_version=4)
    insert(notebook, "values-6", "It is 4.", "markdown")
    insert(notebook, "values-6", "**7 (5 points).** What is 2 + 2?", "markdown")
    assert "'It is 4.'" in refused(notebook, tmp_path, capsys)
    del notebook.cells[-2:]
    insert(notebook, "values-6", "Rubric: be clear.", "markdown").metadata.tags = ["public"]
    assert refused(notebook, tmp_path, capsys) == ""


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("GAMMA = 0.9", "GAMMA = 1.5", "GAMMA = 1.5 is out of range: it must be a number from 0.8"),
        ("GAMMA = 0.9  # Tiger's discount: from 0.8 to 0.95", "GAMMA = 3 / 2", "from 0.8 to 0.95"),
        ("GAMMA = 0.9", "GAMMA = 0,9", "GAMMA = (0, 9)"),
        ("GAMMA = 0.9", "GAMMA = np.nan", "GAMMA = nan"),
        ("GAMMA = 0.9", "GAMMA = high", "NameError"),
        ("LENGTH = 4", "LENGTH = 2.5", "a whole number from 2 to 6"),
        ("LENGTH = 4", "", "{eval}"),
    ],
)
def test_assign_refuses_a_parameter_out_of_range(old, new, message, tmp_path, capsys):
    notebook = nbformat.read(catalogue.master_path("memory"), as_version=4)
    parameters = cell(notebook, "memory-parameters")
    parameters.source = parameters.source.replace(old, new)
    assert message in refused(notebook, tmp_path, capsys)


@pytest.mark.slow
def test_without_the_extra_students_can_work_and_instructors_are_told(tmp_path):
    program = """
import sys
sys.modules.update(nbgrader=None, psutil=None)
from ldlab.cli import main
from ldlab.course import requirements
from ldlab.course.assignments import self_check
requirements.installed = lambda name: None
assert not self_check("values.chain", lambda model, pi: 0)
assert main(["assign", "--list"]) == 0
assert main(["assign", "values", "."]) == main(["grade", "values", "."]) == 1
"""
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.decode().splitlines() == list(NAMES)
    assert done.stderr.decode().count('pip install "nbgrader') == 2


@pytest.mark.slow
def test_nbgrader_itself_accepts_the_masters(tmp_path, monkeypatch):
    assert all(
        main(["assign", name, str(tmp_path / "source/ps"), "--master"]) == 0 for name in NAMES
    )
    # Only to stamp its new database, nbgrader would start `alembic`, which takes seconds.
    monkeypatch.setattr("nbgrader.api.get_alembic_version", lambda: "any")
    GenerateAssignment(CourseDirectory(root=str(tmp_path), assignment_id="ps")).start()
    for name in NAMES:
        theirs = nbformat.read(tmp_path / f"release/ps/{name}-master.ipynb", as_version=4)
        assert [c.source for c in theirs.cells] == [
            c.source for c in master(name).student_copy.cells
        ]


@each_set
def test_the_manual_counts_the_points_that_need_the_classs_numbers(name):
    released, tests = master(name).released, master(name).tests
    tested = sum(points for test, points in tests.items() if "=" in released[test].source)
    solved = "\n".join(master(name).cells[question].source for question in master(name).written)
    marked = sum(map(int, re.findall(r"^- (\d+): this class's numbers", solved, re.M)))
    manual = (ROOT / "docs/assignments.md").read_text("utf-8")
    assert f"| `{name}` | {tested:g} | {marked} |" in manual
