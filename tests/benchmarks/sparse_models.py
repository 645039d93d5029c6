"""A step of memory learning on large sparse models, in process CPU time. It needs Linux.

git worktree add ../dense 1a4c243
python -m tests.benchmarks.sparse_models tag PATH/TO/TagAvoid.pomdp ../dense
python -m tests.benchmarks.sparse_models growth

Each measurement has a process of its own, which imports ldlab from the checkout that it is given.
"""

import argparse
import itertools
import multiprocessing
import statistics
import sys
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

HERE = Path(__file__).parents[2]
ROUNDS = 3
ROCK_SAMPLES = (4, 3), (5, 4), (9, 4)  # the side of the grid, and the number of rocks
STATE = {}  # a worker's search, between rounds


def worker(checkout):
    spawn = multiprocessing.get_context("spawn")
    return ProcessPoolExecutor(1, spawn, initializer=import_from, initargs=[checkout])


def import_from(checkout):
    sys.path.insert(0, str(checkout))
    import ldlab

    assert Path(ldlab.__file__).is_relative_to(checkout), ldlab.__file__


def begin(model, bits):
    """Compile and take one step of what `learn_memory` runs. Returns Λ before and after."""
    import ldlab
    from ldlab.learning.gradient import GradientSearch
    from ldlab.learning.objectives import equation_7
    from ldlab.learning.search import Start

    if isinstance(model, Path):
        with warnings.catch_warnings(action="ignore"):
            model = ldlab.read_pomdp(model)
    pi = ldlab.random_policy(model)
    STATE["search"] = GradientSearch(model, pi, Start(2**bits), 0, 0.05, equation_7)
    return STATE["search"].run(1).result().history


def seconds_a_step(steps):
    start = time.process_time()
    STATE["search"].run(steps)
    return (time.process_time() - start) / steps


def share_spent_factorising(steps):
    from ldlab._support import superlu

    splu, spent = superlu.splu, []

    def timed(*arguments, **settings):
        start = time.process_time()
        factors = splu(*arguments, **settings)
        spent.append(time.process_time() - start)
        return factors

    superlu.splu = timed
    whole = steps * seconds_a_step(steps)
    superlu.splu = splu
    return sum(spent) / whole


def tag(path, checkout):
    with worker(HERE) as ours, worker(checkout) as other:
        for bits in (1, 2):
            sparse, dense = (side.submit(begin, path, bits).result() for side in (ours, other))
            np.testing.assert_allclose(sparse, dense, rtol=1e-9)
            # The two take turns, so that a change in the machine's speed meets both.
            rounds = [
                (ours.submit(seconds_a_step, 30).result(), other.submit(seconds_a_step, 1).result())
                for _ in range(ROUNDS)
            ]
            quick, slow = map(statistics.median, zip(*rounds, strict=True))
            ratios = sorted(slow / quick for quick, slow in rounds)
            print(
                f"{bits} bits: {quick * 1e3:.1f} ms against {slow * 1e3:.0f} ms, "
                f"{statistics.median(ratios):.0f}× (rounds: {ratios[0]:.0f} to {ratios[-1]:.0f}); "
                f"{ours.submit(share_spent_factorising, 30).result():.0%} is the factorisation; "
                f"Λ differs by {abs(sparse / dense - 1).max():.0e}",
                flush=True,
            )


def rock_sample(side, rocks):
    """Smith and Simmons's RockSample, in which the agent sees its place and the last reading."""
    import ldlab

    cells = list(itertools.product(range(side), repeat=2))
    places = [cells[i] for i in np.random.default_rng(0).choice(len(cells), rocks, replace=False)]
    states = list(itertools.product(cells, itertools.product((0, 1), repeat=rocks), range(3)))
    number = {state: i for i, state in enumerate(states)}
    S, A, O = len(states) + 1, 5 + rocks, 3 * len(cells) + 1  # the last state is the exit
    T, R, Phi, p0 = np.zeros((S, A, S)), np.zeros((S, A)), np.zeros((S, O)), np.zeros(S)
    T[-1, :, -1] = Phi[-1, -1] = 1
    for s, ((x, y), good, reading) in enumerate(states):
        Phi[s, 3 * (x * side + y) + reading] = 1
        p0[s] = ((x, y, reading) == (0, side // 2, 0)) / 2**rocks
        for a, cell in enumerate([(x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)]):
            if cell[0] == side:
                T[s, a, -1], R[s, a] = 1, 10
            else:
                T[s, a, number.get((cell, good, 0), number[(x, y), good, 0])] = 1
        left = tuple(0 if place == (x, y) else g for place, g in zip(places, good, strict=True))
        T[s, 4, number[(x, y), left, 0]], R[s, 4] = 1, 10 if left != good else -10
        for i, place in enumerate(places):
            right = (1 + 2 ** (-np.hypot(x - place[0], y - place[1]) / 2)) / 2
            T[s, 5 + i, number[(x, y), good, 1 + good[i]]] = right
            T[s, 5 + i, number[(x, y), good, 2 - good[i]]] = 1 - right
    return ldlab.POMDP(T, R, Phi, p0, 0.95)


def resident_megabytes(field):
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) / 1e3 for line in lines if line.startswith(field))


def measure_rock_sample(side, rocks):
    from ldlab._support import limits, superlu

    limits.MAX_BYTES = 8 * 2**30  # the largest model's dense T is past the limit
    model = rock_sample(side, rocks)
    Path("/proc/self/clear_refs").write_text("5")  # forget the peak of building the model
    before = resident_megabytes("VmRSS")
    begin(model, 1)
    step = statistics.median(seconds_a_step(10) for _ in range(ROUNDS))
    S, O = model.Phi.shape
    return {
        "states": S,
        "observations": O,
        "non-zeros of T": np.count_nonzero(model.T),
        "entries of the factors": superlu._RECENT[-1].layout.fill,
        "entries of W": 2 * O * S,
        "(SM)²": (2 * S) ** 2,
        "a step, ms": 1e3 * step,
        "peak beyond the model, MB": resident_megabytes("VmHWM") - before,
        "the model's dense T, MB": model.T.nbytes / 1e6,
    }


def growth():
    columns = []
    for size in ROCK_SAMPLES:
        with worker(HERE) as process:
            columns.append(process.submit(measure_rock_sample, *size).result())
    for name in columns[0]:
        figures = "".join(f"{column[name]:14,.1f}" for column in columns)
        print(f"{name:28}{figures}{columns[-1][name] / columns[0][name]:8.1f}×")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    commands.add_parser("growth").set_defaults(run=growth)
    beside = commands.add_parser("tag")
    beside.set_defaults(run=tag)
    for name in ("path", "checkout"):
        beside.add_argument(name, type=lambda text: Path(text).resolve())
    arguments = vars(parser.parse_args())
    arguments.pop("run")(**arguments)
