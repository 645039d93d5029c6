"""How long `ldlab grade` takes for classes of several sizes. Linux only.

python tests/benchmarks/grading.py [SET] [SIZE ...]

The first class is also graded with a fresh Python for each kernel, to show what forking saves.
"""

import contextlib
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

sys.path.insert(0, str(Path(__file__).parents[1]))
from submitted import master, rows, save, solved

WITHOUT_FORKING = """
from ldlab.cli import main
from ldlab.course.grading.launcher import Launcher
Launcher.fork = lambda *_: None
raise SystemExit(main())
"""


def write_class(folder, name, size):
    """No two notebooks have the same code, so that each is run. Each leaves one answer blank."""
    answers = [test.removesuffix("-test") for test in master(name).tests]
    for i in range(size):
        notebook, blank = solved(name), answers[i % len(answers)]
        for cell in notebook.cells:
            if cell.id == blank:
                cell.source = master(name).released[blank].source + f"\nstudent = {i}"
        save(folder / f"student{i}_{1000 + i}_{9000 + i}_{name}.ipynb", notebook)


def run(command):
    """Wall and CPU seconds. Kernels are nobody's waited-for children, so they are sampled."""
    start, used = time.perf_counter(), {}
    grader = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while grader.poll() is None:
        with contextlib.suppress(psutil.Error):
            for process in [grader, *grader.children(recursive=True)]:
                used[process] = sum(process.cpu_times()[:2])
        time.sleep(0.05)
    assert grader.returncode == 0
    return time.perf_counter() - start, sum(used.values())


def main(name="values", *sizes):
    print(f"{name}, on {psutil.cpu_count()} cores; the load is {psutil.getloadavg()[0]:.1f}")
    for i, size in enumerate(map(int, sizes or (20, 200))):
        with tempfile.TemporaryDirectory() as scratch:
            folder, out = Path(scratch, "in"), Path(scratch, "grades.csv")
            write_class(folder, name, size)
            words = ["grade", name, folder, "--out", out]
            command = [sys.executable, "-m", "ldlab", *words]
            (wall, cpu), (wall_again, cpu_again) = run(command), run(command)
            assert [row["status"] for row in rows(out)] == ["ok"] * size
            print(
                f"{size:4} students: {wall:.0f} s wall, {cpu:.0f} s CPU; "
                f"again, with nothing to run: {wall_again:.0f} s wall, {cpu_again:.0f} s CPU"
            )
            if i == 0:
                _, fresh = run([sys.executable, "-c", WITHOUT_FORKING, *words, "--rerun"])
                print(f"     without forking: {fresh:.0f} s CPU, {fresh / cpu:.1f} times as much")


if __name__ == "__main__":
    main(*sys.argv[1:])
