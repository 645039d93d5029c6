import contextlib
import csv
import gzip
import json
import subprocess
import sys
import time
from dataclasses import asdict, replace

import joblib
import numpy as np
import psutil
import pytest

import ldlab
from ldlab.cli import main
from ldlab.experiments import load_results, methods, report, running, store, sweep
from ldlab.experiments.models import model_digest

SMALL = {"quick": True, "methods": "random-memory", "models": "tiger", "bits": 1, "jobs": 1}
FLAGS = ["--methods", "random-memory", "--models", "tiger", "--bits", "1"]


def returns(results):
    return results.returns("random-memory", "tiger", 1).tolist()


def window(model, bits, seed):
    """A user's function with a built-in method's name."""


def saved(folder):
    return sorted(folder.glob("*/*/*.json"))


@pytest.fixture
def performed(monkeypatch):
    """The seeds that this process has run."""
    seeds = []

    def perform(task, *others):
        seeds.append(task.seed)
        return methods.perform(task, *others)

    monkeypatch.setattr(running, "perform", perform)
    return seeds


def test_a_sweep_gives_what_learn_gives_and_then_makes_only_what_is_missing(tmp_path, performed):
    sweep(tmp_path, seeds=[1], **SMALL)
    results = sweep(tmp_path, **SMALL)
    assert performed == [1, 0, 2]
    task = results.run("random-memory", "tiger", 1, 2).task
    agent = ldlab.learn(ldlab.envs.tiger(), 1, 2, **task.arguments)
    assert returns(results)[2] == agent.expected_return
    assert len(set(returns(results))) == 3


@pytest.mark.parametrize(
    "damage",
    [
        lambda text, other: text[:100],
        lambda text, other: "",
        lambda text, other: "[]",
        lambda text, other: text.replace('"expected_return": -', '"expected_return": '),
        lambda text, other: other,
    ],
    ids=["cut short", "empty", "not a run", "edited", "another run"],
)
def test_a_damaged_file_is_named_and_redone(tmp_path, performed, capsys, damage):
    before = returns(sweep(tmp_path, **SMALL))
    first, second, _ = saved(tmp_path)
    second.write_text(damage(second.read_text(), first.read_text()))
    assert returns(sweep(tmp_path, **SMALL)) == returns(sweep(tmp_path, **SMALL)) == before
    assert performed == [0, 1, 2, 1]
    assert capsys.readouterr().err.count(str(second)) == 1


def test_a_run_saved_without_its_cycles_gains_them_and_is_not_made_again(tmp_path, performed):
    (run,) = sweep(tmp_path, seeds=1, **SMALL).runs
    older = {name: x for name, x in run.figures.items() if "cycle" not in name}
    store.save(saved(tmp_path)[0], asdict(run.task), {"figures": older, "tables": run.tables})
    assert sweep(tmp_path, seeds=1, **SMALL).runs[0].figures == pytest.approx(run.figures)
    assert performed == [0] and "cycle_return" in store.load_run(tmp_path, run.task)["figures"]


def test_runs_of_other_settings_code_or_models_never_meet():
    task = methods.make_task("gradient", "tiger", 1, 0)
    others = [
        methods.make_task("gradient", "tiger", 1, 0, rate=0.1),
        replace(task, revision=task.revision + 1),
        replace(task, model_digest=model_digest(ldlab.envs.tiger(0.8))),
    ]
    assert len({store.run_path(t).parent for t in (task, *others)}) == 4
    for stale in others[1:]:
        with pytest.raises(ldlab.ModelError, match="another version"):
            methods.perform(stale)


@pytest.fixture(scope="module")
def killed(tmp_path_factory):
    """The folder and the workers of a sweep on two cores, killed once it has saved some runs."""
    folder = tmp_path_factory.mktemp("killed")
    options = [*FLAGS, "--seeds", "1000", "--jobs", "2", "--runs", folder]
    command = [sys.executable, "-m", "ldlab", "reproduce", *options]
    with psutil.Popen(command, cwd=folder, stderr=subprocess.DEVNULL) as parent:
        while parent.poll() is None and len(saved(folder)) < 3:
            time.sleep(0.05)
        workers = parent.children(recursive=True)
        parent.kill()
    return folder, workers


def is_working(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE


@pytest.mark.slow
def test_workers_end_with_a_killed_sweep(killed):
    _, workers = killed
    assert len(workers) >= 2
    deadline = time.monotonic() + 60
    while (alive := list(filter(is_working, workers))) and time.monotonic() < deadline:
        time.sleep(0.2)
    for worker in alive:
        worker.kill()
    assert alive == []


@pytest.mark.slow
def test_a_killed_sweep_resumes_and_two_workers_agree_with_one(killed, tmp_path, performed):
    (folder, _), full = killed, SMALL | {"quick": False}
    kept = {path: path.stat().st_mtime_ns for path in saved(folder)}
    assert 3 <= len(kept) < 30
    seeds = len(kept) + 3
    resumed = sweep(folder, seeds=seeds, **full)
    assert {path: path.stat().st_mtime_ns for path in kept} == kept
    assert 3 <= len(performed) <= seeds - 2
    assert returns(resumed) == returns(sweep(tmp_path, seeds=seeds, **full))


@pytest.mark.slow
def test_a_dask_cluster_gives_the_same_results(tmp_path):
    distributed = pytest.importorskip("distributed")
    local = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
    folders = ["--runs", str(tmp_path / "runs"), "--figures", str(tmp_path)]

    def drawn(model, bits, seed):
        return ldlab.random_policy(model, seed), None

    own = SMALL | {"methods": [drawn]}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster:
        dask = ["--dask", cluster.scheduler_address]
        assert main(["reproduce", "--quick", *FLAGS, *dask, *folders]) == 0
        before = cluster.scheduler.n_tasks
        with distributed.Client(cluster), joblib.parallel_config(backend="dask"):
            mine = sweep(tmp_path / "runs", **own | {"jobs": -1})
        assert cluster.scheduler.n_tasks > before > 0
    there = load_results(tmp_path / "runs" / "results_quick_partial.json.gz")
    assert returns(there) == returns(sweep(tmp_path / "here", **SMALL))
    here = sweep(tmp_path / "here", **own)
    np.testing.assert_array_equal(
        mine.scores("drawn", "tiger", 1), here.scores("drawn", "tiger", 1)
    )


def test_the_command_writes_tables_figures_and_results(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    chosen = ["--models", "tmaze", "--bits", "1", "--seeds", "1", "--jobs", "1"]
    assert main(["reproduce", "--quick", *chosen, "--against", "log"]) == 1
    assert main(["reproduce", "--quick", *chosen, "--against", "refined"]) == 0
    out = capsys.readouterr().out
    assert "quick runs" in out and "random soft memory" in out and "Control: joint" in out
    figures = sorted(path.name.split("_")[0] for path in tmp_path.glob("figures/*_quick_*.png"))
    assert figures == ["controls", "fig1b", "fig2", "fig5", "fig6", "fig6"]
    results = load_results("ldlab-runs/results_quick_partial.json.gz")
    assert report(results, against="refined") in out
    with open("ldlab-runs/results_quick_partial.csv") as file:
        rows = list(csv.DictReader(file))
    assert [float(row["score"]) for row in rows] == [
        results.scores(method, "tmaze", 1)[0] for method in methods.DEFAULT_METHODS
    ]
    agent = results.agent("refined", "tmaze", 1, 0)
    rounded = ldlab.expected_return(ldlab.envs.tmaze(), agent.policy, agent.memory)
    assert rounded == pytest.approx(agent.expected_return, abs=0.01)


def test_a_sweep_takes_models_and_files_and_its_results_keep_them(tmp_path):
    mine, file = ldlab.envs.tiger(0.7).replace(name="=../mine"), tmp_path / "copy.POMDP"
    ldlab.write_pomdp(ldlab.envs.tiger(), file)
    made = sweep(tmp_path / "runs", seeds=1, **SMALL | {"models": [mine, file, "tiger"]})
    made.save(tmp_path / "results")
    file.unlink()
    results = load_results(tmp_path / "results")
    assert results.models == ("tiger", "=../mine", "copy.POMDP")
    assert len(saved(tmp_path / "runs")) == 3 and "'=../mine" in results.csv()
    assert results.returns("random-memory", "copy.POMDP", 1).tolist() == returns(results)
    agent = results.agent("random-memory", mine.name, 1, 0)
    earned = ldlab.expected_return(results.pomdp(mine.name), agent.policy, agent.memory)
    assert earned == pytest.approx(agent.expected_return, abs=0.1)
    np.testing.assert_array_equal(results.pomdp(mine.name).Phi, mine.Phi)
    assert results.to_pandas().loc[("random-memory", mine.name, 1, 0), "score"] == agent.score
    assert "Published" not in report(results, "summary") and mine.name in report(results)


def test_a_model_of_ones_own_may_have_the_name_of_a_lesser_built_in(tmp_path):
    mine = ldlab.envs.tiger().replace(name="repair")
    assert sweep(tmp_path, seeds=1, **SMALL | {"models": mine}).pomdp("repair") is mine
    with pytest.raises(ldlab.ModelError, match="'repair' is taken"):
        sweep(tmp_path, **SMALL | {"models": [mine, "repair"]})


def test_the_command_takes_a_file(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    ldlab.write_pomdp(ldlab.envs.tiger(0.7), "mine.POMDP")
    flags = "--quick --methods gradient --models mine.POMDP --bits 1 --seeds 2 --jobs 1"
    assert main(["reproduce", *flags.split()]) == 0
    assert "mine.POMDP" in capsys.readouterr().out
    assert len(list(tmp_path.glob("figures/*.png"))) == 5


def test_scores_are_not_clipped(tmp_path):
    results = sweep(tmp_path, seeds=1, **SMALL)
    uniform, optimum = results.scales["tiger"]
    beyond = np.array([2 * uniform - optimum, uniform, optimum, 2 * optimum - uniform])
    assert results.normalise("tiger", beyond) == pytest.approx([-1, 0, 1, 2])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"text", "damaged"),
        (gzip.compress(b"{}")[:-3], "damaged"),
        (gzip.compress(json.dumps({"format": 1, "runs": [{}]}).encode()), "damaged"),
        (gzip.compress(json.dumps({"format": 3}).encode()), "format 3"),
    ],
    ids=["text", "cut short", "no runs", "newer"],
)
def test_a_bad_results_file_is_named(tmp_path, content, message):
    (tmp_path / "results").write_bytes(content)
    with pytest.raises(ldlab.ModelError, match=f"results .*{message}"):
        load_results(tmp_path / "results")


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ({"models": ["tigre"]}, "did you mean 'tiger'"),
        ({"models": [3]}, "a POMDP, a built-in's name or a file"),
        ({"models": "missing.POMDP"}, "missing.POMDP"),
        ({"models": [ldlab.envs.tiger(), ldlab.envs.tiger(0.7)]}, "'Tiger' is taken"),
        ({"models": ldlab.envs.tiger().replace(R=np.ones((5, 3)))}, "beat random actions"),
        ({"methods": []}, "at least one method"),
        ({"methods": ["gradeint"]}, "did you mean 'gradient'"),
        ({"methods": lambda model, bits, seed: None}, "a lambda or a partial has none"),
        ({"methods": [window]}, "'window' is taken"),
        ({"bits": 4}, "memory size"),
        ({"seeds": 0}, "seeds"),
        ({"seeds": [-1]}, "seed"),
        ({"jobs": 0}, "jobs"),
    ],
)
def test_bad_settings_are_named(tmp_path, setting, message):
    with pytest.raises(ldlab.ModelError, match=message):
        sweep(tmp_path, **SMALL | setting)


def test_a_rerun_clears_half_written_files_and_no_others(tmp_path):
    cell = tmp_path / "gradient" / "tiger-0123456789"
    cell.mkdir(parents=True)
    for path in (cell / ".0123456789abcdef.part", tmp_path / ".89abcdef01234567.part"):
        path.write_text("{")
    (tmp_path / "film.part").write_text("someone's download")
    sweep(tmp_path, seeds=1, **SMALL)
    assert [path.name for path in tmp_path.rglob("*.part")] == ["film.part"]
