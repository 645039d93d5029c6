"""The site that test_site.py reads: the course, and one more lesson.

A parallel run builds it in the background, with the CPU time that waiting tests leave unused.
"""

import contextlib
import io
import os
import subprocess
import sys
import time
from pathlib import Path

import nbformat
import psutil
from instructor import LIVE, PANEL, code, prose, save

from ldlab.course.lessons import START_PAGE, copy_course

CLONE = "LDLAB_TEST_CLONE"  # a folder that all the processes of a run know
PLOT = """@interact(gamma=[0.5, 0.9])
def powers(gamma):
    plt.plot([1, gamma, gamma**2])
    plt.title(f"γ² = {gamma**2:.2f}")"""
OWN_LESSON = [
    "# Mine\n\nAfter [the old one](old.ipynb), we study Q^λ.",
    r"$$W \Big(I - \gamma^{t_k} T (1 - \lambda)\Big)$$",
    f"$${' + '.join(['x'] * 40)}$$",
    prose("Press Shift+Enter.", "remove-cell"),
    code("import matplotlib.pyplot as plt\nfrom ipywidgets import *\nfrom ldlab import widgets"),
    code(PLOT, "move:gamma", shows=LIVE),
    code("widgets.MazeEpisode()", shows=PANEL),
    code("widgets.MazeEpisode()", "still", shows=PANEL),
    code("Button()", shows=LIVE),
    "# Things to try\n\n1. Move it.\n2. Edit it. <!-- needs the notebook -->",
]


def build(clone, whole):
    """The site's folder, and what the command printed. Unless `whole`, it has only our lesson."""
    from ldlab.cli import main

    course, folder = clone / "course", clone / "my site"
    (clone / ".binder").mkdir()
    start = [prose("# A short course")]
    if whole:
        copy_course(course)
        start = nbformat.read(course / START_PAGE, as_version=4).cells
    save(course / START_PAGE, *start, "## Ours\n\n- [Mine](<Week 1.ipynb>)")
    save(course / "Week 1.ipynb", *OWN_LESSON)
    options = ["--from", str(course), "--repository", "https://github.com/a/b"]
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        assert main(["export", str(folder), *options]) == 0
    return folder, printed.getvalue()


def start_in_background(config):
    clone = Path(os.environ[CLONE])
    if os.name != "posix" or clone.exists():
        return
    clone.mkdir()
    with (clone / "errors").open("w") as errors:
        builder = subprocess.Popen(["nice", "-n", "19", sys.executable, __file__], stderr=errors)
    (clone / "builder").write_text(str(builder.pid))

    def stop():
        if builder.poll() is None:
            for process in psutil.Process(builder.pid).children(recursive=True):
                process.kill()
            builder.kill()
        builder.wait()

    config.add_cleanup(stop)


def from_background():
    """What `build` returned there, or None if it was not started."""
    clone = Path(os.environ[CLONE])
    if not clone.exists():
        return None
    builder = psutil.Process(int((clone / "builder").read_text()))
    while builder.status() != psutil.STATUS_ZOMBIE:  # only `stop` collects it
        time.sleep(0.1)
    assert (clone / "printed").exists(), (clone / "errors").read_text()
    return clone / "my site", (clone / "printed").read_text("utf-8")


if __name__ == "__main__":
    clone = Path(os.environ[CLONE])
    (clone / "printed").write_text(build(clone, whole=True)[1], "utf-8")
