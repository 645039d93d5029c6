"""From the command `ldlab demo` to its first picture in Chromium, which is already open.

python -m tests.benchmarks.first_screen
"""

import statistics
import tempfile
import time
from pathlib import Path

import psutil

from tests.browser import PICTURE, TOKEN, chromium_page, ldlab_server

ROUNDS = 3


def seconds_to_first_screen():
    """The wall time, and the CPU time of the server and its kernels."""
    with tempfile.TemporaryDirectory() as scratch, chromium_page(1920, 1080) as page:
        start = time.perf_counter()
        with ldlab_server(Path(scratch), "demo") as server:
            page.goto(f"{server.address}/?token={TOKEN}")
            page.locator(PICTURE).wait_for()
            wall = time.perf_counter() - start
            parent = psutil.Process(server.process.pid)
            return wall, sum(sum(p.cpu_times()[:2]) for p in [parent, *parent.children(True)])


if __name__ == "__main__":
    rounds = [seconds_to_first_screen() for _ in range(ROUNDS)]
    wall, cpu = map(statistics.median, zip(*rounds, strict=True))
    print(f"median of {ROUNDS}: {wall:.1f} s, and {cpu:.1f} s of CPU")
