"""A kernel of its own for one submission, with limits of time and memory. It is no sandbox."""

import contextlib
import math
import os
import queue
import shutil
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import CancelledError
from pathlib import Path
from typing import Any, NamedTuple

import psutil
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import KernelManager

from ldlab._support.validation import ModelError
from ldlab.course.assignments.judging import SEED_VARIABLE
from ldlab.course.grading import inside
from ldlab.course.grading.launcher import ForkingProvisioner, Launcher

TIMEOUT, MEMORY, DIED = "timeout", "out of memory", "kernel died"
_POLL_SECONDS = 0.05  # between looks at the memory: less costs CPU, and more notices a leak late
_INTERRUPTS = 4  # a second apart, before a kernel that ignores them is killed
_START_SECONDS = 300  # for the imports, even from a slow network disk
_LAP_SECONDS = 0.5  # long enough to read CPU time, which the system counts in steps of 10 ms
_ASLEEP_SHARE = 0.08  # of one core; code that gets less is taken to be asleep, and not queueing
_LONGEST_SOCKET = 100  # bytes in the path of a Unix socket
_PRELUDE = f"__import__('importlib').import_module({inside.__name__!r}).prepare(get_ipython())"


class Limits(NamedTuple):
    seconds: float = 30  # for one cell
    megabytes: float = 2048  # for the kernel and its children together


class Outcome(NamedTuple):
    """`error` is the name of an exception, or TIMEOUT, MEMORY or DIED; it is empty for success."""

    error: str = ""
    message: str = ""
    hint: str = ""  # an assertion's message, if the student may read it
    share: float = 0.0  # of the points, for a test that failed
    skipped: str = ""  # an installer that was not run


class Shared(NamedTuple):
    """What the kernels of one class have in common."""

    compiled: Path | None = None  # a folder in which they share what JAX compiles
    cancelled: threading.Event | None = None
    launcher: Launcher | None = None


def _outcome(reply: dict[str, Any]) -> Outcome:
    facts: dict[str, Any] = {}
    for payload in reply.get("payload", []):
        if payload.pop("source", None) == inside.PAYLOAD:
            facts |= payload
    error = "" if reply["status"] == "ok" else reply.get("ename") or "Error"
    return Outcome(MEMORY if error == "MemoryError" else error, reply.get("evalue", ""), **facts)


class _FairClock:
    """Counts computing and sleeping, but not the wait for a turn on a busy machine."""

    def __init__(self, cpu_seconds: Callable[[], float]) -> None:
        self._cpu_seconds = cpu_seconds
        self._last = time.monotonic(), cpu_seconds()

    def lap(self) -> float:
        wall = time.monotonic() - self._last[0]
        if wall < _LAP_SECONDS:
            return 0
        before, self._last = self._last[1], (time.monotonic(), self._cpu_seconds())
        cpu = self._last[1] - before
        # The cap spares a cell during which the whole machine was suspended.
        return min(wall, 4 * _LAP_SECONDS) if cpu < _ASLEEP_SHARE * wall else min(cpu, wall)


class Kernel:
    """Use it in a `with` block. Once `alive` is False, a new kernel is needed."""

    def __init__(self, limits: Limits, seed: int, shared: Shared) -> None:
        self._limits, self._seed, self._shared = limits, seed, shared
        self._family: set[psutil.Process] = set()
        self._searched: list[int] = []  # the machine's processes, when the family was last sought
        self._cleanup = contextlib.ExitStack()
        self.alive = False
        self.seconds_used = 0.0

    def __enter__(self) -> "Kernel":
        try:
            self._start()
        except BaseException:
            self._cleanup.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def _start(self) -> None:
        home = Path(tempfile.mkdtemp(prefix="ldlab"))
        self._cleanup.callback(shutil.rmtree, home, ignore_errors=True)
        (home / "work").mkdir()
        socket = home / "k"
        is_local = os.name == "posix" and len(bytes(socket)) < _LONGEST_SOCKET
        # With no folders to search, "python3" is this very Python, whatever else is installed.
        self._manager = KernelManager(
            kernel_spec_manager=KernelSpecManager(kernel_dirs=[]),
            connection_file=str(home / "kernel.json"),
            **({"transport": "ipc", "ip": str(socket)} if is_local else {}),
        )
        settings = {
            SEED_VARIABLE: self._seed,
            "IPYTHONDIR": home / "ipython",
            "PYTHONHASHSEED": 0,
            "OPENBLAS_NUM_THREADS": 1,  # the other cores have students of their own
        }
        if self._shared.compiled:
            settings["JAX_COMPILATION_CACHE_DIR"] = self._shared.compiled
            settings["JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS"] = 0
        if self._shared.launcher:
            forking = ForkingProvisioner(
                kernel_spec=self._manager.kernel_spec, parent=self._manager
            )
            forking.launcher, self._manager.provisioner = self._shared.launcher, forking
        self._manager.start_kernel(
            cwd=str(home / "work"),
            env=os.environ | {name: str(value) for name, value in settings.items()},
            extra_arguments=["--HistoryManager.enabled=False", "--IPKernelApp.capture_fd_output=0"],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        self._cleanup.callback(self._manager.shutdown_kernel, now=True)
        self._process = psutil.Process(self._manager.provisioner.pid)  # type: ignore[union-attr]
        self._cleanup.callback(self._kill)
        self._client = self._manager.client()
        self._client.start_channels(iopub=False, stdin=False, hb=False, control=False)
        self._cleanup.callback(self._client.shell_channel.stop)
        self.alive = True
        outcome = self.run(_PRELUDE, _START_SECONDS)
        self.seconds_used = 0.0
        if outcome.error:
            advice = "; raise --memory" if outcome.error == MEMORY else f" {outcome.message}"
            raise ModelError(
                f"a kernel with no student's code in it failed: {outcome.error}{advice}"
            )

    def _find_family(self) -> None:
        """Children are remembered, so that one that outlives the kernel is still found."""
        with contextlib.suppress(psutil.Error):
            self._family |= {self._process, *self._process.children(recursive=True)}

    def _megabytes(self) -> float:
        if (running := psutil.pids()) != self._searched:  # a search reads a file for each of them
            self._searched = running
            self._find_family()
        used = 0
        for process in list(self._family):
            try:
                used += process.memory_info().rss
            except psutil.Error:
                self._family.discard(process)
        return used / 2**20

    def _cpu_seconds(self) -> float:
        used = 0.0
        for process in self._family:
            with contextlib.suppress(psutil.Error):
                used += sum(process.cpu_times()[:2])
        return used

    def _kill(self) -> None:
        self.alive = False
        self._find_family()
        for process in self._family:
            with contextlib.suppress(psutil.Error):
                process.kill()

    def _wait(self, request: str, seconds: float, deadline: float = math.inf) -> Outcome:
        clock, allowed = _FairClock(self._cpu_seconds), self.seconds_used + seconds
        while self.seconds_used < allowed and time.monotonic() < deadline:
            if self._shared.cancelled and self._shared.cancelled.is_set():
                raise CancelledError
            try:
                reply = self._client.get_shell_msg(timeout=_POLL_SECONDS)
            except queue.Empty:
                reply = None
            self.seconds_used += clock.lap()
            if self._megabytes() > self._limits.megabytes:
                self._kill()
                return Outcome(MEMORY)
            if reply and reply["parent_header"].get("msg_id") == request:
                return _outcome(reply["content"])
            if not self._manager.is_alive():
                self._kill()
                return Outcome(DIED)
        return Outcome(TIMEOUT)

    def _interrupt(self, request: str) -> None:
        """This keeps what the cell has defined. An interrupt that lands in a callback is lost."""
        for _ in range(_INTERRUPTS):
            self._manager.interrupt_kernel()
            if self._wait(request, 1).error != TIMEOUT:
                return
        self._kill()

    def run(self, code: str, seconds: float | None = None, deadline: float = math.inf) -> Outcome:
        """Stop it after `seconds` of its own, or when `time.monotonic()` reaches `deadline`."""
        request = self._client.execute(code, silent=True, allow_stdin=False, stop_on_error=False)
        outcome = self._wait(request, seconds or self._limits.seconds, deadline)
        if outcome.error == TIMEOUT:
            self._interrupt(request)
        return outcome
